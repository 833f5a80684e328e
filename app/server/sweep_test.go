package server_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"autonom/app/githubtest"
	"autonom/evidence"
)

// deaf starts a server that sweeps often, and to which GitHub delivers nothing.
func deaf(t *testing.T, s setup, before func(*world)) *world {
	w := newWorld(t, s)
	w.hub.Intercept(func(githubtest.Delivery) []githubtest.Delivery { return nil })
	before(w)
	w.sweep = time.Second
	w.serve()
	return w
}

// swept waits for a whole sweep that begins from now on, and for all that comes of it.
func (w *world) swept() {
	w.Helper()
	for range 2 {
		var last string
		db := w.db()
		w.equal("reading the last sweep", db.QueryRow(`SELECT value FROM settings WHERE name = 'swept_at'`).Scan(&last), nil)
		db.Close()
		w.until(`(SELECT value FROM settings WHERE name = 'swept_at') <> '` + last + `'`)
	}
	w.settle()
}

func TestSweepFindsWhatNoWebhookToldOf(t *testing.T) {
	w := deaf(t, setup{builder: plainBuilder + "; echo more >> notes", repo: githubtest.RepoSpec{Files: image("11")}}, func(*world) {})
	w.ask(plainTask)
	w.swept()
	w.contains(w.draft().Body, "**Verified")

	w.repo.Comment("maintainer", 2, "/autonom Add a note.")
	w.propose("debian", image("12"))
	w.swept()
	w.contains(w.pull(2).Body, "Add a note.")
	w.contains(w.reply(3), "draft #4")
	w.swept()
	w.records(3)

	// With nothing new, a repository costs one request that is free.
	before := len(w.hub.Requests())
	w.swept()
	for _, r := range w.hub.Requests()[before:] {
		if strings.HasPrefix(r.Path, "/repos/") && r.Status != http.StatusNotModified || r.Method != http.MethodGet {
			t.Errorf("a quiet sweep asked for %v", r)
		}
	}
}

func TestInstallingStartsNoWorkOnABacklog(t *testing.T) {
	w := deaf(t, setup{repo: githubtest.RepoSpec{Files: image("11")}}, func(w *world) {
		w.ask(plainTask)
		w.propose("debian", image("12"))
		w.hub.Backdate(time.Hour)
	})
	w.repo.Comment("reporter", 1, "Any news?")
	w.repo.Comment("reporter", 2, "Any news?")
	w.swept()
	w.records(0)
	w.wroteNothing()
}

func TestLateDeliveryOfASweptLabelStartsNothing(t *testing.T) {
	var late []githubtest.Delivery
	w := deaf(t, setup{}, func(w *world) {
		w.hub.Intercept(func(d githubtest.Delivery) []githubtest.Delivery { late = append(late, d); return nil })
	})
	w.ask(plainTask)
	w.swept()
	w.hub.Intercept(nil)
	w.hub.Redeliver(late[slices.IndexFunc(late, func(d githubtest.Delivery) bool { return d.Action == "labeled" })])
	w.swept()
	w.records(1)
}

func TestSweepDoesNotRunTextThatMayBeRewritten(t *testing.T) {
	w := deaf(t, setup{}, func(*world) {})
	w.stop()
	w.exec(`INSERT OR REPLACE INTO sweeps VALUES (` + fmt.Sprint(w.repo.ID) + `, '{"since": "2020-01-01T00:00:00Z", "cursor": "2020-01-01T00:00:00Z"}')`)
	w.ask(plainTask)
	w.hub.Backdate(time.Minute)
	w.repo.EditBody("reporter", 1, "Something else.")
	w.serve()
	w.swept()
	w.records(0)
	w.contains(w.reply(1), "has changed since")
}

func TestComingBackStartsNoWorkOnABacklog(t *testing.T) {
	for name, leave := range map[string]func(*world){
		"installed again": func(w *world) { w.exec(`UPDATE sweeps SET sweep = json_set(sweep, '$.installation', 1)`) },
		"added again": func(w *world) {
			w.hub.Inject(githubtest.Fault{Path: "/installation/repositories", Status: http.StatusOK}) // which lists none
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := deaf(t, setup{}, func(*world) {})
			w.until(`EXISTS (SELECT 1 FROM sweeps) AND ` + noEvents)
			w.stop()
			w.exec(`UPDATE sweeps SET sweep = json_set(sweep, '$.since', '2020-01-01T00:00:00Z', '$.cursor', '2020-01-01T00:00:00Z')`)
			leave(w)
			w.ask(plainTask)
			w.hub.Backdate(time.Hour)
			w.serve()
			w.swept()
			w.records(0)
		})
	}
}

func TestFailingRepositoryKeepsNoOtherFromItsSweep(t *testing.T) {
	var other *githubtest.Repo
	w := deaf(t, setup{}, func(w *world) {
		w.hub.Inject(githubtest.Fault{Path: "/acme/shop/issues", Status: 500, Times: -1})
		other = must(w.hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/other"}))
	})
	other.OpenIssue(githubtest.Issue{Author: "stranger", Title: "Greet", Labels: []string{"autonom"}})
	w.swept()
	w.equal("replies", len(other.Comments(1)), 1)
}

func TestSweepFindsCIThatTurnsRedLater(t *testing.T) {
	w := deaf(t, setup{config: "on_red_ci: repair\n", builder: plainBuilder + "; echo more >> notes"}, func(*world) {})
	w.ask(plainTask)
	w.swept()
	w.repo.SetCheck(branch, githubtest.Check{Name: "test", Conclusion: "success"})
	w.swept()
	w.contains(w.draft().Body, "1 of 1 pass")

	w.repo.SetStatus(branch, "nightly", "failure", "")
	w.swept()
	w.equal("the second run's trigger", w.records(2)[1].Round.Trigger, "red_ci")

	w.repo.SetCheck("main", githubtest.Check{Name: "test", Conclusion: "failure"})
	w.swept()
	w.equal("the trigger of the task that has no issue", w.records(3)[0].Round.Trigger, "red_default_branch")
}

func TestSweepFindsALabelOnABumpAndItsReopening(t *testing.T) {
	w := deaf(t, setup{repo: githubtest.RepoSpec{Files: image("11")}}, func(w *world) {
		w.propose("debian", image("12"))
		w.hub.Backdate(time.Hour)
	})
	w.swept()
	w.records(0)
	w.repo.Label("maintainer", 1, "autonom")
	w.swept()
	w.repo.Comment("reporter", 1, "Thanks.")
	w.swept()
	w.equal("who asked", w.records(1)[0].Source.Requester, "maintainer")

	w.repo.Close("maintainer", 1)
	w.swept()
	w.repo.Reopen("maintainer", 1)
	w.swept()
	w.records(2)
}

func TestSweepFindsALabelOnAnyonesPullRequest(t *testing.T) {
	w := deaf(t, setup{repo: githubtest.RepoSpec{Files: image("11")}}, func(w *world) {
		must(w.repo.Push("reporter", "fix", githubtest.Commit{Files: files{"notes.txt": "more\n"}, Onto: "main"}))
		must(w.repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: "reporter", Title: "Add notes"}, Head: "fix"}))
		w.hub.Backdate(time.Hour)
	})
	w.swept()
	w.repo.Label("reporter", 1, "autonom")
	w.swept()
	w.records(0)

	w.repo.Unlabel("maintainer", 1, "autonom")
	w.repo.Label("maintainer", 1, "autonom")
	w.swept()
	w.repo.Comment("reporter", 1, "Thanks.")
	w.swept()
	w.equal("where the card is", w.records(1)[0].Publication.Kind, evidence.Checked)
}
