package reconcile

// This file starts the tasks that nobody asks for: schedules, and red CI on the default branch.

import (
	"context"
	"fmt"
	"slices"

	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/config"
)

// repositoryChanged handles an event that is about no one task.
func (r *Reconciler) repositoryChanged(ctx context.Context, e *task.Event) error {
	switch e.Action {
	case task.Unsuspended:
		return r.Store.Wake(ctx)
	case task.RepoGone:
		return r.Store.ForgetRepos(ctx, e.Repo.ID)
	case task.Uninstalled:
		return r.Store.ForgetRepos(ctx, e.Repos...)
	case task.BaseMoved:
		return r.baseMoved(ctx, e)
	}
	at, err := r.open(ctx, e.Repo, gh.ToTalk) // This takes in a changed config.
	switch {
	case err != nil:
		return err
	case e.Action == task.ConfigChanged:
		return r.baseMoved(ctx, e)
	case e.Action == task.ScheduleDue:
		return r.startSchedule(ctx, at, e)
	case e.Action == task.TurnedRed:
		return r.startRepair(ctx, at, e)
	}
	return nil
}

func (r *Reconciler) startSchedule(ctx context.Context, at site, e *task.Event) error {
	i := slices.IndexFunc(at.policy.Schedules, func(s config.Schedule) bool { return s.Name == e.Schedule })
	if i < 0 {
		return nil
	}
	req := task.Request{Kind: task.ForSchedule, Series: task.SchedulePrefix + e.Schedule}
	req.Name = req.Series + e.At.UTC().Format("-20060102-1504")
	req.Issue.Body = at.policy.Schedules[i].Task
	req.Round.Trigger = evidence.BySchedule
	return r.startSeries(ctx, at, e.Digest, req)
}

func (r *Reconciler) startRepair(ctx context.Context, at site, e *task.Event) error {
	base := at.policy.Base
	if !at.policy.RepairCI || e.Commit != base.Commit {
		return nil
	}
	red, err := ci.NewlyRed(ctx, at.repo, base.Commit)
	if err != nil || len(red) == 0 {
		return err
	}
	req := task.Request{Kind: task.ForRedCI, Series: task.RedSeries}
	req.Name = fmt.Sprintf("%s-%.7s", req.Series, base.Commit)
	req.Issue.Body = "Fix the failing CI on " + base.Name
	req.Round.Trigger, req.Round.RedCI = evidence.ByRedDefault, r.CI.Failures(ctx, at.repo, red)
	return r.startSeries(ctx, at, e.Digest, req)
}

// startSeries queues a request, unless it has been made before, or its series has a run in progress or an open draft.
func (r *Reconciler) startSeries(ctx context.Context, at site, cause string, req task.Request) error {
	at.policy.Pin(&req)
	req.Round.Number = 1
	tasks, err := r.Store.Series(ctx, req.Repo.ID, req.Series, req.Task().Key)
	if err != nil {
		return err
	}
	for _, t := range tasks {
		runs, err := r.Store.Runs(ctx, t.ID)
		if err != nil || t.ID == req.Task() || !runs.Latest().Closed() {
			return err
		}
		if t.Outcome != "" {
			continue
		}
		pull, err := at.repo.PullOf(ctx, t)
		if err != nil || pull != nil && pull.Open {
			return err
		}
	}
	return r.queueRun(ctx, cause, req, nil)
}
