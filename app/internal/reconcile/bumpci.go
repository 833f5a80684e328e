package reconcile

// This file keeps the card of an action's bump true of the CI that tests it, which ends after the run does.

import (
	"context"
	"reflect"

	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence/bump"
)

func (r *Reconciler) bumpCIChanged(ctx context.Context, e *task.Event, runs task.Runs) error {
	run := runs.Latest()
	// A run that is not closed yet has its CI looked at soon after it is.
	if run == nil || !run.Closed() || run.Cancelled || !run.Record.RestsOnBumpCI() {
		return nil
	}
	rec := run.Record
	v, err := r.beginVisit(ctx, e.Repo, runs)
	if err != nil {
		return err
	}
	now, err := ci.OfBump(ctx, v.repo.Session, rec.Base.Commit, run.ProposedCommit())
	if err != nil {
		return err
	}
	// An unchanged result is not weighed again, so what a person has accepted of it stays so.
	if !reflect.DeepEqual(now, rec.BumpCI) {
		bump.WeighCI(&rec.Judgement, rec.Bump.Members, now)
		rec.Conclude()
	}
	if err := r.Store.Amend(ctx, run, v.Task); err != nil {
		return err
	}
	if err := v.out.ShowAgain(ctx, v.View, run); err != nil && !gh.Refused(err) {
		return err
	}
	return r.CI.FollowBump(ctx, run, e)
}
