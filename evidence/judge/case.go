// Package judge turns the results of experiments into proofs, findings and failures.
//
// It runs nothing. A Case holds all that is known, so the same Case always gets the same Judgement.
// The functions that list what is still in doubt let the prover choose its next experiments.
package judge

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/guard"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// A Case is a change, what was asked of it, and what the experiments showed.
type Case struct {
	Spec evidence.Spec
	// Change is from the base to the head. Own is the part of it that rules for builders apply to.
	Change, Own guard.Change
	// NewNames gives NewNames of Change. It is a function since few cases need them.
	NewNames func() map[string]bool
	// OnlyTypes reports whether the product changes, and stays the same program once its types are gone.
	OnlyTypes func() bool
	// Existing is set when no builder made the change, so there is nobody to send it back to.
	Existing bool
	// Theirs are the files that are as a person left them.
	Theirs []string
	Grants []evidence.Grant
	// Forbidden is what Forbid found.
	Forbidden []evidence.Finding
	// Conflicts are the findings about conflict markers, and about a merge that the change resolves.
	Conflicts []evidence.Finding
	Gaps      []string
	Tools     []string
	// Lacking lists the folders that no check has: modules that cannot be built, and submodules that were not fetched.
	Lacking []string

	// Fault is the step before the checks that worked on the base and fails on the head, if one does.
	Fault *evidence.Problem
	// BaseFault says why the base could not be installed, if the change was judged all the same.
	BaseFault string
	// Stale lists the files that differ from what setup generates, and did not on the base.
	Stale  []string
	Checks []Check
	// Partial is set if a check was left out because the change touches none of its paths.
	Partial bool
	// Criteria has an entry for each of the spec's, or none if they were not tried.
	Criteria []Criterion
	// ProofLeftOut is set if no test was tried for the default criterion, since the gate did not need it.
	ProofLeftOut bool
	// Repeats is nil unless the spec's kind calls for a measurement, and there was something to measure.
	Repeats *Repeats
	Moves   Moves

	// Exam is nil unless the change got as far as the exam. Asked is the text that its tests were written from.
	Exam     *evidence.Exam
	Asked    string
	Sittings []Sitting
}

// Moves are the dependencies whose versions a change moves.
type Moves struct {
	Changes []deps.Change
	Members []evidence.Member
	Title   string // of the bump's pull request
	// OnBump is set if the change is built on a bump, which made the moves in Given.
	OnBump bool
	Given  []deps.Change
	// Repair is set if that bump failed its checks.
	Repair bool
}

// A Check is every run of one of the repository's checks.
type Check struct {
	Name, Command, Dir string
	Criterion          *evidence.Criterion
	// Detected is set if no config asked for the check.
	Detected bool

	Base, Head report.Result
	// Last is its report on the last checkpoint that was kept, if there is one.
	Last *report.Report
	// HeadAgain and BaseAgain are reruns of the Suspects. ExitAgain are reruns of the whole check on the head.
	HeadAgain, BaseAgain, ExitAgain []report.Result
	Replay                          Replay
}

// A Replay is the base's own tests on the head's product.
type Replay struct {
	Tests []report.ID // empty for a check that has only an exit code
	// Attempts after the first rerun what failed in it.
	Attempts []report.Result
	Fault    string
}

// A Criterion is every attempt at one criterion of the spec.
type Criterion struct {
	// Tryouts belong to a criterion about tests.
	Tryouts []Tryout
	// Head and Base are the attempts at any other.
	Head, Base []report.Result
	// WithTests is set if Base ran with the change's tests.
	WithTests bool
	// Exit names the check whose exit code stands in for a test, where no check reports single ones or only types change.
	Exit string
}

// A Tryout is tests that pass on the head, run on the base's product.
type Tryout struct {
	Check int // its place in Case.Checks
	Tests []report.ID
	// Without are the attempts without the change, and With the reruns on the head. Reruns are of ToConfirm.
	Without, With []report.Result
	Fault         string
	// WithNames is set if the attempts without the change had the declarations and files that it adds.
	WithNames bool
}

// ReadsReports reports whether the check only names a test that another check runs.
func (c Check) ReadsReports() bool { return c.Criterion != nil && c.Criterion.NeedsTests() }

func (c Check) detectedAs(kinds ...string) bool {
	kind, _, _ := strings.Cut(c.Name, " ")
	return c.Detected && slices.Contains(kinds, kind)
}

// GuessedLinter reports whether c is a linter or type checker that no config asked for.
// One that does not work here, say in another version than the repository's, is as good as not installed.
func (c Check) GuessedLinter() bool { return c.detectedAs("lint", "types", "vet") }

var (
	linterWord = lazy.Compile(`(?i)lint|\b(vet|types|typecheck|tsc|mypy|pyright|ruff|flake8|clippy|staticcheck|prettier|xo)\b`)
	testWord   = lazy.Compile(`(?i)(^|[ :])(py)?test( |$)|jest|mocha`)
)

// onlyComplains reports whether c lists all its complaints at once, and runs no test.
func (c Check) onlyComplains() bool {
	text := c.Name + " " + c.Command
	return c.GuessedLinter() || c.detectedAs("build") || linterWord.MatchString(text) && !testWord.MatchString(text)
}

// listsComplaints reports whether the head's run of a linter gave all that it found.
func (c Check) listsComplaints() bool {
	return c.onlyComplains() && c.Head.Report == nil && len(c.Head.Diagnostics) > 0 && (c.Head.Whole || c.Detected) && !c.gaveUp()
}

// gaveUp reports whether the head's run of a linter ended before it had looked at the files. The words are mypy's.
func (c Check) gaveUp() bool {
	fatal := slices.ContainsFunc(c.Head.Diagnostics, func(d report.Diagnostic) bool { return d.Fatal })
	return fatal || strings.Contains(c.Head.Log, "errors prevented further checking")
}

// Held reports whether the check did its work on the head. Tests that fail on both sides say nothing against a runner
// that ran the others, nor old complaints against a linter. What is new among them is judged by itself.
func (c Check) Held() bool {
	ranToItsEnd := len(c.Head.FailedSteps) == 0 && (c.Head.Whole || !failsUnnamed(c.Head))
	ranTests := ranToItsEnd && len(c.Head.Report.With(evidence.Passed)) > 0
	complained := c.listsComplaints() && len(c.Base.Diagnostics) > 0
	return c.Head.OK() || !c.Base.OK() && c.Head.Cut == "" && (ranTests || complained)
}

var runnerWord = lazy.Compile(`(npm|yarn|pnpm|bun|go|cargo)( run)? test|pytest|--test\b|jest|vitest|mocha`)

// MayRunTests reports whether the check could report the tests of a new file one by one.
// It has done so on the base, or it calls a runner that would if there were any.
func (c Check) MayRunTests() bool {
	return c.Criterion == nil && (c.Base.Report != nil || runnerWord.MatchString(c.Command))
}

// forged reports whether a run missed its planted failure, though the base's run did not.
func (c Check) forged(res report.Result) bool {
	return res.Challenge == evidence.Failed && c.Base.Challenge != evidence.Failed
}

// believed is a result without its report, if that is forged.
func (c Check) believed(res report.Result) report.Result {
	if c.forged(res) {
		res.Report, res.Cut = nil, "its report is not believed"
	}
	return res
}

// statuses lists how a test ended in each of the runs. A pass on the runner's own retry counts as two.
func (c Check) statuses(id report.ID, runs []report.Result) (all []evidence.Status) {
	for _, res := range runs {
		test := res.Report.Get(id)
		switch {
		case c.forged(res):
			all = append(all, evidence.Failed)
		case test.Flaky:
			all = append(all, evidence.Failed, evidence.Passed)
		case id.Name == "" && test.Status == evidence.NotRun && res.Report != nil && res.Cut == "":
			all = append(all, evidence.Passed) // a suite is listed only when it fails
		default:
			all = append(all, test.Status)
		}
	}
	return all
}

// always reports whether every attempt ended in the same way.
func always(attempts []evidence.Status, want evidence.Status) bool {
	return !slices.ContainsFunc(attempts, func(s evidence.Status) bool { return s != want })
}

// Reports merges what all checks reported on each side. A side on which none reports single tests is nil.
func Reports(checks []Check) (base, head *report.Report) {
	var bases, heads []*report.Report
	for _, c := range checks {
		bases, heads = append(bases, c.Base.Report), append(heads, c.believed(c.Head).Report)
	}
	return merged(bases), merged(heads)
}

func merged(reports []*report.Report) *report.Report {
	reports = slices.DeleteFunc(reports, func(r *report.Report) bool { return r == nil })
	switch len(reports) {
	case 0:
		return nil
	case 1:
		return reports[0]
	}
	all := &report.Report{}
	for _, r := range reports {
		all.Merge(r)
	}
	return all
}
