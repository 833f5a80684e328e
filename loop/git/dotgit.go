package git

import (
	"context"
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

// writeDotGit gives a tidy worktree a repository of its own, detached at its commit.
// It borrows the mirror's objects, and the host never reads it.
func (w *Worktree) writeDotGit(ctx context.Context) error {
	shallow, err := readShallow(w.mirror.repo.gitDir)
	if err != nil {
		return err
	}
	files := map[string]string{
		"HEAD":                    w.head + "\n",
		"config":                  dotGitConfig + w.mirror.originConfig(),
		"packed-refs":             terminated(w.tags, "\n"),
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
	index := filepath.Join(w.Dir, ".git", "index")
	if len(w.replaced) > 0 { // the host's index has their content
		_, err := w.repo.withIndex(index).run(ctx, "read-tree", w.head)
		return errors.Join(err, os.Lchown(index, w.uid, w.gid))
	}
	return errors.Join(w.copyIndex(index), os.Lchown(index, w.uid, w.gid))
}

func (w *Worktree) copyIndex(name string) error {
	from, err := os.Open(w.index())
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = to.ReadFrom(from)
	return errors.Join(err, to.Close())
}
