package gh

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/google/go-github/v88/github"
)

// A Comment is part of a conversation, or of a review's thread.
type Comment struct {
	ID      int64
	Author  string // empty if the account was deleted
	ByBot   bool
	Body    string
	Created time.Time
	// Updated is when it was last edited. A review's summary does not tell.
	Updated time.Time
	// Hidden is set when a maintainer has collapsed it, as spam or as outdated.
	Hidden bool
	// Member is set when its author has some tie to the repository, which need not be write access.
	Member bool

	// These are set in a review's thread. Thread is the ID of its first comment.
	Thread, Review int64
	File           string
	Line           int
}

// IsOwn reports whether autonom, whose login is self, wrote a comment. In a job, other workflows share that login.
func (c Comment) IsOwn(self string) bool {
	return c.Author == self && strings.Contains(c.Body, "<!-- autonom:")
}

func isBot(user *github.User) bool { return user.GetType() == "Bot" }

func isMember(association string) bool {
	return association == "OWNER" || association == "MEMBER" || association == "COLLABORATOR"
}

// Comments lists the conversation of an issue or a pull request, oldest first.
func (s *Session) Comments(ctx context.Context, number int) (comments []Comment, err error) {
	type comment struct {
		github.IssueComment
		Minimized *struct{} `json:"minimized"`
	}
	listed, err := list[comment](ctx, s, fmt.Sprintf("issues/%d/comments", number), "")
	if err != nil {
		return nil, fmt.Errorf("reading the comments on %s#%d: %w", s.repo, number, err)
	}
	for _, c := range listed {
		comments = append(comments, Comment{
			ID: c.GetID(), Author: c.GetUser().GetLogin(), ByBot: isBot(c.User), Body: c.GetBody(), Created: c.GetCreatedAt().Time,
			Updated: c.GetUpdatedAt().Time, Hidden: c.Minimized != nil, Member: isMember(c.GetAuthorAssociation()),
		})
	}
	return comments, nil
}

var fullPages = github.ListOptions{PerPage: 100}

// ReactTo shows that a comment was read. A repeat changes nothing.
func (s *Session) ReactTo(ctx context.Context, c Comment, content string) (err error) {
	if c.Thread != 0 {
		_, _, err = s.api.Reactions.CreatePullRequestCommentReaction(ctx, s.repo.Owner, s.repo.Name, c.ID, content)
	} else {
		_, _, err = s.api.Reactions.CreateIssueCommentReaction(ctx, s.repo.Owner, s.repo.Name, c.ID, content)
	}
	return err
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
	case err != nil || comment != nil && comment.Body == body:
		return err
	case comment == nil:
		return s.Comment(ctx, number, body)
	}
	if _, _, err := s.api.Issues.EditComment(ctx, s.repo.Owner, s.repo.Name, comment.ID, &github.IssueComment{Body: &body}); err != nil {
		return fmt.Errorf("editing our comment on %s#%d: %w", s.repo, number, err)
	}
	return nil
}

func (s *Session) ownComment(ctx context.Context, number int, marker string) (*Comment, error) {
	comments, err := s.Comments(ctx, number)
	if err != nil {
		return nil, err
	}
	return s.findOwn(ctx, comments, marker)
}

func (s *Session) findOwn(ctx context.Context, comments []Comment, marker string) (*Comment, error) {
	login, err := s.client.Login(ctx)
	for _, c := range comments {
		if c.Author == login && strings.Contains(c.Body, marker) {
			return &c, err
		}
	}
	return nil, err
}
