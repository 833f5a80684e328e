package app

// This file ends the runs that the loop could not end itself.

import (
	"fmt"
	"time"

	"autonom/app/internal/store"
	"autonom/evidence"
)

var (
	crashProblem = evidence.Problem{
		What: fmt.Sprintf("autonom crashed %d times during this run. This card shows what had been saved by then.", maxCrashes),
		Next: "Ask the operator of the autonom server to read its log, then " + relabel + ".",
	}
	unpreparedProblem = evidence.Problem{
		What: "The repository could not be fetched.",
		Next: crashProblem.Next,
	}
	emptyProblem = evidence.Problem{
		What: "The default branch has no commit to start from.",
		Next: "Push a first commit, then " + relabel + ".",
	}
)

// blocked gives a run's last saved record, or a new one, a final verdict.
func blocked(run *store.Run, problem evidence.Problem) *evidence.Record {
	return salvage(run, evidence.StopEnvironment, &problem)
}

// salvage ends a run as it was last saved. Whatever was spent stays in it, and so does its best checkpoint.
func salvage(run *store.Run, reason evidence.StopReason, problem *evidence.Problem) *evidence.Record {
	now := time.Now()
	rec := evidence.Record{
		Version: evidence.Version, ID: run.ID, Base: run.Base, Started: now,
		Source: sourceOf(run), Round: run.Round.Round,
		Permission: evidence.Permission{Sandboxed: true}, // nothing ran outside a sandbox
	}
	if run.Record != nil {
		rec = *run.Record
	}
	rec.Ended, rec.StopReason, rec.Problem = now, reason, problem
	rec.Conclude()
	return &rec
}

// withEarlierWork gives a resumed run that has ended before it caught up, the checkpoint that it had saved.
func withEarlierWork(saved, rec *evidence.Record) *evidence.Record {
	if saved == nil || saved.Kept == 0 || rec.Kept > 0 || rec.Verdict == "" || rec.StopReason == evidence.StopDone || len(rec.Cycles) >= len(saved.Cycles) {
		return rec
	}
	whole := *saved
	whole.Started, whole.Ended, whole.Spend, whole.Resumed = rec.Started, rec.Ended, rec.Spend, rec.Resumed
	whole.StopReason, whole.Problem = rec.StopReason, rec.Problem
	whole.Conclude()
	return &whole
}
