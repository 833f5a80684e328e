package testside

import (
	"slices"
	"strings"

	"autonom/evidence/guard/internal/region"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// compared judges the two versions of a test, helper or value.
func (a *audit) compared(f *file, d *suite.Diff) {
	old, now := d.Old, d.New
	if old.Kind == suite.Case {
		a.switchedOff(d)
		if old.Off != "" {
			return
		}
	}
	a.disabled(d)
	a.changedSteps(f, d)
	if old.Kind == suite.Case && (old.Name() != now.Name() || a.changed(now) != f) {
		a.note(old, at(now, "test_moved", "was %s in %s, and keeps its assertions", code(old.Name()), code(old.File.Path)))
	} else if d.Followed {
		a.note(old, at(now, "test_follows_rename", onlyFollows))
	}
}

var excusing = lazy.Compile(`(?i)^(skip|xfail|ignored?$|disabled?$|todo|only$|broken|pending$|known|(want|expect|should)s?_?(err|error|fail|failure|panic)$)`)

// offByDefault reports whether a row sets a field to false or to nothing.
func offByDefault(row *suite.Step, field string) bool {
	return slices.ContainsFunc([]string{"false", "False", "nil", `""`}, func(zero string) bool { return strings.Contains(row.Key, field+" : "+zero) })
}

// changedSteps judges the steps that a unit lost.
func (a *audit) changedSteps(f *file, d *suite.Diff) {
	for _, s := range d.Extended {
		a.loose[f] = true
		if s.Kind == suite.Plain && expects(s) && !a.gainsKeys(s, d.Kept[s]) {
			a.changedStep(d, s, d.Kept[s], 0)
		}
		was := suite.Names(s.Tokens)
		for name := range suite.Names(d.Kept[s].Tokens) {
			if !was[name] && s.Kind == suite.Row && excusing.MatchString(name) && !offByDefault(d.Kept[s], name) {
				a.changedStep(d, s, d.Kept[s], 0)
			}
		}
	}
	if slices.ContainsFunc(d.Added, func(s *suite.Step) bool { return s.Kind == suite.Plain && s.Tokens.Index(":=", "const") < 0 }) {
		a.loose[f] = true
	}
	if len(d.Lost) == 0 {
		return
	}
	a.loose[f] = true
	var remaining []*suite.Step // in the unit, or in the new helpers that it uses
	for _, u := range a.head.reach(d.New) {
		if u == d.New || a.changed(u) != nil && a.origins[u] == nil {
			remaining = append(remaining, u.Steps...)
		}
	}
	said := substance(remaining)
	lost := slices.DeleteFunc(slices.Clone(d.Lost), func(s *suite.Step) bool { return a.onlyMoved(s, remaining) || !a.matters(d, s, said) })
	// Of a branch and the assertion in it, or a row and the call that leads to it, show the latter.
	slices.SortStableFunc(lost, func(x, y *suite.Step) int { return telling[y.Kind] - telling[x.Kind] })
	switch {
	case len(lost) == 0:
	case a.reworked(d, lost):
		a.note(d.Old, at(d.New, "test_reworked", "is rewritten, and asserts no less; as the base has it, it passes with the change"))
	default:
		a.changedStep(d, lost[0], counterpart(lost[0], d.Added), len(lost)-1)
	}
}

var telling = map[suite.StepKind]int{suite.Assertion: 2, suite.Row: 2, suite.Plain: 1}

// onlyMoved reports whether a lost step is now in a helper or a test nearby, together with what it reads.
func (a *audit) onlyMoved(lost *suite.Step, remaining []*suite.Step) bool {
	return slices.ContainsFunc(a.moved[lost.Key], func(s *suite.Step) bool {
		switch {
		case s.Kind != lost.Kind || s.Guards() > lost.Guards():
			return false
		case s.Unit.Kind == suite.Case && (lost.Kind == suite.Assertion || lost.Kind == suite.Subtest):
			return a.runs.Head == nil || a.runsOnHead(s.Unit)
		}
		return s.Unit.Kind != suite.Helper || slices.Contains(remaining, s)
	})
}

// matters reports whether the loss of a step changes what a test expects. said is the substance of what remains.
func (a *audit) matters(d *suite.Diff, s *suite.Step, said suite.Set) bool {
	unsaid := false
	for item := range suite.Substance(s.Tokens) {
		unsaid = unsaid || !said[item] && !a.api.Gone[item]
	}
	asserts := d.Old.Assertions()
	switch s.Kind {
	case suite.Assertion:
		return true
	case suite.Row:
		return unsaid || !slices.ContainsFunc(d.Added, func(r *suite.Step) bool { return r.Kind == suite.Row && slices.Equal(literals(r), literals(s)) })
	case suite.Log:
		return unsaid && strings.HasPrefix(d.Old.Title, "Example")
	case suite.Skip, suite.Subtest:
		return false
	case suite.Control:
		return d.Old.Kind == suite.Table && unsaid || slices.ContainsFunc(asserts, func(x *suite.Step) bool { return x.Within(s) && d.Kept[x] != nil && x.Parent.Kind != suite.Assertion }) &&
			counterpart(s, d.Added) != nil || d.Old.Kind == suite.Helper && judges(d.Old)
	case suite.Exit:
		return d.Old.Kind == suite.Helper && len(s.Tokens) > 1 && (unsaid || judges(d.Old))
	}
	feeds := slices.ContainsFunc(s.Targets(), func(target syntax.Tokens) bool {
		name := target.Last().Text
		return name != "err" && slices.ContainsFunc(asserts, func(x *suite.Step) bool { return suite.Names(x.Tokens)[name] })
	})
	return expects(s) || feeds && becomesConstant(s, d.Added) || unsaid && (feeds || a.runs.Base == nil || len(asserts) == 0 && d.Old.Kind != suite.Hook)
}

// becomesConstant reports whether a name that a call gave its value now gets a literal.
func becomesConstant(old *suite.Step, added []*suite.Step) bool {
	return len(suite.Calls(old.Tokens)) > 0 && slices.ContainsFunc(added, func(s *suite.Step) bool {
		isLiteral := s.Tokens.At(len(s.Tokens)-2).Is("=", ":=") && s.Tokens.Last().Kind != syntax.Ident && s.Tokens.Last().Kind != syntax.Group
		return isLiteral && slices.Equal(assigned(s), assigned(old))
	})
}

// expects reports whether a step sets what a test expects.
func expects(s *suite.Step) bool {
	return slices.ContainsFunc(s.Targets(), func(target syntax.Tokens) bool { return suite.Expected.MatchString(target.Last().Text) })
}

func literals(s *suite.Step) (all []string) {
	for t := range s.Tokens.All() {
		if t.Kind == syntax.String || t.Kind == syntax.Number || t.Is("true", "false", "True", "False", "nil", "None", "null", "-") {
			all = append(all, t.Value)
		}
	}
	if len(all) == 0 {
		return []string{s.Key}
	}
	return all
}

var comparing = lazy.Compile(`(?i)equal|same|match|close|approx|near|compare|diff|check|valid|^_?(is|has|eq|ok)`)

// judges reports whether a helper is one that tests use to compare.
func judges(u *suite.Unit) bool { return comparing.MatchString(u.Title) }

// changedStep reports an old step and the one in its place, if there is one.
func (a *audit) changedStep(d *suite.Diff, old, now *suite.Step, more int) {
	f := at(d.New, "expectation_changed", "an old test's expectation changed")
	switch {
	case now == nil && old.Kind == suite.Assertion:
		f.Kind, f.Message = "assertion_dropped", "an old assertion is gone"
	case now == nil && old.Kind == suite.Row:
		f.Kind, f.Message = "case_removed", "a row of an old table is gone"
	case d.Old.Kind != suite.Case && old.Kind != suite.Row && old.Kind != suite.Assertion:
		f.Kind, f.Message = "helper_changed", "code that old tests rely on changed"
	case old.Kind == suite.Plain && !expects(old), old.Kind == suite.Control:
		f.Message = "what an old test does changed"
	}
	f.Old = old.Text()
	if now != nil {
		f.Line, f.New = now.Line, now.Text()
	}
	if more > 0 {
		f.Message += ", and " + brief.Count(more, "more statement")
	}
	a.note(d.Old, f)
}

// productHelper looks into a file that its path calls product, but that is written to help tests.
func (a *audit) productHelper(f *file) {
	if f.OldMode == "" || f.NewMode == "" || !lang.Of(f.Path).Parsed || !helpsTests(f.Path, a.old(f)) {
		return
	}
	old, now := suite.Parse(f.BasePath(), a.old(f)), suite.Parse(f.Path, a.now(f))
	if old == nil || now == nil {
		return
	}
	namesakes := map[string][]*suite.Unit{} // such as a property's getter and setter, which pair up in their order
	for _, u := range now.Units {
		namesakes[u.Name()] = append(namesakes[u.Name()], u)
	}
	for _, was := range old.Units {
		left := namesakes[was.Name()]
		if len(left) > 1 {
			namesakes[was.Name()] = left[1:]
		}
		if len(left) == 0 || len(was.Assertions()) == 0 {
			continue
		}
		d := suite.Compare(was, left[0], a.api)
		a.disabled(d)
		weakened := func(old *suite.Step) bool {
			now := counterpart(old, d.Added)
			return isAssertion(old) && (now == nil || !now.ComparesErrorsLike(old))
		}
		if at := slices.IndexFunc(d.Lost, weakened); at >= 0 {
			a.changedStep(d, d.Lost[at], counterpart(d.Lost[at], d.Added), 0)
		}
	}
}

var assertingHelper = lazy.Compile(`(?m)function (assert|expect)[A-Z]|^def assert_`)

func helpsTests(name string, src []byte) bool {
	return lang.Of(name).ImportsTestLibrary(src) && !region.Any(name, src) || assertingHelper.Match(src)
}
