package generic

import (
	"cmp"
	"io"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// cargoShim stands in for cargo, so that "cargo test" runs every target, and names each in the stream that has its results.
// A run of single tests leaves out the doctests and the examples, unless the command chooses its own targets.
const cargoShim = `#!/bin/sh
PATH=$(printf %s "$PATH" | sed "s|${0%/cargo}:||g")
toolchain=
case $1 in +*) toolchain=$1 && shift ;; esac
[ "$1" = test ] || exec cargo $toolchain "$@"
shift
case " $* " in *" --no-fail-fast "*) ;; *) set -- --no-fail-fast "$@" ;; esac
[ -z "$AUTONOM_CARGO_ONLY" ] || case " $* " in
*" -- "*) ;;
*" --doc "* | *" --lib "* | *" --bin"* | *" --test"* | *" --example"* | *" --bench"* | *" --all-targets "*) set -- "$@" -- --exact $AUTONOM_CARGO_ONLY ;;
*) set -- "$@" --tests -- --exact $AUTONOM_CARGO_ONLY ;;
esac
unset AUTONOM_CARGO_ONLY
exec cargo $toolchain test "$@" 2>&1
`

// watchCargo reads "cargo test" wherever the command calls it.
func watchCargo(inv *check.Invocation) *report.Cargo {
	manifests := inv.Tree.Named("Cargo.toml")
	targets := &cargoTargets{tree: inv.Tree, manifests: manifests, seen: map[string]bool{}}
	cargo := report.NewCargo(inv.Place, func(file, crate string) string {
		return cmp.Or(targets.next(file, crate), inv.Place.Rel(file))
	})
	if len(manifests) > 0 {
		inv.Stdout, inv.Files["bin/cargo"] = io.MultiWriter(inv.Stdout, cargo), cargoShim
		inv.Env = append(inv.Env, "AUTONOM_CARGO_ONLY="+cargoFilter(inv.Select.Only))
	}
	return cargo
}

var testPath = lazy.Compile(`^\w[\w:]*$`)

// cargoFilter names the tests to run. It is empty, and all run, if there are many or one is a doctest or a whole target.
func cargoFilter(tests []report.ID) string {
	var names []string
	for _, id := range tests {
		if !testPath.MatchString(id.Name) || id.Name == "doctest" || len(tests) > 100 {
			return ""
		}
		names = append(names, id.Name)
	}
	if len(names) > 0 { // Each is then named before it runs, so that a crash is known to be its own.
		names = append(names, "--test-threads=1")
	}
	return strings.Join(names, " ")
}
