package golang_test

import (
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/sandbox"
)

func TestPlantedTestFailsNoPackageWhoseOtherFailuresAreMeant(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, files{"go.mod": "module shop\ngo 1.21", "a_test.go": `package shop
import "testing"
func TestHost(t *testing.T) {
	all := func(_, _ string) (bool, error) { return true, nil }
	testing.RunTests(all, []testing.InternalTest{{Name: "inner", F: func(t *testing.T) { t.Error("as meant") }}})
}`})
	must(0, r.load(t.Context(), r.commit("true")))
	res := must(r.runner.Run(t.Context(), config.Check{Name: "test", Run: "go test -vet=off ./..."}, check.Selection{Canary: "planted"}))
	if !res.Green() || res.Challenge != evidence.Passed {
		t.Errorf("got exit %d, the challenge %v and\n%s", res.Exit, res.Challenge, res.Log)
	}
}

func TestTheRaceDetectorIsTurnedOnInsideAScript(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, files{"go.mod": "module shop\ngo 1.21", "a_test.go": "package shop"})
	tree := r.commit("true")
	must(0, r.load(t.Context(), tree))
	plan := config.Check{Name: "test", Run: "go test -n ./... >plan 2>&1; grep -q runtime/race plan"}
	for _, races := range []bool{false, true} {
		if res := must(r.runner.Run(t.Context(), plan, check.Selection{Races: races})); res.OK() != races {
			t.Errorf("with Races %v, got exit %d and\n%s", races, res.Exit, res.Log)
		}
	}
}

func TestARunThatMeasuringUpsetsIsSpoiled(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, files{"go.mod": "module shop\ngo 1.21", "a.go": "package shop\nfunc A() { print() }", "a_test.go": `package shop
import ("os"; "os/exec"; "testing")
func TestSelf(t *testing.T) {
	if out, _ := exec.Command(os.Args[0], "-test.run=None").Output(); string(out) != "PASS\n" {
		t.Errorf("got %q", out)
	}
}`})
	must(0, r.load(t.Context(), r.commit("true")))
	res := must(r.runner.Run(t.Context(), config.Check{Name: "test", Run: "go test -vet=off ./..."}, check.Selection{Cover: []string{"a.go"}}))
	if !res.Spoiled {
		t.Errorf("it is not spoiled:\n%s", res.Log)
	}
}

func TestAnOlderGoRunsTestsAndNamesWhatDoesNotCompile(t *testing.T) {
	r := newRepo(t, sandbox.Options{}, files{
		"go.mod": "module shop\ngo 1.21", ".go-version": "1.23.12", "a.go": "package shop\nfunc A() { print() }",
		"a_test.go":     "package shop\nimport \"testing\"\nfunc TestA(*testing.T) { A() }",
		"one/a_test.go": "package one\nvar _ = first", "two/a_test.go": "package two_test\nvar _ = second",
	})
	must(0, r.load(t.Context(), r.commit("true")))
	res := must(r.runner.Run(t.Context(), config.Check{Name: "test", Run: "go test ./..."}, check.Selection{Canary: "planted", Cover: []string{"a.go"}}))
	if got := res.Report.Get(report.ID{Suite: "shop", Name: "TestA"}); got.Status != evidence.Passed {
		t.Errorf("got %+v, and\n%s", got, res.Log)
	}
	for suite, want := range map[string]string{"shop/one": "undefined: first", "shop/two": "undefined: second"} {
		if got := res.Report.Get(report.ID{Suite: suite}); got.Message != want || got.Line != 2 {
			t.Errorf("%s: got %+v", suite, got)
		}
	}
}
