package publish

// This file writes comments and reactions.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"autonom/app/internal/gh"
	"autonom/evidence"
	"autonom/evidence/card"
)

// bumpMarker names our one comment on a bump, which holds the card or a link to it.
const bumpMarker = "<!-- autonom:comment bump -->"

func (w *writer) AcknowledgeIssue(ctx context.Context, number int) {
	if err := w.repo.React(ctx, number); err != nil {
		w.Log.Warn("the run goes on without its reaction", "repo", w.repo.Repo().String(), "issue", number, "error", err)
	}
}

func (w *writer) AcknowledgeComment(ctx context.Context, c gh.Comment) {
	if c.ID == 0 { // The summary of a review takes no reaction.
		return
	}
	if err := w.repo.ReactTo(ctx, c, "eyes"); err != nil {
		w.Log.Warn("a command goes on without its reaction", "repo", w.repo.Repo().String(), "comment", c.ID, "error", err)
	}
}

func (w *writer) Comment(ctx context.Context, number int, name, text string) error {
	return w.once(ctx, name,
		func(marker string) (bool, error) { return w.repo.Commented(ctx, number, marker) },
		func(marker string) error { return w.repo.Comment(ctx, number, text+"\n\n"+marker) })
}

// once posts something that carries a marker, unless it has been posted under this name.
// After an attempt whose outcome is unknown, it looks before it posts again.
func (w *writer) once(ctx context.Context, name string, look func(marker string) (bool, error), post func(marker string) error) error {
	write, err := w.Store.Intend(ctx, name, "")
	if err != nil || write.Done {
		return err
	}
	marker := "<!-- autonom:comment " + name + " -->"
	posted := false
	if write.Tried || w.ShortLived {
		if posted, err = look(marker); err != nil {
			return err
		}
	}
	if !posted {
		if err := post(marker); err != nil {
			return err
		}
	}
	return w.Store.Wrote(ctx, name)
}

// tellBump puts text in our one comment on the bump. Editing it notifies nobody.
func (h *handover) tellBump(ctx context.Context, text string) error {
	if _, err := h.Store.Intend(ctx, h.run.ID+"/comment", ""); err != nil {
		return err
	}
	return h.repo.SetComment(ctx, h.run.Issue.Number, bumpMarker, text)
}

// answerThreads gives each thread that the run worked on one line.
func (h *handover) answerThreads(ctx context.Context) error {
	rec, pull := h.rec, h.Pull.Number
	if len(rec.Cycles) == 0 || rec.StopReason == evidence.StopCancelled || len(rec.Round.Requests) == 0 {
		return nil
	}
	files, err := h.repo.Mirror.Diff(ctx, h.origin(), cmp.Or(rec.Tree, h.origin()))
	if err != nil {
		return err
	}
	for n, request := range rec.Round.Requests {
		if request.Thread == 0 {
			continue
		}
		changed := slices.ContainsFunc(files, func(f evidence.FileChange) bool { return f.Path == request.File || f.OldPath == request.File })
		line := card.Reply(rec, n, changed)
		err := h.once(ctx, fmt.Sprintf("%s/thread/%d", rec.ID, request.Thread),
			func(marker string) (bool, error) { return h.repo.Replied(ctx, pull, marker) },
			func(marker string) error { return h.repo.Reply(ctx, pull, request.Thread, line+" "+marker) })
		if err != nil && !gh.Refused(err) { // The thread may have been deleted.
			return err
		}
	}
	return nil
}
