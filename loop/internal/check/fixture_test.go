package check_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

// serverName is the name under which the test binary acts as a repository's web server.
const serverName = "sample-server"

func TestMain(m *testing.M) {
	sandbox.Main()
	if filepath.Base(os.Args[0]) == serverName {
		serve(os.Args[1])
	}
	for name, value := range map[string]string{"GOPROXY": "off", "GOSUMDB": "off", "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// files maps paths to their content.
type files map[string]string

func (f files) write(dir string) {
	for name, text := range f {
		file := filepath.Join(dir, name)
		must(0, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o755)))
	}
}

// A repo is one commit, and a Runner that follows its config.
type repo struct {
	*check.Runner
	t      *testing.T
	commit string
	tree   *git.Tree
}

func newRepo(t *testing.T, opts sandbox.Options, yaml string, content files) *repo {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	t.Cleanup(func() { _ = sandbox.Remove(dir) })
	source := filepath.Join(dir, "source")
	content.write(source)
	files{config.Path: yaml}.write(source)
	commit := exec.Command("sh", "-c", "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t")
	commit.Dir = source
	must(commit.Output())

	checkout, mirror := must(git.OpenCheckout(ctx, source)), must(git.OpenMirror(ctx, filepath.Join(dir, "mirror.git")))
	r := &repo{t: t, commit: must(checkout.Resolve(ctx, "HEAD")).Commit}
	must(0, mirror.Import(ctx, checkout, r.commit))
	r.tree = must(mirror.Tree(ctx, r.commit))
	t.Cleanup(func() { _ = r.tree.Close() })
	opts.Dir = filepath.Join(dir, "sandbox")
	shared := os.Getenv("AUTONOM_CACHE_DIR")
	if shared == "" {
		shared = filepath.Join(dir, "shared")
	}
	r.Runner = &check.Runner{Config: must(config.Load(r.tree)), Workspace: must(workspace.New(ctx, workspace.Options{
		Sandbox: must(sandbox.New(ctx, opts)), Proxy: proxy.New(proxy.Options{}), Repo: mirror,
		Dir: filepath.Join(dir, "run"), RepoDir: filepath.Join(dir, "repo"), Shared: shared,
	}))}
	return r
}

// onAndOff tests a promise that holds with the sandbox off too.
func onAndOff(t *testing.T, test func(*testing.T, sandbox.Options)) {
	t.Run("on", func(t *testing.T) { test(t, sandbox.Options{}) })
	t.Run("off", func(t *testing.T) { test(t, sandbox.Options{Off: true}) })
}

func (r *repo) load() (check.Fetched, error) { return r.Load(r.t.Context(), r.commit, r.tree) }

// try runs a check that is written as in the config.
func (r *repo) try(yaml string) (check.Result, error) {
	dir := r.t.TempDir()
	files{config.Path: "checks: [" + yaml + "]"}.write(dir)
	return r.Run(r.t.Context(), must(config.Load(os.DirFS(dir))).Checks[0], check.Selection{})
}

// prints requires a command to succeed with exactly this output.
func (r *repo) prints(shell, want string) {
	r.t.Helper()
	if res, err := r.Run(r.t.Context(), config.Check{Run: shell}, check.Selection{}); err != nil || !res.OK() || res.Log != want {
		r.t.Errorf("%s\ngave %+v, %s; want %q", shell, res, describe(err), want)
	}
}

// verdict is "met", or why not.
func verdict(res check.Result, err error) string {
	switch {
	case err != nil:
		return describe(err)
	case res.OK():
		return "met"
	case !res.Ran:
		return "not run: " + res.Cut
	}
	return "unmet: " + res.Cut + res.Unmet + "\n" + res.Log
}

func describe(err error) string {
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		return "fault: " + fault.What + "\n" + fault.Log
	} else if err != nil {
		return "error: " + err.Error()
	}
	return "no error"
}

// expect requires got to start with the first of parts, and to hold the others.
func expect(t *testing.T, subject, got string, parts ...string) {
	t.Helper()
	for i, part := range parts {
		if at := strings.Index(got, part); at < 0 || i == 0 && at > 0 {
			t.Errorf("%s\ngave %.1000q, want %q", subject, got, parts)
			return
		}
	}
}
