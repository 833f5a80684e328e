package check_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/sandbox"
)

// serverName is the name under which the test binary acts as a repository's web server.
const serverName = "sample-server"

func TestMain(m *testing.M) {
	sandbox.Main()
	if filepath.Base(os.Args[0]) == serverName {
		serve(os.Args[1])
	}
	for name, value := range map[string]string{"GOPROXY": "off", "GOSUMDB": "off"} {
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

type files = checktest.Files

// A repo is one commit, and a Runner that follows its config.
type repo struct {
	*checktest.Runner
	t      *testing.T
	commit string
	tree   *git.Tree
}

func newRepo(t *testing.T, opts sandbox.Options, yaml string, content files) *repo {
	t.Helper()
	source := checktest.NewRepo(t, content)
	files{config.Path: yaml}.Write(t, source.Dir)
	commit := source.Commit("true")
	tree := source.Tree(commit)
	runner := checktest.NewRunner(source.Workspace(opts))
	runner.Config = must(config.Load(tree))
	return &repo{runner, t, commit, tree}
}

// onAndOff tests a promise that holds with the sandbox off too.
func onAndOff(t *testing.T, test func(*testing.T, sandbox.Options)) {
	t.Run("on", func(t *testing.T) { test(t, sandbox.Options{}) })
	t.Run("off", func(t *testing.T) { test(t, sandbox.Options{Off: true}) })
}

func (r *repo) load() (checktest.Loaded, error) { return r.Load(r.t.Context(), r.commit, r.tree) }

// try runs a check that is written as in the config.
func (r *repo) try(yaml string) (report.Result, error) {
	dir := r.t.TempDir()
	files{config.Path: "checks: [" + yaml + "]"}.Write(r.t, dir)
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
func verdict(res report.Result, err error) string {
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
