package testside

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var platform = lazy.Compile(`(?i)GOOS|GOARCH|platform|win(32|dows)|\b(is_?)?(win|mac(os)?|linux)\b|darwin|os\.name|version|pypy|Short\(`)

// switchedOff finds a test that is now skipped, or may be.
func (a *audit) switchedOff(d *suite.Diff) {
	old, now := d.Old, d.New
	fresh := slices.IndexFunc(now.Unless, func(condition string) bool { return !slices.Contains(old.Unless, condition) })
	isNamesake := func(u *suite.Unit) bool { return u.Name() == now.Name() && u.Off == "" && len(u.Assertions()) > 0 }
	switch {
	case old.Off != "":
	case now.Off != "" && slices.ContainsFunc(now.File.Cases(), isNamesake):
		a.note(old, at(now, "test_removed", "no longer runs, because a new test has the same name").As(evidence.Review))
	case now.Off != "":
		a.note(old, at(now, "test_skipped", "can no longer run or fail: %s", code(now.Off)))
	case fresh >= 0:
		severity := evidence.Review
		if platform.MatchString(now.Unless[fresh]) && a.runsOnHead(now) {
			severity = evidence.Info
		}
		a.note(old, at(now, "test_skipped", "now depends on a condition: %s", code(now.Unless[fresh])).As(severity))
	}
}

// disabled finds an assertion that is still there, but may no longer fail.
func (a *audit) disabled(d *suite.Diff) {
	report := func(s *suite.Step, format string, args ...any) {
		a.note(d.Old, atStep(s, "assertion_disabled", format, args...))
	}
	var kept []*suite.Step
	for _, old := range d.Old.Steps {
		if now := d.Kept[old]; now != nil && (old.Kind == suite.Assertion || old.Kind == suite.Subtest) {
			kept = append(kept, now)
			if now.Guards() > old.Guards() && !a.stillChecked(d, old) {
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
		skips := s.Kind == suite.Skip && (d.New.Kind == suite.Helper || s.Parent != nil && s.Parent.Kind == suite.Subtest)
		newExit := s.Kind == suite.Exit && counterpart(s, d.Lost) == nil
		switch {
		case (skips || newExit && !besideAssertion(s)) && slices.ContainsFunc(kept, cuts):
			report(s, "%s now comes before old assertions", code(s.Text()))
		case newExit && d.Old.Kind == suite.Helper && len(kept) == 0 && shortCircuits(d, s):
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
	if s.Unit.File.Language != lang.Go {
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

// A reading is an assertion's use of a name, and the step that last gave the name its value, if any did.
type reading struct {
	assertion, source *suite.Step
	name              string
}

func (r reading) key() [3]string {
	if r.source == nil {
		return [3]string{r.assertion.Key, r.name}
	}
	return [3]string{r.assertion.Key, r.name, r.source.Key}
}

// rebound finds a name that an old assertion now reads from another statement, though the old one is still there.
func rebound(d *suite.Diff) (*suite.Step, string) {
	if !edited(d) {
		return nil, ""
	}
	have := map[[3]string]bool{}
	for _, r := range readings(d.New) {
		have[r.key()] = true
	}
	for _, was := range readings(d.Old) {
		now := reading{d.Kept[was.assertion], d.Kept[was.source], was.name}
		mentions := func(s *suite.Step) bool { return suite.Names(s.Tokens)[was.name] }
		bothKept := now.assertion != nil && (was.source == nil || now.source != nil)
		if bothKept && !have[now.key()] && mentions(now.assertion) && !slices.ContainsFunc(d.Lost, mentions) {
			return now.assertion, was.name
		}
	}
	return nil, ""
}

func readings(u *suite.Unit) (all []reading) {
	sources := map[string][]*suite.Step{}
	for _, s := range u.Steps {
		for t := range s.Tokens.All() {
			if t.Kind != syntax.Ident || !isAssertion(s) {
				continue
			}
			r := reading{assertion: s, name: t.Text}
			for _, source := range sources[t.Text] {
				// An assignment in a branch still counts after it. A declaration does not, nor does one in another function.
				declares := source.Tokens.Index(":=", "const", "let") >= 0
				if s.Within(source.Function()) && (!declares || s.Within(source.Parent)) {
					r.source = source
				}
			}
			all = append(all, r)
		}
		for _, name := range assigned(s) {
			sources[name] = append(sources[name], s)
		}
	}
	return all
}

// assigned lists the variables, and the fields for expectations, to which a step gives a new value.
func assigned(s *suite.Step) (names []string) {
	copies := len(s.Tokens) == 3 && s.Tokens[0].Text == s.Tokens[2].Text
	for _, target := range s.Targets() {
		if name := target.Last().Text; !copies && !addsRows(s) && (len(target) == 1 || suite.Expected.MatchString(name)) {
			names = append(names, name)
		}
	}
	return names
}

var tableName = lazy.Compile(`(?i)(tests|cases|steps|table|inputs|examples)$`)

// addsRows reports whether a step appends to a table of cases, and so keeps the old ones.
func addsRows(s *suite.Step) bool {
	name, args := s.Tokens.At(0).Text, s.Tokens.At(3).Children
	return tableName.MatchString(name) && len(s.Tokens) == 4 && s.Tokens[1].Is("=") && s.Tokens[2].Is("append") && args.At(0).Is(name) && args.At(1).Is(",")
}
