package git

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/internal/flock"
)

// stallSeconds is how long a transfer over HTTP may stand still before it fails.
const stallSeconds = "120"

// ErrMoved means that a branch is no longer where the caller last saw it.
var ErrMoved = errors.New("the branch was moved, created or deleted by someone else")

// A RejectedError is a push that the server refused by a rule, so that trying again is of no use.
type RejectedError struct {
	Output string // the server's own words
}

func (e *RejectedError) Error() string { return "the server refused the push: " + e.Output }

// A Remote is a repository at an HTTP URL or an absolute path. The host's proxy
// and CA variables apply. Redirects are not followed.
type Remote struct {
	URL string
	// Header is an HTTP header line with credentials. It reaches git through the
	// environment alone, and appears in no error.
	Header string
}

// String leaves out the credentials.
func (r Remote) String() string { return r.URL }

var networkVariables = []string{
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO",
}

// talk runs a git command that reaches the remote.
func (m *Mirror) talk(ctx context.Context, r Remote, args ...string) (string, error) {
	if u, err := url.Parse(r.URL); !strings.HasPrefix(r.URL, "/") && (err != nil || u.User != nil) {
		return "", errors.New("the remote's URL is malformed or holds credentials: give a plain URL, and credentials as a header")
	}
	if strings.ContainsAny(r.Header, "\r\n\x00") {
		return "", errors.New("the remote's header must be one line")
	}
	git := m.repo.withEnv("GIT_ALLOW_PROTOCOL=http:https:file").with(
		setting{"http.followRedirects", "false"}, setting{"http.extraHeader", r.Header},
		setting{"http.lowSpeedLimit", "1"}, setting{"http.lowSpeedTime", stallSeconds},
	)
	for _, name := range networkVariables {
		if value := os.Getenv(name); value != "" {
			git = git.withEnv(name + "=" + value)
		}
	}
	// Git built with GnuTLS knows the usual CA variables only as settings.
	for name, key := range map[string]string{"SSL_CERT_FILE": "http.sslCAInfo", "SSL_CERT_DIR": "http.sslCAPath"} {
		if value := os.Getenv(name); value != "" {
			git = git.with(setting{key, value})
		}
	}
	out, err := git.run(ctx, args...)
	if failure, ok := errors.AsType[*commandError](err); ok {
		out, failure.stderr = r.redact(out), r.redact(failure.stderr)
	}
	return out, err
}

// redact removes the credentials from text that a server may have echoed.
func (r Remote) redact(text string) string {
	words := strings.Fields(r.Header[strings.Index(r.Header, ":")+1:])
	if len(words) == 0 {
		return text
	}
	secret := words[len(words)-1]
	text = strings.ReplaceAll(text, secret, "[redacted]")
	basic, _ := base64.StdEncoding.DecodeString(secret)
	if _, password, _ := strings.Cut(string(basic), ":"); password != "" {
		text = strings.ReplaceAll(text, password, "[redacted]")
	}
	return text
}

// Fetch brings a full ref, HEAD or a commit hash into the mirror and returns its
// commit. It gives ErrNoRef if the remote has no such thing.
func (m *Mirror) Fetch(ctx context.Context, r Remote, ref string) (commit string, err error) {
	if ref != "HEAD" && !isHash(ref) {
		if err := m.repo.checkRef(ctx, ref); err != nil {
			return "", err
		}
	}
	lock, err := flock.Own(ctx, m.repo.gitDir)
	if err != nil {
		return "", err
	}
	defer lock.Release()
	if err := m.setOrigin(r.URL); err != nil {
		return "", err
	}
	incoming := incomingRefs + rand.Text()
	args := []string{"fetch", "--quiet", "--no-write-fetch-head", "--no-recurse-submodules", "--update-shallow"} // tags follow their commits
	if ref == StateRef {
		args = append(args, "--no-tags", "--depth=1") // Only its last commit counts.
	}
	_, err = m.talk(ctx, r, append(args, "--end-of-options", r.URL, ref+":"+incoming)...)
	if err != nil {
		if text := err.Error(); strings.Contains(text, "couldn't find remote ref") || strings.Contains(text, "not our ref") {
			err = ErrNoRef
		}
		return "", fmt.Errorf("fetching %s: %w", ref, err)
	}
	if commit, err = m.repo.resolve(ctx, incoming, "commit"); err != nil {
		return "", err
	}
	_, err = m.repo.feed(ctx, fmt.Sprintf("update %s%s %[2]s\ndelete %s\n", keptRefs, commit, incoming), "update-ref", "--stdin")
	return commit, err
}

// RemoteRefs maps each of the given full refs that the remote has to its hash.
func (m *Mirror) RemoteRefs(ctx context.Context, r Remote, refs ...string) (map[string]string, error) {
	out, err := m.talk(ctx, r, append([]string{"ls-remote", "--end-of-options", r.URL}, refs...)...)
	if err != nil {
		return nil, fmt.Errorf("listing the remote's refs: %w", err)
	}
	found := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		// Git also matches the tail of a longer name.
		if id, ref, ok := strings.Cut(line, "\t"); ok && slices.Contains(refs, ref) {
			found[ref] = id
		}
	}
	return found, nil
}

// Beside its branches, autonom pushes to the Action's state, and to a ref for each patch that is to be applied by hand.
const (
	StateRef  = "refs/autonom/state"
	PatchRefs = "refs/autonom/patches/"
)

func outsideBranches(ref string) bool { return ref == StateRef || strings.HasPrefix(ref, PatchRefs) }

// byRule matches the refusals that come from a rule or a permission. Any other may pass, as a fault on the server does.
var byRule = lazy.Compile(`(?i)\bGH0\d\d\b|declined|refusing to|denied|\bdeny|violation|protected|not allowed`)

// Push fast-forwards one of our own branches from expect to commit, or replaces StateRef. An empty
// expect means that the branch must not exist. A branch that is at commit already
// is a success; one that is anywhere else gives ErrMoved and stays there.
func (m *Mirror) Push(ctx context.Context, r Remote, commit, branch, expect string) error {
	ref := branch
	if !outsideBranches(branch) {
		ref = heads + strings.TrimPrefix(branch, heads)
	}
	if err := m.checkPush(ctx, commit, ref, expect); err != nil {
		return fmt.Errorf("refusing to push %s: %w", branch, err)
	}
	out, err := m.talk(ctx, r, "push", "--porcelain", "--no-verify", "--force-with-lease="+ref+":"+expect,
		"--end-of-options", r.URL, commit+":"+ref)
	if err == nil {
		return nil
	}
	// The answer may have been lost, or a person may have won a race on the server.
	now, lookErr := m.RemoteRefs(ctx, r, ref)
	switch failure, ok := errors.AsType[*commandError](err); {
	case lookErr == nil && now[ref] == commit:
		return nil
	case lookErr == nil && now[ref] != expect, strings.Contains(out, "[rejected] (stale info)"):
		err = ErrMoved
	case ok && strings.Contains(out, "[remote rejected]"):
		_, reason, _ := strings.Cut(out, "[remote rejected] ")
		reason, _, _ = strings.Cut(reason, "\n")
		err = fmt.Errorf("%s: %w", reason, err)
		if words := reason + "\n" + failure.stderr; byRule.MatchString(words) {
			err = &RejectedError{Output: words}
		}
	}
	return fmt.Errorf("pushing %s: %w", branch, err)
}

func (m *Mirror) checkPush(ctx context.Context, commit, ref, expect string) error {
	if !outsideBranches(ref) && !strings.HasPrefix(ref, heads+prefix) && !strings.HasPrefix(ref, heads+flatPrefix) {
		return fmt.Errorf("only branches named %s* or %s* are ours", prefix, flatPrefix)
	}
	if !isHash(commit) || expect != "" && !isHash(expect) {
		return errors.New("commits must be given as full hashes")
	}
	if _, err := m.repo.resolve(ctx, commit, "commit"); err != nil {
		return err
	}
	if err := m.repo.checkRef(ctx, ref); err != nil || expect == "" || ref == StateRef {
		return err
	}
	_, err := m.repo.run(ctx, "merge-base", "--is-ancestor", expect, commit)
	if exited(err, 1) || exited(err, 128) {
		return fmt.Errorf("%s is not a fast-forward from %s: build on the branch's head", commit, expect)
	}
	return err
}
