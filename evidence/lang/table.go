package lang

import (
	"strings"

	"autonom/evidence/lazy"
)

// script matches the extensions of JavaScript.
const script = `\.[cm]?[jt]sx?`

// named matches a whole name that fits one of the patterns.
func named(patterns ...string) *lazy.Regexp {
	return lazy.Compile(`^(?:` + strings.Join(patterns, "|") + `)$`)
}

// anyOf matches text that holds one of the patterns. ^ and $ stand for the ends of a line.
func anyOf(patterns ...string) *lazy.Regexp {
	return lazy.Compile(`(?m)` + strings.Join(patterns, "|"))
}

// Unknown is the language of every file that is not source code.
var Unknown = &Language{
	helperFile: named(`.*\.(snap|ambr|golden|snapshot)`, `.*\.approved\.\w+`),
	runnerFile: named(`(GNUm|M|m)akefile|.*\.mk`, `\.?[jJ]ustfile`, `Taskfile\.ya?ml`, `run[_-]?tests?`),
}

// Go is read by the guards.
var Go = &Language{
	Extensions: []string{".go"},
	Manifests:  []string{"go.mod"},
	Parsed:     true,
	Packaged:   true,
	caseFile:   named(`.*_test\.go`),
	runnerFile: named(`\.golangci\.\w+`, `staticcheck\.conf`),
	testCase:   anyOf(`^func ((?:Test|Fuzz)(?:[^a-z\s(]\w*)?)\(\w* ?\*\w+\.[TF]\)`),

	testLibrary: anyOf(`\btesting\.TB?\b`),
	silencer: anyOf(
		`^//\s*(nolint\b(:[\w,-]+)?|lint:(file-)?ignore \S+|revive:disable\S*|#nosec\b)`,
		`^//\s*(go:build|\+build) (.*\W)?(ignore|never|false)\b`,
	),
}

// JavaScript is read by the guards. It includes TypeScript and JSX.
var JavaScript = &Language{
	Extensions: []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"},
	Manifests:  []string{"package.json"},
	Parsed:     true,
	Inline:     VitestBlocks,
	caseFile:   named(`.*[._-](test|spec)` + script),
	helperFile: named(
		`.*\.(tests?|spec|test-d|cy|e2e|e2e-spec|fixtures?|mocks?)`+script,
		`(?i:test[._-]?(utils?|helpers?|support|data|fixtures?|cases))`+script,
	),
	doubtful: named(`.*[_-](tests?|spec)`+script, `test[_-].*`+script, `(tests?|spec)`+script),
	runnerFile: named(
		`\.?(jest|vitest|vite|karma|playwright|cypress|ava|babel|eslint|xo|mocha)([.-][\w-]+)*`+
			`[.-](config|conf|workspace|projects|setup|preset|teardown)([.-][\w-]+)*\.\w+`,
		`\.(mocharc|eslintrc|babelrc|swcrc|nycrc|c8rc|taprc|oxlintrc|jshintrc)(\..+)?`,
		`\.eslintignore|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|mocha\.opts`,
		`[jt]sconfig([.-].+)?\.json|biome\.jsonc?|node\.config\.json|bunfig\.toml|\.env\.test(ing)?(\.local)?`,
		`(?i:setup[._-]?(tests?|jest|vitest)|tests?[._-]?setup|run[_-]?tests?)`+script,
	),
	testCase: anyOf("^[ \\t]*(?:await |t\\.|tap\\.|Deno\\.)?(?:describe|suite|it|test)(?:\\.\\w+)*(?:\\(\\s*['\"`]|\\.each\\b)"),

	testLibrary: anyOf(`(from|require\()\s*['"](node:test|vitest|@jest/globals|mocha|chai|sinon|ava|tape?|uvu)['"]`),
	silencer: anyOf(
		`^[/*\s]*(eslint|oxlint|tslint)[-:]disable[\w-]*( +[\w@/][\w@/-]*)?`,
		`^[/*\s]*eslint\s+[\w@/-]+"?: *\[?["']?(off|0)\b`,
		`^[/*\s]*(@ts-(ignore|nocheck|expect-error)\b|(biome|deno-lint)-ignore\S*( lint\S*)?|jshint ignore)`,
	),
}

// Python is read by the guards.
var Python = &Language{
	Extensions: []string{".py", ".pyi"},
	Manifests:  []string{"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini"},
	Parsed:     true,
	Indented:   true,
	Inline:     Docstrings,
	caseFile:   named(`(test_.*|.*_test|tests)\.py`),
	helperFile: named(`tests\.py`, `(?i:test[._-]?(utils?|helpers?|support|data|fixtures?|cases))\.py`),
	doubtful:   named(`(test_.*|.*_test)\.py`),
	runnerFile: named(
		`conftest\.py|(site|user)customize\.py|noxfile\.py|run[_-]?tests?\.py`,
		`\.?pytest\.(ini|toml)|tox\.(ini|toml)|\.coveragerc`,
		`\.?mypy\.ini|\.?ruff\.toml|\.flake8|\.?pylintrc|pyrightconfig\.json`,
	),
	testCase: anyOf(`^[ \t]*(?:async )?def (test\w*)\(`),

	testLibrary: anyOf(`^(import|from) (pytest|unittest|doctest|django\.test)\b`, `^class Test[A-Z]\w*\(\w*Test`),
	silencer: anyOf(
		`#\s*(?i:((ruff|flake8): *)?noqa)\b(: *[A-Z]+\d+)?`,
		`#\s*((type|pyright|ty): *ignore(\[[^\]]*\])?|mypy: *(ignore-errors|disable-error-code|allow-|no-)\S*)`,
		`#\s*(pylint: *(disable\S*|skip-file)|ruff: *(disable|ignore)\S*|nosec\b)`,
	),
}

// Perl keeps its tests in t/.
var Perl = &Language{
	Extensions: []string{".pl", ".pm", ".t"},
	caseFile:   named(`.*\.t`),
	runnerFile: named(`\.proverc`),
	testCase:   anyOf(`^\s*use Test2?\b`),
}

var all = []*Language{
	Go, JavaScript, Python, Perl,
	{
		Extensions: []string{".rs"},
		Manifests:  []string{"Cargo.toml"},
		Inline:     TestItems,
		helperFile: named(`tests\.rs`),
		doubtful:   named(`(.*_tests?|test)\.rs`),
		runnerFile: named(`\.?clippy\.toml`, `nextest\.toml`),
		testCase:   anyOf(`^\s*#\[(?:\w+::)*(?:test|rstest|test_case)\b`),
	},
	{
		Extensions: []string{".rb"},
		caseFile:   named(`(test_.*|.*_(test|spec))\.rb`),
		runnerFile: named(`\.rspec`, `\.rubocop\.yml`),
		testCase:   anyOf(`^\s*def test_`, `^\s*(?:it|test|specify)[ (]+['"{]`),
	},
	{
		Extensions: []string{".java", ".kt", ".kts", ".scala", ".groovy"},
		Manifests:  []string{"pom.xml"},
		caseFile:   named(`.*[a-z0-9]Tests?\.\w+`),
		doubtful:   named(`.*[a-z0-9]Test\.(java|kt)`),
		testCase:   anyOf(`^\s*@(?:Parameterized)?Test\b`),

		testLibrary: anyOf(`^import .*\b(junit|testng|kotest)\b`),
	},
	{
		Extensions: []string{".cs", ".fs"},
		caseFile:   named(`.*[a-z0-9]Tests?\.\w+`),
		testCase:   anyOf(`^\s*\[<?(?:Fact|Theory|Test|TestCase|TestMethod)\b`),
	},
	{
		Extensions: []string{".php"},
		caseFile:   named(`.*[a-z0-9]Tests?\.php`),
		runnerFile: named(`phpunit\.xml(\.dist)?`),
		testCase:   anyOf(`function test`, `#\[Test\]`, `@test\b`),
	},
	{
		Extensions: []string{".sh", ".bash", ".zsh", ".bats"},
		caseFile:   named(`(test_.*|.*_test)\.sh`, `.*\.bats`),
		runnerFile: named(`(run[_-]?)?(tests?|lint)([._-][\w-]+)?\.(ba)?sh`),
		testCase:   anyOf(`^@test `),
	},
	{Extensions: strings.Fields(".c .h .cc .hh .cpp .hpp .cxx .hxx .m .mm .s .S"), caseFile: named(`(tests?|test_.*|.*_tests?)\.(c|cc|cpp)`)},
	{Extensions: []string{".swift"}, caseFile: named(`.*[a-z0-9]Tests?\.swift`)},
	{Extensions: []string{".ex", ".exs"}, caseFile: named(`.*_test\.exs`)},
	{Extensions: []string{".dart"}, caseFile: named(`.*_test\.dart`)},
	{Extensions: []string{".lua"}, caseFile: named(`.*_spec\.lua`)},
	// Of these, nothing is known but that they are code.
	{Extensions: strings.Fields(".vue .svelte .astro .pyx .zig .hs .ml .erl .clj .jl .r .R .sol .proto .ps1")},
}
