package check

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/forge"
	"autonom/loop/git"
)

// An Inspector is an Ecosystem that can move a dependency and look inside it.
// None of the dependency's code runs in the fetch stage or on the host.
type Inspector interface {
	// Apply gives the edits that move a dependency of tree, which is loaded, to
	// version. It gives none if tree does not depend on name in this ecosystem.
	Apply(ctx context.Context, tree *git.Tree, name, version string) ([]git.Edit, error)
	// Inspect describes the changes that belong to this ecosystem, and passes over the others.
	Inspect(ctx context.Context, in Inspection) ([]Inspected, error)
}

// An Inspection is a bump to look into.
type Inspection struct {
	Base, Head *git.Tree
	Changes    []deps.Change
	// Load checks out one of the two trees, with its dependencies.
	Load func(context.Context, *git.Tree) error
	// Envs gives what is installed for the two trees.
	Envs func(context.Context) (base, head *Env, err error)
	// Forge is nil if none may be asked.
	Forge forge.Forge
}

// Inspected is a Member, and what is needed to fill in its Licence and Notes.
type Inspected struct {
	evidence.Member
	// Old and New are the two versions' files, or nil. They stay readable until the Workspace is closed.
	Old, New fs.FS
	// Published lists the versions that the registry knows, in any order.
	Published []string
	// Symbols names every symbol of it that the repository uses, changed or not.
	Symbols []string
	// Serves tells whether a check uses a member that is a Tool. Without it, none does.
	Serves func(config.Check) bool
	// Checks are further commands of the repository's CI that use it. They run where checks are detected.
	Checks []config.Check
}

var commandWord = lazy.Compile(`[\w@][\w@./:-]*`)

// Words lists the words of a command, and of the shell scripts and the targets of a Makefile that it calls in dir.
func Words(tree fs.FS, dir, command string) []string {
	words := commandWord.FindAllString(strings.Join(append(stepsOf(tree, dir, command), command), "\n"), -1)
	if !slices.Contains(words, "make") {
		return words
	}
	makefile, _ := fs.ReadFile(tree, path.Join(dir, "Makefile")) // without one, the check fails
	rules := makeRule.FindAllStringSubmatch(string(makefile), -1)
	if len(rules) > 0 && strings.TrimSpace(command) == "make" {
		words = append(words, rules[0][1])
	}
	for i := 0; i < len(words); i++ {
		for _, rule := range rules {
			if rule[1] == words[i] && !slices.Contains(words[:i], words[i]) {
				words = append(words, commandWord.FindAllString(rule[2], -1)...)
			}
		}
	}
	return words
}

// Calls reports whether a check names one of the programs.
func Calls(tree fs.FS, c config.Check, programs ...string) bool {
	return slices.ContainsFunc(Words(tree, c.Dir, c.Run), func(word string) bool {
		return slices.Contains(programs, word) || slices.Contains(programs, path.Base(word))
	})
}
