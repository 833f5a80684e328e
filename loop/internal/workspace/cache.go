package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"autonom/evidence/report"
	"autonom/loop/internal/sandbox"
)

// Key makes a short file name that stands for parts.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:12])
}

// upper is where a command's writes to the build cache go. The builder has its
// own, and so has each commit: no tree's code can plant a result for another's.
func (w *Workspace) upper(stage Stage) string {
	name := w.commit
	switch stage {
	case Build:
		name = "builder"
	case Fetch:
		name = "fetch"
	case Check:
	}
	return filepath.Join(w.Dir, "cache", Key(append([]string{name}, w.layers...)...))
}

// Warm puts a cache that all repositories share under the build cache. If there
// is none by that key yet, shell fills it, and must run none of the repository's code.
func (w *Workspace) Warm(ctx context.Context, key, shell string) error {
	dir := filepath.Join(w.Shared, key)
	unlock, err := lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(dir); err != nil {
		log := &report.Log{Limit: 4 << 10}
		fresh := sandbox.Mount{Host: dir + ".new", Path: Cache, Writable: true}
		res, err := w.Exec(ctx, Command{Shell: shell, Stderr: log, cache: &fresh})
		if err != nil {
			return err
		}
		if res.Exit != 0 {
			return fmt.Errorf("the toolchain does not work in the sandbox:\n%s", log)
		}
		if err := os.Rename(fresh.Host, dir); err != nil {
			return err
		}
	}
	w.layers = append(w.layers, dir)
	return nil
}

// Reuse puts the repository's caches with these keys under the build cache, as
// far as they exist. It returns a function to call after the base's checks have
// run, which keeps what they built under the first key that was missing.
func (w *Workspace) Reuse(keys ...string) (keep func()) {
	for _, key := range keys {
		dir := filepath.Join(w.RepoDir, "build", key)
		if _, err := os.Stat(dir); err != nil {
			return func() {
				// A rename fails if another run was first, and then that run's cache serves.
				_ = os.MkdirAll(filepath.Dir(dir), 0o700)
				_ = os.Rename(w.upper(Check), dir)
				if _, err := os.Stat(dir); err == nil {
					w.layers = append(w.layers, dir)
				}
			}
		}
		w.layers = append(w.layers, dir)
	}
	return func() {}
}

// lock waits for a lock that holds across processes and ends with its holder.
func lock(ctx context.Context, file string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(file, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return func() { _ = f.Close() }, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(100 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, errors.Join(fmt.Errorf("locking %s: %w", file, err), f.Close())
	}
}
