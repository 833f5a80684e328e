package judge

// This file holds the rules that only the gate needs.

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lang"
)

// GateNeedsProof reports whether trying the change's tests on the base could fail the gate.
// That is so if one of them would be an empty proof, should it fail there.
func (c Case) GateNeedsProof() bool {
	if !slices.ContainsFunc(c.Change.Files, func(f evidence.FileChange) bool { return f.TestSide }) {
		return false
	}
	runs := guard.Runs{Existing: c.Existing}
	runs.Base, runs.Head = Reports(c.Checks)
	for _, check := range c.Checks {
		runs.Proving = append(runs.Proving, check.Candidates(guard.Affected(c.Change, check.Base.Report))...)
	}
	return slices.ContainsFunc(guard.Tests(c.Change, c.Spec, runs), func(f evidence.Finding) bool { return f.Kind == "empty_proof" })
}

// started lists the names and commands of the checks that work here.
func (h *hearing) started() (checks []string) {
	for _, c := range h.Checks {
		if !c.wrongGuess() {
			checks = append(checks, c.Name, c.Command)
		}
	}
	return checks
}

// weighUnjudged sets what the checks could not judge against the code that changed.
func (h *hearing) weighUnjudged() {
	inDoubt := func(f evidence.Finding) bool { return evidence.KindOf(f.Kind).Gate == evidence.GateFailOnCode }
	unchecked := h.Existing && len(h.Checks) == 0 && !h.Partial && !h.ruling.Proves(h.Spec)
	if !unchecked && !slices.ContainsFunc(h.ruling.Findings, inDoubt) {
		return
	}
	code := h.Change.Code()
	for i, f := range h.ruling.Findings {
		h.ruling.Findings[i].NoCode = inDoubt(f) && len(code) == 0
	}
	source := slices.IndexFunc(code, func(f evidence.FileChange) bool { return lang.Source(f.Path) })
	if unchecked && source >= 0 {
		f := evidence.Find("no_checks", "changes code, and no check is configured or detected that could judge it")
		h.find(f.At(code[source].Path, code[source].Line))
	}
}

// weighBaseFault keeps a change from being verified against a base that was never seen as it is.
// A failure on both sides may then be the change's own, so only green checks pass the gate.
func (h *hearing) weighBaseFault() {
	if h.BaseFault == "" {
		return
	}
	f := evidence.Find("base_not_installed", "the base could not be checked as it is: %s", h.BaseFault)
	f.Benign = !slices.ContainsFunc(h.Checks, func(c Check) bool { return !c.Head.Green() && !c.GuessedLinter() })
	h.find(f)
}
