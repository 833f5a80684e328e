package gh

import (
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

// A Purpose decides the permissions of a token.
type Purpose int

// The purposes. Each can fetch the code.
const (
	ToRead    Purpose = iota
	ToReply           // read and answer issues
	ToFollow          // read and answer pull requests, and close a draft
	ToTalk            // both of those, and read CI and post our check where the installation allows it
	ToPublish         // all of that, push, and open a draft
	ToInspect         // read, and read CI where the installation allows it
)

// permissions gives what a purpose needs, and as much of what it can do without as the installation has granted.
func (p Purpose) permissions(granted *github.InstallationPermissions) *github.InstallationPermissions {
	read, write := new("read"), new("write")
	wanted := &github.InstallationPermissions{Metadata: read, Contents: read}
	ifGranted := func(level *string, has string) *string {
		if granted == nil || has == *level || has == "write" {
			return level
		}
		return nil
	}
	switch p {
	case ToRead:
		wanted.Issues, wanted.PullRequests = ifGranted(read, granted.GetIssues()), ifGranted(read, granted.GetPullRequests())
	case ToInspect:
		wanted.Checks, wanted.Statuses, wanted.Actions = ifGranted(read, granted.GetChecks()), ifGranted(read, granted.GetStatuses()), ifGranted(read, granted.GetActions())
	case ToReply:
		wanted.Issues = write
	case ToFollow:
		wanted.PullRequests = write
	case ToTalk, ToPublish:
		wanted.Issues, wanted.PullRequests = write, ifGranted(write, granted.GetPullRequests())
		wanted.Checks, wanted.Statuses, wanted.Actions = ifGranted(write, granted.GetChecks()), ifGranted(read, granted.GetStatuses()), ifGranted(read, granted.GetActions())
	}
	if p == ToPublish {
		wanted.Contents, wanted.PullRequests = write, write
	}
	return wanted
}

// Open mints a token for one repository. The Session is good for an hour; open one for each piece of work.
func (c *Client) Open(ctx context.Context, repo task.Repository, purpose Purpose) (*Session, error) {
	scope := github.InstallationTokenOptions{RepositoryIDs: []int64{repo.ID}, Permissions: purpose.permissions(nil)}
	api, token, err := c.mint(ctx, repo.Installation, scope)
	if status(err) == http.StatusUnprocessableEntity || gone(err) {
		// An installation keeps its old permissions until its owner accepts new ones, and a repository may have passed to another.
		if installation, _, lookErr := c.app.Apps.GetRepositoryInstallation(ctx, repo.Owner, repo.Name); lookErr == nil {
			repo.Installation = installation.GetID()
			scope.Permissions = purpose.permissions(installation.GetPermissions())
			api, token, err = c.mint(ctx, repo.Installation, scope)
		} else if !Refused(lookErr) {
			err = lookErr
		}
	}
	if err != nil {
		return nil, fmt.Errorf("getting a token for %s: %w", repo, err)
	}
	return &Session{client: c, api: api, repo: repo, token: token}, nil
}

func (c *Client) mint(ctx context.Context, installation int64, scope github.InstallationTokenOptions) (*github.Client, string, error) {
	pace := c.paceOf(installation)
	if err := pace.limited(); err != nil {
		return nil, "", err
	}
	var token string
	if c.job != nil {
		token = c.job.token
	} else {
		minted, _, err := c.app.Apps.CreateInstallationToken(ctx, installation, &scope)
		if err != nil {
			return nil, "", err
		}
		token = minted.GetToken()
	}
	api, err := c.api(github.WithTransport(pace), github.WithAuthToken(token))
	return api, token, err
}
