package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"autonom/app/internal/task"
	"autonom/loop/config"
)

// A Timer is an event that is yet to come.
type Timer struct {
	Name  string
	Event task.Event
	due   int64
}

func timerFields(t *Timer) []any { return []any{&t.Name, decoded{&t.Event}, &t.due} }

// SetTimer has an event delivered at a time, in place of any that is waiting under the same name.
func (s *Store) SetTimer(ctx context.Context, name string, event *task.Event, due time.Time) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO timers (name, repo_id, event, due_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET event = excluded.event, due_at = excluded.due_at`, name, event.Repo.ID, c.json(event), due.UnixNano())
	})
}

// EnsureTimer is SetTimer, unless a timer of that name is due sooner.
func (s *Store) EnsureTimer(ctx context.Context, name string, event *task.Event, due time.Time) error {
	return s.write(ctx, func(c *change) {
		c.exec(`INSERT INTO timers (name, repo_id, event, due_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (name) DO UPDATE SET due_at = excluded.due_at WHERE excluded.due_at < timers.due_at`, name, event.Repo.ID, c.json(event), due.UnixNano())
	})
}

// Schedules returns the timers of a repository's schedules.
func (s *Store) Schedules(ctx context.Context, repo int64) ([]Timer, error) {
	return list(ctx, s, timerFields, `SELECT name, event, due_at FROM timers WHERE repo_id = $1 AND name LIKE $2`, repo, task.SchedulePrefix+"%")
}

// SetSchedules gives each of a repository's schedules a timer, and takes away those of schedules that are gone.
func (s *Store) SetSchedules(ctx context.Context, repo task.Repository, schedules []config.Schedule) error {
	timers, err := s.Schedules(ctx, repo.ID)
	if err != nil {
		return err
	}
	for _, t := range timers {
		if slices.ContainsFunc(schedules, func(wanted config.Schedule) bool { return wanted.Name == t.Event.Schedule }) {
			continue
		}
		if err := s.exec(ctx, `DELETE FROM timers WHERE name = $1`, t.Name); err != nil {
			return err
		}
	}
	for _, wanted := range schedules {
		if slices.ContainsFunc(timers, func(t Timer) bool { return t.Event.Schedule == wanted.Name && t.Event.Cron == wanted.Cron }) {
			continue
		}
		due := &task.Event{Action: task.ScheduleDue, Repo: repo, Schedule: wanted.Name, Cron: wanted.Cron, At: wanted.Next(time.Now())}
		if err := s.SetTimer(ctx, fmt.Sprintf("%s%s/%d", task.SchedulePrefix, wanted.Name, repo.ID), due, due.At); err != nil {
			return err
		}
	}
	return nil
}

// FireTimers turns the timers that are due into deliveries, each once.
func (s *Store) FireTimers(ctx context.Context, now time.Time) error {
	due, err := list(ctx, s, timerFields, `SELECT name, event, due_at FROM timers WHERE due_at <= $1 ORDER BY due_at LIMIT 100`, now.UnixNano())
	if err != nil || len(due) == 0 {
		return err
	}
	return s.write(ctx, func(c *change) {
		for _, t := range due {
			if c.exec(`DELETE FROM timers WHERE name = $1 AND due_at = $2`, t.Name, t.due) {
				c.deliver(fmt.Sprintf("timer/%s/%d", t.Name, now.UnixNano()), &t.Event)
			}
		}
	})
}
