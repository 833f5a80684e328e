package prove

// This file plans the experiments that show a change to work: its tests without it, and the old tests with it.

import (
	"context"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/guard"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// secondLook is how many attempts a proof gets on each side, alone, once its reruns have contradicted it.
// There are more than at first, so that a flake gains next to nothing from the second chance.
const secondLook = 4

// A plan is the proof of one subject, under way.
type plan struct {
	*Prover
	*subject
	round round
	// without is the base with the change's tests, and replayed the head with the base's.
	without, replayed string
	tryouts           []*tryout
}

// A tryout is a judge.Tryout of one criterion, and the experiment that it began with.
type tryout struct {
	judge.Tryout
	criterion  int
	experiment lab.Experiment
	// madeWithout and madeWith are its reruns, if they were made ahead.
	madeWithout, madeWith []report.Result
}

// prove tries each criterion on both sides. sound says that the checks showed no failure; otherwise
// the verdict is settled, and only what helps to mend the change is tried.
func (p *Prover) prove(ctx context.Context, s *subject, sound bool) (err error) {
	pl := &plan{Prover: p, subject: s}
	s.Criteria = make([]judge.Criterion, len(s.Spec.Done))
	s.ProofLeftOut = p.GateOnly && !s.GateNeedsProof()
	if pl.without, err = p.mix(ctx, s, p.base.tree, s.tree, s.Change.TestsOnBase(true)); err != nil {
		return err
	}
	if pl.replayed, err = p.mix(ctx, s, s.tree, p.base.tree, s.Change.OldTestsOnHead()); err != nil {
		return err
	}
	if err := pl.tryCriteria(ctx); err != nil {
		return err
	}
	// The tests of a mere bump differ only in the paths that they import, so the old ones could not even be built.
	onlyImports := s.Spec.Kind == evidence.Bump && deps.OnlyMoves(s.Change.Base, s.Change.Head, s.Change.Files)
	pl.planTests(sound && !onlyImports)
	if err := pl.confirm(ctx, pl.tryouts); err != nil {
		return err
	}
	if sound {
		if err := pl.tryWithNewNames(ctx); err != nil {
			return err
		}
	}
	for i, want := range s.Spec.Done {
		if want.NewTest && sound && !s.ProofLeftOut {
			if err := pl.searchFurther(ctx, i); err != nil {
				return err
			}
		}
	}
	for _, t := range pl.tryouts {
		s.Criteria[t.criterion].Tryouts = append(s.Criteria[t.criterion].Tryouts, t.Tryout)
	}
	if err := pl.rerunReplays(ctx); err != nil {
		return err
	}
	if sound && s.Spec.Kind.Measured() && !p.GateOnly {
		return pl.measure(ctx)
	}
	return nil
}

// planTests plans the first attempt of each criterion's tests without the change, and the replays.
func (pl *plan) planTests(replay bool) {
	for i, c := range pl.Checks {
		var affected []report.ID
		if c.Base.Report != nil && pl.replayed != pl.commit {
			affected = guard.Affected(pl.Change, c.Base.Report)
		}
		for n, want := range pl.Spec.Done {
			if want.NewTest && !pl.ProofLeftOut {
				pl.try(n, i, c.Candidates(affected))
			} else if want.Test != "" {
				pl.try(n, i, c.Named(want.Test))
			}
		}
		byExit := c.Base.Report == nil && pl.replayed != pl.commit && pl.ReplaysExit(c)
		if replay && (len(affected) > 0 || byExit) {
			pl.replay(i, affected)
		}
	}
}

// try plans to run tests of one check without the change.
func (pl *plan) try(criterion, i int, tests []report.ID) {
	if len(tests) == 0 {
		return
	}
	// The fault may be an endless loop, which should not cost the check's whole timeout.
	sel := check.Selection{Only: tests, Timeout: 30*time.Second + 3*pl.Checks[i].Head.Took}
	if len(tests) == len(pl.Checks[i].Head.Report.IDs()) {
		sel.Only = nil
	}
	t := &tryout{Tryout: judge.Tryout{Check: i, Tests: tests}, criterion: criterion}
	t.experiment = lab.Experiment{Commit: pl.without, Check: pl.checks[i], Select: sel, Prune: true, Purpose: toProve}
	pl.tryouts = append(pl.tryouts, t)
	if without, with, ok := pl.ahead.answers(t.experiment, tests); ok {
		t.Without, t.madeWithout, t.madeWith = without.Attempts[:1:1], without.Attempts[1:], with.Attempts
		t.experiment.Files, t.experiment.Prune = without.Files, false
		return
	}
	pl.Progress("on the base: running the change's tests")
	pl.begin(t)
}

// begin plans a tryout's first attempt. Its reruns keep what that had to prune.
func (pl *plan) begin(t *tryout) {
	pl.round.add(t.experiment, func(o lab.Outcome) {
		t.Without, t.experiment.Files, t.experiment.Prune = o.Attempts, o.Files, false
		if o.Fault != nil {
			t.Fault = o.Fault.What
		}
	})
}

// confirm runs what is planned, and then reruns the tests that turned on both sides.
func (pl *plan) confirm(ctx context.Context, tryouts []*tryout) error {
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	for _, t := range tryouts {
		if lost := pl.LostInACrash(t.Tryout); len(lost) > 0 {
			t.Tests, t.experiment.Select.Only, t.madeWithout, t.madeWith = lost, lost, nil, nil
			pl.begin(t)
		}
	}
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	for _, t := range tryouts {
		switch ids, failed := pl.ToConfirm(t.Tryout); {
		case len(ids) == 0:
		case t.madeWith == nil:
			pl.rerun(t, ids, failed && t.Without[0].Cut == "", reruns)
		case failed:
			t.Without, t.With = append(t.Without, t.madeWithout...), t.madeWith
		default:
			t.With = t.madeWith
		}
	}
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	// A test may need the others of its suite, or the machine to itself.
	for _, t := range tryouts {
		if ids, failed := pl.ToConfirm(t.Tryout); pl.NeedsSecondLook(t.Tryout) {
			t.Tests, t.With = ids, nil
			if failed {
				t.Without = nil
			}
			pl.rerun(t, report.Suites(ids), failed, secondLook)
		}
	}
	return pl.round.run(ctx, pl.Lab.RunAlone)
}

func (pl *plan) rerun(t *tryout, only []report.ID, bothSides bool, attempts int) {
	e := t.experiment
	e.Select.Only, e.Attempts = only, attempts
	if bothSides {
		pl.round.add(e, into(&t.Without))
	}
	e.Commit, e.Files, e.Challenge = pl.commit, nil, true
	pl.round.add(e, into(&t.With))
}

// searchFurther looks for the default criterion's proof where the likely tests gave none:
// among all tests or, if no check reports single ones or only types change, in an exit code.
func (pl *plan) searchFurther(ctx context.Context, criterion int) error {
	if _, head := judge.Reports(pl.Checks); head == nil {
		return pl.tryExits(ctx, &pl.Criteria[criterion])
	}
	tried := map[int]int{} // tests, by check
	for _, t := range pl.tryouts {
		if t.criterion != criterion {
			continue
		}
		// A flake gets no further chance.
		if _, failed := pl.ToConfirm(t.Tryout); failed || len(t.Without) > 1 {
			return nil
		}
		tried[t.Check] = len(t.Tests)
	}
	if pl.Hurried || pl.without == pl.base.commit || pl.without == pl.commit {
		return nil
	}
	if pl.OnlyTypes() {
		return pl.tryExits(ctx, &pl.Criteria[criterion])
	}
	first := len(pl.tryouts)
	if err := pl.tryForRaces(ctx, criterion); err != nil || len(pl.tryouts) > first {
		return err
	}
	for i, c := range pl.Checks {
		if all := c.Passing(); len(all) > tried[i] {
			pl.try(criterion, i, all)
		}
	}
	further := pl.tryouts[first:]
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	// They add nothing unless they show more than the likely ones did.
	pl.tryouts = slices.Clip(pl.tryouts[:first])
	for _, t := range further {
		if ids, failed := pl.ToConfirm(t.Tryout); failed || len(ids) > 0 && tried[t.Check] == 0 {
			pl.tryouts = append(pl.tryouts, t)
		}
	}
	return pl.confirm(ctx, pl.tryouts[first:])
}

// tryExits looks for a whole check that turns. That is weak, since a failure to compile looks the same.
func (pl *plan) tryExits(ctx context.Context, tried *judge.Criterion) error {
	for _, i := range pl.ExitsToTry() {
		c := pl.Checks[i]
		knownToPass := pl.without == pl.commit || pl.without == pl.base.commit && c.Base.OK()
		if !c.Head.OK() || knownToPass {
			continue
		}
		e := lab.Experiment{Commit: pl.without, Check: pl.checks[i], Purpose: toProve}
		var without []report.Result
		pl.round.add(e, into(&without))
		if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
			return err
		}
		if without[0].Ran && !without[0].OK() {
			*tried = judge.Criterion{Exit: c.Command, Base: without, Head: []report.Result{c.Head}}
			return pl.repeat(ctx, tried, e)
		}
	}
	return nil
}

// replay plans to run the base's own tests, helpers, fixtures and runner config on the head's product.
func (pl *plan) replay(i int, affected []report.ID) {
	replay := &pl.Checks[i].Replay
	replay.Tests = affected
	pl.Progress("replaying the base's own tests on the change: %s", pl.checks[i].DescribeWithDir())
	e := lab.Experiment{Commit: pl.replayed, Check: pl.checks[i], Select: check.Selection{Only: affected}, Challenge: true, Settle: true, Purpose: toReplay}
	pl.round.add(e, func(o lab.Outcome) {
		replay.Attempts = o.Attempts
		if o.Fault != nil {
			replay.Fault = o.Fault.What
		}
	})
}

func (pl *plan) rerunReplays(ctx context.Context) error {
	for i, c := range pl.Checks {
		broken := slices.DeleteFunc(c.BrokenOnReplay(), func(id report.ID) bool { return c.Replay.Attempts[0].Report.Get(id).Unloadable })
		if len(broken) > 0 {
			e := lab.Experiment{Commit: pl.replayed, Check: pl.checks[i], Select: check.Selection{Only: broken}, Attempts: reruns, Purpose: toReplay}
			pl.round.add(e, into(&pl.Checks[i].Replay.Attempts))
		}
	}
	return pl.round.run(ctx, pl.Lab.RunAlone)
}
