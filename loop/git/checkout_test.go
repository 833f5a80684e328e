package git_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop/git"
)

func TestEveryKindOfCheckoutGainsABranch(t *testing.T) {
	origin := newFixture(t, files{"sub/a": "1"})
	origin.commit("echo 2 > sub/a; git add -A; git config uploadpack.allowFilter true")
	url := "file://" + origin.dir
	uid, gid := otherUser()
	for name, script := range map[string]string{
		"subdirectory": "git clone -q " + url + " r; ln -s r/sub c",
		"linked":       "git clone -q " + url + " r; git -C r worktree add -q ../c",
		"bare":         "git clone -q --bare " + url + " c",
		"shallow":      "git clone -q --depth 1 " + url + " c",
		"partial":      "git clone -q --filter=blob:none " + url + " c",
		"other owner":  fmt.Sprintf("git clone -q %s c; chown -R %d:%d c", url, uid, gid),
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sh(t, dir, script)
			f := openFixture(t, filepath.Join(dir, "c"))
			equal(t, must(f.checkout.Dirty(t.Context())), false)
			w := f.worktree(f.base)
			equal(t, sh(t, w.Dir, "git log --format=%s | head -1; git status -s; cat sub/a"), "next\n2")
			commit := f.child(f.base, "b")
			equal(t, must(f.checkout.AddBranch(t.Context(), f.mirror, commit, "autonom/x")), "autonom/x")
			equal(t, sh(t, f.dir, "git fsck --no-dangling; git show autonom/x:b"), "b")
			if name == "other owner" {
				equal(t, sh(t, f.dir, fmt.Sprintf("find . ! -user %d", uid)), "")
			}
		})
	}
}

func TestUnusableDirectoriesSayWhy(t *testing.T) {
	for script, want := range map[string]error{
		"true": git.ErrNotRepository, "echo 'gitdir: gone' > .git": git.ErrNotRepository, "git init -q": git.ErrNoCommits,
	} {
		dir := t.TempDir()
		sh(t, dir, script)
		if _, err := git.OpenCheckout(t.Context(), dir); !errors.Is(err, want) {
			t.Errorf("after %s: got %v, want %v", script, err, want)
		}
	}
}

func TestLinkedWorktreesShareAKey(t *testing.T) {
	f, linked := newFixture(t, nil), t.TempDir()
	sh(t, f.dir, "git worktree add -q --detach "+linked)
	equal(t, must(git.OpenCheckout(t.Context(), linked)).Key(), f.checkout.Key())
	equal(t, newFixture(t, nil).checkout.Key() == f.checkout.Key(), false)
}

func TestResolveNamesRevisions(t *testing.T) {
	f := newFixture(t, files{"main": "a file named like the branch"})
	sh(t, f.dir, "git branch 'ü#1@+'; git tag -am v v1")
	for rev, name := range map[string]string{"HEAD": "main", "main": "main", "ü#1@+": "ü#1@+", "v1": "v1", ":/first": ":/first", f.base: "", f.base[:8]: ""} {
		equal(t, must(f.checkout.Resolve(t.Context(), rev)), evidence.Revision{Name: name, Commit: f.base})
	}
	for _, rev := range []string{"", "nope", "--all", "^main", "main..main", "main:main", strings.Repeat("1", 40)} {
		if _, err := f.checkout.Resolve(t.Context(), rev); !errors.Is(err, git.ErrNoRef) {
			t.Errorf("%q: got %v", rev, err)
		}
	}
}

func TestUsersCheckoutIsUntouched(t *testing.T) {
	f := newFixture(t, files{"a": "1", "b": "1"})
	sh(t, f.dir, "echo 2 > a; git add a; echo 3 > a; touch -t 200001010000 b; echo new > c\n"+plant(trap(t)))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(f.dir, "stray"))
	before := read(f.dir, "")
	equal(t, must(f.checkout.Dirty(t.Context())), true)
	f = openFixture(t, f.dir)
	must(f.checkout.AddBranch(t.Context(), f.mirror, f.child(f.base, "d"), "autonom/x"))
	after := read(f.dir, "")
	maps.DeleteFunc(after, func(name, _ string) bool {
		return strings.HasPrefix(name, ".git/objects/pack/pack-") || strings.HasSuffix(name, "refs/heads/autonom/x")
	})
	equal(t, after, before)
}

func TestAddBranchMovesNoBranch(t *testing.T) {
	f := newFixture(t, nil)
	commit := f.child(f.base, "a")
	add := func() string { return must(f.checkout.AddBranch(t.Context(), f.mirror, commit, "autonom/x")) }
	sh(t, f.dir, "git branch autonom/x; git branch autonom/x-2/deep")
	equal(t, add(), "autonom/x-3")
	equal(t, sh(t, f.dir, "git rev-parse autonom/x"), f.base)
	sh(t, f.dir, "git branch -qD autonom/x autonom/x-2/deep autonom/x-3; git branch autonom")
	equal(t, []string{add(), add()}, []string{"autonom-x", "autonom-x-2"})
}

func TestDeepenedCloneDeepensTheMirror(t *testing.T) {
	origin, dir := newFixture(t, nil), t.TempDir()
	origin.commit("git branch side")
	sh(t, dir, "git clone -q --depth 1 file://"+origin.dir+" .")
	f := openFixture(t, dir)
	sh(t, dir, "git fetch -q --unshallow")
	f.importHead()
	equal(t, must(f.mirror.MergeBase(t.Context(), f.base, origin.base)), origin.base)
}
