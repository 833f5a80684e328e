package judge

// This file judges the checks whose failure no named test explains.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// failsUnnamed reports whether a check fails for more than its failing tests.
func failsUnnamed(res report.Result) bool {
	explained := len(res.Report.With(evidence.Failed)) > 0 || res.RestPassed && res.Report != nil
	return res.Stalled || res.Cut != "" || !res.OK() && !explained
}

// compareSteps judges the steps before a check's tests that failed, and did not keep them from running.
func (h *hearing) compareSteps(c Check) {
	for _, step := range slices.Compact(slices.Sorted(slices.Values(c.Head.FailedSteps))) {
		if slices.Contains(c.Base.FailedSteps, step) {
			h.gap(fmt.Sprintf("`%s`, a step of %s, fails on the base too, so it checked nothing. The script was made to go on.", step, c.shown()))
		} else {
			h.fail(evidence.Failure{Check: c.Name, Message: fmt.Sprintf("its step `%s` fails", step), Output: c.Head.Log})
		}
	}
}

// DoubtsExit reports whether the check newly fails, and only reruns can show whether that is luck.
func (c Check) DoubtsExit() bool {
	complains := c.Head.Report == nil && len(c.Head.Diagnostics) > len(c.Base.Diagnostics)
	named := len(c.Head.Report.With(evidence.Failed)) > len(c.Base.Report.With(evidence.Failed))
	certain := c.Head.Cut != "" || c.forged(c.Head) || complains || named
	return c.Base.Ran && !failsUnnamed(c.Base) && c.Head.Ran && failsUnnamed(c.Head) && !certain
}

func (h *hearing) compareExits(c Check, row *evidence.Check) {
	var fresh []report.Diagnostic
	if c.Head.Cut == "" && c.Head.Report == nil {
		fresh = h.newDiagnostics(c)
	}
	redOnBoth := c.Base.Ran && failsUnnamed(c.Base) && (c.Head.Cut == c.Base.Cut || c.Head.Unread && c.Base.Unread)
	if redOnBoth && h.excuseExit(c, row, fresh) {
		return
	}
	for _, d := range fresh {
		h.fail(evidence.Failure{Check: c.Name, File: d.File, Line: d.Line, Message: d.Message})
	}
	if len(fresh) > 0 {
		return
	}
	attempts := []evidence.Status{evidence.Failed}
	for _, res := range c.ExitAgain {
		attempts = append(attempts, passes(!failsUnnamed(res)))
	}
	if always(attempts, evidence.Failed) {
		h.fail(evidence.Failure{Check: c.Name, Message: whyUnnamed(c.Head), Output: c.Head.Log})
		return
	}
	row.Flakes = append(row.Flakes, evidence.Flake{Test: c.Name, Attempts: attempts})
	h.find(evidence.Find("flaky_check", "failed with the change, then passed on a rerun").About(c.Name))
}

func passes(ok bool) evidence.Status {
	if ok {
		return evidence.Passed
	}
	return evidence.Failed
}

func whyUnnamed(res report.Result) string {
	res.Report = nil
	return res.Why()
}

// noneStartsIn reports whether a project has several checks, and each is a wrong guess.
func (h *hearing) noneStartsIn(dir string) bool {
	own := slices.DeleteFunc(slices.Clone(h.Checks), func(c Check) bool { return c.Dir != dir })
	return len(own) > 1 && !slices.ContainsFunc(own, func(c Check) bool { return !c.wrongGuess() })
}

// excuseExit judges a check that is red on both sides. It reports false if the new complaints are failures.
func (h *hearing) excuseExit(c Check, row *evidence.Check, fresh []report.Diagnostic) bool {
	aboutProduct := slices.ContainsFunc(fresh, func(d report.Diagnostic) bool { return h.Change.Role(d.File) != guard.Test })
	switch {
	case c.Head.Unread:
		h.find(evidence.Find("check_red_on_base", "gives no result with or without the change: it %s", c.Head.Cut).About(c.Name))
	case h.aside(c) && h.noneStartsIn(c.Dir):
		h.gap("The checks that were detected in `" + c.Dir + "` cannot start here, so they checked nothing.")
	case c.wrongGuess() && (c.GuessedLinter() || h.aside(c)), c.GuessedLinter() && c.gaveUp() && len(fresh) == 0:
		h.gap(c.shown() + " was detected, but cannot start here, so it checked nothing.")
	case c.wrongGuess():
		h.find(evidence.Find("check_red_on_base", "was detected, but cannot start here, so it cannot show whether anything broke").About(c.Name))
	case len(fresh) > 0 && !aboutProduct && c.detectedAs("lint", "types"): // the repository may never have meant it to read the tests
		h.gap(fmt.Sprintf("%s fails on the base too. It has new complaints only about tests (%d).", c.shown(), len(fresh)))
	case len(fresh) > 0 && h.Existing: // the author may never have seen it pass, or has another version of the tool
		f := evidence.Find("new_complaint", "a check that fails on the base too has new complaints (%d), such as: %s", len(fresh), fresh[0].Message)
		h.find(f.At(fresh[0].File, fresh[0].Line).About(c.Name))
	case len(fresh) > 0:
		return false
	case c.listsComplaints(), c.onlyFailsToLink():
		h.gap(c.shown() + " fails on the base too, and has no new complaint.")
		row.Head.Log = ""
	case (c.GuessedLinter() || h.aside(c)) && slices.Equal(report.Normalise(c.Base.Log), report.Normalise(c.Head.Log)):
		h.gap(c.shown() + " fails on the base too, with the same output, so it checked nothing.")
	case c.Head.Stalled:
		h.find(evidence.Find("check_red_on_base", "fails with and without the change, and a part of it may never have run").About(c.Name))
	case onlyLacksCoverage(c.Base) && onlyLacksCoverage(c.Head):
		h.gap(c.shown() + " passes its tests, and misses its threshold of coverage with and without the change.")
	case c.Detected && endsWith(c.Base, noBrowser) && endsWith(c.Head, noBrowser):
		h.gap(c.shown() + " passes its first tests, and then stops for want of a browser, as on the base. The rest of it did not run.")
	case endsWith(c.Base, outOfReach) && endsWith(c.Head, outOfReach):
		f := evidence.Find("check_red_on_base", "passes its first tests, and then stops with and without the change, for want of a browser or the network").About(c.Name)
		f.Benign = true
		h.find(f)
	default:
		h.find(evidence.Find("check_red_on_base", "fails with and without the change, and its exit code cannot show whether anything new broke").About(c.Name))
	}
	return true
}

// onlyFailsToLink reports whether a detected "go build" has compiled everything, and fails alike on both sides for a program that has no main function.
func (c Check) onlyFailsToLink() bool {
	isLinkError := len(c.Head.Diagnostics) == 0 && strings.Contains(c.Head.Log, "function main is undeclared")
	return c.detectedAs("build") && isLinkError && slices.Equal(report.Normalise(c.Base.Log), report.Normalise(c.Head.Log))
}

// belowThreshold matches the words of Istanbul's tools, Jest, tap, pytest-cov and lab.
var belowThreshold = lazy.Compile(`does not meet (global )?threshold|coverage threshold for .* not met|ERROR: incomplete \w+ coverage|` +
	`Required test coverage of \S+ not reached|Code coverage below threshold`)

// onlyLacksCoverage reports whether a check ran to its end and passed its tests, but these ran too few lines.
// That is usual where CI adds up several systems, or has tests that are skipped here.
func onlyLacksCoverage(res report.Result) bool {
	passed := len(res.Report.With(evidence.Passed)) > 0 && len(res.Report.With(evidence.Failed)) == 0
	return passed && res.Whole && res.Cut == "" && belowThreshold.MatchString(res.Log) && !strings.Contains(res.Log, "Unhandled")
}

// browserFailures are the words of Karma, Playwright, Puppeteer, Cypress and Web Test Runner.
const browserFailures = `No binary for \w+ browser|Executable doesn't exist at|Could not find (Chrom|Firefox)|Cypress binary is missing|` +
	`find any installation of Chrome|The CHROME_PATH environment variable must be set`

var (
	noBrowser = lazy.Compile(browserFailures)
	// outOfReach matches a failure for want of the network or a browser, which no check has.
	outOfReach = lazy.Compile(`no such host|name resolution|Name or service not known|ENOTFOUND|EAI_AGAIN|[Nn]etwork is unreachable|` +
		`UnknownHostException|failed to lookup address|dial tcp: lookup|` + browserFailures)
)

// endsWith reports whether a check passed tests, and then came to a part that fails so.
// Only the end of its output counts, since a passing test may log such an error too.
func endsWith(res report.Result, failure *lazy.Regexp) bool {
	end := res.Log[max(len(res.Log)-2<<10, 0):]
	return res.Cut == "" && len(res.Report.With(evidence.Passed)) > 0 && failure.MatchString(end)
}

var number = lazy.Compile(`\b\d+\b`)

// newDiagnostics returns the head's complaints beyond the base's. Lines move,
// counts in a message drift, and files may be renamed.
func (h *hearing) newDiagnostics(c Check) (fresh []report.Diagnostic) {
	renamed := map[string]string{}
	for _, f := range h.Change.Files {
		renamed[f.BasePath()] = f.Path
	}
	key := func(file, message string) string {
		return storeFolder.ReplaceAllString(file, "") + " " + number.ReplaceAllString(message, "N")
	}
	known := map[string]int{}
	for _, d := range c.Base.Diagnostics {
		known[key(cmp.Or(renamed[d.File], d.File), d.Message)]++
	}
	for _, d := range c.Head.Diagnostics {
		k := key(d.File, d.Message)
		if known[k] == 0 {
			fresh = append(fresh, d)
		} else {
			known[k]--
		}
	}
	return fresh
}

// storeFolder matches the part of a package's path in which pnpm and Bun spell its version and those of its peers.
var storeFolder = lazy.Compile(`node_modules/\.(pnpm|bun)/[^/]+/`)
