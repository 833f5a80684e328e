package store

import (
	"context"
	"time"

	"autonom/loop"
)

// outputMemory is how long a run's diffs and logs are kept.
const outputMemory = 30 * 24 * time.Hour

// AddOutputs stores more of a run's outputs. A cycle that is gone through again keeps one diff, and a job of CI one log.
func (s *Store) AddOutputs(ctx context.Context, run string, outputs []loop.Output) error {
	return s.write(ctx, func(c *change) {
		for _, o := range outputs {
			if o.Kind == loop.DiffOutput || o.Kind == loop.CIOutput {
				c.exec(`DELETE FROM outputs WHERE run_id = $1 AND kind = $2 AND cycle = $3 AND name = $4`, run, o.Kind, o.Cycle, o.Name)
			}
			// A worker that died may have left one, so any later output ends it.
			c.exec(`DELETE FROM outputs WHERE run_id = $1 AND kind = $2`, run, loop.LiveOutput)
			if o.Kind == loop.LiveOutput && o.Text == "" {
				continue
			}
			c.exec(`INSERT INTO outputs (run_id, number, kind, cycle, name, bytes, saved_at, body)
				VALUES ($1, (SELECT COALESCE(MAX(number), 0) + 1 FROM outputs WHERE run_id = $1), $2, $3, $4, $5, $6, $7)`,
				run, o.Kind, o.Cycle, o.Name, len(o.Text), time.Now().UnixNano(), o.Text)
		}
	})
}

const selectOutputs = `SELECT kind, cycle, name, body FROM outputs WHERE run_id = $1 ORDER BY number`

func outputFields(o *loop.Output) []any { return []any{&o.Kind, &o.Cycle, &o.Name, &o.Text} }

// Outputs returns a run's outputs, oldest first.
func (s *Store) Outputs(ctx context.Context, run string) ([]loop.Output, error) {
	return list(ctx, s, outputFields, selectOutputs, run)
}

// Output returns the one that has this index in Outputs, or sql.ErrNoRows.
func (s *Store) Output(ctx context.Context, run string, index int) (o loop.Output, err error) {
	err = s.db.QueryRowContext(ctx, selectOutputs+` LIMIT 1 OFFSET $2`, run, index).Scan(outputFields(&o)...)
	return o, err
}
