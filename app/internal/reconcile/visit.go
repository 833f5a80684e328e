package reconcile

// This file brings a task in line with its draft as that is now. Start at Reconciler.visit.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence/card"
	"autonom/evidence/memory"
	"autonom/loop/git"
)

// A visit is one look at a task on GitHub, under that task's lease.
type visit struct {
	*Reconciler
	site
	*task.View
	writers map[string]bool // who may push, as far as that was asked
}

// visit does whatever a task's draft asks for: commands, reviews, a person's push, CI.
func (r *Reconciler) visit(ctx context.Context, e *task.Event, runs task.Runs) error {
	v, err := r.beginVisit(ctx, e.Repo, runs)
	if err != nil {
		return err
	}
	if err := v.readReplies(ctx); err != nil {
		return err
	}
	if err := v.noteEnd(ctx); err != nil {
		return err
	}
	if err := v.followBranch(ctx); err != nil {
		return err
	}
	if e.Action == task.JobRerun {
		v.OrderAfterRerun(time.Now())
	}
	busy := !runs.Latest().Closed()
	v.Task.RevisitAfterRun = busy
	if !busy && v.WantsRun() {
		if err := v.refuseOrders(ctx); err != nil {
			return err
		}
		if v.WantsRun() {
			return v.queueNextRun(ctx)
		}
	}
	return r.Store.SaveTask(ctx, v.Task)
}

func (r *Reconciler) beginVisit(ctx context.Context, repo task.Repository, runs task.Runs) (v *visit, err error) {
	latest := runs.Latest()
	v = &visit{Reconciler: r, View: &task.View{Runs: runs}}
	if v.Task, err = r.Store.Task(ctx, latest.Task()); err != nil {
		return nil, err
	}
	if v.site, err = r.open(ctx, repo, gh.ToTalk); err != nil {
		return nil, err
	}
	if latest.Kind.HasSource() {
		if v.Issue, err = v.repo.Issue(ctx, latest.Issue.Number); err != nil {
			return nil, err
		}
	}
	v.Pull, err = v.repo.PullOf(ctx, v.Task)
	return v, err
}

// noteEnd cancels a run whose issue or draft is gone, closes the draft of a closed issue, and learns from a closed draft.
func (v *visit) noteEnd(ctx context.Context) error {
	end := v.NoteEnd(v.repo.Self)
	if end.CancelRun {
		if err := v.cancel(ctx, v.Runs.Latest()); err != nil {
			return err
		}
	}
	switch {
	case end.CloseDraft:
		return v.out.CloseDraft(ctx, v.View, fmt.Sprintf("#%d was closed.", v.Runs.Latest().Issue.Number))
	case end.Rejected && !v.policy.Forget:
		return v.learnWhyClosed(ctx)
	}
	return nil
}

// learnWhyClosed keeps the last words of a maintainer since the card was written.
func (v *visit) learnWhyClosed(ctx context.Context) error {
	rec := v.Runs.OnDraft().Record
	comments, err := v.repo.Comments(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(comments) {
		if c.Created.Before(rec.Started.Add(-time.Minute)) || len(command.Parse(c.Body)) > 0 {
			continue
		}
		allowed, err := v.mayCommand(ctx, c)
		if err != nil {
			return err
		}
		why := v.Redactor.String(command.Words(c.Body))
		if allowed && why != "" {
			return v.Store.Learn(ctx, v.Task.ID.Repo, memory.Closed(rec, why))
		}
	}
	return nil
}

// followBranch keeps the card and the check true of the branch and its CI, and orders the runs that those call for.
func (v *visit) followBranch(ctx context.Context) error {
	v.ForgetBranchOrders()
	shown := v.Runs.OnDraft()
	// A run that is being published may have moved the branch, and brings its own card.
	if !v.PullIsOpen() || shown == nil || v.Runs.Latest().State == task.Finished {
		return nil
	}
	tip, err := v.tip(ctx)
	if err != nil {
		return err
	}
	rec, moved := shown.Record, tip != v.Task.CardCommit()
	rec.Publication.MovedTo = ""
	if moved {
		rec.Publication.MovedTo = tip
	} else if rec.CI != nil {
		if rec.CI, _, err = v.CI.Read(ctx, v.repo, v.View, rec); err != nil {
			return err
		}
		rec.Conclude()
		v.Task.Repaired = v.Task.Repaired && (rec.CI.Red() || rec.CI.WasRed)
	}
	conflictsChanged, err := v.noteConflicts(ctx, rec)
	if err != nil {
		return err
	}
	// Once the pull request is ready, only this is worth an edit of its card.
	if conflictsChanged && !v.PullIsDraft() {
		if err := v.out.UpdateCard(ctx, v.View, rec); err != nil {
			return err
		}
	}
	if err := v.Store.Amend(ctx, shown, v.Task); err != nil {
		return err
	}
	// The check is the commit's, and a rule may rely on it, so it goes on when the pull request is ready.
	if err := v.out.UpdateCheck(ctx, v.View, rec); err != nil || !v.PullIsDraft() {
		return err
	}
	v.OrderForBranch(tip)
	if err := v.out.UpdateCard(ctx, v.View, rec); err != nil {
		return err
	}
	repairFailed := rec.CI.Red() && v.Task.Repaired && v.Runs.Latest() == shown
	if moved || !repairFailed {
		return nil
	}
	return v.out.Comment(ctx, v.Pull.Number, rec.ID+"/notice", card.Notice(rec))
}

// tip gives the branch's commit. The API may lag behind a push, so git has the last word on a change.
func (v *visit) tip(ctx context.Context) (string, error) {
	known := v.Task.CardCommit()
	if v.Pull.Head == known {
		return known, nil
	}
	tip, err := v.repo.FetchBranch(ctx, v.Task.Branch)
	if errors.Is(err, git.ErrNoRef) {
		return known, nil
	}
	return tip, err
}

// refuseOrders drops the waiting orders that would achieve nothing, and says why.
func (v *visit) refuseOrders(ctx context.Context) (err error) {
	var kept []task.Order
	for _, o := range v.Task.Waiting {
		refusal := v.Refusal(o, time.Now())
		if refusal == "" && o.Update {
			if refusal, err = v.whyNoUpdate(ctx); err != nil {
				return err
			}
		}
		if refusal == "" {
			kept = append(kept, o)
		} else if err := v.reply(ctx, v.Place(), v.Runs.Latest().ID, refusal); err != nil {
			return err
		}
	}
	v.Task.Waiting = kept
	return nil
}

// whyNoUpdate tries the merge of the base. It returns what to reply if there is none to make.
func (v *visit) whyNoUpdate(ctx context.Context) (string, error) {
	req := task.Request{Kind: v.Kind(), Round: task.Round{Continues: true, Update: true}}
	v.policy.Pin(&req)
	conflicts, err := v.repo.PinRound(ctx, &req, v.Task)
	switch {
	case len(conflicts) > 0:
		return task.Conflicting(req.Base.Name, conflicts), err
	case req.Round.Start == req.Round.Tip:
		return task.UpToDate(req.Base.Name), err
	}
	return "", err
}

// queueNextRun queues one run for all the waiting orders.
func (v *visit) queueNextRun(ctx context.Context) error {
	id := newRunID()
	req, repairs := v.TakeOrders(id, time.Now())
	req.Repo, req.Shadow = v.policy.Repo, v.policy.Shadow
	if repairs {
		_, red, err := v.CI.Read(ctx, v.repo, v.View, v.Runs.OnDraft().Record)
		if err != nil {
			return err
		}
		req.Round.RedCI = v.CI.Failures(ctx, v.repo, red)
	}
	v.Log.Info("run queued", "run", id, "repo", req.Repo.String(), "issue", req.Issue.Number, "trigger", req.Round.Trigger, "by", req.Round.By)
	return v.Store.AddRun(ctx, id, v.Runs.Latest().Cause, req, &v.Task)
}
