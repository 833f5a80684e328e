package reconcile

// This file starts and withdraws the task of an issue.

import (
	"context"
	"fmt"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
)

// maxAcknowledged is how many of a repository's waiting runs get a reaction.
// A flood of labels would otherwise use up the writes that GitHub allows all repositories of an installation.
const maxAcknowledged = 20

// labeled starts a run if the label is ours and came from someone who may push.
func (r *Reconciler) labeled(ctx context.Context, e *task.Event, runs task.Runs) error {
	if e.ByBot || e.Repeats(runs.Latest()) {
		return nil
	}
	at, err := r.open(ctx, e.Repo, gh.ToReply)
	if err != nil {
		return err
	}
	approved, err := r.approves(ctx, at, e)
	if !approved {
		return err
	}
	return r.startIssue(ctx, at, e, runs)
}

// approves reports whether a labelling asks for a run. It tells someone who may not ask who can.
func (r *Reconciler) approves(ctx context.Context, at site, e *task.Event) (bool, error) {
	label := at.policy.Label
	if !strings.EqualFold(e.Label, label) {
		return false, nil
	}
	now, err := at.repo.Issue(ctx, e.Issue.Number)
	if err != nil || !now.Asks(label) {
		return false, err
	}
	allowed, err := at.repo.CanWrite(ctx, e.Sender)
	if err != nil || allowed {
		return allowed, err
	}
	r.Log.Info("the label came from someone without write access", "repo", e.Repo.String(), "issue", e.Issue.Number, "sender", e.Sender)
	return false, at.out.Comment(ctx, e.Issue.Number, "denied/"+e.Subject(), task.LabelDenied(label))
}

func (r *Reconciler) startIssue(ctx context.Context, at site, e *task.Event, runs task.Runs) error {
	req := task.Request{Kind: task.ForIssue, Issue: e.Issue, Requester: e.Sender, Round: runs.NextRound(evidence.ByLabel)}
	at.policy.Pin(&req)
	queued, err := r.Store.Queued(ctx, req.Repo.ID)
	if err != nil {
		return err
	}
	// The reaction comes first: GitHub takes it twice as once, and once the run is stored its event is a repeat.
	if queued < maxAcknowledged {
		at.out.AcknowledgeIssue(ctx, e.Issue.Number)
	}
	return r.queueRun(ctx, e.Digest, req, runs)
}

// maybeLabeled starts the run for a label whose event never came. e.Sender is the issue's author.
func (r *Reconciler) maybeLabeled(ctx context.Context, e *task.Event, runs task.Runs) error {
	repo, err := r.Repos.Open(ctx, e.Repo, gh.ToReply)
	if err != nil {
		return err
	}
	label, err := repo.Labelling(ctx, e.Issue.Number, e.Label)
	if err != nil || label.ByBot || label.At.Before(e.At) {
		return err
	}
	found := &task.Event{Action: task.Labeled, Repo: e.Repo, Label: e.Label, Sender: label.By, Digest: task.FoundBySweep}
	found.Issue.Updated = label.At
	if found.Repeats(runs.Latest()) {
		return nil
	}
	now, err := repo.Issue(ctx, e.Issue.Number)
	if err != nil || now.Number == 0 {
		return err
	}
	found.Issue = now
	found.Issue.Updated = label.At
	at, err := r.readRules(ctx, repo)
	if err != nil {
		return err
	}
	approved, err := r.approves(ctx, at, found)
	if !approved {
		return err
	}
	// Only the event holds the text that was approved. If the issue has changed since, its author may have rewritten it.
	if now.Updated.After(label.At.Add(task.SameMoment)) {
		trusted, err := repo.CanWrite(ctx, e.Sender)
		if err != nil {
			return err
		}
		if !trusted {
			return at.out.Comment(ctx, now.Number, fmt.Sprint("unapproved/", e.Subject(), "/", label.At.Unix()), task.LabelOutdated(at.policy.Label))
		}
	}
	return r.startIssue(ctx, at, found, runs)
}

// unlabeled notes that the label which started a run is gone, and has a run in progress looked at.
func (r *Reconciler) unlabeled(ctx context.Context, e *task.Event, runs task.Runs) error {
	run := runs.Latest()
	if !strings.EqualFold(e.Label, run.Label) {
		return nil
	}
	if err := r.Store.Unlabel(ctx, run.ID); err != nil || !run.Active() {
		return err
	}
	return r.visit(ctx, e, runs)
}
