package gh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-github/v88/github"

	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/internal/task"
)

var errSent = errors.New("sent")

// wire stands where the network would be.
type wire struct{}

func (wire) RoundTrip(*http.Request) (*http.Response, error) { return nil, errSent }

func TestTransportSendsOnlyListedRequests(t *testing.T) {
	const api = "https://github.example/api/v3/"
	const repo = api + "repos/acme/shop/"
	base, _ := url.Parse(api)
	transport := &allowList{base: base, next: wire{}}
	for _, c := range []struct {
		method, url, body string
		want              error
	}{
		{"POST", repo + "pulls", `{"draft":true}`, errSent},
		{"PATCH", repo + "pulls/2", `{"body":"x"}`, errSent},
		{"GET", api + "repositories/7/issues/1/comments?page=2", "", errSent},
		{"POST", repo + "pulls", `{"draft":false}`, errNotAllowed},
		{"POST", repo + "pulls", `{"body":"\"draft\":true"}`, errNotAllowed},
		{"POST", repo + "pulls", `{"draft":true,"draft":false}`, errNotAllowed},
		{"PATCH", repo + "pulls/2", `{"body":"x","base":"other"}`, errNotAllowed},
		{"PATCH", repo + "pulls/2", `{"state":"open"}`, errNotAllowed},
		{"PATCH", repo + "pulls/2", `{"state":"closed","base":"other"}`, errNotAllowed},
		{"PATCH", repo + "issues/2", `{"state":"closed"}`, errNotAllowed},
		{"PUT", repo + "pulls/2/merge", "", errNotAllowed},
		{"PUT", repo + "pulls/2/merge-async", "", errNotAllowed},
		{"POST", repo + "merges", "", errNotAllowed},
		{"POST", repo + "pulls/2/reviews", `{"event":"APPROVE"}`, errNotAllowed},
		{"PATCH", repo + "git/refs/heads/main", "", errNotAllowed},
		{"POST", api + "graphql", "", errNotAllowed},
		{"DELETE", api + "repos/acme/shop", "", errNotAllowed},
		{"GET", api + "repos/../user", "", errNotAllowed},
		{"GET", "https://other.example/api/v3/app", "", errNotAllowed},
		{"GET", "http://github.example/api/v3/app", "", errNotAllowed},
		{"GET", "https://github.example/app", "", errNotAllowed},
	} {
		req, _ := http.NewRequest(c.method, c.url, strings.NewReader(c.body))
		if _, err := transport.RoundTrip(req); !errors.Is(err, c.want) { //nolint:bodyclose // wire gives no response
			t.Errorf("%s %s %s: got %v, want %v", c.method, c.url, c.body, err, c.want)
		}
	}
}

func TestWriteThatIsRefusedWhileConnectingNeverArrives(t *testing.T) {
	for _, refuse := range []bool{false, true} {
		var arrived, lost atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, err := io.ReadAll(r.Body)
			arrived.Store(err == nil)
		}))
		base, _ := url.Parse(server.URL + "/")
		transport := &allowList{base: base, next: server.Client().Transport, guard: func(context.Context) error {
			if lost.Load() {
				return errors.New("too late")
			}
			return nil
		}}
		ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { lost.Store(refuse) }})
		req, _ := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+"/repos/acme/shop/issues/1/comments", strings.NewReader(`{"body":"x"}`))
		resp, err := transport.RoundTrip(req)
		if err == nil {
			resp.Body.Close()
		}
		server.Close()
		if arrived.Load() == refuse || (err != nil) != refuse {
			t.Errorf("refused: %t; arrived: %t; error: %v", refuse, arrived.Load(), err)
		}
	}
}

func TestOnlyADefiniteNoIsARefusal(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		want    bool
	}{
		{403, "Resource not accessible by integration", true},
		{404, "Not Found", true},
		{422, "Validation Failed", true},
		{401, "Bad credentials", false},
		{403, "You have exceeded a secondary rate limit", false},
		{429, "", false},
		{502, "", false},
	} {
		err := &github.ErrorResponse{Response: &http.Response{StatusCode: c.status}, Message: c.message}
		if got := Refused(err); got != c.want {
			t.Errorf("%d %s: got %v", c.status, c.message, got)
		}
	}
}

func TestTokenCoversOneRepositoryAndItsPurpose(t *testing.T) {
	hub, err := githubtest.Start(githubtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", Files: map[string]string{"a": ""}})
	if err != nil {
		t.Fatal(err)
	}
	client, err := New(hub.URL, hub.AppID, hub.PrivateKey, nil)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		ToRead:    "map[contents:read issues:read metadata:read pull_requests:read]",
		ToReply:   "map[contents:read issues:write metadata:read]",
		ToFollow:  "map[contents:read metadata:read pull_requests:write]",
		ToPublish: "map[actions:read checks:write contents:write issues:write metadata:read pull_requests:write statuses:read]",
		ToTalk:    "map[actions:read checks:write contents:read issues:write metadata:read pull_requests:write statuses:read]",
	} {
		if _, err := client.Open(t.Context(), task.Repository{ID: repo.ID, Installation: hub.InstallationID}, Purpose(i)); err != nil {
			t.Fatal(err)
		}
		var asked struct {
			IDs         []int64 `json:"repository_ids"`
			Permissions map[string]string
		}
		if err := json.Unmarshal([]byte(hub.Requests()[i].Body), &asked); err != nil {
			t.Fatal(err)
		}
		if got, want := fmt.Sprint(asked), fmt.Sprintf("{[%d] %s}", repo.ID, want); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTransportClosesOnlyOurOwnDrafts(t *testing.T) {
	hub := conform.Start(t)
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop", Files: map[string]string{"a": ""}})
	client, clientErr := New(hub.URL, hub.AppID, hub.PrivateKey, nil)
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	session, err := client.Open(t.Context(), task.Repository{ID: repo.ID, Installation: hub.InstallationID, Owner: "acme", Name: "shop"}, ToFollow)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range []struct {
		author string
		draft  bool
		want   error
	}{{githubtest.BotLogin, true, nil}, {githubtest.BotLogin, false, errNotAllowed}, {"maintainer", true, errNotAllowed}} {
		branch := fmt.Sprint("autonom/bump-", i)
		_, pushErr := repo.Push(c.author, branch, githubtest.Commit{})
		number, err := repo.OpenPull(githubtest.Pull{Issue: githubtest.Issue{Author: c.author, Title: "Title"}, Head: branch, Draft: c.draft})
		if err := errors.Join(pushErr, err); err != nil {
			t.Fatal(err)
		}
		if err := session.CloseDraft(t.Context(), number, "Over."); !errors.Is(err, c.want) || repo.Issue(number).Closed != (c.want == nil) {
			t.Errorf("%+v: got %v, and %+v", c, err, repo.Issue(number))
		}
	}
}

func TestAnotherPrivateRepositorysReleasesStayUnread(t *testing.T) {
	hub := conform.Start(t)
	shop, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop"})
	client, clientErr := New(hub.URL, hub.AppID, hub.PrivateKey, nil)
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]int{"acme/public": 1, "acme/private": 0} {
		library, err := hub.CreateRepo(githubtest.RepoSpec{FullName: name, Public: name == "acme/public"})
		if err != nil {
			t.Fatal(err)
		}
		library.AddRelease(githubtest.Release{Tag: "v1", Body: "Notes."})
		got, err := client.Forge(task.Repository{ID: shop.ID, Installation: hub.InstallationID}).Releases(t.Context(), hub.URL+"/"+name)
		if err != nil || len(got) != want {
			t.Errorf("%s: got %v, %v; want %d", name, got, err, want)
		}
	}
}

func TestOurOwnPullRequestIsNoRefusalInEitherShape(t *testing.T) {
	const text = `"A pull request already exists for acme:autonom/issue-1."`
	for _, details := range []string{`[{"message": ` + text + `}]`, text} {
		body := io.NopCloser(strings.NewReader(`{"message": "Validation Failed", "errors": ` + details + `}`))
		err := github.CheckResponse(&http.Response{StatusCode: http.StatusUnprocessableEntity, Body: body})
		if Refused(err) || !strings.Contains(Reason(err), "acme:autonom") {
			t.Errorf("%s: refused, or the reason is only %q", details, Reason(err))
		}
	}
}

func TestSweepGetsPastManyChangesAtOneMoment(t *testing.T) {
	hub, err := githubtest.Start(githubtest.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	repo, err := hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/shop"})
	client, clientErr := New(hub.URL, hub.AppID, hub.PrivateKey, nil)
	if err := errors.Join(err, clientErr); err != nil {
		t.Fatal(err)
	}
	for range maxChanges + 1 {
		repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Title"})
	}
	session, err := client.Open(t.Context(), task.Repository{ID: repo.ID, Installation: hub.InstallationID, Owner: "acme", Name: "shop"}, ToReply)
	if err != nil {
		t.Fatal(err)
	}
	cursor := time.Now().Add(-time.Hour)
	for _, want := range []int{maxChanges, maxChanges + 1} {
		changes, all, err := session.Changes(t.Context(), cursor)
		if err != nil || len(changes) != want || all != (want > maxChanges) {
			t.Fatalf("got %d changes, %v and %v; want %d", len(changes), all, err, want)
		}
		cursor = changes[want-1].Updated
	}
}
