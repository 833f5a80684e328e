package datadir

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autonom/loop/internal/flock"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

// An item is a file or a directory that is kept or removed as a whole.
type item struct {
	path   string
	used   time.Time
	keep   time.Duration // after its last use
	remove func() error  // gives flock.ErrBusy for one in use
}

func cachesIn(dirs []string) (items []item) {
	for _, dir := range dirs {
		it := item{path: dir, used: changed(dir), keep: keepUnused, remove: func() error { return workspace.Evict(dir) }}
		if workspace.Unfinished(dir) {
			it.keep = 0
		}
		items = append(items, it)
	}
	return items
}

// partial begins the name of a file that package atomicfile has not finished.
const partial = ".partial-"

func recent(file string) bool { return time.Since(changed(file)) < inUse }

func unfinished(file string) bool {
	return strings.HasPrefix(filepath.Base(file), partial) && recent(file)
}

// filesIn lists files that have no lock, so busy tells which are in use. A partial one is not kept.
func filesIn(dir string, keep time.Duration, busy func(file string) bool) (items []item) {
	for _, file := range list(dir) {
		it := item{path: file, used: changed(file), keep: keep, remove: func() error {
			if busy(file) {
				return flock.ErrBusy
			}
			return os.Remove(file)
		}}
		if strings.HasPrefix(filepath.Base(file), partial) {
			it.keep = 0
		}
		items = append(items, it)
	}
	return items
}

// evict removes the items that are past their age, then the least recently used until the rest fit in room.
// It gives the size of those that were not too old, and of those that are left.
func evict(ctx context.Context, items []item, room int64) (found, size int64, err error) {
	removed := func(it item) bool {
		if ctx.Err() != nil {
			return false
		}
		failure := it.remove()
		if !spared(failure) {
			err = errors.Join(err, failure)
		}
		return failure == nil
	}
	items = slices.DeleteFunc(items, func(it item) bool { return time.Since(it.used) >= it.keep && removed(it) })
	slices.SortStableFunc(items, func(a, b item) int { return a.used.Compare(b.used) })
	sizes := make([]int64, len(items))
	for i, it := range items {
		sizes[i] = sandbox.Size(ctx, it.path)
		size += sizes[i]
	}
	found = size
	for i, it := range items {
		if size > room && removed(it) {
			size -= sizes[i]
		}
	}
	return found, size, errors.Join(err, ctx.Err())
}
