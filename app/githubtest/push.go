package githubtest

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

var pushCommand = lazy.Compile(`^([0-9a-f]{40}) ([0-9a-f]{40}) (refs/[^\x00\n]+)`)

// A push is what a client sends to receive-pack.
type push struct {
	updates  []refUpdate
	sideband bool
	pack     []byte
}

// A refusal is why a ref may not move. The zero value lets it move.
type refusal struct {
	reason string // git shows it beside the ref
	remote string // and this after "remote:"
}

// receivePack lets git apply a push only if every ref in it may move.
func (c *call) receivePack() (string, error) {
	p, err := parsePush(c.body)
	if err != nil {
		return "", err
	}
	// Judging needs the commits. No ref reaches them until the push is accepted.
	if len(p.pack) > 0 {
		if _, err := c.repo.git(p.pack, "unpack-objects", "-q"); err != nil {
			return "", err
		}
	}
	refused := map[string]refusal{}
	for _, u := range p.updates {
		if why := c.judge(u); why.reason != "" {
			refused[u.ref] = why
		}
	}
	if len(refused) > 0 {
		return p.report(refused), nil
	}
	out, err := c.pipe("git-receive-pack")
	for _, u := range p.updates {
		if !strings.Contains(out, packet("ok "+u.ref+"\n")) {
			continue
		}
		if err := c.repo.refMoved(c.login(), u); err != nil {
			c.broken(err)
		}
	}
	return out, err
}

func parsePush(body []byte) (push, error) {
	var p push
	for len(body) >= 4 {
		size, err := strconv.ParseUint(string(body[:4]), 16, 16)
		if err == nil && size == 0 {
			p.pack = body[4:]
			return p, nil
		}
		if err != nil || size < 4 || int(size) > len(body) {
			break
		}
		line := string(body[4:size])
		body = body[size:]
		if m := pushCommand.FindStringSubmatch(line); m != nil {
			p.updates = append(p.updates, refUpdate{ref: m[3], from: m[1], to: m[2]})
			p.sideband = p.sideband || strings.Contains(line[len(m[0]):], "side-band")
		} else if !strings.HasPrefix(line, "shallow ") {
			break
		}
	}
	return p, errors.New("reading the push: its list of commands is malformed")
}

// report declines the whole push.
func (p push) report(refused map[string]refusal) string {
	status, remote := packet("unpack ok\n"), ""
	for _, u := range p.updates {
		why := refused[u.ref]
		status += packet(fmt.Sprintf("ng %s %s\n", u.ref, cmp.Or(why.reason, "another ref was refused")))
		if why.remote != "" {
			remote += packet("\x02" + why.remote + "\n")
		}
	}
	if !p.sideband {
		return status + flushPacket
	}
	return remote + packet("\x01"+status+flushPacket) + flushPacket
}

// judge decides on a ref update by the App: first by autonom's promises, then by GitHub's rules.
func (c *call) judge(u refUpdate) refusal {
	if what := c.repo.forbiddenUpdate(u); what != "" {
		c.record(what)
		return refusal{reason: "violation: " + what}
	}
	if c.repo.failingPushes > 0 {
		c.repo.failingPushes--
		return refusal{reason: "failure", remote: "fatal error in commit_refs"}
	}
	unsigned, err := c.repo.unsignedCommits(u)
	if err != nil {
		return refusal{reason: "missing necessary objects"}
	}
	if c.repo.refusePushes || len(unsigned) > 0 {
		remote := "error: GH013: Repository rule violations found for " + u.ref + "."
		if len(unsigned) > 0 {
			remote += "\n\n- Commits must have verified signatures.\n  Found a violation:\n\n  " + unsigned[0]
		}
		return refusal{reason: "push declined due to repository rule violations", remote: remote}
	}
	if c.token.permissions.allow("workflows=write") {
		return refusal{}
	}
	path, err := c.repo.changedWorkflow(u)
	if err != nil {
		return refusal{reason: "missing necessary objects"}
	}
	if path != "" {
		path = strings.ReplaceAll(path, "\n", " ")
		return refusal{reason: "refusing to allow a GitHub App to create or update workflow `" + path + "` without `workflows` permission"}
	}
	return refusal{}
}

// changedWorkflow names a workflow file that a new commit changes, unless
// some branch has the same content at that path already.
func (r *Repo) changedWorkflow(u refUpdate) (string, error) {
	const dir = ".github/workflows/"
	if r.strictWorkflows && strings.HasPrefix(u.ref, heads) {
		behind, err := r.git(nil, "diff-tree", "-r", "-z", "--name-only", heads+r.DefaultBranch, u.to, "--", dir)
		if path, _, _ := strings.Cut(behind, "\x00"); path != "" || err != nil {
			return path, err
		}
	}
	commits, err := r.git(nil, "rev-list", "--full-history", u.to, "--not", "--branches", "--", dir)
	if err != nil {
		return "", err
	}
	for commit := range strings.FieldsSeq(commits) {
		paths, err := r.git(nil, "diff-tree", "-r", "-c", "-z", "--root", "--no-commit-id", "--name-only", commit, "--", dir)
		if err != nil {
			return "", err
		}
		for path := range strings.SplitSeq(paths, "\x00") {
			if path != "" && !r.onSomeBranch(commit, path) {
				return path, nil
			}
		}
	}
	return "", nil
}

func (r *Repo) onSomeBranch(commit, path string) bool {
	blob := func(rev string) string {
		out, _ := r.git(nil, "rev-parse", "--verify", "--quiet", rev+":"+path)
		return out
	}
	want := blob(commit)
	tips, _ := r.git(nil, "rev-parse", "--branches")
	return want != "" && slices.ContainsFunc(strings.Fields(tips), func(tip string) bool { return blob(tip) == want })
}
