package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExamplesOfPastRunsWork(t *testing.T) {
	t.Parallel()
	_, section, _ := strings.Cut(readFile(t, "docs/reference/operations.md"), "## Past runs")
	_, examples, _ := strings.Cut(section, "```sh\n")
	examples, _, _ = strings.Cut(examples, "```")
	dir := t.TempDir()
	env, err := setUp(dir)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-ec", `autonom run --builder-cmd 'echo 42 >answer' ../task.md >/dev/null; id=$(ls ../data/runs | cut -d. -f1)`+"\n"+
		strings.ReplaceAll(examples, " ID", ` "$id"`))
	cmd.Dir, cmd.Env = filepath.Join(dir, "repo"), env
	out, err := cmd.CombinedOutput()
	for text, want := range map[string]int{"repo (local)": 2, "No run matches": 1, "**Verified": 3, "==> Cycle 1. Diff": 1, "Stop reasons": 1} {
		if err != nil || strings.Count(string(out), text) != want {
			t.Fatalf("want %q %d times (%v) in:\n%s", text, want, err, out)
		}
	}
}
