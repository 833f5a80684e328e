package python

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	_ = os.Setenv("PIP_NO_INDEX", "1")
	_ = os.Setenv("PIP_CONFIG_FILE", os.DevNull)
	m.Run()
}

// A repo is one commit in a real workspace.
type repo struct {
	*testing.T
	source *checktest.Repo
	runner *checktest.Runner
	commit string
	tree   *git.Tree
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newRepo commits the files of a txtar archive.
func newRepo(t *testing.T, archive string) *repo {
	t.Helper()
	source := checktest.NewRepo(t, checktest.Archive(archive))
	commit := source.Commit("true")
	return &repo{T: t, source: source, commit: commit, tree: source.Tree(commit)}
}

// start begins a new run, with the caches of the earlier ones.
func (r *repo) start() {
	ws := r.source.Workspace(sandbox.Options{})
	r.runner = checktest.NewRunner(ws, New(ws, pin.New(ws)))
}

// load loads the commit in a new run.
func (r *repo) load() checktest.Loaded {
	r.start()
	loaded, err := r.runner.Load(r.Context(), r.commit, r.tree)
	if err != nil {
		r.Fatalf("%#v", err)
	}
	return loaded
}

func (r *repo) run(shell string, sel check.Selection) report.Result {
	return must(r.runner.Run(r.Context(), config.Check{Name: "test", Run: shell}, sel))
}

// expect compares a result with want, which has the exit code and then a line for each test.
func (r *repo) expect(res report.Result, want string) {
	r.Helper()
	got := fmt.Sprintln("exit", res.Exit)
	for _, id := range res.Report.IDs() {
		t := res.Report.Get(id)
		got += fmt.Sprintf("%s %s %s", id.Suite, id.Name, t.Status)
		for flag, set := range map[string]bool{" crashed": t.Crashed, " unloadable": t.Unloadable, " hidden": t.Hidden, " flaky": t.Flaky} {
			if set {
				got += flag
			}
		}
		if t.Line != 0 {
			got += fmt.Sprintf(" %s:%d", t.File, t.Line)
		}
		got += " " + t.Message + "\n"
	}
	if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(want), " ") {
		r.Errorf("got:\n%s\nwant:\n%s\n\nlog:\n%s", got, want, res.Log)
	}
}
