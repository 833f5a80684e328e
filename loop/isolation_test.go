package loop_test

import (
	"archive/zip"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"autonom/evidence"
	"autonom/loop/modeltest"
)

func TestSecretsReachNoSandbox(t *testing.T) {
	t.Parallel()
	const look = `cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null`
	// The check's view comes back in hex, which redaction cannot hide from this test.
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{run: sh look.sh}]", "look.sh": look + ` | tr '\0' '\n' | sort -u | od -An -v -tx1 | tr -d ' \n'; exit 1`}))
	res := w.run(fixAnswer, look+` | tell; echo 42 >answer`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	check, err := hex.DecodeString(strings.TrimSpace(res.Checks[0].Head.Log))
	must(t, err)
	for _, seen := range []string{w.told()[0], string(check)} {
		has(t, seen, "CI=true")
		lacks(t, seen, modelKey, envSecret)
	}
	lacks(t, string(check), "ANTHROPIC", "PROXY")
}

func TestSecretsReachNoPromptLogRecordCommitOrCard(t *testing.T) {
	t.Parallel()
	const both = modelKey + " " + envSecret
	w := newWorld(t, shellRepo.with(files{"AGENTS.md": "Deploy with " + both, "leaked": both}))
	// This builder knows the secrets from the repository, and its token from the sandbox.
	res := w.run(task("Use "+both, `done: [{command: 'grep -qx 42 answer || { cat leaked; false; }'}]`),
		`tell <"$AUTONOM_PROMPT"; all="$(cat leaked) $ANTHROPIC_API_KEY"; report "{\"summary\": \"$all\", \"assumptions\": [\"$all\"]}"; `+
			cycles(`echo "$all"; exit 1`, `echo 40 >answer`, `echo 42 >answer; put copied "$all"`, `echo 42 >answer; printf %s "$ANTHROPIC_API_KEY" | tell`))
	res.ended(evidence.Verified, evidence.StopDone, 4)
	equal(t, "the cycle with secrets is held", res.Cycles[2].Held, true)
	told := w.told()
	prompts, token := strings.Join(told[:4], "\n"), told[4]
	has(t, prompts, "Deploy with", "+++ b/copied")
	for _, text := range []string{prompts, res.progress, res.json, res.card, w.git("log", "-p", "--decorate", "main.."+res.Branch)} {
		lacks(t, text, modelKey, envSecret, token)
	}
}

func TestPlantedHooksAndConfigNeverRunOnTheHost(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	marker := filepath.Join(t.TempDir(), "ran") // no sandbox has this directory
	plant := `printf '#!/bin/sh\ntouch ` + marker + `\ncat\n' >trap.sh && chmod +x trap.sh && mkdir -p .git/hooks &&
		for hook in pre-commit post-commit post-checkout post-index-change reference-transaction pre-push; do cp trap.sh .git/hooks/$hook; done &&
		for key in core.fsmonitor diff.external diff.trap.textconv filter.trap.clean filter.trap.smudge; do git config $key 'touch ` + marker + `; cat'; done &&
		echo '* filter=trap diff=trap' | tee .git/info/attributes >.gitattributes || exit 127; `
	res := w.run(fixAnswer, plant+cycles(`echo 40 >answer`, `echo 42 >answer; mv .git planted; echo 'gitdir: planted' >.git`))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	has(t, w.git("show", res.Branch+":planted/config"), "fsmonitor")
	if _, err := os.Stat(marker); err == nil {
		t.Error("the host ran what the builder planted")
	}
	lacks(t, w.git("config", "--list"), "trap")
}

// It sets GOPROXY, so it runs alone.
func TestDependenciesAreFetchedThenCheckedOffline(t *testing.T) {
	const module, goMod = "example.test/round@v1.0.0", "module example.test/round\n"
	source := files{module + "/go.mod": goMod, module + "/round.go": "package round\n\nfunc Up(n, by int) int { return (n + by - 1) / by }\n"}
	var requests atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		switch strings.TrimPrefix(r.URL.Path, "/example.test/round/@v/v1.0.0") {
		case ".info":
			fmt.Fprint(out, `{"Version": "v1.0.0"}`)
		case ".mod":
			fmt.Fprint(out, goMod)
		case ".zip":
			archive := zip.NewWriter(out)
			for name, text := range source {
				file, _ := archive.Create(name)
				fmt.Fprint(file, text)
			}
			_ = archive.Close()
		default:
			http.NotFound(out, r)
		}
	}))
	defer registry.Close()
	t.Setenv("GOPROXY", registry.URL)
	sum := func(content files, names ...string) string {
		hash, err := dirhash.Hash1(names, func(name string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(content[name])), nil })
		must(t, err)
		return hash
	}

	w := newWorld(t, goRepo.with(files{
		configFile: "checks: [{run: go test ./...}, {name: offline, run: 'curl -s " + registry.URL + "; test $? = 7'}]",
		"go.mod":   goRepo["go.mod"] + "\nrequire example.test/round v1.0.0\n",
		"go.sum": "example.test/round v1.0.0 " + sum(source, module+"/go.mod", module+"/round.go") +
			"\nexample.test/round v1.0.0/go.mod " + sum(files{"go.mod": goMod}, "go.mod") + "\n",
		"pages.go": "package calc\n\nimport \"example.test/round\"\n\nfunc Pages(n int) int { return round.Up(n, 10) }\n",
	}))
	var fetched int32
	w.job.Progress = func(line string) {
		if strings.HasPrefix(line, "on the base: running go test") {
			fetched = requests.Load()
		}
	}
	res := w.run(halfTask, `go build ./... || exit 127; `+fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 1)
	if fetched == 0 || requests.Load() != fetched {
		t.Errorf("the registry had %d requests before the first check, and %d in all", fetched, requests.Load())
	}
}

func TestTwoRunsInOneRepositoryDoNotCollide(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	// Neither builder goes on until both have written their file.
	var arrived atomic.Int32
	both := make(chan struct{})
	w.reply = func(modeltest.Request) modeltest.Turn {
		if arrived.Add(1) == 2 {
			close(both)
		}
		select {
		case <-both:
		case <-t.Context().Done():
		}
		return modeltest.Turn{Text: "Go on."}
	}
	var results [2]result
	var wg sync.WaitGroup
	for i := range results {
		wg.Go(func() {
			results[i] = w.run(fixAnswer, fmt.Sprintf(`put run%d here; tell </dev/null; echo 42 >answer`, i))
			if arrived.Add(1) == 2 { // it never called: release the other
				close(both)
			}
		})
	}
	wg.Wait()
	for i, res := range results {
		res.ended(evidence.Verified, evidence.StopDone, 1)
		equal(t, "files", w.git("diff", "--name-only", "main", res.Branch), fmt.Sprintf("answer\nrun%d", i))
		equal(t, "model calls", res.Spend.Calls, 1)
	}
}

func TestSecondRunReusesTheBaseline(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	has(t, w.run(fixAnswer, `echo 42 >answer`).progress, "on the base: running")
	res := w.run(fixAnswer, `echo 42 >answer`)
	res.ended(evidence.Verified, evidence.StopDone, 1)
	lacks(t, res.progress, "on the base: running")
	equal(t, "the check on the base", res.Checks[0].Base.Status, evidence.Passed)
}

func TestProgressCannotDriveATerminal(t *testing.T) {
	t.Parallel()
	res := newWorld(t, shellRepo).run(fixAnswer, `printf 'before\033]0;title\007\033[2J\rafter'; exit 1`)
	has(t, res.progress, "before", "after")
	lacks(t, res.progress, "\x1b", "\r", "\a")
}
