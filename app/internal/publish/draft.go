package publish

// This file puts a run's card in its task's draft.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
)

// toDraft pushes the run's tree and puts its card in the task's draft. If the card
// belongs in a comment it leaves Publication.Kind alone, and may say why.
func (h *handover) toDraft(ctx context.Context) (*evidence.Problem, error) {
	unresolved := h.run.Round.Merge != nil && h.rec.Commit == ""
	if h.run.Base.Commit == "" || unresolved {
		return nil, nil
	}
	workflows, err := h.changesWorkflows(ctx)
	if err != nil {
		return nil, err
	}
	if workflows && h.changes {
		return &task.ChangesWorkflows, h.closeOutdated(ctx)
	}
	// The bump of an action has nothing that may be pushed, and the config may want no draft without a change.
	needsNoDraft := workflows || !h.changes && h.run.CommentUnchanged && h.run.Kind.HasSource()
	if needsNoDraft && !h.run.Round.OnBranch() {
		return nil, h.closeOutdated(ctx)
	}
	if problem, err := h.toBranch(ctx); problem != nil || err != nil {
		return problem, err
	}
	if h.rec.Bump != nil && !h.Task.HasWork && !h.Task.Shared {
		h.rec.Bump.Commit = h.rec.Commit // It holds the bump's tree, and is no repair.
	}
	problem, err := h.problemOf("GitHub refused the draft pull request. The work is on `"+h.Task.Branch+"`.", h.writeDraft(ctx))
	if problem != nil {
		problem.Next = "Read GitHub's answer in the log, and change the rule or permission that it names."
		if strings.Contains(problem.Log, "Actions is not permitted") {
			problem.Next = `Under Settings → Actions → General, turn on "Allow GitHub Actions to create and approve pull requests".`
		}
		problem.Next += " Then reply `/autonom continue`, which keeps the work."
	}
	return problem, err
}

// changesWorkflows reports whether the result has a workflow file that is neither the base's nor the branch's.
func (h *handover) changesWorkflows(ctx context.Context) (bool, error) {
	result := cmp.Or(h.rec.Commit, h.origin())
	files, err := h.repo.Mirror.Diff(ctx, h.run.Base.Commit, result)
	if err != nil || !task.TouchesWorkflows(files) {
		return false, err
	}
	if !h.run.Round.OnBranch() {
		return true, nil
	}
	own, err := h.repo.Mirror.Diff(ctx, h.origin(), result)
	own = slices.DeleteFunc(own, func(f evidence.FileChange) bool {
		return !slices.ContainsFunc(files, func(other evidence.FileChange) bool { return other.Path == f.Path })
	})
	return task.TouchesWorkflows(own), err
}

// closeOutdated closes the draft of a bump's earlier version, when this one's card goes in a comment.
func (h *handover) closeOutdated(ctx context.Context) error {
	if h.Task.Versions == h.run.Bump.Fingerprint || !h.Task.Untouched(h.Pull, h.repo.Self) {
		return nil
	}
	return h.CloseDraft(ctx, &h.View, fmt.Sprintf("#%d has moved to another version.", h.run.Issue.Number))
}

// writeDraft puts the card in the branch's open pull request, or else opens one.
func (h *handover) writeDraft(ctx context.Context) (err error) {
	if h.PullIsOpen() {
		// A person may have written in the description while the push went on.
		if h.Pull, err = h.repo.LatestPull(ctx, h.Task.Branch); err != nil {
			return err
		}
	}
	if _, err := h.Store.Intend(ctx, h.run.ID+"/draft", h.Task.Branch); err != nil {
		return err
	}
	shown := *h.rec
	shown.Publication.Kind = evidence.Draft
	if err := h.addCI(ctx, &shown); err != nil {
		return err
	}
	if h.PullIsOpen() && shown.Publication.Pushed == 0 && h.Pull.Head != h.Task.Tip {
		shown.Publication.MovedTo = h.Pull.Head
	}
	if shown.Publication.Conflicts, err = h.repo.Conflicts(ctx, &shown, h.baseTip); err != nil {
		return fmt.Errorf("%w: %w", errGit, err)
	}
	title := card.Title(&shown)
	if h.PullIsOpen() {
		var rename string
		if h.hasNewTitle() && h.Pull.Title == h.Task.Title { // No person has changed it.
			rename = title
		}
		err = h.repo.SetText(ctx, h.Pull.Number, rename, card.Splice(h.Pull.Body, h.Render(&shown)))
	} else {
		h.Pull, err = h.repo.OpenDraft(ctx, h.Task.Branch, h.run.Base.Name, title, h.Render(&shown))
	}
	if err != nil {
		return err
	}
	*h.rec, h.Task.Title = shown, title
	h.Task.Drafted(h.Pull.Number, time.Now())
	return nil
}

// hasNewTitle reports whether an open draft's title may be out of date. A type or an area is known only once there is work.
func (h *handover) hasNewTitle() bool {
	earlier, style := h.Runs.OnDraft(), h.rec.Style
	firstWork := earlier != nil && len(earlier.Record.Impact.Files) == 0 && h.changes
	return h.run.Kind == task.ForBump || firstWork && (style.Conventional || style.Area != "")
}

// addCI gives a record its row for the repository's CI. For a commit that was there before, that may be red already.
func (h *handover) addCI(ctx context.Context, rec *evidence.Record) (err error) {
	if rec.Commit == "" {
		return nil
	}
	defer rec.Conclude()
	if rec.Publication.Pushed > 0 {
		rec.CI, err = h.CI.OfNewCommit(ctx, h.repo, &h.View, rec)
		return err
	}
	var was evidence.Permission
	if earlier := h.Runs.OnDraft(); earlier != nil && (earlier.Record.Commit == rec.Commit || rec.Commit == h.Task.Head) {
		was = earlier.Record.Permission
	} else { // A person pushed it.
		h.Task.Pushed = time.Now()
	}
	p := &rec.Permission
	p.HeldCI, p.ReleasedBy, p.CIRisk, p.CIHarmless = was.HeldCI, was.ReleasedBy, was.CIRisk, was.CIHarmless
	rec.CI, _, err = h.CI.Read(ctx, h.repo, &h.View, rec)
	if rec.CI.Red() {
		h.Task.RevisitAfterRun = true
	}
	return err
}
