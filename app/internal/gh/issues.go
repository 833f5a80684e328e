package gh

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v88/github"
)

// An Issue is an issue at one moment.
type Issue struct {
	Number  int       `json:"number"`
	Title   string    `json:"title"`
	Body    string    `json:"body"`
	Open    bool      `json:"open"`
	Labels  []string  `json:"labels"`
	Updated time.Time `json:"updated"` // by GitHub's clock
}

// Asks reports whether the issue is open and has a label, in whatever case.
func (i Issue) Asks(label string) bool {
	return i.Open && slices.ContainsFunc(i.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

func issueOf(i *github.Issue) Issue {
	issue := Issue{
		Number: i.GetNumber(), Title: i.GetTitle(), Body: i.GetBody(),
		Open: i.GetState() == "open", Updated: i.GetUpdatedAt().Time,
	}
	for _, label := range i.Labels {
		issue.Labels = append(issue.Labels, label.GetName())
	}
	return issue
}

// Issue asks for an issue as it is now. One that was deleted or moved away is the zero Issue.
func (s *Session) Issue(ctx context.Context, number int) (Issue, error) {
	issue, resp, err := s.api.Issues.Get(ctx, s.repo.Owner, s.repo.Name, number)
	if gone(err) {
		return Issue{}, nil
	}
	if err != nil {
		return Issue{}, fmt.Errorf("reading %s#%d: %w", s.repo, number, err)
	}
	// After a rename GitHub redirects to this repository by its ID; after a transfer, to another.
	if last := resp.Request; last.Response != nil && !strings.Contains(last.URL.Path, fmt.Sprintf("/repositories/%d/", s.repo.ID)) {
		return Issue{}, nil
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

// Comment adds a comment to an issue or a pull request.
func (s *Session) Comment(ctx context.Context, number int, body string) error {
	if _, _, err := s.api.Issues.CreateComment(ctx, s.repo.Owner, s.repo.Name, number, &github.IssueComment{Body: &body}); err != nil {
		return fmt.Errorf("commenting on %s#%d: %w", s.repo, number, err)
	}
	return nil
}

// Commented reports whether one of the App's own comments holds marker.
func (s *Session) Commented(ctx context.Context, number int, marker string) (bool, error) {
	comment, err := s.ownComment(ctx, number, marker)
	return comment != nil, err
}

// SetComment gives text to the App's comment that holds marker, and adds that comment if there is none.
func (s *Session) SetComment(ctx context.Context, number int, marker, text string) error {
	body := text + "\n\n" + marker
	comment, err := s.ownComment(ctx, number, marker)
	switch {
	case err != nil || comment.GetBody() == body:
		return err
	case comment == nil:
		return s.Comment(ctx, number, body)
	}
	if _, _, err := s.api.Issues.EditComment(ctx, s.repo.Owner, s.repo.Name, comment.GetID(), &github.IssueComment{Body: &body}); err != nil {
		return fmt.Errorf("editing our comment on %s#%d: %w", s.repo, number, err)
	}
	return nil
}

func (s *Session) ownComment(ctx context.Context, number int, marker string) (*github.IssueComment, error) {
	login, err := s.client.Login(ctx)
	if err != nil {
		return nil, err
	}
	page := &github.IssueListCommentsOptions{ListOptions: github.ListOptions{PerPage: 100}}
	for comment, err := range s.api.Issues.ListCommentsIter(ctx, s.repo.Owner, s.repo.Name, number, page) {
		if err != nil {
			return nil, fmt.Errorf("reading the comments on %s#%d: %w", s.repo, number, err)
		}
		if comment.GetUser().GetLogin() == login && strings.Contains(comment.GetBody(), marker) {
			return comment, nil
		}
	}
	return nil, nil
}
