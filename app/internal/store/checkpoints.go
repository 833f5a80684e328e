package store

import (
	"context"
	"strings"

	"autonom/loop"
)

// A Checkpoint is something that a run has paid for or made, and that any worker may need until the run is closed.
type Checkpoint struct {
	Name string
	Call *loop.Call // nil for a commit alone
	Pack []byte     // the git objects that GitHub does not have
}

// Commit is the commit that the checkpoint's name starts with. It is empty for a call that made none.
func (cp Checkpoint) Commit() string {
	commit, _, _ := strings.Cut(cp.Name, "/")
	return commit
}

// AddCheckpoint stores a checkpoint, in place of any with its name.
func (s *Store) AddCheckpoint(ctx context.Context, run string, cp Checkpoint) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO checkpoints (run_id, name, result, pack) VALUES ($1, $2, $3, $4)
			ON CONFLICT (run_id, name) DO UPDATE SET result = excluded.result, pack = excluded.pack`, run, cp.Name, c.json(cp.Call), cp.Pack)
	})
}

// Checkpoints returns a run's checkpoints, without their packs.
func (s *Store) Checkpoints(ctx context.Context, run string) ([]Checkpoint, error) {
	return list(ctx, s, func(cp *Checkpoint) []any { return []any{&cp.Name, decoded{&cp.Call}} }, `SELECT name, result FROM checkpoints WHERE run_id = $1`, run)
}

// Pack returns the objects of one checkpoint.
func (s *Store) Pack(ctx context.Context, run, name string) (pack []byte, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT pack FROM checkpoints WHERE run_id = $1 AND name = $2`, run, name).Scan(&pack)
	return pack, err
}
