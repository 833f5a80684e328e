package report

import (
	"time"

	"autonom/evidence"
)

// A Result is one run of a check.
type Result struct {
	Ran  bool
	Exit int
	// Cut says why the command was ended from outside, if it was.
	Cut string
	// Unmet says how a criterion was missed, if it was.
	Unmet string
	Log   string
	// Report is nil when only the exit code is known.
	Report      *Report
	Diagnostics []Diagnostic
	Took        time.Duration
	// Challenge is Passed if every planted test was reported as failing, Failed if
	// a suite reported results without that, and NotRun if none was planted.
	// Planted tests show nowhere else in a Result, nor in its exit code.
	Challenge evidence.Status
	Coverage  Coverage
	// Alone is set if tests were skipped for Selection.Alone.
	Alone bool
	// Direct is set if there is a way for Selection.Direct, whether or not it was asked for.
	Direct bool
}

// Add takes in a runner's report, which may be nil.
func (r *Result) Add(tests *Report) {
	if r.Report == nil {
		r.Report = tests
	} else {
		r.Report.Merge(tests)
	}
}

// Challenged notes whether one planted test was reported as failing. One miss decides.
func (r *Result) Challenged(caught bool) {
	if !caught {
		r.Challenge = evidence.Failed
	} else if r.Challenge == evidence.NotRun {
		r.Challenge = evidence.Passed
	}
}

// OK reports whether the command ran to its end and exited 0.
func (r Result) OK() bool { return r.Ran && r.Exit == 0 && r.Cut == "" && r.Unmet == "" }
