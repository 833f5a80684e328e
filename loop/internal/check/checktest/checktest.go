// Package checktest gives the tests of checks a real repository, mirror and sandbox.
//
// What it makes ends with the test, and whatever goes wrong fails the test at once.
package checktest

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

// Files maps paths to their content.
type Files map[string]string

// Archive reads the files of a txtar archive.
func Archive(text string) Files {
	files := Files{}
	for _, f := range txtar.Parse([]byte(text)).Files {
		files[f.Name] = string(f.Data)
	}
	return files
}

// Write puts the files below dir. A script, or a file whose name has no extension, is executable.
func (f Files) Write(tb testing.TB, dir string) {
	tb.Helper()
	for name, text := range f {
		file, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") || filepath.Ext(name) == "" {
			mode = 0o755
		}
		ok(tb, os.MkdirAll(filepath.Dir(file), 0o755))
		ok(tb, os.WriteFile(file, []byte(text), mode))
	}
}

// A Repo is a user's repository, with the mirror and the caches that its runs share.
type Repo struct {
	Dir    string // the user's files
	Mirror *git.Mirror

	tb   testing.TB
	home string
}

// NewRepo returns a repository that has the files, and no commit yet.
func NewRepo(tb testing.TB, files Files) *Repo {
	tb.Helper()
	home := tb.TempDir()
	tb.Cleanup(func() { _ = sandbox.Remove(home) })
	mirror, err := git.OpenMirror(tb.Context(), filepath.Join(home, "mirror.git"))
	ok(tb, err)
	r := &Repo{Dir: filepath.Join(home, "source"), Mirror: mirror, tb: tb, home: home}
	files.Write(tb, r.Dir)
	return r
}

// Commit runs shell in the repository, and brings a commit of every file that it leaves into the mirror.
func (r *Repo) Commit(shell string) string {
	r.tb.Helper()
	cmd := exec.Command("sh", "-c", "{ "+shell+"\n} >&2 && git init -q && git add -Af && git -c user.name=t -c user.email=t@example.com commit -qm t && git rev-parse HEAD")
	var log strings.Builder
	cmd.Dir, cmd.Stderr = r.Dir, &log
	cmd.Env = append(cmd.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.Output()
	if err != nil {
		r.tb.Fatalf("%s: %v\n%s%s", shell, err, out, &log)
	}
	commit := strings.TrimSpace(string(out))
	checkout, err := git.OpenCheckout(r.tb.Context(), r.Dir)
	ok(r.tb, err)
	ok(r.tb, r.Mirror.Import(r.tb.Context(), checkout, commit))
	return commit
}

// Tree opens the tree of a commit in the mirror.
func (r *Repo) Tree(commit string) *git.Tree {
	r.tb.Helper()
	tree, err := r.Mirror.Tree(r.tb.Context(), commit)
	ok(r.tb, err)
	r.tb.Cleanup(func() { _ = tree.Close() })
	return tree
}

// Workspace starts a new run, in a sandbox with the given options. Its proxy has no model to call.
func (r *Repo) Workspace(opts sandbox.Options) *workspace.Workspace {
	r.tb.Helper()
	dir, err := os.MkdirTemp(r.home, "run")
	ok(r.tb, err)
	opts.Dir = filepath.Join(r.home, "sandbox")
	box, err := sandbox.New(r.tb.Context(), opts)
	ok(r.tb, err)
	ws, err := workspace.New(r.tb.Context(), workspace.Options{
		Sandbox: box, Proxy: proxy.New(proxy.Options{}), Repo: r.Mirror, Dir: dir,
		RepoDir: filepath.Join(r.home, "repo"), Shared: cmp.Or(os.Getenv("AUTONOM_CACHE_DIR"), filepath.Join(r.home, "shared")),
	})
	ok(r.tb, err)
	return ws
}

func ok(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// A Runner is a check.Runner that installs each commit as it loads it.
type Runner struct {
	*check.Runner
	check.Ecosystems
}

// NewRunner returns a Runner with no config.
func NewRunner(ws *workspace.Workspace, ecosystems ...check.Ecosystem) *Runner {
	return &Runner{&check.Runner{Workspace: ws}, ecosystems}
}

// Loaded is what installing and setting up a commit gave.
type Loaded struct {
	check.Setup
	Key string
}

// Load gives the checks a fresh checkout of commit.
func (r *Runner) Load(ctx context.Context, commit string, tree *git.Tree) (Loaded, error) {
	env, err := r.Install(ctx, r.Ecosystems, commit, tree)
	if err != nil {
		return Loaded{}, err
	}
	setup, err := r.Runner.Load(ctx, env)
	setup.Gaps = slices.Concat(env.Gaps, setup.Gaps)
	return Loaded{setup, env.Key}, err
}
