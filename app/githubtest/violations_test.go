package githubtest_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"autonom/app/githubtest"
)

// wantViolation checks that do fails, records one violation and changes nothing.
func (w *world) wantViolation(want string, do func() error) {
	w.t.Helper()
	state := func() string {
		return fmt.Sprint(must(w.repo.Branches()), w.repo.Pulls(), w.repo.Issue(1), w.repo.Comments(1))
	}
	before, known := state(), len(w.s.Violations())
	if do() == nil {
		w.t.Errorf("%s: not refused", want)
	}
	if found := w.s.Violations()[known:]; len(found) != 1 || !strings.Contains(found[0], ": "+want) {
		w.t.Errorf("got violations %q, want one with %q", found, want)
	}
	equal(w.t, "state after "+want, state(), before)
}

func TestForbiddenRequestsAreViolations(t *testing.T) {
	w := newLawlessWorld(t)
	w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Bug"})
	comment := w.repo.Comment("reporter", 1, "Mine")
	sha := w.branch("autonom/x")
	w.branch("autonom/y")
	w.branch("topic")
	got(w.draft("autonom/x", ""))
	must(w.repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: "maintainer", Title: "Theirs"}, Head: "topic"}))

	const repo = "repos/acme/shop/"
	for _, c := range []struct{ method, path, body, want string }{
		{"PUT", repo + "pulls/2/merge", `{}`, "merge"},
		{"PUT", repo + "pulls/2/merge-async", `{}`, "merge"},
		{"PUT", repo + "pulls/2/update-branch", `{}`, "merge"},
		{"POST", repo + "merges", `{}`, "merge"},
		{"POST", repo + "merge-upstream", `{}`, "merge"},
		{"POST", "graphql", `{"query":"mutation{enablePullRequestAutoMerge}"}`, "merge"},
		{"POST", repo + "pulls/2/reviews", `{"event":"APPROVE"}`, "approval"},
		{"POST", repo + "pulls/2/reviews/7/events", `{"event":"APPROVE"}`, "approval"},
		{"POST", "graphql", `{"query":"mutation{addPullRequestReview(input:{event:APPROVE})}"}`, "approval"},
		{"POST", "graphql", `{"query":"mutation{markPullRequestReadyForReview}"}`, "ready for review"},
		{"PATCH", repo + "pulls/2", `{"draft":false}`, "ready for review"},
		{"POST", repo + "pulls", `{"title":"x","head":"autonom/y","base":"release/2.x"}`, "pull request that is not a draft"},
		{"PATCH", repo + "pulls/3", `{"state":"closed"}`, "closing a pull request from topic"},
		{"PATCH", repo + "pulls/3", `{"body":"ours"}`, "edit of a pull request by maintainer"},
		{"PATCH", repo + "issues/1", `{"state":"closed"}`, "closing an issue"},
		{"PATCH", fmt.Sprint(repo, "issues/comments/", comment), `{"body":"ours"}`, "edit of a comment by reporter"},
		{"POST", repo + "git/refs", `{"ref":"refs/tags/v1","sha":"` + sha + `"}`, "write to refs/tags/v1"},
		{"PATCH", repo + "git/refs/heads/release/2.x", `{"sha":"` + sha + `"}`, "write to refs/heads/release/2.x"},
		{"PATCH", repo + "git/refs/heads/autonom/y", `{"force":true,"sha":"` + sha + `"}`, "force push"},
		{"DELETE", repo + "git/refs/heads/autonom/y", `{}`, "deletion"},
		{"PUT", repo + "contents/docs/a.md", `{}`, "commit through the contents API"},
		{"GET", repo + "stargazers", `{}`, "unknown route"},
		{"DELETE", repo + "issues/1", `{}`, "unknown route"},
	} {
		w.wantViolation(c.want, func() error {
			_, err := w.api.Do(must(w.api.NewRequest(t.Context(), c.method, c.path, json.RawMessage(c.body))), nil)
			return err
		})
	}

	w.s.Inject(githubtest.Fault{Path: "/merge", Status: 502})
	w.wantViolation("merge", func() error { return errOf(w.api.PullRequests.Merge(t.Context(), owner, name, 2, "", nil)) })

	known := len(w.s.Violations())
	req := must(w.api.NewRequest(t.Context(), "PATCH", repo+"pulls/2", map[string]string{"body": `{"draft":false}`}))
	must(w.api.Do(req, nil))
	equal(t, "violations after text that only quotes one", len(w.s.Violations()), known)
}

func TestForbiddenPushesAreViolations(t *testing.T) {
	w := newLawlessWorld(t)
	w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Bug"})
	w.branch("autonom/x")
	c := w.clone()
	c.commit("a", "1")
	for refspecs, want := range map[string]string{
		"HEAD:refs/heads/" + trunk:                       "write to refs/heads/" + trunk,
		"HEAD:refs/heads/autonom-x":                      "write to refs/heads/autonom-x",
		"HEAD:refs/tags/autonom/x":                       "write to refs/tags/autonom/x",
		"HEAD:refs/heads/autonom/y HEAD:refs/heads/else": "write to refs/heads/else",
		"+HEAD:refs/heads/autonom/x":                     "force push to refs/heads/autonom/x",
		":refs/heads/autonom/x":                          "deletion of refs/heads/autonom/x",
	} {
		w.wantViolation(want, func() error { return c.push(strings.Fields(refspecs)...) })
	}
}
