package golang_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"autonom/evidence/deps"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/golang"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	for name, value := range map[string]string{"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1"} {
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
		must(0, errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o644)))
	}
}

// publish makes modules, named PATH@VERSION, all that the go command can download.
func publish(t *testing.T, modules map[string]files) {
	dir, lists := t.TempDir(), files{}
	for name, content := range modules {
		path, version, _ := strings.Cut(name, "@")
		source := t.TempDir()
		content.write(source)
		var archive bytes.Buffer
		must(0, zip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, source))
		stem := path + "/@v/" + version
		files{stem + ".zip": archive.String(), stem + ".mod": content["go.mod"], stem + ".info": `{"Version":"` + version + `"}`}.write(dir)
		if !strings.Contains(path, "unlisted") {
			lists[path+"/@v/list"] += version + "\n"
		}
	}
	lists.write(dir)
	t.Setenv("GOPROXY", "file://"+dir)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOMODCACHE", t.TempDir())
}

// A repo is a repository, and the ecosystem in a sandbox over it.
type repo struct {
	*golang.Go
	tb      testing.TB
	source  string
	runner  *check.Runner
	mirror  *git.Mirror
	commits map[*git.Tree]string
}

func newRepo(tb testing.TB, opts sandbox.Options, content files) *repo {
	ctx, dir := tb.Context(), tb.TempDir()
	tb.Cleanup(func() { _ = sandbox.Remove(dir) })
	r := &repo{tb: tb, source: filepath.Join(dir, "source"), commits: map[*git.Tree]string{}}
	content.write(r.source)
	r.mirror, opts.Dir = must(git.OpenMirror(ctx, filepath.Join(dir, "mirror.git"))), filepath.Join(dir, "sandbox")
	shared := os.Getenv("AUTONOM_CACHE_DIR")
	if shared == "" {
		shared = filepath.Join(dir, "shared")
	}
	ws := must(workspace.New(ctx, workspace.Options{
		Sandbox: must(sandbox.New(ctx, opts)), Proxy: proxy.New(proxy.Options{}), Repo: r.mirror,
		Dir: filepath.Join(dir, "run"), RepoDir: filepath.Join(dir, "repo"), Shared: shared,
	}))
	r.Go = golang.New(ws, false)
	r.runner = &check.Runner{Workspace: ws, Ecosystems: []check.Ecosystem{r.Go}}
	return r
}

// commit runs shell in the repository, and commits what it leaves.
func (r *repo) commit(shell string) *git.Tree {
	r.tb.Helper()
	cmd := exec.Command("sh", "-c", shell+" && git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm t")
	cmd.Dir = r.source
	if out, err := cmd.CombinedOutput(); err != nil {
		r.tb.Fatalf("%s: %v\n%s", shell, err, out)
	}
	ctx := r.tb.Context()
	checkout := must(git.OpenCheckout(ctx, r.source))
	commit := must(checkout.Resolve(ctx, "HEAD")).Commit
	must(0, r.mirror.Import(ctx, checkout, commit))
	return r.tree(commit)
}

func (r *repo) tree(commit string) *git.Tree {
	tree := must(r.mirror.Tree(r.tb.Context(), commit))
	r.tb.Cleanup(func() { _ = tree.Close() })
	r.commits[tree] = commit
	return tree
}

func (r *repo) load(ctx context.Context, tree *git.Tree) error {
	_, err := r.runner.Load(ctx, r.commits[tree], tree)
	return err
}

func (r *repo) apply(base *git.Tree, name, version string) *git.Tree {
	r.tb.Helper()
	ctx := r.tb.Context()
	must(0, r.load(ctx, base))
	edits, err := r.Apply(ctx, base, name, version)
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		r.tb.Fatal(fault.What, fault.Log)
	}
	id := must(r.mirror.Compose(ctx, base.ID, must(edits, err)))
	return r.tree(must(r.mirror.Commit(ctx, id, []string{r.commits[base]}, "bump", git.Author{Name: "t", Email: "t@example.com"})))
}

func (r *repo) inspect(base, head *git.Tree) []check.Inspected {
	ctx := r.tb.Context()
	changes := deps.Diff(base, head, must(r.mirror.Diff(ctx, base.ID, head.ID)))
	return must(r.Inspect(ctx, check.Inspection{Base: base, Head: head, Changes: changes, Load: r.load}))
}
