package app

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
)

const (
	// eventWorkers and publishWorkers are how many of those jobs go on at once.
	eventWorkers   = 8
	publishWorkers = 4
	// attemptTimeout bounds one attempt to handle an event, fetch or publish,
	// with room for the first clone of a large repository. A run has its own time limit.
	attemptTimeout = 15 * time.Minute
	// A job that fails is tried again after 1, 2, 4… seconds, then every
	// maxBackoff, for maxAttempts in all. That outlasts an outage of a day.
	maxBackoff  = 10 * time.Minute
	maxAttempts = 160
	// gitAttempts is how often a push is tried, over two minutes, before a card reports it.
	gitAttempts = 8
	// stuckAfter is when River takes a job that is still running for lost.
	// It must outlast any run; the store itself frees the jobs of a server that died.
	stuckAfter = 30 * 24 * time.Hour
)

func (a *App) queueConfig(runWorkers int) *river.Config {
	workers := river.NewWorkers()
	river.AddWorker(workers, &worker[store.EventJob]{app: a, timeout: attemptTimeout, work: a.handleEvents})
	river.AddWorker(workers, &worker[store.RunJob]{app: a, timeout: -1, work: a.run})
	river.AddWorker(workers, &worker[store.PublishJob]{app: a, timeout: attemptTimeout, work: a.publish})
	return &river.Config{
		Workers: workers,
		Queues: map[string]river.QueueConfig{
			store.EventQueue:   {MaxWorkers: eventWorkers},
			store.RunQueue:     {MaxWorkers: runWorkers},
			store.PublishQueue: {MaxWorkers: publishWorkers},
		},
		MaxAttempts:          maxAttempts,
		RescueStuckJobsAfter: stuckAfter,
		FetchCooldown:        10 * time.Millisecond,
		FetchPollInterval:    500 * time.Millisecond,
		Logger:               slog.New(warnings{a.log.Handler()}),
	}
}

// A worker gives one kind of job its deadline, its retries and its log line.
type worker[T river.JobArgs] struct {
	river.WorkerDefaults[T]
	app     *App
	timeout time.Duration
	work    func(ctx context.Context, job T, attempt int) error
}

func (w *worker[T]) Work(ctx context.Context, job *river.Job[T]) error {
	err := w.work(ctx, job.Args, job.Attempt)
	if _, snoozed := errors.AsType[*river.JobSnoozeError](err); err == nil || snoozed {
		return err
	}
	w.app.metrics.jobErrors.WithLabelValues(job.Kind).Inc()
	w.app.log.Warn("a job failed", "job", job.Kind, "args", string(job.EncodedArgs), "attempt", job.Attempt, "error", err)
	if wait := gh.RetryAfter(err); wait > 0 {
		return river.JobSnooze(wait)
	}
	return err
}

func (w *worker[T]) Timeout(*river.Job[T]) time.Duration { return w.timeout }

func (w *worker[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 20), maxBackoff))
}

// warnings keeps River's routine messages out of the log.
type warnings struct{ slog.Handler }

func (h warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
