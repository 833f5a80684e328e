package store

// This file reads the runs for people: lists, and the tasks that a report sums up.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/tally"
)

// batch is how many runs one query of a report reads. SQLite has one connection, which webhooks need too.
const batch = 100

// A Filter picks runs. Its zero value picks all.
type Filter struct {
	Repo    string // OWNER/NAME, in any case
	Verdict evidence.Verdict
	Before  string    // a run; only older ones are picked
	Until   time.Time // if set, only those that were queued earlier are
}

// Repos lists the repositories that have had runs, by the names that their latest runs knew.
func (s *Store) Repos(ctx context.Context) ([]task.Repository, error) {
	requests, err := list(ctx, s, whole[task.Request], `SELECT request FROM runs WHERE id IN (SELECT MAX(id) FROM runs GROUP BY repo_id)`)
	var repos []task.Repository
	for _, req := range requests {
		repos = append(repos, req.Repo)
	}
	slices.SortFunc(repos, func(a, b task.Repository) int { return cmp.Compare(a.String(), b.String()) })
	return repos, err
}

// conditions gathers a WHERE clause and its arguments.
type conditions struct {
	text []string
	args []any
}

// and adds a condition in which "?" stands for arg.
func (c *conditions) and(text string, arg any) {
	c.args = append(c.args, arg)
	c.text = append(c.text, strings.ReplaceAll(text, "?", fmt.Sprint("$", len(c.args))))
}

func (c *conditions) String() string {
	return strings.Join(append([]string{"WHERE TRUE"}, c.text...), " AND ")
}

// inRepo begins with the condition for a repository's name, if there is one.
func (s *Store) inRepo(ctx context.Context, name string) (where conditions, err error) {
	if name == "" {
		return where, nil
	}
	repos, err := s.Repos(ctx)
	var id int64 // no repository's
	for _, repo := range repos {
		if strings.EqualFold(repo.String(), name) {
			id = max(id, repo.ID) // a name may have been used again
		}
	}
	where.and(`repo_id = ?`, id)
	return where, err
}

// newest returns at most limit runs that meet where and are older than the run before, newest first.
func (s *Store) newest(ctx context.Context, where conditions, before string, limit int) (task.Runs, error) {
	where.text, where.args = slices.Clip(where.text), slices.Clip(where.args)
	if before != "" {
		where.and(`(queued_at, id) < (SELECT queued_at, id FROM runs WHERE id = ?)`, before)
	}
	return list(ctx, s, runFields, fmt.Sprintf(`%s%s ORDER BY queued_at DESC, id DESC LIMIT %d`, selectRuns, &where, limit), where.args...)
}

// each visits the runs that newest would return, until visit returns false.
func (s *Store) each(ctx context.Context, where conditions, before string, visit func(*task.Run) bool) error {
	for {
		runs, err := s.newest(ctx, where, before, batch)
		if err != nil || slices.ContainsFunc(runs, func(r *task.Run) bool { return !visit(r) }) || len(runs) < batch {
			return err
		}
		before = runs.Latest().ID
	}
}

// List returns at most limit runs, newest first.
func (s *Store) List(ctx context.Context, f Filter, limit int) (runs []tally.Run, err error) {
	where, err := s.inRepo(ctx, f.Repo)
	if err != nil {
		return nil, err
	}
	if f.Verdict != "" {
		where.and(`verdict = ?`, f.Verdict)
	}
	if !f.Until.IsZero() {
		where.and(`queued_at < ?`, f.Until.UnixNano())
	}
	err = s.each(ctx, where, f.Before, func(r *task.Run) bool {
		runs = append(runs, r.Summary())
		return len(runs) < limit
	})
	return runs, err
}

// Tasks returns, each with all of its runs, the tasks of a repository, or of all, that have had a run since a time.
func (s *Store) Tasks(ctx context.Context, repo string, since time.Time) ([]tally.Task, error) {
	where, err := s.inRepo(ctx, repo)
	if err != nil {
		return nil, err
	}
	if !since.IsZero() {
		where.and(`(repo_id, issue) IN (SELECT repo_id, issue FROM runs WHERE queued_at >= ?)`, since.UnixNano())
	}
	runs := map[task.ID][]tally.Run{}
	if err := s.each(ctx, where, "", func(r *task.Run) bool {
		runs[r.Task()] = append(runs[r.Task()], r.Summary())
		return true
	}); err != nil {
		return nil, err
	}
	stored, err := list(ctx, s, taskFields, selectTasks+where.String(), where.args...)
	var tasks []tally.Task
	for _, t := range stored {
		slices.Reverse(runs[t.ID])
		tasks = append(tasks, tally.Task{Runs: runs[t.ID], Drafts: t.Drafts(runs[t.ID]), Source: t.Source})
	}
	return tasks, err
}
