package prove

// This file tries the criteria that are not about single tests.

import (
	"context"
	"fmt"
	"slices"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

func criterionOn(commit string, i int, want evidence.Criterion) lab.Experiment {
	return lab.Experiment{Commit: commit, Check: config.Check{Name: judge.CriterionName(i), Criterion: &want}, Challenge: true, Purpose: toProve}
}

// criterionOnBase makes the first attempt at a criterion on the base, once in a run.
func (p *Prover) criterionOnBase(ctx context.Context, i int, want evidence.Criterion) (report.Result, error) {
	if res, known := p.base.criteria[want.String()]; known {
		return res, nil
	}
	outcomes, err := p.Lab.Run(ctx, criterionOn(p.base.commit, i, want))
	if err != nil {
		return report.Result{}, err
	}
	if fault := outcomes[0].Fault; fault != nil {
		return report.Result{}, fault
	}
	p.base.criteria[want.String()] = outcomes[0].Attempts[0]
	return outcomes[0].Attempts[0], nil
}

func (pl *plan) tryCriteria(ctx context.Context) error {
	for i, want := range pl.Spec.Done {
		if want.NeedsTests() {
			continue
		}
		pl.Progress("trying: %s", want)
		base, err := pl.criterionOnBase(ctx, i, want)
		if err != nil {
			return err
		}
		tried := &pl.Criteria[i]
		tried.Base = []report.Result{base}
		pl.round.add(criterionOn(pl.commit, i, want), into(&tried.Head))
		if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
			return err
		}
		if !want.Executes() || !tried.Head[0].OK() {
			continue
		}
		without := criterionOn(pl.base.commit, i, want)
		if base.Ran && !base.OK() {
			if without, err = pl.withChangedTests(ctx, tried, without); err != nil {
				return err
			}
		}
		if err := pl.repeat(ctx, tried, without); err != nil {
			return err
		}
	}
	return nil
}

// withChangedTests tries a command on the base again with the tests that the change brings, to
// which alone it may owe its success. It returns the experiment that now stands for the base.
func (pl *plan) withChangedTests(ctx context.Context, tried *judge.Criterion, e lab.Experiment) (_ lab.Experiment, err error) {
	e.Commit, err = pl.mix(ctx, pl.subject, pl.base.tree, pl.tree, pl.Change.TestsOnBase(false))
	if err != nil || e.Commit == pl.base.commit {
		return e, err
	}
	e.Prune, tried.Base, tried.WithTests = true, nil, true
	pl.round.add(e, into(&tried.Base))
	return e, pl.round.run(ctx, pl.Lab.Run)
}

// repeat makes the further attempts at a command that has passed on the head: there, and without the change if it failed there.
func (pl *plan) repeat(ctx context.Context, tried *judge.Criterion, without lab.Experiment) error {
	without.Attempts = reruns
	if first := tried.Base[0]; first.Ran && !first.OK() && first.Cut == "" {
		pl.round.add(without, into(&tried.Base))
	}
	with := lab.Experiment{Commit: pl.commit, Check: without.Check, Challenge: true, Attempts: reruns, Purpose: toProve}
	pl.round.add(with, into(&tried.Head))
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	// It may need the machine to itself. Reruns that waver are a flake, which gets no second chance.
	if !slices.ContainsFunc(tried.Head[1:], func(res report.Result) bool { return res.OK() || !res.Crowded }) {
		tried.Head, with.Attempts = tried.Head[:1], secondLook
		pl.round.add(with, into(&tried.Head))
	}
	return pl.round.run(ctx, pl.Lab.RunAlone)
}

// Provable says, before any model is paid, why no change could be proven
// against spec. It returns nil if one could.
func (p *Prover) Provable(ctx context.Context, spec evidence.Spec) (*evidence.Question, error) {
	holds := spec.Kind.NeedsTurn()
	for i, want := range spec.Done {
		if want.NeedsTests() {
			holds = false
			continue
		}
		res, err := p.criterionOnBase(ctx, i, want)
		if err != nil {
			return nil, err
		}
		if !res.Ran {
			return nil, &check.Fault{What: fmt.Sprintf("Criterion %d gave no result on the base: %s.", i+1, res.Cut), Next: "State it in another way."}
		}
		holds = holds && res.OK()
	}
	if !holds {
		return nil, nil
	}
	return &evidence.Question{
		Text:    "Every criterion already holds on the base, so none could show that a change did anything. What should be different afterwards?",
		Options: []string{"Add a criterion that fails today, such as a `test`.", "Set `kind: refactor`: no behaviour change is meant.", "Drop the task: it is already done."},
		Drop:    3,
	}, nil
}
