package loop

// This file is for a run that resolves the conflicts between a task's branch and its base.
// It starts from git's own merge, with the markers in it. No commit that holds a marker is ever handed over.

import (
	"context"
	"slices"

	"autonom/evidence"
	"autonom/loop/internal/prove"
)

// takeUpMerge judges git's own merge only if that has no marker, as when one side deleted a file that the other changed.
// The builder is called in any case, and may leave such a merge as it is.
func (r *run) takeUpMerge(ctx context.Context) error {
	r.prover.Merge = r.rec.Round.Merge
	r.progress("the base conflicts with the branch")
	glance, err := r.prover.Glance(ctx, r.rec.Spec, r.origin.commit)
	if err != nil || r.unresolved(glance) {
		return err
	}
	trial, err := r.prover.Judge(ctx, r.rec.Spec, r.origin.commit, nil)
	if err == nil && !trial.Held {
		r.first = trial
		r.keep(trial)
	}
	return err
}

// unresolved reports whether a trial of this run's merge still has a conflict.
func (r *run) unresolved(t *prove.Trial) bool {
	return r.rec.Round.Merge != nil && slices.ContainsFunc(t.Findings, func(f evidence.Finding) bool {
		return f.Kind == evidence.ConflictMarker && f.Severity == evidence.Block
	})
}

// parents are those of each checkpoint. That of a merge has both sides, and not the commit with the markers.
func (r *run) parents() []string {
	if merge := r.rec.Round.Merge; merge != nil {
		return []string{merge.Tip, r.job.Base.Commit}
	}
	return []string{r.origin.commit}
}

// settleMerge hands over git's own merge if the builder has let it stand, and otherwise says that the conflicts remain.
func (r *run) settleMerge() {
	merge := r.rec.Round.Merge
	switch {
	case merge == nil || r.best != nil:
	case r.first != nil && r.rec.StopReason == evidence.StopDone:
		r.show(0, r.first)
	default:
		r.rec.Publication.Conflicts = merge.Conflicts
	}
}
