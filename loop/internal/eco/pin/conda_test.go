package pin_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	m.Run()
}

// micromamba stands in for conda-forge. Like the real one, it writes the prefix into what it installs.
const micromamba = `#!/bin/sh
[ "$1" != config ] || exec echo '{"channel_alias": "http://127.0.0.1:1"}'
for word; do
	case $last in --prefix) prefix=$word ;; --relocate-prefix) written=$word ;; esac
	last=$word
done
mkdir -p "$prefix/bin" && cd "$prefix/bin"
printf '#!/bin/sh\necho 9.1.0\n# %s\n# %s\n' "$last" "${written:-$prefix}" >snake && chmod +x snake
`

// Python finds its time zones and certificates by the prefix that was written into it.
func TestAFetchedToolchainKnowsWhereItEndsUp(t *testing.T) {
	programs := t.TempDir()
	checktest.Files{"bin/micromamba": micromamba}.Write(t, programs)
	t.Setenv("PATH", filepath.Join(programs, "bin")+":"+os.Getenv("PATH"))
	t.Setenv("AUTONOM_CACHE_DIR", "")
	repo := checktest.NewRepo(t, checktest.Files{"a": ""})
	pins := pin.New(repo.Workspace(sandbox.Options{}))

	tool := pin.Tool{Name: "Snake", Program: "snake", Fetch: pins.Conda("snake"), Bin: "prefix/bin"}
	chosen, err := pins.Choose(t.Context(), tool, pin.Need{Versions: ">=9 <10"})
	if err != nil {
		t.Fatalf("%#v", err)
	}
	text, _ := os.ReadFile(chosen.File)
	want := "# snake >=9,<10\n# " + strings.TrimSuffix(chosen.File, "/bin/snake") + "\n"
	if chosen.String() != "Snake 9.1.0" || !strings.HasSuffix(string(text), want) {
		t.Errorf("got %s with\n%s\nwant\n%s", chosen, text, want)
	}
}
