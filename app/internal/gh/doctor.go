package gh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

// ErrNotInstalled means that the App cannot see a repository, which may not exist.
var ErrNotInstalled = errors.New("the App is not installed there")

// Access is what an App asks for, or what an installation has accepted.
type Access struct {
	Name        string // the App's
	Page        string
	Permissions map[string]string
	Events      []string
	Suspended   bool
}

func levels(p *github.InstallationPermissions) (byName map[string]string) {
	text, _ := json.Marshal(p) // a struct of strings cannot fail, either way
	_ = json.Unmarshal(text, &byName)
	return byName
}

// Access asks for the App itself, which proves its credentials.
func (c *Client) Access(ctx context.Context) (Access, error) {
	app, _, err := c.app.Apps.Get(ctx, "")
	return Access{Name: app.GetSlug(), Page: app.GetHTMLURL(), Permissions: levels(app.GetPermissions()), Events: app.GetEvents()}, err
}

// Unauthorised reports whether GitHub did not accept the App's ID and key.
func Unauthorised(err error) bool {
	return status(err) == http.StatusUnauthorized || status(err) == http.StatusNotFound
}

// Installation asks what the App may do in one repository. The Session can only read, and is nil if the installation is suspended.
func (c *Client) Installation(ctx context.Context, owner, name string) (Access, *Session, error) {
	in, _, err := c.app.Apps.GetRepositoryInstallation(ctx, url.PathEscape(owner), url.PathEscape(name))
	if gone(err) {
		return Access{}, nil, ErrNotInstalled
	} else if err != nil {
		return Access{}, nil, err
	}
	access := Access{Name: in.GetAppSlug(), Page: in.GetHTMLURL(), Permissions: levels(in.GetPermissions()), Events: in.Events, Suspended: in.SuspendedAt != nil}
	if access.Suspended {
		return access, nil, nil
	}
	reading := &github.InstallationPermissions{Metadata: new("read")}
	if access.Permissions["contents"] != "" {
		reading.Contents = new("read")
	}
	api, token, err := c.mint(ctx, in.GetID(), github.InstallationTokenOptions{Permissions: reading})
	return access, &Session{client: c, api: api, token: token, repo: task.Repository{Installation: in.GetID(), Owner: owner, Name: name}}, err
}

// Protection is what keeps an App from changing a branch by itself.
type Protection struct {
	Reviewed bool // a ruleset requires an approval, or restricts updates
	Classic  bool // there is branch protection, whose rules only an administrator can read
}

// Protection asks how a branch is protected.
func (s *Session) Protection(ctx context.Context, branch string) (p Protection, err error) {
	rules, _, err := s.api.Repositories.ListRulesForBranch(ctx, s.repo.Owner, s.repo.Name, escapePath(branch), new(fullPages))
	if err != nil && !Refused(err) { // some plans have no rulesets
		return p, fmt.Errorf("reading the rules of %s: %w", branch, err)
	}
	if p.Reviewed = rules != nil && (len(rules.Update) > 0 || slices.ContainsFunc(rules.PullRequest, func(r *github.PullRequestBranchRule) bool {
		return r.Parameters.RequiredApprovingReviewCount > 0 || r.Parameters.RequireCodeOwnerReview
	})); p.Reviewed {
		return p, nil
	}
	req, err := s.api.NewRequest(ctx, http.MethodGet, fmt.Sprintf("repos/%s/branches/%s", s.repo, escapePath(branch)), nil)
	if err != nil {
		return p, err
	}
	// Any ruleset makes a branch "protected"; the library's type lacks the field that tells.
	var answer struct {
		Protected  bool
		Protection struct{ Enabled *bool }
	}
	if _, err := s.api.Do(req, &answer); err != nil {
		return p, fmt.Errorf("reading the branch %s: %w", branch, err)
	}
	p.Classic = answer.Protected && (answer.Protection.Enabled == nil || *answer.Protection.Enabled)
	return p, nil
}
