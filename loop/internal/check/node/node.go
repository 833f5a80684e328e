// Package node is the JavaScript and TypeScript ecosystem: npm, the test
// runners node --test, Jest, Vitest and Mocha, tsc and ESLint.
package node

import (
	"context"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// Node is the JavaScript ecosystem of one run.
type Node struct {
	ws    *workspace.Workspace
	local bool
}

// New returns the ecosystem.
func New(ws *workspace.Workspace, local bool) *Node { return &Node{ws: ws, local: local} }

// Detect finds no checks yet.
func (n *Node) Detect(*git.Tree) (checks []config.Check, gaps []string) { return nil, nil }

// Fetch downloads nothing yet.
func (n *Node) Fetch(context.Context, *git.Tree) (check.Fetched, error) { return check.Fetched{}, nil }

// Watch reads nothing yet.
func (n *Node) Watch(*check.Invocation) func(*check.Result) { return nil }
