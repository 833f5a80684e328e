package store

import (
	"context"
	"time"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/tally"
)

// Save stores the record of a run in progress, and so its spend.
func (s *Store) Save(ctx context.Context, id string, rec *evidence.Record) error {
	return s.advance(ctx, id, rec, task.Running)
}

// Finish stores a run's final record together with the job that will publish it.
// It does nothing to a run that is already finished.
func (s *Store) Finish(ctx context.Context, id string, rec *evidence.Record) error {
	return s.advance(ctx, id, rec, task.Finished)
}

func (s *Store) advance(ctx context.Context, id string, rec *evidence.Record, to task.State) error {
	return s.write(ctx, func(c *change) {
		saved := c.exec(`UPDATE runs SET state = $1, record = $2, cost_usd = $3, spent_at = $4, verdict = $8 WHERE id = $5 AND state IN ($6, $7)`,
			to, c.json(rec), rec.Spend.CostUSD, time.Now().UnixNano(), id, task.Queued, task.Running, tally.VerdictOf(rec))
		if saved && to == task.Finished {
			c.queue(PublishJob{Run: id})
			var repo int64
			c.fail(c.tx.QueryRowContext(ctx, `SELECT repo_id FROM runs WHERE id = $1`, id).Scan(&repo))
			c.release(repo)
		}
	})
}

// CloseRun stores a run's record as it was published, and the task as that left it.
// It leaves an event behind if anything may have happened in the meantime.
func (s *Store) CloseRun(ctx context.Context, run *task.Run, rec *evidence.Record, t task.Task) error {
	return s.write(ctx, func(c *change) {
		c.exec(`UPDATE runs SET state = $1, record = $2, verdict = $3 WHERE id = $4`, task.Closed, c.json(rec), tally.VerdictOf(rec), run.ID)
		c.exec(`DELETE FROM checkpoints WHERE run_id = $1`, run.ID)
		c.saveTask(t)
		c.release(run.Repo.ID)
		closed := task.NewEvent(task.RunClosed, run.Repo, t.ID.Key)
		closed.Pull = run.Kind == task.ForBump
		if closed.Pull || t.NeedsVisit() {
			c.deliver("published/"+run.ID, closed)
		}
	})
}

// Amend stores what has become known of a closed run's commit, together with its task.
func (s *Store) Amend(ctx context.Context, run *task.Run, t task.Task) error {
	return s.write(ctx, func(c *change) {
		c.exec(`UPDATE runs SET record = $1, verdict = $2 WHERE id = $3 AND state = $4`, c.json(run.Record), tally.VerdictOf(run.Record), run.ID, task.Closed)
		c.saveTask(t)
	})
}

// Spent is what runs have cost, on all workers and including those in progress.
type Spent struct{ Task, RepoToday, Today float64 }

// Spent sums the cost of a task with its questions, and of the runs that were at work on the UTC day of now.
func (s *Store) Spent(ctx context.Context, id task.ID, now time.Time) (spent Spent, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT (SELECT COALESCE(SUM(cost_usd), 0) FROM runs WHERE repo_id = $1 AND issue IN ($2, $4)),
		COALESCE(SUM(cost_usd) FILTER (WHERE repo_id = $1), 0), COALESCE(SUM(cost_usd), 0) FROM runs WHERE spent_at >= $3`,
		id.Repo, id.Key, now.UTC().Truncate(24*time.Hour).UnixNano(), id.Inquiries().Key).Scan(&spent.Task, &spent.RepoToday, &spent.Today)
	return spent, err
}
