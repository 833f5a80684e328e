// Package ci reads what the repository's own CI says of a commit, and sets that against the base.
package ci

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/redact"
)

const (
	// patience is how long CI has to begin before it counts as not run, and how often it is read again while it is pending.
	patience = 10 * time.Minute
	// lifetime is how long that goes on without an event.
	lifetime = 24 * time.Hour
)

// A Reader reads CI.
type Reader struct {
	Store    *store.Store
	Redactor *redact.Redactor
	Log      *slog.Logger
}

// OfNewCommit gives the CI of a commit that has just been pushed.
func (r Reader) OfNewCommit(ctx context.Context, repo *remote.Repo, v *task.View, rec *evidence.Record) (*evidence.CI, error) {
	if rec.Permission.HeldCI || !repo.StartsCI() {
		return &evidence.CI{State: evidence.CINotRun, WasRed: v.Runs.WasRed()}, nil
	}
	return &evidence.CI{State: evidence.CIPending, WasRed: v.Runs.WasRed()}, r.lookAgain(ctx, repo, v)
}

// Read gives the CI of a record's commit, which is on the task's branch, and the jobs that are newly red.
func (r Reader) Read(ctx context.Context, repo *remote.Repo, v *task.View, rec *evidence.Record) (*evidence.CI, []gh.Job, error) {
	waited := time.Since(v.Task.Pushed)
	pushStartsCI := repo.StartsCI() || rec.Commit != v.Task.Head
	mayBegin := pushStartsCI && !rec.Permission.HeldCI && waited < patience
	ci, red, err := compare(ctx, repo, rec.Commit, rec.Base.Commit, v.Runs[0].Round.RedCI)
	if err != nil {
		return nil, nil, err
	}
	if ci.State == evidence.CINotRun && ci.Total == 0 && mayBegin {
		ci.State = evidence.CIPending
	}
	if ci.State == evidence.CIPending && waited < lifetime {
		err = r.lookAgain(ctx, repo, v)
	}
	ci.WasRed = v.Runs.WasRed() && !ci.Cleared()
	// A commit that was red stays so until a run of its CI has come to another result.
	shown := v.Runs.OnDraft()
	wasRedHere := shown != nil && shown.Record.Commit == rec.Commit && shown.Record.CI.Red()
	if wasRedHere && !ci.Red() && !ci.Cleared() {
		ci = shown.Record.CI
	}
	return ci, red, err
}

// lookAgain brings about another visit, since CI that never begins sends no event.
func (r Reader) lookAgain(ctx context.Context, repo *remote.Repo, v *task.View) error {
	event := task.NewEvent(task.DraftChanged, repo.Repo(), v.Task.ID.Key)
	return r.Store.SetTimer(ctx, "ci/"+v.Task.ID.String(), event, time.Now().Add(patience))
}

// NewlyRed gives the jobs that fail on a commit, and did not on the one before.
func NewlyRed(ctx context.Context, repo *remote.Repo, commit string) ([]gh.Job, error) {
	_, red, err := compare(ctx, repo, commit, repo.Mirror.Parent(ctx, commit), nil)
	return red, err
}

// compare reads a commit's CI, and its base's if any job fails. A job that the task is to mend gets no excuse from the base.
func compare(ctx context.Context, repo *remote.Repo, commit, base string, toMend []evidence.Failure) (*evidence.CI, []gh.Job, error) {
	var before []gh.Job
	jobs, err := repo.Jobs(ctx, commit)
	if base != "" && slices.ContainsFunc(jobs, gh.Job.Failed) {
		before, err = repo.Jobs(ctx, base)
	}
	if gh.Refused(err) {
		return &evidence.CI{State: evidence.CIUnread}, nil, nil
	}
	before = slices.DeleteFunc(before, func(j gh.Job) bool {
		return slices.ContainsFunc(toMend, func(f evidence.Failure) bool { return f.Check == j.Name })
	})
	ci, red := sumUp(jobs, before)
	return ci, red, err
}

// sumUp sets the jobs of a commit against those of its base.
func sumUp(head, base []gh.Job) (ci *evidence.CI, red []gh.Job) {
	ci = &evidence.CI{}
	pending := false
	for _, job := range head {
		onBase := func(is func(gh.Job) bool) bool {
			return slices.ContainsFunc(base, func(b gh.Job) bool { return b.Name == job.Name && is(b) })
		}
		switch {
		case job.Status == evidence.Skipped:
			continue
		case job.Pending, job.Failed() && onBase(func(b gh.Job) bool { return b.Pending }):
			pending = true
		case job.Failed() && onBase(gh.Job.Failed):
			ci.RedOnBase = append(ci.RedOnBase, job.Name)
		case job.Failed():
			ci.NewlyRed = append(ci.NewlyRed, job.Name)
			red = append(red, job)
		case job.Status == evidence.Passed:
			ci.Passed++
		}
		ci.Total++
	}
	switch {
	case len(red) > 0:
		ci.State = evidence.CINewlyRed
	case pending:
		ci.State = evidence.CIPending
	case len(ci.RedOnBase) > 0:
		ci.State = evidence.CIRedOnBase
	case ci.Total > 0 && ci.Passed == ci.Total:
		ci.State = evidence.CIPassed
	default:
		ci.State = evidence.CINotRun
	}
	return ci, red
}
