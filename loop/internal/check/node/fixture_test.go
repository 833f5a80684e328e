package node

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	tools := os.Getenv("AUTONOM_TEST_TOOLS")
	if tools == "" {
		fmt.Fprintln(os.Stderr, "AUTONOM_TEST_TOOLS is not set. Run the tests under .ci/tools.")
		os.Exit(1)
	}
	for name, value := range map[string]string{
		"PATH":              filepath.Join(tools, "node_modules/.bin") + ":" + os.Getenv("PATH"),
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
	} {
		_ = os.Setenv(name, value)
	}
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
	*check.Runner
	t      *testing.T
	dir    string
	mirror *git.Mirror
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

func newRig(t *testing.T) *rig {
	r := &rig{t: t, dir: t.TempDir()}
	t.Cleanup(func() { ok(sandbox.Remove(r.dir)) })
	r.mirror = must(git.OpenMirror(t.Context(), filepath.Join(r.dir, "mirror")))
	return r
}

// start begins a new run, which shares the repository's caches with earlier ones.
func (r *rig) start() *rig {
	box := must(sandbox.New(r.t.Context(), sandbox.Options{Dir: filepath.Join(r.dir, "scratch"), Off: r.off}))
	ws := must(workspace.New(r.t.Context(), workspace.Options{
		Sandbox: box, Proxy: proxy.New(proxy.Options{}), Repo: r.mirror,
		Dir: must(os.MkdirTemp(r.dir, "run")), RepoDir: filepath.Join(r.dir, "caches"), Shared: filepath.Join(r.dir, "shared"),
	}))
	r.Runner = &check.Runner{Workspace: ws, Ecosystems: []check.Ecosystem{New(ws, false)}}
	return r
}

func (r *rig) commit(content files) (string, *git.Tree) {
	repo := must(os.MkdirTemp(r.dir, "repo"))
	for name, text := range content {
		file := filepath.Join(repo, name)
		ok(os.MkdirAll(filepath.Dir(file), 0o755))
		ok(os.WriteFile(file, []byte(text), 0o755))
	}
	cmd := exec.Command("sh", "-c", "git init -q && git add -A && git -c user.name=user -c user.email=user@example.test commit -qm Start && git rev-parse HEAD")
	cmd.Dir = repo
	commit := strings.TrimSpace(string(must(cmd.Output())))
	ok(r.mirror.Import(r.t.Context(), must(git.OpenCheckout(r.t.Context(), repo)), commit))
	tree := must(r.mirror.Tree(r.t.Context(), commit))
	r.t.Cleanup(func() { _ = tree.Close() })
	return commit, tree
}

func (r *rig) load(content files) (check.Fetched, error) {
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

func (r *rig) mustLoad(content files) check.Fetched {
	r.t.Helper()
	fetched, err := r.load(content)
	if err != nil {
		r.t.Fatalf("%#v", err)
	}
	return fetched
}

func (r *rig) run(shell string, sel check.Selection) check.Result {
	return must(r.Run(r.t.Context(), config.Check{Name: "test", Run: shell}, sel))
}

// wantTests compares a result's tests with lines of "suite: name = status".
func wantTests(t *testing.T, res check.Result, want ...string) {
	t.Helper()
	words := map[evidence.Status]string{evidence.Passed: "passed", evidence.Failed: "failed", evidence.Skipped: "skipped"}
	var got []string
	for _, id := range res.Report.IDs() {
		test := res.Report.Get(id)
		line := fmt.Sprintf("%s: %s = %s", id.Suite, id.Name, words[test.Status])
		if test.Unloadable {
			line += ", unloadable"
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
