package app

import (
	"context"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/card"
)

// toDraft pushes the run's tree and puts its card in the task's draft. If the card
// belongs on the issue it leaves Publication.Kind alone, and may say why.
func (h *handover) toDraft(ctx context.Context) (*evidence.Problem, error) {
	var files []evidence.FileChange
	if h.rec.Commit != "" {
		var err error
		if files, err = h.repo.Diff(ctx, h.run.Base.Commit, h.rec.Commit); err != nil {
			return nil, err
		}
	}
	h.changes = len(files) > 0
	switch {
	case h.run.Base.Commit == "":
		return nil, nil
	case touchesWorkflows(files):
		return &workflowProblem, nil
	case !h.changes && h.run.CommentUnchanged:
		return nil, nil
	}
	now, err := h.look(ctx)
	if err != nil {
		return h.problemOf("The branch could not be read.", err)
	}
	if problem := personsState(h.task, now, h.run.Issue.Updated); problem != nil {
		h.task.Yielded = true
		return problem, nil
	}
	if !h.changes && h.task.HasWork && now.openPull() {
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
	var err error
	if pull != nil && pull.Open {
		h.pull = pull.Number
		err = h.session.SetBody(ctx, pull.Number, card.Splice(pull.Body, card.Render(&shown)))
	} else {
		h.pull, err = h.session.OpenDraft(ctx, h.task.Branch, h.run.Base.Name, card.Title(&shown), card.Render(&shown))
	}
	if err == nil {
		*h.rec = shown
	}
	return err
}
