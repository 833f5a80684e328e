package action

// This file works out which events a job is to handle.

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/loop/config"
)

// timed reports whether the job was started for no event in particular.
func (h *host) timed() bool { return h.Event == "schedule" || h.Event == "workflow_dispatch" }

func (h *host) deliverEvents(ctx context.Context) error {
	db, repo := h.worker.Store, h.policy.Repo
	armed, err := db.Schedules(ctx, repo.ID)
	if err == nil && h.policy.Sound {
		err = db.SetSchedules(ctx, repo, h.policy.Schedules)
	}
	if err != nil {
		return err
	}
	var events []*task.Event
	if h.event != nil {
		events = append(events, h.event)
	}
	if h.NoModel {
		return h.deliver(ctx, events...)
	}
	events = append(events, &task.Event{Action: task.SweepDue})
	if h.timed() {
		drafts, err := db.Drafts(ctx, repo.ID)
		if err != nil {
			return err
		}
		for _, t := range drafts {
			events = append(events, task.NewEvent(task.DraftChanged, repo, t.ID.Key))
		}
		events = append(events, dueNow(repo, h.policy.Schedules, armed, h.trigger.Schedule, time.Now())...)
	}
	if h.Rerun {
		again, err := h.failedTasks(ctx)
		if err != nil {
			return err
		}
		events = append(events, again...)
	}
	if err := h.deliver(ctx, events...); err != nil {
		return err
	}
	return db.FireTimers(ctx, time.Now())
}

func (h *host) deliver(ctx context.Context, events ...*task.Event) error {
	for _, event := range events {
		if err := h.worker.Store.Deliver(ctx, "job/"+rand.Text(), event); err != nil {
			return err
		}
	}
	return nil
}

// failedTasks gives an event for the job's own task if that has failed, and otherwise for each that has.
func (h *host) failedTasks(ctx context.Context) (events []*task.Event, err error) {
	latest, err := h.worker.Store.LatestRuns(ctx, h.policy.Repo.ID)
	for _, run := range latest {
		if !run.Failed() {
			continue
		}
		event := task.NewEvent(task.JobRerun, h.policy.Repo, run.Task().Key)
		if h.event != nil && h.event.Task() == run.Task() {
			return []*task.Event{event}, nil
		}
		events = append(events, event)
	}
	return events, err
}

// dueNow gives the schedules that no timer speaks for: one whose own cron line has fired,
// and one that is new and was due within the last day.
func dueNow(repo task.Repository, schedules []config.Schedule, armed []store.Timer, fired string, now time.Time) (events []*task.Event) {
	for _, s := range schedules {
		since := now.Add(-24 * time.Hour)
		if s.Cron == fired {
			since = now.AddDate(0, 0, -32)
		} else if slices.ContainsFunc(armed, func(t store.Timer) bool { return t.Event.Schedule == s.Name }) {
			continue
		}
		var due time.Time
		for next := s.Next(since); !next.IsZero() && !next.After(now); next = s.Next(next) {
			due = next
		}
		if !due.IsZero() {
			events = append(events, &task.Event{Action: task.ScheduleDue, Repo: repo, Schedule: s.Name, Cron: s.Cron, At: due})
		}
	}
	return events
}
