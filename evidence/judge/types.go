package judge

// This file judges a fix of types alone. No test can show it by running, so the type checker's complaint about a test does.

import (
	"io/fs"
	"slices"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
)

var (
	typeChecker = lazy.Compile(`\b(tsc|tsgo|tsd|tstyche)\b`)
	// typeError matches a complaint of TypeScript's that a runner such as ts-jest passes on.
	typeError = lazy.Compile(`\bTS\d{4,5}\b`)
)

// ChangesOnlyTypes reports whether the product changes, and stays the same program once its types are gone.
func (c Case) ChangesOnlyTypes() bool {
	isScript := func(f evidence.FileChange) bool { return !f.TestSide && lang.Of(f.Path) == lang.JavaScript }
	changesProgram := func(f evidence.FileChange) bool {
		old, _ := fs.ReadFile(c.Change.Base, f.BasePath()) // an absent file is an empty program
		now, _ := fs.ReadFile(c.Change.Head, f.Path)
		return !f.TestSide && (f.OldPath != "" || !syntax.SameWithoutTypes(f.Path, old, now))
	}
	return slices.ContainsFunc(c.Change.Files, isScript) && !slices.ContainsFunc(c.Change.Code(), changesProgram)
}

// checksTypes reports whether c is TypeScript's checker, or a tool for tests of types.
func (c Check) checksTypes() bool { return c.Head.Report == nil && typeChecker.MatchString(c.Command) }

// ExitsToTry gives the places of the checks whose exit code may be proof, the likeliest first.
func (c Case) ExitsToTry() []int {
	var first, others []int
	onlyTypes := c.ChangesOnlyTypes()
	for i, check := range c.Checks {
		if onlyTypes && check.checksTypes() {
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
	return slices.ContainsFunc(c.Checks, isTheCheck) && !slices.ContainsFunc(tried.Base, acceptsThem) && c.ChangesOnlyTypes()
}

// refusedForTypes reports whether a runner that checks types would not load a suite without a change of types alone.
func (c Case) refusedForTypes(suite report.Test) bool {
	return typeError.MatchString(suite.Message+" "+suite.Output) && c.ChangesOnlyTypes()
}
