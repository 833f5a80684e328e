package testside

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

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
		if f.NewMode == "" && f.old == nil && f.role == lang.Product && strings.Contains(path.Base(u.File.Path), stem(f.Path)) {
			return f.Path
		}
	}
	return ""
}
