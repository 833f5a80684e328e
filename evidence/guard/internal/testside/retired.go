package testside

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/report"
)

// retiredWith names the code that a removed test was about, if the change removes that too and puts nothing in its place.
// The test must have passed on the base, and each of its assertions must rest on that code alone.
func (a *audit) retiredWith(u *suite.Unit) (subject string) {
	failed := func(id report.ID) bool { return a.runs.Base.Get(id).Status == evidence.Failed }
	if a.declaresNew || a.passedReplay(u) || slices.ContainsFunc(a.lost[u], failed) {
		return ""
	}
	for _, assertion := range u.Assertions() {
		for _, claim := range assertion.Claims() {
			names := suite.Set{}
			for _, operand := range claim.Operands {
				addMissing(names, suite.Names(operand), nil)
			}
			if names["err"] && len(names) <= 2 {
				continue // it guards the test's set-up
			}
			gone := a.goneBehind(assertion)
			if gone == "" {
				return ""
			}
			subject = gone
		}
	}
	return subject
}

// goneBehind names removed code that an assertion uses, itself or through one variable, unless it also calls code that stays.
func (a *audit) goneBehind(assertion *suite.Step) (gone string) {
	u, read := assertion.Unit, suite.Names(assertion.Tokens)
	for _, s := range u.Steps {
		isSource := slices.ContainsFunc(assigned(s), func(name string) bool { return read[name] })
		if s != assertion && !isSource && s.Parent != assertion {
			continue
		}
		usesGone := a.goneIn(s)
		if usesGone != "" {
			gone = usesGone
		}
		if (s == assertion || usesGone != "") && a.callsLivingCode(s) {
			return ""
		}
	}
	return gone
}

func (a *audit) goneIn(s *suite.Step) string {
	for t := range s.Tokens.All() {
		if t.Is(t.Text) && a.dropped[t.Text] && !a.api.Fresh[t.Text] && !s.Unit.Locals()[t.Text] {
			return t.Text
		}
	}
	return ""
}

// callsLivingCode reports whether a step hands the result of removed code to a function of the project that stays.
func (a *audit) callsLivingCode(s *suite.Step) bool {
	f := s.Unit.File
	return slices.ContainsFunc(suite.Calls(s.Tokens), func(c suite.Call) bool {
		root := c.Path[0]
		isOwn := f.Imports[root] != "" && a.inProduct(f, root)
		isHelper := slices.ContainsFunc(a.base.reach(s.Unit), func(u *suite.Unit) bool { return u.Title == root })
		inPackage := f.Language.Packaged && len(c.Path) == 1 && !builtIn.MatchString(root)
		return (isOwn || inPackage) && !isHelper && !a.dropped[c.Name()]
	})
}
