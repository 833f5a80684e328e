package worker

import (
	"context"
	"errors"
	"fmt"

	"autonom/app/internal/retry"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
)

var errCrashing = errors.New("autonom crashed each time that it tried")

// handleEvents works through the pending events of one subject in the order of their arrival.
func (w *Worker) handleEvents(ctx context.Context, job store.EventJob, try retry.Attempt) error {
	w.Burst.Yield(ctx)
	if len(job.More) > 0 {
		return w.Store.Spread(ctx, job)
	}
	_, event, err := w.Store.NextEvent(ctx, job.Subject)
	if event == nil || err != nil {
		return err
	}
	return w.Store.Holding(ctx, job.Subject, func(ctx context.Context) error {
		for !w.Paused() && !w.Draining() {
			guid, event, err := w.Store.NextEvent(ctx, job.Subject)
			if event == nil || err != nil {
				return err
			}
			if try.Crashing {
				return w.giveUp(ctx, guid, event, errCrashing) // Each later event has a job of its own.
			}
			err = w.handle(ctx, guid, event)
			switch {
			case try.Hopeless(err):
				err = w.giveUp(ctx, guid, event, err)
			case err == nil:
				err = w.Store.Handled(ctx, guid)
			}
			if err != nil {
				return fmt.Errorf("handling delivery %s: %w", guid, err)
			}
		}
		return retry.ErrLater
	})
}

func (w *Worker) giveUp(ctx context.Context, guid string, e *task.Event, why error) error {
	w.log.Error("giving up on an event; check the App's installation and permissions", "guid", guid, "task", e.Subject(), "error", why)
	return w.Store.Handled(ctx, guid)
}

func (w *Worker) handle(ctx context.Context, guid string, e *task.Event) error {
	if e.Action.OnlyLastCounts() {
		overtaken, err := w.Store.Overtaken(ctx, guid)
		if err != nil || overtaken {
			return err
		}
	}
	switch e.Action {
	case task.SweepDue:
		return w.sweeper.SweepAll(ctx)
	case task.RepoChanged:
		return w.sweeper.SweepRepo(ctx, e)
	}
	return w.reconciler.Handle(ctx, e)
}
