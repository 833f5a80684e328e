package datadir

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"autonom/loop/git"
	"autonom/loop/internal/flock"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

const (
	day = 24 * time.Hour
	// keepUnused is how long a cache, a baseline, a mirror or one of its refs outlives its last use.
	keepUnused  = 30 * day
	keepRecords = 90 * day
	keepOutputs = 30 * day
	// inUse is how long a mirror counts as in use after it was opened, or a run on it ended.
	inUse = time.Hour
)

// Limits say what Tidy looks after beside the directory, and how much it may keep.
type Limits struct {
	SharedCaches string // the directory of the caches that all repositories share
	Bytes        int64
}

// Tidy removes what killed processes left, and holds the caches, mirrors and
// local records to their limits of age and size. It never touches what a live
// run uses, in this process or another. It goes on past an error.
func (d Dir) Tidy(ctx context.Context, limits Limits) error {
	err := d.sweep(ctx)
	items := append(filesIn(d.Records(), keepRecords, d.ofLiveRun), filesIn(d.Outputs(), keepOutputs, d.ofLiveRun)...)
	items = append(items, cachesIn(workspace.SharedCaches(limits.SharedCaches))...)
	for _, repo := range list(d.repos()) {
		stranded, failure := tidyMirror(ctx, repo)
		err = errors.Join(err, failure)
		items = append(items, cachesIn(workspace.RepoCaches(repo))...)
		items = append(items, filesIn(filepath.Join(repo, "baseline"), keepUnused, unfinished)...)
		items = append(items, filesIn(filepath.Join(repo, Agents), keepUnused, recent)...)
		// Work that is on no branch needs its mirror, and the record that says how to fetch it.
		for _, id := range stranded {
			items = slices.DeleteFunc(items, func(it item) bool { return it.path == d.Record(id) })
		}
		remove := func() error { return dropMirror(repo) }
		if len(stranded) > 0 {
			remove = func() error { return flock.ErrBusy } // it still takes room
		}
		items = append(items, item{path: mirrorIn(repo), used: lastOpened(repo), keep: keepUnused, remove: remove})
	}
	found, left, failure := evict(ctx, items, limits.Bytes/100*tidyPercent)
	return errors.Join(err, failure, d.saveGauge(d.nextGauge(limits, found, left)))
}

// ofLiveRun reports whether a record or a log is still being written.
func (d Dir) ofLiveRun(file string) bool {
	id, _, _ := strings.Cut(filepath.Base(file), ".")
	return unfinished(file) || id != "" && flock.Owned(d.Alive(id))
}

func (d Dir) sweep(ctx context.Context) error {
	return errors.Join(sandbox.Sweep(ctx, d.Work()), sandbox.Sweep(ctx, d.Sandbox()))
}

// TidyDaily sweeps every time, which is cheap, and does the rest once a day. Litter does not stop a command.
func (d Dir) TidyDaily(ctx context.Context, limits Limits) {
	stamp := filepath.Join(string(d), "tidied")
	last := changed(stamp)
	if time.Since(last) < day || touch(stamp) != nil || last.IsZero() {
		_ = d.sweep(ctx)
	} else {
		_ = d.Tidy(ctx, limits)
	}
}

// lastOpened is when Dir.Mirror was last called for a repository, or a run on it ended.
func lastOpened(repo string) time.Time { return changed(filepath.Join(repo, workspace.UsedMark)) }

// whileIdle calls do, unless the mirror is in use. Nobody can open it meanwhile.
func whileIdle(repo string, do func() error) error {
	lock, err := flock.Try(repo)
	if err != nil {
		return err
	}
	defer lock.Release()
	if time.Since(lastOpened(repo)) < inUse {
		return flock.ErrBusy
	}
	return do()
}

// tidyMirror returns the runs whose work only the mirror holds.
func tidyMirror(ctx context.Context, repo string) (stranded []string, err error) {
	if changed(mirrorIn(repo)).IsZero() {
		return nil, nil
	}
	if lastOpened(repo).IsZero() { // its age is unknown, and so starts now
		err = touch(filepath.Join(repo, workspace.UsedMark))
	}
	mirror, failure := git.OpenMirror(ctx, mirrorIn(repo))
	if failure != nil {
		return nil, failure
	}
	stranded, failure = expirePins(ctx, mirror)
	err = errors.Join(err, failure, mirror.Sweep(ctx))
	if collected := whileIdle(repo, func() error { return mirror.Collect(ctx, keepUnused) }); !spared(collected) {
		err = errors.Join(err, collected)
	}
	return stranded, err
}

// expirePins lets a run's work go when its record is due to. It returns the runs that still have some.
func expirePins(ctx context.Context, mirror *git.Mirror) (left []string, err error) {
	pins, err := mirror.Pins(ctx)
	for id, made := range pins {
		if time.Since(made) < keepRecords {
			left = append(left, id)
		} else {
			err = errors.Join(err, mirror.Unpin(ctx, id))
		}
	}
	return left, err
}

func dropMirror(repo string) error {
	return whileIdle(repo, func() error { return workspace.Discard(mirrorIn(repo)) })
}

// spared reports whether err says only that something is in use, or gone already.
func spared(err error) bool { return errors.Is(err, flock.ErrBusy) || errors.Is(err, fs.ErrNotExist) }

func list(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // a missing one holds nothing
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// changed gives the zero time for a missing file.
func changed(path string) time.Time {
	info, err := os.Lstat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func touch(file string) error { return os.WriteFile(file, []byte("\n"), 0o600) }
