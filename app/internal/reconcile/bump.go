package reconcile

// This file starts and ends the task of a bump.

import (
	"context"
	"fmt"
	"strings"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/task"
	"autonom/evidence/card"
)

// pullChanged brings a pull request's task in line with that pull request as it is now.
func (r *Reconciler) pullChanged(ctx context.Context, e *task.Event, runs task.Runs) error {
	latest := runs.Latest()
	repeated := latest != nil && latest.Cause == e.Digest
	if e.Action == task.Labeled && (e.ByBot || repeated) {
		return nil
	}
	self, err := r.Repos.GitHub.Login(ctx)
	if err != nil || e.Sender == self {
		return err
	}
	repo, err := r.Repos.Open(ctx, e.Repo, gh.ToFollow)
	if err != nil {
		return err
	}
	pull, err := repo.Pull(ctx, e.Issue.Number)
	if err != nil {
		return err
	}
	onlyPushed := e.Action == task.Pushed
	if latest != nil {
		t, wasOver, err := r.noteBump(ctx, latest.Task(), pull)
		onlyPushed = onlyPushed && !wasOver
		switch {
		case err != nil:
			return err
		case !pull.Open:
			return r.bumpEnded(ctx, repo, pull, &task.View{Task: t, Runs: runs})
		case e.Action == task.RunClosed && t.NeedsVisit():
			return r.visit(ctx, e, runs)
		}
	}
	if !pull.Open || pull.Fork || e.Action == task.RunClosed {
		return nil
	}
	return r.startBump(ctx, repo, e, pull, runs, onlyPushed)
}

// bumpMaybeLabeled makes up for a label on a bump whose event never came.
func (r *Reconciler) bumpMaybeLabeled(ctx context.Context, e *task.Event, runs task.Runs) error {
	repo, err := r.Repos.Open(ctx, e.Repo, gh.ToFollow)
	if err != nil {
		return err
	}
	label, err := repo.Labelling(ctx, e.Issue.Number, e.Label)
	if err != nil || label.At.Before(e.At) || runs.Served(label.At) {
		return err
	}
	found := task.NewEvent(task.Labeled, e.Repo, e.Issue.Number)
	found.Pull, found.Label, found.Sender, found.ByBot = true, e.Label, label.By, label.ByBot
	found.Digest = fmt.Sprint(task.FoundBySweep, "/", label.At.Unix())
	return r.pullChanged(ctx, found, runs)
}

// noteBump stores what people have done with a bump. It returns its task, and whether the bump was closed when it was last seen.
func (r *Reconciler) noteBump(ctx context.Context, id task.ID, bump *task.Pull) (t task.Task, wasOver bool, err error) {
	t, err = r.Store.Task(ctx, id)
	wasOver = t.Source.Outcome != ""
	if err != nil || t.Source.Outcome == bump.Ending().Outcome {
		return t, wasOver, err
	}
	t.Source = bump.Ending()
	return t, wasOver, r.Store.SaveTask(ctx, t)
}

// startBump queues a run for an open pull request, if that is a bump and needs one.
func (r *Reconciler) startBump(ctx context.Context, repo *remote.Repo, e *task.Event, pull *task.Pull, runs task.Runs, onlyPushed bool) error {
	at, err := r.readRules(ctx, repo)
	if err != nil {
		return err
	}
	var req task.Request
	isBump, err := repo.PinBump(ctx, at.policy, pull, &req)
	if !isBump {
		return err
	}
	if e.Action == task.Labeled && strings.EqualFold(e.Label, req.Label) {
		allowed, err := repo.CanWrite(ctx, e.Sender)
		if err != nil {
			return err
		}
		if allowed {
			req.Requester = e.Sender
		}
	}
	needed := req.PlanBump(runs, onlyPushed, time.Now())
	if !needed {
		return nil
	}
	return r.queueRun(ctx, e.Digest, req, runs)
}

// bumpEnded cancels the run of a bump that was merged or closed, and closes its draft.
// While that run is not closed the draft is its own, and its closing brings us here again.
func (r *Reconciler) bumpEnded(ctx context.Context, repo *remote.Repo, bump *task.Pull, v *task.View) error {
	// A run that is over is cancelled too, so that reopening the bump starts another.
	latest := v.Runs.Latest()
	if err := r.cancel(ctx, latest); err != nil {
		return err
	}
	if !latest.Closed() || v.Task.Head == "" {
		return nil
	}
	at, err := r.readRules(ctx, repo)
	if err != nil {
		return err
	}
	v.Pull, err = repo.PullOf(ctx, v.Task)
	switch {
	case err != nil || !v.Task.Untouched(v.Pull, repo.Self):
		return err
	case bump.Merged && v.Task.HasWork:
		return at.out.Comment(ctx, v.Pull.Number, fmt.Sprintf("unmerged/%d/%d", v.Task.ID.Repo, v.Pull.Number), fmt.Sprintf(
			"#%d was merged, but the repair in this draft was not, so the draft stays open. Merge it, or close it if %s no longer needs it.",
			bump.Number, card.Code(bump.Base)))
	case bump.Merged:
		return at.out.CloseDraft(ctx, v, fmt.Sprintf("#%d was merged.", bump.Number))
	}
	return at.out.CloseDraft(ctx, v, fmt.Sprintf("#%d was closed.", bump.Number))
}
