package git

import (
	"errors"
	"os"
	"path/filepath"
)

// dotGitConfig lets git in the sandbox trust the host's index, and commit if it likes.
const dotGitConfig = `[core]
	repositoryformatversion = 0
	checkStat = minimal
	trustCtime = false
[gc]
	auto = 0
[user]
	name = autonom
	email = autonom@localhost
`

// writeDotGit gives a tidy worktree a repository of its own, detached at commit.
// It borrows the mirror's objects, and the host never reads it.
func (w *Worktree) writeDotGit(commit string) error {
	index, err := os.ReadFile(w.index())
	if err != nil {
		return err
	}
	shallow, err := readShallow(w.mirror.repo.gitDir)
	if err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    commit + "\n",
		"config":                  dotGitConfig,
		"index":                   string(index),
		"info/attributes":         verbatim,
		"objects/info/alternates": w.ObjectsPath + "\n",
	}
	if len(shallow) > 0 {
		files["shallow"] = terminated(shallow, "\n")
	}
	for _, name := range []string{".", "info", "objects", "objects/info", "refs", "refs/heads", "refs/tags"} {
		name = filepath.Join(w.Dir, ".git", name)
		if err := os.Mkdir(name, 0o755); err != nil {
			return err
		}
		if err := os.Lchown(name, w.uid, w.gid); err != nil {
			return err
		}
	}
	for name, text := range files {
		name = filepath.Join(w.Dir, ".git", name)
		if err := errors.Join(os.WriteFile(name, []byte(text), 0o644), os.Lchown(name, w.uid, w.gid)); err != nil {
			return err
		}
	}
	return nil
}
