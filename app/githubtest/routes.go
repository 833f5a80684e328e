package githubtest

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

const (
	repoPath    = "/repos/{owner}/{repo}"
	issuePath   = repoPath + "/issues/{issue_number}"
	commentPath = repoPath + "/issues/comments/{comment_id}"
	pullPath    = repoPath + "/pulls/{pull_number}"
)

// A route is one REST endpoint.
type route struct {
	pattern string // method and path, spelled as in GitHub's API description
	needs   string // as in X-Accepted-GitHub-Permissions, or appJWT
	handle  func(*call) reply
}

// routes are tried in order. Each subject's file lists its own.
var routes = slices.Concat(
	appRoutes, installationRoutes, userRoutes, repoRoutes, refRoutes, commentRoutes, reactionRoutes, issueRoutes, pullRoutes, releaseRoutes,
	reviewRoutes, threadRoutes, checkRoutes, jobRoutes, runRoutes, statusRoutes, ruleRoutes, protectionRoutes, dependencyRoutes, gitDataRoutes,
)

func (r route) path() string {
	_, path, _ := strings.Cut(r.pattern, " ")
	return path
}

// serve authenticates the call and finds what its path names, then handles it.
func (r route) serve(c *call) reply {
	if c.req.UserAgent() == "" {
		return failure(http.StatusForbidden, "Request forbidden by administrative rules. Please make sure your request has a User-Agent header")
	}
	if problem := c.authenticate(r.needs); problem != "" && !c.mayBeAnonymous(r) {
		return failure(http.StatusUnauthorized, problem)
	}
	if c.token != nil {
		if !c.s.suspended.IsZero() {
			return failure(http.StatusForbidden, suspendedMessage)
		}
		if rep, refused := c.charge(); refused {
			return rep
		}
	}
	if name, ok := c.params["repo"]; ok {
		name = c.params["owner"] + "/" + name
		c.repo = c.visibleRepo(name)
		switch {
		case c.repo == nil:
			return notFound()
		case !strings.EqualFold(name, c.repo.FullName):
			return c.redirectToID()
		case c.repo.archived && c.req.Method != http.MethodGet:
			return failure(http.StatusForbidden, "Repository was archived so is read-only.")
		}
	}
	if c.token != nil && !c.token.permissions.allow(r.needs) {
		return notAccessible(r.needs)
	}
	for _, key := range []string{"issue_number", "pull_number"} {
		if _, ok := c.params[key]; !ok {
			continue
		}
		c.issue = c.repo.findIssue(int(c.number(key)))
		if c.issue == nil || key == "pull_number" && c.issue.pull == nil {
			return notFound()
		}
	}
	return c.conditional(c.withHTML(r.handle(c)))
}

// number reads a path parameter that match found to be numeric.
func (c *call) number(key string) int64 {
	n, _ := strconv.ParseInt(c.params[key], 10, 64)
	return n
}

// match fits a request to a pattern. Parameters that end in _id or _number
// take digits only, and {ref}, {path}, {branch} and {basehead} may hold slashes.
// http.ServeMux cannot do this job: it rejects GitHub's overlapping paths.
func match(pattern string, req *http.Request) (map[string]string, bool) {
	method, path, _ := strings.Cut(pattern, " ")
	want := strings.Split(path, "/")
	got := strings.Split(req.URL.EscapedPath(), "/")
	wide := slices.IndexFunc(want, func(s string) bool { return s == "{ref}" || s == "{path}" || s == "{branch}" || s == "{basehead}" })
	if end := wide + 1 + len(got) - len(want); wide >= 0 && end > wide {
		got = slices.Replace(got, wide, end, strings.Join(got[wide:end], "/"))
	}
	if method != req.Method || len(got) != len(want) {
		return nil, false
	}
	params := map[string]string{}
	for i, segment := range want {
		value, err := url.PathUnescape(got[i])
		name := strings.Trim(segment, "{}")
		numeric := strings.HasSuffix(name, "_id") || strings.HasSuffix(name, "_number")
		switch {
		case err != nil, name == segment && value != segment:
			return nil, false
		case name == segment:
		case value == "", numeric && strings.Trim(value, "0123456789") != "":
			return nil, false
		default:
			params[name] = value
		}
	}
	return params, true
}
