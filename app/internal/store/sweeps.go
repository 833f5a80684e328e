package store

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// SweptAt is when the last sweep began or, before the first, when the database did.
func (s *Store) SweptAt(ctx context.Context) (at time.Time, err error) {
	err = s.setting(ctx, sweptAt, &at)
	return at, err
}

// SetSweptAt notes a sweep.
func (s *Store) SetSweptAt(ctx context.Context, at time.Time) error { return s.set(ctx, sweptAt, at) }

// A Sweep is how far one repository has been looked through.
type Sweep struct {
	// Installation is 0 in one that an older version wrote.
	Installation int64 `json:"installation,omitempty"`
	// Since is when autonom came to it. What was asked for earlier is a backlog, and starts nothing.
	Since time.Time `json:"since"`
	// Cursor is the latest change to an issue that was seen, and Pushed the latest push. Both are by GitHub's clock.
	Cursor time.Time `json:"cursor"`
	Pushed time.Time `json:"pushed,omitzero"`
	ETag   string    `json:"etag,omitempty"`
	// Watched is the default branch's tip, if red CI there starts a task.
	Watched string `json:"watched,omitempty"`
}

// Sweep returns a repository's, which is zero if it has had none.
func (s *Store) Sweep(ctx context.Context, repo int64) (sweep Sweep, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT sweep FROM sweeps WHERE repo_id = $1`, repo).Scan(decoded{&sweep})
	if errors.Is(err, sql.ErrNoRows) {
		return sweep, nil
	}
	return sweep, err
}

// SetSweep stores a repository's.
func (s *Store) SetSweep(ctx context.Context, repo int64, sweep Sweep) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO sweeps (repo_id, sweep) VALUES ($1, $2) ON CONFLICT (repo_id) DO UPDATE SET sweep = excluded.sweep`, repo, c.json(sweep))
	})
}

// Sweeps returns those of all repositories.
func (s *Store) Sweeps(ctx context.Context) (map[int64]Sweep, error) {
	type row struct {
		repo  int64
		sweep Sweep
	}
	rows, err := list(ctx, s, func(r *row) []any { return []any{&r.repo, decoded{&r.sweep}} }, `SELECT repo_id, sweep FROM sweeps`)
	sweeps := map[int64]Sweep{}
	for _, r := range rows {
		sweeps[r.repo] = r.sweep
	}
	return sweeps, err
}

// DropSweep forgets a repository's, so that it is new if it comes back.
func (s *Store) DropSweep(ctx context.Context, repo int64) error {
	return s.exec(ctx, `DELETE FROM sweeps WHERE repo_id = $1`, repo)
}
