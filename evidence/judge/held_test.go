package judge

import (
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
)

func TestLinterWithOldComplaintsHasHeld(t *testing.T) {
	crashed := report.Result{Ran: true, Exit: 2}
	complaining := report.Result{Ran: true, Exit: 1, Whole: true, Diagnostics: []report.Diagnostic{{File: "a.js", Message: "unused"}}}
	givingUp := report.Result{Ran: true, Exit: 2, Whole: true, Diagnostics: []report.Diagnostic{{File: "package.json", Fatal: true}}}
	endsRed := report.Result{Ran: true, Exit: 1, Report: &report.Report{}}
	endsRed.Report.Add(report.ID{Name: "a"}, report.Test{Status: evidence.Passed})
	for name, c := range map[string]struct {
		check Check
		held  bool
	}{
		"on both sides":         {Check{Command: "eslint .", Base: complaining, Head: complaining}, true},
		"it never starts":       {Check{Command: "eslint .", Base: givingUp, Head: givingUp}, false},
		"it crashes now":        {Check{Command: "eslint .", Base: complaining, Head: crashed}, false},
		"it crashed before":     {Check{Command: "eslint .", Base: crashed, Head: complaining}, false},
		"it waits behind tests": {Check{Command: "tap && tsd", Base: endsRed, Head: endsRed}, false},
		"tests wait behind it":  {Check{Command: "eslint . && mocha", Base: complaining, Head: complaining}, false},
	} {
		if got := c.check.Held(); got != c.held {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestComplaintInAPackageIsNotNewForItsVersion(t *testing.T) {
	in := func(folder string) report.Result {
		return report.Result{Diagnostics: []report.Diagnostic{{File: "node_modules/.pnpm/" + folder + "/node_modules/a/a.d.ts", Message: "no such module"}}}
	}
	if fresh := (&hearing{}).newDiagnostics(Check{Base: in("a@1.0.0"), Head: in("a@1.1.0_b@2.0.0")}); len(fresh) > 0 {
		t.Errorf("got %+v", fresh)
	}
}
