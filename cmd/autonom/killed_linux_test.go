package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// sh runs a script in the job's directory, as the same user would.
func (j *job) sh(script string) string {
	j.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = j.Dir, j.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		j.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func TestKilledRunSaysHowToFetchItsWork(t *testing.T) {
	t.Parallel()
	j := newJob(t, nil, "slow.md")
	j.Env = append(j.Env, `AUTONOM_BUILDER_CMD=echo $AUTONOM_CYCLE >work`)
	// The check of the second cycle hangs, so the first is kept and the second is not judged.
	hang := "sleep " + j.nap
	j.sh("printf 'Work\\n\\n```autonom\\ndone: [{command: \"if grep -q 2 work; then " + hang + " & " + hang + "; fi; false\"}]\\n```\\n' >slow.md")
	j.startAndAwaitBuilder()
	records, err := filepath.Glob(filepath.Join(j.Dir, "data", "runs", "*.json"))
	must(t, err)
	id := strings.TrimSuffix(filepath.Base(records[0]), ".json")
	if live := j.sh("autonom runs; autonom show " + id); strings.Contains(live, "killed") || strings.Contains(live, "fetch") {
		t.Errorf("a live run is shown as:\n%s", live)
	}

	must(t, j.Process.Kill())
	_ = j.Wait() // it can only say that it was killed
	if list := j.sh("autonom runs --verdict unfinished"); !strings.Contains(list, " killed ") || !strings.Contains(list, "autonom show "+id) {
		t.Errorf("the list is:\n%s", list)
	}
	card := j.sh("autonom show " + id)
	commands := regexp.MustCompile("`(git fetch [^`]+)`").FindAllStringSubmatch(card, -1)
	if !strings.Contains(card, "The run was killed.") || len(commands) != 2 {
		t.Fatalf("the card is:\n%s", card)
	}
	if unjudged := j.sh("cd repo; " + commands[1][1] + "; git branch --list 'autonom*'"); !strings.HasSuffix(unjudged, "\n+2\n") {
		t.Errorf("the unjudged work should be shown, and be on no branch:\n%s", unjudged)
	}
	if kept := j.sh("cd repo; " + commands[0][1] + "; git show autonom/" + id + ":work"); !strings.HasSuffix(kept, "\n1\n") {
		t.Errorf("the kept work is not on its branch:\n%s", kept)
	}
}
