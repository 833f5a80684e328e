package githubtest_test

import (
	"fmt"
	"testing"

	"autonom/app/githubtest"
)

func TestFaultAnswersInsteadOfTheNthMatch(t *testing.T) {
	w := newWorld(t)
	number := w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Bug"})
	w.s.Inject(githubtest.Fault{Method: "POST", Path: "/comments", Nth: 2, Times: 2, Status: 502})
	var statuses []int
	for range 4 {
		got(w.api.Issues.ListComments(t.Context(), owner, name, number, nil))
		_, resp, _ := w.comment(number, "hello")
		statuses = append(statuses, resp.StatusCode)
	}
	equal(t, "statuses", fmt.Sprint(statuses), "[201 502 502 201]")
	equal(t, "comments", len(w.repo.Comments(number)), 2)

	w.s.Inject(githubtest.Fault{Times: -1, Status: 503, Message: "Down"})
	for range 3 {
		wantError(t, errOf(w.comment(number, "hello")), " 503 Down")
	}
	w.s.ClearFaults()
	got(w.comment(number, "hello"))
}

func TestDroppedResponseHidesAWriteThatHappened(t *testing.T) {
	w := newWorld(t)
	c := w.clone()
	sha := c.commit("a", "1")
	w.s.Inject(githubtest.Fault{Path: "/git-receive-pack", Drop: true})
	w.s.Inject(githubtest.Fault{Method: "POST", Path: "/pulls", Drop: true})
	if c.push("HEAD:refs/heads/autonom/x") == nil {
		t.Error("git saw its push succeed")
	}
	equal(t, "branch", w.repo.Head("autonom/x"), sha)
	wantError(t, errOf(w.draft("autonom/x", "")), "EOF")
	equal(t, "pull requests", len(w.repo.Pulls()), 1)
	log := w.s.Requests()
	last := log[len(log)-1]
	equal(t, "log", fmt.Sprint(last, last.Dropped), "POST /repos/acme/shop/pulls 201 true")
}
