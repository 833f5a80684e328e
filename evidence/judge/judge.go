package judge

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
)

// maxFailures is how many failures of one tree are kept.
const maxFailures = 30

// A Ruling is the Judgement of a Case, and what the loop needs to know besides.
type Ruling struct {
	evidence.Judgement
	// Regressed names the tests that passed at the last kept checkpoint and fail here, reruns included.
	Regressed []string
	// Held is set when the change does something forbidden. No check should run on it.
	Held bool
	// WantedTest is set if the change is unproven, and a test could prove it. It words that for a builder.
	WantedTest *evidence.Failure
}

// A hearing is a Ruling in the making. It never changes its Case.
type hearing struct {
	Case
	ruling   Ruling
	runs     guard.Runs
	unproven bool
	// unmeasured says why a measurement that the kind calls for proves nothing.
	unmeasured string
}

// Judge rules on a change.
func Judge(c Case) Ruling {
	h := open(c)
	h.weighLockfiles()
	if !h.ruling.Held && c.Fault == nil {
		h.compareChecks()
		h.weighMoves()
		h.weighCriteria()
		h.weighMeasurement()
		h.weighReplays()
		h.applyGuards()
		h.sumUp()
		h.weighBaseFault()
		h.weighUnjudged()
	}
	return h.close()
}

// Examine adds the exam to a ruling. It clears no finding.
func Examine(c Case, ruling Ruling) Ruling {
	ruling.Findings, ruling.Failures = slices.Clone(ruling.Findings), slices.Clone(ruling.Failures)
	h := &hearing{Case: c, ruling: ruling}
	h.weighExam()
	return h.close()
}

// Glance rules on what a change may not do. It looks at no result, and proves nothing.
func Glance(c Case) Ruling { return open(c).close() }

// Compare rules on the checks alone. If that shows a failure, no further experiment can clear it.
func Compare(c Case) Ruling {
	h := open(c)
	h.compareChecks()
	return h.ruling
}

func open(c Case) *hearing {
	h := &hearing{Case: c}
	h.ruling.Impact.Files, h.ruling.Findings = c.Change.Files, slices.Clone(c.Forbidden)
	for _, sentence := range c.Gaps {
		h.gap(sentence)
	}
	h.ruling.Tools = c.Tools
	h.ruling.Held = h.ruling.Has(evidence.Block)
	h.ruling.Findings = append(h.ruling.Findings, c.Conflicts...)
	if c.Fault != nil {
		h.fail(evidence.Failure{Check: "setup", Message: c.Fault.What, Output: c.Fault.Log})
	}
	return h
}

func (h *hearing) close() Ruling {
	h.ruling.Findings = guard.Granted(h.ruling.Findings, h.Grants, h.Moves.Dependencies())
	for _, f := range h.ruling.Findings {
		if f.Severity == evidence.Block {
			h.fail(evidence.Failure{Check: evidence.GuardCheck, Test: f.Symbol, File: f.File, Line: f.Line, Message: f.Message})
		}
	}
	return h.ruling
}

// fail notes a failure, unless another check has already named it.
func (h *hearing) fail(f evidence.Failure) {
	f.Output = report.Clip(f.Output, 4<<10)
	same := func(old evidence.Failure) bool {
		samePlace := old.File == f.File && old.Line == f.Line && (f.File != "" || old.Check == f.Check)
		sameTest := old.Test == f.Test || old.Test == "" || f.Test == ""
		return samePlace && sameTest && old.Message == f.Message
	}
	if len(h.ruling.Failures) < maxFailures && !slices.ContainsFunc(h.ruling.Failures, same) {
		h.ruling.Failures = append(h.ruling.Failures, f)
	}
}

func (h *hearing) failed() bool { return len(h.ruling.Failures) > 0 }

func (h *hearing) find(f evidence.Finding) {
	if !slices.Contains(h.ruling.Findings, f) {
		h.ruling.Findings = append(h.ruling.Findings, f)
	}
}

func (h *hearing) gap(sentence string) {
	if !slices.Contains(h.ruling.Gaps, sentence) {
		h.ruling.Gaps = append(h.ruling.Gaps, sentence)
	}
}

// sumUp says what is missing from a change against which nothing else speaks.
func (h *hearing) sumUp() {
	isNoImage := func(m evidence.Member) bool { return m.Ecosystem != "docker" || m.To == "" }
	onlyImages := len(h.Moves.Members) > 0 && !slices.ContainsFunc(h.Moves.Members, isNoImage)
	switch {
	case h.failed() || h.ruling.Has(evidence.Block) || h.ruling.Proves(h.Spec) || h.unproven:
	case h.ProofLeftOut:
		h.find(evidence.Find("proof_not_asked", "only the gate was asked for, so the change's tests were not tried on the base"))
	case h.unmeasured != "":
		h.find(evidence.Find("no_proof", "%s", h.unmeasured))
	case h.Spec.Kind == evidence.Bump && onlyImages: // Each has a finding of its own, unless CI builds it.
	case h.Spec.Kind == evidence.Refactor || h.Spec.Kind == evidence.Bump:
		h.find(evidence.Find("no_tests", "no test was seen to pass, so nothing shows that behaviour stayed the same"))
	case slices.ContainsFunc(h.ruling.Proofs, evidence.Proof.Turned):
		h.find(evidence.Find("weak_proof", "no test was seen to run and fail on the base, which is proof enough only for a feature"))
	default:
		h.lacksProof(evidence.Failure{Check: "criteria", Message: "no criterion fails without the change, so none shows that the change does anything"})
	}
}
