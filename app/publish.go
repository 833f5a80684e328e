package app

import (
	"context"
	"errors"
	"fmt"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/git"
)

// maxWithheld bounds the diff that a card shows for work that was not pushed.
const maxWithheld = 30_000

// A handover is one attempt to publish one run. It fills in rec and task as it goes.
type handover struct {
	*App
	run     *store.Run
	rec     *evidence.Record
	task    store.Task
	attempt int

	session *gh.Session
	repo    *git.Mirror
	changes bool // the run changes some file, beyond what a bump does
	pull    int  // the draft, once the card is in it
}

// publish shows a finished run on GitHub and closes it. It never runs anything again.
func (a *App) publish(ctx context.Context, job store.PublishJob, attempt int) error {
	run, err := a.store.Run(ctx, job.Run)
	if err != nil || run.State != store.Finished {
		return err
	}
	h := &handover{App: a, run: run, rec: run.Record, attempt: attempt}
	if h.task, err = a.store.Task(ctx, run.Task()); err != nil {
		return err
	}
	h.rec.Branch = "" // until something is pushed
	h.completeBump()
	if run.Shadow {
		h.rec.Publication.Kind = evidence.Shadowed
	} else if err := h.show(ctx); err != nil {
		if !gh.Refused(err) && attempt < maxAttempts {
			return fmt.Errorf("publishing run %s: %w", run.ID, err)
		}
		// Closing the run even so lets the issue have another.
		a.log.Error("giving up on publishing", "run", run.ID, "error", err)
		h.rec.Publication.Problem = h.refusal("GitHub did not take the card.", gh.Reason(err))
	}
	if err := a.store.CloseRun(ctx, run, h.rec, h.task); err != nil {
		return err
	}
	a.metrics.publications.WithLabelValues(string(h.rec.Publication.Kind)).Inc()
	a.log.Info("run closed", "run", run.ID, "repo", run.Repo.String(), "issue", run.Issue.Number, "card", h.rec.Publication.Kind)
	return nil
}

// show puts the card in the task's draft if it can, and otherwise on the issue.
func (h *handover) show(ctx context.Context) (err error) {
	var problem *evidence.Problem
	h.rec.Publication.Kind = evidence.Commented
	if h.repo, err = h.mirror(ctx, h.run.Repo); err != nil {
		return err
	}
	if h.rec.Commit != "" {
		files, err := h.repo.Diff(ctx, h.run.Origin(), h.rec.Commit)
		if err != nil {
			return err
		}
		h.changes = len(files) > 0
	}
	lesser, readSource := gh.ToReply, h.readIssue
	if h.run.Bump != nil {
		lesser, readSource = gh.ToFollow, h.readBump
	}
	if h.session, err = h.github.Open(ctx, h.run.Repo, gh.ToPublish); gh.Refused(err) {
		problem = h.refusal("The App may not push or open pull requests here.", gh.Reason(err))
		h.session, err = h.github.Open(ctx, h.run.Repo, lesser)
	}
	if err != nil {
		return err
	}
	if wanted, err := readSource(ctx); err != nil || !wanted {
		h.rec.Publication.Kind = evidence.Shadowed
		return err
	}
	if problem == nil {
		if problem, err = h.toDraft(ctx); err != nil {
			return err
		}
	}
	if h.rec.Publication.Kind != evidence.Draft {
		return h.toComment(ctx, problem)
	}
	if h.run.Bump != nil {
		if err := h.tellBump(ctx, fmt.Sprintf("autonom's card for this bump is in draft #%d.", h.pull)); err != nil {
			return err
		}
	}
	if notice := card.Notice(h.rec); notice != "" {
		err = h.commentOnce(ctx, h.session, h.pull, h.run.ID+"/notice", notice)
	}
	return err
}

// readIssue notes whether the issue was edited. An issue always wants its card.
func (h *handover) readIssue(ctx context.Context) (wanted bool, err error) {
	issue, err := h.session.Issue(ctx, h.run.Issue.Number)
	if err != nil {
		return false, err
	}
	h.rec.Source.Edited = issue.Title != h.run.Issue.Title || issue.Body != h.run.Issue.Body
	return true, nil
}

// toComment puts the card on the issue or the bump, with the diff of any work that is on no branch.
func (h *handover) toComment(ctx context.Context, problem *evidence.Problem) error {
	rec := h.rec
	rec.Publication.Problem = h.reworded(problem)
	if h.changes && rec.Publication.Pushed == 0 && rec.Permission.Withheld == "" {
		patch, err := h.repo.Patch(ctx, h.run.Origin(), rec.Commit, maxWithheld)
		if err != nil {
			return err
		}
		rec.Permission.Withheld = h.redactor.String(patch)
	}
	if h.run.Bump != nil {
		return h.tellBump(ctx, card.Render(rec))
	}
	return h.commentOnce(ctx, h.session, h.run.Issue.Number, h.run.ID+"/card", card.Render(rec))
}

// problemOf turns an error that trying again will not cure into a problem for the card.
// It returns any other error as it is.
func (h *handover) problemOf(what string, err error) (*evidence.Problem, error) {
	if rejected, ok := errors.AsType[*git.RejectedError](err); ok {
		return h.refusal(what, rejected.Output), nil
	}
	if gh.Refused(err) || (h.attempt >= gitAttempts && errors.Is(err, errGit)) {
		return h.refusal(what, gh.Reason(err)), nil
	}
	return nil, err
}

func (h *handover) refusal(what, log string) *evidence.Problem {
	return &evidence.Problem{
		What: what,
		Next: "Read GitHub's answer in the log. Check the App's permissions and the repository's rules, then " + relabel + ".",
		Log:  h.redactor.String(log),
	}
}
