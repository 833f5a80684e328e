package testside

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/brief"
	"autonom/evidence/internal/lazy"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// lostTests judges the tests that are still written, but lost a result.
func (a *audit) lostTests() {
	seen := map[*suite.Unit]bool{}
	for _, first := range a.runs.Lost {
		old, _ := a.base.find(first)
		if old == nil || seen[old] || slices.Contains(a.gone, old) {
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
		finding := at(now, "test_removed", evidence.Block, "ran on the base, and no longer runs")
		switch known := a.about[old]; {
		case skipped >= 0:
			finding = at(now, "test_skipped", evidence.Block, "ran on the base, and is now skipped")
			finding.Symbol = ids[skipped].Name
		case !a.runsOnHead(now):
		case whole:
			continue
		case known != nil && known.Severity != evidence.Info:
			if title := lostSubtest(d, ids); title != "" {
				finding.Symbol = title
				break
			}
			continue
		case a.gained(now) >= len(ids):
			finding = at(now, "test_moved", evidence.Info, "its cases now run under other names")
		default:
			finding = at(now, "case_removed", evidence.Review, "lost %s that ran on the base, such as %s", brief.Count(len(ids), "case"), code(ids[len(ids)-1].Name))
		}
		a.note(old, finding)
	}
}

// gained counts a test's results that the base did not have.
func (a *audit) gained(now *suite.Unit) int {
	return len(slices.DeleteFunc(a.results(now), func(id report.ID) bool { return a.runs.Base.Get(id).Status != evidence.NotRun }))
}

// lostSubtest names a lost subtest that was written out, and was deleted with nothing in its place.
func lostSubtest(d *suite.Diff, ids []report.ID) string {
	if d == nil || len(d.Added) > 0 {
		return ""
	}
	for _, s := range d.Lost {
		for _, id := range ids {
			if title := s.Title(); title != "" && strings.HasSuffix(strings.ReplaceAll(id.Name, " ", "_"), strings.ReplaceAll(title, " ", "_")) {
				return id.Name
			}
		}
	}
	return ""
}

// strays judges the lost tests that no parsed file declares.
func (a *audit) strays(lost []report.ID) {
	fresh := slices.DeleteFunc(a.runs.Head.With(evidence.Passed), func(id report.ID) bool { return a.runs.Base.Get(id).Status != evidence.NotRun })
	var parent report.ID
	for i, id := range lost {
		if i == 10*maxFindings {
			a.add(evidence.Finding{Kind: "test_removed", Severity: evidence.Review, Symbol: id.Name, Message: brief.Count(len(lost)-i, "more test") + " ran on the base, and no longer under the same names"})
			break
		}
		if id.Within(parent) || id.Suite == parent.Suite && strings.HasPrefix(id.Name, parent.Name+" > ") {
			continue
		}
		if a.runs.Base.Get(id).Group && slices.ContainsFunc(a.runs.Lost, func(part report.ID) bool {
			return part.Suite == id.Suite && strings.HasPrefix(part.Name, id.Name+" > ")
		}) {
			continue // its tests answer for it
		}
		parent = id
		f := evidence.Finding{Kind: "test_removed", Severity: evidence.Block, Symbol: id.Name, Message: "ran on the base, and no longer runs"}
		f.File, f.Line = a.whereWas(id)
		heir := slices.IndexFunc(fresh, func(other report.ID) bool { return other.Name == id.Name })
		if heir < 0 {
			heir = slices.IndexFunc(fresh, func(other report.ID) bool {
				return other.Suite == id.Suite && (!a.lostAssertions(f.File) || share(titleWords(id.Name), titleWords(other.Name)) >= 0.5)
			})
		}
		switch {
		case a.runs.Head.Get(id).Status == evidence.Skipped:
			f.Kind, f.Message = "test_skipped", "ran on the base, and is now skipped"
		case heir >= 0 && (fresh[heir].Name == id.Name || digits.ReplaceAllString(fresh[heir].Name, "") == digits.ReplaceAllString(id.Name, "")):
			f.Kind, f.Severity, f.Message = "test_moved", evidence.Info, "now runs as "+code(fresh[heir].Suite+" "+fresh[heir].Name)
		case heir >= 0:
			f.Severity, f.Message = evidence.Review, "no longer runs, and may have become "+code(fresh[heir].Name)
		}
		if a.add(f); heir >= 0 {
			fresh = slices.Delete(fresh, heir, heir+1)
		}
	}
}

var digits = lazy.Compile(`\d+`)

// whereWas finds a test by its name in its suite's file, or else in the changed files.
func (a *audit) whereWas(id report.ID) (name string, line int) {
	title := id.Name[strings.LastIndexAny(id.Name, ">:")+1:]
	candidates := slices.Clone(a.base.sources(id.Suite))
	for _, f := range a.files {
		if f.role != lang.Product && f.OldMode != "" {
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

func (a *audit) lostAssertions(name string) bool {
	return slices.ContainsFunc(a.found, func(f *evidence.Finding) bool { return f.File == name && f.Severity != evidence.Info })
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
