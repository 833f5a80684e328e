package lab_test

import (
	"fmt"
	"os"
	"runtime"
	"testing"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/check/checktest"
	"autonom/loop/internal/lab"
	"autonom/loop/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.Main()
	runtime.GOMAXPROCS(2)
	m.Run()
}

// newLab returns a lab, and two commits whose file "side" says which they are. Commands can see the directory signals.
func newLab(t *testing.T, opts sandbox.Options, ran func(lab.Experiment, report.Result)) (l *lab.Lab, a, b, signals string) {
	repo := checktest.NewRepo(t, checktest.Files{"side": "a"})
	a, b = repo.Commit("true"), repo.Commit("printf b >side")
	ws := repo.Workspace(opts)
	signals = t.TempDir()
	if err := os.Chmod(signals, 0o755); err != nil {
		t.Fatal(err)
	}
	ws.Paths = []string{signals}
	ws.Use(t.Context(), "cat")
	l = lab.New(ws, check.Ecosystems{}, config.Config{}, new(lab.Cores), ran)
	t.Cleanup(func() { _ = l.Release("") })
	return l, a, b, signals
}

func ignore(lab.Experiment, report.Result) {}

func on(commit, shell string) lab.Experiment {
	return lab.Experiment{Commit: commit, Check: config.Check{Name: "test", Run: shell, Timeout: time.Minute}}
}

func TestCommitsRunSideBySideOnlyInASandbox(t *testing.T) {
	for _, off := range []bool{false, true} {
		l, a, b, _ := newLab(t, sandbox.Options{Off: off}, ignore)
		outcomes, err := l.Run(t.Context(), on(a, "cat side"), on(b, "cat side"))
		if err != nil {
			t.Fatal(err)
		}
		first, second := outcomes[0].Attempts[0], outcomes[1].Attempts[0]
		if first.Log+second.Log != "ab" || (first.Crowded || second.Crowded) == off {
			t.Errorf("with the sandbox off: %v, got %+v and %+v", off, first, second)
		}
	}
}

func TestFailureThatOnlyCrowdingCausesIsReplaced(t *testing.T) {
	var signals string
	// The lab tells of attempts once their batch has ended, so the file appears when the machine is free.
	l, a, b, signals := newLab(t, sandbox.Options{}, func(lab.Experiment, report.Result) { checktest.Files{"free": ""}.Write(t, signals) })
	shy, broken := on(a, fmt.Sprintf("test -e %s/free", signals)), on(b, "false")
	shy.Settle, broken.Settle = true, true
	outcomes, err := l.Run(t.Context(), shy, broken)
	if err != nil {
		t.Fatal(err)
	}
	if res := outcomes[0].Attempts[0]; !res.OK() || res.Crowded {
		t.Errorf("a check that passes alone gave %+v", res)
	}
	if res := outcomes[1].Attempts[0]; res.OK() {
		t.Errorf("a check that always fails gave %+v", res)
	}
}

func TestFilesAreThereForOneExperimentAlone(t *testing.T) {
	l, a, _, _ := newLab(t, sandbox.Options{}, ignore)
	const shell = "cat side; cat new/file 2>/dev/null; mkdir litter"
	with := on(a, shell)
	with.Files, with.Attempts = map[string]string{"side": "x", "new/file": "y"}, 2
	plain := on(a, "cat side; ls")
	outcomes, err := l.Run(t.Context(), with, plain)
	if err != nil {
		t.Fatal(err)
	}
	if got := outcomes[0].Attempts[0].Log + outcomes[0].Attempts[1].Log + outcomes[1].Attempts[0].Log; got != "xyxyaside\n" {
		t.Errorf("the attempts printed %q", got)
	}
}
