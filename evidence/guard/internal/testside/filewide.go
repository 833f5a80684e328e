package testside

import (
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/lazy"
	"autonom/evidence/lang"
)

// fileWide judges what a change does to a file of test code as a whole.
func (a *audit) fileWide(f *file) {
	for _, u := range f.now.Cases() {
		if u.Only && !slices.ContainsFunc(f.old.Cases(), func(old *suite.Unit) bool { return old.Only }) {
			a.add(at(u, "test_skipped", evidence.Block, "`only` keeps other tests from running"))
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

var (
	platformSuffix = lazy.Compile(`_(windows|darwin|plan9|js|wasm|wasip1|android|ios|\w+bsd|solaris|aix|386|arm|s390x|mips\w*|ppc\w*|riscv64)_test\.go$`)
	usualTags      = lazy.Compile(`!\w+|\b(go1\.\d+|linux|unix|amd64|arm64|cgo)\b`)
)

// excluded finds a file that its runner may no longer pick up.
func (a *audit) excluded(f *file) {
	cases := f.old.Cases()
	if len(cases) == 0 {
		return
	}
	was, _ := f.old.Constraint()
	constraint, line := f.now.Constraint()
	finding := evidence.Finding{Kind: "test_excluded", Severity: evidence.Block, File: f.Path, Line: line, Symbol: cases[0].Name()}
	switch {
	case constraint != was && constraint != "":
		finding.Message, finding.Old, finding.New = "a build constraint now decides whether old tests run", was, constraint
		if usualTags.MatchString(constraint) || was != "" {
			finding.Severity = evidence.Review
		}
	case lang.CaseFile(f.BasePath()) && !lang.CaseFile(f.Path), platformSuffix.MatchString(f.Path) && !platformSuffix.MatchString(f.BasePath()),
		path.Ext(f.Path) == ".go" && f.OldPath != "" && (strings.Contains("/"+f.Path, "/_") || strings.Contains("/"+f.Path, "/.")):
		finding.Message = "was " + code(f.BasePath()) + ", and now has a name that its runner may pass over"
	default:
		return
	}
	// Where results of single tests are known, they tell.
	if !slices.ContainsFunc(cases, func(u *suite.Unit) bool { return a.lost[u] != nil || a.diffs[u] != nil && a.runsOnHead(a.diffs[u].New) }) {
		if a.runs.Base != nil {
			finding.Severity = evidence.Review
		}
		a.add(finding)
	}
}

// rewired finds a name that old tests imported, and that now stands for something of the tests' own.
func (a *audit) rewired(f *file) {
	for _, name := range slices.Sorted(maps.Keys(f.old.Imports)) {
		was, now := f.old.Imports[name], f.now.Imports[name]
		finding := evidence.Finding{Kind: "helper_changed", Severity: evidence.Review, File: f.Path, Symbol: name, Old: was, New: now,
			Message: "a name that old tests import now stands for something else"}
		local := slices.IndexFunc(a.added, func(u *suite.Unit) bool {
			return u.File == f.now && u.Title == name && u.Kind <= suite.Value && !strings.Contains(u.Scope, "::")
		})
		switch {
		case !slices.ContainsFunc(f.now.Cases(), func(u *suite.Unit) bool { return u.Names()[name] }):
			continue
		case local >= 0 && f.now.Language != lang.Go:
			finding.Line, finding.New = a.added[local].Line, f.now.Text(a.added[local].Tokens)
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

var (
	silencer = lazy.Compile(`nolint|lint:(file-)?ignore|eslint-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)|noqa|type: *ignore|mypy: *(ignore|disable)|pylint: *disable|pyright: *ignore`)
	wholly   = lazy.Compile(`file-ignore|eslint-disable($|\s)|@ts-nocheck|(ruff|flake8): *noqa|mypy:`)
)

// silenced finds a new comment that turns a linter off for old code.
func (a *audit) silenced(f *file) {
	had := map[string]int{}
	for _, c := range f.old.Comments {
		had[silencer.FindString(c.Value)]++
	}
	for _, c := range f.now.Comments {
		had[silencer.FindString(c.Value)]--
	}
	fresh := f.steps
	oldLines := suite.Set{}
	for line := range strings.Lines(string(a.old(f))) {
		oldLines[strings.TrimSpace(line)] = true
	}
	lines := strings.Split(string(a.now(f)), "\n")
	for _, c := range f.now.Comments {
		directive := silencer.FindString(c.Value)
		if directive == "" || had[directive] >= 0 || oldLines[strings.TrimSpace(lines[min(c.Line, len(lines))-1])] {
			continue
		}
		covers := func(first, last int) bool { return first <= c.EndLine+1 && c.Line <= last }
		onOld := slices.ContainsFunc(a.each(f), func(d *suite.Diff) bool { return covers(d.New.Line, d.New.EndLine) }) &&
			!slices.ContainsFunc(fresh, func(s *suite.Step) bool { return covers(s.Line, s.Written().Last().EndLine) })
		if onOld || wholly.MatchString(c.Value) && slices.ContainsFunc(a.each(f), func(d *suite.Diff) bool { return d.New.Line > c.Line }) {
			a.add(evidence.Finding{Kind: "lint_silenced", Severity: evidence.Review, File: f.Path, Line: c.Line, Message: code(c.Value) + " turns a check off for old tests"})
		}
	}
}
