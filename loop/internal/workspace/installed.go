package workspace

import (
	"io/fs"
	"os"
	"syscall"
)

// Installed gives an installation's files. Nothing outside it can be read through a link.
func (w *Workspace) Installed(key string) fs.FS { return confined(w.installed(key)) }

// confined is a directory that holds no descriptor between calls, and so needs no closing.
type confined string

func (dir confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	root, err := os.OpenRoot(string(dir))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	// An install script may have left a pipe, which would wait for ever.
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		_ = f.Close()
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
	}
	return f, nil
}
