package worker

// This file sets up River, and decides what becomes of a job that fails.

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"autonom/app/internal/gh"
	"autonom/app/internal/retry"
	"autonom/app/internal/store"
)

const (
	// eventWorkers and publishWorkers are how many of those jobs go on at once.
	eventWorkers   = 8
	publishWorkers = 4
	// maxSuspension is how long a job waits for a suspended installation.
	maxSuspension = 7 * 24 * time.Hour
	// turnInterval is how soon a job that cannot start yet asks again.
	turnInterval = 200 * time.Millisecond
	// stuckAfter is when River takes a job that is still running for lost.
	// It must outlast any run; the store itself frees the jobs of a process that died.
	stuckAfter = 30 * 24 * time.Hour
)

func (w *Worker) queueConfig() *river.Config {
	run := func(ctx context.Context, job store.RunJob, try retry.Attempt) error {
		return w.executor.Run(ctx, job.Run, try)
	}
	handOver := func(ctx context.Context, job store.PublishJob, try retry.Attempt) error {
		return w.publisher.HandOver(ctx, job.Run, try)
	}
	steps := river.NewWorkers()
	river.AddWorker(steps, &step[store.EventJob]{worker: w, timeout: retry.Timeout, work: w.handleEvents})
	river.AddWorker(steps, &step[store.RunJob]{worker: w, timeout: -1, work: run})
	river.AddWorker(steps, &step[store.PublishJob]{worker: w, timeout: retry.Timeout, work: handOver})
	return &river.Config{
		Workers: steps,
		Queues: map[string]river.QueueConfig{
			store.EventQueue:   {MaxWorkers: eventWorkers},
			store.RunQueue:     {MaxWorkers: w.config.Database.Slots},
			store.PublishQueue: {MaxWorkers: publishWorkers},
		},
		MaxAttempts:                 retry.MaxAttempts,
		RescueStuckJobsAfter:        stuckAfter,
		CompletedJobRetentionPeriod: time.Hour,
		FetchCooldown:               10 * time.Millisecond,
		FetchPollInterval:           turnInterval,
		Logger:                      slog.New(warnings{w.log.Handler()}),
	}
}

type jobArgs interface {
	river.JobArgs
	About() slog.Attr
}

// A step gives one kind of job its deadline, its retries and its log line.
type step[T jobArgs] struct {
	river.WorkerDefaults[T]
	worker  *Worker
	timeout time.Duration
	work    func(context.Context, T, retry.Attempt) error
}

func (s *step[T]) Work(ctx context.Context, job *river.Job[T]) error {
	w := s.worker
	if w.Paused() {
		return river.JobSnooze(time.Second)
	}
	err := s.work(ctx, job.Args, attemptAt(job.JobRow))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, store.ErrLeaseLost):
		w.Metrics.LeasesLost.Inc()
		w.log.Warn("a job lost its lease, and is left to whoever takes it next", "job", job.Kind, job.Args.About())
		return river.JobSnooze(turnInterval)
	case errors.Is(err, retry.ErrLater), errors.Is(err, store.ErrHeld), errors.Is(ctx.Err(), context.Canceled):
		return river.JobSnooze(turnInterval)
	}
	w.Metrics.JobErrors.WithLabelValues(job.Kind).Inc()
	w.log.Warn("a job failed", "job", job.Kind, job.Args.About(), "attempt", job.Attempt, "error", err)
	if wait := gh.RetryAfter(err); wait > 0 {
		w.Metrics.RateLimits.Inc()
		return river.JobSnooze(wait)
	}
	if gh.Suspended(err) {
		return river.JobSnooze(retry.MaxBackoff)
	}
	return err
}

// attemptAt counts a job's crashes. A wait is no attempt, and a failure leaves an error without a trace.
func attemptAt(job *rivertype.JobRow) retry.Attempt {
	crashes := job.Attempt - 1
	for _, failure := range job.Errors {
		if failure.Trace == "" {
			crashes--
		}
	}
	return retry.Attempt{Number: job.Attempt, Crashing: crashes >= retry.MaxCrashes, Overdue: time.Since(job.CreatedAt) > maxSuspension}
}

func (s *step[T]) Timeout(*river.Job[T]) time.Duration { return s.timeout }

func (s *step[T]) NextRetry(job *river.Job[T]) time.Time {
	return time.Now().Add(min(time.Second<<min(job.Attempt-1, 20), retry.MaxBackoff))
}

// warnings keeps River's routine messages out of the log.
type warnings struct{ slog.Handler }

func (h warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && h.Handler.Enabled(ctx, level)
}
