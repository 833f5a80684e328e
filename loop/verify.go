package loop

import (
	"context"
	"strings"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/internal/prove"
)

// verify judges an existing change. It leaves the run going only for a bump that needs repair.
func (r *run) verify(ctx context.Context) error {
	if err := r.specOfExisting(ctx); err != nil {
		return err
	}
	if err := r.openExam(ctx); err != nil {
		return err
	}
	trial, err := r.prover.JudgeExisting(ctx, r.rec.Spec, r.job.Head)
	if err != nil {
		return err
	}
	r.noteBaseline()
	r.nameReleases(trial.Members)
	r.show(0, trial)
	r.facts.Spec, r.facts.Members = r.rec.Spec, trial.Members
	switch {
	case r.job.Round.Start != "":
	case len(trial.Failures) == 0 && r.job.Bump != nil:
		r.rec.StopReason = evidence.StopDone
		return r.probe(ctx)
	case len(trial.Failures) > 0 && r.job.Bump != nil && r.builder != nil:
		r.origin, r.first = checkpoint{trial.Commit, trial.Tree}, trial
		r.keep(trial)
	default:
		r.rec.StopReason = reasonOf(trial)
	}
	return nil
}

// reasonOf is the stop reason of a run that only judged a commit.
func reasonOf(t *prove.Trial) evidence.StopReason {
	switch {
	case len(t.Failures) == 0:
		return evidence.StopDone
	case t.Held:
		return evidence.StopPermission
	case len(t.Regressed) > 0:
		return evidence.StopRegression
	}
	return evidence.StopMaxCycles // there is no cycle in which to mend them
}

func (r *run) specOfExisting(ctx context.Context) error {
	moved, alone, err := r.prover.Moves(ctx, r.job.Head)
	switch {
	case err != nil:
		return err
	case r.job.Round.Spec != nil && r.job.StoredExam != nil: // it comes with the exam
	case alone || r.job.Bump != nil:
		r.rec.Spec = bumpSpec(r.task.Spec, moved)
	case r.job.Task == "":
		// The author's words may name the change, but cannot lower the proof that it needs.
		message, err := r.job.Repo.Message(ctx, r.job.Head)
		r.rec.Spec = spec.Default(r.task)
		r.rec.Spec.Goal, _, _ = strings.Cut(message, "\n")
		return err
	case r.task.Spec == nil:
		r.rec.Spec = spec.Default(r.task)
	}
	return nil
}
