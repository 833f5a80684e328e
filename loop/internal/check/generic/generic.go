// Package generic reads the results of any runner that writes TAP or JUnit XML.
package generic

import (
	"context"

	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// Generic is the ecosystem of last resort.
type Generic struct{ ws *workspace.Workspace }

// New returns the ecosystem.
func New(ws *workspace.Workspace) *Generic { return &Generic{ws} }

// Detect finds nothing: these checks come from the config.
func (*Generic) Detect(*git.Tree) ([]config.Check, []string) { return nil, nil }

// Fetch has nothing to download.
func (*Generic) Fetch(context.Context, *git.Tree) (check.Fetched, error) { return check.Fetched{}, nil }

// Watch reads a report if no other ecosystem gave one.
func (*Generic) Watch(*check.Invocation) func(*check.Result) { return nil }
