package gh

// This file reads what has changed, for those who may have missed the event.

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

const (
	// surveyLifetime is how long a token that only reads is used again. An ETag may be good for one token alone.
	surveyLifetime = 50 * time.Minute
	// maxChanges is how many newly changed issues of a repository one sweep reads.
	maxChanges = 1000
	// sweepOverlap is how far before its cursor a sweep begins, since GitHub's lists lag.
	sweepOverlap = 2 * time.Minute
)

// An Installation is one account's grant to the App.
type Installation struct {
	ID      int64
	Created time.Time
	granted *github.InstallationPermissions
}

// Installations lists those that are not suspended.
func (c *Client) Installations(ctx context.Context) (all []Installation, err error) {
	if c.job != nil {
		return []Installation{{ID: jobInstallation}}, nil
	}
	for i, err := range c.app.Apps.ListInstallationsIter(ctx, new(fullPages)) {
		if err != nil {
			return nil, fmt.Errorf("listing the App's installations: %w", err)
		}
		if i.SuspendedAt == nil {
			all = append(all, Installation{i.GetID(), i.GetCreatedAt().Time, i.GetPermissions()})
		}
	}
	return all, nil
}

// A Survey reads all repositories of one installation, and can write to none.
type Survey struct {
	api          *github.Client
	installation int64
	minted       time.Time
	job          *job
	glances      sync.Map // by path
}

// Survey returns an installation's survey, and its repositories that are not archived.
func (c *Client) Survey(ctx context.Context, in Installation) (*Survey, []Surveyed, error) {
	installation := in.ID
	if known, ok := c.surveys.Load(installation); ok && time.Since(known.(*Survey).minted) < surveyLifetime {
		survey := known.(*Survey)
		if repos, err := survey.repositories(ctx); err == nil { // or else its token may have been revoked
			return survey, repos, nil
		}
	}
	read := new("read")
	wanted := &github.InstallationPermissions{Metadata: read, Issues: read, PullRequests: read}
	if in.granted.GetChecks() != "" {
		wanted.Checks = read
	}
	if in.granted.GetStatuses() != "" {
		wanted.Statuses = read
	}
	api, _, err := c.mint(ctx, installation, github.InstallationTokenOptions{Permissions: wanted})
	if err != nil {
		return nil, nil, fmt.Errorf("getting a token for installation %d: %w", installation, err)
	}
	survey := &Survey{api: api, installation: installation, minted: time.Now(), job: c.job}
	c.surveys.Store(installation, survey)
	repos, err := survey.repositories(ctx)
	return survey, repos, err
}

// A Surveyed repository is one that can be worked on, and the time of its latest push.
type Surveyed struct {
	task.Repository
	Pushed time.Time
}

func (s *Survey) repositories(ctx context.Context) (all []Surveyed, err error) {
	if s.job != nil {
		r, _, err := s.api.Repositories.Get(ctx, s.job.repo.Owner, s.job.repo.Name)
		return []Surveyed{{s.job.repo, r.GetPushedAt().Time}}, err
	}
	for r, err := range s.api.Apps.ListReposIter(ctx, new(fullPages)) {
		if err != nil {
			return nil, fmt.Errorf("listing the repositories of installation %d: %w", s.installation, err)
		}
		if !r.GetArchived() {
			all = append(all, Surveyed{repositoryOf(r, s.installation), r.GetPushedAt().Time})
		}
	}
	return all, nil
}

// ETag gives a tag that changes with any of a repository's issues and pull requests. If that is the known one, asking is free.
func (s *Survey) ETag(ctx context.Context, repo task.Repository, known string) (string, error) {
	etag, err := s.getIfChanged(ctx, fmt.Sprintf("repos/%s/issues?state=all&sort=updated&per_page=10", repo), known, &[]struct{}{})
	if err != nil {
		return "", fmt.Errorf("looking for changes in %s: %w", repo, err)
	}
	return etag, nil
}

// A Change is an issue or a pull request that has changed.
type Change struct {
	task.Issue
	Pull    bool
	Author  string
	Created time.Time
}

// Changes lists what has changed since shortly before a cursor, oldest first, and reports whether that is all.
func (s *Session) Changes(ctx context.Context, cursor time.Time) (changes []Change, all bool, err error) {
	page := &github.IssueListByRepoOptions{State: "all", Sort: "updated", Direction: "asc", Since: cursor.Add(-sweepOverlap), ListOptions: fullPages}
	fresh := 0 // the overlap does not count, or it alone could fill every sweep
	for i, err := range s.api.Issues.ListByRepoIter(ctx, s.repo.Owner, s.repo.Name, page) {
		if err != nil {
			return nil, false, fmt.Errorf("listing the changed issues of %s: %w", s.repo, err)
		}
		if i.GetUpdatedAt().After(cursor) {
			fresh++
		}
		if fresh > maxChanges {
			return changes, false, nil
		}
		change := Change{issueOf(i), i.IsPullRequest(), i.GetUser().GetLogin(), i.GetCreatedAt().Time}
		change.Body = "" // a thousand would be large, and whoever acts reads it again
		changes = append(changes, change)
	}
	return changes, true, nil
}

// A Labelling is the last time that a label was applied.
type Labelling struct {
	By    string
	ByBot bool
	At    time.Time
}

// Labelling finds who applied a label last. It is zero if nobody has.
func (s *Session) Labelling(ctx context.Context, number int, label string) (last Labelling, err error) {
	for e, err := range s.api.Issues.ListIssueEventsIter(ctx, s.repo.Owner, s.repo.Name, number, new(fullPages)) {
		if err != nil {
			return last, fmt.Errorf("reading the events of %s#%d: %w", s.repo, number, err)
		}
		if e.GetEvent() == "labeled" && strings.EqualFold(e.GetLabel().GetName(), label) {
			last = Labelling{e.GetActor().GetLogin(), isBot(e.Actor), e.GetCreatedAt().Time}
		}
	}
	return last, nil
}
