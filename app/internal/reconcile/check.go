package reconcile

// This file keeps a check on somebody else's pull request, and on its commit in a merge queue. Start at reconcileCheck.

import (
	"context"
	"strings"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
)

// passToCheck hands an event on to the task of a pull request's check, which has a lease of its own.
func (r *Reconciler) passToCheck(ctx context.Context, e *task.Event) error {
	if e.Check == nil || e.Action == task.CheckDue || r.NoChecks {
		return nil
	}
	return r.Store.Deliver(ctx, "check/"+e.Digest, e.ForCheck())
}

// isChecked reports whether a command on a pull request is for its check to answer.
func (r *Reconciler) isChecked(ctx context.Context, e *task.Event) (bool, error) {
	if e.Check == nil || r.NoChecks {
		return false, nil
	}
	runs, err := r.Store.Runs(ctx, e.ForCheck().Task())
	return e.Check.Asks || len(runs) > 0, err
}

// A checkVisit is one look at a pull request for its check. The View's Pull is that pull request.
type checkVisit struct {
	visit
	event *task.Event
	wish  task.Wish
	// owner is the pull request's task as a bump or as one of autonom's drafts. It has no runs if there is none.
	owner task.View
}

// reconcileCheck brings the check of a pull request in line with that pull request as it is now.
func (r *Reconciler) reconcileCheck(ctx context.Context, e *task.Event, runs task.Runs) error {
	switch {
	case r.NoChecks, len(runs) == 0 && !e.Check.MayStart():
		return nil
	case e.Check.Action == task.Dequeued && len(runs) > 0:
		return r.cancel(ctx, runs.Latest())
	case e.Check.Action == task.Dequeued:
		return nil
	}
	v, err := r.beginCheck(ctx, e, runs)
	switch {
	case err != nil:
		return err
	case e.Check.Action == task.Enqueued:
		err = v.checkQueued(ctx)
	case !v.Pull.Open && len(runs) > 0 && runs.Latest().Active():
		return r.cancel(ctx, runs.Latest())
	case !v.Pull.Open:
		return nil
	default:
		err = v.checkPull(ctx)
	}
	if err != nil {
		return err
	}
	// An earlier attempt may have stored its run, and failed before it could show it.
	if runs, err = r.Store.Runs(ctx, e.Task()); err != nil || len(runs) == 0 || runs.Latest().Shadow {
		return err
	}
	return v.out.ShowCheck(ctx, runs.Latest())
}

func (r *Reconciler) beginCheck(ctx context.Context, e *task.Event, runs task.Runs) (v *checkVisit, err error) {
	v = &checkVisit{visit: visit{Reconciler: r, View: &task.View{Runs: runs}}, event: e}
	v.Task.ID = e.Task()
	if len(runs) > 0 {
		if v.Task, err = r.Store.Task(ctx, e.Task()); err != nil {
			return nil, err
		}
	}
	if v.site, err = r.open(ctx, e.Repo, gh.ToTalk); err != nil {
		return nil, err
	}
	if v.Pull, err = v.repo.Pull(ctx, e.Check.Pull); err != nil {
		return nil, err
	}
	owner := task.ID{Repo: e.Repo.ID, Key: v.Pull.Number}
	if v.isOwn() {
		owner.Key = task.KeyOfBranch(v.Pull.Branch)
	}
	if v.owner.Runs, err = r.Store.Runs(ctx, owner); err != nil || len(v.owner.Runs) == 0 {
		return v, err
	}
	v.owner.Task, err = r.Store.Task(ctx, owner)
	return v, err
}

func (v *checkVisit) isOwn() bool {
	return v.Pull.Author == v.repo.Self && !v.Pull.Fork && task.KeyOfBranch(v.Pull.Branch) != 0
}

// ownerChecks reports whether the pull request's head gets its check from the task that opened it.
func (v *checkVisit) ownerChecks() bool {
	if !v.isOwn() || len(v.owner.Runs) == 0 {
		return false
	}
	return v.Pull.Draft || !v.owner.Runs.Latest().Closed() || v.owner.Task.CardCommit() == v.Pull.Head
}

func (v *checkVisit) checkPull(ctx context.Context) error {
	if v.ownerChecks() {
		return nil
	}
	if err := v.readWish(ctx); err != nil {
		return err
	}
	if err := v.readCommands(ctx); err != nil {
		return err
	}
	if len(v.Runs) == 0 && !v.wish.Standing && v.wish.By == "" {
		return nil
	}
	var req task.Request
	if err := v.repo.PinCheck(ctx, v.policy, v.Pull, &req); err != nil {
		return err
	}
	if !req.PlanCheck(v.Runs, v.wish) {
		return v.Store.SaveTask(ctx, v.Task)
	}
	return v.queueCheck(ctx, req)
}

// queueCheck queues a run in place of the one in progress, and stores with it which commands have been read.
func (v *checkVisit) queueCheck(ctx context.Context, req task.Request) error {
	if latest := v.Runs.Latest(); latest != nil && latest.Active() {
		if err := v.cancel(ctx, latest); err != nil {
			return err
		}
	}
	id := newRunID()
	v.Log.Info("check queued", "run", id, "repo", req.Repo.String(), "pull", req.Check.Pull, "commit", req.Check.Head, "by", req.Requester)
	return v.Store.AddRun(ctx, id, v.event.Digest, req, &v.Task)
}

// readWish finds what the config, the label and the event itself ask for.
func (v *checkVisit) readWish(ctx context.Context) error {
	e, latest, isBump := v.event, v.Runs.Latest(), v.policy.MakesBumps(v.Pull.Author)
	// On a bump, the label asks for its draft.
	labelled := v.Pull.Asks(v.policy.Label) && !isBump
	v.wish.Standing = v.policy.VerifyAll || labelled && latest != nil
	v.wish.ExamAllowed = v.policy.ExaminesFor(v.Pull.Author) && !isBump

	var by string
	switch {
	case latest != nil && (latest.Cause == e.Digest || latest.Active() && !latest.Cancelled):
	case e.Check.Action == task.Rerequested:
		by = e.Sender
	case e.Check.Action == task.Reopened && latest != nil && latest.Cancelled:
		v.wish.By = e.Sender // It was asked for before, and the check must not stay cancelled.
	case e.Check.Action == task.Labeled && labelled && strings.EqualFold(e.Label, v.policy.Label) && !e.ByBot:
		by = e.Sender
	case e.Check.Action == task.MaybeLabeled && labelled && latest == nil:
		label, err := v.repo.Labelling(ctx, v.Pull.Number, v.policy.Label)
		if err != nil || label.ByBot || label.At.Before(e.At) {
			return err
		}
		by = label.By
	}
	allowed, err := v.mayCommand(ctx, gh.Comment{Author: by})
	if allowed {
		v.wish.By = by
	}
	return err
}

// readCommands takes the new commands of people with write access. Anyone else's get no answer.
func (v *checkVisit) readCommands(ctx context.Context) error {
	if v.Pull.Comments == 0 {
		return nil
	}
	comments, err := v.repo.Comments(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	read := v.Task.LastComment[v.Pull.Number]
	for _, c := range comments {
		if c.ID <= read {
			continue
		}
		v.Task.LastComment = map[int]int64{v.Pull.Number: c.ID}
		for _, cmd := range command.Parse(c.Body) {
			if err := v.runIfAllowed(ctx, c, cmd); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *checkVisit) runIfAllowed(ctx context.Context, c gh.Comment, cmd command.Command) error {
	// What a bump's or a draft's task answers is not answered twice.
	shared := len(v.owner.Runs) > 0
	forCheck := cmd.Verb == command.Verify || len(v.Runs) > 0 && !cmd.Plain && (!shared || cmd.Verb == command.Accept)
	if !forCheck {
		return nil
	}
	allowed, err := v.mayCommand(ctx, c)
	if !allowed {
		return err
	}
	v.out.AcknowledgeComment(ctx, c)
	if cmd.Verb == command.Verify {
		v.wish.By, v.wish.Command, v.wish.Exam = c.Author, true, cmd.Exam
		return nil
	}
	latest := v.Runs.Latest()
	effect := v.ApplyToCheck(task.Said{Command: cmd, By: c.Author, At: c.Created})
	switch {
	case effect.CancelRun:
		return v.cancel(ctx, latest)
	case len(effect.Accept) > 0:
		return v.acceptOn(ctx, latest, effect.Accept, c.Author)
	case effect.Reply == "" || shared:
		return nil
	}
	return v.reply(ctx, v.Pull.Number, latest.ID, effect.Reply)
}

// checkQueued judges a merge queue's commit, if its pull request has a check of ours.
func (v *checkVisit) checkQueued(ctx context.Context) error {
	hint := v.event.Check
	checked, err := v.Store.Runs(ctx, task.ID{Repo: v.Task.ID.Repo, Key: task.KeyOfCheck(hint.Pull)})
	wanted := v.policy.VerifyAll || v.isOwn() || len(checked) > 0
	if err != nil || !wanted || len(v.Runs) > 0 {
		return err
	}
	req := task.Request{Kind: task.ForQueue, Issue: task.Issue{Number: hint.Pull, Title: v.Pull.Title}}
	v.policy.Pin(&req)
	req.Base = evidence.Revision{Name: hint.Branch, Commit: hint.Base}
	req.Check = task.CheckOf(v.Pull)
	req.Check.Head = hint.Head
	req.Round.Number = 1
	switch last, draft := checked.Latest(), v.owner.Runs.OnDraft(); {
	case last != nil && last.Closed() && last.Check.Head == v.Pull.Head:
		req.Check.Reviewed = last.ID
	case draft != nil && v.isOwn() && v.owner.Task.CardCommit() == v.Pull.Head:
		req.Check.Reviewed = draft.ID
	}
	return v.queueCheck(ctx, req)
}
