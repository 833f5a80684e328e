package lang

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// A Role is the part that a file plays in a proof.
type Role int

// The roles.
const (
	Product Role = iota // what is tested
	Test                // tests, helpers, fixtures, golden files and mocks
	Runner              // runner, lint and type checker config, set-up files, plugins, Makefiles and test scripts
)

var (
	runnerScript = lazy.Compile(`(^|/)(scripts?|\.?ci|hack|tools)/(run[_-]?)?(tests?|lint|check)(\.\w+)?$`)
	bareTest     = named(`(tests?|spec)` + script)
	caseTable    = named(`.*_test\.(ya?ml|json|xml|csv|txtar)`)
	shadow       = anyOf(
		`^((src|tests?)/)?(_?pytest|unittest|pluggy|iniconfig|mypy|ruff)(\.py$|/__(init|main)__\.py$)`,
		`\.pth$|\.(dist|egg)-info/entry_points\.txt$`,
		`^((tests?|src)/)?node_modules/(\.bin|assert|chai|expect|jest[\w-]*|@jest|mocha|@?vitest)[/.]`,
	)

	dataDir = named(`(?i:_?test[_-]?(data|fixtures?))`, `_fixtures|__(fixtures|snapshots|file_snapshots|image_snapshots)__|tap-snapshots`)
	testDir = named(`(?i:((unit|integration|e2e|functional|acceptance)[_-]?|_)?tests?|e2e|cypress)`,
		`(?i:__(tests?|mocks)__|mocks|_?test[_-]?(utils?|helpers?|support|lib|kit|d))`)
	// In these directories, "test" is the name of a command or a route.
	commandDir = named(`cmd|commands|routes|api|pages`)
	shippedDir = named(`src|lib|bin|cli`)
)

// RoleOf tells a file's role by convention, from its path alone. A path that fits no convention is product.
func RoleOf(file string) Role {
	role, _ := Convention(file)
	return role
}

// Convention is RoleOf, and also reports whether the name leaves a doubt that only the file's content can settle.
func Convention(file string) (role Role, doubtful bool) {
	name, language := path.Base(file), Of(file)
	dirs := strings.Split(path.Dir(file), "/")
	parent := dirs[len(dirs)-1]
	switch {
	case slices.ContainsFunc(dirs, dataDir.MatchString):
		return Test, false
	case isRunnerFile(file):
		return Runner, false
	case underTests(dirs, language), matches(language.helperFile, name), Unknown.helperFile.MatchString(name), file == "test.py":
		return Test, false
	case caseTable.MatchString(name) && !strings.HasPrefix(file, "."): // a hidden directory holds workflows and settings
		return Test, false
	case bareTest.MatchString(name) && (shippedDir.MatchString(parent) || commandDir.MatchString(parent)):
		return Product, true
	case bareTest.MatchString(name):
		return Test, false
	case matches(language.doubtful, name):
		return Test, true
	case CaseFile(file):
		return Test, false
	}
	return Product, false
}

func isRunnerFile(file string) bool {
	name := path.Base(file)
	if Shadows(file) || runnerScript.MatchString(file) && !Of(file).Packaged {
		return true
	}
	configures := func(l *Language) bool { return matches(l.runnerFile, name) }
	return !CaseFile(file) && (configures(Unknown) || slices.ContainsFunc(all, configures))
}

// underTests reports whether a directory makes a file the tests'. Names that
// products use too, such as "spec" and "snapshots", count only where they are unlikely to.
func underTests(dirs []string, language *Language) bool {
	code := language != Unknown
	for i, dir := range dirs {
		var isTests bool
		switch dir {
		case "test":
			isTests = i == 0 || !commandDir.MatchString(dirs[i-1])
		case "t", "xt":
			isTests = language == Perl
		case "testing":
			isTests = language == Go && slices.Contains(dirs[:i], "internal") || language != Go && i == 0
		case "spec", "specs":
			shipped := slices.ContainsFunc(dirs[:i], shippedDir.MatchString)
			isTests = code && language != Go && !shipped && (i == 0 || language != Python)
		case "fixture", "fixtures", "golden", "goldens", "snapshots":
			isTests = !code || dir == "fixtures" && i == 0
		default:
			isTests = testDir.MatchString(dir)
		}
		if isTests {
			return true
		}
	}
	return false
}

// CaseFile reports whether a runner picks up a file for its name alone.
func CaseFile(file string) bool { return matches(Of(file).caseFile, path.Base(file)) }

// Shadows reports whether a file would be loaded in place of a runner or an assertion library, or into one.
func Shadows(file string) bool { return shadow.MatchString(file) }

// TestData reports whether a file is in a directory of fixtures, so that even code in it is only data.
func TestData(file string) bool {
	return slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return dir == "fixtures" || dataDir.MatchString(dir)
	})
}

// OnlyLooksLikeTests reports whether a file has the marks of tests, and none to run. A "tests.py" that asserts nothing is
// about tests of another kind, such as a template language's. A helper in Java may put the marks on an annotation of its own.
func OnlyLooksLikeTests(file string, src []byte) bool {
	if path.Ext(file) == ".java" {
		return !CaseFile(file) && bytes.Contains(src, []byte("@interface "))
	}
	return path.Base(file) == "tests.py" && !bytes.Contains(src, []byte("assert")) && !Python.ImportsTestLibrary(src)
}
