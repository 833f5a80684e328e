package judge

// This file judges the base's own tests on the head's product.
// What fails only there is for the guards to explain; it is never a regression.

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// ReplaysExit reports whether a check that has only an exit code may owe its success to edits of old test files.
func (c Case) ReplaysExit(check Check) bool {
	base, _ := Reports(c.Checks)
	runsTests := check.Criterion == nil || check.Criterion.Executes()
	if !runsTests || !check.Head.OK() || check.GuessedLinter() || check.Detected && base != nil {
		return false
	}
	// Files that a runner with single tests has loaded are replayed there.
	loaded := report.Suites(base.IDs())
	editsOpaque := func(f evidence.FileChange) bool {
		return f.OldMode != "" && !strings.HasSuffix(f.Path, "_test.go") && !slices.Contains(loaded, report.ID{Suite: f.BasePath()})
	}
	edited := map[string]bool{}
	for _, edit := range c.Change.OldTestsOnHead() {
		edited[edit.Path] = true
	}
	return slices.ContainsFunc(c.Change.Files, func(f evidence.FileChange) bool { return edited[f.BasePath()] && editsOpaque(f) })
}

// BrokenOnReplay lists the tests that fail in the replay's first attempt, and not on the head.
func (c Check) BrokenOnReplay() []report.ID {
	if len(c.Replay.Attempts) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.believed(c.Replay.Attempts[0]).Report.With(evidence.Failed)), func(id report.ID) bool {
		return c.Head.Report.Get(id).Status == evidence.Failed
	})
}

func (h *hearing) weighReplays() {
	for i, c := range h.Checks {
		switch {
		case c.Replay.Fault != "":
			h.find(evidence.Find("replay_failed", "the base's own tests could not be run on the change: %s", c.Replay.Fault).About(c.Name))
		case len(c.Replay.Attempts) > 0:
			h.weighReplay(c, &h.ruling.Checks[i])
		}
	}
}

func (h *hearing) weighReplay(c Check, row *evidence.Check) {
	first := h.challenge(c, c.Replay.Attempts[0])
	row.Replay = new(outcome(first))
	if len(c.Replay.Tests) == 0 {
		if h.missesOnlyNewCoverage(first) {
			h.gap("With the base's own tests, " + c.shown() + " misses its threshold of coverage. The change only adds to those tests.")
		} else if !first.OK() {
			f := evidence.Find("replay_failed", "passes only with the change's edits to tests or their set-up; as the base has them: %s", first.Why())
			h.find(f.About(c.Name))
		}
		return
	}
	h.runs.Replayed = merged([]*report.Report{h.runs.Replayed, first.Report})
	broken := c.BrokenOnReplay()
	for _, id := range broken {
		attempts := c.statuses(id, c.Replay.Attempts)
		if slices.Contains(attempts, evidence.Passed) {
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), Attempts: attempts})
			h.find(evidence.Find("flaky_test", "as the base has it, failed with the change, then passed on a rerun").About(id.String()))
			continue
		}
		if h.runs.Broken == nil {
			h.runs.Broken = &report.Report{}
		}
		h.runs.Broken.Add(id, first.Report.Get(id))
	}
	if first.Cut == "" && first.Report == nil && first.Ran && !first.OK() {
		h.runs.Unstarted = append(h.runs.Unstarted, c.Name)
	} else if first.Cut != "" || len(broken) == 0 && c.replayMissed(first.Report) {
		h.find(evidence.Find("replay_failed", "the base's own tests did not all run on the change").About(c.Name))
	}
}

// tellsOfFailure matches a runner's word that a test failed.
var tellsOfFailure = lazy.Compile(`(?m)\b[1-9]\d* (of \d+ )?((tests?|specs?) )?fail|^\s*(FAIL|not ok)\b`)

// missesOnlyNewCoverage reports whether a replay fails since the old tests do not run the new code, in a change that takes no line from them.
func (c Case) missesOnlyNewCoverage(replay report.Result) bool {
	takesLines := slices.ContainsFunc(c.Change.Files, func(f evidence.FileChange) bool { return f.TestSide && (f.Deleted > 0 || f.Binary) })
	return !replay.OK() && replay.Cut == "" && !takesLines && belowThreshold.MatchString(replay.Log) && !tellsOfFailure.MatchString(replay.Log)
}

// replayMissed reports whether a test that was to be replayed has no result, with no failure to explain it.
// Go's subtests are exempt, since their names may come from the product's data.
func (c Check) replayMissed(replayed *report.Report) bool {
	asked := map[report.ID]bool{}
	for _, id := range c.Replay.Tests {
		asked[id] = true
	}
	return slices.ContainsFunc(c.Base.Report.With(evidence.Passed), func(id report.ID) bool {
		top, _, _ := strings.Cut(id.Name, "/")
		subtest := isStep(c.Base.Report, id, report.ID{Suite: id.Suite, Name: top})
		status := replayed.Get(id).Status
		ran := status == evidence.Passed || status == evidence.Failed
		return (asked[id] || asked[report.ID{Suite: id.Suite}]) && !subtest && !ran
	})
}
