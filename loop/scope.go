package loop

import (
	"context"
	"slices"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/check"
)

// scope freezes the spec, or ends the run with a question.
func (r *run) scope(ctx context.Context) error {
	round := r.job.Round
	switch {
	case round.ProofOnly:
		if round.Spec == nil && r.task.Spec == nil {
			r.rec.Spec = spec.Unproposed(r.task)
		}
		return nil
	case r.builder == nil:
		return errNoBuilder
	case round.Spec != nil || r.task.Spec != nil:
		if err := r.freeze(ctx, round.Answers); err != nil || r.rec.Spec.Frozen || r.rec.StopReason != "" {
			return err
		}
	}
	if err := r.propose(ctx); err != nil || r.rec.StopReason != "" {
		return err
	}
	return r.freeze(ctx, nil) // a proposal that proves nothing is a question, whatever was answered before
}

// freeze fixes the spec if a change could be proven against it. Otherwise it asks, unless that has been answered.
func (r *run) freeze(ctx context.Context, answers []evidence.Answer) error {
	if len(r.rec.Checks) == 0 && slices.ContainsFunc(r.rec.Spec.Done, evidence.Criterion.NeedsTests) {
		return &check.Fault{What: "Only a test can show that this task is done, but no check is configured and none was detected.",
			Next: "List the repository's test command under `checks` in `.github/autonom.yml`."}
	}
	question, err := r.prover.Provable(ctx, r.rec.Spec)
	r.rec.Spec.Frozen = question == nil && err == nil
	r.facts.Spec = r.rec.Spec
	switch {
	case question == nil:
	case r.job.Optional:
		r.idle()
	case len(spec.Unanswered([]evidence.Question{*question}, answers)) > 0:
		r.ask(*question)
	}
	return err
}

func (r *run) idle() {
	r.progress("there is nothing to do")
	r.rec.StopReason, r.rec.Idle = evidence.StopDone, true
}

// propose lets the builder say what done means. Its edits are discarded.
func (r *run) propose(ctx context.Context) error {
	r.rec.Spec = spec.Unproposed(r.task)
	r.progress("scoping the task")
	res, err := r.call(ctx, r.job.Base.Commit, builder.Task{Phase: builder.Scope})
	if err != nil {
		return err
	}
	// A person's answers are part of what the task asks for.
	asked := r.task
	for _, a := range r.job.Round.Answers {
		asked.Text += "\n\n" + a.Option + " " + a.Words
	}
	proposal, questions, err := spec.Proposal([]byte(res.Report), asked)
	if proposal != nil {
		r.rec.Spec = *proposal
		// A model cannot settle for less than a test where behaviour is to change.
		behaviour := proposal.Kind == evidence.Fix || proposal.Kind == evidence.Feature
		if behaviour && !slices.ContainsFunc(proposal.Done, evidence.Criterion.NeedsTests) {
			r.rec.Spec.Done = append(r.rec.Spec.Done, evidence.Criterion{NewTest: true})
		}
	}
	questions = spec.Unanswered(questions, r.job.Round.Answers)
	switch claim, _ := spec.Claim([]byte(res.Report)); {
	case len(questions) > 0:
		r.ask(questions...)
	case claim.Idle && r.job.Optional:
		r.idle()
	case err != nil:
		r.progress("%v; the default criterion applies", err)
	}
	return nil
}
