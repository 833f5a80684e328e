package guard

import (
	"autonom/evidence"
	"autonom/evidence/guard/internal/testside"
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
	// Replayed are the results of all the base's own tests that ran against the head's source.
	Replayed *report.Report
	// Unstarted names the checks that stopped before any of those tests ran, as for a linter that comes first.
	Unstarted []string
	// Proving are the tests that serve as proof.
	Proving []report.ID
	// Commands are the checks' shell commands.
	Commands []string
	// Existing is set when no builder made the change, so there is nobody to send it back to.
	Existing bool
}

// Tests finds weakened tests, a bent runner and empty proof. It returns at most
// 100 findings, the gravest first.
func Tests(c Change, spec evidence.Spec, runs Runs) []evidence.Finding {
	return testside.Read(c.Base, c.Head, c.Files, c.settled().roles).Audit(spec, testside.Runs(runs))
}

// Affected lists the base's tests that the test side of a change could have
// affected. An ID with no name stands for a whole suite.
func Affected(c Change, base *report.Report) []report.ID {
	return testside.Read(c.Base, c.Head, c.Files, c.settled().roles).Affected(base)
}

// Written guesses what a runner will call the tests that a change adds or edits.
func Written(c Change) []report.ID {
	return testside.Read(c.Base, c.Head, c.Files, c.settled().roles).Written()
}
