package git_test

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/loop/git"
)

func TestConcurrentRunsShareAMirror(t *testing.T) {
	f, dir := newFixture(t, files{"a": "1"}), filepath.Join(t.TempDir(), "mirror")
	var group sync.WaitGroup
	branches := make([]string, 4)
	for i := range branches {
		group.Go(func() {
			run := *f
			run.mirror = must(git.OpenMirror(t.Context(), dir))
			must(run.mirror.Fetch(t.Context(), git.Remote{URL: f.dir}, "refs/heads/main"))
			w := run.worktree(run.importHead())
			write(w.Dir, files{"a": "2"})
			commit := must(run.mirror.Commit(t.Context(), must(w.Snapshot(t.Context())), []string{f.base}, "same", author))
			branches[i] = must(f.checkout.AddBranch(t.Context(), run.mirror, commit, "autonom/x"))
		})
	}
	group.Wait()
	slices.Sort(branches)
	equal(t, branches, []string{"autonom/x", "autonom/x-2", "autonom/x-3", "autonom/x-4"})
	equal(t, sh(t, dir, "git fsck --strict 2>/dev/null"), "")
}

func TestSandboxUserOwnsFilesAndReadsObjects(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	f := newFixture(t, files{"d/a": "1"})
	uid, gid := otherUser()
	w := must(f.mirror.NewWorktree(t.Context(), t.TempDir(), uid, gid))
	w.ObjectsPath = "/objects"
	check(w.Checkout(t.Context(), f.child(f.base, "b")))
	equal(t, sh(t, f.mirror.ObjectsDir(), `find . ! -perm -004 -o -type d ! -perm -001`), "")
	equal(t, read(w.Dir, "")[".git/objects/info/alternates"], "/objects\n")
	check(filepath.Walk(w.Dir, func(_ string, info fs.FileInfo, err error) error {
		equal(t, int(info.Sys().(*syscall.Stat_t).Uid), uid)
		return err
	}))
}

func TestCommitKeepsItsMessage(t *testing.T) {
	f := newFixture(t, nil)
	const message = "-m ü\n\n# not a comment"
	commit := must(f.mirror.Commit(t.Context(), f.tree(f.base).ID, []string{f.base}, message, author))
	equal(t, must(f.mirror.Message(t.Context(), commit)), message)
}

func TestTreeIsAFileSystemThatFollowsNoLink(t *testing.T) {
	f := newFixture(t, files{"d/a": "1", "d.txt": "", "d/e/f": "2"})
	check(fstest.TestFS(f.tree(f.base), "d/a", "d.txt", "d/e/f"))
	tree := f.tree(f.commit("ln -s d link; head -c 33554433 /dev/zero > big; git add -A"))
	equal(t, must(fs.ReadLink(tree, "link")), "d")
	for name, want := range map[string]error{"link": git.ErrNotRegular, "link/a": fs.ErrNotExist, "../a": fs.ErrInvalid} {
		_, err := tree.ReadFile(name)
		equal(t, errors.Is(err, want), true)
	}
	_, err := tree.ReadFile("big")
	_, tooLarge := errors.AsType[*git.TooLargeError](err)
	equal(t, tooLarge, true)
}

func TestDiffReportsEveryKindOfChange(t *testing.T) {
	long := strings.Repeat("a line that moves\n", 20)
	f := newFixture(t, files{".gitattributes": "* binary\n", "edit": "1\n2\n3\n4\n", "gone": "x\n", "kind": "k\n", "mode": "m\n", "old": long})
	write(f.dir, files{"bin": "\x00", "edit": "1\n@@ -1 +1 @@\ndiff --git a b\n3\n", "new\nname": long + "more\n", "wide": "x" + strings.Repeat("@@ -7 +7 @@ ", 9999)})
	head := f.commit("rm gone old kind; ln -s edit kind; chmod +x mode; git add -A")
	const file = "100644"
	hunk := func(a, b, c, d int) evidence.Hunk {
		return evidence.Hunk{OldStart: a, OldLines: b, NewStart: c, NewLines: d}
	}
	type hunks = []evidence.Hunk
	equal(t, must(f.mirror.Diff(t.Context(), f.base, head)), []evidence.FileChange{
		{Path: "bin", NewMode: file, Binary: true},
		{Path: "edit", OldMode: file, NewMode: file, Added: 2, Deleted: 2, Line: 2, Hunks: hunks{hunk(2, 1, 2, 2), hunk(4, 1, 4, 0)}},
		{Path: "gone", OldMode: file, Deleted: 1, Hunks: hunks{hunk(1, 1, 0, 0)}},
		{Path: "kind", OldMode: file, NewMode: "120000", Added: 1, Deleted: 1, Line: 1, Hunks: hunks{hunk(1, 1, 0, 0), hunk(0, 0, 1, 1)}},
		{Path: "mode", OldMode: file, NewMode: "100755"},
		{Path: "new\nname", OldPath: "old", OldMode: file, NewMode: file, Added: 1, Line: 21, Hunks: hunks{hunk(20, 0, 21, 1)}},
		{Path: "wide", NewMode: file, Added: 1, Line: 1, Hunks: hunks{hunk(0, 0, 1, 1)}},
	})
	equal(t, len(must(f.mirror.Diff(t.Context(), head, head))), 0)
	if _, err := f.mirror.Diff(t.Context(), head, "nope"); err == nil {
		t.Error("an unknown revision gave an empty diff")
	}
	if patch := must(f.mirror.Patch(t.Context(), f.base, head, 400)); len(patch) > 400 || !strings.Contains(patch, "\n-2\n") || !strings.HasSuffix(patch, "cut]\n") {
		t.Error(patch)
	}
}

func TestComposeTakesDeletesAndWrites(t *testing.T) {
	f := newFixture(t, files{"gone": "1", "kept": "1", "becomes dir": "1"})
	base := f.commit("touch run; chmod +x run; git add -A")
	other := f.tree(f.commit("rm gone becomes*; mkdir 'becomes dir'; echo 2 | tee kept 'becomes dir/a'; git add -A"))
	tree := f.tree(must(f.mirror.Compose(t.Context(), base, []git.Edit{
		{Path: "gone", From: other}, {Path: "becomes dir/a", From: other}, {Path: "run", Content: []byte("a\r\n")},
	})))
	equal(t, tree.Paths(), []string{"becomes dir/a", "kept", "run"})
	equal(t, string(must(tree.ReadFile("kept")))+string(must(tree.ReadFile("run"))), "1a\r\n")
	equal(t, must(tree.Stat("run")).Mode(), 0o755)
	for _, path := range []string{"", "../a", "/a", "a/.GIT/config"} {
		_, err := f.mirror.Compose(t.Context(), base, []git.Edit{{Path: path}})
		equal(t, errors.Is(err, fs.ErrInvalid), true)
	}
}
