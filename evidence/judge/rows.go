package judge

import (
	"cmp"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
)

// maxLog bounds the output that a row keeps of a run that failed.
const maxLog = 6 << 10

// Baseline is what is known before any change: a row for each check on the base, and the tests that fail there.
func Baseline(checks []Check) (rows []evidence.Check, failing []evidence.Failure) {
	all, _ := Reports(checks)
	for _, c := range checks {
		if c.ReadsReports() {
			c.Base = standingTest(all, c.Criterion.Test)
		}
		rows = append(rows, c.row())
		for _, id := range c.Base.Report.With(evidence.Failed) {
			if len(failing) < maxFailures {
				failing = append(failing, testFailure(c.Name, id, c.Base.Report.Get(id)))
			}
		}
	}
	return rows, failing
}

func (c Check) row() evidence.Check {
	row := evidence.Check{Name: c.Name, Command: c.Command, Criterion: c.Criterion, Dir: c.Dir, Base: outcome(c.Base), Head: outcome(c.Head)}
	if c.wrongGuess() {
		row.Base = evidence.Outcome{Note: "it cannot start here"}
		if c.Head.CouldNotStart() {
			row.Head = row.Base
		}
	}
	if c.GuessedLinter() && !c.Base.Ran && c.Head.OK() {
		row.Base.Note = "not needed"
	}
	return row
}

// wrongGuess reports whether no config asked for the check, and it cannot start on the base. That is no failure of the repository's.
func (c Check) wrongGuess() bool { return c.Detected && c.Base.CouldNotStart() }

// standingTest is the result of a check that names a test.
func standingTest(all *report.Report, name string) report.Result {
	ids := all.Named(name)
	i := slices.IndexFunc(ids, func(id report.ID) bool { return all.Get(id).Status != evidence.Passed })
	switch {
	case len(ids) == 0:
		return report.Result{Ran: true, Unmet: "no test of this name ran"}
	case i >= 0:
		return report.Result{Ran: true, Unmet: "the test " + all.Get(ids[i]).Status.String()}
	}
	return report.Result{Ran: true}
}

// outcome sums up a result for the record.
func outcome(res report.Result) evidence.Outcome {
	o := evidence.Outcome{
		Exit:       res.Exit,
		PerTest:    res.Report != nil,
		Challenged: res.Challenge == evidence.Passed,
		Note:       cmp.Or(res.Cut, res.Unmet),
		Passed:     len(res.Report.With(evidence.Passed)),
		Failed:     len(res.Report.With(evidence.Failed)),
		Skipped:    len(res.Report.With(evidence.Skipped)),
	}
	switch {
	case !res.Ran:
	case !res.Green():
		o.Status, o.Log = evidence.Failed, report.Clip(failingOutput(res), maxLog)
	case o.PerTest && o.Passed == 0:
		o.Note = "no test ran"
	default:
		o.Status = evidence.Passed
	}
	return o
}

// failingOutput is the part of a check's output that tells why it failed.
func failingOutput(res report.Result) string {
	failed := res.Report.With(evidence.Failed)
	if len(failed) == 0 && len(res.Report.With(evidence.Passed)) > 0 { // The cause comes after all the passes.
		return report.Tail(res.Log, maxLog/2)
	} else if len(failed) == 0 {
		return res.Log
	}
	log := report.Log{Limit: maxLog}
	previous := ""
	for _, id := range failed {
		_, _ = log.Write([]byte("FAIL " + id.String() + "\n"))
		if output := res.Report.Get(id).Output; output != previous {
			_, _ = log.Write([]byte(output + "\n"))
			previous = output
		}
	}
	return log.String()
}

func testFailure(check string, id report.ID, test report.Test) evidence.Failure {
	f := evidence.Failure{Check: check, Test: id.Name, File: test.File, Line: test.Line, Message: cmp.Or(test.Message, "failed"), Output: test.Output}
	if f.File == "" {
		f.Test = id.String()
	}
	return f
}
