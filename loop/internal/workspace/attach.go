package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

func (w *Workspace) installed(key string) string { return filepath.Join(w.RepoDir, "installed", key) }

// Install makes a tree of packages that all of the repository's runs share, unless
// there is one by that key. While fill runs, commands find files at Root in place
// of the worktree, so what they leave there depends on nothing else of a commit.
// fill may read that directory between commands.
func (w *Workspace) Install(ctx context.Context, key string, files map[string]string, fill func(staged fs.FS) error) error {
	return w.obtain(ctx, w.installed(key), func(staged string) error {
		defer func(attached []sandbox.Mount) { w.attached = attached }(w.attached)
		w.attached = []sandbox.Mount{{Host: staged, Path: Root, Writable: true}}
		if err := w.write(staged, files); err != nil {
			return fmt.Errorf("preparing to install packages: %w", err)
		}
		root, err := os.OpenRoot(staged)
		if err != nil {
			return err
		}
		defer root.Close()
		return fill(root.FS())
	})
}

// write makes a directory of files that commands own.
func (w *Workspace) write(top string, files map[string]string) error {
	err := w.mkdir(top)
	uid, gid := w.Sandbox.Owner()
	for name, content := range files {
		if !fs.ValidPath(name) {
			return fmt.Errorf("%q is no path inside the repository", name)
		}
		file := filepath.Join(top, name)
		for dir := filepath.Dir(file); len(dir) > len(top); dir = filepath.Dir(dir) {
			err = errors.Join(err, w.mkdir(dir))
		}
		err = errors.Join(err, os.WriteFile(file, []byte(content), 0o644), os.Lchown(file, uid, gid))
	}
	return err
}

// ReadInstalled reads at most limit bytes of a regular file in an installation.
func (w *Workspace) ReadInstalled(key, name string, limit int64) ([]byte, error) {
	file, info := inside(w.installed(key), name)
	if info == nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}

// Attach shows an installation's dir at the same path in the worktree, under what is
// committed there, until the next Checkout. With no key it starts empty. What
// commands write to it is thrown away, and no snapshot of the worktree holds it.
// A committed dir to which there is nothing to add stays an ordinary one.
func (w *Workspace) Attach(dir, key string) error {
	m := sandbox.Mount{Path: path.Join(Root, dir), Writable: true}
	if layer, info := inside(w.installed(key), dir); key != "" && info != nil && info.IsDir() {
		m.Layers = []string{layer}
	}
	place, committed := inside(w.Worktree.Dir, dir)
	if _, parent := inside(w.Worktree.Dir, path.Dir(dir)); parent == nil || !parent.IsDir() ||
		committed != nil && (!committed.IsDir() || m.Layers == nil) ||
		slices.ContainsFunc(w.attached, func(other sandbox.Mount) bool { return other.Path == m.Path }) {
		return nil
	}
	if m.Host = place; w.Isolated() { // else the layer is copied into place
		m.Host = filepath.Join(w.attachedDir(), Key(dir))
		if err := w.mkdir(place); err != nil {
			return err
		}
		if committed != nil {
			m.Layers = append(m.Layers, place)
		}
	}
	w.attached = append(w.attached, m)
	if _, info := inside(m.Host, ".gitignore"); info != nil {
		return nil
	}
	return w.write(m.Host, map[string]string{".gitignore": "*\n"})
}

// inside describes a file under top that no symbolic link leads to. The description is nil for any other.
func inside(top, name string) (file string, info fs.FileInfo) {
	file = top
	for part := range strings.SplitSeq(name, "/") {
		if info != nil && !info.IsDir() || part == ".." {
			return filepath.Join(top, name), nil
		}
		file = filepath.Join(file, part)
		if info, _ = os.Lstat(file); info == nil {
			return filepath.Join(top, name), nil
		}
	}
	return file, info
}
