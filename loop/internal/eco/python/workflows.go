package python

// This file finds the workflows that test a package which no check here runs, such as one that builds the documentation.

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// toxEnvironment matches the heading of a section of tox.ini or tox.toml, or of tox's in pyproject.toml, and has the environment's name.
var toxEnvironment = lazy.Compile(`^(?:testenv:?|(?:tool\.tox\.)?(?:env\.|env_run_base))"?([\w.-]*)"?\]`)

// workflowWords adds to each workflow the environments of tox that it names, and the lists of requirements that its own include.
func workflowWords(tree *git.Tree) workflow.Words {
	all := workflow.ReadWords(tree)
	settings := "\n" + readText(tree, "tox.ini") + "\n" + readText(tree, "tox.toml") + "\n" + readText(tree, "pyproject.toml")
	for file, own := range all {
		words := slices.Clone(own)
		for section := range strings.SplitSeq(settings, "\n[") {
			m := toxEnvironment.FindStringSubmatch(section)
			if m != nil && slices.Contains(own, "tox") && (m[1] == "" || slices.Contains(own, m[1])) {
				// A space sets the file apart from an option or a directory that is joined to it.
				section = strings.NewReplacer(" -r", " -r ", "}/", "} ").Replace(section[len(m[0]):])
				words = append(words, check.Words(tree, ".", section)...)
			}
		}
		all[file] = withIncluded(tree, words)
	}
	return all
}

func withIncluded(tree *git.Tree, words []string) []string {
	for i := 0; i < len(words); i++ {
		if !isList(words[i]) {
			continue
		}
		for line := range strings.Lines(readText(tree, words[i])) {
			m := fileOption.FindStringSubmatch(line)
			if m == nil || !strings.HasPrefix(line, "-") {
				continue
			}
			if included := path.Join(path.Dir(words[i]), m[1]); !slices.Contains(words, included) {
				words = append(words, included)
			}
		}
	}
	return words
}

// isList reports whether a file is a list of requirements, which is installed only where it is named.
func isList(file string) bool {
	return deps.EcosystemOf(file) == "python" && (path.Ext(file) == ".txt" || path.Ext(file) == ".in")
}

// workflowsOf lists those that install a file in which a package moves, and run one of its programs if those are known.
// A project's own manifest or lockfile may be installed in part, so there the workflow has to call the package.
func workflowsOf(words workflow.Words, changes []deps.Change, name string, programs []string) (workflows []string) {
	called := `^` + regexp.QuoteMeta(name) + `$`
	for _, program := range programs {
		called += `|^` + regexp.QuoteMeta(program) + `$`
	}
	for _, c := range changes {
		if c.Ecosystem != "python" || c.Name != name {
			continue
		}
		var needed []workflow.Pattern
		if isList(c.File) {
			needed = append(needed, regexp.MustCompile(`^`+regexp.QuoteMeta(c.File)+`$`))
		}
		if !isList(c.File) || len(programs) > 0 {
			needed = append(needed, regexp.MustCompile(called))
		}
		workflows = append(workflows, words.Naming(needed...)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(workflows)))
}

var (
	forDocs    = lazy.Compile(`^(docs?|documentation)$`)
	buildsDocs = lazy.Compile(`^(sphinx(-build)?|mkdocs|` + evidence.ReadTheDocs + `)$`)
)

// docsWorkflows lists those that build the documentation, if a package is in the project's extra or group for that.
func docsWorkflows(words workflow.Words, m *manifest, name string) []string {
	if m == nil {
		return nil
	}
	var lines []string
	for group, listed := range m.pyproject.Project.Extras {
		if forDocs.MatchString(group) {
			lines = append(lines, listed...)
		}
	}
	for group, listed := range m.pyproject.Groups {
		for _, entry := range listed {
			if line, ok := entry.(string); ok && forDocs.MatchString(group) {
				lines = append(lines, line)
			}
		}
	}
	for group, listed := range m.pyproject.Tool.Poetry.Group {
		if forDocs.MatchString(group) {
			lines = slices.AppendSeq(lines, maps.Keys(listed.Dependencies))
		}
	}
	if !slices.ContainsFunc(lines, func(line string) bool { return normalName(leadingName.FindString(line)) == name }) {
		return nil
	}
	return words.Naming(forDocs, buildsDocs)
}
