package local

// This file goes on from an earlier local run, on top of its branch.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/internal/prove"
)

// Earlier finds the run that has an ID, or else the last one that left a branch of that name in the repository at dir.
func (r *Runner) Earlier(ctx context.Context, dir, name string) (*evidence.Record, error) {
	checkout, err := git.OpenCheckout(ctx, dir)
	if err != nil {
		return nil, err
	}
	rec, err := r.archive.Record(name)
	if errors.Is(err, fs.ErrNotExist) {
		rec, err = r.lastOn(ctx, checkout, name)
	}
	switch {
	case err != nil:
		return nil, err
	case rec == nil:
		return nil, fmt.Errorf("%w: %q is neither a local run's ID nor its branch; `autonom runs` lists the runs", loop.ErrSettings, name)
	case rec.Verdict == "" && !rec.Killed:
		return nil, fmt.Errorf("%w: run %s has not ended; watch it with `autonom show --follow %[2]s`", loop.ErrSettings, rec.ID)
	case rec.Inquiry != nil:
		return nil, fmt.Errorf("%w: run %s only replied to a question; name the run that it was about", loop.ErrSettings, rec.ID)
	case !has(ctx, checkout, rec.Base.Commit):
		return nil, fmt.Errorf("%w: run %s was made in another repository; name that with --repo", loop.ErrSettings, rec.ID)
	}
	return rec, nil
}

func has(ctx context.Context, checkout *git.Checkout, commit string) bool {
	_, err := checkout.Resolve(ctx, commit)
	return err == nil
}

func (r *Runner) lastOn(ctx context.Context, checkout *git.Checkout, branch string) (last *evidence.Record, err error) {
	ids, err := r.archive.IDs()
	for _, id := range slices.Backward(ids) {
		rec, unreadable := r.archive.Record(id)
		if unreadable != nil || branchOf(rec) != branch || rec.Source.Checkout != filepath.Base(checkout.Dir) {
			continue
		}
		// IDs tell the time only to the second.
		if (last == nil || rec.Started.After(last.Started)) && has(ctx, checkout, rec.Base.Commit) {
			last = rec
		}
	}
	return last, err
}

// branchOf is the branch that holds a run's task, if any does.
func branchOf(rec *evidence.Record) string { return cmp.Or(rec.Branch, rec.Source.From) }

// Continue is Run for a job whose Round has a Previous. It starts from that run's branch as it is now, and leaves that branch
// as it is. The base is merged in if update says so, or if the two conflict. A job with no Task keeps the earlier one.
func (r *Runner) Continue(ctx context.Context, dir string, job loop.Job, update bool) (*evidence.Record, error) {
	previous := job.Round.Previous
	job.Task = cmp.Or(job.Task, previous.Source.Task)
	if job.Task == "" && (previous.Bump == nil || previous.Branch == "") {
		return nil, fmt.Errorf("%w: run %s has kept no task to go on with; give its TASK again", loop.ErrSettings, previous.ID)
	}
	checkout, tip, err := r.reopen(ctx, dir, previous, &job)
	switch {
	case err != nil:
		return nil, err
	case tip != "":
		err = startOn(ctx, tip, &job, update)
	case update:
		err = fmt.Errorf("%w: run %s left no work to update; leave out --update", loop.ErrSettings, previous.ID)
	}
	if err != nil {
		return nil, err
	}
	job.Source.From = branchOf(previous)
	return r.runIn(ctx, checkout, job, tip)
}

// Ask has the builder reply to a question about an earlier run. It writes nothing to the repository.
func (r *Runner) Ask(ctx context.Context, dir string, job loop.Job) (*evidence.Record, error) {
	about := job.Inquiry.About
	_, tip, err := r.reopen(ctx, dir, about, &job)
	if err != nil {
		return nil, err
	}
	job.Task, job.Base, job.Inquiry.Commit = about.Source.Task, about.Base, cmp.Or(tip, about.Base.Commit)
	return r.carryOut(ctx, job)
}

// reopen points job at an earlier run's base as that is now. It gives the tip of that run's work, or "" if it has left none.
func (r *Runner) reopen(ctx context.Context, dir string, earlier *evidence.Record, job *loop.Job) (checkout *git.Checkout, tip string, err error) {
	if checkout, err = git.OpenCheckout(ctx, dir); err != nil {
		return nil, "", err
	}
	base := earlier.Base.Name
	if base == "" || !has(ctx, checkout, base) {
		base = earlier.Base.Commit
	}
	if err := r.open(ctx, checkout, base, job); err != nil {
		return nil, "", err
	}
	job.Policy = job.Base.Commit
	branch := branchOf(earlier)
	if earlier.Stranded() && earlier.Commit != "" || branch == "" {
		return checkout, earlier.Commit, job.Repo.Import(ctx, checkout, earlier.Base.Commit)
	}
	now, err := checkout.Resolve(ctx, "refs/heads/"+branch)
	if errors.Is(err, git.ErrNoRef) {
		return nil, "", fmt.Errorf("%w: the branch %s is gone; bring it back, or start again without --continue", loop.ErrSettings, branch)
	}
	if err != nil {
		return nil, "", err
	}
	return checkout, now.Commit, job.Repo.Import(ctx, checkout, earlier.Base.Commit, now.Commit)
}

// startOn has a job build on tip, or on its merge with the job's base.
func startOn(ctx context.Context, tip string, job *loop.Job, update bool) error {
	round, base := &job.Round, job.Base.Commit
	fork, err := job.Repo.MergeBase(ctx, base, tip)
	if err != nil {
		return err
	}
	if fork == tip {
		return fmt.Errorf("%w: the base already holds all of that work; start a new run without --continue", loop.ErrSettings)
	}
	round.Start = tip
	if fork != base {
		merged, conflicts, err := job.Repo.MergeIn(ctx, tip, base, cmp.Or(job.Author, prove.Author))
		switch {
		case err != nil:
			return err
		case len(conflicts) > 0 && round.Previous.Bump == nil:
			round.Resolve(evidence.Merge{Tip: tip, Conflicts: conflicts}, merged)
		case len(conflicts) == 0 && update:
			round.Start = merged
		default:
			job.Base.Commit = fork
		}
	}
	if bump := round.Previous.Bump; bump != nil && job.Task == "" {
		job.Bump, job.Head = &loop.Bump{}, bump.Commit
		if job.Base.Commit != round.Previous.Base.Commit {
			job.Head = round.Start // The bump no longer stands apart from what was added to it.
		}
	}
	return nil
}

// noteConflicts lets the card say so if the work cannot be merged into its base as that is now. If that is not known, it says nothing.
func noteConflicts(ctx context.Context, checkout *git.Checkout, mirror *git.Mirror, rec *evidence.Record) {
	if rec.Commit == "" || rec.Base.Name == "" {
		return
	}
	now, err := checkout.Resolve(ctx, rec.Base.Name)
	if err == nil && now.Commit != rec.Base.Commit && mirror.Import(ctx, checkout, now.Commit) == nil {
		rec.Publication.Conflicts, _ = mirror.Conflicts(ctx, rec.Commit, now.Commit)
	}
}
