package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"autonom/app/internal/gh"
	"autonom/evidence"
)

// Save stores the record of a run in progress, and so its spend.
func (s *Store) Save(ctx context.Context, id string, rec *evidence.Record) error {
	return s.advance(ctx, id, rec, Running)
}

// Finish stores a run's final record together with the job that will publish it.
// It does nothing to a run that is already finished.
func (s *Store) Finish(ctx context.Context, id string, rec *evidence.Record) error {
	return s.advance(ctx, id, rec, Finished)
}

func (s *Store) advance(ctx context.Context, id string, rec *evidence.Record, to State) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	return s.commitWith(ctx, PublishJob{Run: id}, func(tx *sql.Tx) (bool, error) {
		saved, err := changed(tx.ExecContext(ctx, `
			UPDATE runs SET state = $1, record = $2, cost_usd = $3, spent_at = $4 WHERE id = $5 AND state IN ($6, $7)`,
			to, string(data), rec.Spend.CostUSD, time.Now().UnixNano(), id, Queued, Running))
		return saved && to == Finished, err
	})
}

// CloseRun stores a run's record as it was published, and the task as that left it.
// A bump may have ended in the meantime, so its run leaves an event behind.
func (s *Store) CloseRun(ctx context.Context, run *Run, rec *evidence.Record, t Task) error {
	data, err := json.Marshal(rec)
	if err != nil {
		return err
	}
	event := &gh.Event{Action: gh.Published, Repo: run.Repo, Issue: gh.Issue{Number: run.Issue.Number}, Pull: true}
	return s.commitWith(ctx, EventJob{Subject: event.Subject()}, func(tx *sql.Tx) (bool, error) {
		_, err := tx.ExecContext(ctx, `UPDATE runs SET state = $1, record = $2 WHERE id = $3`, Closed, string(data), run.ID)
		if err != nil {
			return false, err
		}
		_, err = tx.ExecContext(ctx, `
			UPDATE tasks SET branch = $1, head = $2, has_work = $3, title = $4, versions = $5, yielded = $6
			WHERE repo_id = $7 AND issue = $8`,
			t.Branch, t.Head, t.HasWork, t.Title, t.Versions, t.Yielded, t.ID.Repo, t.ID.Issue)
		if err != nil || run.Bump == nil {
			return false, err
		}
		return insertDelivery(ctx, tx, "published/"+run.ID, event)
	})
}

// SpentSince sums the cost of a repository's runs that were at work at or after a time.
func (s *Store) SpentSince(ctx context.Context, repo int64, since time.Time) (usd float64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT COALESCE(SUM(cost_usd), 0) FROM runs WHERE repo_id = $1 AND spent_at >= $2`,
		repo, since.UnixNano()).Scan(&usd)
	return usd, err
}
