package check

import (
	"context"
	"io/fs"

	"autonom/evidence"
	"autonom/evidence/deps"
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
}
