package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"time"

	"autonom/app/internal/gh"
	"autonom/evidence"
)

// A State is a run's place in its life. It only ever moves forward.
type State string

// The states, in order.
const (
	Queued   State = "queued"
	Running  State = "running"
	Finished State = "finished" // the record is final, and waits to be published
	Closed   State = "closed"
)

// A Request is what a person approved or a bot proposed, and the rules under which they did.
type Request struct {
	Repo      gh.Repository     `json:"repo"`
	Issue     gh.Issue          `json:"issue"`   // as it stood when it was labelled
	Base      evidence.Revision `json:"base"`    // its Commit is empty if the repository has none
	Fetched   time.Time         `json:"fetched"` // when Base was the default branch's tip
	Label     string            `json:"label"`
	Requester string            `json:"requester"`

	Shadow           bool `json:"shadow,omitempty"`
	CommentUnchanged bool `json:"comment_unchanged,omitempty"`

	// Bump is set when Issue is a bump's pull request. Base is then where it forked.
	Bump *Bump `json:"bump,omitempty"`
}

// A Bump is a bump's pull request at one moment.
type Bump struct {
	Head   string `json:"head"`
	Policy string `json:"policy"` // the default branch's tip
	// Fingerprint stays the same when the bump is rebased.
	Fingerprint string `json:"fingerprint"`
	HoldCI      bool   `json:"hold_ci,omitempty"`
	// NotBefore is when its run may start.
	NotBefore time.Time `json:"not_before,omitzero"`
}

// Origin is the commit that the run's own work goes on top of.
func (r *Request) Origin() string {
	if r.Bump != nil {
		return r.Bump.Head
	}
	return r.Base.Commit
}

// A Run is one attempt at a task.
type Run struct {
	ID string
	Request
	State State
	// Cause identifies the event that started the run. It is empty once the label has been removed.
	Cause     string
	Cancelled bool
	Record    *evidence.Record // nil until the first save
}

// Task names the run's task.
func (r *Run) Task() TaskID { return TaskID{Repo: r.Repo.ID, Issue: r.Issue.Number} }

// Active reports whether the run still has building to do.
func (r *Run) Active() bool { return r.State == Queued || r.State == Running }

// AddRun stores a queued run, with its job and, if it is the first, its task.
func (s *Store) AddRun(ctx context.Context, id, cause string, req Request) error {
	data, err := json.Marshal(req)
	if err != nil {
		return err
	}
	return s.commitWith(ctx, RunJob{Run: id, Bump: req.Bump != nil}, func(tx *sql.Tx) (bool, error) {
		_, err := tx.ExecContext(ctx, `INSERT INTO tasks (repo_id, issue) VALUES ($1, $2) ON CONFLICT DO NOTHING`,
			req.Repo.ID, req.Issue.Number)
		if err != nil {
			return false, err
		}
		return changed(tx.ExecContext(ctx, `
			INSERT INTO runs (id, repo_id, issue, number, state, cause, request)
			VALUES ($1, $2, $3, (SELECT COUNT(*) + 1 FROM runs WHERE repo_id = $2 AND issue = $3), $4, $5, $6)`,
			id, req.Repo.ID, req.Issue.Number, Queued, cause, string(data)))
	})
}

const selectRuns = `SELECT id, state, cause, cancelled, request, record FROM runs `

// Run returns one run.
func (s *Store) Run(ctx context.Context, id string) (*Run, error) {
	return scanRun(s.db.QueryRowContext(ctx, selectRuns+`WHERE id = $1`, id))
}

// LatestRun returns a task's newest run, or nil.
func (s *Store) LatestRun(ctx context.Context, task TaskID) (*Run, error) {
	run, err := scanRun(s.db.QueryRowContext(ctx,
		selectRuns+`WHERE repo_id = $1 AND issue = $2 ORDER BY number DESC LIMIT 1`, task.Repo, task.Issue))
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	return run, err
}

func scanRun(row *sql.Row) (*Run, error) {
	var r Run
	var request, record []byte
	if err := row.Scan(&r.ID, &r.State, &r.Cause, &r.Cancelled, &request, &record); err != nil {
		return nil, err
	}
	if record != nil {
		if err := json.Unmarshal(record, &r.Record); err != nil {
			return nil, err
		}
	}
	return &r, json.Unmarshal(request, &r.Request)
}

// Waiting reports whether an earlier run of the same task is not yet closed.
func (s *Store) Waiting(ctx context.Context, id string) (waiting bool, err error) {
	err = s.db.QueryRowContext(ctx, `
		SELECT EXISTS (SELECT 1 FROM runs r JOIN runs earlier USING (repo_id, issue)
		WHERE r.id = $1 AND earlier.number < r.number AND earlier.state <> $2)`, id, Closed).Scan(&waiting)
	return waiting, err
}

// Start moves a queued run to Running, under the rules that its Request now holds.
func (s *Store) Start(ctx context.Context, run *Run) error {
	data, err := json.Marshal(run.Request)
	if err != nil {
		return err
	}
	started, err := changed(s.db.ExecContext(ctx,
		`UPDATE runs SET state = $1, request = $2 WHERE id = $3 AND state = $4`, Running, string(data), run.ID, Queued))
	if err == nil && !started {
		return errors.New("the run has already been started")
	}
	return err
}

// Cancel asks a run to stop.
func (s *Store) Cancel(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE runs SET cancelled = TRUE WHERE id = $1`, id)
	return err
}

// Unlabel notes that the label which caused a run has been removed.
func (s *Store) Unlabel(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE runs SET cause = '' WHERE id = $1`, id)
	return err
}
