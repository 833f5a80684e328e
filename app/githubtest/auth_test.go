package githubtest_test

import (
	"crypto/rand"
	"crypto/rsa"
	"regexp"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v4"
	"github.com/google/go-github/v88/github"

	"autonom/app/githubtest"
)

func TestOnlyASoundJWTIsTheApp(t *testing.T) {
	w := newWorld(t)
	equal(t, "slug", got(w.app.Apps.Get(t.Context(), "")).GetSlug(), githubtest.AppSlug)

	key := must(jwt.ParseRSAPrivateKeyFromPEM(w.s.PrivateKey))
	at := func(d time.Duration) int64 { return time.Now().Add(d).Unix() }
	try := func(method jwt.SigningMethod, key any, claim string, value any) error {
		claims := jwt.MapClaims{"iss": w.s.AppID, "iat": at(-time.Minute), "exp": at(9 * time.Minute), claim: value}
		signed := must(jwt.NewWithClaims(method, claims).SignedString(key))
		return errOf(w.client(github.WithAuthToken(signed)).Apps.Get(t.Context(), ""))
	}
	rs256 := jwt.SigningMethodRS256
	check(t, try(rs256, key, "sub", ""))
	wantError(t, try(rs256, must(rsa.GenerateKey(rand.Reader, 1024)), "sub", ""), " 401 ")
	wantError(t, try(jwt.SigningMethodRS512, key, "sub", ""), " 401 ")
	wantError(t, try(jwt.SigningMethodHS256, w.s.PrivateKey, "sub", ""), " 401 ")
	wantError(t, try(rs256, key, "iss", "1"), " 401 ", "'iss'")
	wantError(t, try(rs256, key, "iat", at(time.Hour)), " 401 ", "'iat'")
	wantError(t, try(rs256, key, "iat", nil), " 401 ", "'iat'")
	wantError(t, try(rs256, key, "exp", at(-time.Second)), " 401 ", "'exp'")
	wantError(t, try(rs256, key, "exp", at(time.Hour)), " 401 ", "too far")
	wantError(t, errOf(w.api.Apps.Get(t.Context(), "")), " 401 ")
	wantError(t, errOf(w.app.Repositories.Get(t.Context(), owner, name)), " 401 ")
	wantError(t, errOf(w.client().Repositories.Get(t.Context(), owner, name)), " 401 ")
}

func TestTokensEndByExpiryOrRevocation(t *testing.T) {
	w := newWorld(t)
	for _, end := range []func(*github.Client){
		func(*github.Client) { w.s.ExpireTokens() },
		func(c *github.Client) { must(c.Apps.RevokeInstallationToken(t.Context())) },
	} {
		token := w.token(nil)
		if !regexp.MustCompile(`^ghs_\d+_[\w-]+\.[\w-]{300,}\.[\w-]+$`).MatchString(token) {
			t.Errorf("token %q is not in the long format", token)
		}
		api, c := w.client(github.WithAuthToken(token)), w.checkout(token)
		equal(t, "default branch", got(api.Repositories.Get(t.Context(), owner, name)).GetDefaultBranch(), trunk)
		must(c.git("ls-remote", c.url))
		end(api)
		wantError(t, errOf(api.Repositories.Get(t.Context(), owner, name)), " 401 Bad credentials")
		_, err := c.git("ls-remote", c.url)
		wantError(t, err, "Authentication failed")
	}
	equal(t, "tokens minted", len(w.s.Tokens()), 2)
}

func TestTokenScopeBindsRESTAndGit(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	other := must(w.s.CreateRepo(githubtest.RepoSpec{FullName: owner + "/other"}))
	for _, scope := range []*github.InstallationTokenOptions{{Repositories: []string{"other"}}, {RepositoryIDs: []int64{other.ID}}} {
		token := w.token(scope)
		api, c := w.client(github.WithAuthToken(token)), w.checkout(token)
		got(api.Repositories.Get(ctx, owner, "other"))
		wantError(t, errOf(api.Repositories.Get(ctx, owner, name)), " 404 ")
		_, err := c.git("ls-remote", c.url)
		wantError(t, err, "not found")
	}

	number := w.repo.OpenIssue(githubtest.Issue{Author: "reporter", Title: "Bug"})
	token := w.token(&github.InstallationTokenOptions{Permissions: &github.InstallationPermissions{Contents: new("read"), Issues: new("read")}})
	w.api = w.client(github.WithAuthToken(token))
	got(w.api.Issues.Get(ctx, owner, name, number))
	wantError(t, errOf(w.comment(number, "hello")), " 403 Resource not accessible by integration")
	c := w.checkout(token)
	must(c.git("clone", c.url, "."))
	wantError(t, c.push("HEAD:refs/heads/autonom/x"), "403")

	for _, tooMuch := range []*github.InstallationTokenOptions{
		{Repositories: []string{"missing"}},
		{Permissions: &github.InstallationPermissions{Workflows: new("write")}},
		{Permissions: &github.InstallationPermissions{Actions: new("write")}},
	} {
		wantError(t, errOf(w.app.Apps.CreateInstallationToken(ctx, w.s.InstallationID, tooMuch)), " 422 ")
	}
	wantError(t, errOf(w.app.Apps.CreateInstallationToken(ctx, 1, nil)), " 404 ")
	installation := new(github.Installation)
	must(w.app.Do(must(w.app.NewRequest(ctx, "GET", "repos/acme/shop/installation", nil)), installation))
	equal(t, "installation", installation.GetID(), w.s.InstallationID)
}

func TestRolesFoldIntoPermissions(t *testing.T) {
	w := newWorld(t)
	for role, want := range map[githubtest.Role]string{
		githubtest.Admin: "admin", githubtest.Maintain: "write", githubtest.Write: "write",
		githubtest.Triage: "read", githubtest.Read: "read", githubtest.None: "none",
	} {
		w.repo.SetRole("someone", role)
		equal(t, string(role), got(w.api.Repositories.GetPermissionLevel(t.Context(), owner, name, "Someone")).GetPermission(), want)
	}
}

func TestBotsAndDeletedAccounts(t *testing.T) {
	w := newWorld(t)
	ctx := t.Context()
	w.s.AddBot("dependabot[bot]")
	number := w.repo.OpenIssue(githubtest.Issue{Author: "lookalike[bot]", Title: "Bug", Labels: []string{"bug"}})
	for login, want := range map[string]string{"dependabot[bot]": "Bot", githubtest.BotLogin: "Bot", "lookalike[bot]": "User"} {
		u := got(w.api.Users.Get(ctx, login))
		equal(t, login, u.GetType(), want)
		equal(t, "id", u.GetID(), w.s.UserID(login))
	}
	w.s.DeleteUser("lookalike[bot]")
	issue := got(w.api.Issues.Get(ctx, owner, name, number))
	equal(t, "author", issue.User, nil)
	equal(t, "body", issue.Body, nil)
	equal(t, "labeller", got(w.api.Issues.ListIssueEvents(ctx, owner, name, number, nil))[0].GetActor().GetLogin(), "ghost")
	wantError(t, errOf(w.api.Users.Get(ctx, "lookalike[bot]")), " 404 ")
	wantError(t, errOf(w.api.Repositories.GetPermissionLevel(ctx, owner, name, "lookalike[bot]")), " 404 ")
}
