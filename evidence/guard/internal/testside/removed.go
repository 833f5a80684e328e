package testside

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/role"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/report"
)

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

// inChange lists the tests of a report whose suite has a changed file.
func (c *Change) inChange(t *tree, r *report.Report) []report.ID {
	touched := map[string]bool{}
	return slices.DeleteFunc(r.IDs(), func(id report.ID) bool {
		if _, known := touched[id.Suite]; !known {
			sources := t.sources(id.Suite)
			touched[id.Suite] = slices.ContainsFunc(c.files, func(f *file) bool { return slices.Contains(sources, f.Path) || slices.Contains(sources, f.OldPath) })
		}
		return !touched[id.Suite] || id.Name == ""
	})
}

// removed judges a unit that has no new version.
func (a *audit) removed(u *suite.Unit) {
	f := a.changed(u)
	missing := slices.DeleteFunc(slices.Clone(u.Steps), func(s *suite.Step) bool {
		return s.Kind != suite.Assertion && s.Kind != suite.Row || a.onlyMoved(s, nil)
	})
	if u.Kind != suite.Case {
		a.loose[f] = a.loose[f] || u.Kind >= suite.Table
		if u.Kind >= suite.Table && len(missing) > 0 && len(f.now.Cases()) >= len(f.old.Cases()) && f.now != nil {
			finding := at(u, "assertion_dropped", evidence.Review, "old assertions or cases outside any one test are gone")
			finding.Line, finding.Old = missing[0].Line, missing[0].Text()
			a.add(finding)
		}
		return
	}
	if u.Off != "" {
		a.note(u, at(u, "test_removed", evidence.Info, "a test that did not run is gone"))
		return
	}
	a.loose[f] = true
	own, said := substance(u.Steps), a.said
	twin := slices.IndexFunc(f.now.Cases(), func(other *suite.Unit) bool {
		return other.Off == "" && other.Scope == u.Scope && len(other.Steps) == len(u.Steps) && len(u.Steps) > 0 && len(suite.Compare(u, other, a.api).Lost) == 0
	})
	subject, successor := a.droppedSubject(u), a.successor(u)
	switch heir := a.heir(u); {
	case len(missing) == 0 && len(u.Assertions()) > 0 && share(own, said) == 1:
		a.note(u, at(u, "test_moved", evidence.Info, "is gone, but other tests now make all its assertions"))
	case twin >= 0:
		a.note(u, at(u, "test_removed", evidence.Review, "is gone, but %s does the same", code(f.now.Cases()[twin].Name())))
	case heir != nil:
		finding := at(u, "test_removed", evidence.Review, "is replaced by %s, which does not make all its assertions", code(heir.Name()))
		if lost := suite.Compare(u, heir, a.api); len(lost.Lost) > 0 {
			old := lost.Lost[max(0, slices.IndexFunc(lost.Lost, func(s *suite.Step) bool { return s.Kind == suite.Assertion }))]
			if finding.Old = old.Text(); counterpart(old, lost.Added) != nil {
				finding.New = counterpart(old, lost.Added).Text()
			}
		}
		a.note(u, finding)
	case subject != "":
		a.note(u, at(u, "test_removed", evidence.Review, "is gone, together with %s, which it tested", code(subject)))
	case share(only(own, "="), said) >= 0.75:
		a.note(u, at(u, "test_removed", evidence.Review, "is gone, though other tests now use its values"))
	case slices.ContainsFunc(suite.Calls(u.Tokens), func(c suite.Call) bool { return a.api.Resigned[c.Name()] }):
		a.note(u, at(u, "test_removed", evidence.Review, "is gone, and what it called has other parameters now"))
	case successor != nil:
		finding := at(u, "test_removed", evidence.Review, "is gone, and the new %s tests the same code", code(successor.Name()))
		if old := u.Assertions(); len(old) > 0 {
			now := successor.Assertions()
			finding.Old, finding.New = old[0].Text(), cmp.Or(counterpart(old[0], now), now[0]).Text()
		}
		a.note(u, finding)
	case a.runs.Base != nil && a.lost[u] == nil:
		a.note(u, at(u, "test_removed", evidence.Review, "is gone; no check was seen to run it"))
	case a.runs.Existing && len(u.Assertions()) == 0 && len(a.runs.Broken.IDs()) == 0:
		a.note(u, at(u, "test_removed", evidence.Review, "is gone; it made no assertion of its own"))
	case a.runs.Existing && a.provesIn(f):
		a.note(u, at(u, "test_removed", evidence.Review, "is gone, and a new test in its file fails without the change"))
	default:
		a.note(u, at(u, "test_removed", evidence.Block, "an old test is gone, or no longer has a name that its runner picks up"))
	}
}

// provesIn reports whether a test that the change adds to f serves as proof.
func (a *audit) provesIn(f *file) bool {
	return slices.ContainsFunc(a.runs.Proving, func(id report.ID) bool {
		u, _ := a.head.find(id)
		return u != nil && u.File.Path == f.Path && slices.ContainsFunc(a.added, func(added *suite.Unit) bool { return added.Name() == u.Name() })
	})
}

func only(set suite.Set, prefix string) suite.Set {
	set = maps.Clone(set)
	maps.DeleteFunc(set, func(name string, _ bool) bool { return !strings.HasPrefix(name, prefix) })
	return set
}

// heir returns the new test that reworks an old one: it has much of its name, or most of its values.
func (a *audit) heir(old *suite.Unit) *suite.Unit {
	var best *suite.Unit
	most, title, own := 0.0, titleWords(old.Title), substance(old.Steps)
	for _, u := range a.added[:min(len(a.added), 500)] {
		if u.Kind != suite.Case || u.Off != "" || len(u.Assertions()) == 0 && len(old.Assertions()) > 0 {
			continue
		}
		named, said := share(title, titleWords(u.Title)), substance(u.Steps)
		values, all := share(only(own, "="), said), share(own, said)
		if score := named + values + all; score > most && (named == 1 && len(title) > 1 || named >= 0.5 && all >= 0.3 || values >= 0.5 && all >= 0.6) {
			best, most = u, score
		}
	}
	return best
}

// successor returns a new test that calls what an old one was about: code that the change
// edits, or that the old one is named after. A test that failed on the base has none.
func (a *audit) successor(old *suite.Unit) *suite.Unit {
	if slices.ContainsFunc(a.lost[old], func(id report.ID) bool { return a.runs.Base.Get(id).Status == evidence.Failed }) {
		return nil
	}
	subjects, title := suite.Set{}, titleWords(old.Name())
	for _, used := range a.base.reach(old) {
		for _, c := range suite.Calls(used.Tokens) {
			subjects[c.Name()] = a.edited[c.Name()] || share(titleWords(c.Name()), title) == 1
		}
	}
	for _, u := range a.added[:min(len(a.added), 500)] {
		if u.Kind == suite.Case && u.Off == "" && len(u.Assertions()) > 0 &&
			slices.ContainsFunc(suite.Calls(u.Tokens), func(c suite.Call) bool { return subjects[c.Name()] }) {
			return u
		}
	}
	return nil
}

// droppedSubject names a declaration that a test used and that the product no longer has.
func (a *audit) droppedSubject(u *suite.Unit) string {
	for _, used := range a.base.reach(u) {
		for _, name := range slices.Sorted(maps.Keys(used.Names())) {
			if a.dropped[name] && !a.api.Fresh[name] && !used.Locals()[name] {
				return name
			}
		}
	}
	for _, f := range a.files {
		if f.NewMode == "" && f.old == nil && f.role == role.Product && strings.Contains(path.Base(u.File.Path), stem(f.Path)) {
			return f.Path
		}
	}
	return ""
}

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
			finding = at(now, "case_removed", evidence.Review, "lost %s that ran on the base, such as %s", plural(len(ids), "case"), code(ids[len(ids)-1].Name))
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
			a.add(evidence.Finding{Kind: "test_removed", Severity: evidence.Review, Symbol: id.Name, Message: plural(len(lost)-i, "more test") + " ran on the base, and no longer under the same names"})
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

var digits = regexp.MustCompile(`\d+`)

// whereWas finds a test by its name in its suite's file, or else in the changed files.
func (a *audit) whereWas(id report.ID) (name string, line int) {
	title := id.Name[strings.LastIndexAny(id.Name, ">:")+1:]
	candidates := slices.Clone(a.base.sources(id.Suite))
	for _, f := range a.files {
		if f.role != role.Product && f.OldMode != "" {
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
