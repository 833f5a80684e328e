package python

// This file finds the packages that tests import and that CI has, though no manifest declares them.

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/eco/workflow"
)

var (
	pipArguments = lazy.Compile(`(?m)\bpip3? install (.*)`)
	bareName     = lazy.Compile(`^[A-Za-z][\w-]*$`)
	// packagingPrefix matches what the name of a distribution such as PyYAML has before that of its module.
	packagingPrefix = lazy.Compile(`^(python-|py)`)
	// importsModule matches a line that imports a module, or skips a test without it.
	importsModule = lazy.Compile(`(?:^\s*(?:import|from) +|importorskip\(["'])(\w+)`)
)

// withPkgResources asks for a setuptools that has pkg_resources, as the one that venv installed before Python 3.12.
const withPkgResources = "setuptools<81"

// undeclared selects the packages that a test imports, among those that CI installs by name and without a version.
// The others are tools of CI, or meant for only some of its jobs.
func undeclared(tree *git.Tree, pr project, ci workflow.Hints) (s selection) {
	imported := importedByTests(tree, pr)
	for _, m := range pipArguments.FindAllStringSubmatch(installCommands(tree, pr, ci), -1) {
		for name := range strings.FieldsSeq(m[1]) {
			isOwn := canonical(name) == canonical(pr.manifest.name()) || tree.ObjectID(path.Join(pr.dir, name, "__init__.py")) != ""
			isImported := imported[canonical(name)] || imported[packagingPrefix.ReplaceAllString(canonical(name), "")]
			if isImported && !isOwn && bareName.MatchString(name) && !slices.Contains([]string{"pytest", "pip"}, name) {
				s.lines = append(s.lines, name)
			}
		}
	}
	if imported["pkg-resources"] {
		s.lines = append(s.lines, withPkgResources)
	}
	return s
}

// importedByTests gives the canonical names of the top modules that a project's test files import.
func importedByTests(tree *git.Tree, pr project) map[string]bool {
	imported := map[string]bool{}
	for _, file := range pr.tests {
		for line := range strings.Lines(readText(tree, file)) {
			if !strings.Contains(line, "import") { // The pattern is slow to say so.
				continue
			}
			if m := importsModule.FindStringSubmatch(line); m != nil {
				imported[canonical(m[1])] = true
			}
		}
	}
	return imported
}
