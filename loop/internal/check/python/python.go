// Package python is the Python ecosystem: pip, pytest, ruff and mypy.
package python

import (
	"context"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// Python is the Python ecosystem of one run.
type Python struct {
	ws    *workspace.Workspace
	local bool
}

// New returns the ecosystem.
func New(ws *workspace.Workspace, local bool) *Python { return &Python{ws: ws, local: local} }

// Detect lists the checks that tree has by convention.
func (p *Python) Detect(*git.Tree) ([]config.Check, []string) { return nil, nil }

// Fetch downloads what tree depends on.
func (p *Python) Fetch(context.Context, *git.Tree) (check.Fetched, error) {
	return check.Fetched{}, nil
}

// Watch reads pytest wherever the command calls it.
func (p *Python) Watch(*check.Invocation) func(*check.Result) { return nil }
