package generic

import (
	"strings"
	"testing"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/eco/pin"
	"autonom/loop/internal/sandbox"
)

func TestASecondAttemptCompilesNothingAgain(t *testing.T) {
	source := checktest.NewRepo(t, checktest.Files{
		"meson.build": "project('a', 'c')\nstatic_library('a', 'a.c', 'b.c', 'c.c', 'd.c', 'e.c')\n",
		"a.c":         "int a;", "b.c": "int b;", "c.c": "int c;", "d.c": "int d;", "e.c": "int e;",
	})
	commit, ws := source.Commit("true"), source.Workspace(sandbox.Options{})
	runner := checktest.NewRunner(ws, Generic{Pins: pin.New(ws)})
	build := config.Check{Name: "test", Run: "rm -rf build && meson setup build && ccache --zero-stats && meson compile -C build && ccache --print-stats"}
	runner.Config.Checks = []config.Check{build}
	must(runner.Load(t.Context(), commit, source.Tree(commit)))
	for _, want := range []string{"\npreprocessed_cache_hit\t0\n", "\npreprocessed_cache_hit\t5\n"} {
		if res := must(runner.Run(t.Context(), build, check.Selection{})); !strings.Contains(res.Log, want) {
			t.Errorf("want %q in\n%s", want, res.Log)
		}
	}
}
