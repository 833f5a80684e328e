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
	return r.judge(ctx, repo, v, rec, reading{CI: evidence.CI{State: evidence.CINotRun}})
}

// Read gives the CI of a record's commit, which is on the task's branch, and the jobs that are newly red.
// It keeps the logs of red jobs that the record does not know of yet.
func (r Reader) Read(ctx context.Context, repo *remote.Repo, v *task.View, rec *evidence.Record) (*evidence.CI, []gh.Job, error) {
	now, err := compare(ctx, repo.Session, rec.Commit, rec.Base.Commit, v.Runs[0].Round.RedCI)
	if err != nil {
		return nil, nil, err
	}
	ci, err := r.judge(ctx, repo, v, rec, now)
	if shown := v.Runs.OnDraft(); shown != nil && shown.Record.Commit == rec.Commit {
		ci = steady(shown.Record.CI, ci)
	}
	known := rec.CI.Red() && isSubset(now.NewlyRed, rec.CI.NewlyRed)
	if err == nil && now.Red() && !known {
		err = r.keepLogs(ctx, repo, rec.ID, now.red)
	}
	return ci, now.red, err
}

// judge adds to a reading what follows from the task: whether jobs are still to come, and whether red ones are mended.
func (r Reader) judge(ctx context.Context, repo *remote.Repo, v *task.View, rec *evidence.Record, now reading) (*evidence.CI, error) {
	ci, waited := &now.CI, time.Since(v.Task.Pushed)
	wasRed, toMend := v.Runs.ToMend()
	ci.ToMend = slices.DeleteFunc(toMend, func(name string) bool { return slices.Contains(now.cleared, name) })
	ci.WasRed = wasRed && (len(ci.ToMend) > 0 || !ci.Cleared())

	pushStartsCI := repo.StartsCI() || rec.Commit != v.Task.Head
	mayBegin := pushStartsCI && !rec.Permission.HeldCI && waited < patience
	needsApproval := v.Task.ExpectsCI && !pushStartsCI && !rec.Permission.HeldCI && !now.workflowsRan
	none := ci.State == evidence.CINotRun && ci.Total == 0
	switch {
	case none && mayBegin:
		ci.State, ci.Awaited = evidence.CIPending, v.Task.ExpectsCI || ci.WasRed
	case needsApproval && (none || ci.State == evidence.CIPassed): // Another service needs no approval, and speaks for no workflow.
		ci.State = evidence.CIAwaitsApproval
	case ci.Cleared() && mayBegin:
		ci.Awaited = ci.WasRed
	}
	if waiting := ci.State == evidence.CIPending || ci.Awaited; waiting && waited < lifetime {
		return ci, r.lookAgain(ctx, repo, v)
	}
	return ci, nil
}

// steady keeps the result that a card shows of a commit while its jobs only run again. Editing a card can start a workflow,
// such as a title lint, which must not lead to another edit. A commit that was red stays so until its CI has passed.
func steady(shown, now *evidence.CI) *evidence.CI {
	if shown == nil {
		return now
	}
	unsettled := now.State == evidence.CIPending || now.State == evidence.CINotRun
	nothingNewlyRed := now.Awaited && isSubset(now.NewlyRed, shown.NewlyRed)
	stillRed := shown.Red() && (now.Unconfirmed() || now.Red() && nothingNewlyRed)
	runsAgain := shown.Cleared() && unsettled && now.Total == shown.Total
	if !stillRed && !runsAgain {
		return now
	}
	kept := *shown
	kept.Awaited = now.Awaited
	return &kept
}

func isSubset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
}

// lookAgain brings about another visit, since CI that never begins sends no event.
func (r Reader) lookAgain(ctx context.Context, repo *remote.Repo, v *task.View) error {
	event := task.NewEvent(task.DraftChanged, repo.Repo(), v.Task.ID.Key)
	return r.Store.SetTimer(ctx, "ci/"+v.Task.ID.String(), event, time.Now().Add(patience))
}

// NewlyRed gives the jobs that fail on a commit, and did not on the one before.
func NewlyRed(ctx context.Context, repo *remote.Repo, commit string) ([]gh.Job, error) {
	now, err := compare(ctx, repo.Session, commit, repo.Mirror.Parent(ctx, commit), nil)
	return now.red, err
}

// A reading is the jobs of one commit, set against those of its base.
type reading struct {
	evidence.CI
	red     []gh.Job // those that are newly red
	cleared []string // those that pass, or fail on the base too
	// workflowsRan is set if any job is one of GitHub Actions.
	workflowsRan bool
}

// compare reads a commit's CI, and its base's if any job fails. A job that the task is to mend gets no excuse from the base.
func compare(ctx context.Context, repo *gh.Session, commit, base string, toMend []evidence.Failure) (reading, error) {
	var before []gh.Job
	jobs, err := repo.Jobs(ctx, commit)
	if base != "" && slices.ContainsFunc(jobs, gh.Job.Failed) {
		before, err = repo.Jobs(ctx, base)
	}
	if gh.Refused(err) {
		return reading{CI: evidence.CI{State: evidence.CIUnread}}, nil
	}
	before = slices.DeleteFunc(before, func(j gh.Job) bool {
		return slices.ContainsFunc(toMend, func(f evidence.Failure) bool { return f.Check == j.Name })
	})
	return sumUp(jobs, before), err
}

func sumUp(head, base []gh.Job) (r reading) {
	r.workflowsRan = slices.ContainsFunc(head, gh.Job.FromActions)
	for _, job := range head {
		onBase := func(is func(gh.Job) bool) bool {
			return slices.ContainsFunc(base, func(b gh.Job) bool { return b.Name == job.Name && is(b) })
		}
		switch {
		case job.Status == evidence.Skipped:
			continue
		case job.Pending, job.Failed() && onBase(func(b gh.Job) bool { return b.Pending }):
			r.Awaited = true
		case job.Failed() && onBase(gh.Job.Failed):
			r.RedOnBase = append(r.RedOnBase, job.Name)
			r.cleared = append(r.cleared, job.Name)
		case job.Failed():
			r.NewlyRed = append(r.NewlyRed, job.Name)
			r.red = append(r.red, job)
		case job.Status == evidence.Passed:
			r.Passed++
			r.cleared = append(r.cleared, job.Name)
		}
		r.Total++
	}
	// The order in which jobs run again must not change the card.
	slices.Sort(r.NewlyRed)
	slices.Sort(r.RedOnBase)
	switch {
	case len(r.red) > 0:
		r.State = evidence.CINewlyRed
	case r.Awaited:
		r.State = evidence.CIPending
	case len(r.RedOnBase) > 0:
		r.State = evidence.CIRedOnBase
	case r.Total > 0 && r.Passed == r.Total:
		r.State = evidence.CIPassed
	default:
		r.State = evidence.CINotRun
	}
	return r
}
