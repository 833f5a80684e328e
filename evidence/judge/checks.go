package judge

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// compareChecks sets each check's result on the head against the base's.
func (h *hearing) compareChecks() {
	h.runs.Base, h.runs.Head = Reports(h.Checks)
	for _, c := range h.Checks {
		if c.ReadsReports() {
			c.Base, c.Head = standingTest(h.runs.Base, c.Criterion.Test), standingTest(h.runs.Head, c.Criterion.Test)
		}
		c.Head = h.challenge(c, c.Head)
		row := c.row()
		h.compareFailures(c, &row)
		h.weighSuspects(c, &row)
		h.weighRetries(c, &row)
		h.compareSets(c, &row)
		h.compareSteps(c)
		if hidesFailures(c.Head) && !hidesFailures(c.Base) {
			h.find(evidence.Find("exit_hides_failures", "exits 0 though its report has failing tests, which it did not on the base").About(c.Name))
		}
		explained := c.Head.Stalled && c.Head.Cut == "" && row.NewlyFailing.Count+len(row.Flakes) > 0
		if c.forged(c.Head) {
			row.Head.Status, row.Head.Log = evidence.NotRun, "" // the finding says why
		} else if failsUnnamed(c.Head) && !explained {
			h.compareExits(c, &row)
		} else if row.NewlyFailing.Count+len(row.Flakes) == 0 { // Old failures say little about the change.
			row.Head.Log = report.Clip(row.Head.Log, maxLog/4)
		}
		h.ruling.Checks = append(h.ruling.Checks, row)
	}
	h.findUnrun()
	h.findUnbuilt()
	for _, file := range h.Stale[:min(len(h.Stale), 5)] {
		const message = "differs from what `setup` generates, which it did not on the base"
		if h.Existing {
			h.find(evidence.Find("stale_generated_file", message).At(file, 0))
		} else {
			h.fail(evidence.Failure{Check: "setup", File: file, Message: message + "; run the setup commands, and keep what they write"})
		}
	}
}

// challenge disbelieves a result that did not report its planted failure.
func (h *hearing) challenge(c Check, res report.Result) report.Result {
	const message = "the runner did not report a test that was planted to fail%s, so its passes show nothing"
	if c.forged(res) {
		h.find(evidence.Find("report_disbelieved", message, "").About(c.Name))
	} else if res.Challenge == evidence.Failed {
		h.find(evidence.Find("report_disbelieved", message, ", with or without the change").About(c.Name).As(evidence.Review))
	}
	return c.believed(res)
}

func hidesFailures(res report.Result) bool { return res.OK() && !res.Green() }

// Suspects lists the tests that fail on the head and passed before. Of those, onBase passed on the base.
func (c Check) Suspects() (all, onBase []report.ID) {
	head := c.believed(c.Head)
	if head.Cut != "" { // one more hang would cost the whole timeout again
		return nil, nil
	}
	for _, id := range head.Report.With(evidence.Failed) {
		if c.Base.Report.Get(id).Status == evidence.Passed {
			all, onBase = append(all, id), append(onBase, id)
		} else if c.Last.Get(id).Status == evidence.Passed {
			all = append(all, id)
		}
	}
	return all, onBase
}

// compareFailures sorts the failures on the head that are no Suspects into old and new ones.
func (h *hearing) compareFailures(c Check, row *evidence.Check) {
	suspects, _ := c.Suspects()
	oldErrors := map[string]report.ID{}
	for _, id := range slices.Backward(c.Base.Report.With(evidence.Failed)) {
		oldErrors[c.Base.Report.Get(id).Message] = id
	}
	var unrun []report.ID
	for _, id := range c.Head.Report.With(evidence.Failed) {
		if _, suspect := slices.BinarySearchFunc(suspects, id, report.ID.Compare); suspect {
			continue
		}
		was, now := c.Base.Report.Get(id), c.Head.Report.Get(id)
		if was.Status == evidence.Failed && was.Unloadable == now.Unloadable {
			// A suite that fails as a whole has tested nothing, so it is excused only if the change cannot reach it, or it can never run here.
			if id.Name == "" && !h.aside(c) && !slices.Contains(c.Head.Apart, id.Suite) && !h.isOutOfReach(c, id) {
				unrun = append(unrun, id)
			} else {
				h.weighOldFailure(c, row, id)
			}
			continue
		}
		row.NewlyFailing.Add(id.String())
		// The author of an existing change may have what this machine lacks, such as a database.
		old, alike := oldErrors[now.Message]
		if h.Existing && alike && now.Message != "" && was.Status == evidence.NotRun {
			f := evidence.Find("new_test_fails_alike", "is new and fails, with the error that `%s` has on the base: %s", old, now.Message)
			h.find(f.At(now.File, now.Line).About(id.String()))
		} else {
			h.fail(testFailure(c.Name, id, now))
		}
	}
	h.findUnrunSuites(c, unrun)
}

// findUnrunSuites reports the suites that fail as a whole on both sides, once for each error.
func (h *hearing) findUnrunSuites(c Check, suites []report.ID) {
	alike := map[string]int{}
	for _, id := range suites {
		alike[c.Head.Report.Get(id).Message]++
	}
	for _, id := range suites {
		now, others := c.Head.Report.Get(id), ""
		switch n := alike[now.Message]; {
		case n == 0:
			continue
		case n > 1:
			others = ", like " + brief.Count(n-1, "other suite")
		}
		delete(alike, now.Message)
		f := evidence.Find("suite_not_run", "fails as a whole with and without the change%s, so it cannot show whether anything new broke: %s", others, now.Message)
		h.find(f.At(now.File, now.Line).About(id.Suite))
	}
}

// weighOldFailure excuses a test that fails alike on both sides.
func (h *hearing) weighOldFailure(c Check, row *evidence.Check, id report.ID) {
	was, now := c.Base.Report.Get(id), c.Head.Report.Get(id)
	row.AlreadyFailing.Add(id.String())
	if line := firstNewLine(was.Output, now.Output); line != "" {
		f := evidence.Find("failure_changed", "fails on the base too, but in another way, which may hide a new fault")
		f.Old, f.New = was.Message, line
		h.find(f.At(now.File, now.Line).About(id.String()))
	}
}

var (
	// quotedSource matches a numbered line of source, as a runner or a linter shows those around a failure, or in a fix that it proposes.
	quotedSource = lazy.Compile(`(?m)^(E )?[ \t]*>? *\d+ (\||[-+]  ).*$`)
	// aroundCut matches the lines beside the cut in a long output. The other side's may have been cut a little earlier or later.
	aroundCut = lazy.Compile(`(?m)^(.*\n){1,5}\[(\d+ bytes left out|…)\]\n(.*\n){0,5}`)
)

// firstNewLine returns a line of now that was does not have. Noise, stack traces, quoted source and what pytest captured do not count.
func firstNewLine(was, now string) string {
	was, _, _ = strings.Cut(was, "\ngoroutine ")
	now, _, _ = strings.Cut(now, "\ngoroutine ")
	now, _, _ = strings.Cut(now, "\n--- Captured ")
	old, now := report.Normalise(was), aroundCut.ReplaceAllString(now, "")
	for _, line := range report.Normalise(quotedSource.ReplaceAllString(now, "")) {
		if _, found := slices.BinarySearch(old, line); !found {
			return line
		}
	}
	return ""
}

// weighSuspects tells regressions from flakes, by the reruns on both sides.
func (h *hearing) weighSuspects(c Check, row *evidence.Check) {
	suspects, _ := c.Suspects()
	for _, id := range suspects {
		onHead := append([]evidence.Status{evidence.Failed}, c.statuses(id, c.HeadAgain)...)
		var onBase []evidence.Status
		if c.Base.Report.Get(id).Status == evidence.Passed {
			onBase = c.statuses(id, append([]report.Result{c.Base}, c.BaseAgain...))
		}
		if h.weighFlake(row, id, onHead, onBase) {
			continue
		}
		row.NewlyFailing.Add(id.String())
		if c.Last == nil || c.Last.Get(id).Status == evidence.Passed {
			h.ruling.Regressed = append(h.ruling.Regressed, id.String())
		}
		h.fail(testFailure(c.Name, id, c.Head.Report.Get(id)))
	}
}

// weighRetries looks at the tests that passed only on the runner's own retry.
func (h *hearing) weighRetries(c Check, row *evidence.Check) {
	for _, id := range c.Head.Report.With(evidence.Passed) {
		if !c.Head.Report.Get(id).Flaky {
			continue
		}
		var onBase []evidence.Status
		if c.Base.Report.Get(id).Flaky {
			onBase = c.statuses(id, []report.Result{c.Base})
		}
		h.weighFlake(row, id, c.statuses(id, []report.Result{c.Head}), onBase)
	}
}

// weighFlake reports whether a test that has failed on the head is flaky on either side.
func (h *hearing) weighFlake(row *evidence.Check, id report.ID, onHead, onBase []evidence.Status) bool {
	here, there := slices.Contains(onHead, evidence.Passed), slices.Contains(onBase, evidence.Failed)
	var f evidence.Finding
	switch {
	case here && there:
		f = evidence.Find("flaky_test", "is flaky with and without the change").As(evidence.Info)
	case here:
		f = evidence.Find("flaky_test", "both failed and passed with the change, and was not seen to be flaky without it")
	case there:
		f = evidence.Find("flaky_test", "never passed with the change, but is flaky without it")
	default:
		return false
	}
	h.find(f.About(id.String()))
	row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), Attempts: onHead})
	if there {
		row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), OnBase: true, Attempts: onBase})
	}
	return true
}

// aside reports whether a check was detected in a subfolder that the change leaves alone.
func (h *hearing) aside(c Check) bool {
	return c.Detected && c.Dir != "" && !slices.ContainsFunc(h.Change.Files, func(f evidence.FileChange) bool {
		return strings.HasPrefix(f.Path, c.Dir+"/") || strings.HasPrefix(f.BasePath(), c.Dir+"/")
	})
}

func (c Check) shown() string {
	if c.Dir == "" {
		return fmt.Sprintf("`%s`", c.Command)
	}
	return fmt.Sprintf("`%s` in `%s`", c.Command, c.Dir)
}
