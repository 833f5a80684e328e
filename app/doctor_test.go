package app_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/app"
	"autonom/app/githubtest"
	"autonom/app/githubtest/conform"
	"autonom/app/server"
	"autonom/loop/doctor"
)

func TestDoctorNamesWhatTheAppLacksAndWritesNothing(t *testing.T) {
	t.Parallel()
	hub := conform.Start(t)
	repo := must(hub.CreateRepo(githubtest.RepoSpec{FullName: "acme/till", DefaultBranch: "release/2.x", Files: map[string]string{"a": ""}}))
	opts := server.Options{AppID: hub.AppID, PrivateKey: hub.PrivateKey, WebhookSecret: hub.WebhookSecret, GitHubURL: hub.URL}
	visit := doctor.Visit{Remotes: []string{"/srv/git/till", "https://me:hunter2@example.test/fork/till", "git@example.test:acme/till.git"}, Files: fstest.MapFS{
		".github/workflows/ci.yml": {Data: []byte("on: {pull_request: {branches: [release/*]}}\njobs: {e2e: {runs-on: ubuntu-latest, permissions: {}, environment: {name: stage}, steps: [{run: '${{ secrets.KEY }}'}]}}")},
	}}
	expect := func(wants ...string) {
		t.Helper()
		var out strings.Builder
		app.Doctor(t.Context(), opts, visit, "", func(d doctor.Diagnosis) {
			fmt.Fprintf(&out, "%s %s: %s\n%s\n", []string{"skip", "ok", "warn", "fail"}[d.Health], d.Subject, d.What, d.Fix)
		})
		for _, want := range wants {
			if !strings.Contains(out.String(), want) || strings.Contains(out.String(), "hunter2") {
				t.Errorf("want %q in\n%s", want, &out)
			}
		}
	}
	expect("ok app", "ok installed: on acme/till", "ok permissions", "ok events", "warn protection: release/2.x is not protected",
		"the job e2e runs autonom/* code with KEY, unless the environment stage")
	repo.Protect(githubtest.Protection{Ruleset: true})
	expect("warn protection")
	repo.Protect(githubtest.Protection{Classic: true})
	expect("ok protection")
	repo.Protect(githubtest.Protection{Ruleset: true, Approvals: 1})
	visit.Config.HoldCI = new(true)
	expect("ok protection", "ok workflows")

	hub.Grant(githubtest.Permissions{"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write", "workflows": "write"})
	expect("warn permissions: CI cannot be fully followed without actions: read, checks: write", "more than it needs: workflows: write")
	hub.Grant(githubtest.Permissions{"metadata": "read", "contents": "read"})
	expect("fail permissions", "contents: write", "ok protection")
	hub.Suspend()
	expect("fail installed: the App is suspended")
	visit.Remotes = visit.Remotes[:2]
	expect("fail installed: the App is not installed on fork/till\n", "ok workflows")
	opts.AppID++
	expect("fail app: GitHub does not accept", "ok workflows")
	opts.PrivateKey = nil
	expect("fail app: the App's private key is not usable")

	for _, req := range hub.Requests() {
		if req.Method != http.MethodGet && !strings.HasSuffix(req.Path, "/access_tokens") {
			t.Errorf("doctor sent %s", req)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
