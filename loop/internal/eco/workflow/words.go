package workflow

// This file tells which workflows run a program or read a file.

import (
	"io/fs"
	"maps"
	"slices"

	"autonom/evidence"
	"autonom/evidence/bump/action"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// Words holds, for each workflow and each service that counts as one, the words of what it runs.
type Words map[string][]string

var (
	shellComment = lazy.Compile(`(?m)(^|\s)#.*`)
	// skipsHooks matches the setting by which pre-commit.ci leaves some out.
	skipsHooks = lazy.Compile(`\bskip:`)
)

// Steps lists the uses in all of a tree's workflows and actions. A file that is no valid YAML has none.
func Steps(tree *git.Tree) (all []action.Step) {
	for _, file := range definitions(tree) {
		steps, _ := action.Steps(tree, file)
		all = append(all, steps...)
	}
	return all
}

// Runs gives, for each workflow, the steps that it runs on a pull request: its own, and those of the repository's actions and workflows that it calls.
func Runs(tree *git.Tree) map[string][]action.Run {
	all, steps := map[string][]action.Run{}, Steps(tree)
	for _, file := range definitions(tree) {
		runs := action.Runs(tree, file)
		for _, workflow := range action.Workflows(file, steps) {
			all[workflow] = append(all[workflow], runs...)
		}
	}
	return all
}

func definitions(tree *git.Tree) []string {
	return slices.DeleteFunc(slices.Clone(tree.Paths()), func(file string) bool { return deps.EcosystemOf(file) != "actions" })
}

// ReadWords follows the repository's own actions, workflows, shell scripts and Makefile.
func ReadWords(tree *git.Tree) Words {
	all, steps := Words{}, Steps(tree)
	for _, file := range definitions(tree) {
		words := check.Words(tree, ".", shellComment.ReplaceAllString(action.Commands(tree, file), ""))
		for _, workflow := range action.Workflows(file, steps) {
			all[workflow] = append(all[workflow], words...)
		}
	}
	// A service has its own name as a word, and not that of its program, whose version it may choose for itself.
	for _, file := range tree.Named(".readthedocs.yaml", ".readthedocs.yml") {
		all[evidence.ReadTheDocs] = append(check.Words(tree, ".", action.Commands(tree, file)), evidence.ReadTheDocs)
	}
	hooks, err := fs.ReadFile(tree, ".pre-commit-config.yaml")
	if err == nil && !skipsHooks.Match(hooks) {
		all[evidence.PreCommitCI] = []string{evidence.PreCommitCI}
	}
	return all
}

// Naming lists the workflows that have, for each of the patterns, a word that it matches.
func (w Words) Naming(patterns ...Pattern) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w)), func(workflow string) bool {
		return slices.ContainsFunc(patterns, func(p Pattern) bool { return !slices.ContainsFunc(w[workflow], p.MatchString) })
	})
}

// A Pattern is a regular expression.
type Pattern interface{ MatchString(text string) bool }
