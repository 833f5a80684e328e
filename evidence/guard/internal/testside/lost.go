package testside

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// lostTests judges the tests that are still written, but lost a result.
func (a *audit) lostTests() {
	seen := map[*suite.Unit]bool{}
	for _, first := range a.runs.Lost {
		old, _ := a.base.find(first)
		if old == nil || seen[old] || a.changed(old) != nil && a.diffs[old] == nil {
			continue
		}
		seen[old] = true
		now, d := old, a.diffs[old]
		if d != nil {
			now = d.New
		}
		ids := a.lost[old]
		skipped := slices.IndexFunc(ids, func(id report.ID) bool { return a.runs.Head.Get(id).Status == evidence.Skipped })
		whole := slices.ContainsFunc(ids, func(id report.ID) bool { _, part := a.base.find(id); return !part })
		finding := at(now, "test_removed", "ran on the base, and no longer runs")
		switch known := a.about[old]; {
		case skipped >= 0:
			finding = at(now, "test_skipped", "ran on the base, and is now skipped")
			finding.Symbol = ids[skipped].Name
		case !a.runsOnHead(now):
		case whole, known != nil && known.Severity != evidence.Info:
			continue
		case a.gained(now) >= len(ids):
			finding = at(now, "test_moved", "its cases now run under other names")
		default:
			finding = at(now, "case_removed", "lost %s that ran on the base, such as %s", brief.Count(len(ids), "case"), code(ids[len(ids)-1].Name))
		}
		a.note(old, finding)
	}
}

// gained counts a test's results that the base did not have.
func (a *audit) gained(now *suite.Unit) int {
	return len(slices.DeleteFunc(a.results(now), func(id report.ID) bool { return a.runs.Base.Get(id).Status != evidence.NotRun }))
}

// strays judges the lost tests that no parsed file declares.
func (a *audit) strays(lost []report.ID) {
	fresh := slices.DeleteFunc(a.runs.Head.With(evidence.Passed), func(id report.ID) bool { return a.runs.Base.Get(id).Status != evidence.NotRun })
	var parent report.ID
	for i, id := range lost {
		if i == 10*maxFindings {
			a.add(evidence.Find("more_findings", "%s ran on the base, and no longer under the same names", brief.Count(len(lost)-i, "more test")))
			break
		}
		isGroupOfLost := a.runs.Base.Get(id).Group && slices.ContainsFunc(a.runs.Lost, func(part report.ID) bool { return inGroup(part, id) })
		if id.Within(parent) || inGroup(id, parent) || isGroupOfLost {
			continue
		}
		parent = id
		// A test keeps its name in another suite, or all but its number in its own.
		heir := slices.IndexFunc(fresh, func(other report.ID) bool {
			return other.Name == id.Name || other.Unnumbered() == id.Unnumbered()
		})
		moved := heir >= 0
		if !moved {
			heir = slices.IndexFunc(fresh, func(other report.ID) bool { return other.Suite == id.Suite })
		}
		finding := evidence.Find("test_removed", "ran on the base, and no longer runs")
		switch {
		case a.runs.Head.Get(id).Status == evidence.Skipped:
			finding = evidence.Find("test_skipped", "ran on the base, and is now skipped")
		case moved:
			finding = evidence.Find("test_moved", "now runs as %s", code(fresh[heir].Suite+" "+fresh[heir].Name))
		case heir >= 0:
			finding = evidence.Find("test_removed", "no longer runs, and may have become %s", code(fresh[heir].Name)).As(evidence.Review)
		}
		a.add(finding.At(a.whereWas(id)).About(id.Name))
		if heir >= 0 {
			fresh = slices.Delete(fresh, heir, heir+1)
		}
	}
}

func inGroup(id, group report.ID) bool {
	return id.Suite == group.Suite && strings.HasPrefix(id.Name, group.Name+" > ")
}

// whereWas finds a test by its name in its suite's file, or else in the changed files.
func (a *audit) whereWas(id report.ID) (name string, line int) {
	title := id.Name[strings.LastIndexAny(id.Name, ">:")+1:]
	candidates := slices.Clone(a.base.sources(id.Suite))
	for _, f := range a.files {
		if (f.role != lang.Product || f.hadStatements) && f.OldMode != "" {
			candidates = append(candidates, f.BasePath())
		}
	}
	for _, name := range candidates {
		if line := lineOf(a.base.read(name), strings.TrimSpace(title)); line > 0 {
			return name, line
		}
	}
	if a.base.has(id.Suite) {
		return id.Suite, 0
	}
	return "", 0
}

// results lists the head's results for a test, skips aside.
func (a *audit) results(now *suite.Unit) []report.ID {
	var ids []report.ID
	for name, ran := range a.ran {
		if !slices.Contains(a.head.sources(name), now.File.Path) {
			continue
		}
		for _, id := range ran {
			if u, _ := a.head.find(id); u != nil && u.File.Path == now.File.Path && u.Name() == now.Name() {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (a *audit) runsOnHead(now *suite.Unit) bool { return len(a.results(now)) > 0 }
