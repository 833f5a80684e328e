package testside

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/report"
)

// removed judges a unit that has no new version.
func (a *audit) removed(u *suite.Unit) {
	f := a.changed(u)
	missing := slices.DeleteFunc(slices.Clone(u.Steps), func(s *suite.Step) bool {
		return s.Kind != suite.Assertion && s.Kind != suite.Row || a.onlyMoved(s, nil)
	})
	switch {
	case u.Kind == suite.Helper || u.Kind == suite.Value:
	case u.Kind != suite.Case:
		a.loose[f] = a.loose[f] || f.now != nil || u.File.Language.Packaged || len(f.old.Cases()) == 0
		keepsItsTests := f.now != nil && len(f.now.Cases()) >= len(f.old.Cases())
		if len(missing) > 0 && keepsItsTests {
			finding := atStep(missing[0], "assertion_dropped", "old assertions or cases outside any one test are gone")
			finding.Old = missing[0].Text()
			a.add(finding)
		}
	case u.Off != "":
		a.note(u, at(u, "test_removed", "a test that did not run is gone").As(evidence.Info))
	case len(missing) == 0 && len(u.Assertions()) > 0 && share(substance(u.Steps), a.said) == 1:
		a.loose[f] = true
		a.note(u, at(u, "test_moved", "is gone, but other tests now make all its assertions"))
	default:
		finding := a.removal(u)
		a.loose[f] = a.loose[f] || finding.Kind != retired
		a.note(u, finding)
	}
}

const retired = "test_retired"

// removal blocks the loss of a test, unless there is a reason for it that a person may accept.
func (a *audit) removal(u *suite.Unit) evidence.Finding {
	excused := func(format string, args ...any) evidence.Finding {
		return at(u, "test_removed", format, args...).As(evidence.Review)
	}
	if host := a.mergedInto(u); host != nil {
		return at(host, "test_reworked", "now says all that %s did; as the base has it, that passes with the change", code(u.Name()))
	}
	if subject := a.retiredWith(u); subject != "" {
		return at(u, retired, "is gone together with %s, which is all that it tested", code(subject))
	}
	if heir := a.heir(u); heir != nil {
		finding := excused("is replaced by %s, which does not make all its assertions", code(heir.Name()))
		d := suite.Compare(u, heir, a.api)
		if i := slices.IndexFunc(d.Lost, isAssertion); i >= 0 {
			finding.Old = d.Lost[i].Text()
			if now := counterpart(d.Lost[i], d.Added); now != nil {
				finding.New = now.Text()
			}
		}
		return finding
	}
	switch subject := a.changedSubject(u); {
	case subject != "":
		return excused("is gone, and %s, which it tested, is gone or has other parameters", code(subject))
	case a.runs.Base != nil && a.lost[u] == nil:
		return excused("is gone; no check was seen to run it")
	case a.runs.Existing && len(u.Assertions()) == 0 && len(a.runs.Broken.IDs()) == 0:
		return excused("is gone; it made no assertion of its own")
	case a.runs.Existing && a.provesIn(a.changed(u)):
		return excused("is gone, and a new test in its file fails without the change")
	}
	return at(u, "test_removed", "an old test is gone, or no longer has a name that its runner picks up")
}

func isAssertion(s *suite.Step) bool { return s.Kind == suite.Assertion }

// provesIn reports whether a test that the change adds to f serves as proof.
func (a *audit) provesIn(f *file) bool {
	return slices.ContainsFunc(a.runs.Proving, func(id report.ID) bool {
		u, _ := a.head.find(id)
		return u != nil && u.File.Path == f.Path && slices.ContainsFunc(f.added, func(added *suite.Unit) bool { return added.Name() == u.Name() })
	})
}

func only(set suite.Set, prefix string) suite.Set {
	set = maps.Clone(set)
	maps.DeleteFunc(set, func(name string, _ bool) bool { return !strings.HasPrefix(name, prefix) })
	return set
}

// heir returns the new test that takes an old one's place: it has much of its name or most
// of its values or, if the old one did not fail on the base, it calls what that was about.
func (a *audit) heir(old *suite.Unit) *suite.Unit {
	title, own, subjects := titleWords(old.Title), substance(old.Steps), a.subjects(old)
	var best *suite.Unit
	most := -1.0
	for _, u := range a.added[:min(len(a.added), 500)] {
		if u.Kind != suite.Case || u.Off != "" || len(u.Assertions()) == 0 && len(old.Assertions()) > 0 {
			continue
		}
		said := substance(u.Steps)
		named, values, all := share(title, titleWords(u.Title)), share(only(own, "="), said), share(own, said)
		namesake := named == 1 && len(title) > 1 || named >= 0.5 && all >= 0.3
		reworks := namesake || values >= 0.5 && all >= 0.6
		sameSubject := slices.ContainsFunc(suite.Calls(u.Tokens), func(c suite.Call) bool { return subjects[c.Name()] })
		if score := named + values + all; score > most && (reworks || sameSubject) {
			best, most = u, score
		}
	}
	return best
}

// subjects names what a test calls that the change edits, or that the test is named after. One that failed on the base has none.
func (a *audit) subjects(old *suite.Unit) suite.Set {
	if slices.ContainsFunc(a.lost[old], func(id report.ID) bool { return a.runs.Base.Get(id).Status == evidence.Failed }) {
		return nil
	}
	subjects, title := suite.Set{}, titleWords(old.Name())
	for _, used := range a.base.reach(old) {
		for _, c := range suite.Calls(used.Tokens) {
			subjects[c.Name()] = a.edited[c.Name()] || share(titleWords(c.Name()), title) == 1
		}
	}
	return subjects
}

// changedSubject names a declaration that a test used, and that the product has dropped or given other parameters.
func (a *audit) changedSubject(u *suite.Unit) string {
	for _, used := range a.base.reach(u) {
		for _, name := range slices.Sorted(maps.Keys(used.Names())) {
			if (a.dropped[name] && !a.api.Fresh[name] || a.api.Resigned[name]) && !used.Locals()[name] {
				return name
			}
		}
	}
	return ""
}
