package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

// Checkout makes the worktree exactly commit.
func (w *Workspace) Checkout(ctx context.Context, commit string) error {
	w.commit, w.enter, w.attached, w.marked, w.added = commit, nil, nil, nil, false
	if err := errors.Join(sandbox.Remove(w.dataSeed()), sandbox.Remove(w.attachedDir())); err != nil {
		return err
	}
	return w.Worktree.Checkout(ctx, commit)
}

// Enter has adapt change each command before it runs, until the next Checkout. Later ones have the last word.
func (w *Workspace) Enter(adapt func(*Command)) { w.enter = append(w.enter, adapt) }

// Mark notes what commands have built since the Checkout, as the state that Rewind returns to.
// It puts the tracked files back, and lists those that had changed.
func (w *Workspace) Mark(ctx context.Context) (changed []string, err error) {
	if !w.Isolated() && len(w.attached) > 0 { // the first command copies them into the worktree
		if _, err := w.Exec(ctx, Command{Shell: "true"}); err != nil {
			return nil, err
		}
	}
	for i, m := range w.attached {
		if w.Isolated() {
			w.attached[i].Host, w.attached[i].Layers = m.Host+".later", append(slices.Clip(m.Layers), m.Host)
		}
	}
	w.marked, changed, err = w.Worktree.Mark(ctx)
	w.Worktree.Overlook(w.marked)
	return changed, err
}

// Rewind undoes what commands did since Mark. It reports false if there is no mark, or if they changed what it noted.
func (w *Workspace) Rewind(ctx context.Context) (bool, error) {
	if w.marked == nil {
		return false, nil
	}
	for _, m := range w.attached {
		if !w.Isolated() {
			break
		}
		if err := sandbox.Remove(m.Host); err != nil {
			return false, err
		}
	}
	return w.Worktree.Rewind(ctx, w.marked)
}

// Add writes files into the worktree, outside git. What is built from them stays out of the commit's own build cache.
func (w *Workspace) Add(files map[string]string) error {
	w.added = len(files) > 0
	if !w.added {
		return nil
	}
	root, err := os.OpenRoot(w.Worktree.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	uid, gid := w.Sandbox.Owner()
	for name, content := range files {
		mode := fs.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		err := errors.Join(root.MkdirAll(path.Dir(name), 0o755), root.RemoveAll(name), root.WriteFile(name, []byte(content), mode))
		for ; err == nil && name != "."; name = path.Dir(name) {
			err = root.Lchown(name, uid, gid)
		}
		if err != nil {
			return fmt.Errorf("adding a file to the worktree: %w", err)
		}
	}
	return nil
}

// Link makes symbolic links in the worktree, outside git, to paths that commands see. A file that is there already stays.
func (w *Workspace) Link(targets map[string]string) error {
	uid, gid := w.Sandbox.Owner()
	for name, target := range targets {
		file, existing := inside(w.Worktree.Dir, name)
		_, parent := inside(w.Worktree.Dir, path.Dir(name))
		if existing != nil || parent == nil || !parent.IsDir() {
			continue
		}
		if err := errors.Join(os.Symlink(w.Seen(target), file), os.Lchown(file, uid, gid)); err != nil {
			return fmt.Errorf("adding a link to the worktree: %w", err)
		}
	}
	return nil
}
