package loop_test

import (
	"encoding/json"
	"testing"

	"autonom/evidence"
	"autonom/loop"
)

func TestCommitHoldsTheBuildersWorkAndNoLeftovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{".gitignore": "dist/\n.env\n", "tool": "\x7fELF\x00"}))
	res := w.run(fixAnswer, cycles(`echo 42 >answer; printf 'PNG\0' >logo.png; echo new >>tool
		cp /bin/true program; truncate -s 60M program
		put __pycache__/a.pyc x; put dist/app.js x; put .env A=1; put answer.orig 41`))
	res.ended(evidence.Verified, evidence.StopDone, 1)
	equal(t, "the commit's files", w.git("diff", "--name-only", "HEAD", res.Branch), "answer\nlogo.png\ntool")
	has(t, res.card, "it is compiled (`program`)", "`answer.orig`", "git ignores it (`.env`)")
	lacks(t, res.card, "pycache", "app.js")
}

func TestIgnoredSourceIsNeverDroppedInSilence(t *testing.T) {
	t.Parallel()
	const first = `echo 40 >answer; put .gitignore lib/; put lib/util.py 'x = 1'`
	w := newWorld(t, shellRepo)
	var calls []loop.Call
	w.job.SaveCall = func(c loop.Call) error {
		calls = append(calls, c)
		return nil
	}
	res := w.run(fixAnswer, cycles(first, `tell <"$AUTONOM_PROMPT"; echo 42 >answer`))
	res.ended(evidence.NeedsReview, evidence.StopDone, 2)
	has(t, res.card, "git ignores it (`lib/util.py`)")
	has(t, w.told()[0], "- lib/util.py - this new source file is not committed")

	// Another process knows only what was stored of the calls.
	stored, err := json.Marshal(calls)
	must(t, err)
	w.job = loop.Job{Resume: &loop.Resume{Record: &evidence.Record{}}}
	must(t, json.Unmarshal(stored, &w.job.Resume.Calls))
	resumed := w.run(fixAnswer, "exit 1")
	resumed.ended(evidence.NeedsReview, evidence.StopDone, 2)
	resumed.found("source_ignored", "")

	w.job = loop.Job{Round: loop.Round{Round: evidence.Round{Start: res.Commit, ProofOnly: true}, Previous: res.Record}}
	w.run(fixAnswer, "exit 1").found("source_ignored", "")

	w.job = loop.Job{}
	mended := w.run(fixAnswer, cycles(first, `echo 42 >answer; put .gitignore '!/lib/'; put lib/util.py 'x = 1'`))
	mended.ended(evidence.Verified, evidence.StopDone, 2)
}
