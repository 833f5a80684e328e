package golang

import (
	"io"
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// shim stands in for the go command, so that "go test" reports single tests
// and ignores cached results however deep in a script or Makefile it is called.
// Telemetry is off, since in a new HOME it would set itself up for every command.
const shim = `#!/bin/sh
PATH=$(printf %s "$PATH" | sed "s|${0%/go}:||g")
{ mkdir -p "$HOME/.config/go/telemetry" && echo off >"$HOME/.config/go/telemetry/mode"; } 2>/dev/null
[ -z "$AUTONOM_GO_LENT" ] || cp -n "$AUTONOM_GO_LENT"/go.* "$AUTONOM_GO_ROOT"
case $1 in -C) cd "$2" && shift 2 || exit ;; -C=*) cd "${1#-C=}" && shift || exit ;; esac
[ "$1" = test ] || exec go "$@"
shift
case $1 in -C) cd "$2" && shift 2 || exit ;; -C=*) cd "${1#-C=}" && shift || exit ;; esac
for arg; do case $arg in -c | -list | -list=*) exec go test "$@" ;; esac; done
exec go test -json -count=1 $AUTONOM_GO_RACE ${AUTONOM_GO_RUN:+"-run=$AUTONOM_GO_RUN"} ${AUTONOM_GO_SKIP:+"-skip=$AUTONOM_GO_SKIP"} "$@"
`

// maxPattern bounds a pattern of test names, which has to fit in one argument.
const maxPattern = 64 << 10

var plainImportPath = lazy.Compile(`^\w[\w./~+-]*$`)

// watch reads "go test" wherever the command calls it. Where it is the whole
// command, it is also narrowed to packages, challenged and measured.
func (g *Go) watch(inv *check.Invocation, mods []module) func(*report.Result) {
	reader := report.NewGoTest(inv.Stdout, inv.Place, func(pkg string) string { return packageDir(mods, pkg) })
	inv.Stdout, inv.Stderr, inv.Files["bin/go"] = reader, io.MultiWriter(inv.Stderr, &reader.Stderr), shim
	if mods[0].lent != "" {
		inv.Env = append(inv.Env, g.lentEnv(mods[0])...)
	}

	inv.Env = append(inv.Env, "GOTESTSUM_FORMAT=standard-json") // else gotestsum keeps the events to itself

	if inv.Select.Races {
		inv.Env = append(inv.Env, "AUTONOM_GO_RACE=-race")
	}

	only := inv.Select.Only
	var finishers []func(*report.Result)
	cmd, whole := parseTestCommand(inv.Shell)
	if whole {
		cmd.narrow(only)
		if c := g.plant(inv, cmd, mods); c != nil {
			finishers = append(finishers, c.finish)
			if len(only) > 0 {
				only = append(slices.Clip(only), report.ID{Name: c.name})
			}
		}
		finishers = append(finishers, g.cover(inv, cmd, mods))
	}
	inv.Env = append(inv.Env, "GOPROXY=off", "AUTONOM_GO_RUN="+pattern(only), "AUTONOM_GO_SKIP="+pattern(inv.Select.Skip))
	if whole {
		inv.Shell = cmd.String()
	}
	return func(res *report.Result) {
		for _, finish := range finishers {
			finish(res)
		}
		tests := reader.Report()
		if tests == nil {
			return
		}
		res.Add(tests)
		res.Selective, res.Apart = true, apart(inv, mods, tests)
		res.Spoiled = whole && cmd.has("coverpkg") && len(inv.Select.Cover) > 0 && mayOweToMeasuring(tests)
		if res.Coverage == nil && len(tests.Tests) > 0 {
			res.Unmeasured = append(res.Unmeasured, measurable(inv, mods)...)
		}
	}
}

// pattern matches the top-level tests behind ids. It is empty, which narrows
// nothing, if one of them stands for a whole package.
func pattern(ids []report.ID) string {
	var names []string
	for _, id := range ids {
		top, _, _ := strings.Cut(id.Name, "/")
		names = append(names, regexp.QuoteMeta(top))
	}
	slices.Sort(names)
	joined := strings.Join(slices.Compact(names), "|")
	if len(names) == 0 || names[0] == "" || len(joined) > maxPattern {
		return ""
	}
	return "^(" + joined + ")$"
}

// A testCommand is a check that is one call of "go test".
type testCommand struct {
	env  []string
	args []string // after "go test"
}

func parseTestCommand(shell string) (*testCommand, bool) {
	env, argv, ok := check.Plain(shell)
	if !ok || len(argv) < 2 || argv[0] != "go" || argv[1] != "test" || strings.ContainsAny(shell, "*?[") {
		return nil, false
	}
	cmd := &testCommand{env: env, args: argv[2:]}
	return cmd, !cmd.has("C", "c", "args", "list", "exec") &&
		!slices.ContainsFunc(env, func(v string) bool { return strings.HasPrefix(v, "GOFLAGS=") }) &&
		!slices.ContainsFunc(cmd.args, func(arg string) bool { return strings.HasSuffix(arg, ".go") })
}

// has reports whether one of the flags is given.
func (c *testCommand) has(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimLeft(arg, "-"), "test."), "=")
		return isFlag(arg) && slices.Contains(flags, name)
	})
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }

func (c *testCommand) add(flags ...string) { c.args = append(flags, c.args...) }

// narrow replaces "./..." by the packages of ids.
func (c *testCommand) narrow(ids []report.ID) {
	var packages []string
	for _, id := range ids {
		packages = append(packages, id.Suite)
		if !plainImportPath.MatchString(id.Suite) {
			return
		}
	}
	slices.Sort(packages)
	if i := slices.Index(c.args, "./..."); i >= 0 && len(packages) > 0 && (i == 0 || c.args[i-1] != "-coverpkg") {
		c.args = slices.Replace(c.args, i, i+1, slices.Compact(packages)...)
	}
}

func (c *testCommand) String() string {
	return "exec env " + check.Quote(slices.Concat(c.env, []string{"go", "test"}, c.args)...)
}
