package testside

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/role"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/syntax"
)

// aside matches the files that have tests in them, and that no ordinary run is meant to pick up.
var aside = lazy.Compile(`(?i)(^|[/._-])(bench(es|marks?)?|helpers?|utils?|support|shared|common|mixins?|base|templates?|test-d)(/|\.\w+$)`)

// Unrun lists the files of a tree that hold tests of which the report has none.
func Unrun(files fs.FS, ran *report.Report, roles *role.Table) (unrun []string) {
	t := newTree(files, roles)
	classes := map[string][]string{} // test files by the last part of a class name that may stand for them
	var candidates []string
	for _, name := range t.paths() {
		if lang.Source(name) && roles.Of(name) == lang.Test && !lang.Vendored(name) && !lang.TestData(name) {
			candidates = append(candidates, name)
			classes[bareName(name)] = append(classes[bareName(name)], name)
		}
	}

	suites := map[string]map[string]bool{} // the names of each suite's top-level tests
	methods, owners := map[string]bool{}, map[string]bool{}
	for id := range ran.Tests {
		if owner, method, ok := strings.Cut(id.Name, "::"); ok {
			methods[method], owners[owner] = true, true
		}
		if suites[id.Suite] == nil {
			suites[id.Suite] = map[string]bool{}
		}
		top, _, _ := strings.Cut(id.Name, "/")
		suites[id.Suite][top] = true
	}
	reported := map[string]map[string]bool{}
	known := map[*lang.Language]bool{}
	opaque := false
	for suite, names := range suites {
		sources := t.sources(suite)
		if len(sources) == 0 {
			for part := range strings.FieldsFuncSeq(suite, func(r rune) bool { return strings.ContainsRune(`.$+\/`, r) }) {
				sources = append(sources, classes[part]...)
			}
		}
		opaque = opaque || len(sources) == 0
		for _, name := range sources {
			reported[name] = names
			known[lang.Of(name)] = true
		}
	}

	for _, name := range candidates {
		language, names := lang.Of(name), reported[name]
		// One project may run some of its JavaScript with a runner that names files, and some with one that does not.
		mayBeOpaque := opaque && (!known[language] || language == lang.JavaScript)
		wholeFileRan := names != nil && (!language.Packaged || names[""])
		// A Rust file is a module of another suite, unless it stands directly in its crate's tests and no test's path starts with it.
		isModule := language.Inline == lang.TestItems &&
			(owners[bareName(name)] || path.Dir(name) != path.Join(t.project(name, language.Manifests...), "tests"))
		if mayBeOpaque || wholeFileRan || isModule || aside.MatchString(name) && !lang.CaseFile(name) {
			continue
		}
		src, _ := fs.ReadFile(files, name) // a file that cannot be read declares nothing
		// The tests of a file that no runner picks up are reported under the classes that inherit them.
		hasResult := func(test string) bool { return names[test] || methods[test] && !lang.CaseFile(name) }
		holdsTests := language.DeclaresTests(src) && !lang.OnlyLooksLikeTests(name, src) && !onlyMakesTests(name, src)
		if holdsTests && !slices.ContainsFunc(language.TestNames(src), hasResult) {
			unrun = append(unrun, name)
		}
	}
	withResults := slices.Collect(maps.Keys(reported))
	return withoutInherited(files, withoutLoaded(files, unrun, withResults), withResults, classes)
}

// onlyMakesTests reports whether all the tests of a Python file lie inside functions, which make them for other files.
func onlyMakesTests(file string, src []byte) bool {
	if lang.Of(file) != lang.Python {
		return false
	}
	declarations, parsed := syntax.Declarations(file, src)
	isTest := func(d syntax.Declaration) bool {
		ownName := d.Name[strings.LastIndex(d.Name, ".")+1:]
		return strings.HasPrefix(strings.ToLower(ownName), "test") && d.Kind != syntax.Class
	}
	return parsed && !slices.ContainsFunc(declarations, isTest)
}

func bareName(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }
