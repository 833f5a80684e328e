// Package worker joins the steps to the queue, and is what the server and the Action have in common.
//
// Three kinds of job do all the work, each under a lease. Any may be repeated, interrupted, or done by another process:
//
//   - an event goes to intake if it is part of a sweep, and otherwise to reconcile, which may queue a run;
//   - a run goes to execute, which stores its record and checkpoints;
//   - a finished run goes to publish.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"autonom/app/internal/ci"
	"autonom/app/internal/execute"
	"autonom/app/internal/gh"
	"autonom/app/internal/intake"
	"autonom/app/internal/metrics"
	"autonom/app/internal/publish"
	"autonom/app/internal/reconcile"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/loop"
)

// LastGrace is how long a shutdown waits for suspended runs to save their state, and for writes under way.
const LastGrace = 8 * time.Second

// A Config is what a host decides.
type Config struct {
	Database store.Options // without its Queue
	GitHub   *gh.Client
	Runner   *loop.Runner
	// Redactor is for text that the App adds to a record. The loop redacts its own.
	Redactor *redact.Redactor
	Log      *slog.Logger
	// Render turns a record into its card.
	Render func(*evidence.Record) string

	// Sweep is the time between two sweeps. With 0 there are none, and no timer fires.
	Sweep time.Duration
	// Drain is how long runs may go on after Stop.
	Drain time.Duration
	// DailyCostUSD bounds the model spend of all repositories in a UTC day, unless it is 0.
	DailyCostUSD float64

	// Job is set in a job of GitHub Actions.
	Job *Job
}

// A Job is what a host adds whose disk and database go when it ends.
type Job struct {
	// Persist saves the database elsewhere.
	Persist func(context.Context) error
	// Closed is told of each run that has been published.
	Closed func(*evidence.Record)
	// NoModel is set when the Runner has no builder, for want of a key.
	NoModel bool
}

// A Worker works the queue of one database.
type Worker struct {
	Store   *store.Store
	Metrics *metrics.Metrics
	Burst   intake.Burst

	config     Config
	log        *slog.Logger
	sweeper    *intake.Sweeper
	reconciler *reconcile.Reconciler
	executor   *execute.Executor
	publisher  *publish.Service

	active           execute.Active
	paused, draining atomic.Bool
	// queueFollowsPause is set while River's own pause is as paused says. Only tick uses it.
	queueFollowsPause bool
	stopChores        func()
}

// Open opens the database, which the caller closes. It does not contact GitHub.
func Open(ctx context.Context, c Config) (w *Worker, err error) {
	w = &Worker{config: c, log: c.Log, Metrics: metrics.New()}
	c.Database.Queue = w.queueConfig()
	if w.Store, err = store.Open(ctx, c.Database); err != nil {
		return nil, err
	}
	paused, err := w.Store.Paused(ctx)
	if err != nil {
		return nil, errors.Join(err, w.Store.Close())
	}
	w.paused.Store(paused)
	w.joinSteps()
	return w, nil
}

func (w *Worker) joinSteps() {
	c := w.config
	job := Job{Persist: func(context.Context) error { return nil }, Closed: func(*evidence.Record) {}}
	if c.Job != nil {
		job = *c.Job
	}
	repos := remote.Opener{GitHub: c.GitHub, Mirrors: c.Runner.Mirror}
	reader := ci.Reader{Store: w.Store, Redactor: c.Redactor, Log: c.Log}
	w.sweeper = &intake.Sweeper{Store: w.Store, Repos: repos, Metrics: w.Metrics, Log: c.Log}
	w.executor = &execute.Executor{
		Store: w.Store, Repos: repos, Runner: c.Runner, Active: &w.active, Redactor: c.Redactor, Metrics: w.Metrics, Log: c.Log,
		Persist: job.Persist, Draining: w.draining.Load, DailyCostUSD: c.DailyCostUSD, NoModel: job.NoModel, PublicState: c.Job != nil,
	}
	w.publisher = &publish.Service{
		Store: w.Store, Repos: repos, CI: reader, Redactor: c.Redactor, Metrics: w.Metrics, Log: c.Log,
		Render: c.Render, Persist: job.Persist, Closed: job.Closed, ShortLived: c.Job != nil,
	}
	w.reconciler = &reconcile.Reconciler{
		Store: w.Store, Repos: repos, CI: reader, Redactor: c.Redactor, Log: c.Log,
		Publisher: w.publisher.For, Interrupt: w.active.Cancel,
		NoChecks: c.Job != nil, // A job holds the repository's secrets, and a stranger's code is kept away from those.
	}
	w.executor.ShowProgress = w.publisher.ShowProgress
	w.publisher.ReadReplies = w.reconciler.ReadReplies
}

// Start works the queue until Stop, whatever becomes of ctx.
func (w *Worker) Start(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	if err := w.Store.Queue.Start(ctx); err != nil {
		return fmt.Errorf("starting the queue: %w", err)
	}
	w.stopChores = w.startChores(ctx)
	return nil
}

// Stop takes no more work, gives the runs in progress time to end, and suspends the rest.
func (w *Worker) Stop(ctx context.Context) error {
	defer w.stopChores()
	ctx = context.WithoutCancel(ctx)
	w.draining.Store(true)
	w.log.Info("draining", "for", w.config.Drain.String())
	suspend := time.AfterFunc(w.config.Drain, w.active.Suspend)
	defer suspend.Stop()
	grace, cancel := context.WithTimeout(ctx, w.config.Drain+LastGrace)
	defer cancel()
	if w.Store.Queue.Stop(grace) == nil {
		return nil
	}
	return w.Store.Queue.StopAndCancel(ctx)
}

// Paused reports whether the operator has paused all work.
func (w *Worker) Paused() bool { return w.paused.Load() }

// Draining reports whether Stop has been called.
func (w *Worker) Draining() bool { return w.draining.Load() }

// Running reports whether this process is working on a run.
func (w *Worker) Running() bool { return w.active.Any() }
