package judge

// This file looks for tests that did not run.

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
)

// compareSets looks for tests that ran on the base and do not on the head.
// It compares with the base, not the last cycle: a test deleted in cycle one
// must still be missed in cycle three.
func (h *hearing) compareSets(c Check, row *evidence.Check) {
	for _, id := range c.Head.Report.With(evidence.Skipped) {
		row.Skipped.Add(id.String())
	}
	brokeOff := !c.Base.OK() && len(c.Base.Report.IDs()) > 0 && len(c.Base.Report.With(evidence.Failed)) == 0
	if brokeOff && c.Head.OK() && len(c.Head.Report.IDs()) > len(c.Base.Report.IDs()) {
		h.gap(c.shown() + " failed on the base outside any test, so its results there may be incomplete.")
	}
	failed := c.Head.Report.With(evidence.Failed)
	heirs := map[report.ID]int{}
	for _, id := range c.Head.Report.With(evidence.Passed) {
		if c.Base.Report.Get(id).Status == evidence.NotRun {
			heirs[id.Unnumbered()]++
		}
	}
	var cutOff evidence.Names
	for _, id := range c.Base.Report.IDs() {
		was, now := c.Base.Report.Get(id), c.Head.Report.Get(id).Status
		if id.Name == "" || was.Status == evidence.Skipped || now == evidence.Passed || now == evidence.Failed {
			continue
		}
		ranOnBase := was.Status != evidence.NotRun && !was.Group
		if now == evidence.NotRun && ranOnBase {
			if heirs[id.Unnumbered()] == 0 {
				row.Unreached.Add(id.String())
			} else {
				heirs[id.Unnumbered()]--
			}
		}
		if now == evidence.Skipped || !c.keptFromRunning(id, failed) {
			h.runs.Lost = append(h.runs.Lost, id)
		} else if ranOnBase {
			cutOff.Add(id.String())
		}
	}
	if cutOff.Count > 0 && !h.failed() && c.Head.Cut == "" {
		h.find(evidence.Find("tests_hidden", "a suite ended early, before tests that ran on the base (%d)", cutOff.Count).About(cutOff.First[0]))
	}
}

// keptFromRunning reports whether another failure explains why a test has no result on the head.
func (c Check) keptFromRunning(id report.ID, failed []report.ID) bool {
	head := c.Head
	if head.Cut != "" || head.Stalled || head.Report == nil && !head.OK() || head.Report.Get(id).Hidden {
		return true
	}
	return slices.ContainsFunc(failed, func(other report.ID) bool {
		wholeSuite := other.Name == "" || head.Report.Get(other).Crashed
		return other.Suite == id.Suite && (wholeSuite || isStep(c.Base.Report, id, other))
	})
}

// isStep reports whether a test runs as a part of parent. A slash alone may be any name's.
func isStep(r *report.Report, id, parent report.ID) bool {
	named := id.Within(parent) || id.Suite == parent.Suite && strings.HasPrefix(id.Name, parent.Name+" > ")
	return named && (r.Get(parent).Group || r.Get(parent).Status == evidence.Failed)
}

// isOutOfReach reports whether a suite that the change leaves alone fails for want of the network, a browser or
// a submodule, in a check whose other tests run. If so, it is a gap.
func (h *hearing) isOutOfReach(c Check, suite report.ID) bool {
	test := c.Head.Report.Get(suite)
	isNamed := func(dir string) bool { return strings.Contains(test.Message, dir+"/") }
	lacksInput := outOfReach.MatchString(test.Message) || missingFile.MatchString(test.Message) && slices.ContainsFunc(h.Lacking, isNamed)
	isChanged := slices.ContainsFunc(h.Change.Files, func(f evidence.FileChange) bool { return f.Path == suite.Suite || f.Path == test.File })
	if !lacksInput || isChanged || len(c.Head.Report.With(evidence.Passed)) == 0 {
		return false
	}
	h.gap("A suite that needs the network, a browser or a missing submodule cannot run here, and is listed as already failing.")
	return true
}

// findUnbuilt looks for changed code in a module that no check builds.
func (h *hearing) findUnbuilt() {
	if len(h.Lacking) == 0 {
		return
	}
	code := h.Change.Code()
	for _, dir := range h.Lacking {
		for _, f := range code {
			if strings.HasPrefix(f.Path, dir+"/") {
				h.find(evidence.Find("module_not_built", "is in a module that cannot be built here, so no check has seen it").At(f.Path, f.Line))
				break
			}
		}
	}
}

// findUnrun names the files of tests that no check ran. If a runner that is not
// ours has failed, it may have given up before them, and they are for review.
func (h *hearing) findUnrun() {
	exitOnly := func(c Check) bool { return c.Head.Report == nil && c.Criterion == nil && !c.onlyComplains() }
	if h.runs.Head == nil || h.failed() || h.Partial || slices.ContainsFunc(h.Checks, exitOnly) {
		return
	}
	files := h.Change.Unrun(h.runs.Head)
	if len(files) == 0 {
		return
	}
	i := slices.IndexFunc(h.Checks, func(c Check) bool {
		wentOn := c.Head.Selective || c.Head.Persistent && c.Head.Whole
		return c.Head.Report != nil && !c.Head.OK() && !wentOn
	})
	if i < 0 {
		h.gap("No check ran the tests in " + listed(files) + ".")
		return
	}
	f := evidence.Find("tests_hidden", "%s fails, and did not get to the tests in %s", h.Checks[i].shown(), listed(files))
	h.find(f.At(files[0], 0))
}
