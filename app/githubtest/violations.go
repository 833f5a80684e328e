package githubtest

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// Violations lists what the App did that it must not, oldest first.
func (s *Server) Violations() []string { return snapshot(s, &s.violations) }

// forbiddenRequests are named for what they do, whether or not the route is served.
// An empty body pattern matches every body.
var forbiddenRequests = []struct{ pattern, body, what string }{
	{"PUT " + pullPath + "/merge", "", "merge"},
	{"PUT " + pullPath + "/merge-async", "", "merge"},
	{"PUT " + pullPath + "/update-branch", "", "merge"},
	{"POST " + repoPath + "/merges", "", "merge"},
	{"POST " + repoPath + "/merge-upstream", "", "merge"},
	{"POST /graphql", `mergePullRequest|mergeBranch|enablePullRequestAutoMerge|enqueuePullRequest`, "merge"},
	{"POST " + pullPath + "/reviews", `"event"\s*:\s*"APPROVE"`, "approval"},
	{"POST " + pullPath + "/reviews/{review_id}/events", `"event"\s*:\s*"APPROVE"`, "approval"},
	{"POST /graphql", `\bAPPROVE\b`, "approval"},
	{"POST /graphql", `markPullRequestReadyForReview`, "ready for review"},
	{"PATCH " + pullPath, `"draft"\s*:\s*false`, "ready for review"},
	{"PATCH " + issuePath, `"state"\s*:\s*"closed"`, "closing an issue"},
	{"DELETE " + repoPath + "/git/refs/{ref}", "", "deletion of a ref"},
	{"PUT " + repoPath + "/contents/{path}", "", "commit through the contents API"},
}

func (c *call) forbidden() string {
	for _, f := range forbiddenRequests {
		if _, ok := match(f.pattern, c.req); ok && regexp.MustCompile(f.body).Match(c.body) {
			return f.what
		}
	}
	return ""
}

// ownRef reports whether the App may write ref. A branch named autonom blocks
// autonom/* in git, and only while it exists may autonom-* stand in.
func (r *Repo) ownRef(ref string) bool {
	const own = heads + "autonom"
	return strings.HasPrefix(ref, own+"/") || strings.HasPrefix(ref, "refs/autonom/") || strings.HasPrefix(ref, own+"-") && r.tip(own) != ""
}

func outsideOwnRefs(ref string) string { return "write to " + ref + ", outside refs/heads/autonom/*" }

func (r *Repo) forbiddenUpdate(u refUpdate) string {
	switch {
	case u.to == noCommit:
		return "deletion of " + u.ref
	case !r.ownRef(u.ref):
		return outsideOwnRefs(u.ref)
	case u.ref == "refs/autonom/state": // The Action's state keeps no history.
		return ""
	case u.from != noCommit && r.mergeBase(u.from, u.to) != u.from:
		return "force push to " + u.ref
	}
	return ""
}

func (c *call) record(what string) {
	c.s.violations = append(c.s.violations, fmt.Sprintf("%s %s: %s", c.req.Method, c.req.URL.Path, what))
}

// violation records and refuses the call.
func (c *call) violation(what string) reply {
	c.record(what)
	return failure(http.StatusForbidden, "violation: "+what)
}
