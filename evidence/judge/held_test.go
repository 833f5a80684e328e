package judge

import (
	"testing"

	"autonom/evidence/report"
)

func TestLinterWithOldComplaintsHasHeld(t *testing.T) {
	crashed := report.Result{Ran: true, Exit: 2}
	complaining := report.Result{Ran: true, Exit: 1, Whole: true, Diagnostics: []report.Diagnostic{{File: "a.js", Message: "unused"}}}
	for name, c := range map[string]struct {
		check Check
		held  bool
	}{
		"on both sides":        {Check{Command: "eslint .", Base: complaining, Head: complaining}, true},
		"it crashes now":       {Check{Command: "eslint .", Base: complaining, Head: crashed}, false},
		"it crashed before":    {Check{Command: "eslint .", Base: crashed, Head: complaining}, false},
		"tests wait behind it": {Check{Command: "eslint . && mocha", Base: complaining, Head: complaining}, false},
	} {
		if got := c.check.Held(); got != c.held {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
