package toolchain

import (
	"strings"
	"testing"
)

func TestProgramsAreThoseThatTheShellWouldCall(t *testing.T) {
	for shell, want := range map[string]string{
		`go vet ./... && go test ./... | tee log; cd web || exit`:          "go tee",
		`A=1 env -u B C={x} D=$E timeout -s KILL 5m nice -n 1 "pytest" -q`: "env timeout nice pytest",
		`time exec 'no'de x.js`:                                 "node",
		`test -z "$(gofmt -l .)"`:                               "gofmt",
		`bash -ec "ruff check $DIR; \mypy"`:                     "bash ruff mypy",
		`f() { cargo test; }; if [ -e x ]; then f; fi`:          "cargo",
		`find . -exec shellcheck {} + | xargs -I {} jq . {}`:    "find shellcheck xargs jq",
		`$CC x.c; ./run.sh; /opt/a/b; ~/c; echo {1..999999999}`: "./run.sh /opt/a/b",
		"cat <<END\nrm x\nEND\n# make":                          "cat",
		`timeout -s`:                                            "timeout",
		`go test "`:                                             "",
	} {
		if got := strings.Join(Programs(shell), " "); got != want {
			t.Errorf("%s\ncalls %q, want %q", shell, got, want)
		}
	}
}

func TestFilesAreExistingRegularFilesNamedInFull(t *testing.T) {
	home := newHome(t, map[string]string{"a b": "", "c": "", "d": "", "e": "", "f": "", "log": ""})
	got := Files(strings.ReplaceAll(`X=@/c sh "@/a b" --config=@/d @ @/none /dev/null /proc/self/environ shell.go <@/e >@/log; sh -c '. @/f'`, "@", home))
	expectSame(t, got, home+"/a b", home+"/c", home+"/d", home+"/e", home+"/f")
}
