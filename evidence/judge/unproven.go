package judge

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// lacksProof notes that nothing shows the change to work. Green work is then for a person to judge.
func (h *hearing) lacksProof(f evidence.Failure) {
	h.unproven = true
	finding := evidence.Find("no_proof", "%s", f.Message).About(f.Test)
	if h.Existing {
		h.find(finding)
		return
	}
	product := slices.DeleteFunc(h.Change.Code(), func(f evidence.FileChange) bool { return f.TestSide })
	source := slices.IndexFunc(product, func(f evidence.FileChange) bool { return lang.Source(f.Path) })
	switch {
	case source < 0 && len(product) > 0:
		finding = evidence.Find("no_proof", "no test tells this change from the base: look at its effect yourself").At(product[0].Path, product[0].Line)
	case source < 0: // the guards judge a change that leaves the product alone
	case h.mustTurn():
		h.fail(f)
		return
	default:
		finding.Message += ": check this code by hand"
		finding = finding.At(product[source].Path, product[source].Line)
		f.Check = evidence.ProofCheck
		h.ruling.WantedTest = &f
	}
	h.find(finding)
}

// mustTurn reports whether unproven work is not done: a spec block asks for a test that turns, or a test is
// still red, which may be the one that the task is about.
func (h *hearing) mustTurn() bool {
	demanded := h.Spec.Origin == evidence.FromTask && slices.ContainsFunc(h.Spec.Done, func(c evidence.Criterion) bool { return c.NewTest })
	couldPass := func(id report.ID) bool { return !outOfReach.MatchString(h.runs.Head.Get(id).Output) }
	return demanded || slices.ContainsFunc(h.runs.Head.With(evidence.Failed), couldPass)
}

// WeighRefactor doubts a refactor whose changed lines no test runs, since tests that hold then say nothing of it.
// An exam is written for the code in question, and so stands in for them.
func WeighRefactor(ruling Ruling, changed evidence.LineCoverage) Ruling {
	unrun := changed.Run == 0 && len(changed.Unrun) > 0 && changed.NotMeasured.Count == 0
	if unrun && len(ruling.ExamResults) == 0 {
		f := evidence.Find("no_tests", "no test runs any changed line, so nothing shows that behaviour stayed the same")
		ruling.Findings = append(slices.Clone(ruling.Findings), f.At(changed.Unrun[0].File, changed.Unrun[0].From))
	}
	return ruling
}
