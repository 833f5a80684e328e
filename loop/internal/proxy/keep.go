package proxy

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"path"
	"time"
)

// keep answers from the registry's directory of packages. It first downloads a file that is not there, or that changes.
func (d download) keep(changes bool, open opener) error {
	if d.reg.Keep == "" {
		return d.pass(open)
	}
	root, err := os.OpenRoot(d.reg.Keep)
	if err != nil {
		return errors.New("its directory of downloads cannot be opened")
	}
	defer root.Close()
	if info, err := root.Stat(d.file.Path); err != nil || !info.Mode().IsRegular() || changes {
		resp, err := open(http.MethodGet)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if store(root, d.file.Path, http.MaxBytesReader(nil, resp.Body, maxDownloadBytes)) != nil {
			return errors.New("the file was cut short, or could not be stored")
		}
	}
	file, err := root.Open(d.file.Path)
	if err != nil {
		return errors.New("the stored file cannot be read")
	}
	defer file.Close()
	d.w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(d.w, d.r, "", time.Time{}, file)
	return nil
}

// store writes a file whole or not at all. Sandboxes read it as another user, so the umask must not count.
func store(root *os.Root, name string, content io.Reader) error {
	err := root.MkdirAll(path.Dir(name), 0o755)
	for dir := path.Dir(name); dir != "." && err == nil; dir = path.Dir(dir) {
		err = root.Chmod(dir, 0o755)
	}
	if err != nil {
		return err
	}
	partial := ".partial-" + rand.Text()
	file, err := root.Create(partial)
	if err != nil {
		return err
	}
	defer func() { _ = root.Remove(partial) }() // it is gone after the rename
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	return root.Rename(partial, name)
}
