package worker

// This file holds what a process does by the clock.

import (
	"cmp"
	"context"
	"sync"
	"time"

	"autonom/app/internal/store"
	"autonom/app/internal/task"
)

// startChores does this process's chores until the returned function is called.
func (w *Worker) startChores(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	stop = func() {
		cancel()
		chores.Wait()
	}
	every := func(interval time.Duration, what string, chore func(context.Context) error) {
		chores.Go(func() {
			for clock := time.Tick(interval); ctx.Err() == nil; {
				if err := chore(ctx); err != nil && ctx.Err() == nil {
					w.log.Warn(what+" failed", "error", err)
				}
				select {
				case <-ctx.Done():
				case <-clock:
				}
			}
		})
	}
	lease := cmp.Or(w.config.Database.Lease, store.DefaultLease)
	// A dead connection must cost a chore one turn, and not the minutes that TCP takes to notice.
	brief := func(chore func(context.Context) error) func(context.Context) error {
		return func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, max(lease, store.DefaultLease))
			defer cancel()
			return chore(ctx)
		}
	}
	every(lease/6, "renewing the leases", w.Store.Beat)
	every(lease/6, "giving runs their turn", brief(w.Store.Release))
	if w.config.Sweep == 0 {
		return stop
	}
	every(time.Second, "reading the timers and switches", brief(w.tick))
	every(time.Hour, "tidying the data directory", w.config.Runner.Tidy)
	every(min(w.config.Sweep, time.Minute), "planning a sweep", brief(func(ctx context.Context) error {
		return w.Store.EnsureTimer(ctx, "sweep", &task.Event{Action: task.SweepDue}, time.Now().Add(w.config.Sweep))
	}))
	return stop
}

// tick follows what other processes have stored, and fires the timers that are due.
func (w *Worker) tick(ctx context.Context) error {
	if err := w.followPause(ctx); err != nil || w.paused.Load() {
		return err
	}
	if w.active.Any() {
		cancelled, err := w.Store.Cancelled(ctx)
		if err != nil {
			return err
		}
		for _, id := range cancelled {
			w.active.Cancel(id)
		}
	}
	return w.Store.FireTimers(ctx, time.Now())
}

func (w *Worker) followPause(ctx context.Context) error {
	paused, err := w.Store.Paused(ctx)
	if err != nil {
		return err
	}
	was := w.paused.Swap(paused)
	if paused {
		w.active.Suspend()
	}
	if paused == was && w.queueFollowsPause {
		return nil
	}
	// River's own pause keeps it from fetching jobs only to put them back.
	if paused {
		w.log.Warn("all work is paused, until `autonom resume`")
		err = w.Store.Queue.QueuePause(ctx, "*", nil)
	} else {
		err = w.Store.Queue.QueueResume(ctx, "*", nil)
	}
	w.queueFollowsPause = err == nil
	return err
}
