package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// A Result is one run of a check.
type Result struct {
	Ran  bool
	Exit int
	// Cut says why the command was ended from outside, if it was.
	Cut string
	// Unread is set if it did run to its end, and Cut says why its report is of no use.
	Unread bool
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
	// Unmeasured lists the files whose coverage was wanted, and which this run's tests may have run unseen.
	Unmeasured []string
	// Spoiled is set if measuring coverage may have made suites fail that otherwise would not.
	Spoiled bool
	// Digest stands for the whole output, of which Log may be only a part.
	Digest [sha256.Size]byte

	// Selective is set if the runner can be told which tests to run and which to leave out.
	Selective bool
	// Persistent is set if the runner, though not selective, goes on to its last test whichever fail.
	Persistent bool
	// Whole is set if the command is known to go on to its end, whichever tests fail.
	Whole bool
	// Stalled is set if a part of the check may never have run, even without the tests that failed.
	Stalled bool
	// FailedSteps are the steps before the tests that failed, and after which the command was made to go on.
	FailedSteps []string
	// RestPassed is set if they alone are why the command failed.
	RestPassed bool
	// Apart lists the suites that did not load, and that are known to use none of the changed files.
	Apart []string
	// Crowded is set if another experiment ran at the same time, and may have slowed this one.
	Crowded bool
}

// Add takes in a runner's report, which may be nil.
func (r *Result) Add(tests *Report) {
	if r.Report == nil {
		r.Report = tests
	} else {
		r.Report.Merge(tests)
	}
}

// Resume takes in a later run of the same check, which left out the tests that had failed.
func (r *Result) Resume(later Result) {
	r.Add(later.Report)
	r.Coverage.Merge(later.Coverage)
	r.Cut, r.Log = later.Cut, r.Log+"\nautonom: once more, without the tests that failed:\n"+later.Log
	r.Apart = append(r.Apart, later.Apart...)
	if later.Challenge != evidence.NotRun {
		r.Challenged(later.Challenge == evidence.Passed)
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

var (
	programMissing = lazy.Compile(`\] Error 127|Command "[^"]+" not found|could not determine executable to run|ENOTCACHED|Can't exec "[\w-]+": No such file`)
	// libraryMissing matches how CMake, Autoconf and Meson give up, and rustc without a target's standard library.
	libraryMissing = lazy.Compile(`(?m)^CMake Error.*\n +(Could (NOT|not) find|By not providing "Find|(A|The following) required packages? w)|` +
		`^configure: error: .*(not (be )?found|is required|were not met)|ERROR: (Dependency|Program) .* not found|= note: the .+ target may not be installed`)
)

// CouldNotStart reports whether the command failed for want of a program or of the system's libraries, before any test ran.
func (r Result) CouldNotStart() bool {
	if !r.Ran || r.Report != nil || r.Exit == 0 {
		return false
	}
	return r.Exit == 126 || r.Exit == 127 || programMissing.MatchString(r.Log) || libraryMissing.MatchString(r.Log)
}

// missingName has the name of what a shell, CMake or Meson did not find.
var missingName = lazy.Compile(`Could NOT find ([\w.+-]+)|By not providing "Find([\w.+-]+)\.cmake|ERROR: (?:Dependency|Program) ["']([\w.+-]+)|(?m:([\w.+-]+): (?:command )?not found$)`)

// Missing names the program or library that kept the command from starting, or is empty if its output does not.
func (r Result) Missing() string {
	all := missingName.FindAllStringSubmatch(r.Log, -1)
	if len(all) == 0 {
		return ""
	}
	return cmp.Or(all[len(all)-1][1:]...) // An earlier one was optional.
}

// Green reports whether the command is OK, and no test failed.
func (r Result) Green() bool { return r.OK() && len(r.Report.With(evidence.Failed)) == 0 }

// Why says in one line why a check did not pass.
func (r Result) Why() string {
	if reason := cmp.Or(r.Cut, r.Unmet); reason != "" {
		return reason
	}
	if failed := r.Report.With(evidence.Failed); len(failed) > 0 {
		return cmp.Or(r.Report.Get(failed[0]).Message, failed[0].String()+" failed")
	}
	said := closingRemark.ReplaceAllString(tableRow.ReplaceAllString(r.Log, ""), "")
	return strings.TrimSuffix(fmt.Sprintf("exit %d: %s", r.Exit, LastLine(said)), ": ")
}

// closingRemark matches a line in which a package manager or make only repeats that what it started has failed.
var closingRemark = lazy.Compile(`(?m)^[\s\x{2009}]*(ELIFECYCLE\b|error Command failed with exit code|info Visit \S+ for documentation|` +
	`error: script "[^"]*" exited with code|make(\[\d+\])?: (\*\*\* \[.*\] Error \d|Leaving directory)).*$`)

// tableRow matches a line of a table, such as that of coverage with which many runs end.
var tableRow = lazy.Compile(`(?m)^(?:[^|\n]*[ -]\|){3,}.*$`)

// Suites lists the suites that ids belong to, as IDs without a name.
func Suites(ids []ID) []ID {
	var suites []ID
	for _, id := range ids {
		suites = append(suites, ID{Suite: id.Suite})
	}
	slices.SortFunc(suites, ID.Compare)
	return slices.Compact(suites)
}
