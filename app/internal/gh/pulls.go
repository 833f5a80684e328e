package gh

import (
	"context"
	"fmt"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

func pullOf(p *github.PullRequest) *task.Pull {
	from := p.GetHead().GetRepo().GetID()
	var labels []string
	for _, label := range p.Labels {
		labels = append(labels, label.GetName())
	}
	return &task.Pull{
		Issue: task.Issue{
			Number: p.GetNumber(), Title: p.GetTitle(), Body: p.GetBody(), Labels: labels,
			Open: p.GetState() == "open", Updated: p.GetUpdatedAt().Time, Comments: p.GetComments(),
		},
		Author: p.GetUser().GetLogin(), Head: p.GetHead().GetSHA(), Branch: p.GetHead().GetRef(), URL: p.GetHTMLURL(),
		Base: p.GetBase().GetRef(), HeadRepo: from,
		Fork:  from == 0 || from != p.GetBase().GetRepo().GetID(),
		Draft: p.GetDraft(), Merged: p.MergedAt != nil, Closed: p.GetClosedAt().Time,
	}
}

// Pull asks for a pull request as it is now.
func (s *Session) Pull(ctx context.Context, number int) (*task.Pull, error) {
	pull, _, err := s.api.PullRequests.Get(ctx, s.repo.Owner, s.repo.Name, number)
	if err != nil {
		return nil, fmt.Errorf("reading %s#%d: %w", s.repo, number, err)
	}
	return pullOf(pull), nil
}

// LatestPull returns the open pull request from a branch of this repository,
// or else the newest closed one, or nil.
func (s *Session) LatestPull(ctx context.Context, branch string) (*task.Pull, error) {
	pulls, _, err := s.api.PullRequests.List(ctx, s.repo.Owner, s.repo.Name, &github.PullRequestListOptions{
		State: "all", Head: s.repo.Owner + ":" + branch, ListOptions: fullPages,
	})
	if err != nil {
		return nil, fmt.Errorf("looking for the pull request of %s in %s: %w", branch, s.repo, err)
	}
	var latest *task.Pull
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

// OpenDraft opens a draft pull request from branch into base, and returns it.
func (s *Session) OpenDraft(ctx context.Context, branch, base, title, body string) (*task.Pull, error) {
	pull, _, err := s.api.PullRequests.Create(ctx, s.repo.Owner, s.repo.Name, &github.NewPullRequest{
		Head: &branch, Base: &base, Title: &title, Body: &body, Draft: github.Ptr(true),
	})
	if err != nil {
		return nil, fmt.Errorf("opening a draft from %s in %s: %w", branch, s.repo, err)
	}
	return pullOf(pull), nil
}

// SetText replaces the description of a pull request, and its title unless title is empty.
func (s *Session) SetText(ctx context.Context, number int, title, body string) error {
	change := &github.PullRequest{Body: &body}
	if title != "" {
		change.Title = &title
	}
	return s.edit(ctx, number, change)
}

// CloseDraft closes one of the App's own drafts, with a last description. Any other pull request is refused.
func (s *Session) CloseDraft(ctx context.Context, number int, body string) error {
	if _, err := s.client.Login(ctx); err != nil { // the transport needs it
		return err
	}
	return s.edit(ctx, number, &github.PullRequest{State: new("closed"), Body: &body})
}

func (s *Session) edit(ctx context.Context, number int, change *github.PullRequest) error {
	if _, _, err := s.api.PullRequests.Edit(ctx, s.repo.Owner, s.repo.Name, number, change); err != nil {
		return fmt.Errorf("editing %s#%d: %w", s.repo, number, err)
	}
	return nil
}
