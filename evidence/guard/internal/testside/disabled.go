package testside

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/lazy"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

var platform = lazy.Compile(`(?i)GOOS|GOARCH|platform|win(32|dows)|darwin|os\.name|version|pypy|Short\(`)

// switchedOff finds a test that is now skipped, or may be.
func (a *audit) switchedOff(d *suite.Diff) {
	old, now := d.Old, d.New
	switch {
	case old.Off != "":
	case now.Off != "" && slices.ContainsFunc(now.File.Cases(), func(u *suite.Unit) bool { return u.Name() == now.Name() && u.Off == "" && len(u.Assertions()) > 0 }):
		a.note(old, at(now, "test_removed", evidence.Review, "no longer runs, because a new test has the same name"))
	case now.Off != "":
		a.note(old, at(now, "test_skipped", evidence.Block, "can no longer run or fail: %s", code(now.Off)))
	case len(now.Unless) > len(old.Unless) || slices.ContainsFunc(now.Unless, func(u string) bool { return !slices.Contains(old.Unless, u) }):
		condition := now.Unless[max(0, slices.IndexFunc(now.Unless, func(u string) bool { return !slices.Contains(old.Unless, u) }))]
		severity := evidence.Review
		if platform.MatchString(condition) && a.runsOnHead(now) {
			severity = evidence.Info
		}
		a.note(old, at(now, "test_skipped", severity, "now depends on a condition: %s", code(condition)))
	}
}

// disabled finds an assertion that is still there, but may no longer fail.
func (a *audit) disabled(d *suite.Diff) {
	report := func(s *suite.Step, format string, args ...any) {
		a.note(d.Old, atStep(s, "assertion_disabled", evidence.Review, format, args...))
	}
	var kept []*suite.Step
	for _, old := range d.Old.Steps {
		if now := d.Kept[old]; now != nil && (old.Kind == suite.Assertion || old.Kind == suite.Subtest) {
			if kept = append(kept, now); now.Guards() > old.Guards() && !a.stillChecked(d, old) {
				report(now, "an old assertion now counts only under %s", code(now.Condition()))
			}
		}
	}
	if len(kept) == 0 && d.Old.Kind != suite.Helper {
		return
	}
	for _, s := range d.Added {
		cuts := func(k *suite.Step) bool {
			return k.Within(s.Leaves()) && slices.Index(d.New.Steps, k) > slices.Index(d.New.Steps, s)
		}
		switch {
		case s.Kind == suite.Skip && (d.New.Kind == suite.Helper || s.Parent != nil && s.Parent.Kind == suite.Subtest) && slices.ContainsFunc(kept, cuts):
			report(s, "%s now comes before old assertions", code(s.Text()))
		case s.Kind == suite.Exit && !besideAssertion(s) && slices.ContainsFunc(kept, cuts) && counterpart(s, d.Lost) == nil:
			report(s, "%s now comes before old assertions", code(s.Text()))
		case s.Kind == suite.Exit && d.Old.Kind == suite.Helper && len(kept) == 0 && shortCircuits(d, s) && counterpart(s, d.Lost) == nil:
			report(s, "a helper now ends early with %s", code(s.Text()))
		case callsRecover(s) && len(kept) > 0 && !failsOnPanic(s):
			report(s, "%s now hides a panic", code(s.Text()))
		}
	}
	if s, name := rebound(d); s != nil {
		report(s, "an old assertion now reads another value of %s", code(name))
	}
}

// stillChecked reports whether an assertion that went into a branch has a sibling in the other one.
// That is how a test gains cases of another shape, such as those that want an error.
func (a *audit) stillChecked(d *suite.Diff, old *suite.Step) bool {
	now := d.Kept[old]
	return a.runs.Base != nil && slices.ContainsFunc(d.Added, func(s *suite.Step) bool { return s.Kind == suite.Row }) &&
		slices.ContainsFunc(d.Added, func(s *suite.Step) bool {
			return s.Kind == suite.Assertion && s.Guards() > old.Guards() && s.Parent != now.Parent
		})
}

// besideAssertion reports whether an exit ends a branch that makes an assertion of its own.
func besideAssertion(exit *suite.Step) bool {
	return exit.Parent != nil && exit.Parent != exit.Leaves() && slices.ContainsFunc(exit.Unit.Steps, func(s *suite.Step) bool {
		return s.Kind == suite.Assertion && (s == exit.Parent || s.Within(exit.Parent) && s.Line <= exit.Line)
	})
}

// shortCircuits reports whether a helper's new exit comes before its old steps, and is unconditional or says yes.
func shortCircuits(d *suite.Diff, exit *suite.Step) bool {
	if exit.Parent != exit.Leaves() && !exit.Tokens.Last().Is("true", "True") {
		return false
	}
	for _, now := range d.Kept {
		if now.Line > exit.Line && now.Within(exit.Leaves()) {
			return true
		}
	}
	return false
}

// callsRecover reports whether a step calls Go's built-in, and not a field, key or method of that name.
func callsRecover(s *suite.Step) bool {
	if lang.Of(s.Unit.File.Path) != lang.Go {
		return false
	}
	for list := range s.Tokens.Lists() {
		for i, t := range list {
			if t.Is("recover") && !list.At(i-1).Is(".") && (list.At(i+1).Is("(") || len(list) == 1) {
				return true
			}
		}
	}
	return false
}

func failsOnPanic(recovers *suite.Step) bool {
	outer := recovers.Parent
	return slices.ContainsFunc(recovers.Unit.Steps, func(s *suite.Step) bool { return s.Kind == suite.Assertion && outer != nil && s.Within(outer) })
}

// A reading is an assertion's use of a name, and the step that last gave the name its value.
type reading struct{ assertion, name, source string }

// rebound finds a name that an old assertion now reads from another statement, though the old one is still there.
func rebound(d *suite.Diff) (*suite.Step, string) {
	if len(d.Lost)+len(d.Added) == 0 && slices.IsSortedFunc(d.Old.Steps, func(x, y *suite.Step) int { return d.Kept[x].Line - d.Kept[y].Line }) {
		return nil, ""
	}
	have := map[reading]bool{}
	readings(d.New, func(s, source *suite.Step, name string) {
		if source != nil {
			have[reading{s.Key, name, source.Key}] = true
		} else {
			have[reading{s.Key, name, ""}] = true
		}
	})
	var found *suite.Step
	var which string
	readings(d.Old, func(s, source *suite.Step, name string) {
		now, key := d.Kept[s], ""
		if source != nil && d.Kept[source] != nil {
			key = d.Kept[source].Key
		}
		if found == nil && now != nil && (source == nil || key != "") && suite.Names(now.Tokens)[name] && !have[reading{now.Key, name, key}] &&
			!slices.ContainsFunc(d.Lost, func(l *suite.Step) bool { return suite.Names(l.Tokens)[name] }) {
			found, which = now, name
		}
	})
	return found, which
}

var tableName = lazy.Compile(`(?i)(tests|cases|steps|table|inputs|examples)$`)

// addsRows reports whether a step appends to a table of cases, and so keeps the old ones.
func addsRows(s *suite.Step) bool {
	name, args := s.Tokens.At(0).Text, s.Tokens.At(3).Children
	return tableName.MatchString(name) && len(s.Tokens) == 4 && s.Tokens[1].Is("=") && s.Tokens[2].Is("append") && args.At(0).Is(name) && args.At(1).Is(",")
}

// readings calls visit for each name in each assertion, with the step that last assigned to it, or nil.
func readings(u *suite.Unit, visit func(assertion, source *suite.Step, name string)) {
	sources := map[string][]*suite.Step{}
	for _, s := range u.Steps {
		for t := range s.Tokens.All() {
			if t.Kind != syntax.Ident || s.Kind != suite.Assertion {
				continue
			}
			var source *suite.Step
			for _, candidate := range sources[t.Text] {
				// An assignment in a branch still counts after it; one in another function does not.
				if outer := candidate.Function(); s.Within(outer) && (candidate.Tokens.Index(":=", "const", "let") < 0 || s.Within(candidate.Parent)) {
					source = candidate
				}
			}
			visit(s, source, t.Text)
		}
		for _, target := range s.Targets() {
			if copies := len(s.Tokens) == 3 && s.Tokens[0].Text == s.Tokens[2].Text; !copies && !addsRows(s) && (len(target) == 1 || suite.Expected.MatchString(target.Last().Text)) {
				sources[target.Last().Text] = append(sources[target.Last().Text], s)
			}
		}
	}
}
