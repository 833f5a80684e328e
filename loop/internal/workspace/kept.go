package workspace

// This file holds the life of the caches that outlive a run. Each is a directory
// that its users hold with a shared lock, and whose time is that of its last use.

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/loop/internal/flock"
	"autonom/loop/internal/sandbox"
)

// UsedMark is the file in RepoDir whose time is that of the last use of the repository's mirror.
const UsedMark = "used"

// The endings of a directory that is being filled, and of one that is being removed.
const (
	filling  = ".new"
	emptying = ".old"
)

// sharedName matches only what Warm makes, since the operator may keep other things beside it.
var sharedName = lazy.Compile(`^[a-z]+-[0-9a-f]{24}(\.new|\.old)?$`)

// SharedCaches lists the caches in Options.Shared.
func SharedCaches(dir string) []string { return directories(dir, sharedName.MatchString) }

// RepoCaches lists the caches in Options.RepoDir, and what is left of anything discarded there.
func RepoCaches(dir string) []string {
	all := func(string) bool { return true }
	found := directories(dir, func(name string) bool { return name == "downloads" || Unfinished(name) })
	return append(append(found, directories(filepath.Join(dir, "build"), all)...), directories(filepath.Join(dir, "installed"), all)...)
}

func directories(parent string, match func(string) bool) (dirs []string) {
	entries, _ := os.ReadDir(parent) // a missing one holds nothing
	for _, entry := range entries {
		if entry.IsDir() && match(entry.Name()) {
			dirs = append(dirs, filepath.Join(parent, entry.Name()))
		}
	}
	return dirs
}

// Unfinished reports whether a cache is of no use unless someone holds it.
func Unfinished(dir string) bool {
	return strings.HasSuffix(dir, filling) || strings.HasSuffix(dir, emptying)
}

// Evict removes a cache, or gives flock.ErrBusy if a run holds it.
func Evict(dir string) error {
	lock, err := flock.Try(dir)
	if err != nil {
		return err
	}
	defer lock.Release()
	return Discard(dir)
}

// Discard removes a tree so that a crash cannot leave half of it to pass for the whole.
func Discard(dir string) error {
	if Unfinished(dir) {
		return sandbox.Remove(dir)
	}
	if err := errors.Join(sandbox.Remove(dir+emptying), os.Rename(dir, dir+emptying)); err != nil {
		return err
	}
	return sandbox.Remove(dir + emptying)
}

// hold keeps a cache from eviction until Close. A missing one gives fs.ErrNotExist.
func (w *Workspace) hold(ctx context.Context, dir string) error {
	if w.held[dir] == nil {
		lock, err := flock.Join(ctx, dir)
		if err != nil {
			return err
		}
		w.held[dir] = lock
	}
	_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is evicted early
	return nil
}

// obtain holds a cache. If there is none, fill makes it in an empty directory, while other runs wait.
func (w *Workspace) obtain(ctx context.Context, dir string, fill func(staged string) error) error {
	for {
		if err := w.hold(ctx, dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := create(ctx, dir, fill); err != nil {
			return err
		}
	}
}

func create(ctx context.Context, dir string, fill func(staged string) error) error {
	staged := dir + filling
	lock, err := flock.Own(ctx, staged)
	if err != nil {
		return err
	}
	defer lock.Release()
	if _, err := os.Stat(dir); err == nil { // another run was first
		return sandbox.Remove(staged)
	}
	if err = errors.Join(empty(staged), os.Chmod(staged, 0o700)); err == nil {
		err = fill(staged)
	}
	if err == nil {
		err = os.Rename(staged, dir)
	}
	if err != nil {
		_ = sandbox.Remove(staged) // the next attempt empties it too
	}
	return err
}

// empty removes what a killed process left in dir.
func empty(dir string) error {
	left, err := os.ReadDir(dir)
	for _, entry := range left {
		err = errors.Join(err, sandbox.Remove(filepath.Join(dir, entry.Name())))
	}
	return err
}
