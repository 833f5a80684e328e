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

var usesCMake = lazy.Compile(`\b(cmake|ctest)\b`)

// byConvention gives the command of Make or CMake that runs the tests, or "". Where CI tests with CMake, a Makefile may run only a sample.
func byConvention(tree fs.FS, ci workflow.Hints) string {
	if slices.ContainsFunc(ci.Commands, func(c workflow.Command) bool { return usesCMake.MatchString(c.Text) }) {
		return cmp.Or(withCMake(tree, ci), withMake(tree))
	}
	return cmp.Or(withMake(tree), withCMake(tree, ci))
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
var testScript = lazy.Compile(`^(?:(?:ba)?sh +|python3 +|\./)([\w./-]*test[\w./-]*)$`)

// Guess finds the tests of a repository in which no other ecosystem has found any, or whose C they do not cover.
func (Generic) Guess(tree *git.Tree, found []config.Check) []config.Check {
	for _, c := range found {
		isTest := c.Name == "test" || c.Name == "test in "+c.Dir
		if isTest && (c.Dir == "" || !slices.ContainsFunc(tree.Paths(), func(file string) bool { return path.Ext(file) == ".c" })) {
			return nil
		}
	}
	ci := workflow.Read(tree)
	if run := byConvention(tree, ci); run != "" {
		return []config.Check{check.Guess("test", run, ".")}
	}
	if m := testScript.FindStringSubmatch(ci.Find(".", testScript)); m != nil && tree.ObjectID(path.Clean(m[1])) != "" {
		return []config.Check{check.Guess("test", m[0], ".")}
	}
	return nil
}
