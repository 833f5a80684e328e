package prove

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

// maxShown is how many tests are confirmed and shown as proof of the default criterion.
const maxShown = 3

// proveNamedTest proves that every test of the wanted name runs and passes.
func (t *trial) proveNamedTest(ctx context.Context, n int, want evidence.Criterion) error {
	proof := evidence.Proof{Criterion: n, Test: want.Test, Head: evidence.Observation{Detail: "no test of this name ran"}}
	unmet := evidence.Failure{Check: criterionName(n), Test: want.Test, Message: proof.Head.Detail}
	var proofs []evidence.Proof
	for _, c := range t.checks {
		head := t.head.results[c.Name].Report
		ids := head.Named(want.Test)
		if i := slices.IndexFunc(ids, func(id report.ID) bool { return head.Get(id).Status != evidence.Passed }); i >= 0 {
			test := head.Get(ids[i])
			proof.Head = evidence.Observation{Status: test.Status, Detail: test.Message}
			if unmet = testFailure(unmet.Check, ids[i], test); test.Status != evidence.Failed {
				unmet.Message = want.Test + " was skipped"
			}
			proofs = nil
			break
		}
		tried, err := t.withoutChange(ctx, c, ids, ids)
		if err != nil {
			return err
		}
		proofs = append(proofs, tried...)
	}
	if len(proofs) == 0 {
		for _, c := range t.checks {
			base := t.base.results[c.Name].Report
			for _, id := range base.Named(want.Test) {
				proof.Base = evidence.Observation{Status: base.Get(id).Status, Detail: base.Get(id).Message}
			}
		}
		t.Proofs = append(t.Proofs, proof)
		t.fail(unmet)
		return nil
	}
	slices.SortStableFunc(proofs, byStrength)
	proof = proofs[0]
	proof.Criterion = n
	if proof.Head.Status != evidence.Passed {
		unmet.Message = proof.Head.Detail
		t.fail(unmet)
	}
	t.Proofs = append(t.Proofs, proof)
	return nil
}

// proveNewTest looks for a test that fails without the change and passes with it.
// It tries the tests that are new or newly green, and only then all the others.
func (t *trial) proveNewTest(ctx context.Context, n int, _ evidence.Criterion) error {
	var proofs []evidence.Proof
	strong := func(p evidence.Proof) bool { return p.Turned() && !p.Weak }
	for _, all := range []bool{false, true} {
		if all && (slices.ContainsFunc(proofs, strong) || !t.testSideChanged() || len(t.Failures) > 0) {
			break
		}
		for _, c := range t.checks {
			base, head := t.base.results[c.Name].Report, t.head.results[c.Name].Report
			ids := slices.DeleteFunc(head.IDs(), func(id report.ID) bool {
				return head.Get(id).Status != evidence.Passed || all != (base.Get(id).Status == evidence.Passed)
			})
			only := ids
			if all {
				only = nil
			}
			tried, err := t.withoutChange(ctx, c, ids, only)
			if err != nil {
				return err
			}
			proofs = append(proofs, slices.DeleteFunc(tried, func(p evidence.Proof) bool { return all && !p.Turned() })...)
		}
	}
	if len(proofs) == 0 && len(t.Failures) == 0 {
		var err error
		if proofs, err = t.proveByExit(ctx); err != nil {
			return err
		}
	}

	slices.SortStableFunc(proofs, byStrength)
	for i, p := range proofs {
		if i < maxShown && byStrength(p, proofs[0]) == 0 {
			p.Criterion = n
			t.Proofs = append(t.Proofs, p)
		}
	}
	unmet := evidence.Failure{Check: criterionName(n), Message: "no test fails on the base and passes with the change"}
	switch {
	case len(proofs) == 0:
		t.Proofs = append(t.Proofs, evidence.Proof{Criterion: n, Head: evidence.Observation{Status: evidence.Failed, Detail: "no such test"}})
	case proofs[0].Turned():
		return nil
	case proofs[0].Base.Status == evidence.Passed && proofs[0].Base.Detail == "":
		unmet.Test, unmet.Message = proofs[0].Test, "passes on the base too, so it proves nothing"
	default:
		unmet.Test, unmet.Message = proofs[0].Test, "proves nothing: "+cmp.Or(proofs[0].Head.Detail, proofs[0].Base.Detail, "it did not run on the base")
	}
	if len(t.Failures) == 0 { // else it would only repeat them
		t.lacksProof(unmet)
	}
	return nil
}

// byStrength puts the proofs first that show most.
func byStrength(a, b evidence.Proof) int {
	rank := func(p evidence.Proof) int {
		switch {
		case p.Turned() && !p.Weak:
			return 0
		case p.Turned():
			return 1
		}
		return 2
	}
	return cmp.Compare(rank(a), rank(b))
}

// withoutChange tries tests that pass on the head against the base's source,
// running the selection only. The first few that fail there are confirmed.
func (t *trial) withoutChange(ctx context.Context, c config.Check, ids, only []report.ID) ([]evidence.Proof, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	t.Progress("on the base: running the change's tests")
	// The fault may be an endless loop, which should not cost the check's whole timeout.
	sel := check.Selection{Only: only, Timeout: 30*time.Second + 3*t.head.results[c.Name].Took}
	base := t.base.results[c.Name].Report
	sel.Linted = len(only) > 0 && !slices.ContainsFunc(suites(only), func(id report.ID) bool { return base.Get(id).Status == evidence.Failed })
	// New tests are first tried without the others of their files, which may be slow.
	sel.Alone = len(only) > 0 && !slices.ContainsFunc(ids, func(id report.ID) bool { return base.Get(id).Status != evidence.NotRun })
	proofs, err := t.tryWithout(ctx, c, ids, sel)
	if errors.Is(err, errNeedsCompany) {
		sel.Alone = false
		return t.tryWithout(ctx, c, ids, sel)
	}
	return proofs, err
}

// errNeedsCompany means that tests which ran alone proved nothing, and did so at every attempt. They may depend on earlier ones.
var errNeedsCompany = errors.New("the tests need the rest of their files")

func (t *trial) tryWithout(ctx context.Context, c config.Check, ids []report.ID, sel check.Selection) ([]evidence.Proof, error) {
	s, err := t.blend(ctx, t.base, t.head, guard.Test, guard.Runner)
	if err != nil {
		return nil, err
	}
	s, mixed, err := t.runPruned(ctx, s, c, sel)
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		return []evidence.Proof{{Test: ids[0].Name, Base: evidence.Observation{Detail: fault.What}, Head: evidence.Observation{Status: evidence.Passed}}}, nil
	}
	if err != nil {
		return nil, err
	}
	var proofs []evidence.Proof
	var turned, weak []report.ID
	for _, id := range ids {
		was, test, suite := t.base.results[c.Name].Report.Get(id), mixed.Report.Get(id), mixed.Report.Get(report.ID{Suite: id.Suite})
		p := evidence.Proof{Test: id.Name, New: was.Status != evidence.Failed, Head: evidence.Observation{Status: evidence.Passed},
			Base: evidence.Observation{Status: test.Status, Detail: test.Message}}
		switch {
		case test.Status == evidence.Failed && t.needsChange(test):
			p.Weak = true
		case test.Status == evidence.Failed:
			if len(turned) < maxShown && !slices.ContainsFunc(turned, id.Within) {
				turned = append(turned, id)
			}
			continue
		case test.Status == evidence.NotRun && suite.Status == evidence.Failed && was.Status != evidence.Passed:
			p.Base, p.Weak = evidence.Observation{Status: evidence.Failed, Detail: suite.Message}, true
		case test.Status == evidence.NotRun && suite.Status == evidence.Failed:
			// An old test says nothing for itself here, but an edit somewhere in its suite needs the change.
			p.Test, p.Base, p.Weak = id.Suite, evidence.Observation{Status: evidence.Failed, Detail: suite.Message}, true
		}
		if p.Weak && p.Test == id.Name {
			weak = append(weak, id)
		}
		if n := len(proofs); n == 0 || proofs[n-1].Test != p.Test && !id.Within(report.ID{Suite: id.Suite, Name: proofs[n-1].Test}) {
			proofs = append(proofs, p)
		}
	}
	if mixed.Alone && mixed.Cut == "" && len(turned) == 0 && len(weak) < len(ids) {
		passed := slices.DeleteFunc(slices.Clone(ids), func(id report.ID) bool { return mixed.Report.Get(id).Status != evidence.Passed })
		attempts, err := t.again(ctx, s, c, sel, passed, evidence.Passed)
		if err != nil || !slices.ContainsFunc(passed, func(id report.ID) bool { return disagree(attempts[id]) }) {
			return nil, cmp.Or(err, errNeedsCompany)
		}
	}
	// Only a rerun may go without npm: the check's own command must have shown the failure.
	sel.Only, sel.Alone, sel.Direct = turned, mixed.Alone, mixed.Direct
	confirmed, err := t.confirmTurned(ctx, s, c, sel, mixed)
	if err != nil {
		return nil, err
	}
	if t.runs.Proving = append(t.runs.Proving, turned...); len(turned) == 0 {
		t.runs.Proving = append(t.runs.Proving, weak[:min(len(weak), maxShown)]...)
	}
	return append(confirmed, proofs...), nil
}

func disagree(attempts []evidence.Status) bool {
	return slices.Contains(attempts, evidence.Passed) && slices.Contains(attempts, evidence.Failed)
}

// contradicted reports whether there were reruns, and none of them ended like the first attempt.
func contradicted(attempts []evidence.Status) bool {
	return len(attempts) > 1 && !slices.Contains(attempts[1:], attempts[0])
}

// wavers reports whether the reruns disagree among themselves.
func wavers(attempts []evidence.Status) bool { return len(attempts) > 1 && disagree(attempts[1:]) }

// confirmTurned reruns the selected tests on both sides, so that luck proves nothing.
func (t *trial) confirmTurned(ctx context.Context, without *side, c config.Check, sel check.Selection, mixed report.Result) ([]evidence.Proof, error) {
	ids, repeat := sel.Only, sel.Only
	if mixed.Cut != "" {
		repeat = nil
	}
	onBase, err := t.again(ctx, without, c, sel, repeat, evidence.Failed)
	if err != nil {
		return nil, err
	}
	challenged := sel
	challenged.Canary = newCanary()
	onHead, err := t.again(ctx, t.head, c, challenged, ids, evidence.Passed)
	if err != nil {
		return nil, err
	}
	// A flake gets no second chance.
	if sel.Direct && slices.ContainsFunc(ids, func(id report.ID) bool { return contradicted(onBase[id]) || contradicted(onHead[id]) }) &&
		!slices.ContainsFunc(ids, func(id report.ID) bool { return wavers(onBase[id]) || wavers(onHead[id]) }) {
		sel.Direct = false
		return t.confirmTurned(ctx, without, c, sel, mixed)
	}
	if sel.Alone && slices.ContainsFunc(ids, func(id report.ID) bool { return contradicted(onHead[id]) }) &&
		!slices.ContainsFunc(ids, func(id report.ID) bool { return disagree(onBase[id]) || wavers(onHead[id]) }) {
		return nil, errNeedsCompany
	}
	row := &t.Checks[slices.IndexFunc(t.Checks, func(row evidence.Check) bool { return row.Name == c.Name })]
	var proofs []evidence.Proof
	for _, id := range ids {
		p := evidence.Proof{Test: id.Name, New: t.base.results[c.Name].Report.Get(id).Status != evidence.Failed,
			Base: evidence.Observation{Status: evidence.Failed, Detail: cmp.Or(mixed.Cut, mixed.Report.Get(id).Message)},
			Head: evidence.Observation{Status: evidence.Passed}}
		if slices.Contains(onBase[id], evidence.Passed) {
			p.Base = evidence.Observation{Status: evidence.Passed, Detail: "it is flaky on the base"}
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.Name, OnBase: true, Attempts: onBase[id]})
		}
		if slices.Contains(onHead[id], evidence.Failed) {
			p.Head = evidence.Observation{Status: evidence.Failed, Detail: "it fails on a rerun by itself"}
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.Name, Attempts: onHead[id]})
		}
		proofs = append(proofs, p)
	}
	return proofs, nil
}

// proveByExit is the last resort where no check reports single tests: a whole
// check that turns. It is weak, since a failure to compile looks the same.
func (t *trial) proveByExit(ctx context.Context) ([]evidence.Proof, error) {
	if slices.ContainsFunc(t.Checks, func(c evidence.Check) bool { return c.Head.PerTest }) {
		return nil, nil
	}
	s, err := t.blend(ctx, t.base, t.head, guard.Test, guard.Runner)
	if err != nil {
		return nil, err
	}
	for _, c := range t.checks {
		if !t.head.results[c.Name].OK() {
			continue
		}
		mixed, err := t.run(ctx, s, c, check.Selection{})
		if err != nil {
			return nil, err
		}
		if mixed.Ran && !mixed.OK() {
			return []evidence.Proof{{Test: describe(c), Weak: true, ExitOnly: true, Base: observe(mixed), Head: evidence.Observation{Status: evidence.Passed}}}, nil
		}
	}
	return nil, nil
}
