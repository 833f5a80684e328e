package git_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"autonom/loop/git"
)

type files = map[string]string

var (
	author   = git.Author{Name: "autonom", Email: "autonom@localhost"}
	oddNames = []string{"#1", "@", "a+b", "with space", "ünï/文", "new\nline", "-rf", ":(glob)*", `q"uo\te`, "tab\there"}
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %#v\nwant %#v", got, want)
	}
}

// sh runs a script in dir as a person would, with no config of this machine.
func sh(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_COUNT=2",
		"GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*", "GIT_CONFIG_KEY_1=init.defaultBranch", "GIT_CONFIG_VALUE_1=main",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@localhost", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@localhost",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func write(dir string, content files) {
	for name, text := range content {
		name = filepath.Join(dir, name)
		check(os.MkdirAll(filepath.Dir(name), 0o755))
		check(os.WriteFile(name, []byte(text), 0o644))
	}
}

// read gives everything below dir but directories and the top-level entry skip.
func read(dir, skip string) files {
	found := files{}
	check(filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		check(err)
		switch name := must(filepath.Rel(dir, path)); {
		case name == skip:
			return fs.SkipDir
		case d.Type() == fs.ModeSymlink:
			found[name] = "-> " + must(os.Readlink(path))
		case !d.IsDir():
			found[name] = string(must(os.ReadFile(path)))
		}
		return nil
	}))
	return found
}

// A fixture is a user's repository whose HEAD is imported into a mirror.
type fixture struct {
	t        *testing.T
	dir      string
	checkout *git.Checkout
	mirror   *git.Mirror
	base     string
}

func newFixture(t *testing.T, content files) *fixture {
	dir := must(filepath.EvalSymlinks(t.TempDir()))
	write(dir, content)
	sh(t, dir, "git init -q; git add -Af; git commit -q --allow-empty -m first")
	return openFixture(t, dir)
}

func openFixture(t *testing.T, dir string) *fixture {
	f := &fixture{t: t, dir: dir, checkout: must(git.OpenCheckout(t.Context(), dir)), mirror: must(git.OpenMirror(t.Context(), t.TempDir()))}
	f.base = f.importHead()
	return f
}

func (f *fixture) importHead() string {
	head := must(f.checkout.Resolve(f.t.Context(), "HEAD")).Commit
	check(f.mirror.Import(f.t.Context(), f.checkout, head))
	return head
}

// commit runs a script in the user's repository, commits what it staged and imports that.
func (f *fixture) commit(script string) string {
	sh(f.t, f.dir, script+"\ngit commit -q --allow-empty -m next")
	return f.importHead()
}

// child makes a commit in the mirror that adds one file.
func (f *fixture) child(parent, name string) string {
	tree := must(f.mirror.Compose(f.t.Context(), parent, []git.Edit{{Path: name, Content: []byte(name)}}))
	return must(f.mirror.Commit(f.t.Context(), tree, []string{parent}, "add "+name, author))
}

func (f *fixture) tree(rev string) *git.Tree {
	tree := must(f.mirror.Tree(f.t.Context(), rev))
	f.t.Cleanup(func() { check(tree.Close()) })
	return tree
}

func (f *fixture) worktree(commit string) *git.Worktree {
	w := must(f.mirror.NewWorktree(f.t.Context(), f.t.TempDir(), os.Getuid(), os.Getgid()))
	f.t.Cleanup(func() { check(w.Remove()) })
	check(w.Checkout(f.t.Context(), commit))
	return w
}

// trap makes a program that fails the test if anything runs it.
func trap(t *testing.T) string {
	program := filepath.Join(t.TempDir(), "trap")
	check(os.WriteFile(program, []byte("#!/bin/sh\ntouch '"+program+".ran'\n"), 0o755))
	t.Cleanup(func() {
		if _, err := os.Stat(program + ".ran"); err == nil {
			t.Error("a planted program ran")
		}
	})
	return program
}

// plant gives a script that has the current repository run program at every chance.
func plant(program string) string {
	return `mkdir -p .git/hooks
for h in reference-transaction post-checkout post-index-change pre-auto-gc pre-push; do cp ` + program + ` .git/hooks/$h; done
for k in core.fsmonitor filter.x.clean filter.x.smudge filter.x.process diff.external core.alternateRefsCommand; do git config $k ` + program + `; done
git config filter.x.required true
echo '* filter=x' > .gitattributes
`
}

// otherUser is an owner other than the tester where the tester may give files away.
func otherUser() (uid, gid int) {
	if os.Geteuid() == 0 {
		return 4321, 4321
	}
	return os.Getuid(), os.Getgid()
}
