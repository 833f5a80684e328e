package action

// This file ends the runs whose commits did not come with the state, as when they were too large for it.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/checkpoint"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/git"
)

var lostWork = evidence.Problem{
	What: "The job that was running this was cancelled or timed out, and its work could not be saved.",
	Next: "Check the workflow's `timeout-minutes` against `limits.time`, then " + task.ReplyRetry + ".",
}

// endLostRuns gives such runs a card that says so, with what they had spent.
func (h *host) endLostRuns(ctx context.Context, unclosed task.Runs) error {
	for _, run := range unclosed {
		if run.Record == nil {
			continue
		}
		lost, err := h.isLost(ctx, run)
		if err != nil {
			return fmt.Errorf("looking for the work of run %s: %w", run.ID, err)
		}
		if !lost {
			continue
		}
		spent := run.Record.Spend
		run.Record = nil
		run.Record = run.EndAsSaved(evidence.StopEnvironment, &lostWork, time.Now())
		run.Record.Spend, run.Record.Round.Start = spent, run.Round.Tip
		if err := h.worker.Store.Rewrite(ctx, run); err != nil {
			return err
		}
	}
	return nil
}

// isLost reports whether a run needs a commit that is nowhere. If its work was pushed, it makes the record about that commit.
func (h *host) isLost(ctx context.Context, run *task.Run) (bool, error) {
	db, rec := h.worker.Store, run.Record
	keeper, err := checkpoint.Restore(ctx, db, h.repos, run)
	if err != nil {
		return false, err
	}
	missing := func(commit string) bool { return commit != "" && !keeper.Has(ctx, commit) }
	if run.State == task.Running {
		lostCycle := func(c evidence.Cycle) bool { return !c.Unfinished && !c.Held && missing(c.Commit) }
		return missing(rec.Commit) || missing(rec.Round.Start) || slices.ContainsFunc(rec.Cycles, lostCycle), nil
	}
	if !missing(rec.Commit) {
		return false, nil
	}
	push, err := db.Write(ctx, run.ID+"/push")
	if err != nil {
		return false, err
	}
	if _, commit, _ := strings.Cut(push.Detail, " "); commit != "" {
		rec.Commit = commit
	}
	_, err = h.repo.Fetch(ctx, rec.Commit)
	if errors.Is(err, git.ErrNoRef) {
		return true, nil
	}
	if err != nil {
		return false, err
	}
	return false, db.Rewrite(ctx, run)
}
