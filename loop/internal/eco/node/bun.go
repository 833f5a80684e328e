package node

import (
	"cmp"
	"io"
	"path"

	"github.com/Masterminds/semver/v3"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	bunReports = "bun" // a directory under workspace.Out
	// bunShim has each "bun test" run once, and write a JUnit report of its own.
	bunShim = `#!/bin/sh
bun=$(PATH=$(printf %s "$PATH" | sed "s|${0%/bun}:||g") command -v bun) || exit 127
[ "$1" = test ] && [ -n "$AUTONOM_BUN" ] || exec "$bun" "$@"
shift
for arg; do shift; [ "$arg" = --watch ] || set -- "$@" "$arg"; done
mkdir -p "$AUTONOM_BUN" && report=$AUTONOM_BUN/$$.xml && unset AUTONOM_BUN
exec "$bun" test --reporter=junit --reporter-outfile="$report" "$@"
`
)

const binaryLockfile = "bun.lockb"

// firstWithText is the first release of Bun that can write a binary lockfile as text.
var firstWithText = semver.New(1, 2, 0, "", "")

// throughText has an install command turn a binary lockfile into text first, and drop the packages' addresses from that.
// They would lead past the proxy. The versions and hashes stay.
func throughText(command string) string {
	const dropAddresses = `sed -E 's|"https?://[^"]*/-/[^"]*", \{|"", {|' bun.lock >bun.new && mv bun.new bun.lock`
	return "{ " + command + " --save-text-lockfile --lockfile-only && " + dropAddresses + " && " + command + "; }"
}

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
