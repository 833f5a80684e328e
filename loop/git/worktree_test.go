package git_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autonom/loop/git"
)

func TestCheckoutKeepsOddNamesAndBytes(t *testing.T) {
	content := files{"crlf": "a\r\n", "lf": "$Id$\n", "ignored": "tracked", ".gitignore": "ignored\n", ".gitattributes": "lf filter=x\n"}
	for _, name := range oddNames {
		content[name] = name
	}
	f := newFixture(t, content)
	w := f.worktree(f.base)
	equal(t, read(w.Dir, ".git"), content)
	equal(t, sh(t, w.Dir, "git status -s; git diff; git rev-parse HEAD"), f.base)
	equal(t, must(w.Snapshot(t.Context())), f.tree(f.base).ID)

	for name := range content {
		content[name] += "\r\n"
	}
	write(w.Dir, content)
	tree := f.tree(must(w.Snapshot(t.Context())))
	equal(t, tree.Paths(), slices.Sorted(maps.Keys(content)))
	for name, text := range content {
		equal(t, string(must(tree.ReadFile(name))), text)
	}
}

func TestAttributesConvertAsInGit(t *testing.T) {
	f := newFixture(t, files{"a.bat": "a\n", "legacy": "a\r\n"})
	w := f.worktree(f.base)
	commit := f.commit(`printf '* text=auto\n*.bat eol=crlf\n' >.gitattributes; git add .gitattributes`)
	equal(t, w.Checkout(t.Context(), commit), nil)
	equal(t, read(w.Dir, ".git")["a.bat"], "a\r\n")
	equal(t, sh(t, w.Dir, "touch a.bat; git status -s"), "")

	write(w.Dir, files{"a.bat": "a\r\nb\r\n", "legacy": "a\r\nb\r\n"})
	tree := f.tree(must(w.Snapshot(t.Context())))
	equal(t, string(must(tree.ReadFile("a.bat"))), "a\nb\n")
	equal(t, string(must(tree.ReadFile("legacy"))), "a\r\nb\r\n")
}

func TestCheckoutHasTagsSubmodulesAndLFSFiles(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	commit := f.commit(`git tag -am release v1.0
git init -q lib && echo shared >lib/code && git -C lib add code && git -C lib commit -qm lib && touch .gitmodules
oid=$(echo content | sha256sum | cut -c1-64) && dir=.git/lfs/objects/$(echo $oid | cut -c1-2)/$(echo $oid | cut -c3-4)
mkdir -p $dir && echo content >$dir/$oid && echo '*.bin filter=lfs' >.gitattributes
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize 8\n' $oid >a.bin && git add -A 2>/dev/null`)
	w := f.worktree(commit)
	equal(t, sh(t, w.Dir, "cat lib/code a.bin; git describe --abbrev=0"), "shared\ncontent\nv1.0")
	tree := f.tree(commit)
	equal(t, len(tree.Unfetched(append(tree.Submodules(), tree.LFSPointers()...))), 0)

	write(w.Dir, files{"lib/code": "edited", "lib/new": ""})
	equal(t, must(w.Snapshot(t.Context())), tree.ID)
}

func TestCheckoutHasAnOriginWithNoCredential(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	for given, want := range map[string]string{
		"https://example.com/shop/till.git":            "https://example.com/shop/till.git",
		"https://me:se@cret@example.com:8443/shop.git": "https://example.com:8443/shop.git",
		"https://secret@example.com/shop":              "https://example.com/shop",
		"secret@example.com:shop/till.git":             "git@example.com:shop/till.git",
		"ssh://me:secret@example.com/shop":             "ssh://git@example.com/shop",
		"https://me:12/secret@example.com/shop":        "none",
		"https://example.com/shop?token=secret":        "none",
		"/home/me/shop":                                "none",
	} {
		commit := f.commit("git config remote.origin.url '" + given + "'; echo x >>a")
		equal(t, sh(t, f.worktree(commit).Dir, "git config remote.origin.url || echo none"), want)
	}
}

func TestSnapshotTakesFilesAndCheckoutLeavesNothingElse(t *testing.T) {
	content := files{".gitignore": "*.log\n", "file": "1", "dir/a": "1", "same": "1", "gone": "1"}
	f := newFixture(t, content)
	w := f.worktree(f.base)
	inode := sh(t, w.Dir, "ls -i same")
	sh(t, w.Dir, `rm -r file dir gone; mkdir file empty; touch file/a dir x.log; git add -A; git commit -qm mine
git init -q nested; touch nested/a; git -C nested add a; git -C nested commit -qm mine
mkfifo pipe; chmod 0 nested/a nested/.git/objects nested .`)
	tree := must(w.Snapshot(t.Context()))
	equal(t, f.tree(tree).Paths(), []string{".gitignore", "dir", "file/a", "nested/a", "same"})
	equal(t, must(w.Snapshot(t.Context())), tree)

	check(w.Checkout(t.Context(), must(f.mirror.Commit(t.Context(), tree, nil, "next", author))))
	equal(t, sh(t, w.Dir, "git status -s --ignored; ls"), "dir\nfile\nnested\nsame")
	check(w.Checkout(t.Context(), f.base))
	equal(t, read(w.Dir, ".git"), content)
	equal(t, sh(t, w.Dir, "ls -i same"), inode)
}

func TestNothingPlantedRunsOrReachesOutside(t *testing.T) {
	outside := newFixture(t, files{"a": "private", "ignore": "*\n"})
	before := read(outside.dir, "")
	f := newFixture(t, files{"dir/a": "1", "b": "1"})
	next := f.child(f.base, "dir/new")
	for name, script := range map[string]string{
		"hooks and config": plant(trap(t)) + "git config core.worktree " + outside.dir + "; echo 2 > b",
		"gitfile":          "rm -rf .git; echo gitdir: " + outside.dir + "/.git | tee .git dir/.git",
		"linked .git":      "rm -rf .git; ln -s " + outside.dir + "/.git .git",
		"linked directory": "rm -r dir; ln -s " + outside.dir + " dir",
		"linked file":      "ln -sf " + outside.dir + "/a b; ln -s " + outside.dir + "/ignore .gitignore",
		"pipes":            "rm b; mkfifo b .gitignore .gitattributes",
	} {
		t.Run(name, func(t *testing.T) {
			w := f.worktree(f.base)
			sh(t, w.Dir, script+"\ntouch added")
			tree := f.tree(must(w.Snapshot(t.Context())))
			must(tree.Stat("added"))
			for _, path := range tree.Paths() {
				text, _ := tree.ReadFile(path) // links cannot be read
				equal(t, string(text) == "private", false)
			}
			check(w.Checkout(t.Context(), f.base))
			sh(t, w.Dir, script)
			must(w.Restore(t.Context()))
			equal(t, read(w.Dir, ".git")["dir/a"], "1")
			check(w.Checkout(t.Context(), f.base))
			sh(t, w.Dir, script)
			check(w.Checkout(t.Context(), next))
			equal(t, read(w.Dir, ".git"), files{"dir/a": "1", "b": "1", "dir/new": "dir/new"})
			equal(t, read(outside.dir, ""), before)
		})
	}
}

func TestDisguisedEditIsNoticed(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	w := f.worktree(f.base)
	disguise := func() {
		name := filepath.Join(w.Dir, "a")
		was := must(os.Stat(name)).ModTime()
		write(w.Dir, files{"a": "2"})
		check(os.Chtimes(name, was, was))
	}
	disguise()
	equal(t, string(must(f.tree(must(w.Snapshot(t.Context()))).ReadFile("a"))), "2")
	equal(t, must(w.Restore(t.Context())), []string{"a"})
	disguise()
	check(w.Checkout(t.Context(), f.base))
	equal(t, read(w.Dir, ".git"), files{"a": "1"})
}

func TestRestoreKeepsUntrackedFiles(t *testing.T) {
	content := files{"edited": "1", "mode": "1", "touched": "1", "d/gone": "1", "e/same": "1"}
	f := newFixture(t, content)
	w := f.worktree(f.base)
	sh(t, w.Dir, "echo 2 > edited; chmod +x mode; touch touched e/built; rm -r d")
	equal(t, must(w.Restore(t.Context())), []string{"d/gone", "edited", "mode"})
	content["e/built"] = ""
	equal(t, read(w.Dir, ".git"), content)
	equal(t, sh(t, w.Dir, "git status -s"), "?? e/built")
	equal(t, len(must(w.Restore(t.Context()))), 0)
	check(w.Checkout(t.Context(), f.base))
	equal(t, sh(t, w.Dir, "git status -s"), "")
}

func TestSubmodulesAndLFSPointersStay(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("a", 64) + "\nsize 9\n"
	f := newFixture(t, files{".gitattributes": "*.bin filter=lfs\n", "a.bin": pointer, "text": strings.Repeat("x", 200)})
	commit := f.commit("git update-index --add --cacheinfo 160000," + strings.Repeat("1", 40) + ",lib/sub")
	tree, w := f.tree(commit), f.worktree(commit)
	equal(t, [][]string{tree.Submodules(), tree.LFSPointers()}, [][]string{{"lib/sub"}, {"a.bin"}})
	equal(t, read(w.Dir, ".git")["a.bin"], pointer)
	sh(t, w.Dir, "cd lib/sub; git init -q; touch a; git add a; git commit -qm mine")
	equal(t, must(w.Snapshot(t.Context())), tree.ID)
	check(w.Checkout(t.Context(), commit))
	equal(t, sh(t, w.Dir, "ls -A lib/sub"), "")
	sh(t, w.Dir, "rmdir lib/sub")
	equal(t, len(f.tree(must(w.Snapshot(t.Context()))).Submodules()), 0)
	equal(t, must(w.Restore(t.Context())), []string{"lib/sub"})
	equal(t, must(w.Snapshot(t.Context())), tree.ID)
}

func TestSnapshotBoundsNewContent(t *testing.T) {
	f := newFixture(t, files{".gitignore": "*.log\n"})
	w := f.worktree(f.base)
	grow := func(name string, size int64) {
		write(w.Dir, files{name: ""})
		check(os.Truncate(filepath.Join(w.Dir, name), size))
	}
	refusal := func() git.TooLargeError {
		_, err := w.Snapshot(t.Context())
		tooLarge, ok := errors.AsType[*git.TooLargeError](err)
		equal(t, ok, true)
		return *tooLarge
	}
	grow("a.log", 2*git.MaxNewTotalSize)
	equal(t, must(w.Snapshot(t.Context())), f.tree(f.base).ID)
	grow("0", git.MaxNewFileSize+1)
	equal(t, refusal().Path, "0")
	for i := range 5 {
		grow(fmt.Sprint(i), git.MaxNewFileSize)
	}
	equal(t, refusal(), git.TooLargeError{Size: 5 * git.MaxNewFileSize, Limit: git.MaxNewTotalSize})
}

// BenchmarkCycle is one edit, Snapshot, Commit and Checkout among 50,000 files.
func BenchmarkCycle(b *testing.B) {
	ctx := b.Context()
	m := must(git.OpenMirror(ctx, b.TempDir()))
	w := must(m.NewWorktree(ctx, b.TempDir(), -1, -1))
	const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
	cycle := func(tree string) { check(w.Checkout(ctx, must(m.Commit(ctx, tree, nil, "cycle", author)))) }
	cycle(emptyTree)
	for i := range 50_000 {
		write(w.Dir, files{fmt.Sprintf("%d/%d", i/25, i): "text"})
	}
	cycle(must(w.Snapshot(ctx)))
	for i := 0; b.Loop(); i++ {
		write(w.Dir, files{"0/0": fmt.Sprint(i)})
		cycle(must(w.Snapshot(ctx)))
	}
}

func TestNamesThatGitRefusesDoNotStopARun(t *testing.T) {
	f := newFixture(t, files{"a": "1"})
	w := f.worktree(f.base)
	root := must(os.OpenRoot(w.Dir))
	defer root.Close()
	deep := strings.Repeat(strings.Repeat("d", 200)+"/", 30)
	check(root.MkdirAll(deep, 0o755))
	check(root.WriteFile(deep+"a", nil, 0o644))
	sh(t, w.Dir, "mkdir .GIT; touch .GIT/config git~1 b; ln -s a .gitmodules")
	equal(t, f.tree(must(w.Snapshot(t.Context()))).Paths(), []string{"a", "b"})
	check(w.Checkout(t.Context(), f.base))
	equal(t, sh(t, w.Dir, "ls -A"), ".git\na")
}
