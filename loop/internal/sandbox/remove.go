package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Remove removes a tree that sandboxed code wrote, whatever its permissions, following no link.
// A tree that does not exist is no error.
func Remove(dir string) error {
	err := os.RemoveAll(dir)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	dir = filepath.Clean(dir)
	parent, openErr := os.OpenRoot(filepath.Dir(dir))
	if openErr != nil {
		return err
	}
	defer parent.Close()
	unlock(parent, filepath.Base(dir))
	return os.RemoveAll(dir)
}

// unlock opens a tree's directories to their owner. What it cannot open, RemoveAll reports.
func unlock(parent *os.Root, name string) {
	if info, err := parent.Lstat(name); err != nil || !info.IsDir() {
		return
	}
	_ = parent.Chmod(name, 0o700)
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return
	}
	defer dir.Close()
	entries, _ := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.IsDir() {
			unlock(dir, entry.Name())
		}
	}
}
