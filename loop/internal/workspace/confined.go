package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"syscall"
)

// maxConfinedFile bounds a file that is read from what was downloaded or installed, in bytes.
const maxConfinedFile = 64 << 20

// Downloaded gives a directory under Downloads as a file system. It opens only
// directories and regular files of at most 64 MiB, and no link leads out of Downloads.
func (w *Workspace) Downloaded(dir string) fs.FS { return confined{w.downloads(), dir} }

// confined is a directory under a root. It holds no descriptor between calls, and so needs no closing.
type confined struct{ root, dir string }

func (d confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	root, err := os.OpenRoot(d.root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, err := root.OpenFile(path.Join(d.dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe would block
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.IsDir() && (!info.Mode().IsRegular() || info.Size() > maxConfinedFile) {
		err = fmt.Errorf("%s is not a regular file of at most %d MiB", name, maxConfinedFile>>20)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}
