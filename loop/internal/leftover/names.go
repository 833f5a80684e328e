package leftover

// This file holds the conventions of tools. A new tool is one more name here.

import (
	"strings"

	"autonom/evidence/lazy"
)

// oneOf matches a whole name that is one of the patterns, which spaces separate.
func oneOf(patterns ...string) *lazy.Regexp {
	return lazy.Compile(`^(` + strings.Join(strings.Fields(strings.Join(patterns, " ")), "|") + `)$`)
}

// endsIn matches a path whose last elements are one of the patterns.
func endsIn(patterns string) *lazy.Regexp {
	return lazy.Compile(`(^|/)(` + strings.Join(strings.Fields(patterns), "|") + `)$`)
}

// Directories that are a tool's.
var (
	cacheDir = oneOf(
		`__pycache__ \.(pytest|mypy|ruff)_cache \.tox \.nox \.hypothesis \.eggs .+\.egg-info \.ipynb_checkpoints htmlcov`,
		`\.nyc_output \.next \.nuxt \.svelte-kit \.turbo \.parcel-cache \.vite \.tap \.npm \.pnpm-store \.cache \.gocache`,
		`\.gradle \.kotlin \.dart_tool \.stack-work \.?zig-cache \.phpunit\.cache \.sass-cache \.terraform`,
		`CMakeFiles autom4te\.cache .+\.dSYM cover_db \.aider\..+`)
	// cacheMark is a file by which a tool claims a directory.
	cacheMark = oneOf(`CACHEDIR\.TAG pyvenv\.cfg \.rustc_info\.json`)

	// outputDirs have names that people use too, so each needs a sign: a file in it, or in the project around it.
	outputDirs = []struct {
		path  *lazy.Regexp
		where string
		sign  *lazy.Regexp
	}{
		{endsIn(`target`), "..", oneOf(`Cargo\.toml pom\.xml build\.sbt project\.clj`)},
		{endsIn(`dist`), "..", oneOf(`package\.json pyproject\.toml setup\.(py|cfg)`)},
		{endsIn(`build/(lib|temp|scripts-)[^/]*`), "../..", oneOf(`pyproject\.toml setup\.(py|cfg)`)},
		{endsIn(`bin obj`), "..", oneOf(`.+\.(cs|fs|vb)proj`)},
		{endsIn(`_build blib \.build`), "..", oneOf(`mix\.exs dune-project (Makefile|Build)\.PL conf\.py Package\.swift`)},
		{endsIn(`build`), "..", oneOf(`(build|settings)\.gradle(\.kts)?`)},
		{endsIn(`[^/]*build[^/]* out`), ".", oneOf(`CMakeCache\.txt build\.ninja bdist\..+`)},
		{endsIn(`coverage`), ".", oneOf(`lcov\.info lcov-report coverage-final\.json clover\.xml sorter\.js \.resultset\.json tmp`)},
	}
)

// Files that are a tool's.
var (
	cacheFile = oneOf(`.+\.py[co] \.(es|style)lintcache .*\.tsbuildinfo \.phpunit\.result\.cache \.rspec_status \.prove \.testmondata`,
		`\.DS_Store \..+\.sw[nop] \.aider\.(chat|input)\..+ CMakeCache\.txt cmake_install\.cmake`)
	backupFile   = oneOf(`.+\.(orig|rej|bak) .+~ #.+# \.#.+`)
	compiledFile = oneOf(`.+\.(o|lo|gch|rlib|rmeta|class|beam|whl|egg|gem|war|jar)`)

	reports      = `\.coverage(\..+)? coverage\.(xml|html|lcov|out) lcov\.info junit\.xml nohup\.out gmon\.out`
	reportFile   = oneOf(reports)
	measuredFile = oneOf(reports, `.+\.(log|gcda|gcno|gcov|profraw|profdata|prof|pprof|cpuprofile)`)
	goCoverage   = lazy.Compile(`^mode: (set|count|atomic)\n`)

	// magics begin ELF files and core dumps, Mach-O files, class files, Windows programs and static libraries.
	magics = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\x00", "MZx\x00", "!<arch>\n"}
)

// Places where the task may need such a file.
var (
	fixtureDir = lazy.Compile(`(?i)(^|/)(_*(test[_-]?)?fixtures?_*|_?test[_-]?data|goldens?|src/test/resources)/`)
	testDir    = lazy.Compile(`(^|/)(tests?|spec|t|__tests__)/`)
	// wrapperJar is compiled, but is meant to be committed.
	wrapperJar = oneOf(`(gradle|maven)-wrapper\.jar`)
	// byProduct is what tests leave among themselves.
	byProduct = oneOf(`core(\.\d+)? .+\.(class|gcda|gcno|gcov|profraw)`)
)

// What compilers for the web read and write.
var (
	emittedExt    = lazy.Compile(`\.(d\.[cm]?ts|[cm]?js|css)(\.map)?$`)
	scriptSources = []string{".ts", ".tsx", ".mts", ".cts", ".coffee"}
	styleSources  = []string{".scss", ".sass", ".less"}
	// emitDir splits a path into the project, the directory of output, and the source's own path.
	emitDir = lazy.Compile(`^(|.*?/)(lib|build|out|dist|esm?|cjs|types)/(?:(?:esm?|cjs|types)/)?(.+)$`)
)

// What is known of ignored files.
var (
	usualOutput = oneOf(`dist build _build out output target obj coverage reports? test-results _?site deps gen generated`)
	scratchDir  = oneOf(`te?mp scratch logs?`)
	// sourceDir matches a directory that stands among source code, whatever its name.
	sourceDir     = lazy.Compile(`(^|/)(src|internal|pkg|cmd)/`)
	generatedMark = lazy.Compile(`(?im)@generated|do not (edit|modify)|auto-?generated (by|from|file)|^\W*((this )?(code|file) (is |was )?)?generated (by|from)`)
	otherSource   = lazy.Compile(`\.(css|s[ac]ss|less|proto|graphql|tmpl|j2|jinja2?|tf)$`)
	privateName   = oneOf(`\.env(\..+)? .+\.env \.envrc .+\.(pem|key)`)
)
