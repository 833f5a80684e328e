package golang

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// keeper runs a test binary for the go command. First it keeps the binary in the commit's
// build cache, with a script that runs it again in the same way, unless that needs the go command's own files.
const keeper = `#!/bin/sh
kept=$AUTONOM_GO_KEPT binary=$1
unset AUTONOM_GO_KEPT
shift
quote() { for word; do printf " '%s'" "$word"; done; }
case "$* $PWD $PATH $kept" in *"'"* | *"${binary%/*/*}"*) exec "$binary" "$@" ;; esac
{
	mkdir -p "$kept" && cp -- "$binary" "$kept" && {
		printf cd && quote "$PWD"
		printf ' && exec env' && quote "PATH=$PATH" "$kept/${binary##*/}" "$@"
	} >"$kept/new" && mv -- "$kept/new" "$kept/again"
} 2>/dev/null
exec "$binary" "$@"
`

// restarter runs the script $1 for the package $3, and ends its output as the go command would.
// test2json, which is $2, must not be its parent: that would leave interrupts ignored in all that a test starts.
const restarter = `exec 3>&1
failed=$({
	{ sh "$1" </dev/null 2>&1 3>&- 4>&- || { printf '\026FAIL\t%s\n' "$3"; echo 1 >&4; }; } | "$2" -t -p "$3" >&3
} 4>&1)
exit "${failed:-0}"
`

// keepTest2JSON leaves in the standard library's cache the tool that turns a test binary's output into events.
const keepTest2JSON = `{ cp "$(go tool -n test2json)" "$GOCACHE/../test2json" || :; }`

// needsGo matches a setting with which the go command may start test binaries through another program, or its shim lends a go.mod.
var needsGo = regexp.MustCompile(`^GO(OS|ARCH)=|^GOFLAGS=.*-exec|^AUTONOM_GO_LENT=`)

// rerunnable gives the shell command of inv, which cmd stands for. If that runs tests of one package, and has
// done so on this tree before, it starts their binary itself: loading and linking are most of a rerun's time.
func (g *Go) rerunnable(inv *check.Invocation, cmd *testCommand) string {
	only := inv.Select.Only
	if len(only) == 0 || slices.ContainsFunc(only, func(id report.ID) bool { return id.Suite != only[0].Suite }) ||
		!cmd.testsOnly(only[0].Suite) || slices.ContainsFunc(slices.Concat(inv.Env, cmd.env), needsGo.MatchString) {
		return cmd.String()
	}
	cache := g.ws.Seen(workspace.Cache)
	kept := cache + "/go-kept/" + workspace.Key(inv.Tree.ID, inv.Dir, cmd.String(), fmt.Sprint(inv.Env), inv.Select.Canary)
	again := check.Quote(slices.Concat(cmd.env, []string{"sh", g.ws.Seen(workspace.In + "/go/restarter"), kept + "/again", cache + "/test2json", only[0].Suite})...)
	inv.Files["go/keeper"], inv.Files["go/restarter"] = keeper, restarter
	cmd.add(`-exec="` + g.ws.Seen(workspace.In+"/go/keeper") + `"`)
	cmd.env = append(cmd.env, "AUTONOM_GO_KEPT="+kept)
	return fmt.Sprintf("if [ -f %s ] && [ -x %s ]; then exec env %s; fi\n%s", check.Quote(kept+"/again"), check.Quote(cache+"/test2json"), again, cmd)
}

// testsOnly reports whether a command that has reported suite can test no other package.
func (c *testCommand) testsOnly(suite string) bool {
	named := slices.DeleteFunc(slices.Clone(c.args), isFlag)
	return len(named) == 0 || len(named) == 1 && (named[0] == suite || strings.HasPrefix(named[0], ".") && !strings.Contains(named[0], "..."))
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }
