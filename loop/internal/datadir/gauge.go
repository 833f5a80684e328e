package datadir

// This file tells when the directory may be near its limit, without the cost of measuring it.

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"autonom/loop/internal/atomicfile"
)

const (
	// The directory is tidied when it may hold duePercent of its limit, and then down to tidyPercent. The rest is room for one run.
	duePercent, tidyPercent = 95, 85
	// Others may free space on the same disk, and so hide the growth. So the directory is also measured after
	// firstRuns runs, and then when half its room may be used, or after maxRuns.
	firstRuns, maxRuns = 20, 200
)

// A gauge is what is known since the directory was last measured.
type gauge struct {
	// Floor is the disk's free space below which the directory may have grown past duePercent.
	Floor int64 `json:"floor"`
	Limit int64 `json:"limit"`
	Size  int64 `json:"size"`
	// Runs have ended since, and Due may, at the rate at which it grew before.
	Runs int64 `json:"runs"`
	Due  int64 `json:"due"`
}

// CountRun notes that a run has ended, and tidies if the directory may be nearly full. Litter does not fail a run.
func (d Dir) CountRun(ctx context.Context, limits Limits) {
	g := d.readGauge(limits)
	g.Runs++
	if g.Runs >= g.Due || g.Limit != limits.Bytes || d.free() < g.Floor {
		_ = d.Tidy(ctx, limits)
	} else {
		_ = d.saveGauge(g)
	}
}

func (d Dir) readGauge(limits Limits) gauge {
	g := gauge{Floor: d.free() - limits.Bytes/100*duePercent, Limit: limits.Bytes, Due: firstRuns}
	if data, err := os.ReadFile(d.gaugeFile()); err == nil {
		_ = json.Unmarshal(data, &g) // a broken one starts again
	}
	return g
}

// nextGauge follows a measurement that found some bytes, and left some.
func (d Dir) nextGauge(limits Limits, found, left int64) gauge {
	last := d.readGauge(limits)
	perRun := max(1, (found-last.Size)/max(last.Runs, 1))
	room := limits.Bytes/100*duePercent - left
	return gauge{Floor: d.free() - room, Limit: limits.Bytes, Size: left, Due: min(maxRuns, room/perRun/2)}
}

func (d Dir) saveGauge(g gauge) error {
	return atomicfile.Write(d.gaugeFile(), func(w io.Writer) error { return json.NewEncoder(w).Encode(g) })
}

func (d Dir) gaugeFile() string { return filepath.Join(string(d), "gauge.json") }

// free is the space left on the directory's disk, or 0 if that is unknown.
func (d Dir) free() int64 {
	var disk unix.Statfs_t
	_ = unix.Statfs(string(d), &disk)
	return int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // the field's type differs between systems
}
