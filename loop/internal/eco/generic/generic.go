// Package generic reads the results of any runner that writes TAP or JUnit XML, and those of "cargo test".
//
// It cannot narrow a run to some tests, nor challenge a report.
package generic

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
)

// Generic is the ecosystem of last resort. It must come after the others.
type Generic struct{ Pins *pin.Chooser }

// Detect finds nothing, since only Guess knows what the others have found.
func (Generic) Detect(*git.Tree) ([]config.Check, []string) { return nil, nil }

// Install has no dependency to download.
func (g Generic) Install(ctx context.Context, want check.Want) (check.Installed, error) {
	enter, err := g.withCcache(ctx, want)
	return check.Installed{Enter: enter, Watch: watch, Prune: prune}, err
}

// watch reads a report if no other ecosystem gave one: from the files that the
// command wrote or, failing that, from its standard output.
func watch(inv *check.Invocation) func(*report.Result) {
	junit, tap := report.NewJUnit(inv.Place), report.NewTAP(inv.Place)
	cargo := watchCargo(inv)
	inv.Stdout, inv.Stderr = io.MultiWriter(inv.Stdout, junit, tap), io.MultiWriter(inv.Stderr, &tap.Errors)
	files := watchFiles(inv.Workspace, inv)
	return func(res *report.Result) {
		if res.Report != nil {
			return
		}
		tests, err := files.read(res.Exit)
		if tests == nil {
			tests = junit.Report(res.Exit)
			if fault := junit.Err(); fault != nil {
				err = fmt.Errorf("its standard output: %w", fault)
			}
		}
		ofCargo := cargo.Report()
		res.Report, res.Persistent = cmp.Or(tests, ofCargo, tap.Report()), tests == nil && ofCargo != nil
		if res.Exit != 0 {
			res.Diagnostics = append(res.Diagnostics, compileErrors(inv.Place, res.Log)...)
		}
		switch {
		case res.Cut != "": // that is why the report is broken
		case err != nil:
			res.Unread, res.Cut = true, "left a JUnit report that cannot be read: "+err.Error()
		case res.Report == nil && res.Exit == 0 && inv.Check.JUnit != "":
			res.Unread, res.Cut = true, fmt.Sprintf("wrote no file that matches its `junit` pattern `%s`", inv.Check.JUnit)
		case res.Report == nil && res.Exit == 0:
			res.Unmet = admittedFailures(res.Log)
		}
	}
}
