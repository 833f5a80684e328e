package golang_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"

	"autonom/evidence/deps"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/golang"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files = checktest.Files

// publish makes modules, named PATH@VERSION, all that the go command can download.
func publish(t *testing.T, modules map[string]files) {
	dir, lists := t.TempDir(), files{}
	for name, content := range modules {
		path, version, _ := strings.Cut(name, "@")
		source := t.TempDir()
		content.Write(t, source)
		var archive bytes.Buffer
		must(0, zip.CreateFromDir(&archive, module.Version{Path: path, Version: version}, source))
		stem := path + "/@v/" + version
		files{stem + ".zip": archive.String(), stem + ".mod": content["go.mod"], stem + ".info": `{"Version":"` + version + `"}`}.Write(t, dir)
		if !strings.Contains(path, "unlisted") {
			lists[path+"/@v/list"] += version + "\n"
		}
	}
	lists.Write(t, dir)
	t.Setenv("GOPROXY", "file://"+dir)
	t.Setenv("GOSUMDB", "off")
	t.Setenv("GOFLAGS", "-modcacherw")
	t.Setenv("GOMODCACHE", t.TempDir())
}

// A repo is a repository, and the ecosystem in a sandbox over it.
type repo struct {
	*golang.Go
	tb      testing.TB
	source  *checktest.Repo
	runner  *checktest.Runner
	commits map[*git.Tree]string
}

func newRepo(tb testing.TB, opts sandbox.Options, content files) *repo {
	source := checktest.NewRepo(tb, content)
	ws := source.Workspace(opts)
	eco := golang.New(ws, false)
	return &repo{eco, tb, source, checktest.NewRunner(ws, eco), map[*git.Tree]string{}}
}

// commit runs shell in the repository, and commits what it leaves.
func (r *repo) commit(shell string) *git.Tree { return r.tree(r.source.Commit(shell)) }

func (r *repo) tree(commit string) *git.Tree {
	tree := r.source.Tree(commit)
	r.commits[tree] = commit
	return tree
}

func (r *repo) load(ctx context.Context, tree *git.Tree) error {
	_, err := r.runner.Load(ctx, r.commits[tree], tree)
	return err
}

func (r *repo) apply(base *git.Tree, version string) *git.Tree {
	r.tb.Helper()
	ctx := r.tb.Context()
	must(0, r.load(ctx, base))
	edits, err := r.Apply(ctx, base, "example.com/lib", version)
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		r.tb.Fatal(fault.What, fault.Log)
	}
	id := must(r.source.Mirror.Compose(ctx, base.ID, must(edits, err)))
	return r.tree(must(r.source.Mirror.Commit(ctx, id, []string{r.commits[base]}, "bump", git.Author{Name: "t", Email: "t@example.com"})))
}

func (r *repo) inspect(base, head *git.Tree) []check.Inspected {
	ctx := r.tb.Context()
	changes := deps.Diff(base, head, must(r.source.Mirror.Diff(ctx, base.ID, head.ID)))
	return must(r.Inspect(ctx, check.Inspection{Base: base, Head: head, Changes: changes, Load: r.load}))
}
