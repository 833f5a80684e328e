package judge

import (
	"cmp"
	"fmt"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
)

// CriterionName is how failures and logs name the criterion at this place in the spec.
func CriterionName(i int) string { return fmt.Sprintf("criterion %d", i+1) }

func (h *hearing) weighCriteria() {
	for i, tried := range h.Criteria {
		var proofs []evidence.Proof
		switch want := h.Spec.Done[i]; {
		case want.NewTest && h.ProofLeftOut:
		case want.NewTest:
			proofs = h.proveNewTest(i, tried)
		case want.Test != "":
			proofs = []evidence.Proof{h.proveNamedTest(i, want.Test, tried)}
		default:
			proofs = []evidence.Proof{h.proveOther(i, want, tried)}
		}
		for _, p := range proofs {
			p.Criterion = i + 1
			h.ruling.Proofs = append(h.ruling.Proofs, p)
		}
	}
}

// proveOther proves a criterion that is not about a single test.
func (h *hearing) proveOther(i int, want evidence.Criterion, tried Criterion) evidence.Proof {
	c := Check{Name: CriterionName(i), Base: tried.Base[0]}
	var heads []report.Result
	for _, res := range tried.Head {
		heads = append(heads, h.challenge(c, res))
	}
	proof := evidence.Proof{Base: observe(tried.Base, evidence.Failed), Head: observe(heads, evidence.Passed), WithTests: tried.WithTests}
	if at := slices.IndexFunc(heads, func(res report.Result) bool { return !holds(res) }); at >= 0 {
		h.fail(evidence.Failure{Check: c.Name, Message: fmt.Sprintf("not met (%s): %s", want, proof.Head.Detail), Output: failingOutput(heads[at])})
	}
	if without := tried.Base[0].Report; tried.WithTests && proof.Turned() {
		failed := without.With(evidence.Failed)
		proof.Weak = len(failed) > 0
		for _, id := range failed {
			proof.Weak = proof.Weak && (without.Get(id).Unloadable || h.needsChange(without.Get(id)))
			if id.Name != "" {
				h.runs.Proving = append(h.runs.Proving, id)
			}
		}
	}
	return proof
}

// holds reports whether an attempt at a criterion passed, and owes that to no retry.
func holds(res report.Result) bool {
	return res.OK() && !slices.ContainsFunc(res.Report.IDs(), func(id report.ID) bool { return res.Report.Get(id).Flaky })
}

// observe sums up the attempts on one side. They show what is wanted there only if all of them do.
func observe(attempts []report.Result, wanted evidence.Status) evidence.Observation {
	passed := 0
	var failure report.Result
	for _, res := range attempts {
		switch {
		case !res.Ran:
			return evidence.Observation{Detail: res.Cut}
		case holds(res), res.OK() && wanted == evidence.Failed:
			passed++
		default:
			failure = res
		}
	}
	if failure.OK() {
		failure.Unmet = "a test passed only on the runner's retry"
	}
	flaky := fmt.Sprintf("it is flaky, and passed in %d of %d attempts", passed, len(attempts))
	switch {
	case passed == len(attempts):
		return evidence.Observation{Status: evidence.Passed}
	case passed == 0:
		return evidence.Observation{Status: evidence.Failed, Detail: failure.Why()}
	case wanted == evidence.Failed:
		return evidence.Observation{Status: evidence.Passed, Detail: flaky}
	}
	return evidence.Observation{Status: evidence.Failed, Detail: flaky + "; " + failure.Why()}
}

// Named lists the tests of a check that a criterion names, if all of them pass on the head.
func (c Check) Named(name string) []report.ID {
	head := c.believed(c.Head).Report
	ids := head.Named(name)
	if slices.ContainsFunc(ids, func(id report.ID) bool { return head.Get(id).Status != evidence.Passed }) {
		return nil
	}
	return ids
}

// proveNamedTest proves that every test of the wanted name runs and passes.
func (h *hearing) proveNamedTest(i int, name string, tried Criterion) evidence.Proof {
	proof := evidence.Proof{Test: name, Head: evidence.Observation{Detail: h.whyNoTest("no test of this name ran")}}
	for _, id := range h.runs.Base.Named(name) {
		proof.Base = evidence.Observation{Status: h.runs.Base.Get(id).Status, Detail: h.runs.Base.Get(id).Message}
	}
	for _, id := range h.runs.Head.Named(name) {
		test := h.runs.Head.Get(id)
		if test.Status == evidence.Passed {
			continue
		}
		unmet := testFailure(CriterionName(i), id, test)
		if test.Status != evidence.Failed {
			unmet.Message = name + " was skipped"
		}
		h.fail(unmet)
		proof.Head = evidence.Observation{Status: test.Status, Detail: test.Message}
		return proof
	}
	if proofs, _ := h.weighTryouts(tried); len(proofs) > 0 {
		proof = proofs[0]
	}
	if proof.Head.Status != evidence.Passed {
		h.fail(evidence.Failure{Check: CriterionName(i), Test: name, Message: proof.Head.Detail})
	}
	return proof
}

// whyNoTest says that a test may be in a suite that did not load, where that is so.
func (h *hearing) whyNoTest(otherwise string) string {
	for _, id := range h.runs.Head.With(evidence.Failed) {
		if id.Name == "" {
			return fmt.Sprintf("no result, as %s failed as a whole: %s", id.Suite, h.runs.Head.Get(id).Message)
		}
	}
	return otherwise
}

// proveNewTest looks for a test that fails without the change and passes with it.
func (h *hearing) proveNewTest(i int, tried Criterion) []evidence.Proof {
	proofs, more := h.weighTryouts(tried)
	// That an old test passes on both sides is no news.
	proofs = slices.DeleteFunc(proofs, func(p evidence.Proof) bool { return p.Edited && !p.Turned() && p.Head.Status == evidence.Passed })
	if tried.Exit != "" {
		proofs = append(proofs, evidence.Proof{Test: tried.Exit, Weak: !h.turnsByItsTests(tried) && !h.turnsByTypes(tried), ExitOnly: true,
			Base: observe(tried.Base, evidence.Failed), Head: observe(tried.Head, evidence.Passed)})
	}
	unmet := evidence.Failure{Check: CriterionName(i), Message: "none of the change's own tests fails on the base and passes with it"}
	if len(proofs) == 0 {
		proofs = []evidence.Proof{{Head: evidence.Observation{Status: evidence.Failed, Detail: h.whyNoTest("none of its own tests was seen to do so")}}}
	} else {
		unmet.Test, unmet.Message = proofs[0].Test, whyNoProof(proofs[0])
	}
	best := proofs[0]
	if !best.Turned() && !h.failed() { // else it would only repeat the failures
		h.lacksProof(unmet)
	}
	proofs = slices.DeleteFunc(proofs, func(p evidence.Proof) bool { return strength(p) != strength(best) })
	if strength(best) == strong {
		h.ruling.MoreProofs = more + max(len(proofs)-maxShown, 0)
	}
	return proofs[:min(len(proofs), maxShown)]
}

func whyNoProof(p evidence.Proof) string {
	if p.Base.Status == evidence.Passed && p.Base.Detail == "" {
		return "passes on the base too, so it proves nothing"
	}
	return "proves nothing: " + cmp.Or(p.Head.Detail, p.Base.Detail, "it did not run on the base")
}
