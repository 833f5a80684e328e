package server_test

import (
	"strings"
	"testing"

	"autonom/app/githubtest"
	"autonom/evidence"
)

func TestLabelledIssueBecomesOneDraft(t *testing.T) {
	w := start(t, setup{repo: githubtest.RepoSpec{DefaultBranch: "release/2.x"}})
	// Both "opened" and "labeled" arrive, and the label has another case.
	w.repo.OpenIssue(githubtest.Issue{Author: "maintainer", Title: "Greet", Body: plainTask, Labels: []string{"Autonom"}})
	w.settle()

	draft, rec := w.draft(), w.records(1)[0]
	w.equal("branches", draft.Head+" → "+draft.Base, branch+" → release/2.x")
	w.equal("head", draft.HeadSHA, rec.Commit)
	w.equal("file", must(w.repo.File(branch, "greeting.txt")), "hello\n")
	w.contains(draft.Body, "**Verified at `"+rec.Commit[:7], "Fixes #1.", "@maintainer")
	w.equal("reactions", len(w.repo.Reactions(1)), 1)
	w.equal("comments", len(w.repo.Comments(1))+len(w.repo.Comments(draft.Number)), 0)
	if requests := w.hub.Requests(); len(requests) > 24 {
		t.Errorf("%d requests, git's included; want at most 24", len(requests))
	}
	w.contains(w.get("/metrics"), `autonom_runs_total{verdict="verified"} 1`)
}

func TestRedeliveryOpensOnePR(t *testing.T) {
	w := start(t, setup{})
	w.ask(plainTask)
	labelled := w.lastDelivery()
	for range 2 { // during the run, and after it
		w.equal("the same GUID", w.hub.Redeliver(labelled).Status, 202)
		w.equal("another GUID", w.post("issues", labelled.Payload), 202)
		w.settle()
	}
	w.equal("head", w.draft().HeadSHA, w.records(1)[0].Commit)
}

func TestLabelFromSomeoneWhoCannotPushGetsOneReply(t *testing.T) {
	w := start(t, setup{})
	w.repo.SetRole("triager", githubtest.Triage)
	w.repo.OpenIssue(githubtest.Issue{Author: "stranger", Title: "From a form", Body: plainTask, Labels: []string{"autonom"}})
	w.settle()
	w.repo.Unlabel("triager", 1, "autonom")
	w.repo.Label("triager", 1, "autonom")
	w.settle()
	w.contains(w.reply(1), "write access")
	w.records(0)
	w.equal("reactions", len(w.repo.Reactions(1)), 0)

	w.relabel()
	w.contains(w.draft().Body, "**Verified")
}

func TestAccessIsDeniedOnErrorAndAskedAgainAfterAnOutage(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Path: "/permission", Status: 404})
	w.finish()
	w.records(0)
	w.contains(w.reply(1), "write access")

	w.hub.Inject(githubtest.Fault{Path: "/permission", Status: 502})
	w.relabel()
	w.contains(w.draft().Body, "**Verified")
}

func TestOtherLabelsAndBotsCauseNoWrite(t *testing.T) {
	w := start(t, setup{config: "label: robot\n"})
	w.hub.AddBot("labeler[bot]")
	w.ask(plainTask)
	w.repo.Label("stranger", 1, "bug")
	w.repo.Label("labeler[bot]", 1, "robot")
	w.settle()
	w.wroteNothing()
	w.records(0)

	w.repo.Unlabel("maintainer", 1, "robot")
	w.repo.Label("maintainer", 1, "robot")
	w.settle()
	w.draft()
}

func TestLabelThatIsAlreadyGoneStartsNothing(t *testing.T) {
	w := start(t, setup{})
	w.hub.Hold()
	w.ask(plainTask)
	w.repo.Unlabel("maintainer", 1, "autonom")
	w.hub.ReleaseReversed()
	w.settle()
	w.records(0)
	w.wroteNothing()
}

func TestShadowModeWritesNothing(t *testing.T) {
	w := start(t, setup{config: "mode: shadow\n"})
	w.finish()
	w.repo.OpenIssue(githubtest.Issue{Author: "stranger", Title: "From a form", Labels: []string{"autonom"}})
	w.settle()
	must(w.repo.Push("maintainer", "main", githubtest.Commit{Files: map[string]string{".github/autonom.yml": "mode: shadow\nlimts: {}\n"}}))
	w.relabel()

	records := w.records(2)
	w.equal("first run", []any{records[0].Verdict, records[0].Publication.Kind}, []any{evidence.Verified, evidence.Shadowed})
	w.equal("with a bad config", records[1].Verdict, evidence.Blocked)
	w.wroteNothing()
}

func TestRunUsesTheTextThatWasApproved(t *testing.T) {
	w := start(t, setup{builder: plainBuilder + `; cp "$AUTONOM_PROMPT" prompt.txt`})
	w.hub.Hold()
	w.ask("Visible wish.\U000E0041 <!-- hidden wish --> ![hidden wish](a.png)\n\n```html\n<!-- in code -->\n```\n\n" + plainTask)
	w.repo.EditBody("reporter", 1, "Later wish.")
	w.hub.Release()
	w.settle()

	prompt, source := must(w.repo.File(branch, "prompt.txt")), w.records(1)[0].Source
	w.contains(prompt, "Visible wish. ", "<!-- in code -->")
	if strings.Contains(prompt, "Later wish") || strings.Contains(prompt, "hidden wish") {
		t.Errorf("the prompt holds text that nobody approved:\n%s", prompt)
	}
	w.equal("edited", source.Edited, true)
	w.contains(w.draft().Body, "HTML comment", "alt text", "invisible", "changed after it was labelled")
}

func TestEmptyBodyFromADeletedAuthorGetsAQuestion(t *testing.T) {
	for name, body := range map[string]string{"null": "", "unfilled template": "<!-- Describe the bug. -->\r\n"} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			w.repo.OpenIssue(githubtest.Issue{Author: "leaver", Title: "Broken", Body: body})
			w.hub.DeleteUser("leaver")
			w.repo.Label("maintainer", 1, "autonom")
			w.settle()
			draft := w.draft()
			w.contains(draft.Title, "Broken")
			w.contains(draft.Body, "**Needs a decision.**", "what does done mean")
			w.contains(w.reply(draft.Number), "@maintainer")
		})
	}
}

func TestWithdrawingAnIssueCancelsItsRun(t *testing.T) {
	for name, withdraw := range map[string]func(*githubtest.Repo){
		"label removed": func(r *githubtest.Repo) { r.Unlabel("maintainer", 1, "AUTONOM") },
		"issue closed":  func(r *githubtest.Repo) { r.Close("maintainer", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{builder: slowBuilder})
			w.ask(plainTask)
			w.running()
			withdraw(w.repo)
			w.settle()
			w.equal("reason", w.records(1)[0].StopReason, evidence.StopCancelled)
			w.contains(w.draft().Body, "cancelled")
		})
	}
}

func TestRelabellingDuringARunStartsOverWithTheNewText(t *testing.T) {
	w := start(t, setup{builder: `grep -q Quickly "$AUTONOM_PROMPT" || sleep 600; ` + plainBuilder})
	w.ask(plainTask)
	w.running()
	w.repo.EditBody("maintainer", 1, "Quickly.\n\n"+plainTask)
	w.relabel()
	w.equal("first run", w.records(2)[0].StopReason, evidence.StopCancelled)
	w.contains(w.draft().Body, "**Verified")
}

func TestLongRunsDoNotDelayAReaction(t *testing.T) {
	w := start(t, setup{builder: slowBuilder})
	for range 3 { // one more than there are workers
		w.ask(plainTask)
	}
	w.until(noEvents)
	w.equal("reactions", len(w.repo.Reactions(3)), 1)
}

func TestProblemsBeforeTheFirstCycleAreVisible(t *testing.T) {
	for name, c := range map[string]struct{ config, want string }{
		"bad config":       {"limts: {cycles: 1}\n", "limits"},
		"failed preflight": {"checks:\n  - name: test\n    run: no-such-program\n", "no-such-program"},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{repo: githubtest.RepoSpec{Files: map[string]string{".github/autonom.yml": c.config}}})
			w.finish()
			draft := w.draft()
			w.contains(draft.Body, "**Blocked.**", c.want, "**What to do:**")
			w.contains(w.reply(draft.Number), "@maintainer")
		})
	}
}

func TestDailyBudgetCountsOnlyTodaysRuns(t *testing.T) {
	w := start(t, setup{config: "limits: {daily_cost_usd: 10}\n"})
	w.finish()
	w.exec(`UPDATE runs SET cost_usd = 10, spent_at = spent_at + 600e9`) // still counted just after midnight
	w.relabel()
	w.exec(`UPDATE runs SET spent_at = spent_at - 25 * 3600e9`)
	w.relabel()
	records := w.records(3)
	w.equal("today", records[1].StopReason, evidence.StopBudget)
	w.equal("a day later", records[2].StopReason, evidence.StopDone)
}
