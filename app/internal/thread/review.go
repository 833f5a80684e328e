package thread

// This file gives a request the comments that it is about.

import (
	"context"
	"slices"
	"time"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/redact"
)

// maxReview bounds, in bytes, the remarks that one command or review brings.
const maxReview = 32 << 10

// ForOrder returns a Reader for the comments that a maintainer's command or review, given at some time, is about.
func ForOrder(repo *gh.Session, secrets *redact.Redactor, at time.Time) *Reader {
	return newReader(repo, secrets, at, maxReview)
}

// Attach adds comments to a request, and notes there which of them were left unread.
func (r *Reader) Attach(ctx context.Context, request *evidence.Request, comments []gh.Comment) error {
	r.Reading = evidence.Reading{}
	posts, err := r.admit(ctx, "comment", comments...)
	if err != nil {
		return err
	}
	// A thread's first comment says what it is about.
	first := min(len(posts), 1)
	r.fit(slices.Concat(posts[:first], byWeight(posts[first:])))
	for _, p := range posts {
		if p.read {
			request.Covers = append(request.Covers, p.ID)
		}
	}
	request.Remarks, request.Reading = remarksOf(posts), r.Reading
	return nil
}
