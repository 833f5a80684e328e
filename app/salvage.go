package app

// This file ends the runs that the loop could not end itself.

import (
	"context"
	"time"

	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/card"
)

var (
	shutdownProblem = evidence.Problem{
		What: "The autonom server was stopped during this run.",
		Next: "Once it is back, " + relabel + ".",
	}
	crashProblem = evidence.Problem{
		What: "The autonom server went down during this run. This card shows what had been saved by then.",
		Next: "To start over, " + relabel + ".",
	}
	unpreparedProblem = evidence.Problem{
		What: "The default branch could not be fetched.",
		Next: "Ask the operator of the autonom server to read its log, then " + relabel + ".",
	}
	emptyProblem = evidence.Problem{
		What: "The default branch has no commit to start from.",
		Next: "Push a first commit, then " + relabel + ".",
	}
)

// blocked gives a run's last saved record, or a new one, a final verdict and no commit.
// Whatever was spent stays in it.
func blocked(run *store.Run, problem evidence.Problem) *evidence.Record {
	now := time.Now()
	rec := evidence.Record{
		Version: evidence.Version, ID: run.ID, Base: run.Base, Started: now,
		Source:     sourceOf(run),
		Permission: evidence.Permission{Sandboxed: true}, // nothing ran outside a sandbox
	}
	if run.Record != nil {
		rec = *run.Record
	}
	rec.Commit, rec.Ended = "", now
	rec.StopReason, rec.Problem = evidence.StopEnvironment, &problem
	rec.Verdict = evidence.Judge(&rec)
	return &rec
}

// salvage ends a run that a crash interrupted, with its last kept checkpoint if there is one.
func (a *App) salvage(ctx context.Context, run *store.Run) *evidence.Record {
	if saved := run.Record; saved != nil && saved.Verdict != "" {
		return saved // the loop had finished
	}
	rec := blocked(run, crashProblem)
	if err := a.commitCheckpoint(ctx, run, rec); err != nil {
		a.log.Error("an interrupted run is handed over without its work", "run", run.ID, "error", err)
		rec.Tree, rec.Kept, rec.Judgement = "", 0, evidence.Judgement{}
	}
	return rec
}

func (a *App) commitCheckpoint(ctx context.Context, run *store.Run, rec *evidence.Record) error {
	mirror, err := a.mirror(ctx, run.Repo)
	if err != nil {
		return err
	}
	author, err := a.author(ctx)
	if err != nil {
		return err
	}
	rev := run.Base.Commit
	for _, cycle := range rec.Cycles {
		if cycle.Number == rec.Kept {
			rev = cycle.Tree
		}
	}
	tree, err := mirror.Tree(ctx, rev)
	if err != nil {
		return err
	}
	defer tree.Close()
	if rec.Tree != tree.ID {
		rec.Tree, rec.Judgement = tree.ID, evidence.Judgement{} // evidence belongs to one tree
	}
	if rec.Impact.Files, err = mirror.Diff(ctx, run.Base.Commit, tree.ID); err != nil {
		return err
	}
	rec.Commit, err = mirror.Commit(ctx, tree.ID, []string{run.Base.Commit}, card.CommitMessage(rec), author)
	return err
}
