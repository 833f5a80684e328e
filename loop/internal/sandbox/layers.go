package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// copiedMark is the extended attribute of a directory that has received its layers. Where it cannot be set,
// each command copies whatever is missing again.
const copiedMark = "user.autonom.copied"

// prepareLayers creates missing writable directories. Where overlays do not work, it turns each into a plain mount
// of a copy.
func (s *Sandbox) prepareLayers(ctx context.Context, mounts []Mount) ([]Mount, error) {
	mounts = slices.Clone(mounts)
	for i := range mounts {
		m := &mounts[i]
		layered := len(m.Layers) > 0
		m.Writable = m.Writable || layered
		if _, err := os.Lstat(m.Host); layered || m.Writable && errors.Is(err, fs.ErrNotExist) {
			if err := errors.Join(os.MkdirAll(m.Host, 0o755), s.own(m.Host)); err != nil {
				return nil, err
			}
		}
		if !layered || s.method.overlays {
			continue
		}
		if _, err := unix.Getxattr(m.Host, copiedMark, make([]byte, 1)); err != nil {
			for _, layer := range slices.Backward(m.Layers) {
				if err := s.copyMissing(ctx, layer, m.Host); err != nil {
					return nil, fmt.Errorf("copying layer %s: %w", layer, err)
				}
			}
			_ = unix.Setxattr(m.Host, copiedMark, []byte{1}, 0)
		}
		m.Layers = nil
	}
	return mounts, nil
}

// copyMissing copies what the directory from has and to lacks. It follows no link, and leaves out special files.
func (s *Sandbox) copyMissing(ctx context.Context, from, to string) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if err := s.copyEntry(ctx, filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()), info); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sandbox) copyEntry(ctx context.Context, from, to string, info fs.FileInfo) error {
	existing, err := os.Lstat(to)
	switch {
	case err == nil && existing.IsDir() && info.IsDir():
		mode := existing.Mode().Perm()
		return errors.Join(os.Chmod(to, mode|0o700), s.copyMissing(ctx, from, to), os.Chmod(to, mode))
	case !errors.Is(err, fs.ErrNotExist):
		return err
	case info.IsDir():
		err = errors.Join(os.Mkdir(to, 0o700), s.copyMissing(ctx, from, to), os.Chmod(to, info.Mode().Perm()))
	case info.Mode().IsRegular():
		if err = errors.Join(copyFile(from, to, info.Mode().Perm()), os.Chtimes(to, info.ModTime(), info.ModTime())); err != nil {
			_ = os.Remove(to) // half a file must not pass for a whole one next time
		}
	case info.Mode()&fs.ModeSymlink != 0:
		var target string
		if target, err = os.Readlink(from); err == nil {
			err = os.Symlink(target, to)
		}
	default:
		return nil
	}
	if err != nil {
		return err
	}
	return s.own(to)
}

func copyFile(from, to string, mode fs.FileMode) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(dst, src)
	return errors.Join(err, dst.Chmod(mode), dst.Close())
}
