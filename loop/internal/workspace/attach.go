package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/sandbox"
)

// An Installation is a tree of packages that was filled once, and never changes. The zero value is an empty one.
type Installation struct{ top, dir string }

// Sub gives a directory of the installation.
func (in Installation) Sub(dir string) Installation {
	return Installation{in.top, path.Join(in.dir, dir)}
}

// FS opens only directories and regular files of at most 64 MiB, and no link leads out of the installation.
func (in Installation) FS() fs.FS { return confined{in.top, in.dir} }

// A Recipe says how an Installation is made.
type Recipe struct {
	// Key names it, and is a word, a dash and a Key.
	Key string
	// Shared lets all repositories use it. Then nothing of a repository may go into it.
	Shared bool
	// Files are all that commands find at Root while Fill runs, so what they leave there depends on nothing else of a commit.
	Files map[string]string
	// Fill may read that directory between commands.
	Fill func(staged fs.FS) error
}

// Install makes an Installation, unless an earlier run has made one by that key.
func (w *Workspace) Install(ctx context.Context, r Recipe) (Installation, error) {
	top := filepath.Join(w.RepoDir, "installed", r.Key)
	if r.Shared {
		top = filepath.Join(w.Shared, r.Key)
	}
	return Installation{top, "."}, w.obtain(ctx, top, func(staged string) error {
		attached, enter := w.attached, w.enter
		defer func() { w.attached, w.enter = attached, enter }()
		w.attached, w.enter = []sandbox.Mount{{Host: staged, Path: Root, Writable: true}}, nil
		// What one installation's scripts left in the managers' caches must not get into the next.
		if err := errors.Join(sandbox.Remove(w.upper(Install)), w.write(staged, r.Files)); err != nil {
			return fmt.Errorf("preparing to install packages: %w", err)
		}
		return r.Fill(confined{staged, "."})
	})
}

// Show makes an Installation of programs readable for every later command, and gives its path there.
func (w *Workspace) Show(in Installation) string {
	if !slices.ContainsFunc(w.shown, func(m sandbox.Mount) bool { return m.Host == in.top }) {
		w.shown = append(w.shown, sandbox.Mount{Host: in.top, Path: in.top})
	}
	return filepath.Join(in.top, in.dir)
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

// Attach shows an Installation at a directory of the worktree, under what is committed there, or at a path under Envs.
// That lasts until the next Checkout. What commands write to it is thrown away, and no snapshot of the worktree
// holds it. A committed directory to which there is nothing to add stays an ordinary one.
func (w *Workspace) Attach(dir string, in Installation) error {
	m := sandbox.Mount{Host: filepath.Join(w.attachedDir(), Key(dir)), Path: dir, Writable: true}
	if layer, info := inside(in.top, in.dir); in.top != "" && info != nil && info.IsDir() {
		m.Layers = []string{layer}
	}
	if path.IsAbs(dir) {
		w.attached = append(w.attached, m)
		return w.mkdir(m.Host)
	}
	m.Path = path.Join(Root, dir)
	place, committed := inside(w.Worktree.Dir, dir)
	if _, parent := inside(w.Worktree.Dir, path.Dir(dir)); parent == nil || !parent.IsDir() ||
		committed != nil && (!committed.IsDir() || m.Layers == nil) ||
		slices.ContainsFunc(w.attached, func(other sandbox.Mount) bool { return other.Path == m.Path }) {
		return nil
	}
	if !w.Isolated() {
		m.Host = place // the layer is copied there
	} else {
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
		info, _ = os.Lstat(file)
		if info == nil {
			return filepath.Join(top, name), nil
		}
	}
	return file, info
}
