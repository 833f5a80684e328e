// Package reconcile handles an event: it reads how things stand on GitHub, asks package task what
// follows from that, and carries it out. Events are only hints, so any may be lost, repeated or reordered.
//
// issue.go, bump.go and unasked.go start the tasks of each kind. visit.go attends to a task that has had a run.
// check.go checks the pull requests of others.
package reconcile

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/app/internal/publish"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence/redact"
)

// A Reconciler handles the events of all repositories.
type Reconciler struct {
	Store    *store.Store
	Repos    remote.Opener
	CI       ci.Reader
	Redactor *redact.Redactor
	Log      *slog.Logger

	// NoChecks leaves the pull requests of others alone.
	NoChecks bool

	// Publisher gives the way to write to a repository.
	Publisher func(repo *remote.Repo, shadow bool) publish.Publisher
	// Interrupt ends a run at once, if this process is working on it.
	Interrupt func(run string)
}

// Handle deals with one event. The caller holds the lease on its subject.
func (r *Reconciler) Handle(ctx context.Context, e *task.Event) error {
	if e.AboutRepository() {
		return r.repositoryChanged(ctx, e)
	}
	if err := r.passToCheck(ctx, e); err != nil {
		return err
	}
	runs, err := r.Store.Runs(ctx, e.Task())
	switch {
	case err != nil:
		return err
	case e.Action == task.BumpCIChanged:
		return r.bumpCIChanged(ctx, e, runs)
	case e.Action == task.CheckDue:
		return r.reconcileCheck(ctx, e, runs)
	case e.Action == task.Commented && len(runs) == 0:
		return r.routeCommand(ctx, e)
	case e.Pull && e.Action == task.MaybeLabeled:
		return r.bumpMaybeLabeled(ctx, e, runs)
	case e.Pull && e.Action != task.Commented:
		return r.pullChanged(ctx, e, runs)
	case e.Action == task.Labeled:
		return r.labeled(ctx, e, runs)
	case e.Action == task.MaybeLabeled:
		return r.maybeLabeled(ctx, e, runs)
	case len(runs) == 0:
		return nil
	case e.Action == task.Unlabeled:
		return r.unlabeled(ctx, e, runs)
	}
	return r.visit(ctx, e, runs)
}

// A site is a repository under its present rules.
type site struct {
	repo   *remote.Repo
	policy remote.Policy
	out    publish.Publisher
}

func (r *Reconciler) open(ctx context.Context, at task.Repository, purpose gh.Purpose) (site, error) {
	repo, err := r.Repos.Open(ctx, at, purpose)
	if err != nil {
		return site{}, err
	}
	return r.readRules(ctx, repo)
}

// readRules also gives the repository's schedules their timers. A slip in the config leaves those as they were.
func (r *Reconciler) readRules(ctx context.Context, repo *remote.Repo) (site, error) {
	policy, err := repo.Policy(ctx)
	if policy.Sound {
		err = r.Store.SetSchedules(ctx, policy.Repo, policy.Schedules)
	}
	return site{repo, policy, r.Publisher(repo, policy.Shadow)}, err
}

// queueRun queues a run in place of any that the task still has.
func (r *Reconciler) queueRun(ctx context.Context, cause string, req task.Request, runs task.Runs) error {
	latest := runs.Latest()
	if latest != nil && (latest.Active() || latest.Kind == task.ForBump) {
		if err := r.cancel(ctx, latest); err != nil {
			return err
		}
	}
	id := newRunID()
	if err := r.Store.AddRun(ctx, id, cause, req, nil); err != nil {
		return err
	}
	r.Log.Info("run queued", "run", id, "repo", req.Repo.String(), "issue", req.Issue.Number, "requester", req.Requester)
	return nil
}

// cancel stores the wish first, so that a run which has not yet started sees it too.
func (r *Reconciler) cancel(ctx context.Context, run *task.Run) error {
	if err := r.Store.Cancel(ctx, run.ID); err != nil {
		return err
	}
	run.Cancelled = true
	r.Interrupt(run.ID)
	return nil
}

// routeCommand takes a command that was not written on a task's source to the task whose draft it is on.
func (r *Reconciler) routeCommand(ctx context.Context, e *task.Event) error {
	if e.Plain && !e.Pull {
		return nil
	}
	repo, err := r.Repos.Open(ctx, e.Repo, gh.ToTalk)
	if err != nil {
		return err
	}
	if e.Pull {
		pull, err := repo.Pull(ctx, e.Issue.Number)
		if err != nil {
			return err
		}
		if key := task.KeyOfBranch(pull.Branch); key != 0 && !pull.Fork {
			return r.Store.Deliver(ctx, "draft/"+e.Digest, task.NewEvent(task.DraftChanged, e.Repo, key))
		}
	}
	checked, err := r.isChecked(ctx, e)
	if err != nil || e.Plain || checked {
		return err
	}
	at, err := r.readRules(ctx, repo)
	if err != nil {
		return err
	}
	allowed, err := repo.CanWrite(ctx, e.Sender)
	if !allowed {
		return err
	}
	if e.Check != nil && (e.Check.Asks || e.Check.Accepts && r.NoChecks) {
		return at.out.Comment(ctx, e.Issue.Number, "no-check/"+e.Subject(), task.NoChecksInJob)
	}
	return at.out.Comment(ctx, e.Issue.Number, "no-task/"+e.Subject(), task.NoTask(at.policy.Label))
}

func newRunID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
}
