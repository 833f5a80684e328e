// Package generic reads the results of any runner that writes TAP or JUnit XML.
//
// It cannot narrow a run to some tests, nor challenge a report.
package generic

import (
	"context"
	"io"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// Generic is the ecosystem of last resort.
type Generic struct{ ws *workspace.Workspace }

// New returns the ecosystem. It must come after the others.
func New(ws *workspace.Workspace) *Generic { return &Generic{ws} }

// Detect finds nothing: these checks come from the config.
func (*Generic) Detect(*git.Tree) ([]config.Check, []string) { return nil, nil }

// Fetch has nothing to download.
func (*Generic) Fetch(context.Context, *git.Tree) (check.Fetched, error) { return check.Fetched{}, nil }

// Watch reads a report if no other ecosystem gave one: from the files that the
// command wrote or, failing that, from its standard output.
func (g *Generic) Watch(inv *check.Invocation) func(*report.Result) {
	junit, tap := report.NewJUnit(inv.Place), report.NewTAP(inv.Place)
	inv.Stdout, inv.Stderr = io.MultiWriter(inv.Stdout, junit, tap), io.MultiWriter(inv.Stderr, &tap.Errors)
	files := watchFiles(g.ws, inv)
	return func(res *report.Result) {
		if res.Report != nil {
			return
		}
		if err := files.read(res); err != nil {
			res.Cut = "left a JUnit report that cannot be read: " + err.Error()
		}
		for _, fromOutput := range []func() *report.Report{junit.Report, tap.Report} {
			if res.Report == nil {
				res.Report = fromOutput()
			}
		}
	}
}
