package gh

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/google/go-github/v88/github"
)

// A Review is one that was submitted. Its Comment holds its summary.
type Review struct {
	Comment
	RequestsChanges bool
	Dismissed       bool
}

// Reviews lists a pull request's submitted reviews, oldest first.
func (s *Session) Reviews(ctx context.Context, number int) (reviews []Review, err error) {
	for r, err := range s.api.PullRequests.ListReviewsIter(ctx, s.repo.Owner, s.repo.Name, number, new(fullPages)) {
		if err != nil {
			return nil, fmt.Errorf("reading the reviews of %s#%d: %w", s.repo, number, err)
		}
		if r.GetState() != "PENDING" {
			reviews = append(reviews, Review{
				Comment:         Comment{ID: r.GetID(), Author: r.GetUser().GetLogin(), ByBot: isBot(r.User), Body: r.GetBody(), Created: r.GetSubmittedAt().Time},
				RequestsChanges: r.GetState() == "CHANGES_REQUESTED", Dismissed: r.GetState() == "DISMISSED",
			})
		}
	}
	return reviews, nil
}

// Threads lists the comments in all of a pull request's review threads, oldest first.
func (s *Session) Threads(ctx context.Context, number int) (comments []Comment, err error) {
	page := &github.PullRequestListCommentsOptions{ListOptions: fullPages}
	for c, err := range s.api.PullRequests.ListCommentsIter(ctx, s.repo.Owner, s.repo.Name, number, page) {
		if err != nil {
			return nil, fmt.Errorf("reading the review comments of %s#%d: %w", s.repo, number, err)
		}
		comments = append(comments, Comment{
			ID: c.GetID(), Author: c.GetUser().GetLogin(), ByBot: isBot(c.User), Body: c.GetBody(), Created: c.GetCreatedAt().Time,
			Updated: c.GetUpdatedAt().Time, Member: isMember(c.GetAuthorAssociation()),
			Thread: cmp.Or(c.GetInReplyTo(), c.GetID()), Review: c.GetPullRequestReviewID(), File: c.GetPath(), Line: cmp.Or(c.GetLine(), c.GetOriginalLine()),
		})
	}
	return comments, nil
}

// Replied reports whether one of the App's own comments in a thread holds marker.
func (s *Session) Replied(ctx context.Context, number int, marker string) (bool, error) {
	comments, err := s.Threads(ctx, number)
	if err != nil {
		return false, err
	}
	own, err := s.findOwn(ctx, comments, marker)
	return own != nil, err
}

// Reply adds a comment to a thread. The library's own call uses a route that can also start one.
func (s *Session) Reply(ctx context.Context, number int, thread int64, body string) error {
	req, err := s.api.NewRequest(ctx, http.MethodPost, fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", s.repo, number, thread), map[string]string{"body": body})
	if err == nil {
		_, err = s.api.Do(req, &github.PullRequestComment{})
	}
	if err != nil {
		return fmt.Errorf("replying in a thread of %s#%d: %w", s.repo, number, err)
	}
	return nil
}
