package server_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/evidence"
)

// The stand-in fails a test for any request that does not wait as it was told to.
func TestRateLimitIsWaitedOutByEveryJob(t *testing.T) {
	for name, limit := range map[string]func(*githubtest.Server){
		"primary":   func(hub *githubtest.Server) { hub.LimitRate(3, 3*time.Second) },
		"secondary": func(hub *githubtest.Server) { hub.LimitSecondary(3 * time.Second) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			limit(w.hub)
			w.ask(plainTask)
			w.until(`EXISTS (SELECT 1 FROM river_job WHERE metadata ->> 'snoozes' > 0)`)
			w.ask(plainTask)
			w.settle()
			w.equal("drafts", len(w.repo.Pulls()), 2)
			w.records(2)
		})
	}
}

func TestRenamedRepositoryGetsItsDraft(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/reactions", After: func() { w.repo.Rename("maintainer", "other/store") }})
	w.finish()
	w.contains(w.draft().Body, "**Verified")
	w.repo.Comment("maintainer", 2, "/autonom Check it again.")
	w.settle()
	w.contains(w.draft().Body, "Check it again.")
}

func TestDeletedRepositoryEndsItsRun(t *testing.T) {
	w := start(t, setup{builder: slowBuilder})
	w.ask(plainTask)
	w.running()
	w.repo.Delete("maintainer")
	w.settle()
	w.equal("reason", w.records(1)[0].StopReason, evidence.StopCancelled)
}

func TestWorkOutlastsASuspendedInstallation(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Method: "GET", Path: "/pulls", Before: w.hub.Suspend})
	w.ask(plainTask)
	w.until(`EXISTS (SELECT 1 FROM river_job WHERE kind = 'publish' AND state = 'scheduled')`)
	w.hub.Unsuspend()
	w.settle()
	w.contains(w.draft().Body, "**Verified")
	w.records(1)
}

func TestRenamedRepositoryIsNotTakenForTheNextWithItsName(t *testing.T) {
	for name, public := range map[string]bool{"public": true, "private": false} {
		t.Run(name, func(t *testing.T) {
			w := start(t, setup{})
			w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/reactions", After: func() {
				w.repo.Rename("maintainer", "acme/old-shop")
				must(w.hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", Public: public}))
			}})
			w.finish()
			w.contains(w.draft().Body, "**Verified")
		})
	}
}

func TestWorkFollowsARepositoryToAnotherInstallation(t *testing.T) {
	w := suspendedInCycleTwo(t)
	w.exec(`UPDATE runs SET request = json_set(request, '$.repo.installation', 1)`)
	w.loop.BuilderCmd = plainBuilder
	w.serve()
	w.settle()
	w.contains(w.draft().Body, "**Verified")
}

func TestUninstallingEndsTheRuns(t *testing.T) {
	for event, payload := range map[string]string{
		"installation":              `{"action": "deleted", "repositories": [{"id": %d}]}`,
		"installation_repositories": `{"action": "removed", "repositories_removed": [{"id": %d}]}`,
	} {
		t.Run(event, func(t *testing.T) {
			w := start(t, setup{builder: slowBuilder})
			w.ask(plainTask)
			w.running()
			w.post(event, fmt.Appendf(nil, payload, w.repo.ID))
			w.until(noEvents)
			w.equal("cancelled runs", w.count(`runs WHERE cancelled`), 1)
		})
	}
}

func TestOutageOfGitAloneIsWaitedOut(t *testing.T) {
	for status, want := range map[int]evidence.PublicationKind{503: evidence.Draft, 403: evidence.Commented} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			w := start(t, setup{})
			w.hub.Inject(githubtest.Fault{Path: "/git-receive-pack", Status: status, Times: -1})
			w.ask(plainTask)
			const waits = `kind = 'publish' AND state IN ('available', 'retryable') AND attempt > 0`
			w.until(`EXISTS (SELECT 1 FROM river_job WHERE ` + waits + `)`)
			w.stop()
			w.exec(`UPDATE river_job SET attempt = 20, state = 'available', scheduled_at = created_at,
				errors = (SELECT jsonb_group_array(json('{"error": "failed"}')) FROM json_each('[` + strings.Repeat("0,", 19) + `0]')) WHERE kind = 'publish'`)
			w.serve()
			w.until(`EXISTS (SELECT 1 FROM river_job WHERE kind = 'publish' AND attempt > 20 AND state <> 'running')`)
			w.hub.ClearFaults()
			w.exec(`UPDATE river_job SET state = 'available', scheduled_at = created_at WHERE ` + waits)
			w.settle()
			w.equal("the card's place", w.records(1)[0].Publication.Kind, want)
		})
	}
}

func TestRefusedReplyCostsNoDraft(t *testing.T) {
	w := start(t, setup{})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/issues/1/comments", Status: 403, Message: "Unable to create comment because issue is locked.", Times: -1})
	w.hub.Inject(githubtest.Fault{Method: "POST", Path: "/reactions", After: func() { w.repo.Comment("stranger", 1, "/autonom stop") }})
	w.finish()
	w.contains(w.draft().Body, "**Verified")
}

func TestReviewOutlastsAFailureAfterItsCommand(t *testing.T) {
	w := start(t, setup{builder: plainBuilder + "; echo more >> notes"})
	w.finish()
	w.hub.Inject(githubtest.Fault{Method: "GET", Path: "/status", Status: 502})
	w.repo.Review("maintainer", 2, githubtest.Review{State: "CHANGES_REQUESTED", Body: "/autonom status",
		Comments: []githubtest.ReviewComment{{Path: "greeting.txt", Line: 1, Body: "Add a note."}}})
	w.settle()
	w.equal("requests", len(w.records(2)[1].Round.Requests), 1)
	w.contains(w.reply(2), "Nothing is running")
}
