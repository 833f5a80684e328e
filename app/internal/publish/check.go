package publish

// This file publishes the check of somebody else's change. It writes a check run, and nothing else.

import (
	"context"
	"strconv"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/annotate"
)

func (w *writer) ShowCheck(ctx context.Context, run *task.Run) error {
	switch {
	case run.Active():
		check := checkOf(run)
		check.Title, check.Summary = "Checking", "autonom is running the checks on this commit and on its base."
		return w.setCheck(ctx, run.Task(), check)
	case run.Closed():
		return w.showResult(ctx, run)
	}
	return nil // It is about to be handed over.
}

func checkOf(run *task.Run) gh.Check {
	check := gh.Check{Commit: run.Check.Head, URL: run.Check.URL}
	if run.Kind == task.ForPull {
		check.ExternalID = strconv.Itoa(run.Check.Pull)
	}
	return check
}

func (w *writer) showResult(ctx context.Context, run *task.Run) error {
	check := checkOf(run)
	check.Conclusion, check.Title = task.CheckResult(run.Record)
	check.Summary = w.Render(run.Record)
	if check.Conclusion != "cancelled" {
		check.Annotations = annotate.List(run.Record)
	}
	return w.setCheck(ctx, run.Task(), check)
}

// toCheck shows a finished run in its commit's check, with what people have accepted.
func (h *handover) toCheck(ctx context.Context) (err error) {
	if h.try.Crashing { // Nothing more is read of the record, in case that is what crashes.
		spent := h.rec.Spend
		h.run.Record = nil
		h.rec = h.run.EndAsSaved(evidence.StopEnvironment, &task.Crashing, time.Now())
		h.rec.Spend, h.run.Record = spent, h.rec
	}
	h.rec.Publication.Kind = evidence.Checked
	for _, later := range h.Runs[h.run.Number:] {
		if later.Check.Head == h.run.Check.Head { // The check is that run's now.
			return nil
		}
	}
	if h.repo, err = h.Repos.Open(ctx, h.run.Repo, gh.ToTalk); err != nil {
		return err
	}
	if _, err := h.repo.Repository(ctx); err != nil { // It may have been renamed.
		return err
	}
	if h.run.Check.Reviewed != "" {
		reviewed, err := h.Store.Run(ctx, h.run.Check.Reviewed)
		if err != nil {
			return err
		}
		task.AcceptAsOn(reviewed.Record, h.rec)
	}
	if err := h.applyAccepted(ctx); err != nil {
		return err
	}
	return h.showResult(ctx, h.run)
}
