package judge

// This file judges a fix of types alone. No test can show it by running, so the type checker's complaint about a test does.

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

var (
	typeChecker = lazy.Compile(`\b(tsc|tsgo|tsd|tstyche)\b`)
	// typeError matches a complaint of TypeScript's that a runner such as ts-jest passes on.
	typeError = lazy.Compile(`\bTS\d{4,5}\b`)
)

// checksTypes reports whether c is TypeScript's checker, or a tool for tests of types.
func (c Check) checksTypes() bool { return c.Head.Report == nil && typeChecker.MatchString(c.Command) }

// ExitsToTry gives the places of the checks whose exit code may be proof, the likeliest first.
func (c Case) ExitsToTry() []int {
	var first, others []int
	for i, check := range c.Checks {
		if check.checksTypes() && c.OnlyTypes() {
			first = append(first, i)
		} else {
			others = append(others, i)
		}
	}
	return append(first, others...)
}

// turnsByTypes reports whether a type checker refuses one of the change's tests in each attempt without a change of types alone.
func (c Case) turnsByTypes(tried Criterion) bool {
	isTheCheck := func(check Check) bool { return check.Command == tried.Exit && check.checksTypes() }
	aboutItsTests := func(d report.Diagnostic) bool {
		return slices.ContainsFunc(c.Change.Files, func(f evidence.FileChange) bool { return f.TestSide && f.Path == d.File })
	}
	acceptsThem := func(res report.Result) bool { return !slices.ContainsFunc(res.Diagnostics, aboutItsTests) }
	return slices.ContainsFunc(c.Checks, isTheCheck) && !slices.ContainsFunc(tried.Base, acceptsThem) && c.OnlyTypes()
}

// refusedForTypes reports whether a runner that checks types would not load a suite without a change of types alone.
func (c Case) refusedForTypes(suite report.Test) bool {
	return typeError.MatchString(suite.Message+" "+suite.Output) && c.OnlyTypes()
}
