package check

import (
	"path"
	"slices"

	"autonom/evidence/lazy"
	"autonom/loop/git"
)

var (
	// forCopies matches a path through a folder that is named for a release, or in which projects keep what they borrow.
	forCopies    = lazy.Compile(`(?i)(^|/)(tests?|deps|extern(al)?s?|(3rd|third)[_-]?party|subprojects|[^/]+-v?\d+(\.\d+)+)(/|$)`)
	licenceFiles = []string{"LICENSE", "LICENSE.txt", "LICENSE.md", "LICENCE", "COPYING"}
)

// IsCopied reports whether dir lies in a copy of another project, whose tests say nothing about the repository.
// Such a copy brings its licence along.
func IsCopied(tree *git.Tree, dir string) bool {
	for ; forCopies.MatchString(dir); dir = path.Dir(dir) {
		if slices.ContainsFunc(licenceFiles, func(name string) bool { return tree.ObjectID(path.Join(dir, name)) != "" }) {
			return true
		}
	}
	return false
}
