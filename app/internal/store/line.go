package store

// This file decides which runs get their turn.
//
// A repository has at most as many runs in the job queue as there are workers; its others wait in the runs table.
// So it can keep every worker busy, and yet another repository's run is next when one is free.
// Only a run that nobody asked for lets others go ahead, and only for a while.

import (
	"context"
	"time"
)

// maxDeference is how long a run that nobody asked for lets those of other repositories go ahead.
const maxDeference = time.Hour

// release gives jobs to as many of a repository's waiting runs as have their turn: those that a person asked for first, then the oldest.
func (c *change) release(repo int64) {
	type turn struct {
		id      string
		unasked bool
	}
	var room int
	if c.err == nil {
		c.err = c.tx.QueryRowContext(c.ctx, `SELECT (SELECT COALESCE(SUM(slots), 0) FROM leases WHERE expires_at > `+c.store.now+`) -
			(SELECT COUNT(*) FROM runs WHERE repo_id = $1 AND released = TRUE AND state <> 'closed' AND state <> 'finished')`, repo).Scan(&room)
	}
	if c.err != nil || room <= 0 {
		return
	}
	var turns []turn
	turns, c.err = query(c.ctx, c.tx, func(t *turn) []any { return []any{&t.id, &t.unasked} }, `
		SELECT id, unasked FROM runs r WHERE repo_id = $1 AND released = FALSE AND state <> 'closed' AND state = 'queued' AND NOT EXISTS (
			SELECT 1 FROM runs earlier WHERE earlier.repo_id = r.repo_id AND earlier.issue = r.issue AND earlier.number < r.number AND earlier.state <> 'closed')
		ORDER BY unasked, queued_at LIMIT $2`, repo, room)
	for _, t := range turns {
		if c.exec(`UPDATE runs SET released = TRUE WHERE id = $1 AND released = FALSE`, t.id) {
			c.queue(RunJob{Run: t.id, Bump: t.unasked})
		}
	}
}

// Release fills the room that a new worker brings, or that two processes each left to the other.
// It also ends the deference of the runs that have waited long.
func (s *Store) Release(ctx context.Context) error {
	repos, err := list(ctx, s, one[int64], `SELECT DISTINCT repo_id FROM runs WHERE released = FALSE AND state <> 'closed'`)
	if err != nil {
		return err
	}
	for _, repo := range repos {
		if err := s.write(ctx, func(c *change) { c.release(repo) }); err != nil {
			return err
		}
	}
	return s.exec(ctx, `UPDATE river_job SET priority = 1 WHERE id IN (SELECT id FROM river_job WHERE state = 'available' AND queue = $1 AND priority > 1
		AND (SELECT queued_at FROM runs WHERE id = args ->> 'run') < $2`+s.unlocked+`)`, RunQueue, time.Now().Add(-maxDeference).UnixNano())
}

// Queued counts a repository's runs that have not begun.
func (s *Store) Queued(ctx context.Context, repo int64) (n int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT COUNT(*) FROM runs WHERE repo_id = $1 AND state <> 'closed' AND state = 'queued'`, repo).Scan(&n)
	return n, err
}

// Wake lets every job that is waiting to try again do so now.
func (s *Store) Wake(ctx context.Context) error {
	return s.exec(ctx, `UPDATE river_job SET state = 'available', scheduled_at = created_at WHERE state IN ('scheduled', 'retryable')`)
}

// A Backlog is the work that is not yet done.
type Backlog struct {
	Events, Queued, Running, Finished int
	// Oldest is when the run that has been unpublished for longest was queued. It is zero if there is none.
	Oldest time.Time
}

// Backlog counts the work of all processes.
func (s *Store) Backlog(ctx context.Context) (b Backlog, err error) {
	var oldest int64
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT COUNT(*) FROM deliveries WHERE event IS NOT NULL),
		COUNT(*) FILTER (WHERE state = 'queued'), COUNT(*) FILTER (WHERE state = 'running'), COUNT(*) FILTER (WHERE state = 'finished'),
		COALESCE(MIN(NULLIF(queued_at, 0)), 0) FROM runs WHERE state <> 'closed'`).Scan(&b.Events, &b.Queued, &b.Running, &b.Finished, &oldest)
	if oldest > 0 {
		b.Oldest = time.Unix(0, oldest)
	}
	return b, err
}
