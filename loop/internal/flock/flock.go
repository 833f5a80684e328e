// Package flock marks directories as in use, with locks that hold across
// processes and end with their holder, however it dies.
//
// A directory is its own lock, so no lock file outlives it.
package flock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// ErrBusy means that someone else holds the directory.
var ErrBusy = errors.New("it is in use")

// A Lock is held until Release. The nil Lock holds nothing.
type Lock struct{ dir *os.File }

// Release lets others have the directory.
func (l *Lock) Release() {
	if l != nil {
		// A child that is between fork and exec shares the descriptor, so closing is not enough.
		_ = syscall.Flock(int(l.dir.Fd()), syscall.LOCK_UN)
		_ = l.dir.Close()
	}
}

// Try takes an existing directory for the caller alone, or gives ErrBusy or fs.ErrNotExist.
func Try(dir string) (*Lock, error) { return try(dir, syscall.LOCK_EX) }

// Owned reports whether somebody holds dir alone. It makes nothing, and those who ask do not disturb each other.
func Owned(dir string) bool {
	lock, err := try(dir, syscall.LOCK_SH)
	lock.Release()
	return errors.Is(err, ErrBusy)
}

// Own makes dir if need be, and waits until nobody else holds it.
func Own(ctx context.Context, dir string) (*Lock, error) { return made(ctx, dir, syscall.LOCK_EX) }

// Share makes dir if need be, and waits until nobody holds it alone.
func Share(ctx context.Context, dir string) (*Lock, error) { return made(ctx, dir, syscall.LOCK_SH) }

// Join is Share, but gives fs.ErrNotExist for a missing dir.
func Join(ctx context.Context, dir string) (*Lock, error) { return wait(ctx, dir, syscall.LOCK_SH) }

func made(ctx context.Context, dir string, how int) (*Lock, error) {
	for {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if lock, err := wait(ctx, dir, how); !errors.Is(err, fs.ErrNotExist) {
			return lock, err
		}
	}
}

func wait(ctx context.Context, dir string, how int) (*Lock, error) {
	for {
		if lock, err := try(dir, how); !errors.Is(err, ErrBusy) {
			return lock, err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return nil, fmt.Errorf("waiting for %s: %w", dir, ctx.Err())
		}
	}
}

func try(dir string, how int) (*Lock, error) {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = ErrBusy
	} else if err == nil && !still(f, dir) {
		err = fs.ErrNotExist // its last holder removed it
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("locking %s: %w", dir, err), f.Close())
	}
	return &Lock{f}, nil
}

func still(f *os.File, name string) bool {
	held, err := f.Stat()
	now, nowErr := os.Stat(name)
	return err == nil && nowErr == nil && os.SameFile(held, now)
}
