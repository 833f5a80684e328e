package gh

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/google/go-github/v88/github"
)

// errNotAllowed marks a request that was never sent.
var errNotAllowed = errors.New("not on autonom's list of allowed GitHub requests")

// A route is one allowed request. If body is set, it must accept the request's JSON object.
type route struct {
	pattern *regexp.Regexp
	body    func(fields map[string]any) bool
}

// The permission that allows a push also allows a merge, so this list is what keeps autonom from merging.
var routes = []route{
	allow(`GET (app|app/installations|installation/repositories)`, nil),
	allow(`POST app/installations/\d+/access_tokens`, nil),
	allow(`GET REPO(/installation)?`, nil),
	allow(`GET REPO/collaborators/[^/]+/permission`, nil),
	allow(`GET (advisories|REPO/(releases|tags|compare/.+|contents/.+))`, nil),
	allow(`GET REPO/issues(/\d+(/events)?)?`, nil),
	allow(`POST REPO/(issues|issues/comments|pulls/comments)/\d+/reactions`, nil),
	allow(`(GET|POST) REPO/issues/\d+/comments`, nil),
	allow(`PATCH REPO/issues/comments/\d+`, only("body")),
	allow(`GET REPO/pulls(/\d+)?`, nil),
	allow(`POST REPO/pulls`, func(f map[string]any) bool { return f["draft"] == true }),
	allow(`PATCH REPO/pulls/\d+`, only("body", "title")),
	allow(`GET REPO/pulls/\d+/(reviews|comments)`, nil),
	allow(`POST REPO/pulls/\d+/comments/\d+/replies`, only("body")),
	allow(`GET REPO/commits/[0-9a-f]+/(check-runs|status)`, nil),
	allow(`GET REPO/actions/(runs|jobs/\d+/logs)`, nil),
	allow(`(POST REPO/check-runs|PATCH REPO/check-runs/\d+)`, nil),
	allow(`GET REPO/(rules/)?branches/.+`, nil),
	allow(`POST REPO/git/(blobs|trees|commits)`, nil), // objects only: no ref moves but by a leased push
}

// closing is sent only for a pull request that GitHub says is one of our own drafts.
var closing = allow(`PATCH REPO/pulls/\d+`, func(f map[string]any) bool {
	return f["state"] == "closed" && only("state", "body")(f)
})

// only accepts an object that has some of these fields, and no others.
func only(names ...string) func(map[string]any) bool {
	return func(fields map[string]any) bool {
		for name := range fields {
			if !slices.Contains(names, name) {
				return false
			}
		}
		return len(fields) > 0
	}
}

func allow(pattern string, body func(map[string]any) bool) route {
	// GitHub uses the second form in links to further pages, and to redirect after a rename.
	const repo = `(repos/[^/]+/[^/]+|repositories/\d+)`
	return route{regexp.MustCompile("^" + strings.ReplaceAll(pattern, "REPO", repo) + "$"), body}
}

// allowList is a transport that sends only the routes above, and only to the
// API's own address, so that a redirect cannot carry a token elsewhere.
type allowList struct {
	base  *url.URL
	next  http.RoundTripper
	self  *atomic.Pointer[string] // the App's login, once it is known
	guard func(context.Context) error
}

func (a *allowList) RoundTrip(req *http.Request) (*http.Response, error) {
	var err error
	allowed := a.matches(req, routes...)
	if !allowed && a.matches(req, closing) {
		allowed, err = a.isOwnDraft(req)
	}
	if allowed && a.guard != nil && req.Method != http.MethodGet {
		req, err = guarded(req, a.guard)
	}
	if allowed && err == nil {
		return a.next.RoundTrip(req)
	}
	if req.Body != nil {
		req.Body.Close()
	}
	return nil, cmp.Or(err, fmt.Errorf("%s %s is %w", req.Method, req.URL.Path, errNotAllowed))
}

// isOwnDraft reads the pull request that a request is about to change.
func (a *allowList) isOwnDraft(change *http.Request) (bool, error) {
	req := change.Clone(change.Context())
	req.Method, req.Body, req.GetBody, req.ContentLength = http.MethodGet, nil, nil, 0
	req.Header.Del("Content-Type")
	resp, err := a.next.RoundTrip(req)
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()
	if err := github.CheckResponse(resp); err != nil {
		return false, err
	}
	var pull github.PullRequest
	if err := json.NewDecoder(resp.Body).Decode(&pull); err != nil {
		return false, err
	}
	self := a.self.Load()
	return self != nil && pull.GetUser().GetLogin() == *self && pull.GetDraft(), nil
}

func (a *allowList) matches(req *http.Request, routes ...route) bool {
	u := req.URL
	rest, inside := strings.CutPrefix(u.Path, a.base.Path)
	if !inside || u.Scheme != a.base.Scheme || u.Host != a.base.Host || path.Clean(u.Path) != u.Path {
		return false
	}
	return slices.ContainsFunc(routes, func(r route) bool {
		return r.pattern.MatchString(req.Method+" "+rest) && (r.body == nil || r.body(fieldsOf(req)))
	})
}

// fieldsOf returns the JSON object in a request's body, or nil.
func fieldsOf(req *http.Request) (fields map[string]any) {
	if req.GetBody == nil {
		return nil
	}
	body, err := req.GetBody()
	if err != nil {
		return nil
	}
	defer body.Close()
	if json.NewDecoder(body).Decode(&fields) != nil {
		return nil
	}
	return fields
}
