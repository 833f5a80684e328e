package loop

import (
	"context"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/check"
	"autonom/loop/internal/prompt"
)

// scope freezes the spec, or ends the run with a question.
func (r *run) scope(ctx context.Context) error {
	if r.builder == nil {
		return &check.Fault{What: "No builder is set up.", Next: "Choose one with `--builder` or `--builder-cmd`."}
	}
	if r.task.Spec == nil {
		if err := r.propose(ctx); err != nil || r.rec.StopReason != "" {
			return err
		}
	}
	r.facts.Spec = r.rec.Spec
	if len(r.rec.Checks) == 0 && slices.ContainsFunc(r.rec.Spec.Done, evidence.Criterion.NeedsTests) {
		return &check.Fault{What: "Done needs a test here, but no check is configured and none was detected.",
			Next: "List the repository's test command under `checks` in `.github/autonom.yml`."}
	}
	question, err := r.prover.Provable(ctx, r.rec.Spec)
	if question != nil {
		r.ask(*question)
	}
	return err
}

// propose lets the builder say what done means. Its edits are discarded.
func (r *run) propose(ctx context.Context) error {
	r.rec.Spec = spec.Default(r.task)
	r.progress("scoping the task")
	res, err := r.call(ctx, r.job.Base.Commit, builder.Task{Phase: builder.Scope})
	if err != nil {
		return err
	}
	proposal, questions, err := spec.Proposal(res.Report, r.task)
	switch {
	case len(questions) > 0:
		r.ask(questions...)
	case err != nil:
		r.progress("%v; the default criterion applies", err)
	case proposal != nil:
		r.rec.Spec = *proposal
		// A model cannot settle for less than a test where behaviour is to change.
		behaviour := proposal.Kind == evidence.Fix || proposal.Kind == evidence.Feature
		if behaviour && !slices.ContainsFunc(proposal.Done, evidence.Criterion.NeedsTests) {
			r.rec.Spec.Done = append(r.rec.Spec.Done, evidence.Criterion{NewTest: true})
		}
	}
	return nil
}

// call runs the builder on a fresh checkout of commit.
func (r *run) call(ctx context.Context, commit string, task builder.Task) (res builder.Result, err error) {
	r.rec.Builder = r.builder.Name
	if task.Prompt, err = prompt.Render(string(task.Phase), r.facts, r.redactor); err != nil {
		return res, err
	}
	if err := r.prover.Lend(ctx, commit); err != nil {
		return res, err
	}
	task.Registries, task.Timeout = r.config.NewDependencies, time.Until(r.deadline())+time.Minute // ctx ends first
	return r.builder.Call(ctx, r.ws, task, r.progress)
}
