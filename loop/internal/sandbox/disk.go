package sandbox

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// No command may take the last of the disk: this much, or half of what was free when it started.
	reserveBytes = 1 << 30
	reserveFiles = 10_000
	// walkPause is the least time between two walks that nothing calls for.
	walkPause = 10 * time.Second
)

// room is what is free on a file system.
type room struct{ bytes, files int64 }

// takenSince gives the bytes that were used up since before, or 0.
func (r room) takenSince(before room) int64 {
	return max(before.bytes-r.bytes, 0) + max(before.files-r.files, 0)*leastSize
}

// A diskWatch is the host's eye on a command's writable mounts. Asking the file system how full it is costs one
// call, so it walks the mounts only when enough has been written, by anyone, for the limit to be in reach.
type diskWatch struct {
	limits  Limits
	scratch string // on the file system of the mounts
	dirs    []string
	started time.Time
	unseen  atomic.Int64 // as the supervisor last told

	first, last room
	atMost      int64 // what the last walk found, and all that was written since
	nextWalk    time.Time
}

func newDiskWatch(c Command, scratch string) *diskWatch {
	// Files are stamped by a clock that may lag by a tick.
	d := &diskWatch{limits: c.Limits, scratch: scratch, started: time.Now().Add(-10 * time.Millisecond), nextWalk: time.Now().Add(walkPause)}
	for _, m := range c.Mounts {
		if m.Writable {
			d.dirs = append(d.dirs, m.Host)
		}
	}
	d.first = d.room()
	d.last = d.first
	return d
}

func (d *diskWatch) room() room {
	var fs unix.Statfs_t
	if unix.Statfs(d.scratch, &fs) != nil {
		return d.last
	}
	return room{int64(fs.Bavail) * int64(fs.Bsize), int64(fs.Ffree)} //nolint:unconvert // the types differ between systems
}

// run looks until ctx ends, or stops the command.
func (d *diskWatch) run(ctx context.Context, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(watchPause):
		}
		if e := d.look(ctx); e != "" {
			stop(e)
		}
	}
}

func (d *diskWatch) look(ctx context.Context) Excess {
	now, left := d.room(), d.limits.Disk-d.unseen.Load()
	d.atMost, d.last = d.atMost+now.takenSince(d.last), now
	if now.bytes < min(reserveBytes, d.first.bytes/2) || now.files < min(reserveFiles, d.first.files/2) {
		return diskFull
	}
	start := time.Now()
	if d.atMost <= left && start.Before(d.nextWalk) {
		return ""
	}
	written := sizer{since: d.started}
	for _, dir := range d.dirs {
		written.add(ctx, unix.AT_FDCWD, dir, 0)
	}
	if ctx.Err() != nil {
		return ""
	}
	d.atMost = written.total
	if written.blind { // a command that hides its files answers for everyone's
		d.atMost = max(d.atMost, now.takenSince(d.first))
	}
	d.nextWalk = time.Now().Add(max(walkPause, 100*time.Since(start)))
	if d.atMost > left {
		return d.limits.tooMuchDisk()
	}
	return ""
}
