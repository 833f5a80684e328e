// Package git drives the git binary on the host.
//
// Every command gets an explicit git directory and a minimal environment. It
// runs no hook, filter or file monitor. It reads no user or system config,
// except to see a person's uncommitted work as their own git does.
// What a repository or a worktree holds is data: none of it is executed, and
// none of it can direct a read or a write elsewhere.
//
// A Mirror only grows, until Collect.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// maxStderr bounds what is kept of git's own messages, a server's included.
	maxStderr = 16 << 10
	// stopGrace is how long a cancelled git has to remove its lock files.
	stopGrace = 3 * time.Second
)

var noUserConfig = []string{"HOME=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ATTR_NOSYSTEM=1"}

// userConfig is the variables by which git finds the user's and the system's config.
func userConfig() (env []string) {
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"} {
		if value, set := os.LookupEnv(name); set {
			env = append(env, name+"="+value)
		}
	}
	return env
}

var baseEnv = []string{
	"LC_ALL=C", "TZ=UTC",
	"GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_OPTIONAL_LOCKS=0",
	"GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=" + os.DevNull,
	"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none",
}

// A setting is a config key and its value. It outranks the repository's own.
type setting struct{ key, value string }

var baseSettings = []setting{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"},
	{"core.untrackedCache", "false"},
	{"core.quotePath", "false"},
	{"core.filesRefLockTimeout", "10000"},
	{"core.packedRefsTimeout", "10000"},
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	{"credential.helper", ""},
	{"advice.graftFileDeprecated", "false"},
}

// A repo says how to run git on one repository. Its methods return changed copies.
type repo struct {
	gitDir   string
	workTree string
	env      []string
	settings []setting
	asUser   bool // reads the user's own config
}

func (r repo) withEnv(env ...string) repo {
	r.env = slices.Concat(r.env, env)
	return r
}

func (r repo) with(settings ...setting) repo {
	r.settings = slices.Concat(r.settings, settings)
	return r
}

func (r repo) withIndex(file string) repo { return r.withEnv("GIT_INDEX_FILE=" + file) }

func (r repo) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = "/"
	config := noUserConfig
	if r.asUser {
		config = userConfig()
	}
	cmd.Env = slices.Concat(config, baseEnv, r.env, []string{"PATH=" + absolutePath(), "GIT_DIR=" + r.gitDir})
	if r.workTree != "" {
		cmd.Dir = r.workTree
		cmd.Env = append(cmd.Env, "GIT_WORK_TREE="+r.workTree)
	}
	settings := slices.Concat(baseSettings, r.settings)
	cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)))
	for i, s := range settings {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	// In a session of its own, git has no terminal to prompt on, and its children stop with it.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = stopGrace
	return cmd
}

// absolutePath is PATH without the entries that would point into a worktree.
func absolutePath() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(d string) bool { return !filepath.IsAbs(d) })
	return strings.Join(dirs, string(filepath.ListSeparator))
}

// A commandError is a git command that exited with a failure.
type commandError struct {
	verb   string
	exit   int
	stderr string
}

func (e *commandError) Error() string {
	return fmt.Sprintf("git %s: exit %d: %s", e.verb, e.exit, e.stderr)
}

// exited reports whether err is git's exit with the given code.
func exited(err error, code int) bool {
	failure, ok := errors.AsType[*commandError](err)
	return ok && failure.exit == code
}

func (r repo) exec(ctx context.Context, stdin io.Reader, stdout io.Writer, args ...string) error {
	stderr := &headBuffer{limit: maxStderr}
	cmd := r.command(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stderr
	err := cmd.Run()
	switch exit, ok := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case ok:
		return &commandError{args[0], exit.ExitCode(), strings.TrimSpace(string(stderr.data))}
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%w: install git 2.39 or later", err)
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

// feed runs git with the given input and returns its output, less the last newline.
func (r repo) feed(ctx context.Context, stdin string, args ...string) (string, error) {
	var out bytes.Buffer
	err := r.exec(ctx, strings.NewReader(stdin), &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

func (r repo) run(ctx context.Context, args ...string) (string, error) {
	return r.feed(ctx, "", args...)
}

// stream runs git while read consumes its output. If read returns early, git is stopped.
func (r repo) stream(ctx context.Context, stdin string, read func(io.Reader) error, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	out, in := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		in.CloseWithError(r.exec(ctx, strings.NewReader(stdin), in, args...))
	}()
	err := read(out)
	cancel()
	out.Close()
	<-done
	return err
}

// resolve gives the hash of the commit or tree that rev names.
func (r repo) resolve(ctx context.Context, rev, kind string) (string, error) {
	// Peeling takes a second step, because a revision such as ":/text" would swallow the suffix.
	id, err := rev, error(nil)
	if !isHash(rev) {
		id, err = r.run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	}
	if err == nil && isHash(id) {
		id, err = r.run(ctx, "rev-parse", "--verify", "--quiet", id+"^{"+kind+"}")
	}
	if exited(err, 1) || err == nil && !isHash(id) {
		return "", fmt.Errorf("%w: %q names no %s; check its spelling, or fetch it first", ErrNoRef, rev, kind)
	}
	return id, err
}

// ErrNoRef means that a ref or a revision does not exist.
var ErrNoRef = errors.New("no such ref")

func isHash(s string) bool { return len(s) == 40 && strings.Trim(s, "0123456789abcdef") == "" }

// A headBuffer keeps the first bytes that are written to it.
type headBuffer struct {
	data  []byte
	limit int
}

func (b *headBuffer) Write(p []byte) (int, error) {
	b.data = append(b.data, p[:min(len(p), b.limit-len(b.data))]...)
	return len(p), nil
}

func splitNUL(s string) []string { return strings.FieldsFunc(s, func(r rune) bool { return r == 0 }) }

// terminated ends each item with end, and joins them.
func terminated(items []string, end string) string {
	if len(items) == 0 {
		return ""
	}
	return strings.Join(items, end) + end
}
