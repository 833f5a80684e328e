package publish

// This file changes a draft between two runs.

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/git"
)

func (w *writer) UpdateCard(ctx context.Context, v *task.View, rec *evidence.Record) error {
	text := w.Render(rec)
	if sameText(card.Splice(v.Pull.Body, text), v.Pull.Body) {
		return nil
	}
	// A person may have written in the description since it was read.
	now, err := w.repo.Pull(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	v.Pull.Body = card.Splice(now.Body, text)
	return w.repo.SetText(ctx, v.Pull.Number, "", v.Pull.Body)
}

func (w *writer) ShowAgain(ctx context.Context, v *task.View, run *task.Run) error {
	switch rec := run.Record; {
	case rec.Publication.Kind == evidence.Checked:
		return w.showResult(ctx, run)
	case rec.Publication.Kind == evidence.Commented && !run.Round.Continues:
		return w.repo.SetComment(ctx, run.Issue.Number, bumpMarker, w.Render(rec))
	case rec.Publication.Kind == evidence.Draft && v.PullIsDraft():
		return errors.Join(w.UpdateCheck(ctx, v, rec), w.UpdateCard(ctx, v, rec))
	}
	return nil
}

// sameText ignores the line ends that a browser gives an edited description.
func sameText(a, b string) bool {
	return strings.TrimSpace(strings.ReplaceAll(a, "\r\n", "\n")) == strings.TrimSpace(strings.ReplaceAll(b, "\r\n", "\n"))
}

// UpdateCheck does without the check if the App may not post it.
func (w *writer) UpdateCheck(ctx context.Context, v *task.View, rec *evidence.Record) error {
	busy, err := w.showsProgress(ctx, v)
	if err != nil || busy || rec.Publication.MovedTo != "" {
		return err
	}
	check := gh.Check{Commit: v.Task.CardCommit(), Conclusion: task.Conclusion(rec), URL: v.Pull.URL}
	check.Title, check.Summary = card.Summary(rec)
	if check.Conclusion == "" {
		check.Title = "Waiting for CI. " + check.Title
	}
	return w.setCheck(ctx, v.Task.ID, check)
}

func (w *writer) setCheck(ctx context.Context, id task.ID, check gh.Check) error {
	name := fmt.Sprintf("check/%d/%s", id.Repo, check.Commit)
	if check.Issue != 0 {
		name += fmt.Sprint("/", check.Issue)
	}
	detail := fmt.Sprintf("%s %x", check.Conclusion, sha256.Sum256([]byte(check.Summary)))
	write, err := w.Store.Intend(ctx, name, detail)
	if err != nil || write.Done && write.Detail == detail {
		return err
	}
	err = w.repo.SetCheck(ctx, check, write.Tried || w.ShortLived)
	if gh.Refused(err) {
		w.Log.Warn("a commit goes without autonom's check run; give the App write access to Checks", "task", id.String(), "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	return w.Store.Wrote(ctx, name)
}

// CloseDraft costs no further notification, and the branch stays. A draft that a person has reopened stays open.
func (w *writer) CloseDraft(ctx context.Context, v *task.View, why string) error {
	name := fmt.Sprintf("retire/%d/%d", v.Task.ID.Repo, v.Pull.Number)
	write, err := w.Store.Intend(ctx, name, "")
	if err != nil {
		return err
	}
	v.Pull.Open, v.Pull.Closed = false, time.Now()
	if write.Done {
		return nil
	}
	if err := w.repo.CloseDraft(ctx, v.Pull.Number, "autonom closed this draft because "+why+"\n\n"+v.Pull.Body); err != nil {
		return err
	}
	w.Log.Info("draft closed", "task", v.Task.ID.String(), "draft", v.Pull.Number)
	return w.Store.Wrote(ctx, name)
}

// ReleaseCI pushes an empty commit that has no marker.
func (w *writer) ReleaseCI(ctx context.Context, v *task.View, by string) (reply string, err error) {
	shown := v.Runs.OnDraft()
	repo, err := w.Repos.Open(ctx, w.repo.Repo(), gh.ToPublish)
	if err != nil {
		return "", err
	}
	p := &pusher{store: w.Store, persist: w.Persist, repo: repo, name: "release/" + shown.ID, branch: v.Task.Branch, base: v.Pull.Base}
	commit, err := p.release(ctx, v.Task.CardCommit(), card.ReleaseCommitMessage(shown.Record))
	if errors.Is(err, git.ErrMoved) {
		return task.BranchIsChanging, nil
	}
	if rejected, ok := errors.AsType[*git.RejectedError](err); ok {
		return "GitHub refused the commit that would start CI: " + card.Code(w.Redactor.String(rejected.Output)), nil
	}
	if err != nil {
		return "", err
	}

	rec := shown.Record
	if rec.Bump != nil && rec.Bump.Commit == rec.Commit {
		rec.Bump.Commit = commit
	}
	rec.Commit, rec.Permission.HeldCI, rec.Permission.ReleasedBy = commit, false, by
	v.Task.Head, v.Task.Tip, v.Task.Pushed, v.Pull.Head = commit, commit, time.Now(), commit
	if rec.CI, err = w.CI.OfNewCommit(ctx, repo, v, rec); err != nil {
		return "", err
	}
	rec.Conclude()
	if err := w.UpdateCard(ctx, v, rec); err != nil {
		return "", err
	}
	if err := w.UpdateCheck(ctx, v, rec); err != nil {
		return "", err
	}
	return "", w.Store.Amend(ctx, shown, v.Task)
}
