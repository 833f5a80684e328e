package app

import (
	"cmp"
	"context"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/card"
)

// toDraft pushes the run's tree and puts its card in the task's draft. If the card
// belongs on the issue it leaves Publication.Kind alone, and may say why.
func (h *handover) toDraft(ctx context.Context) (*evidence.Problem, error) {
	if h.run.Base.Commit == "" {
		return nil, nil
	}
	files, err := h.repo.Diff(ctx, h.run.Base.Commit, cmp.Or(h.rec.Commit, h.run.Origin()))
	if err != nil {
		return nil, err
	}
	switch {
	case touchesWorkflows(files) && h.changes:
		return &workflowProblem, h.retireOutdated(ctx)
	case touchesWorkflows(files):
		return nil, h.retireOutdated(ctx) // an everyday bump of an action, with nothing to push
	case !h.changes && h.run.CommentUnchanged:
		return nil, h.retireOutdated(ctx)
	}
	now, err := h.look(ctx)
	if err != nil {
		return h.problemOf("The branch could not be read.", err)
	}
	if problem := personsState(h.task, now, h.run.Issue.Updated); problem != nil {
		h.task.Yielded = true
		return problem, nil
	}
	if !h.changes && h.task.HasWork && h.task.Versions == versionsOf(&h.run.Request) && now.openPull() {
		return &keptWorkProblem, nil
	}
	if err := h.push(ctx); err != nil {
		return h.problemOf("The push to `"+h.task.Branch+"` did not go through.", err)
	}
	if now.openPull() {
		// A person may have written in the description while the push went on.
		now.pull, err = h.session.LatestPull(ctx, h.task.Branch)
	}
	if err == nil {
		err = h.writeDraft(ctx, now.pull)
	}
	return h.problemOf("GitHub refused the draft pull request. The work is on `"+h.task.Branch+"`.", err)
}

// writeDraft puts the card in the branch's open pull request, or else opens one.
func (h *handover) writeDraft(ctx context.Context, pull *gh.Pull) error {
	if _, err := h.store.Intend(ctx, h.run.ID+"/draft", h.task.Branch); err != nil {
		return err
	}
	shown := *h.rec
	shown.Publication.Kind = evidence.Draft
	title := card.Title(&shown)
	var err error
	if pull != nil && pull.Open {
		h.pull = pull.Number
		var rename string
		if h.run.Bump != nil && pull.Title == h.task.Title { // no person has changed it
			rename = title
		}
		err = h.session.SetText(ctx, pull.Number, rename, card.Splice(pull.Body, card.Render(&shown)))
	} else {
		h.pull, err = h.session.OpenDraft(ctx, h.task.Branch, h.run.Base.Name, title, card.Render(&shown))
	}
	if err == nil {
		*h.rec, h.task.Title = shown, title
	}
	return err
}
