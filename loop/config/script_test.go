package config

import (
	"os/exec"
	"testing"
)

func TestASingleCommandIsLeftAlone(t *testing.T) {
	for _, shell := range []string{
		"go test ./...", "cd web && npm test", "go test \\\n  ./...", `python -c 'a; b'`, "# unit\npytest -q # fast",
		"./tool --help | grep -q addr", "go test $(go list ./... | tail -n 2; true)", "(cd a && make) || true",
	} {
		if got := Script(shell); got != shell {
			t.Errorf("%q became %q", shell, got)
		}
	}
}

func TestEveryCommandOfAScriptCounts(t *testing.T) {
	for shell, want := range map[string]int{
		"true\ntrue":                           0,
		"sh -c 'exit 3'\ntrue":                 3,
		"false; true":                          1,
		"false || true\ntrue":                  0,
		"false && true\ntrue":                  1,
		"test -f none && test -d .\ntrue":      1,
		"! true # negated\ntrue":               1,
		"! false\ntrue":                        0,
		"! cat <<E\nx\nE\ntrue":                1,
		"(false; true)":                        1,
		"for c in false true; do $c; done":     1,
		"[ -f none ] && . ./none\ntrue":        0,
		"false && exit 1\ntrue":                0,
		"set +e\nfalse\nfalse && true\ntrue":   0,
		"sh -c 'exit 2'; test $? -eq 2":        0,
		"# why\nfalse\ncode=$?\n[ $code = 1 ]": 0,
		"false\nfalse\ntest $? -eq 1":          1,
		"true\ntest $? -eq 2\ntrue":            1,
		"false; echo $?":                       1,
		"if [[ a == a ]]; then exit 5; fi":     5,
		"set -euo pipefail\nfalse | sort":      1,
		"set -euo pipefail\ntrue | sort":       0,
		"false &\ntrue":                        0,
		"sh -c 'exit 4' 2>&1 | tee log":        4,
		"echo 'it'\\''s' | tee log\ntrue":      0,
		"false | tail -n 5\ntrue":              1,
		"{ echo usage; false; } | grep usage":  0,
		"false\nif then":                       1,
	} {
		cmd := exec.Command("sh", "-c", Script(shell))
		cmd.Dir = t.TempDir()
		out, _ := cmd.CombinedOutput()
		if got := cmd.ProcessState.ExitCode(); got != want {
			t.Errorf("%q exits %d, want %d: %s", Script(shell), got, want, out)
		}
	}
}
