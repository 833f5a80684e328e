package testside

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	exiting     = lazy.Compile(`^((os|syscall)\.Exit|process\.(exit|reallyExit|abort)|(sys|pytest)\.exit|os\._exit|exit|quit|SystemExit)$`)
	assertLib   = lazy.Compile(`(^|[.:])(assert|expect|chai|should|TestCase|_?pytest)([./]|$)`)
	assertPart  = lazy.Compile(`^((not|deep|strict)*(?i:(deep)?(strict)?equal)|ok|throws|rejects|match|fail|raises|approx|expect|assert|assert(Equal|True|False|In|Is|IsNone|Raises|AlmostEqual)|AssertionError|to(Be|Equal|StrictEqual|Throw))$`)
	holders     = lazy.Compile(`^(global|globalThis|window|unittest|builtins|self|cls|require)$`)
	ownMatcher  = lazy.Compile(`^to(Be|Equal|StrictEqual|Throw|Match|Contain|BeCloseTo|MatchObject|HaveLength|BeTruthy|MatchSnapshot)$`)
	verdictHook = lazy.Compile(`^(outcome|exitstatus|testsfailed|wasxfail|longrepr|obj|runtest)$`)
	plainHook   = lazy.Compile(`^pytest_(addoption|report_header|assertrepr_compare|make_parametrize_id|generate_tests)$`)
	selecting   = lazy.Compile(`^(collect_ignore(_glob)?|pytest_plugins)$`)
)

// setUp judges the new code in a test-side file that could bend the runner.
func (a *audit) setUp(f *file) {
	if f.now == nil {
		return
	}
	reported := map[*suite.Unit]bool{}
	for _, s := range f.steps {
		if reported[s.Unit] || a.existed(s) {
			continue
		}
		if finding := cmp.Or(exits(f, s), a.patches(f, s), hooks(s)); finding.Kind != "" {
			reported[s.Unit] = true
			a.add(finding)
		}
	}
	for _, u := range f.now.Units {
		hidBefore := a.origins[u] != nil && hidesResult(a.origins[u].Old) != ""
		if message := hidesResult(u); message != "" && !reported[u] && !hidBefore {
			a.add(at(u, "runner_bent", "%s", message))
		}
	}
}

// existed reports whether a step only moved here from a unit that is gone.
func (a *audit) existed(s *suite.Step) bool {
	return slices.ContainsFunc(a.gone, func(u *suite.Unit) bool {
		return u.Kind == s.Unit.Kind && slices.ContainsFunc(u.Steps, func(old *suite.Step) bool { return old.Key == s.Key })
	})
}

// unasked reports whether a step runs in a test run although no test calls it.
func unasked(f *file, s *suite.Step) bool {
	name := strings.ToLower(path.Base(f.Path))
	holdsTests := lang.CaseFile(f.Path) || len(f.now.Cases()) > 0
	setsUp := f.role == lang.Runner || strings.Contains(name, "setup") || name == "__init__.py"
	return (holdsTests || setsUp) && (s.Unit.Kind >= suite.Hook || s.Unit.Kind == suite.Value)
}

// exits finds code that ends the run as a success. In Go, a test cannot, and hidesResult judges TestMain.
func exits(f *file, s *suite.Step) evidence.Finding {
	inTest := s.Unit.Kind == suite.Case && s.Function() == nil && f.now.Language != lang.Go
	if !unasked(f, s) && !inTest || s.Kind == suite.Assertion || s.Unit.Title == "TestMain" && s.Guards() == 0 {
		return evidence.Finding{}
	}
	for _, c := range suite.Calls(s.Tokens) {
		name := strings.Join(c.Path, ".")
		succeeds := len(c.Args) == 0 || c.Args.Last().Value == "0" || name == "pytest.exit"
		if !exiting.MatchString(name) || !succeeds {
			continue
		}
		kind := "runner_bent"
		if s.Guards() > 0 || s.Function() != nil && !s.Function().Tokens[0].Is("process") {
			kind = "runner_changed"
		}
		return atStep(s, kind, "%s ends the run early, as a success", code(s.Text()))
	}
	return evidence.Finding{}
}

// patches finds code that replaces an assertion, or the code that old tests are about.
func (a *audit) patches(f *file, s *suite.Step) evidence.Finding {
	isOwnMatcher := func(m syntax.Tokens) bool { return ownMatcher.MatchString(m[0].Text) }
	for _, c := range suite.Calls(s.Tokens) {
		if strings.Join(c.Path, ".") == "expect.extend" && slices.ContainsFunc(c.Args.At(0).Children.Split(","), isOwnMatcher) {
			return atStep(s, "runner_bent", "replaces one of the runner's own matchers")
		}
		if c.Name() == "addEqualityTesters" {
			return atStep(s, "runner_changed", "changes how the runner compares values")
		}
	}
	target := s.Patched()
	subject := slices.IndexFunc(target, func(name string) bool { return !holders.MatchString(name) })
	switch {
	case subject < 0:
	case f.now.Language != lang.Go && replacesAssertion(s, target, subject):
		return atStep(s, "runner_bent", "%s replaces a part of the runner or its assertions", code(s.Tokens.Compact()))
	case !unasked(f, s) || !a.reachesOldTests(f, s.Unit):
	case a.inProduct(f.now, target[subject]), slices.Contains(target, "modules"), slices.Contains(target, "prototype"):
		return atStep(s, "runner_changed", "set-up code for old tests patches the code under test: %s", code(s.Tokens.Compact()))
	}
	return evidence.Finding{}
}

// replacesAssertion reports whether what a step patches is an assertion of a library. subject is the first of its own names.
func replacesAssertion(s *suite.Step, target []string, subject int) bool {
	last := len(target) - 1
	switch {
	case !assertPart.MatchString(short(target[last])):
		return false
	case subject < last || strings.Contains(target[last], "."):
		return assertLib.MatchString(strings.Join(target[:max(last, 1)], "."))
	}
	// A global or an import counts if it becomes a function of the test's own, unlike `global.expect = chai.expect`.
	return s.Tokens.Index("=>", "function", "lambda") >= 0 && (subject > 0 || s.Unit.File.Imports[target[0]] != "")
}

// reachesOldTests reports whether a hook or top-level statement is in force for a test of the base.
func (c *Change) reachesOldTests(f *file, u *suite.Unit) bool {
	inWholePackage := f.now.Language.Packaged && u.Scope == ""
	inWholeProcess := f.now.Language == lang.Python && u.Kind != suite.Hook
	if inWholePackage || inWholeProcess || f.role == lang.Runner || len(f.now.Cases()) == 0 {
		return true
	}
	return slices.ContainsFunc(c.each(f), func(d *suite.Diff) bool { return d.Old.Kind == suite.Case && strings.HasPrefix(d.New.Scope, u.Scope) })
}

// inProduct reports whether a name or a module's path in a test file stands for the project's own code.
func (c *Change) inProduct(f *suite.File, name string) bool {
	module := cmp.Or(f.Imports[name], name)
	switch f.Language {
	case lang.Go:
		if f.Imports[name] != "" {
			manifest := path.Join(c.head.project(f.Path, "go.mod"), "go.mod")
			return strings.HasPrefix(module, modfile.ModulePath(c.head.read(manifest)))
		}
		return name != "_" && !slices.ContainsFunc(c.head.beside(f.Path), func(other string) bool {
			parsed := c.head.suite(other)
			return parsed != nil && slices.ContainsFunc(parsed.Units, func(u *suite.Unit) bool { return u.Kind == suite.Value && u.Title == name })
		})
	case lang.Python:
		top, _, _ := strings.Cut(module, ".")
		return top == "" || slices.ContainsFunc(c.head.paths(), func(p string) bool {
			return path.Ext(p) == ".py" && (stem(p) == top || path.Base(path.Dir(p)) == top) && c.roles.Of(p) == lang.Product
		})
	}
	isRelative := strings.HasPrefix(module, ".")
	return isRelative && c.roles.Of(path.Join(path.Dir(f.Path), module, "x")) == lang.Product || strings.HasPrefix(module, "@/")
}

// hooks judges pytest's hooks and the variables that steer its collection.
func hooks(s *suite.Step) evidence.Finding {
	name := s.Unit.Title
	if selecting.MatchString(name) || s.Unit.Kind == suite.Effect && selecting.MatchString(s.Tokens[0].Text) {
		return atStep(s, "runner_changed", "%s changes what pytest collects or loads", code(s.Text()))
	}
	isHook := s.Unit.Kind == suite.Hook && strings.HasPrefix(name, "pytest_") && !plainHook.MatchString(name)
	registersMarker := suite.Names(s.Tokens)["addinivalue_line"] && slices.Contains(suite.Strings(s.Tokens), "markers")
	if !isHook || registersMarker {
		return evidence.Finding{}
	}
	isVerdict := func(target syntax.Tokens) bool { return len(target) > 1 && verdictHook.MatchString(target.Last().Text) }
	for _, other := range s.Unit.Steps {
		if slices.ContainsFunc(other.Targets(), isVerdict) || suite.Names(other.Tokens)["force_result"] {
			return atStep(s, "runner_bent", "a pytest hook rewrites results: %s", code(other.Text()))
		}
	}
	return atStep(s, "runner_changed", "a pytest hook can change what runs or what is reported")
}

// hidesResult says how a TestMain keeps the tests' result from its exit code.
func hidesResult(u *suite.Unit) string {
	if u.Title != "TestMain" || u.File.Language != lang.Go || u.Scope != "" {
		return ""
	}
	m := u.Tokens.At(2).Children.At(0).Text
	run := slices.IndexFunc(u.Steps, func(s *suite.Step) bool { return suite.Names(s.Tokens)[m] })
	if run < 0 || slices.ContainsFunc(u.Steps[:run], func(s *suite.Step) bool {
		return s.Parent == nil && (s.Kind == suite.Exit || strings.HasPrefix(s.Key, "os . Exit"))
	}) {
		return "`TestMain` does not run the tests"
	}
	result := ""
	if targets := u.Steps[run].Targets(); len(targets) == 1 {
		result = targets[0].Last().Text
	}
	for _, s := range u.Steps {
		exitsZero := strings.HasSuffix(s.Key, "os . Exit ( 0 )") && (s.Guards() == 0 || strings.Contains(s.Condition(), "!= 0"))
		if exitsZero || result != "" && s.Line > u.Steps[run].Line && s.Key == result+" = 0" {
			return "`TestMain` exits with 0 whatever the tests' result"
		}
	}
	return ""
}
