package judge

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
)

// MissedByMeasuring reports whether a test tells the change from the base though, by the measurement, each of the change's
// edits has lines that no test ran and none that one did. Then the test ran a copy of the code, such as a program that it built.
func MissedByMeasuring(c Case, ruling Ruling, covered report.Coverage) bool {
	turns := func(p evidence.Proof) bool { return p.Test != "" && strength(p) == strong }
	if !slices.ContainsFunc(ruling.Proofs, turns) {
		return false
	}
	for _, f := range c.Change.Code() {
		if f.TestSide {
			continue
		}
		mayExplain := func(h evidence.Hunk) bool { return !unrun(h, covered[f.Path]) }
		if covered[f.Path] == nil || slices.ContainsFunc(f.Hunks, mayExplain) {
			return false
		}
	}
	return true
}

func unrun(h evidence.Hunk, lines map[int]bool) bool {
	measured := false
	for line := h.NewStart; line < h.NewStart+h.NewLines; line++ {
		ran, counts := lines[line]
		if ran {
			return false
		}
		measured = measured || counts
	}
	return measured
}
