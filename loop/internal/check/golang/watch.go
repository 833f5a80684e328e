package golang

import (
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// shim stands in for the go command, so that "go test" reports single tests
// and ignores cached results however deep in a script or Makefile it is called.
const shim = `#!/bin/sh
PATH=$(printf %s "$PATH" | sed "s|${0%/go}:||g")
case $1 in -C) cd "$2" && shift 2 || exit ;; -C=*) cd "${1#-C=}" && shift || exit ;; esac
[ "$1" = test ] || exec go "$@"
shift
case $1 in -C) cd "$2" && shift 2 || exit ;; -C=*) cd "${1#-C=}" && shift || exit ;; esac
for arg; do case $arg in -c | -list | -list=*) exec go test "$@" ;; esac; done
exec go test -json -count=1 ${AUTONOM_GO_RUN:+"-run=$AUTONOM_GO_RUN"} ${AUTONOM_GO_SKIP:+"-skip=$AUTONOM_GO_SKIP"} "$@"
`

// maxPattern bounds a pattern of test names, which has to fit in one argument.
const maxPattern = 64 << 10

// wholeModule matches a lone "go test" of all packages.
var wholeModule = regexp.MustCompile(`^(go test(?: [\w=.,/-]+)*?) \./\.\.\.((?: [\w=.,/-]+)*)$`)

var plainImportPath = regexp.MustCompile(`^\w[\w./~+-]*$`)

// Watch reads "go test" wherever the command calls it.
func (g *Go) Watch(inv *check.Invocation) func(*check.Result) {
	if g.host == nil {
		return nil
	}
	inv.Files["bin/go"] = shim
	inv.Env = append(inv.Env, "GOPROXY=off", "AUTONOM_GO_RUN="+pattern(inv.Select.Only), "AUTONOM_GO_SKIP="+pattern(inv.Select.Skip))

	var packages []string
	for _, id := range inv.Select.Only {
		packages = append(packages, id.Suite)
	}
	slices.Sort(packages)
	odd := slices.ContainsFunc(packages, func(p string) bool { return !plainImportPath.MatchString(p) })
	if m := wholeModule.FindStringSubmatch(inv.Shell); m != nil && len(packages) > 0 && !odd {
		inv.Shell = m[1] + " " + strings.Join(slices.Compact(packages), " ") + m[2]
	}

	mods := modules(inv.Tree)
	reader := report.NewGoTest(inv.Stdout, inv.Place, func(pkg string) string { return packageDir(mods, pkg) })
	inv.Stdout = reader
	return func(res *check.Result) { res.Add(reader.Report()) }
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
