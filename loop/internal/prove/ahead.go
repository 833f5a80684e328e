package prove

// This file tries a change's new tests while its suite is still running, for someone who is waiting for the answer.

import (
	"context"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// An ahead is every attempt that a proof needs, made on a guess of which tests those will be.
type ahead struct {
	// experiments are the tests without the change, and with it.
	experiments []lab.Experiment
	outcomes    []lab.Outcome
}

// planAhead guesses from the test files. It plans nothing unless just one check reports tests, and can pick them.
func (p *Prover) planAhead(ctx context.Context, s *subject) (err error) {
	reporting := slices.DeleteFunc(slices.Clone(s.checks), func(c config.Check) bool { return p.base.results[c.Name].Report == nil })
	needsTest := slices.ContainsFunc(s.Spec.Done, func(c evidence.Criterion) bool { return c.NewTest })
	if !p.Hurried || p.GateOnly || !needsTest || len(reporting) != 1 {
		return nil
	}
	onBase, tests := p.base.results[reporting[0].Name], guard.Written(s.Change)
	if !onBase.Selective || len(tests) == 0 {
		return nil
	}
	without := lab.Experiment{
		Check: reporting[0], Select: check.Selection{Only: tests, Timeout: 30*time.Second + 3*onBase.Took},
		Attempts: 1 + reruns, Prune: true, Purpose: toProve,
	}
	without.Commit, err = p.mix(ctx, s, p.base.tree, s.tree, s.Change.TestsOnBase(true))
	if err != nil || without.Commit == s.commit {
		return err
	}
	// Experiments on one commit take turns, so these get a twin of the head.
	with := without
	with.Attempts, with.Prune, with.Challenge = reruns, false, true
	another := git.Author{Name: "autonom again", Email: Author.Email}
	if with.Commit, err = p.likeHead(ctx, s, s.tree.ID, another); err != nil {
		return err
	}
	s.ahead.experiments = []lab.Experiment{without, with}
	return nil
}

// answers gives the attempts without and with the change, if the guess held all the tests of an experiment.
func (a ahead) answers(e lab.Experiment, tests []report.ID) (without, with lab.Outcome, ok bool) {
	if len(a.outcomes) == 0 || a.experiments[0].Commit != e.Commit || a.experiments[0].Check.Name != e.Check.Name {
		return without, with, false
	}
	without, with = a.outcomes[0], a.outcomes[1]
	if without.Fault != nil || with.Fault != nil || len(with.Attempts) < reruns {
		return without, with, false
	}
	leftOut := func(id report.ID) bool {
		status := with.Attempts[0].Report.Get(id).Status
		return status != evidence.Passed && status != evidence.Failed
	}
	return without, with, !slices.ContainsFunc(tests, leftOut)
}
