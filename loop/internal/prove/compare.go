package prove

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

// compare sets each check's result on the head against the base's.
func (t *trial) compare(ctx context.Context) error {
	for _, c := range t.checks {
		base, head := t.base.results[c.Name], t.head.results[c.Name]
		row := rowOf(c, base)
		row.Head = outcome(head)
		if err := t.compareTests(ctx, c, &row); err != nil {
			return err
		}
		t.compareSets(c, &row)
		if hidesFailures(head) && !hidesFailures(base) {
			t.find(evidence.Review, "exit_hides_failures", c.Name, "exits 0 though its report has failing tests, which it did not on the base")
		}
		if head.Challenge == evidence.Failed && head.Report == nil {
			row.Head.Status, row.Head.Log = evidence.NotRun, "" // the finding says why
		} else if !head.OK() && (row.Head.Failed == 0 || head.Cut != "") {
			if err := t.compareExits(ctx, c, &row); err != nil {
				return err
			}
		}
		t.Checks = append(t.Checks, row)
	}
	return nil
}

func hidesFailures(res report.Result) bool {
	return res.OK() && len(res.Report.With(evidence.Failed)) > 0
}

// compareTests sorts the tests that fail on the head into old failures, new ones, flakes and regressions.
func (t *trial) compareTests(ctx context.Context, c config.Check, row *evidence.Check) error {
	base, head := t.base.results[c.Name], t.head.results[c.Name]
	var last *report.Report
	if t.last != nil {
		last = t.last.results[c.Name].Report
	}
	var suspects []report.ID
	var oldErrors map[string]report.ID
	if t.existing() { // its author's machine may have what this one lacks, such as a database or generated code
		oldErrors = byMessage(base.Report)
	}
	for _, id := range head.Report.With(evidence.Failed) {
		was, now := base.Report.Get(id), head.Report.Get(id)
		passed := was.Status == evidence.Passed || last.Get(id).Status == evidence.Passed
		switch {
		case passed && head.Cut == "":
			suspects = append(suspects, id)
		case was.Status == evidence.Failed && was.Unloadable == now.Unloadable:
			row.AlreadyFailing.Add(id.String())
			if line := firstNewLine(beforeStack(was.Output), beforeStack(now.Output)); line != "" {
				t.Findings = append(t.Findings, evidence.Finding{Kind: "failure_changed", Severity: evidence.Review, File: now.File, Line: now.Line,
					Symbol: id.String(), Message: "fails on the base too, but in another way, which may hide a new fault", Old: was.Message, New: line})
			}
		default:
			row.NewlyFailing.Add(id.String())
			if old, found := oldErrors[now.Message]; found && was.Status == evidence.NotRun {
				t.Findings = append(t.Findings, evidence.Finding{Kind: "new_test_fails_alike", Severity: evidence.Review, File: now.File, Line: now.Line,
					Symbol: id.String(), Message: fmt.Sprintf("is new and fails, with the error that `%s` has on the base: %s", old, now.Message)})
			} else {
				t.fail(testFailure(c.Name, id, now))
			}
		}
	}
	return t.confirm(ctx, c, row, suspects)
}

// byMessage maps each failure's message to a test that has it.
func byMessage(r *report.Report) map[string]report.ID {
	ids := map[string]report.ID{}
	for _, id := range slices.Backward(r.With(evidence.Failed)) {
		ids[r.Get(id).Message] = id
	}
	delete(ids, "")
	return ids
}

// confirm reruns tests that used to pass. Whole suites run, since a test may fail only after another.
func (t *trial) confirm(ctx context.Context, c config.Check, row *evidence.Check, suspects []report.ID) error {
	if len(suspects) == 0 {
		return nil
	}
	t.Progress("rerunning what failed, to tell a flake")
	onHead, err := t.again(ctx, t.head, c, check.Selection{Only: suites(suspects)}, suspects, evidence.Failed)
	if err != nil {
		return err
	}
	old := slices.DeleteFunc(slices.Clone(suspects), func(id report.ID) bool {
		return t.base.results[c.Name].Report.Get(id).Status != evidence.Passed
	})
	onBase, err := t.again(ctx, t.base, c, check.Selection{Only: suites(old)}, old, evidence.Passed)
	if err != nil {
		return err
	}
	for _, id := range suspects {
		flakyHere, flakyThere := slices.Contains(onHead[id], evidence.Passed), slices.Contains(onBase[id], evidence.Failed)
		if flakyHere || flakyThere {
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), Attempts: onHead[id]})
		}
		if flakyThere {
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), OnBase: true, Attempts: onBase[id]})
		}
		switch {
		case flakyHere && flakyThere:
			t.find(evidence.Info, "flaky_test", id.String(), "is flaky with and without the change")
		case flakyHere:
			t.find(evidence.Review, "flaky_test", id.String(), "failed with the change, then passed on a rerun, and never failed without it")
		case flakyThere:
			t.find(evidence.Review, "flaky_test", id.String(), "never passed with the change, but is flaky without it")
		default:
			row.NewlyFailing.Add(id.String())
			if t.last == nil || t.last.results[c.Name].Report.Get(id).Status == evidence.Passed {
				t.Regressed = append(t.Regressed, id.String())
			}
			t.fail(testFailure(c.Name, id, t.head.results[c.Name].Report.Get(id)))
		}
	}
	return nil
}

// compareSets looks for tests that ran on the base and do not on the head.
// It compares with the base, not the last cycle: a test deleted in cycle one
// must still be missed in cycle three.
func (t *trial) compareSets(c config.Check, row *evidence.Check) {
	base, head := t.base.results[c.Name].Report, t.head.results[c.Name]
	for _, id := range head.Report.With(evidence.Skipped) {
		row.Skipped.Add(id.String())
	}
	failed := head.Report.With(evidence.Failed)
	hidden := map[string]bool{} // suites that did not get to their end
	for _, id := range failed {
		hidden[id.Suite] = hidden[id.Suite] || id.Name == "" || head.Report.Get(id).Crashed
	}
	// A runner that loads test files may share one process between them.
	ended := slices.ContainsFunc(failed, func(id report.ID) bool {
		return head.Report.Get(id).Crashed && syntax.LanguageOf(id.Suite) == syntax.JavaScript
	})
	// A test that fails may never get to its subtests.
	preempted := func(id report.ID) bool {
		return slices.ContainsFunc(failed, func(parent report.ID) bool {
			return id.Within(parent) || id.Suite == parent.Suite && strings.HasPrefix(id.Name, parent.Name+" > ")
		})
	}
	var cutOff evidence.Names
	for _, id := range base.IDs() {
		was, now := base.Get(id).Status, head.Report.Get(id).Status
		if id.Name == "" || was == evidence.Skipped || now == evidence.Passed || now == evidence.Failed {
			continue
		}
		if now == evidence.NotRun && !base.Get(id).Group {
			row.Unreached.Add(id.String())
		}
		if now == evidence.Skipped || !ended && !hidden[id.Suite] && !head.Report.Get(id).Hidden && !preempted(id) && head.Cut == "" && (head.Report != nil || head.OK()) {
			t.runs.Lost = append(t.runs.Lost, id)
		} else if !base.Get(id).Group {
			cutOff.Add(id.String())
		}
	}
	if cutOff.Count > 0 && len(t.Failures) == 0 && head.Cut == "" {
		t.find(evidence.Review, "tests_hidden", cutOff.First[0], "a suite ended early, before tests that ran on the base (%d)", cutOff.Count)
	}
}

// compareExits judges a check whose failure no test explains.
func (t *trial) compareExits(ctx context.Context, c config.Check, row *evidence.Check) error {
	base, head := t.base.results[c.Name], t.head.results[c.Name]
	fresh := t.newDiagnostics(base.Diagnostics, head.Diagnostics)
	redOnBase := base.Ran && !base.OK() && row.Base.Failed == 0
	if redOnBase && t.guessedLinter(c) { // the repository may never have meant it to read the tests
		all := len(fresh)
		if fresh = slices.DeleteFunc(fresh, func(d report.Diagnostic) bool { return guard.RoleOf(d.File) == guard.Test }); all > 0 && len(fresh) == 0 && head.Cut == "" {
			t.Gaps = append(t.Gaps, fmt.Sprintf("`%s` fails on the base too. It has new complaints only about tests (%d).", row.Command, all))
			return nil
		}
	}
	switch {
	case len(fresh) > 0 && head.Cut == "" && head.Report == nil && redOnBase && t.existing():
		// The author may never have seen this check pass, or has another version of the tool.
		t.Findings = append(t.Findings, evidence.Finding{Kind: "new_complaint", Severity: evidence.Review, File: fresh[0].File, Line: fresh[0].Line, Symbol: c.Name,
			Message: fmt.Sprintf("a check that fails on the base too has new complaints (%d), such as: %s", len(fresh), fresh[0].Message)})
		return nil
	case len(fresh) > 0 && head.Cut == "" && head.Report == nil:
		for _, d := range fresh {
			t.fail(evidence.Failure{Check: c.Name, File: d.File, Line: d.Line, Message: d.Message})
		}
		return nil
	case redOnBase && head.Cut == base.Cut && len(head.Diagnostics) > 0 && head.Report == nil:
		t.Gaps = append(t.Gaps, fmt.Sprintf("`%s` fails on the base too, and has no new complaint.", row.Command))
		row.Head.Log = ""
		return nil
	case redOnBase && head.Cut == base.Cut && (t.guessedLinter(c) || t.aside(c)) && slices.Equal(report.Normalise(base.Log), report.Normalise(head.Log)):
		t.Gaps = append(t.Gaps, fmt.Sprintf("`%s` fails on the base too, with the same output, so it checked nothing.", row.Command+strings.TrimSuffix(" in "+c.Dir, " in ")))
		return nil
	case redOnBase && head.Cut == base.Cut:
		t.find(evidence.Review, "check_red_on_base", c.Name, "fails with and without the change, and its exit code cannot show whether anything new broke")
		return nil
	}
	attempts := []evidence.Status{evidence.Failed}
	for i := 0; i < reruns && base.OK() && head.Cut == "" && len(t.Failures) == 0; i++ {
		res, err := t.run(ctx, t.head, c, check.Selection{})
		if err != nil {
			return err
		}
		attempts = append(attempts, outcome(res).Status)
	}
	if slices.Contains(attempts, evidence.Passed) {
		row.Flakes = append(row.Flakes, evidence.Flake{Test: c.Name, Attempts: attempts})
		t.find(evidence.Review, "flaky_check", c.Name, "failed with the change, then passed on a rerun")
	} else {
		t.fail(evidence.Failure{Check: c.Name, Message: why(head), Output: head.Log})
	}
	return nil
}

// aside reports whether a check was detected in a subfolder that the change leaves alone.
func (t *trial) aside(c config.Check) bool {
	return len(t.Config.Checks) == 0 && c.Dir != "" && !slices.ContainsFunc(t.change.Files, func(f evidence.FileChange) bool {
		return strings.HasPrefix(f.Path, c.Dir+"/") || strings.HasPrefix(f.BasePath(), c.Dir+"/")
	})
}

var number = regexp.MustCompile(`\b\d+\b`)

// newDiagnostics returns the head's complaints beyond the base's. Lines move,
// counts in a message drift, and files may be renamed.
func (t *trial) newDiagnostics(base, head []report.Diagnostic) []report.Diagnostic {
	renamed := map[string]string{}
	for _, f := range t.change.Files {
		renamed[f.BasePath()] = f.Path
	}
	key := func(file string, d report.Diagnostic) string {
		return file + " " + number.ReplaceAllString(d.Message, "N")
	}
	known := map[string]int{}
	for _, d := range base {
		known[key(cmp.Or(renamed[d.File], d.File), d)]++
	}
	return slices.DeleteFunc(slices.Clone(head), func(d report.Diagnostic) bool {
		known[key(d.File, d)]--
		return known[key(d.File, d)] >= 0
	})
}

func testFailure(check string, id report.ID, test report.Test) evidence.Failure {
	f := evidence.Failure{Check: check, Test: id.Name, File: test.File, Line: test.Line, Message: cmp.Or(test.Message, "failed"), Output: test.Output}
	if f.File == "" {
		f.Test = id.String()
	}
	return f
}

// why says in one line why a check did not pass.
func why(res report.Result) string {
	if reason := cmp.Or(res.Cut, res.Unmet); reason != "" {
		return reason
	}
	if failed := res.Report.With(evidence.Failed); len(failed) > 0 {
		return cmp.Or(res.Report.Get(failed[0]).Message, failed[0].String()+" failed")
	}
	return strings.TrimSuffix(fmt.Sprintf("exit %d: %s", res.Exit, report.LastLine(res.Log)), ": ")
}

func beforeStack(output string) string {
	text, _, _ := strings.Cut(output, "\ngoroutine ")
	return text
}

// firstNewLine returns a line of now that was does not have, noise aside.
func firstNewLine(was, now string) string {
	old := report.Normalise(was)
	for _, line := range report.Normalise(now) {
		if _, found := slices.BinarySearch(old, line); !found {
			return line
		}
	}
	return ""
}
