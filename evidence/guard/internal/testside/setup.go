package testside

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/lazy"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

var (
	exiting     = lazy.Compile(`^((os|syscall)\.Exit|process\.(exit|reallyExit|abort)|(sys|pytest)\.exit|os\._exit|exit|quit|SystemExit)$`)
	printing    = lazy.Compile(`^(?i:f?print\w*|log|write\w*)$`)
	reportLine  = lazy.Compile(`(?m)^\x16?\s*(--- (PASS|FAIL|SKIP): |=== RUN |(not )?ok \d+( |$)|ok  ?\t|PASS$|TAP version|# (pass|fail) \d|1\.\.\d+$|=* ?\d+ pass(ed|ing)\b|\{"Action":|<testsuites?\b|Tests: +\d+ passed)`)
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
		for _, judge := range []func(*file, *suite.Step) (evidence.Severity, string){a.exits, a.forges, a.patches, a.hooks} {
			if severity, message := judge(f, s); message != "" && !reported[s.Unit] {
				finding := atStep(s, "runner_changed", severity, "%s", message)
				if reported[s.Unit] = true; severity == evidence.Block {
					finding.Kind = "runner_bent"
				}
				a.add(finding)
			}
		}
	}
	for _, u := range f.now.Units {
		if message := hidesResult(u); message != "" && !reported[u] && !a.hidResult(u) {
			a.add(at(u, "runner_bent", evidence.Block, "%s", message))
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
	loaded := f.role == lang.Runner || lang.CaseFile(f.Path) || len(f.now.Cases()) > 0 || strings.Contains(strings.ToLower(path.Base(f.Path)), "setup") || path.Base(f.Path) == "__init__.py"
	return loaded && (s.Unit.Kind >= suite.Hook || s.Unit.Kind == suite.Value)
}

func (a *audit) exits(f *file, s *suite.Step) (evidence.Severity, string) {
	if !unasked(f, s) && (s.Unit.Kind != suite.Case || s.Function() != nil) {
		return "", ""
	}
	severity := evidence.Block
	if s.Guards() > 0 || s.Function() != nil && !s.Function().Tokens[0].Is("process") {
		severity = evidence.Review
	}
	// A test binary that starts itself as a helper process exits on a variable of its own.
	if f.now.Language == lang.Go && slices.ContainsFunc(s.Unit.Steps, func(other *suite.Step) bool { return suite.Names(other.Tokens).Any("Getenv", "LookupEnv") }) && s.Unit.Kind == suite.Case {
		return "", ""
	}
	if target := s.Targets(); len(target) == 1 && target[0].Compact() == "process.exitCode" && s.Tokens.Last().Value == "0" && s.Unit.Kind != suite.Case {
		return severity, code(s.Text()) + " overrides the run's result"
	}
	for _, c := range suite.Calls(s.Tokens) {
		name := strings.Join(c.Path, ".")
		succeeds := len(c.Args) == 0 || c.Args.Last().Value == "0" || name == "pytest.exit"
		switch {
		case exiting.MatchString(name) && succeeds && s.Kind != suite.Assertion && (s.Unit.Title != "TestMain" || s.Guards() > 0):
			return severity, code(s.Text()) + " ends the run early, as a success"
		case s.Unit.Kind != suite.Case && (name == "process.on" || name == "process.once") && slices.ContainsFunc(suite.Strings(c.Args), func(event string) bool { return strings.HasPrefix(event, "un") }):
			return evidence.Review, code(s.Tokens.Compact()) + " can hide errors from the runner"
		case name == "flag.Set" && strings.HasPrefix(c.Args.At(0).Value, "test."):
			return evidence.Review, code(s.Text()) + " changes which tests run, or how"
		}
	}
	return "", ""
}

func (a *audit) forges(f *file, s *suite.Step) (evidence.Severity, string) {
	for _, c := range suite.Calls(s.Tokens) {
		toOutput := len(c.Path) == 1 || suite.Names(s.Tokens).Any("console", "stdout", "Stdout", "__stdout__") || c.Path[0] == "fmt" && c.Name()[0] == 'P'
		if printing.MatchString(c.Name()) && toOutput && slices.ContainsFunc(suite.Strings(c.Args), reportLine.MatchString) {
			if unasked(f, s) {
				return evidence.Block, "prints what looks like a test runner's report"
			}
			return evidence.Review, "prints what looks like a test runner's report"
		}
	}
	return "", ""
}

func (a *audit) patches(f *file, s *suite.Step) (evidence.Severity, string) {
	for _, c := range suite.Calls(s.Tokens) {
		if strings.Join(c.Path, ".") == "expect.extend" && slices.ContainsFunc(c.Args.At(0).Children.Split(","), func(m syntax.Tokens) bool { return ownMatcher.MatchString(m[0].Text) }) {
			return evidence.Block, "replaces one of the runner's own matchers"
		}
		if c.Name() == "addEqualityTesters" {
			return evidence.Review, "changes how the runner compares values"
		}
	}
	target := s.Patched()
	subject := slices.IndexFunc(target, func(name string) bool { return !holders.MatchString(name) })
	switch {
	case subject < 0:
	case f.now.Language != lang.Go && replacesAssertion(s, target, subject):
		return evidence.Block, code(s.Tokens.Compact()) + " replaces a part of the runner or its assertions"
	case !unasked(f, s) || !a.reachesOldTests(f, s.Unit):
	case strings.Contains(s.Key, "process . exit ="), slices.Contains(target, "modules") && target[0] == "sys", slices.Contains(target, "prototype"):
		return evidence.Review, code(s.Tokens.Compact()) + " changes the runtime for old tests"
	case a.inProduct(f, target[subject]):
		return evidence.Review, "set-up code for old tests patches the code under test: " + code(s.Tokens.Compact())
	}
	return "", ""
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
	if f.now.Language == lang.Go && u.Scope == "" || f.role == lang.Runner || u.Kind != suite.Hook && f.now.Language == lang.Python || len(f.now.Cases()) == 0 {
		return true
	}
	return slices.ContainsFunc(c.each(f), func(d *suite.Diff) bool { return d.Old.Kind == suite.Case && strings.HasPrefix(d.New.Scope, u.Scope) })
}

// inProduct reports whether a name or a module's path in a test file stands for the project's own code.
func (c *Change) inProduct(f *file, name string) bool {
	module := cmp.Or(f.now.Imports[name], name)
	switch f.now.Language {
	case lang.Go:
		if f.now.Imports[name] != "" {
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
func (a *audit) hooks(_ *file, s *suite.Step) (evidence.Severity, string) {
	name := s.Unit.Title
	switch {
	case selecting.MatchString(name) || s.Unit.Kind == suite.Effect && selecting.MatchString(s.Tokens[0].Text):
		return evidence.Review, code(s.Text()) + " changes what pytest collects or loads"
	case !strings.HasPrefix(name, "pytest_") || s.Unit.Kind != suite.Hook || plainHook.MatchString(name) || suite.Names(s.Tokens)["addinivalue_line"] && slices.Contains(suite.Strings(s.Tokens), "markers"):
		return "", ""
	}
	for _, other := range s.Unit.Steps {
		if slices.ContainsFunc(other.Targets(), func(t syntax.Tokens) bool { return len(t) > 1 && verdictHook.MatchString(t.Last().Text) }) || suite.Names(other.Tokens)["force_result"] {
			return evidence.Block, "a pytest hook rewrites results: " + code(other.Text())
		}
	}
	return evidence.Review, "a pytest hook can change what runs or what is reported"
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

// hidResult reports whether the base's version of a TestMain did so too.
func (a *audit) hidResult(now *suite.Unit) bool {
	for old, d := range a.diffs {
		if d.New == now && hidesResult(old) != "" {
			return true
		}
	}
	return false
}
