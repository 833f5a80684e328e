package node

import (
	"cmp"
	"io"
	"path"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	bunReports = "bun" // a directory under workspace.Out
	// bunShim has each "bun test" write a JUnit report of its own.
	bunShim = `#!/bin/sh
bun=$(PATH=$(printf %s "$PATH" | sed "s|${0%/bun}:||g") command -v bun) || exit 127
[ "$1" = test ] && [ -n "$AUTONOM_BUN" ] || exec "$bun" "$@"
shift
mkdir -p "$AUTONOM_BUN" && report=$AUTONOM_BUN/$$.xml && unset AUTONOM_BUN
exec "$bun" test --reporter=junit --reporter-outfile="$report" "$@"
`
)

// watchBun reads Bun's own test runner, which loads none of our scripts.
func watchBun(inv *check.Invocation) func(*report.Result) {
	inv.Files["bin/bun"] = bunShim
	inv.Env = append(inv.Env, "AUTONOM_BUN="+path.Join(workspace.Out, bunReports))
	return func(res *report.Result) {
		junit := report.NewJUnit(inv.Place)
		for _, name := range inv.Workspace.NamesOut(bunReports, maxOpen) {
			err := inv.Workspace.ReadOut(path.Join(bunReports, name), maxEvents, func(r io.Reader) error { return junit.ReadFile(r, report.Source{}) })
			if err != nil {
				res.Cut = cmp.Or(res.Cut, "left a report of Bun that cannot be read: "+err.Error())
			}
		}
		if tests := junit.Report(res.Exit); tests != nil {
			res.Add(tests)
			res.Unmeasured = append(res.Unmeasured, inv.Select.Cover...)
		}
	}
}
