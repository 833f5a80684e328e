package generic

import (
	"io/fs"
	"path"
	"regexp"
	"slices"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// conventions are tried in order. The first whose file matches is taken.
var conventions = []struct {
	file    string
	matches *regexp.Regexp
	run     string
}{
	{"Makefile", regexp.MustCompile(`(?m)^test[ \t]*:([^=]|$)`), "make test"},
	{"Makefile", regexp.MustCompile(`(?m)^check[ \t]*:([^=]|$)`), "make check"},
	{"CMakeLists.txt", regexp.MustCompile(`(?i)enable_testing|include\(CTest\)`),
		`cmake -S . -B build && cmake --build build --parallel 2 && ctest --test-dir build --output-on-failure --output-junit "$AUTONOM_JUNIT"`},
}

// testScript matches a command of the repository's CI that only starts one of its own scripts.
var testScript = regexp.MustCompile(`^(?:(?:ba)?sh +|\./)([\w./-]*test[\w./-]*)$`)

// Guess finds the tests of a repository in which no other ecosystem has found any, or whose C they do not cover.
func (Generic) Guess(tree *git.Tree, found []config.Check) []config.Check {
	for _, c := range found {
		isTest := c.Name == "test" || c.Name == "test in "+c.Dir
		if isTest && (c.Dir == "" || !slices.ContainsFunc(tree.Paths(), func(file string) bool { return path.Ext(file) == ".c" })) {
			return nil
		}
	}
	for _, c := range conventions {
		if text, _ := fs.ReadFile(tree, c.file); c.matches.Match(text) {
			return []config.Check{check.Guess("test", c.run, ".")}
		}
	}
	if m := testScript.FindStringSubmatch(workflow.Read(tree).Find(".", testScript)); m != nil && tree.ObjectID(path.Clean(m[1])) != "" {
		return []config.Check{check.Guess("test", m[0], ".")}
	}
	return nil
}
