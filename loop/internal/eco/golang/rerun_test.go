package golang_test

import (
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/sandbox"
)

func TestRerunStartsTheKeptBinaryAndReadsTheSame(t *testing.T) {
	t.Parallel()
	r := newRepo(t, sandbox.Options{}, files{"go.mod": "module shop\n\ngo 1.22\n", "a/data": "", "a/a_test.go": `package a

import ("os"; "os/signal"; "syscall"; "testing")

func TestFinds(t *testing.T) {
	if _, err := os.Stat("data"); err != nil || os.Getenv("OWN") != "it's set" { t.Fatal(err) }
	if signal.Ignored(os.Interrupt) { t.Fatal("its children could not be interrupted") }
}
func TestFails(t *testing.T) { t.Fatal(os.Args[0]) }
func TestPanics(t *testing.T) { panic(os.Args[0]) }
func TestQuits(t *testing.T) { t.Log(os.Args[0]); syscall.Exit(0) }
`})
	must(0, r.load(t.Context(), r.commit("true")))
	for _, c := range []struct {
		flags, failing string
		kept           bool
	}{{"", "TestFails", true}, {"", "TestPanics", true}, {"", "TestQuits", true}, {"-coverprofile=c.out", "TestFails", false}} {
		finds, failing := report.ID{Suite: "shop/a", Name: "TestFinds"}, report.ID{Suite: "shop/a", Name: c.failing}
		sel := check.Selection{Only: []report.ID{finds, failing}, Canary: "plantedword"}
		var first report.Result
		for attempt := range 2 {
			res := must(r.runner.Run(t.Context(), config.Check{Run: `OWN="it's set" go test ` + c.flags + " ./..."}, sel))
			if attempt == 0 {
				first = res
			}
			got := res.Report.Get(failing)
			if res.Report.Get(finds).Status != evidence.Passed || got.Status != evidence.Failed || len(res.Report.IDs()) != len(first.Report.IDs()) ||
				res.Exit != first.Exit || res.Challenge != first.Challenge || got.Crashed != first.Report.Get(failing).Crashed ||
				strings.Contains(got.Output, "go-kept") != (c.kept && attempt > 0) {
				t.Errorf("%+v, attempt %d: %+v\n%+v", c, attempt+1, got, res)
			}
		}
	}
}
