package publish

import (
	"context"
	"strings"

	"autonom/app/internal/gh"
	"autonom/evidence"
)

// answerSuffix ends the name in the marker of an answer.
const answerSuffix = "/answer"

// IsAnswer reports whether one of autonom's own comments is the reply to a question.
func IsAnswer(body string) bool { return strings.Contains(body, answerSuffix+" -->") }

// toAnswer posts the reply to a person's question where that was asked. It leaves the card and the check alone.
func (h *handover) toAnswer(ctx context.Context) (err error) {
	if h.repo, err = h.Repos.Open(ctx, h.run.Repo, gh.ToTalk); err != nil {
		return err
	}
	if _, err := h.repo.Repository(ctx); err != nil { // It may have been renamed.
		return err
	}
	h.rec.Publication.Kind = evidence.Commented
	asked, name, text := h.run.Inquiry, h.run.ID+answerSuffix, h.Render(h.rec)
	if asked.Thread != 0 {
		err := h.once(ctx, name,
			func(marker string) (bool, error) { return h.repo.Replied(ctx, asked.On, marker) },
			func(marker string) error { return h.repo.Reply(ctx, asked.On, asked.Thread, text+"\n\n"+marker) })
		if !gh.Refused(err) { // The thread may have been deleted.
			return err
		}
	}
	return h.Comment(ctx, asked.On, name, text)
}
