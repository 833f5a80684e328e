package workspace

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"autonom/loop/internal/sandbox"
)

// stage empties In and Out, resets Data, writes files to In, and makes the writable mounts.
func (w *Workspace) stage(files map[string]string, mounts []sandbox.Mount) error {
	in := filepath.Join(w.Dir, "in")
	err := errors.Join(sandbox.Remove(in), sandbox.Remove(filepath.Join(w.Dir, "out")), sandbox.Remove(filepath.Join(w.Dir, "data")), w.mkdir(in))
	uid, gid := w.Sandbox.Owner()
	for name, content := range files {
		file := filepath.Join(in, name)
		for dir := filepath.Dir(file); dir != in; dir = filepath.Dir(dir) {
			err = errors.Join(err, w.mkdir(dir))
		}
		err = errors.Join(err, os.WriteFile(file, []byte(content), 0o700), os.Lchown(file, uid, gid))
	}
	for _, m := range mounts {
		if m.Writable {
			err = errors.Join(err, w.mkdir(m.Host))
		}
	}
	return err
}

// ReadOut hands read a file that the last command left under Out. Only a regular
// file of at most limit bytes will do. A missing one gives fs.ErrNotExist.
func (w *Workspace) ReadOut(name string, limit int64, read func(io.Reader) error) error {
	return readRegular(filepath.Join(w.Dir, "out"), name, limit, read)
}

// ReadFile gives a regular file of the worktree, of at most limit bytes, as the last command left it.
func (w *Workspace) ReadFile(name string, limit int64) (data []byte, err error) {
	err = readRegular(w.Worktree.Dir, name, limit, func(r io.Reader) (err error) {
		data, err = io.ReadAll(r)
		return err
	})
	return data, err
}

func readRegular(dir, name string, limit int64, read func(io.Reader) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	switch info, err := root.Lstat(name); {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	case info.Size() > limit:
		return fmt.Errorf("%s has %d bytes, and the limit is %d", name, info.Size(), limit)
	}
	f, err := root.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	return read(f)
}

// NamesOut lists at most limit entries of a directory that the last command left under Out.
func (w *Workspace) NamesOut(dir string, limit int) []string {
	file, info := inside(filepath.Join(w.Dir, "out"), dir)
	if info == nil || !info.IsDir() {
		return nil
	}
	f, err := os.Open(file)
	if err != nil {
		return nil
	}
	defer f.Close()
	names, _ := f.Readdirnames(limit)
	return names
}
