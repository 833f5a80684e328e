package card

import (
	"cmp"
	"fmt"

	"autonom/evidence"
)

var phaseNames = map[evidence.Phase]string{
	evidence.Preflight: "Trying the checks on the base",
	evidence.Checking:  "Checking",
	"scope":            "Scoping the task",
	"build":            "Building",
	"probe":            "Writing probes",
	"review":           "Asking the second reader",
	"answer":           "Answering a question",
}

// Progress says in one line of plain text how a run stands that has not ended: its phase, its cycle and its spend.
func Progress(r *evidence.Record) string {
	line := cmp.Or(phaseNames[r.Phase], "Starting")
	if n := len(r.Cycles); n > 0 {
		line += fmt.Sprintf(", cycle %d of at most %d", n, r.Limits.Cycles)
	}
	line += ". Spent " + money(r.Spend.CostUSD)
	if r.Limits.CostUSD > 0 {
		line += " of " + money(r.Limits.CostUSD)
	}
	return line + "."
}
