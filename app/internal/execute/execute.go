// Package execute takes a stored run through the loop, and saves it after every step. It writes nothing to GitHub.
package execute

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"time"

	"autonom/app/internal/checkpoint"
	"autonom/app/internal/metrics"
	"autonom/app/internal/remote"
	"autonom/app/internal/retry"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/memory"
	"autonom/evidence/redact"
	"autonom/loop"
	"autonom/loop/config"
)

// An Executor does the runs of one process.
type Executor struct {
	Store    *store.Store
	Repos    remote.Opener
	Runner   *loop.Runner
	Active   *Active
	Redactor *redact.Redactor
	Metrics  *metrics.Metrics
	Log      *slog.Logger

	// Persist makes sure that what has been stored outlasts this process.
	Persist func(context.Context) error
	// ShowProgress shows how a run stands, until stop is called.
	ShowProgress func(ctx context.Context, id string) (stop func())
	// Draining reports whether the process takes no more runs.
	Draining func() bool
	// DailyCostUSD bounds the model spend of all repositories in a UTC day, unless it is 0.
	DailyCostUSD float64
	// PublicState is set when whoever can read the repository can read the database.
	PublicState bool
	// NoModel is set when Runner has no builder, for want of a key.
	NoModel bool
}

// Run takes a run to its final record, from wherever an earlier attempt left it.
func (x *Executor) Run(ctx context.Context, id string, try retry.Attempt) error {
	waiting, err := x.Store.Waiting(ctx, id)
	if err != nil {
		return err
	}
	if waiting {
		return retry.ErrLater
	}
	return x.Store.Holding(ctx, "run/"+id, func(ctx context.Context) error {
		// Entering comes before reading, so that a cancellation shows in one or the other.
		runCtx, leave := x.Active.enter(ctx, id)
		defer leave()
		ctx = context.WithoutCancel(ctx) // What was spent is stored, however the run ends.
		run, err := x.Store.Run(ctx, id)
		if err != nil || !run.Active() {
			return err
		}
		rec, err := x.finalRecord(runCtx, run, try)
		if err != nil {
			return err
		}
		return x.finish(ctx, run, rec)
	})
}

func (x *Executor) finalRecord(runCtx context.Context, run *task.Run, try retry.Attempt) (*evidence.Record, error) {
	tooEarly := !run.Cancelled && time.Now().Before(run.Bump.NotBefore)
	switch {
	case x.Draining() || tooEarly:
		return nil, retry.ErrLater
	case run.Record != nil && run.Record.Verdict != "": // The loop had finished.
		return run.Record, nil
	case try.Crashing:
		return blocked(run, task.Crashing), nil
	case run.Cancelled && run.Record != nil:
		return run.EndAsSaved(evidence.StopCancelled, nil, time.Now()), nil
	case run.Cancelled:
		x.Active.Cancel(run.ID)
	}
	rec, err := x.build(runCtx, run)
	if try.Hopeless(err) {
		x.Log.Error("a run could not start", "run", run.ID, "error", err)
		return blocked(run, task.NotFetched), nil
	}
	return rec, err
}

func blocked(run *task.Run, problem evidence.Problem) *evidence.Record {
	return run.EndAsSaved(evidence.StopEnvironment, &problem, time.Now())
}

// build hands a run to the loop. It fails with retry.ErrLater if that was interrupted.
func (x *Executor) build(runCtx context.Context, run *task.Run) (*evidence.Record, error) {
	ctx := context.WithoutCancel(runCtx)
	job, keeper, err := x.prepare(runCtx, run)
	switch {
	case interrupted(runCtx):
		return nil, retry.ErrLater
	case err != nil:
		return nil, err
	case run.Base.Commit == "":
		return blocked(run, *cmp.Or(run.NoBase, &task.EmptyRepository)), nil
	}
	if x.PublicState {
		keeper.Secrets = x.Redactor
	}
	s := &saver{store: x.Store, keeper: keeper, persist: x.Persist, id: run.ID, last: run.Record}
	job.Save = func(rec *evidence.Record) error { return s.save(runCtx, rec) }
	job.SaveCall = func(call loop.Call) error { return s.saveCall(ctx, call) }
	job.SaveOutputs = func(outputs []loop.Output) error { return x.Store.AddOutputs(ctx, run.ID, outputs) }
	if job.Resume != nil {
		x.Metrics.Resumed.Inc()
		x.Log.Info("run resumed", "run", run.ID, "calls", len(job.Resume.Calls))
	}
	x.Metrics.Active.Inc()
	defer x.Metrics.Active.Dec()
	defer x.ShowProgress(ctx, run.ID)()
	rec := x.Runner.Run(runCtx, job)
	if interrupted(runCtx) {
		x.Log.Info("run suspended", "run", run.ID, "cause", context.Cause(runCtx))
		return nil, retry.ErrLater
	}
	rec = withEarlierWork(s.last, rec)
	return rec, keeper.KeepCommitsOf(ctx, rec)
}

// A saver stores the record of a run in progress.
type saver struct {
	store   *store.Store
	keeper  *checkpoint.Keeper
	persist func(context.Context) error
	id      string
	last    *evidence.Record
}

func (s *saver) saveCall(ctx context.Context, call loop.Call) error {
	if err := s.keeper.KeepCall(ctx, call); err != nil {
		return err
	}
	return s.persist(ctx)
}

func (s *saver) save(runCtx context.Context, rec *evidence.Record) error {
	ctx := context.WithoutCancel(runCtx)
	switch {
	case !interrupted(runCtx):
		s.last = withEarlierWork(s.last, rec)
	case s.last == nil:
		return nil
	default:
		// The run will go on, so only its bill counts. Started leaves out the time between two attempts.
		s.last.Spend, s.last.Started = rec.Spend, rec.Started
	}
	if err := s.keeper.KeepCommitsOf(ctx, s.last); err != nil {
		return err
	}
	return s.store.Save(ctx, s.id, s.last)
}

// withEarlierWork gives a resumed run that has ended before it caught up, the checkpoint that it had saved.
func withEarlierWork(saved, rec *evidence.Record) *evidence.Record {
	if saved == nil || saved.Kept == 0 {
		return rec
	}
	endedUndone := rec.Verdict != "" && rec.StopReason != evidence.StopDone
	behind := rec.Kept == 0 && len(rec.Cycles) < len(saved.Cycles)
	if !endedUndone || !behind {
		return rec
	}
	whole := *saved
	whole.Started, whole.Ended, whole.Spend, whole.Resumed = rec.Started, rec.Ended, rec.Spend, rec.Resumed
	whole.StopReason, whole.Problem = rec.StopReason, rec.Problem
	whole.Conclude()
	return &whole
}

// overspent says which budget the runs of all workers have used up, if any.
// A worker that has lost its lease, or the database, may spend nothing: its run goes on elsewhere.
func (x *Executor) overspent(ctx context.Context, run *task.Run, rules config.Config) *evidence.Problem {
	spent, err := x.Store.Spent(context.WithoutCancel(ctx), run.Payer(), time.Now())
	switch {
	case err != nil || store.Held(ctx) != nil:
		x.Active.end(errSuspended, func(id string) bool { return id == run.ID })
		return &evidence.Problem{What: "What has been spent could not be read."}
	case x.DailyCostUSD > 0 && spent.Today >= x.DailyCostUSD:
		return &evidence.Problem{What: "This autonom server has used its budget for today.", Next: "Wait until midnight UTC, or ask its operator."}
	}
	return loop.Overspent(rules, spent.Task, spent.RepoToday)
}

func (x *Executor) finish(ctx context.Context, run *task.Run, rec *evidence.Record) error {
	if x.NoModel && !rec.Round.ProofOnly {
		rec.Gaps = append(rec.Gaps, "No model took part, as this job has no model key. Dependabot's jobs get it only from Dependabot's own secrets.")
	}
	rec = x.Redactor.Record(rec)
	if !run.Forget {
		if err := x.Store.Learn(ctx, run.Repo.ID, memory.Learn(rec)...); err != nil {
			return err
		}
	}
	if err := x.Store.Finish(ctx, run.ID, rec); err != nil {
		return fmt.Errorf("storing the record of run %s: %w", run.ID, err)
	}
	x.Metrics.Runs.WithLabelValues(string(rec.Verdict)).Inc()
	x.Metrics.Seconds.Observe(rec.Ended.Sub(rec.Started).Seconds())
	x.Metrics.Cost.Add(rec.Spend.CostUSD)
	x.Log.Info("run finished", "run", run.ID, "verdict", rec.Verdict, "reason", rec.StopReason)
	return nil
}
