package node

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence"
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
	tools := os.Getenv("AUTONOM_TEST_TOOLS")
	if tools == "" {
		fmt.Fprintln(os.Stderr, "AUTONOM_TEST_TOOLS is not set. Run the tests under .ci/tools.")
		os.Exit(1)
	}
	ok(os.Setenv("PATH", filepath.Join(tools, "node_modules/.bin")+":"+os.Getenv("PATH")))
	m.Run()
}

// files maps paths to their content.
type files map[string]string

func (f files) with(more files) files {
	f = maps.Clone(f)
	maps.Copy(f, more)
	return f
}

// A rig is a repository and one run's workspace on it.
type rig struct {
	*checktest.Runner
	t      *testing.T
	source *checktest.Repo
	off    bool // without a sandbox
}

func must[T any](value T, err error) T {
	ok(err)
	return value
}

func ok(err error) {
	if err != nil {
		panic(err)
	}
}

func newRig(t *testing.T) *rig { return &rig{t: t, source: checktest.NewRepo(t, nil)} }

// start begins a new run, which shares the repository's caches with earlier ones.
func (r *rig) start() *rig {
	ws := r.source.Workspace(sandbox.Options{Off: r.off})
	r.Runner = checktest.NewRunner(ws, New(ws, pin.New(ws)))
	return r
}

// commit makes a first commit of content alone.
func (r *rig) commit(content files) (string, *git.Tree) {
	ok(os.RemoveAll(r.source.Dir))
	checktest.Files(content).Write(r.t, r.source.Dir)
	commit := r.source.Commit("true")
	return commit, r.source.Tree(commit)
}

func (r *rig) load(content files) (checktest.Loaded, error) {
	commit, tree := r.commit(content)
	return r.Load(r.t.Context(), commit, tree)
}

// loaded is a new run on content.
func loaded(t *testing.T, content files) *rig {
	t.Helper()
	r := newRig(t).start()
	r.mustLoad(content)
	return r
}

func (r *rig) mustLoad(content files) checktest.Loaded {
	r.t.Helper()
	fetched, err := r.load(content)
	if err != nil {
		r.t.Fatalf("%#v", err)
	}
	return fetched
}

func (r *rig) run(shell string, sel check.Selection) report.Result {
	return must(r.Run(r.t.Context(), config.Check{Name: "test", Run: shell}, sel))
}

// wantTests compares a result's tests with lines of "suite: name = status".
func wantTests(t *testing.T, res report.Result, want ...string) {
	t.Helper()
	words := map[evidence.Status]string{evidence.Passed: "passed", evidence.Failed: "failed", evidence.Skipped: "skipped"}
	var got []string
	for _, id := range res.Report.IDs() {
		test := res.Report.Get(id)
		line := fmt.Sprintf("%s: %s = %s", id.Suite, id.Name, words[test.Status])
		if test.Unloadable {
			line += ", unloadable"
		}
		if test.Flaky {
			line += ", flaky"
		}
		if test.Crashed {
			line += ", crashed"
		}
		got = append(got, line)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("got:\n%s\nwant:\n%s\nlog:\n%s", got, want, res.Log)
	}
}
