package store

import (
	"context"
	"errors"
	"time"

	"autonom/app/internal/task"
)

// AddRun stores a queued run, which gets its job when it has its turn. It stores t too or, if that is nil, makes sure that there is one.
func (s *Store) AddRun(ctx context.Context, id, cause string, req task.Request, t *task.Task) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO tasks (repo_id, issue, series) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, req.Repo.ID, req.Task().Key, req.Series)
		if t != nil {
			c.saveTask(*t)
		}
		c.exec(`INSERT INTO runs (id, repo_id, issue, number, state, cause, request, released, unasked, queued_at)
			VALUES ($1, $2, $3, (SELECT COUNT(*) + 1 FROM runs WHERE repo_id = $2 AND issue = $3), $4, $5, $6, FALSE, $7, $8)`,
			id, req.Repo.ID, req.Task().Key, task.Queued, cause, c.json(req), req.Round.By == "" && req.Requester == "", time.Now().UnixNano())
		c.release(req.Repo.ID)
	})
}

const selectRuns = `SELECT id, number, state, cause, cancelled, request, record, spent_at, queued_at FROM runs `

func runFields(run **task.Run) []any {
	r := new(task.Run)
	*run = r
	return []any{&r.ID, &r.Number, &r.State, &r.Cause, &r.Cancelled, decoded{&r.Request}, decoded{&r.Record}, &r.SavedAt, &r.QueuedAt}
}

// Run returns one run.
func (s *Store) Run(ctx context.Context, id string) (run *task.Run, err error) {
	err = s.db.QueryRowContext(ctx, selectRuns+`WHERE id = $1`, id).Scan(runFields(&run)...)
	return run, err
}

// Runs returns a task's runs.
func (s *Store) Runs(ctx context.Context, id task.ID) (task.Runs, error) {
	return list(ctx, s, runFields, selectRuns+`WHERE repo_id = $1 AND issue = $2 ORDER BY number`, id.Repo, id.Key)
}

// Waiting reports whether an earlier run of the same task is not yet closed.
func (s *Store) Waiting(ctx context.Context, id string) (waiting bool, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM runs r JOIN runs earlier USING (repo_id, issue)
		WHERE r.id = $1 AND earlier.number < r.number AND earlier.state <> $2)`, id, task.Closed).Scan(&waiting)
	return waiting, err
}

// Start moves a queued run to Running, under the rules that its Request now holds.
func (s *Store) Start(ctx context.Context, run *task.Run) error {
	return s.write(ctx, func(c *change) {
		if !c.exec(`UPDATE runs SET state = $1, request = $2 WHERE id = $3 AND state = $4`, task.Running, c.json(run.Request), run.ID, task.Queued) {
			c.fail(errors.New("the run has already been started"))
		}
	})
}

// Cancel asks a run to stop.
func (s *Store) Cancel(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE runs SET cancelled = TRUE WHERE id = $1`, id)
}

// Cancelled lists the runs in progress that have been asked to stop.
func (s *Store) Cancelled(ctx context.Context) ([]string, error) {
	return list(ctx, s, one[string], `SELECT id FROM runs WHERE state <> 'closed' AND released = TRUE AND cancelled`)
}

// Unlabel notes that the label which caused a run has been removed.
func (s *Store) Unlabel(ctx context.Context, id string) error {
	return s.exec(ctx, `UPDATE runs SET cause = '' WHERE id = $1`, id)
}
