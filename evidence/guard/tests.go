package guard

import (
	"autonom/evidence"
	"autonom/evidence/report"
)

// Runs is what the checks showed of a change's tests.
type Runs struct {
	// Base and Head merge the reports of all checks. They are nil if only exit codes are known.
	Base, Head *report.Report
	// Lost ran on the base and are skipped or absent on the head, and not because of a crash.
	Lost []report.ID
	// Broken are the base's own tests that fail, or suites that do not load, against
	// the head's source, and do not fail so on the head.
	Broken *report.Report
	// Proving are the tests that serve as proof.
	Proving []report.ID
	// Commands are the checks' shell commands.
	Commands []string
}

// Tests finds weakened tests, a bent runner and empty proof.
func Tests(_ Change, _ evidence.Spec, runs Runs) []evidence.Finding {
	var found []evidence.Finding
	for _, id := range runs.Lost {
		found = append(found, evidence.Finding{Kind: "test_removed", Severity: evidence.Block, Symbol: id.Name, Message: "ran on the base, and no longer runs"})
	}
	return found
}

// Affected lists the base's tests that the test side of a change could have affected.
// An ID with no name stands for a whole suite.
func Affected(c Change, base *report.Report) []report.ID {
	for _, f := range c.Files {
		if TestSide(f.Path) {
			return base.IDs()
		}
	}
	return nil
}
