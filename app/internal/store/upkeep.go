package store

// This file holds what is about the whole service: its switch, and forgetting.

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"autonom/app/internal/task"
)

const (
	// deliveryMemory is how long a GUID is remembered. GitHub redelivers for 7 days at most.
	deliveryMemory = 14 * 24 * time.Hour
	// writeMemory is how long it is remembered that a write was made, after which a reply may be given again.
	writeMemory = 180 * 24 * time.Hour
)

// The settings.
const paused, sweptAt = "paused", "swept_at"

func (s *Store) setting(ctx context.Context, name string, to any) error {
	err := s.db.QueryRowContext(ctx, `SELECT value FROM settings WHERE name = $1`, name).Scan(decoded{to})
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	return err
}

func (s *Store) set(ctx context.Context, name string, value any) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO settings (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value`, name, c.json(value))
	})
}

// Paused reports whether the operator has paused all work.
func (s *Store) Paused(ctx context.Context) (is bool, err error) {
	err = s.setting(ctx, paused, &is)
	return is, err
}

// SetPaused pauses or resumes all work.
func (s *Store) SetPaused(ctx context.Context, is bool) error { return s.set(ctx, paused, is) }

// ForgetRepos cancels the runs of repositories that the App can no longer work on, and forgets their timers and sweeps.
func (s *Store) ForgetRepos(ctx context.Context, repos ...int64) error {
	return s.write(ctx, func(c *change) {
		for _, repo := range repos {
			c.exec(`UPDATE runs SET cancelled = TRUE WHERE repo_id = $1 AND state IN ($2, $3)`, repo, task.Queued, task.Running)
			c.exec(`DELETE FROM timers WHERE repo_id = $1`, repo)
			c.exec(`DELETE FROM sweeps WHERE repo_id = $1`, repo)
		}
	})
}

// Prune forgets what is too old to matter. It keeps every task and record.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	return s.write(ctx, func(c *change) {
		c.exec(`DELETE FROM deliveries WHERE received_at < $1 AND event IS NULL`, now.Add(-deliveryMemory).UnixNano())
		c.exec(`UPDATE writes SET written_at = $1 WHERE written_at = 0`, now.UnixNano())
		c.exec(`DELETE FROM writes WHERE written_at < $1`, now.Add(-writeMemory).UnixNano())
		c.exec(`DELETE FROM outputs WHERE saved_at < $1`, now.Add(-outputMemory).UnixNano())
		c.exec(`DELETE FROM leases WHERE expires_at < `+s.now+` - $1`, time.Hour.Milliseconds())
	})
}
