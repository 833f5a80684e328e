package git_test

import (
	"errors"
	"path/filepath"
	"testing"

	"autonom/loop/git"
)

func TestImportFilesIsWhatGitWouldCommitAndWritesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"clean":                "",
		"edited and new":       "echo 2 >a; mkdir new; echo 1 >'new/b c'; echo 1 >x.log; chmod +x dir/b; ln -s a link",
		"staged, then edited":  "echo 2 >a; echo 1 >c; git add a c; echo 3 >a",
		"staged, then deleted": "echo 1 >c; git add c; rm c a",
		"renamed":              "git mv a c; mv dir other",
		"file and directory":   "rm -r a dir; mkdir a; echo 1 >a/b; ln -s a dir",
		"ignored but added":    "echo 1 >x.log; git add -f x.log; echo 1 >c; git add -N c",
		"no longer tracked":    "git rm -q --cached a dir/b; echo a >>.git/info/exclude",
		"line endings":         `git config core.autocrlf true; git config core.safecrlf warn; printf '1\r\n2\r\n' >a`,
		"sparse":               "git sparse-checkout set --sparse-index other; echo 2 >a",
		"split index":          "git config core.splitIndex true; git update-index --split-index; echo 2 >a",
		"conflict": `git checkout -qb side; echo 2 >a; git rm -q dir/b; git commit -qam side
			git checkout -q main; echo 3 >a; echo 3 >dir/b; git commit -qam main; ! git merge side`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"a": "1\n", "dir/b": "1\n", ".gitignore": "*.log\n"})
			sh(t, f.dir, script)
			head, before := f.importHead(), read(f.dir, "")
			tree := must(f.mirror.ImportFiles(t.Context(), f.checkout, head))
			equal(t, read(f.dir, ""), before)
			equal(t, tree, sh(t, f.dir, "git add -A 2>/dev/null; git write-tree"))
			sh(t, f.mirror.Dir(), "git rev-list --objects "+tree)
		})
	}
}

func TestImportFilesObeysTheUsersIgnoreFileAndRunsNoFilter(t *testing.T) {
	home := t.TempDir()
	write(home, files{".config/git/ignore": ".env\n", ".gitconfig": "[filter \"x\"]\nclean = touch " + home + "/ran\nrequired = true\n"})
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(home, ".config"))
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(home, ".gitconfig"))
	f := newFixture(t, files{".gitattributes": "* filter=x\n"})
	sh(t, f.dir, "echo 1 >.env; echo 1 >a; git init -q nested; touch nested/b")
	tree := must(f.mirror.ImportFiles(t.Context(), f.checkout, f.base))
	equal(t, sh(t, f.mirror.Dir(), "git ls-tree --name-only "+tree), ".gitattributes\na")
	equal(t, len(read(home, "")), 2)

	sh(t, f.dir, "truncate -s 51M big")
	_, err := f.mirror.ImportFiles(t.Context(), f.checkout, f.base)
	tooLarge, _ := errors.AsType[*git.TooLargeError](err)
	equal(t, tooLarge.Path, "big")
}

func TestDefaultBranch(t *testing.T) {
	const (
		commit = "git commit -q --allow-empty -m next; "
		pushed = "git remote add origin /nowhere; git update-ref refs/remotes/origin/main HEAD; "
		branch = "git checkout -qb work; " + commit
	)
	for name, c := range map[string]struct{ script, want string }{
		"on it, with no remote":  {"", "main"},
		"on it, ahead of origin": {pushed + commit, "origin/main"},
		"master":                 {"git branch -m master; " + branch, "master"},
		"the only branch":        {"git branch -m stable", "stable"},
		"left the local one":     {pushed + commit + branch, "main"},
		"left the remote one":    {"git checkout -qb work; " + commit + pushed + commit, "origin/main"},
		"named by origin": {pushed + "git update-ref refs/remotes/origin/next HEAD; " +
			"git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/next; " + branch, "origin/next"},
		"a fork that is behind": {pushed + branch + "git update-ref refs/remotes/upstream/main HEAD; " + commit, "upstream/main"},
		"a clone of one branch": {"git branch -m work; git remote add origin /nowhere", ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, nil)
			sh(t, f.dir, c.script)
			got, err := f.checkout.DefaultBranch(t.Context(), "HEAD")
			equal(t, got, c.want)
			equal(t, errors.Is(err, git.ErrNoRef), c.want == "")
		})
	}
}
