package gh

import (
	"context"
	"fmt"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

func issueOf(i *github.Issue) task.Issue {
	issue := task.Issue{
		Number: i.GetNumber(), Title: i.GetTitle(), Body: i.GetBody(),
		Open: i.GetState() == "open", Updated: i.GetUpdatedAt().Time, Comments: i.GetComments(),
		ClosedAs: i.GetStateReason(), ClosedAt: i.GetClosedAt().Time, IsPull: i.IsPullRequest(),
		OpenedBy: i.GetUser().GetLogin(), ByBot: isBot(i.User),
	}
	for _, label := range i.Labels {
		issue.Labels = append(issue.Labels, label.GetName())
	}
	return issue
}

// Issue asks for an issue as it is now. One that was deleted or moved away is the zero Issue.
func (s *Session) Issue(ctx context.Context, number int) (task.Issue, error) {
	issue, resp, err := s.api.Issues.Get(ctx, s.repo.Owner, s.repo.Name, number)
	if gone(err) {
		return task.Issue{}, nil
	}
	if err != nil {
		return task.Issue{}, fmt.Errorf("reading %s#%d: %w", s.repo, number, err)
	}
	// After a rename GitHub redirects to this repository by its ID; after a transfer, to another.
	if last := resp.Request; last.Response != nil && !strings.Contains(last.URL.Path, fmt.Sprintf("/repositories/%d/", s.repo.ID)) {
		return task.Issue{}, nil
	}
	return issueOf(issue), nil
}

// React shows that an issue was seen. A repeat changes nothing.
func (s *Session) React(ctx context.Context, number int) error {
	if _, _, err := s.api.Reactions.CreateIssueReaction(ctx, s.repo.Owner, s.repo.Name, number, "eyes"); err != nil {
		return fmt.Errorf("reacting to %s#%d: %w", s.repo, number, err)
	}
	return nil
}
