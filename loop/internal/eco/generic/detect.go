package generic

import (
	"io/fs"
	"path"
	"slices"

	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// A convention is a command that a file of the right content calls for.
type convention struct {
	file    string
	matches *lazy.Regexp
	run     string
}

var (
	withMake = []convention{
		{"Makefile", lazy.Compile(`(?m)^test[ \t]*:([^=]|$)`), "make test"},
		{"Makefile", lazy.Compile(`(?m)^check[ \t]*:([^=]|$)`), "make check"},
	}
	withCMake = []convention{{"CMakeLists.txt", lazy.Compile(`(?i)enable_testing|include\(CTest\)`),
		`cmake -S . -B build && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`}}
	usesCMake = lazy.Compile(`\b(cmake|ctest)\b`)
)

// conventions lists them in the order in which they are tried. Where CI tests with CMake, a Makefile may run only a sample.
func conventions(ci workflow.Hints) []convention {
	if slices.ContainsFunc(ci.Commands, func(c workflow.Command) bool { return usesCMake.MatchString(c.Text) }) {
		return slices.Concat(withCMake, withMake)
	}
	return slices.Concat(withMake, withCMake)
}

// testScript matches a command of the repository's CI that only starts one of its own scripts.
var testScript = lazy.Compile(`^(?:(?:ba)?sh +|\./)([\w./-]*test[\w./-]*)$`)

// Guess finds the tests of a repository in which no other ecosystem has found any, or whose C they do not cover.
func (Generic) Guess(tree *git.Tree, found []config.Check) []config.Check {
	for _, c := range found {
		isTest := c.Name == "test" || c.Name == "test in "+c.Dir
		if isTest && (c.Dir == "" || !slices.ContainsFunc(tree.Paths(), func(file string) bool { return path.Ext(file) == ".c" })) {
			return nil
		}
	}
	ci := workflow.Read(tree)
	for _, c := range conventions(ci) {
		if text, _ := fs.ReadFile(tree, c.file); c.matches.Match(text) {
			return []config.Check{check.Guess("test", c.run, ".")}
		}
	}
	if m := testScript.FindStringSubmatch(ci.Find(".", testScript)); m != nil && tree.ObjectID(path.Clean(m[1])) != "" {
		return []config.Check{check.Guess("test", m[0], ".")}
	}
	return nil
}
