package app

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
)

// toDraft pushes the run's tree and puts its card in the task's draft. If the card
// belongs in a comment it leaves Publication.Kind alone, and may say why.
func (h *handover) toDraft(ctx context.Context) (*evidence.Problem, error) {
	if h.run.Base.Commit == "" {
		return nil, nil
	}
	workflows, err := h.changesWorkflows(ctx)
	switch continued := h.run.Round.Tip != ""; {
	case err != nil:
		return nil, err
	case workflows && h.changes:
		return &workflowProblem, h.retireOutdated(ctx)
	case workflows && !continued:
		return nil, h.retireOutdated(ctx) // an everyday bump of an action, with nothing to push
	case !h.changes && h.run.CommentUnchanged && !continued && h.run.Name == "":
		return nil, h.retireOutdated(ctx)
	}
	now, err := h.look(ctx)
	if err != nil {
		return h.problemOf("The branch could not be read.", err)
	}
	h.pull = now.pull
	// A run that built on the branch and added nothing has only its card to write.
	pushes := h.rec.Publication.Pushed == 0 && (!now.continued || h.changes || h.run.Round.Start != h.run.Round.Tip)
	if !pushes { // the card of a branch that has moved on goes stale at once
		h.task.Hinted, now.expected = h.task.Hinted || now.tip != cmp.Or(h.rec.Commit, now.expected), cmp.Or(now.tip, now.expected)
	}
	if problem := personsState(h.task, now, &h.run.Request); problem != nil {
		h.task.Yielded, h.task.Hinted = true, true
		return problem, nil
	}
	empty := h.rec.Commit == "" || !now.continued && !h.changes
	if empty && h.rec.Publication.Pushed == 0 && h.task.HasWork && h.task.Versions == versionsOf(&h.run.Request) && now.openPull() && !h.run.Round.ProofOnly {
		return &keptWorkProblem, nil
	}
	if pushes {
		if err := h.push(ctx, now.expected); err != nil {
			return h.problemOf("The push to `"+h.task.Branch+"` did not go through.", err)
		}
	} else if h.rec.Publication.Pushed == 0 {
		h.rec.Branch, h.task.Tip = h.task.Branch, h.run.Round.Tip
	}
	if h.rec.Bump != nil && !h.task.HasWork && !h.task.Shared {
		h.rec.Bump.Commit = h.rec.Commit // it holds the bump's tree, and is no repair
	}
	if now.openPull() {
		// A person may have written in the description while the push went on.
		h.pull, err = h.session.LatestPull(ctx, h.task.Branch)
	}
	if err == nil {
		err = h.writeDraft(ctx)
	}
	problem, err := h.problemOf("GitHub refused the draft pull request. The work is on `"+h.task.Branch+"`.", err)
	if problem != nil {
		problem.Next = "Read GitHub's answer in the log, and change the rule or permission that it names."
		if strings.Contains(problem.Log, "Actions is not permitted") {
			problem.Next = `Under Settings → Actions → General, turn on "Allow GitHub Actions to create and approve pull requests".`
		}
		problem.Next += " Then reply `/autonom continue`, which keeps the work."
	}
	return problem, err
}

// changesWorkflows reports whether the result has a workflow file that is neither the base's nor the branch's.
func (h *handover) changesWorkflows(ctx context.Context) (bool, error) {
	result := cmp.Or(h.rec.Commit, h.origin())
	files, err := h.repo.Diff(ctx, h.run.Base.Commit, result)
	if err != nil || !touchesWorkflows(files) || h.run.Round.Tip == "" {
		return touchesWorkflows(files), err
	}
	own, err := h.repo.Diff(ctx, h.origin(), result)
	return touchesWorkflows(slices.DeleteFunc(own, func(f evidence.FileChange) bool {
		return !slices.ContainsFunc(files, func(other evidence.FileChange) bool { return other.Path == f.Path })
	})), err
}

// writeDraft puts the card in the branch's open pull request, or else opens one.
func (h *handover) writeDraft(ctx context.Context) error {
	if _, err := h.store.Intend(ctx, h.run.ID+"/draft", h.task.Branch); err != nil {
		return err
	}
	shown := *h.rec
	shown.Publication.Kind = evidence.Draft
	if err := h.addCI(ctx, &shown); err != nil {
		return err
	}
	if h.open() && h.rec.Publication.Pushed == 0 && h.pull.Head != h.task.Tip {
		shown.Publication.MovedTo = h.pull.Head
	}
	title := card.Title(&shown)
	var err error
	if h.open() {
		var rename string
		if h.run.Bump != nil && h.pull.Title == h.task.Title { // no person has changed it
			rename = title
		}
		err = h.session.SetText(ctx, h.pull.Number, rename, card.Splice(h.pull.Body, h.card(&shown)))
	} else {
		h.pull, err = h.session.OpenDraft(ctx, h.task.Branch, h.run.Base.Name, title, h.card(&shown))
	}
	if err == nil {
		*h.rec, h.task.Title = shown, title
		h.task.Drafted(h.pull.Number, time.Now())
	}
	return err
}

// addCI gives a record its row for the repository's CI. For a commit that was there before, that may be red already.
func (h *handover) addCI(ctx context.Context, rec *evidence.Record) (err error) {
	switch earlier := h.runs.OnDraft(); {
	case rec.Commit == "":
	case rec.Publication.Pushed > 0 && (rec.Permission.HeldCI || !h.github.StartsCI()):
		rec.CI = &evidence.CI{State: evidence.CINotRun, WasRed: h.wasRed()}
		rec.Conclude()
	case rec.Publication.Pushed > 0:
		rec.CI, err = &evidence.CI{State: evidence.CIPending, WasRed: h.wasRed()}, h.lookAgain(ctx)
	default:
		if rec.Permission.HeldCI = false; earlier != nil && earlier.Record.Commit == rec.Commit {
			rec.Permission.HeldCI, rec.Permission.ReleasedBy = earlier.Record.Permission.HeldCI, earlier.Record.Permission.ReleasedBy
		} else {
			h.task.Pushed = time.Now()
		}
		rec.CI, _, err = h.readCI(ctx, rec)
		rec.Conclude()
		h.task.Hinted = h.task.Hinted || rec.CI.Red()
	}
	return err
}
