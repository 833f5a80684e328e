package loop

// This file continues a task on a branch that earlier runs, and perhaps people, have added to.

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/spec"
)

// A Round is what a run takes over from its task's conversation.
type Round struct {
	evidence.Round
	Grants []evidence.Grant
	// Spec, if set, stays frozen. Otherwise the task is scoped.
	Spec *evidence.Spec
	// Build calls the builder even if Start passes.
	Build bool
	// RedCI are the failures of the repository's own CI, for the builder to repair.
	RedCI []evidence.Failure
	// Previous is the record on the card that this run will replace, if there is one.
	Previous *evidence.Record
	// Latest, if set, gives the branch's tip if a person has added to it since Start, and otherwise "".
	// That commit must be in the mirror, and part from the default branch where Start does.
	Latest func(context.Context) (string, error)
}

// takeUp makes the branch's tip the origin, and judges the work that it holds.
func (r *run) takeUp(ctx context.Context) error {
	round := r.job.Round
	if round.Start == "" {
		return nil
	}
	if err := r.moveOrigin(ctx, round.Start); err != nil {
		return err
	}
	switch {
	case round.Merge != nil:
		return r.takeUpMerge(ctx)
	case round.AddExam && len(r.rec.Exam.Files()) > 0:
		return r.proveWithExam(ctx)
	case r.best != nil && r.best.Tree == r.origin.tree: // a bump that has no repair
		r.first = new(*r.best)
		r.first.Commit = round.Start
	case r.origin.tree != r.baseTree:
		r.progress("proving the branch as it is")
		trial, err := r.prover.Judge(ctx, r.rec.Spec, round.Start, nil)
		if err != nil {
			return err
		}
		r.first = trial
	}
	r.keep(r.first)
	if r.first != nil {
		r.show(0, r.first)
	}
	switch {
	case !round.ProofOnly:
		if r.first != nil && len(r.first.Failures) == 0 && !round.Build {
			r.rec.StopReason = evidence.StopDone
		}
	case r.first == nil:
		r.rec.StopReason, r.rec.Failures = evidence.StopMaxCycles, []evidence.Failure{{Check: "criteria", Message: "the branch holds no change"}}
	default:
		r.rec.StopReason = reasonOf(r.first)
	}
	return nil
}

// moveOrigin puts later checkpoints on a commit of the branch, and tells the prover which of its files are people's.
func (r *run) moveOrigin(ctx context.Context, commit string) (err error) {
	r.origin.commit, r.rec.Round.Start = commit, commit
	if r.origin.tree, err = r.job.Repo.TreeOf(ctx, commit); err != nil {
		return err
	}
	r.prover.Shared = commit
	r.prover.Theirs, err = r.job.Repo.ByOthers(ctx, r.job.Base.Commit, commit, r.job.Author.Name)
	return err
}

// catchUp puts the run's work on top of what a person pushed in the meantime, and proves the two together.
// If they conflict it leaves the work as it is, for the caller to show.
func (r *run) catchUp(ctx context.Context) error {
	if r.job.Round.Latest == nil || r.best == nil || r.best == r.first || r.rec.StopReason == evidence.StopCancelled || r.rec.StopReason == evidence.StopTimeout {
		return nil
	}
	tip, err := r.job.Round.Latest(ctx)
	if err != nil {
		r.progress("the branch could not be read again: %v", err)
	}
	if tip == "" {
		return nil
	}
	tree, conflicts, err := r.job.Repo.Merge(ctx, r.best.Commit, tip)
	if err != nil || len(conflicts) > 0 {
		return err
	}
	r.progress("someone has pushed to the branch; proving the work on top of that")
	commit, err := r.job.Repo.Commit(ctx, tree, []string{tip}, card.CommitMessage(r.redacted()), r.job.Author)
	if err != nil {
		return err
	}
	before := r.origin.commit
	if err := r.moveOrigin(ctx, tip); err != nil {
		return err
	}
	trial, err := r.prover.Judge(ctx, r.rec.Spec, commit, nil)
	if err != nil || trial.Held {
		return errors.Join(err, r.moveOrigin(context.WithoutCancel(ctx), before))
	}
	r.show(r.rec.Kept, trial)
	return nil
}

// keepQuestions asks again what the last card asked and nobody has answered. A proof answers nothing.
func (r *run) keepQuestions() {
	previous := r.job.Round.Previous
	if previous == nil || r.rec.StopReason != evidence.StopDone && !r.job.Round.ProofOnly {
		return
	}
	if open := spec.Unanswered(previous.Questions, r.job.Round.Answers); len(open) > 0 {
		r.ask(open...)
		if previous.Bump != nil && r.rec.Bump != nil {
			r.rec.Bump.Probes = previous.Bump.Probes
		}
	}
}

// keepDoubts adds the findings that no check can clear: requests that nothing was done about, and
// earlier doubts, of the second reader or about a merge, in files that have not changed since.
func (r *run) keepDoubts(ctx context.Context) error {
	round := r.job.Round
	if round.Start == "" {
		return nil
	}
	previous := cmp.Or(round.Previous, &evidence.Record{})
	// The earlier commit may have been pushed away. Then no file is known to have changed.
	changed, _ := r.job.Repo.Diff(ctx, previous.Commit, r.rec.Commit)
	var doubts []evidence.Finding
	unchanged := r.best == nil || r.best == r.first
	if unchanged {
		unmet := evidence.Finding{Kind: evidence.NothingChanged, Severity: evidence.Review, Message: "changes were asked for, and autonom has made none since"}
		if round.Build && slices.ContainsFunc(round.Answers[r.knownAnswers():], func(a evidence.Answer) bool { return a.Question == "" }) {
			doubts = append(doubts, unmet)
		}
		for _, request := range round.Requests {
			unmet.File = request.File
			doubts = append(doubts, unmet)
		}
	}
	for _, f := range previous.Findings {
		if f.FromModel && !r.rec.SecondReader || f.Kind == evidence.MergeDropped || f.Kind == evidence.NothingChanged && unchanged {
			doubts = append(doubts, f)
		}
	}
	for _, f := range doubts {
		touched := slices.ContainsFunc(changed, func(c evidence.FileChange) bool {
			return c.BasePath() == f.File || f.File == "" && round.Trigger == evidence.ByPush
		})
		if !touched && !slices.Contains(r.rec.Findings, f) {
			r.rec.Findings = append(r.rec.Findings, f)
		}
	}
	return ctx.Err()
}

// knownAnswers counts the answers that the previous run had too.
func (r *run) knownAnswers() int {
	if r.job.Round.Previous == nil {
		return 0
	}
	return min(len(r.job.Round.Previous.Round.Answers), len(r.job.Round.Answers))
}
