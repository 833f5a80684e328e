package judge

// This file judges the change's tests on the base's product.

import (
	"cmp"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
)

// maxShown is how many tests of a Tryout are rerun, and how many are shown as proof of the default criterion.
const maxShown = 3

// How much a proof shows, the most first.
const (
	strong = iota
	weak
	nothing
)

func strength(p evidence.Proof) int {
	switch {
	case !p.Turned():
		return nothing
	case p.Weak:
		return weak
	}
	return strong
}

// Candidates lists the tests that pass on the head and are likely to be its proof: those that are new,
// newly green, or among the affected ones.
func (c Check) Candidates(affected []report.ID) []report.ID {
	edited := map[report.ID]bool{}
	for _, id := range affected {
		edited[id] = true
	}
	return slices.DeleteFunc(c.Passing(), func(id report.ID) bool {
		return c.Base.Report.Get(id).Status == evidence.Passed && !edited[id] && !edited[report.ID{Suite: id.Suite}]
	})
}

// Passing lists all tests that pass on the head.
func (c Check) Passing() []report.ID {
	head := c.believed(c.Head).Report
	return slices.DeleteFunc(slices.Clone(head.IDs()), func(id report.ID) bool { return head.Get(id).Status != evidence.Passed })
}

// A firstLook is what the first attempt without the change showed of one test.
type firstLook struct {
	id    report.ID
	proof evidence.Proof
}

// ran reports whether the test got to run without the change.
func (l firstLook) ran() bool { return !l.proof.Weak && l.proof.Test == l.id.Name }

// look lists the tests of a tryout, those that show most first. A test stands for its steps.
func (c Case) look(t Tryout) (looks []firstLook) {
	if len(t.Without) == 0 {
		return nil
	}
	check, first := c.Checks[t.Check], t.Without[0]
	unbuilt := whyUnbuilt(first)
	for _, id := range t.Tests {
		test, suite := first.Report.Get(id), first.Report.Get(report.ID{Suite: id.Suite})
		was := check.Base.Report.Get(id).Status
		p := evidence.Proof{Test: id.Name, New: was == evidence.NotRun, Edited: was == evidence.Passed, WithNames: t.WithNames,
			Base: evidence.Observation{Status: test.Status, Detail: test.Message}, Head: evidence.Observation{Status: evidence.Passed}}
		switch {
		case test.Status == evidence.Failed:
			step := firstFailingStep(first.Report, id)
			p.Weak = c.needsChange(step) || t.WithNames && misfits(step) || !t.WithNames && c.mayMissInput(step)
			p.Base.Detail = cmp.Or(step.Message, test.Message)
			if first.Cut != "" && (step.Crashed || p.Base.Detail == "") { // the others had failed before the run was cut short
				p.Base.Detail = first.Cut
			}
		case test.Status == evidence.NotRun && suite.Unloadable && (c.wasBroken(check, id.Suite) || c.refusedForTypes(suite)):
			p = evidence.Proof{Test: id.Suite, Base: evidence.Observation{Status: evidence.Failed, Detail: suite.Message}, Head: p.Head}
		case test.Status == evidence.NotRun && suite.Status == evidence.Failed:
			p.Weak, p.Base = true, evidence.Observation{Status: evidence.Failed, Detail: suite.Message}
			if p.Edited { // an old test says nothing for itself here, but an edit somewhere in its suite needs the change
				p.Test = id.Suite
			}
		case test.Status == evidence.NotRun && p.New && unbuilt != "":
			p.Weak, p.Base = true, evidence.Observation{Status: evidence.Failed, Detail: unbuilt}
		}
		if n := len(looks); n > 0 && strength(looks[n-1].proof) <= strength(p) {
			if previous := looks[n-1]; previous.proof.Test == p.Test && p.Test == id.Suite || isStep(check.Head.Report, id, previous.id) {
				continue
			}
		}
		looks = append(looks, firstLook{id, p})
	}
	slices.SortStableFunc(looks, func(a, b firstLook) int { return strength(a.proof) - strength(b.proof) })
	return looks
}

// ToConfirm lists the first few tests that show most, and reports whether they ran and failed without the change.
// They prove nothing until reruns agree.
func (c Case) ToConfirm(t Tryout) (ids []report.ID, failed bool) {
	looks := c.look(t)
	for _, l := range looks[:min(len(looks), maxShown)] {
		if l.proof.Turned() && strength(l.proof) == strength(looks[0].proof) {
			ids, failed = append(ids, l.id), failed || l.ran()
		}
	}
	return ids, failed
}

// LostInACrash lists the new tests that got no result without the change, since their suite's process ended
// among others. Run alone, one of them may turn out to be the cause. It is empty if another test is proof already.
func (c Case) LostInACrash(t Tryout) []report.ID {
	if _, failed := c.ToConfirm(t); failed || len(t.Without) == 0 {
		return nil
	}
	first := t.Without[0].Report
	lost := slices.DeleteFunc(slices.Clone(t.Tests), func(id report.ID) bool {
		isNew := c.Checks[t.Check].Base.Report.Get(id).Status == evidence.NotRun
		return !isNew || first.Get(id).Status != evidence.NotRun || !first.Get(report.ID{Suite: id.Suite}).Crashed
	})
	if len(lost) == len(t.Tests) {
		return nil
	}
	return lost
}

// NeedsSecondLook reports whether the reruns of a tryout contradict its first attempts, and agree among
// themselves. Then the way of rerunning may be to blame. Reruns that waver are a flake, which gets no second chance.
func (c Case) NeedsSecondLook(t Tryout) bool {
	ids, failed := c.ToConfirm(t)
	check, contradicted := c.Checks[t.Check], false
	for _, id := range ids {
		sides := map[evidence.Status][]evidence.Status{evidence.Passed: check.statuses(id, t.With)}
		if failed {
			sides[evidence.Failed] = check.statuses(id, t.Without[1:])
		}
		for first, reruns := range sides {
			if len(reruns) > 0 && !always(reruns, reruns[0]) {
				return false
			}
			contradicted = contradicted || !always(reruns, first)
		}
	}
	return contradicted
}

// weighTryouts gives the proofs, the strongest first, and counts the further tests that turned but were not rerun.
func (h *hearing) weighTryouts(tried Criterion) (proofs []evidence.Proof, more int) {
	for _, t := range tried.Tryouts {
		if t.Fault != "" {
			proofs = append(proofs, evidence.Proof{Test: t.Tests[0].Name, Base: evidence.Observation{Detail: t.Fault}, Head: evidence.Observation{Status: evidence.Passed}})
		}
		rerun, _ := h.ToConfirm(t)
		for _, l := range h.look(t) {
			switch {
			case slices.Contains(rerun, l.id):
				proofs = append(proofs, h.confirm(t, l))
			case strength(l.proof) == strong:
				more++
			case strength(l.proof) == nothing:
				proofs = append(proofs, l.proof)
			}
		}
	}
	slices.SortStableFunc(proofs, func(a, b evidence.Proof) int { return strength(a) - strength(b) })
	return proofs, more
}

// confirm holds a test to its reruns on both sides, so that luck proves nothing.
func (h *hearing) confirm(t Tryout, l firstLook) evidence.Proof {
	c, row, p := h.Checks[t.Check], &h.ruling.Checks[t.Check], l.proof
	p.New = p.New && h.isNew(c, l.id)
	if p.Test == l.id.Name {
		h.runs.Proving = append(h.runs.Proving, l.id)
	}
	if onBase := c.statuses(l.id, t.Without); l.ran() && !always(onBase, evidence.Failed) {
		p.Base = evidence.Observation{Status: evidence.Passed, Detail: "it is flaky on the base"}
		row.Flakes = append(row.Flakes, evidence.Flake{Test: l.id.Name, OnBase: true, Attempts: onBase})
	}
	onHead := c.statuses(l.id, append([]report.Result{c.Head}, t.With...))
	switch {
	case len(t.With) == 0:
		p.Head = evidence.Observation{Detail: "it was not rerun"}
	case !always(onHead, evidence.Passed):
		p.Head = evidence.Observation{Status: evidence.Failed, Detail: "it does not pass at every attempt"}
		if !c.Head.Report.Get(l.id).Flaky { // else it has its finding
			h.weighFlake(row, l.id, onHead, nil)
		}
	}
	return p
}

// isNew reports whether a test that the base did not report is known not to be there under another suite or a failure.
func (h *hearing) isNew(c Check, id report.ID) bool {
	base := c.Base
	if base.Report == nil && base.Ran || base.Stalled || base.Report.Get(report.ID{Suite: id.Suite}).Status == evidence.Failed {
		return false
	}
	return !slices.ContainsFunc(h.runs.Lost, func(lost report.ID) bool { return lost.Name == id.Name })
}
