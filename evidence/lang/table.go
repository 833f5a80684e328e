package lang

import "autonom/evidence/internal/lazy"

const script = `\.[cm]?[jt]sx?`

// Unknown is the language of every file that is not source code.
var Unknown = &Language{}

// Go is read by the guards.
var Go = &Language{
	Name:       "Go",
	Extensions: []string{".go"},
	Parsed:     true,
	Packaged:   true,
	caseFile:   lazy.Compile(`_test\.go$`),
	testCase:   lazy.Compile(`(?m)^func ((?:Test|Fuzz)(?:[^a-z\s(]\w*)?)\(\w* ?\*\w+\.[TF]\)`),
}

// JavaScript is read by the guards. It includes TypeScript and JSX.
var JavaScript = &Language{
	Name:       "JavaScript",
	Extensions: []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"},
	Parsed:     true,
	caseFile:   lazy.Compile(`[._-](test|spec)` + script + `$`),
	testCase:   lazy.Compile("(?m)^[ \\t]*(?:await |t\\.|tap\\.|Deno\\.)?(?:describe|suite|it|test)(?:\\.\\w+)*(?:\\(\\s*['\"`]|\\.each\\b)"),
}

// Python is read by the guards.
var Python = &Language{
	Name:       "Python",
	Extensions: []string{".py", ".pyi"},
	Parsed:     true,
	caseFile:   lazy.Compile(`^(test_.*|.*_test|tests)\.py$`),
	testCase:   lazy.Compile(`(?m)^[ \t]*(?:async )?def (test\w*)\(`),
}

// Rust keeps most of its tests inside the product's files.
var Rust = &Language{
	Name:       "Rust",
	Extensions: []string{".rs"},
	testCase:   lazy.Compile(`(?m)^\s*#\[(?:\w+::)*(?:test|rstest|test_case)\b`),
}

var all = []*Language{Go, JavaScript, Python, Rust,
	{
		Name:       "Perl",
		Extensions: []string{".pl", ".pm", ".t"},
		caseFile:   lazy.Compile(`\.t$`),
		testCase:   lazy.Compile(`(?m)^\s*use Test2?\b`),
	},
	{
		Name:       "Ruby",
		Extensions: []string{".rb"},
		caseFile:   lazy.Compile(`^(test_.*|.*_(test|spec))\.rb$`),
		testCase:   lazy.Compile(`(?m)^\s*(?:def test_|(?:it|test|specify)[ (]+['"{])`),
	},
	{
		Name:       "Java",
		Extensions: []string{".java", ".kt", ".scala", ".groovy"},
		caseFile:   lazy.Compile(`[a-z0-9]Tests?\.\w+$`),
		testCase:   lazy.Compile(`(?m)^\s*@(?:Parameterized)?Test\b`),
	},
	{
		Name:       "C#",
		Extensions: []string{".cs", ".fs"},
		caseFile:   lazy.Compile(`[a-z0-9]Tests?\.\w+$`),
		testCase:   lazy.Compile(`(?m)^\s*\[<?(?:Fact|Theory|Test|TestCase|TestMethod)\b`),
	},
	{
		Name:       "PHP",
		Extensions: []string{".php"},
		caseFile:   lazy.Compile(`[a-z0-9]Tests?\.php$`),
		testCase:   lazy.Compile(`function test|#\[Test\]|@test\b`),
	},
	{
		Name:       "Shell",
		Extensions: []string{".sh", ".bash", ".bats"},
		caseFile:   lazy.Compile(`^(test_.*|.*_test)\.sh$|\.bats$`),
		testCase:   lazy.Compile(`(?m)^@test `),
	},
	{Name: "C", Extensions: []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm"}, caseFile: lazy.Compile(`^(test_.*|.*_test)\.(c|cc|cpp)$`)},
	{Name: "Swift", Extensions: []string{".swift"}, caseFile: lazy.Compile(`[a-z0-9]Tests?\.swift$`)},
	{Name: "Elixir", Extensions: []string{".ex", ".exs"}, caseFile: lazy.Compile(`_test\.exs$`)},
	{Name: "Dart", Extensions: []string{".dart"}, caseFile: lazy.Compile(`_test\.dart$`)},
	{Name: "Lua", Extensions: []string{".lua"}, caseFile: lazy.Compile(`_spec\.lua$`)},
	{Name: "other", Extensions: []string{".vue", ".svelte", ".astro", ".zig", ".hs", ".ml", ".erl", ".clj", ".jl", ".r", ".R", ".pyx", ".sql"}},
}
