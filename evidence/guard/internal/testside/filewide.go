package testside

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// fileWide judges what a change does to a file of test code as a whole.
func (a *audit) fileWide(f *file) {
	for _, u := range f.now.Cases() {
		if u.Only && !slices.ContainsFunc(f.old.Cases(), func(old *suite.Unit) bool { return old.Only }) {
			a.add(at(u, "test_skipped", "`only` keeps other tests from running"))
			break
		}
	}
	if f.old == nil || f.now == nil {
		if f.OldMode != "" && f.old == nil {
			a.data(f)
		}
		return
	}
	a.excluded(f)
	a.rewired(f)
	a.silenced(f)
}

// excluded finds a file that its runner may no longer pick up. Where results of single tests are known, they tell instead.
func (a *audit) excluded(f *file) {
	was, _ := f.old.Constraint()
	constraint, line := f.now.Constraint()
	renamedAway := lang.CaseFile(f.BasePath()) && !lang.CaseFile(f.Path)
	if !renamedAway && (constraint == was || constraint == "") {
		return
	}
	cases := f.old.Cases()
	isKnown := func(u *suite.Unit) bool { return a.lost[u] != nil || a.diffs[u] != nil && a.runsOnHead(a.diffs[u].New) }
	if len(cases) > 0 && !slices.ContainsFunc(cases, isKnown) {
		finding := evidence.Find("test_excluded", "its new name or build constraint may keep old tests from running")
		finding.Old, finding.New = was, constraint
		a.add(finding.At(f.Path, line).About(cases[0].Name()))
	}
}

// rewired finds a name that old tests imported, and that now stands for something of the tests' own.
func (a *audit) rewired(f *file) {
	for _, name := range slices.Sorted(maps.Keys(f.old.Imports)) {
		was, now := f.old.Imports[name], f.now.Imports[name]
		finding := evidence.Find("helper_changed", "a name that old tests import now stands for something else").At(f.Path, 0).About(name)
		finding.Old, finding.New = was, now
		local := slices.IndexFunc(f.added, func(u *suite.Unit) bool {
			isOnlyATitle := u.Kind == suite.Case && f.now.Language == lang.JavaScript
			return u.Title == name && u.Kind <= suite.Value && !isOnlyATitle && !strings.Contains(u.Scope, "::")
		})
		switch {
		case !slices.ContainsFunc(f.now.Cases(), func(u *suite.Unit) bool { return u.Names()[name] }):
			continue
		case local >= 0 && f.now.Language != lang.Go:
			finding.Line, finding.New = f.added[local].Line, f.now.Text(f.added[local].Tokens)
		case now == "" || now == was || f.OldPath != "" && stem(was) == stem(now) || !a.newTestCode(now):
			continue
		default:
			finding.Line = lineOf(a.now(f), now, name)
		}
		a.add(finding)
	}
}

var moduleWord = lazy.Compile(`[\w-]+`)

// newTestCode reports whether a module is a test-side file that the change adds.
func (a *audit) newTestCode(module string) bool {
	words := moduleWord.FindAllString(module, -1)
	return slices.ContainsFunc(a.files, func(f *file) bool {
		return f.role != lang.Product && f.OldMode == "" && slices.Contains(words, importName(f.Path))
	})
}

// silenced finds a new comment that turns a linter off, and that is not on new code.
func (a *audit) silenced(f *file) {
	had := map[string]int{}
	for _, c := range f.old.Comments {
		had[f.old.Language.Silencer(c.Text)]++
	}
	for _, c := range f.now.Comments {
		covers := func(first, last int) bool { return first <= c.EndLine+1 && c.Line <= last }
		onNewCode := slices.ContainsFunc(f.steps, func(s *suite.Step) bool { return covers(s.Line, s.Written().Last().EndLine) }) ||
			slices.ContainsFunc(f.added, func(u *suite.Unit) bool { return covers(u.Line, u.EndLine) })
		directive := f.now.Language.Silencer(c.Text)
		if directive == "" || onNewCode || strings.Contains(lineAt(a.now(f), c.Line-1), "import") {
			continue
		}
		had[directive]--
		if had[directive] < 0 {
			a.add(evidence.Find("lint_silenced", "%s turns a check off for old tests", code(c.Value)).At(f.Path, c.Line))
		}
	}
}
