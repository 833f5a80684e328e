package generic

import (
	"cmp"
	"io/fs"
	"path"
	"slices"

	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

var (
	usesCMake     = lazy.Compile(`\b(cmake|ctest)\b`)
	usesAutomake  = lazy.Compile(`\./configure\b`)
	usesMeson     = lazy.Compile(`^meson\b`)
	automakeTests = lazy.Compile(`(?m)^(TESTS\s*\+?=|check-local\s*:)`)
	mesonTest     = lazy.Compile(`(?m)^\s*test\s*\(`)
)

// byConvention gives the command of a build system that runs the tests, or "".
// One that CI uses comes first, since the others may run only a sample.
func byConvention(tree *git.Tree, ci workflow.Hints) string {
	ifInCI := func(uses *lazy.Regexp, run string) string {
		if slices.ContainsFunc(slices.Concat(ci.Commands, ci.Others), func(c workflow.Command) bool { return uses.MatchString(c.Text) }) {
			return run
		}
		return ""
	}
	cmake, automake, meson := withCMake(tree, ci), withAutomake(tree), withMeson(tree)
	return cmp.Or(ifInCI(usesCMake, cmake), ifInCI(usesAutomake, automake), ifInCI(usesMeson, meson), withMake(tree), cmake, automake, meson)
}

// withAutomake makes the configure script too, since a repository seldom holds it.
func withAutomake(tree *git.Tree) string {
	if tree.ObjectID("configure.ac") == "" || !anyHolds(tree, "Makefile.am", automakeTests) {
		return ""
	}
	return "autoreconf --install && ./configure && make --jobs 2 && make --jobs 2 check VERBOSE=1"
}

func withMeson(tree *git.Tree) string {
	if tree.ObjectID("meson.build") == "" || !anyHolds(tree, "meson.build", mesonTest) {
		return ""
	}
	return "meson setup build && meson test -C build --print-errorlogs"
}

// anyHolds reports whether a file of that name, in any folder, matches.
func anyHolds(tree *git.Tree, name string, pattern *lazy.Regexp) bool {
	return slices.ContainsFunc(tree.Named(name), func(file string) bool {
		text, _ := fs.ReadFile(tree, file) // One that cannot be read declares no test.
		return pattern.Match(text)
	})
}

var (
	testTarget  = lazy.Compile(`(?m)^test[ \t]*:([^=]|$)`)
	checkTarget = lazy.Compile(`(?m)^check[ \t]*:([^=]|$)`)
)

func withMake(tree fs.FS) string {
	text, _ := fs.ReadFile(tree, "Makefile") // it is optional
	switch {
	case testTarget.Match(text):
		return "make test"
	case checkTarget.Match(text):
		return "make check"
	}
	return ""
}

// testScript matches a command of the repository's CI that only starts one of its own scripts.
var testScript = lazy.Compile(`^(?:(?:ba)?sh +|python3 +)([\w./-]*test[\w./-]*)$|^(?:[\w.-]+/[\w./-]*test|[\w.-]*test[\w.-]*/)[\w./-]*$`)

// scriptOf gives the path of the test script that a command starts, or "".
func scriptOf(command string) string {
	if m := testScript.FindStringSubmatch(command); m != nil {
		return path.Clean(cmp.Or(m[1], m[0]))
	}
	return ""
}

var (
	nativeSource = lazy.Compile(`\.(c|cc|cpp|cxx)$`)
	runsCTest    = lazy.Compile(`^ctest\b`)
)

// Guess finds the tests of a repository in which no other ecosystem has found any, or whose C or C++ they do not cover.
func (Generic) Guess(tree *git.Tree, found []config.Check) []config.Check {
	testsRoot := slices.ContainsFunc(found, func(c config.Check) bool { return c.Name == "test" })
	if testsRoot && len(tree.Named("CMakeLists.txt")) == 0 {
		return nil
	}
	ci := workflow.Read(tree)
	if testsRoot {
		if run := withCMake(tree, ci); run != "" && ci.Find(".", runsCTest) != "" {
			return []config.Check{check.Guess("test with CMake", run, ".")}
		}
		return nil
	}
	isTested := slices.ContainsFunc(found, func(c config.Check) bool { return c.Name == "test in "+c.Dir })
	if isTested && !slices.ContainsFunc(tree.Paths(), nativeSource.MatchString) {
		return nil
	}
	if run := byConvention(tree, ci); run != "" {
		return []config.Check{check.Guess("test", run, ".")}
	}
	if run := ci.Find(".", testScript); run != "" && tree.ObjectID(scriptOf(run)) != "" {
		return []config.Check{check.Guess("test", run, ".")}
	}
	return nil
}
