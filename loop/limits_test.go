package loop_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/local"
)

// Every offender stops growing by itself, at a few times its limit.
func TestOffenderEndsOnlyItsOwnCommand(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, reason, raise string }{
		"forks":       {`for i in $(seq 200); do sleep 600 & done; wait`, "more than 50 processes", "AUTONOM_MAX_PROCESSES"},
		"floods":      {`head -c 4M /dev/zero; sleep 600`, "output limit of 1.0 MiB", "AUTONOM_MAX_OUTPUT"},
		"eats memory": {`{ head -c 150M /dev/zero; sleep 600; } | tail -n 1`, "more than 64 MiB of memory", "AUTONOM_MAX_MEMORY"},
		"eats disk":   {`for i in 1 2 3; do head -c 10M /dev/zero >/autonom/cache/$i; done; sleep 600`, "more than 16 MiB to disk", "AUTONOM_MAX_DISK"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shellRepo.with(files{"offend": c.script, configFile: "checks: [{name: unit, run: 'if grep -q 40 answer; then sh offend; fi'}]"}))
			w.opts.MaxProcesses, w.opts.MaxOutput, w.opts.MaxMemory, w.opts.MaxDisk = 50, 1<<20, 64<<20, 16<<20
			res := w.run(fixAnswer, cycles("sh offend", "echo 40 >answer", "echo 42 >answer"))
			res.ended(evidence.Verified, evidence.StopDone, 3)
			has(t, fmt.Sprint(res.Cycles[0].Failures), "builder", c.reason, c.raise)
			has(t, fmt.Sprint(res.Cycles[1].Failures), "unit", c.reason, c.raise)
		})
	}
}

func TestHangingCheckNamesItsTimeout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: unit, run: 'if grep -q 42 answer; then sleep 600; fi', timeout: 2s}]"}))
	w.job.MaxCycles = 1
	has(t, w.run(fixAnswer, "echo 42 >answer").card, "timed out after 2s", "`timeout`")
}

// aliasBomb stands for a billion values.
func aliasBomb() string {
	text := "a0: &a0 [x,x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 9; i++ {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text
}

var deepYAML = "a: " + strings.Repeat("[", 9000) + strings.Repeat("]", 9000)

func TestOversizedConfigIsRefused(t *testing.T) {
	t.Parallel()
	for want, text := range map[string]string{
		"larger than 256 KiB; move": "# " + strings.Repeat("x", 1<<20), "aliases expanded": aliasBomb(), "deep": deepYAML,
	} {
		w := newWorld(t, files{configFile: text})
		w.opts.NoBuilder = true
		runner, err := local.New(w.ctx, w.opts)
		must(t, err)
		_, err = runner.Run(w.ctx, w.repo, loop.Job{Task: fixAnswer})
		has(t, fmt.Sprint(err), configFile, want)
	}
}

func TestOversizedTaskIsAQuestionAndCostsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	for want, text := range map[string]string{
		"How should it be shortened?": strings.Repeat("word ", 1<<20), "aliases expanded": task("Bomb", aliasBomb()), "deep": task("Nest", deepYAML),
	} {
		res := w.run(text, "tell </dev/null")
		res.ended(evidence.NeedsDecision, evidence.StopQuestion, 0)
		has(t, res.card, want)
	}
	equal(t, "model calls", len(w.told()), 0)
}

func TestOversizedWorkIsDiscardedWithANextStep(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	res := w.run(fixAnswer, cycles("truncate -s 51M large", "for i in 1 2 3 4 5; do truncate -s 45M part$i; done",
		`head -c 1M /dev/zero >"$AUTONOM_REPORT"`, "echo 42 >answer"))
	res.ended(evidence.Verified, evidence.StopDone, 4)
	for i, want := range []string{"shrink it or keep it out of git", "add them to .gitignore", "the limit is 262144"} {
		has(t, fmt.Sprint(res.Cycles[i].Failures), want)
	}
}

func TestOversizedTestReportIsNoResult(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: unit, run: 'truncate -s 300M out.xml', junit: out.xml}]"}))
	res := w.run(fixAnswer, "echo 42 >answer")
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	has(t, res.card, "256 MiB")
}

func TestChangeOfTooManyFilesIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	mktree := func(listing string) string {
		cmd := exec.Command("git", "-C", w.repo, "mktree")
		cmd.Stdin = strings.NewReader(listing)
		out, err := cmd.Output()
		must(t, err)
		return strings.TrimSpace(string(out))
	}
	w.opts.NoBuilder = true
	runner, err := local.New(w.ctx, w.opts)
	must(t, err)
	for name, want := range map[string]string{"": "more than 60000 files", strings.Repeat("n", 600): "longer than 64 MiB"} {
		entry := "100644 blob " + w.git("rev-parse", "HEAD:answer")
		for range 2 { // 62,500 files in two objects
			listing := ""
			for i := range 250 {
				listing += fmt.Sprintf("%s\t%s%d\n", entry, name, i)
			}
			entry = "040000 tree " + mktree(listing)
		}
		tree, base := mktree(w.git("ls-tree", "HEAD")+"\n"+entry+"\tmany\n"), "HEAD"
		commit := func(parent string) string {
			return w.git("-c", "user.name=user", "-c", "user.email=user@example.test", "commit-tree", "-p", parent, "-mMany", tree)
		}
		if name != "" { // the base is listed before any change is looked at
			base = commit(base)
		}
		rec, err := runner.Verify(w.ctx, local.Change{Dir: w.repo, Base: base, Head: commit(base)}, loop.Job{Task: fixAnswer})
		if err == nil {
			equal(t, "the verdict", rec.Verdict, evidence.Blocked)
			err = fmt.Errorf("%v", rec.Problem)
		}
		has(t, err.Error(), want, "keep generated files out of git")
	}
}

func TestModelServicesBadDays(t *testing.T) {
	t.Parallel()
	refuse := func(status int, retryAfter, message string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", retryAfter)
			http.Error(w, fmt.Sprintf(`{"type":"error","error":{"message":%q}}`, message), status)
		}
	}
	cut := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintln(w, `data: {"type":"message_start","message":{"usage":{"input_tokens":500}}}`)
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
	for name, c := range map[string]struct {
		answer          http.HandlerFunc
		bad, calls, fee int32 // how many answers are bad; the calls that are made, and charged
		verdict         evidence.Verdict
		says            string
	}{
		"a short wait":     {refuse(429, "1", "slow down"), 1, 2, 1, evidence.Verified, "trying again in 1s"},
		"a long wait":      {refuse(529, "900", "overloaded"), 9, 1, 0, evidence.Blocked, "asked for a wait of 15m0s"},
		"no credit":        {refuse(400, "", "Your credit balance is too low"), 9, 1, 0, evidence.Blocked, "Add credit"},
		"one cut stream":   {cut, 1, 2, 2, evidence.Verified, "trying again"},
		"only cut streams": {cut, 9, 3, 3, evidence.Blocked, "failed 3 times in a row"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shellRepo)
			good, err := url.Parse(w.model.URL)
			must(t, err)
			var calls atomic.Int32
			service := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
				if calls.Add(1) <= c.bad {
					c.answer(out, r)
				} else {
					httputil.NewSingleHostReverseProxy(good).ServeHTTP(out, r)
				}
			}))
			defer service.Close()
			w.opts.AnthropicURL = service.URL
			res := w.run(fixAnswer, "tell </dev/null && echo 42 >answer")
			equal(t, "the verdict", res.Verdict, c.verdict)
			equal(t, "cycles", len(res.Cycles), 1)
			equal(t, "the signature", res.Cycles[0].Signature, "")
			equal(t, "calls", calls.Load(), c.calls)
			equal(t, "charged calls", int32(res.Spend.Calls), c.fee)
			has(t, res.progress+res.card, c.says)
		})
	}
}
