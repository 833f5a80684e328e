package remote

// This file points a later run at its task's branch.

import (
	"context"
	"errors"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/git"
)

// PinRound points a request, whose Base is the default branch's tip or its bump's fork, at the task's branch.
// It leaves a run to start from the base if it is meant to, and no person's work would be lost by that.
// The base is merged in if that was asked for, or if a person asks for work on a branch that conflicts with it.
// It returns the files of a conflict that the run is not to resolve.
func (r *Repo) PinRound(ctx context.Context, req *task.Request, t task.Task) (conflicts []string, err error) {
	round := &req.Round
	round.Tip, round.Start, round.Merge = "", "", nil
	if req.NoBase != nil {
		return nil, nil
	}
	target, err := r.targetOf(ctx, req, t)
	if err != nil || target == "" {
		return nil, err
	}
	base := req.Base.Commit
	tip, err := r.FetchBranch(ctx, t.Branch)
	if err == nil && (req.Kind == task.ForBump || target != req.Base.Name) {
		base, err = r.FetchBranch(ctx, target)
	}
	if errors.Is(err, git.ErrNoRef) {
		return nil, nil // Publishing says what became of it.
	}
	if err != nil {
		return nil, err
	}
	fork, err := r.Mirror.MergeBase(ctx, base, tip)
	if err != nil {
		return nil, ctx.Err() // Someone has replaced the branch with another history, and publishing leaves that alone.
	}
	round.Tip, round.Start = tip, tip
	askedToBuild := round.By != "" && !round.ProofOnly
	if fork != base && (round.Update || askedToBuild) {
		var merged string
		if merged, conflicts, err = r.Mirror.MergeIn(ctx, tip, base, Author(r.Self)); err != nil {
			return nil, err
		}
		switch {
		case len(conflicts) == 0 && round.Update:
			round.Start, fork = merged, base
		case len(conflicts) > 0 && req.Kind != task.ForBump: // A bump's own bot rebases it.
			round.Resolve(evidence.Merge{Tip: tip, Conflicts: conflicts}, merged)
			fork, conflicts = base, nil
		}
	}
	if req.Kind == task.ForBump {
		holdsBump, _ := r.Mirror.Holds(ctx, tip, req.Bump.Head)
		if !holdsBump || fork != req.Base.Commit {
			req.Bump.Head = round.Start // The bump no longer stands apart from what was added to it.
		}
	}
	req.Base = evidence.Revision{Name: target, Commit: fork}
	return conflicts, err
}

// targetOf gives the branch that the task's draft is for. It is empty if the run is to start from the base.
func (r *Repo) targetOf(ctx context.Context, req *task.Request, t task.Task) (string, error) {
	newVersion := req.Kind == task.ForBump && t.Versions != req.Bump.Fingerprint
	if t.Head == "" || newVersion {
		return "", nil
	}
	pull, err := r.LatestPull(ctx, t.Branch)
	switch {
	case err != nil:
		return "", err
	case pull == nil && req.Round.Continues: // The draft was refused.
		return req.Base.Name, nil
	case pull == nil || !pull.Open:
		return "", nil
	case req.Round.Continues || pull.Head != t.Head || t.Shared:
		return pull.Base, nil
	}
	return "", nil
}

// AddedDuring returns the branch's tip if someone has added commits to it since a run began, and has left its base alone.
func (r *Repo) AddedDuring(ctx context.Context, req *task.Request, branch string) (string, error) {
	tip, err := r.FetchBranch(ctx, branch)
	if err != nil || tip == req.Round.Tip {
		return "", err
	}
	base, err := r.FetchBranch(ctx, req.Base.Name)
	if err != nil {
		return "", err
	}
	fork, _ := r.Mirror.MergeBase(ctx, base, tip) // With none, it is not the one that we need.
	added, err := r.Mirror.Holds(ctx, tip, req.Round.Tip)
	if !added || fork != req.Base.Commit {
		return "", err
	}
	return tip, nil
}
