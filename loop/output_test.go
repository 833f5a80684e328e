package loop_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop/local"
)

// outputs gives the texts of a run, by cycle and name, and all in one.
func (w *world) outputs(res result) (named map[string]string, all string) {
	outputs, err := local.Archive(w.opts.DataDir).Outputs(res.ID)
	must(w.t, err)
	named = map[string]string{}
	for _, o := range outputs {
		named[fmt.Sprint(o.Cycle, " ", o.Name)] += o.Text
		all += o.Text
	}
	return named, all
}

func TestEachCycleLeavesItsDiffAndItsLogs(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: present, run: seq 5000}]", "leaked": envSecret}))
	res := w.run(fixAnswer, cycles(
		`echo 40 >answer; seq 9000; cat leaked; printf '\n\0\377\033]0;title\a'; sed 's/-/\x1b[1m-/g' leaked`,
		`echo 42 >answer; printf 'a\r-b\n' >forged; seq 900000`))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	named, all := w.outputs(res)
	has(t, named["1 Diff"], "-41\n+40\n")
	has(t, named["2 Diff"], "-40\n+42\n", "+a␍-b\n")
	has(t, named["0 The whole change"], "-41\n+42\n")
	has(t, strings.Join(slices.Collect(maps.Keys(named)), "\n"), "criterion 1 on the base: exit 1. This is the proof")
	has(t, named["1 The builder: build"], "\n4500\n", "[redacted]\n\uFFFD[redacted]")
	has(t, named["2 The builder: build"], "1\n2\n", "bytes left out]", "\n900000\n")
	equal(t, "a long log is cut", len(named["2 The builder: build"]) < 1<<20+100, true)
	has(t, named["0 present on the base: exit 0"], "\n2500\n")
	has(t, named["2 present at "+res.Commit[:7]+": exit 0"], "\n2500\n")
	has(t, named["0 Progress"], "fetching dependencies", "cycle 2: no failures")
	lacks(t, all, envSecret, "\x1b", "\x00")

	named, _ = w.outputs(w.run(fixAnswer, cycles(`echo 42 >answer`)))
	has(t, named["0 present on the base: exit 0"], "\n2500\n") // from the cache
}

func TestHeldSecretIsInNoOutput(t *testing.T) {
	t.Parallel()
	// Redaction knows this one only beside its name, which the builder does not print.
	const secret = "Zk3vQ8rT1mWx7LpN5cYb9HdJ2sFg6AeU4oKi0RtV"
	const leak = `echo 42 >answer; echo aws_secret_access_key=` + secret + ` >credentials; cut -d= -f2 credentials`
	for _, interrupted := range []bool{false, true} {
		w := newWorld(t, shellRepo)
		ctx, cancel := context.WithCancel(w.ctx)
		defer cancel()
		w.ctx, w.job.Progress = ctx, func(line string) {
			if interrupted && strings.HasSuffix(line, "checking") {
				cancel()
			}
		}
		res := w.run(fixAnswer, cycles(leak, `echo 42 >answer`))
		named, all := w.outputs(res)
		equal(t, "held, or else never judged", res.Cycles[0].Held, !interrupted)
		has(t, named["1 Diff"], "may hold a secret")
		lacks(t, all, secret)
	}
}
