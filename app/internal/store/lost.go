package store

// This file frees the jobs that are marked as running, and are not. River cannot tell those from long ones.

import (
	"context"
	"sync"
	"time"

	"github.com/riverqueue/river/rivertype"
)

// A workload is the jobs that the database says this process has taken.
type workload struct {
	mu      sync.Mutex
	working map[int64]int       // how many attempts at each are under way
	missed  map[int64]time.Time // since when each of the others has been seen
}

// track is River's middleware.
func (w *workload) track(ctx context.Context, job *rivertype.JobRow, work func(context.Context) error) error {
	count := func(change int) {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.missed, job.ID)
		w.working[job.ID] += change
		if w.working[job.ID] == 0 {
			delete(w.working, job.ID)
		}
	}
	count(1)
	defer count(-1)
	return work(ctx)
}

// strays gives those of the taken jobs that have not been at work for a while, as when the answer to taking one was lost.
func (w *workload) strays(taken []int64, patience time.Duration) (ids []int64) {
	w.mu.Lock()
	defer w.mu.Unlock()
	missed := map[int64]time.Time{}
	for _, id := range taken {
		switch since, known := w.missed[id]; {
		case w.working[id] > 0:
		case !known:
			missed[id] = time.Now()
		case time.Since(since) < patience:
			missed[id] = since
		default:
			ids = append(ids, id)
		}
	}
	w.missed = missed
	return ids
}

// freeLostJobs frees the jobs of processes that have gone silent, and this one's strays.
func (s *Store) freeLostJobs(ctx context.Context) error {
	taken, err := list(ctx, s, one[int64], `SELECT id FROM river_job WHERE state = 'running' AND `+s.worker+` = $1`, s.id)
	if err != nil {
		return err
	}
	return s.write(ctx, func(c *change) {
		// To wait for a row that a frozen process has locked would cost this one its next beat, and so its leases.
		free := func(condition string, args ...any) {
			c.exec(`UPDATE river_job SET state = 'available', priority = 1 WHERE id IN (
				SELECT id FROM river_job WHERE state = 'running' AND `+condition+s.unlocked+`)`, args...)
		}
		free(`NOT EXISTS (SELECT 1 FROM leases WHERE name = ` + s.worker + ` AND expires_at > ` + s.now + `)`)
		for _, id := range s.jobs.strays(taken, s.leases.term) {
			free(`id = $1 AND `+s.worker+` = $2`, id, s.id)
		}
	})
}
