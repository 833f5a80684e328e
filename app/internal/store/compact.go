package store

// This file keeps a database that travels small.

import (
	"context"
	"time"

	"autonom/app/internal/task"
)

const (
	// A task is at rest once it has no run in progress and no open draft.
	// It is forgotten after restMemory, or once maxAtRest newer ones are at rest.
	restMemory, maxAtRest = 30 * 24 * time.Hour, 100
	// minMemory is how long every task is kept, since daily budgets count its runs.
	minMemory = 2 * 24 * time.Hour
)

// LatestRuns returns the latest run of each of a repository's tasks, newest first.
func (s *Store) LatestRuns(ctx context.Context, repo int64) (task.Runs, error) {
	return list(ctx, s, runFields, selectRuns+`r WHERE repo_id = $1 AND number = (
		SELECT MAX(number) FROM runs WHERE repo_id = r.repo_id AND issue = r.issue) ORDER BY queued_at DESC`, repo)
}

// Compact forgets a repository's old tasks, and of the others all that no later run or card needs.
func (s *Store) Compact(ctx context.Context, repo int64, now time.Time) error {
	latest, err := s.LatestRuns(ctx, repo)
	if err != nil {
		return err
	}
	atRest := 0
	for _, run := range latest {
		t, err := s.Task(ctx, run.Task())
		if err != nil {
			return err
		}
		ended := time.Unix(0, run.SavedAt)
		forget := false
		if run.Closed() && !t.HasOpenDraft() {
			atRest++
			age := now.Sub(ended)
			forget = age > restMemory || atRest > maxAtRest && age > minMemory
		}
		if forget {
			err = s.forgetTask(ctx, t.ID, ended)
		} else {
			err = s.trimRuns(ctx, t.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// forgetTask also makes a backlog of all that came before the task's end, or a sweep would take its label for a new one.
func (s *Store) forgetTask(ctx context.Context, id task.ID, ended time.Time) error {
	sweep, err := s.Sweep(ctx, id.Repo)
	if err != nil {
		return err
	}
	if !sweep.Since.IsZero() && sweep.Since.Before(ended) {
		sweep.Since = ended
		if err := s.SetSweep(ctx, id.Repo, sweep); err != nil {
			return err
		}
	}
	return s.write(ctx, func(c *change) {
		c.exec(`DELETE FROM runs WHERE repo_id = $1 AND issue = $2`, id.Repo, id.Key)
		c.exec(`DELETE FROM tasks WHERE repo_id = $1 AND issue = $2`, id.Repo, id.Key)
	})
}

func (s *Store) trimRuns(ctx context.Context, id task.ID) error {
	runs, err := s.Runs(ctx, id)
	if err != nil {
		return err
	}
	return s.write(ctx, func(c *change) {
		for _, run := range runs.Outdated() {
			c.exec(`UPDATE runs SET request = $1, record = $2 WHERE id = $3`, c.json(run.Request), c.json(run.Record), run.ID)
		}
	})
}
