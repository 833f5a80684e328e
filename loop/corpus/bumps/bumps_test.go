// Package bumps_test puts real version pairs through the real loop, with no
// builder. The packages come from the host's registries.
//
//	go test ./loop/corpus/bumps            # ten cases
//	go test -v ./loop/corpus/bumps -all    # every case, and the table
//
// Each case in ../testdata/bumps has a small consumer and its answer, which is
// model-labelled and was confirmed by running both versions.
package bumps_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
)

var all = flag.Bool("all", false, "run every case, and print the table")

const casesDir = "../testdata/bumps"

var sample = []string{
	"go-cast-empty-string", "go-jwt-retracted", "go-mux-405-to-404", "go-pflag-renamed-field", "go-securejoin-licence",
	"go-semver-benign", "go-semver-leading-zero", "npm-dotenv-hash", "npm-js-yaml-safeload", "npm-ms-benign",
}

func TestMain(m *testing.M) {
	loop.SandboxMain()
	m.Run()
}

type answer struct {
	Module, To string
	MustFlag   []struct {
		Kind     string
		CallSite string `json:"call_site"`
	} `json:"must_flag"`
}

// An outcome is what came of one case.
type outcome struct{ risky, testsFail, right bool }

func TestRealBumpsGetTheirAnswer(t *testing.T) {
	names := sample
	if *all {
		entries, err := os.ReadDir(casesDir)
		must(t, err)
		names = nil
		for _, e := range entries {
			names = append(names, e.Name())
		}
	}
	runner, dir := newRunner(t)
	outcomes := make([]outcome, len(names))
	if *all {
		t.Cleanup(func() { fmt.Print(table(outcomes)) })
	}
	for i, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			want, repo := setUp(t, name, dir)
			rec, err := runner.Run(t.Context(), repo, loop.Job{Bump: &loop.Bump{Name: want.Module, Version: want.To}})
			must(t, err)
			t.Log("\n" + card.Render(rec))
			check(t, want, rec)
			outcomes[i] = outcome{risky: len(want.MustFlag) > 0, testsFail: len(rec.Failures) > 0, right: !t.Failed()}
		})
	}
}

func setUp(t *testing.T, name, dir string) (want answer, repo string) {
	text, err := os.ReadFile(filepath.Join(casesDir, name, "case.json"))
	must(t, err)
	must(t, json.Unmarshal(text, &want))
	repo = filepath.Join(dir, name)
	must(t, os.CopyFS(repo, os.DirFS(filepath.Join(casesDir, name, "consumer"))))
	git := exec.Command("sh", "-c", "git init -qb main && git add -A && git -c user.name=user -c user.email=user@example.test commit -qm Start")
	git.Dir, git.Env = repo, append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull)
	must(t, git.Run())
	return want, repo
}

func check(t *testing.T, want answer, rec *evidence.Record) {
	if harmless := len(want.MustFlag) == 0; harmless != (rec.Verdict == evidence.Verified) || rec.Verdict == evidence.Blocked {
		t.Errorf("the verdict is %s, with %d things to flag", rec.Verdict, len(want.MustFlag))
	}
	for _, flag := range want.MustFlag {
		if !slices.ContainsFunc(rec.Findings, func(f evidence.Finding) bool {
			if flag.Kind != "symbol" {
				return f.Severity == evidence.Review && f.Kind == "dependency_"+flag.Kind
			}
			return f.Severity == evidence.Review && strings.HasPrefix(f.Kind, "dependency_") && fmt.Sprintf("%s:%d", f.File, f.Line) == flag.CallSite
		}) {
			t.Errorf("no finding flags %+v among %+v", flag, rec.Findings)
		}
	}
}

func table(outcomes []outcome) string {
	count := func(is func(outcome) bool) int {
		return len(slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return !is(o) }))
	}
	return fmt.Sprintf("| | Cases | Flagged by tests only | Flagged by autonom |\n|---|--:|--:|--:|\n| Risky | %d | %d | %d |\n| Harmless | %d | %d | %d |\n",
		count(func(o outcome) bool { return o.risky }), count(func(o outcome) bool { return o.risky && o.testsFail }), count(func(o outcome) bool { return o.risky && o.right }),
		count(func(o outcome) bool { return !o.risky }), count(func(o outcome) bool { return !o.risky && o.testsFail }), count(func(o outcome) bool { return !o.risky && !o.right }))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
