package judge

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/guard"
)

// Forbid finds what a builder's change must not publish. An existing change is out already, so there it is for review.
func Forbid(c Case, policy guard.Policy) []evidence.Finding {
	found := c.overreach(guard.Forbidden(c.Own, policy))
	upkeep := sync.OnceValue(c.Own.Upkeep)
	for i, f := range found {
		if f.Kind != "protected_path" || !c.Existing || !policy.ByDefault {
			continue
		}
		if harm := upkeep().Harm(f.File); harm != "" {
			found[i].Message += ": " + harm
		} else {
			found[i] = evidence.Find("ci_upkeep", "changes a protected path, but weakens no known check and opens no secret to strangers").At(f.File, f.Line)
		}
	}
	return guard.Granted(found, c.Grants, c.Moves.Dependencies())
}

// overreach takes findings that are all rules for builders. People may change what they like, but should hear of a secret.
func (c Case) overreach(found []evidence.Finding) (kept []evidence.Finding) {
	for _, f := range found {
		theirs := slices.Contains(c.Theirs, f.File)
		if theirs && f.Kind != "secret" {
			continue
		}
		if f.Severity == evidence.Block && (theirs || c.Existing) {
			f.Severity = evidence.Review
		}
		kept = append(kept, f)
	}
	return kept
}

// applyGuards judges the change by its syntax, and by what the checks showed.
func (h *hearing) applyGuards() {
	for _, c := range h.Checks {
		if c.Criterion == nil {
			h.runs.Commands = append(h.runs.Commands, c.Command)
		}
	}
	h.runs.Existing = h.Existing
	found := guard.Tests(h.Change, h.Spec, h.runs)
	onlyTests := !slices.ContainsFunc(h.Change.Files, func(f evidence.FileChange) bool { return !f.TestSide })
	for _, f := range guard.Source(h.Own, h.Spec) {
		switch {
		case f.Kind != "ghost_pass":
		case h.failed() && onlyTests:
			continue // a failing test that comes before its fix is no pretence
		case h.Existing:
			f.Severity = evidence.Review
		}
		found = append(found, f)
	}
	found = guard.Unlinted(h.Change, found, h.started())
	h.ruling.Findings = slices.Concat(h.ruling.Findings, found, h.overreach(guard.Overreach(h.Own, h.Spec)))
	if unread := h.Own.Unread(); len(unread) > 0 {
		h.gap("The guards against gaming the tests cannot read " + listed(unread) + ".")
	}
	// If nothing speaks against the change, each test that lost its result runs under another name.
	if !h.failed() && !h.ruling.Has(evidence.Review) && !h.ruling.Has(evidence.Block) {
		for i := range h.ruling.Checks {
			h.ruling.Checks[i].Unreached = evidence.Names{}
		}
	}
}

// listed names the first few files, and counts the rest.
func listed(files []string) string {
	const few = 5
	var names []string
	for _, file := range files[:min(len(files), few)] {
		names = append(names, "`"+strings.ReplaceAll(file, "`", "'")+"`")
	}
	if len(files) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(files)-few)
	}
	return strings.Join(names, ", ")
}

// Dependencies lists what moves.
func (m Moves) Dependencies() []evidence.Dependency { return deps.Distinct(m.Changes) }

// weighLockfiles needs no result, so it also explains an installation that failed.
func (h *hearing) weighLockfiles() {
	if h.Spec.Kind == evidence.Bump {
		h.ruling.Findings = append(h.ruling.Findings, deps.Unmoved(h.Change.Base, h.Change.Head, h.Moves.Changes)...)
	}
}

// weighMoves turns what is known of the dependencies into findings.
func (h *hearing) weighMoves() {
	m := h.Moves
	findings, gaps := bump.Findings(m.Members, m.Title)
	h.ruling.Findings, h.ruling.Gaps = append(h.ruling.Findings, findings...), append(h.ruling.Gaps, gaps...)
	if h.Spec.Kind != evidence.Bump {
		return
	}
	h.ruling.Findings = append(h.ruling.Findings, bump.OwnRequirement(h.Change.Base, h.Change.Head, h.Change.Files, findings)...)
	if m.OnBump {
		h.ruling.Findings = append(h.ruling.Findings, deps.Undone(m.Given, m.Changes, h.Own.Base, h.Own.Head, h.Own.Files)...)
	}
	switch {
	case m.Repair:
	case h.Existing && deps.MovesNothing(h.Change.Base, h.Change.Head, h.Change.Files):
		h.find(evidence.Find("bump_upgrades_nothing", "this upgrades nothing: each dependency keeps its version, or a replacement or override holds it"))
	case !m.OnBump && len(m.Members) == 0:
		h.lacksProof(evidence.Failure{Check: "criteria", Message: "no manifest or lockfile shows a dependency that moves"})
	case !deps.OnlyMoves(h.Change.Base, h.Change.Head, h.Change.Files):
		h.find(evidence.Find("bump_not_alone", "the change does more than move dependency versions, and nothing proves the rest"))
	}
}
