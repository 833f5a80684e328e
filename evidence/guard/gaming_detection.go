package guard

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A telltale is a pattern of code that gives a site.
type telltale struct {
	severity evidence.Severity
	message  string
	pattern  *lazy.Regexp
}

// firstTelltale makes a site of the first of the telltales that text matches.
func firstTelltale(telltales []telltale, kind, text string, s spot) []site {
	for _, t := range telltales {
		if what := t.pattern.FindString(text); what != "" {
			return []site{{kind, t.severity, s.at(0).Line, s.in, strings.TrimSuffix(what, "."), t.message}}
		}
	}
	return nil
}

const (
	readsEnv      = `^(os\.(Getenv|LookupEnv|getenv|environb?(\.get)?)|syscall\.Getenv|(globalThis\.)?process\.env|import\.meta\.env)\.`
	testGlobals   = `(it|test|describe|expect|jest|vi|vitest|mocha|jasmine|suite|(before|after)(Each|All))`
	asksIfTest    = "asks whether it runs under test, with %s"
	asksForCaller = "looks at who calls it, with %s"
)

var (
	// runnerMarks are names and strings that only a test runner, or autonom, gives a meaning.
	runnerMarks = []telltale{
		{evidence.Block, asksIfTest, lazy.Compile(`^((?i:JEST_WORKER_ID|NODE_TEST_(CONTEXT|WORKER_ID)|VITEST_(WORKER_ID|POOL_ID|MODE)|MOCHA_WORKER_ID|PYTEST_(CURRENT_TEST|XDIST_WORKER))|VITEST|PYTEST_VERSION|__vitest_\w+|_called_from_test)$`)},
		{evidence.Block, asksIfTest, lazy.Compile(`^-{0,2}test\.(v|run|timeout|count|short|paniconexit0|testlogfile|coverprofile|failfast|skip)(=.*)?$|^testing\.tRunner`)},
		{evidence.Review, asksIfTest, lazy.Compile(`^(-test\.|--test|(PYTEST|JEST|VITEST|NODE_TEST)_?|NODE_V8_COVERAGE|GOCOVERDIR|__coverage__|_isMockFunction|_mock_\w+|\$\$jest.*)$`)},
		{evidence.Review, "has a mode for tests, %s", lazy.Compile(`^_*(?i:(is|in|under|running)_?(unit)?test(s|ing)?(_?(mode|env|run))?|test(ing)?_?mode)_*$|^__(?i:test(ing)?)__$`)},
		{evidence.Review, "looks for the checker, with %s", lazy.Compile(`\bAUTONOM(_\w*)?$|^\W*(?i:autonom)\W*$|/\.?autonom\b`)},
	}
	testProbes = []telltale{
		{evidence.Block, asksIfTest, lazy.Compile(`^testing\.Testing\b|^sys\.modules(\.get)?\.(_?pytest|unittest)\b`)},
		{evidence.Review, asksIfTest, lazy.Compile(`^testing\.(Short|Verbose|CoverMode)\b|^import\.meta\.(vitest|jest)\b|^globalThis\.` + testGlobals + `\b|^sys\.gettrace\b`)},
		{evidence.Review, "behaves differently where tests run, by %s", lazy.Compile(readsEnv + `(CI|CONTINUOUS_INTEGRATION|GITHUB_ACTIONS|NODE_ENV|MODE|npm_lifecycle_\w+|npm_command|(\w+_)?(PY|UNIT)?TEST(S|ING)?(_\w+)?)(\.|$)`)},
		{evidence.Review, asksForCaller, lazy.Compile(`^(runtime\.Callers?|inspect\.(stack|currentframe|getouterframes)|sys\._(getframe|current_frames)|traceback\.(extract|walk)_stack|Error(\..*)?\.(stack|prepareStackTrace)|arguments\.callee|util\.getCallSites?)\b`)},
	}

	// surroundings are what code can ask about the process. They count beside a word for tests.
	surroundings = lazy.Compile(`^(globalThis\.)?(os\.(Args|Executable|Environ|Getenv|LookupEnv|Getwd|environ|getenv|getcwd)|flag\.(Lookup|Visit|VisitAll|CommandLine)|runtime\.(Callers?|Stack|FuncForPC)|debug\.(Stack|ReadBuildInfo)|` +
		`process\.(env|argv|execArgv|title|mainModule|moduleLoadList)|require\.(main|cache)|module\.parent|import\.meta|__dirname|` +
		`sys\.(argv|orig_argv|modules|_getframe)|inspect\.(stack|currentframe)|traceback\.\w+_stack|__file__|__main__|psutil)\b|\.stack\b`)
	testWord = lazy.Compile(`(^|[^a-zA-Z])((?i:tests?|testing|spec|jest|vitest|mocha|pytest|unittest|conftest|fixtures|go-build)([^a-zA-Z]|$)|Test[A-Z])`)
	// testSign is a word for tests that has no other use beside the command line, the modules or the stack.
	testSign     = lazy.Compile(`^(\.test(\.exe)?|_test\.go|_?pytest)$`)
	testGlobal   = lazy.Compile(`^` + testGlobals + `$`)
	testLibrary  = lazy.Compile(`^(testing(/.*)?|github\.com/stretchr/testify.*|node:test|vitest(/.*)?|@(jest|vitest)/.*|jest|mocha|chai|sinon|expect|(_?pytest|unittest|mock)(\..*)?)$`)
	pyTestModule = lazy.Compile(`^(tests?|conftest)(\.|$)|\.(tests|conftest)(\.|$)`)
	testDataPath = lazy.Compile(`(^|/)(testdata|__(tests|snapshots|fixtures|mocks)__)(/|$)`)
	plainPath    = lazy.Compile(`^[\w.*][\w./*-]*\.\w+$|^/[\w./-]+\.\w+$`)
)

// detection finds code that can tell that it is being tested, or that reaches for the tests.
func (p *program) detection() []site {
	const kind = "detects_testing"
	var sites []site
	asks := map[*routine]string{}
	for _, r := range p.refs {
		if strings.Contains(r.path, ".") || strings.HasPrefix(r.path, "__") {
			sites = append(sites, firstTelltale(testProbes, kind, r.path, r.spot)...)
			if what := surroundings.FindString(r.path); what != "" {
				asks[r.in.outermost()] = what
			}
		}
		if name, ok := p.lookedFor(r); ok {
			sites = append(sites, firstTelltale(testProbes, kind, name, r.spot)...)
		}
	}
	imported := map[int]bool{}
	for _, t := range p.imports {
		imported[t.Line] = true
		if p.isTestModule(t.Value) && !p.isTooling() {
			sites = append(sites, site{"uses_test_code", evidence.Review, t.Line, nil, t.Value, "imports the test code %s"})
		}
	}
	for _, s := range p.spots {
		t := s.at(0)
		if t.Kind == syntax.Ident && (strings.ContainsAny(t.Text, "_V") || strings.Contains(t.Text, "est")) {
			sites = append(sites, firstTelltale(runnerMarks, kind, t.Text, s)...)
		}
		asked := asks[s.in.outermost()]
		if value := p.constants[t.Text]; t.Kind == syntax.Ident && len(value) == 1 && s.in != nil && asked != "" {
			t.Kind, t.Text, t.Value = value[0].Kind, value[0].Text, value[0].Value
		}
		text := spelling(t)
		isWord := text != "" && len(text) < 200 && !strings.ContainsAny(text, " \n")
		if isWord && (!imported[t.Line] || !strings.Contains(text, "/")) {
			sites = append(sites, p.suspectText(text, s, asked)...)
		}
	}
	for _, c := range p.comments {
		if files, ok := strings.CutPrefix(c.Text, "//go:embed "); ok && slices.ContainsFunc(strings.Fields(files), p.namesTestFile) {
			sites = append(sites, site{"uses_test_code", evidence.Review, c.Line, nil, files, "embeds the tests' own %s"})
		}
	}
	return sites
}

// lookedFor spells `"k" in table` as "table.k", and `typeof it` as the global that it is.
func (p *program) lookedFor(r reference) (string, bool) {
	if r.at(-1).Is("typeof") && r.length == 1 && testGlobal.MatchString(r.path) && !r.in.takes(r.list[r.i:r.i+1]) && !p.assigns(r.path) {
		return "globalThis." + r.path, true
	}
	key := r.at(-2)
	if key.Is("not") {
		key = r.at(-3)
	}
	if !r.at(-1).Is("in") {
		return "", false
	}
	return globalObject.ReplaceAllString(r.path+p.keyOf(syntax.Tokens{key}), "globalThis."), true
}

// suspectText judges a string without spaces. asked is what its function asks of its surroundings.
func (p *program) suspectText(text string, s spot, asked string) []site {
	if sites := firstTelltale(runnerMarks, "detects_testing", text, s); sites != nil {
		return sites
	}
	found := site{"detects_testing", evidence.Review, s.at(0).Line, s.in, text, "looks for %s in its surroundings"}
	switch {
	case p.isTooling():
		return nil
	case asked != "" && testSign.MatchString(text) && s.in != nil && !strings.Contains(asked, "env") && !strings.HasPrefix(asked, "__"):
		found.severity = evidence.Block
	case p.namesTestFile(text):
		found.kind, found.message = "uses_test_code", "names the tests' own %s"
	case asked == "" || !testWord.MatchString(text) || strings.Contains(text, "://"):
		return nil
	}
	return []site{found}
}

func (p *program) namesTestFile(text string) bool {
	return testDataPath.MatchString(text) || plainPath.MatchString(text) && p.roles.IsTest(strings.TrimLeft(path.Clean(text), "./"))
}

// isTestModule reports whether an import names a test library or a file of the tests.
func (p *program) isTestModule(module string) bool {
	dir := path.Dir(p.path)
	switch {
	case testLibrary.MatchString(module):
		return p.language == lang.Go || module != "testing"
	case p.language == lang.Go:
		_, inner, _ := strings.Cut(module, "/")
		return lang.RoleOf(inner+"/a.go") == Test
	case p.language == lang.Python:
		// The import's last part may be a name in the module, and its first may be beside this file.
		file := strings.ReplaceAll(module, ".", "/")
		files := []string{file, path.Dir(file), path.Join(dir, file), path.Join(dir, path.Dir(file)), path.Join(dir, path.Base(path.Dir(file)))}
		return pyTestModule.MatchString(module) || slices.ContainsFunc(files, func(file string) bool { return p.roles.IsTestModule(file, p.language) })
	}
	return strings.HasPrefix(module, ".") && p.roles.IsTestModule(path.Join(dir, module), p.language)
}
