package gh

import (
	"context"
	"fmt"
	"time"

	"github.com/google/go-github/v88/github"
)

// A Pull is a pull request at one moment.
type Pull struct {
	Number int
	Body   string
	Open   bool
	Draft  bool
	Merged bool
	Closed time.Time // zero while it is open
}

func pullOf(p *github.PullRequest) *Pull {
	return &Pull{
		Number: p.GetNumber(), Body: p.GetBody(), Open: p.GetState() == "open", Draft: p.GetDraft(),
		Merged: p.MergedAt != nil, Closed: p.GetClosedAt().Time,
	}
}

// LatestPull returns the open pull request from a branch of this repository,
// or else the newest closed one, or nil.
func (s *Session) LatestPull(ctx context.Context, branch string) (*Pull, error) {
	pulls, _, err := s.api.PullRequests.List(ctx, s.repo.Owner, s.repo.Name, &github.PullRequestListOptions{
		State: "all", Head: s.repo.Owner + ":" + branch, ListOptions: github.ListOptions{PerPage: 100},
	})
	if err != nil {
		return nil, fmt.Errorf("looking for the pull request of %s in %s: %w", branch, s.repo, err)
	}
	var latest *Pull
	for _, p := range pulls {
		pull := pullOf(p)
		if pull.Open {
			return pull, nil
		}
		if latest == nil || pull.Number > latest.Number {
			latest = pull
		}
	}
	return latest, nil
}

// OpenDraft opens a draft pull request from branch into base, and returns its number.
func (s *Session) OpenDraft(ctx context.Context, branch, base, title, body string) (int, error) {
	pull, _, err := s.api.PullRequests.Create(ctx, s.repo.Owner, s.repo.Name, &github.NewPullRequest{
		Head: &branch, Base: &base, Title: &title, Body: &body, Draft: github.Ptr(true),
	})
	if err != nil {
		return 0, fmt.Errorf("opening a draft from %s in %s: %w", branch, s.repo, err)
	}
	return pull.GetNumber(), nil
}

// SetBody replaces the description of a pull request.
func (s *Session) SetBody(ctx context.Context, number int, body string) error {
	if _, _, err := s.api.PullRequests.Edit(ctx, s.repo.Owner, s.repo.Name, number, &github.PullRequest{Body: &body}); err != nil {
		return fmt.Errorf("editing %s#%d: %w", s.repo, number, err)
	}
	return nil
}
