package app

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/tally"
	"autonom/loop"
	"autonom/loop/local"
)

// A History reads the runs of a server's database and the local runs of a data directory, as one. A server may be running.
type History struct {
	// Skipped, if set, is told of each local record that a list or a report had to leave out.
	Skipped func(error)

	store *store.Store // nil if no server has used the data directory
	local local.Archive
}

// OpenHistory opens the history. Where there is nothing yet it is empty, and creates nothing.
func OpenHistory(ctx context.Context, db Database) (*History, error) {
	s, err := db.visit(ctx)
	if err != nil && (!errors.Is(err, store.ErrNoDatabase) || !errors.Is(err, fs.ErrNotExist)) {
		return nil, err
	}
	return &History{store: s, local: local.Archive(db.DataDir)}, nil
}

// Close releases the database.
func (h *History) Close() error {
	if h.store == nil {
		return nil
	}
	return h.store.Close()
}

// Runs lists at most limit runs, newest first. An empty repo or verdict means any.
func (h *History) Runs(ctx context.Context, repo string, verdict evidence.Verdict, limit int) ([]tally.Run, error) {
	runs, err := h.localRuns(repo)
	runs = slices.DeleteFunc(runs, func(r tally.Run) bool { return verdict != "" && r.Verdict != verdict })
	if err == nil && h.store != nil {
		var served []tally.Run
		served, err = h.store.List(ctx, store.Filter{Repo: repo, Verdict: verdict}, limit)
		runs = append(runs, served...)
	}
	now := time.Now() // for those that have not started
	slices.SortStableFunc(runs, func(a, b tally.Run) int { return cmp.Or(b.Started, now).Compare(cmp.Or(a.Started, now)) })
	return runs[:min(len(runs), limit)], err
}

func (h *History) localRuns(repo string) ([]tally.Run, error) {
	runs := []tally.Run{}
	ids, err := h.local.IDs()
	for _, id := range ids {
		rec, err := h.local.Record(id)
		if err != nil && h.Skipped != nil {
			h.Skipped(err)
		}
		if err == nil && (repo == "" || strings.EqualFold(repo, rec.Source.Checkout)) {
			run := tally.Summarise(rec.Source.Checkout, rec)
			run.Local = true
			runs = append(runs, run)
		}
	}
	return runs, err
}

// Record returns a run's record. That of a run which has not started is nearly empty.
func (h *History) Record(ctx context.Context, id string) (*evidence.Record, error) {
	if rec, err := h.local.Record(id); !errors.Is(err, fs.ErrNotExist) {
		return rec, err
	}
	if h.store != nil {
		if run, err := h.store.Run(ctx, id); err == nil {
			return run.Shown(), nil
		} else if !errors.Is(err, sql.ErrNoRows) {
			return nil, err
		}
	}
	return nil, fmt.Errorf("there is no run %q: `autonom runs` lists them. For a server's, set AUTONOM_DATA_DIR or AUTONOM_DATABASE_URL as it has them", id)
}

// Outputs returns what is kept of a run's progress, logs and diffs, oldest first.
func (h *History) Outputs(ctx context.Context, id string) ([]loop.Output, error) {
	outputs, err := h.local.Outputs(id)
	if err != nil || h.store == nil {
		return outputs, err
	}
	stored, err := h.store.Outputs(ctx, id, math.MaxInt32)
	for _, o := range stored {
		outputs = append(outputs, o.Output)
	}
	return outputs, err
}

// Report sums up the tasks of a repository, or of all, that have had a run since a time, or ever.
func (h *History) Report(ctx context.Context, repo string, since time.Time) (tally.Report, error) {
	var tasks []tally.Task
	runs, err := h.localRuns(repo)
	if err == nil && h.store != nil {
		tasks, err = h.store.Tasks(ctx, repo, since)
	}
	for _, run := range runs {
		if !run.Started.Before(since) {
			tasks = append(tasks, tally.Task{Runs: []tally.Run{run}})
		}
	}
	return tally.Of(tasks), err
}
