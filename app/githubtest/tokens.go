package githubtest

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// tokenLifetime is how long GitHub honours an installation token.
const tokenLifetime = time.Hour

// Permissions map a name such as "contents" to "read" or "write".
type Permissions map[string]string

func defaultPermissions() Permissions {
	return Permissions{
		"contents": "write", "issues": "write", "pull_requests": "write", "checks": "write",
		"metadata": "read", "actions": "read", "statuses": "read", "merge_queues": "read",
	}
}

// allow reads needs as GitHub writes them: name=level, with ";" for "or".
func (p Permissions) allow(needs string) bool {
	return needs == "" || slices.ContainsFunc(strings.Split(needs, ";"), func(need string) bool {
		name, level, _ := strings.Cut(need, "=")
		return p[name] != "" && (p[name] == level || level == "read")
	})
}

func notAccessible(needs string) reply {
	rep := failure(http.StatusForbidden, "Resource not accessible by integration")
	rep.header.Set("X-Accepted-GitHub-Permissions", needs)
	return rep
}

type token struct {
	secret      string
	expires     time.Time
	repos       []*Repo // none means all
	permissions Permissions
	job         bool // it is a job's own
}

// Grant replaces what the installation may ask for in new tokens. At first that is write
// on contents, issues, pull_requests and checks, and read on metadata, actions and statuses.
func (s *Server) Grant(p Permissions) {
	s.locked(func() {
		s.granted = Permissions{"metadata": "read"}
		maps.Copy(s.granted, p)
	})
}

// ExpireTokens ends every installation token minted so far.
func (s *Server) ExpireTokens() {
	s.locked(func() {
		for _, t := range s.tokens {
			t.expires = time.Time{}
		}
	})
}

// Tokens lists every installation token ever minted, so that a test can look for leaks.
func (s *Server) Tokens() []string {
	var secrets []string
	for _, t := range snapshot(s, &s.tokens) {
		secrets = append(secrets, t.secret)
	}
	return secrets
}

func (s *Server) liveToken(secret string) *token {
	for _, t := range s.tokens {
		if t.secret == secret && time.Now().Before(t.expires) {
			return t
		}
	}
	return nil
}

func (t *token) covers(r *Repo) bool { return len(t.repos) == 0 || slices.Contains(t.repos, r) }

// visibleRepo hides a repository outside the token's scope, except from a read of a public one.
func (c *call) visibleRepo(fullName string) *Repo {
	key := strings.ToLower(fullName)
	r := cmp.Or(c.s.repos[key], c.s.formerNames[key])
	if r == nil || r.deleted {
		return nil
	}
	if r.public && c.req.Method == http.MethodGet {
		return r
	}
	if c.token != nil && !c.token.covers(r) {
		return nil
	}
	return r
}

func createToken(c *call) reply {
	var in struct {
		Repositories  []string
		RepositoryIDs []int64 `json:"repository_ids"`
		Permissions   Permissions
	}
	if !c.decode(&in) {
		return badJSON()
	}
	if c.number("installation_id") != c.s.InstallationID {
		return notFound()
	}
	if !c.s.suspended.IsZero() {
		return failure(http.StatusForbidden, suspendedMessage)
	}
	repos, ok := c.s.selectRepos(in.Repositories, in.RepositoryIDs)
	if !ok {
		return failure(http.StatusUnprocessableEntity, "There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	if len(in.Permissions) == 0 {
		in.Permissions = maps.Clone(c.s.granted)
	}
	for name, level := range in.Permissions {
		if !c.s.granted.allow(name + "=" + level) {
			return failure(http.StatusUnprocessableEntity, "The permissions requested are not granted to this installation.")
		}
	}
	in.Permissions["metadata"] = "read"
	t := &token{
		secret:  fmt.Sprintf("ghs_%d_%s.%s.%s", c.s.AppID, randomText(27), randomText(290), randomText(64)),
		expires: time.Now().Add(tokenLifetime), repos: repos, permissions: in.Permissions,
	}
	c.s.tokens = append(c.s.tokens, t)
	return answer(http.StatusCreated, t.json())
}

func (s *Server) selectRepos(names []string, ids []int64) (repos []*Repo, allFound bool) {
	add := func(wanted func(*Repo) bool) bool {
		before := len(repos)
		for _, r := range s.repos {
			if wanted(r) {
				repos = append(repos, r)
			}
		}
		return len(repos) > before
	}
	for _, name := range names {
		if !add(func(r *Repo) bool { return strings.EqualFold(r.Name, name) }) {
			return nil, false
		}
	}
	for _, id := range ids {
		if !add(func(r *Repo) bool { return r.ID == id }) {
			return nil, false
		}
	}
	return repos, true
}

func (t *token) json() object {
	o := object{"token": t.secret, "expires_at": stamp(t.expires), "permissions": t.permissions, "repository_selection": "all"}
	var repos []object
	for _, r := range t.repos {
		repos = append(repos, r.json())
	}
	if repos != nil {
		o["repository_selection"], o["repositories"] = "selected", repos
	}
	return o
}

func revokeToken(c *call) reply {
	c.token.expires = time.Time{}
	return reply{status: http.StatusNoContent}
}

func randomText(bytes int) string {
	data := make([]byte, bytes)
	rand.Read(data)
	return base64.RawURLEncoding.EncodeToString(data)
}
