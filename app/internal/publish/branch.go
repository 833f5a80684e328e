package publish

// This file brings a task's branch to the tree that a run ended with.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/remote"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/git"
)

func (h *handover) pusher() *pusher {
	return &pusher{store: h.Store, persist: h.Persist, repo: h.repo, name: h.run.ID + "/push", branch: h.Task.Branch, base: h.run.Base.Name}
}

// origin is the commit that the run's own work sits on. A run that caught up with a person's push has moved it.
func (h *handover) origin() string { return cmp.Or(h.rec.Round.Start, h.run.Origin()) }

// toBranch pushes the run's tree, unless the branch has it. It returns a problem if the branch is to be left alone.
func (h *handover) toBranch(ctx context.Context) (*evidence.Problem, error) {
	now, err := h.readBranch(ctx)
	if err != nil {
		return h.problemOf("The branch could not be read.", err)
	}
	h.Pull = now.Pull
	round, pushedEarlier := &h.run.Round, h.rec.Publication.Pushed > 0
	// A run that built on the branch and added nothing has only its card to write.
	addsNothing := round.OnBranch() && !h.changes && round.Start == round.Tip
	if pushedEarlier || addsNothing {
		if now.Tip != cmp.Or(h.rec.Commit, now.Expected) {
			h.Task.RevisitAfterRun = true // The card of a branch that has moved on goes stale at once.
		}
		now.Expected = cmp.Or(now.Tip, now.Expected)
	}
	if problem := h.Task.WouldOverride(now, &h.run.Request); problem != nil {
		h.Task.Yielded, h.Task.RevisitAfterRun = true, true
		return problem, nil
	}
	empty := h.rec.Commit == "" || !round.OnBranch() && !h.changes
	draftHasWork := now.HasOpenPull() && h.Task.HasWork && h.Task.Versions == h.run.Bump.Fingerprint
	switch {
	case pushedEarlier:
		return nil, nil
	case empty && draftHasWork && !round.ProofOnly:
		return &task.EarlierWorkKept, nil
	case addsNothing:
		h.rec.Branch, h.Task.Tip = h.Task.Branch, round.Tip
		return nil, nil
	}
	return h.problemOf("The push to `"+h.Task.Branch+"` did not go through.", h.push(ctx, now.Expected))
}

// readBranch reads the task's branch and pull request from GitHub. It settles the
// branch's name, and notices a push that an earlier attempt made.
func (h *handover) readBranch(ctx context.Context) (now task.BranchState, err error) {
	const heads = remote.Heads
	tips, err := h.repo.Mirror.RemoteRefs(ctx, h.repo.Remote(), heads+"autonom", heads+h.run.Branch(), heads+h.run.FlatBranch(), heads+h.run.Base.Name)
	if err != nil {
		return now, fmt.Errorf("%w: %w", errGit, err)
	}
	h.baseTip = cmp.Or(tips[heads+h.run.Base.Name], h.run.Base.Commit)
	free := h.run.Branch()
	if tips[heads+"autonom"] != "" {
		free = h.run.FlatBranch()
	}
	now.Expected = h.expectedTip()
	if now.Expected != h.Task.Head {
		h.Task.Shared = true
	}
	branch, commit, err := h.pusher().earlier(ctx, tips)
	if err != nil {
		return now, err
	}
	if commit != "" {
		h.Task.Branch = branch
		if err := h.readHold(ctx, commit); err != nil {
			return now, err
		}
		if err := h.notePush(ctx, commit); err != nil {
			return now, err
		}
	}
	if h.Task.Head == "" {
		h.Task.Branch = free
	}
	now.Tip = tips[heads+h.Task.Branch]
	if now.Pull, err = h.repo.LatestPull(ctx, h.Task.Branch); err != nil {
		return now, err
	}
	if h.Task.StartsAfresh(now) && !h.run.Round.OnBranch() {
		h.Task = task.Task{ID: h.Task.ID, Branch: free, Conversation: h.Task.Conversation}
		h.Task.Shared = false
		now.Tip, now.Expected = tips[heads+free], ""
	}
	return now, nil
}

// expectedTip is the branch's tip as the run last saw it.
func (h *handover) expectedTip() string {
	switch round := &h.run.Round; {
	case !round.OnBranch():
		return h.Task.Head
	case h.origin() == round.Start:
		return round.Tip
	}
	return h.origin()
}

// push fast-forwards the task's branch from expected to the judged tree.
// If a person gets in first it fails, and the next attempt finds out what they did.
func (h *handover) push(ctx context.Context, expected string) (err error) {
	marked := h.rec.Permission.HeldCI // A run from an older version may have marked its commit itself.
	if err := h.decideHold(ctx); err != nil {
		return err
	}
	c := newCommit{message: card.CommitMessage(h.rec)}
	if c.parents, err = h.parents(ctx, expected); err != nil {
		return err
	}
	// A run that kept no change gets the origin's tree, since a draft needs a commit of its own.
	if c.tree, err = h.repo.Mirror.TreeOf(ctx, cmp.Or(h.rec.Commit, h.origin())); err != nil {
		return err
	}
	// The commit that was judged goes as it is, if it is the first and its message is the right one.
	if expected == "" && h.run.Kind != task.ForBump && marked == h.rec.Permission.HeldCI {
		c.made = h.rec.Commit
	}
	commit, signed, err := h.pusher().push(ctx, c, expected)
	if rejected, ok := errors.AsType[*git.RejectedError](err); ok && strings.Contains(rejected.Output, "to create or update workflow") {
		commit, signed, err = h.pushWithBase(ctx, c, expected, err)
	}
	if err != nil {
		return err
	}
	h.rec.Publication.Signed = signed
	return h.notePush(ctx, commit)
}

// pushWithBase merges the base in, for a push that GitHub refuses only because the base has changed a workflow since.
// It gives the refusal back if that cannot help.
func (h *handover) pushWithBase(ctx context.Context, c newCommit, expected string, refusal error) (commit string, signed bool, err error) {
	mirror, judged, base := h.repo.Mirror, cmp.Or(h.rec.Commit, h.origin()), h.baseTip
	upToDate, err := mirror.Holds(ctx, judged, base)
	if err != nil || upToDate {
		return "", false, cmp.Or(err, refusal)
	}
	tree, conflicts, err := mirror.Merge(ctx, judged, base)
	if err != nil || len(conflicts) > 0 {
		return "", false, cmp.Or(err, refusal)
	}
	own := slices.DeleteFunc(c.parents, func(parent string) bool {
		inBase, _ := mirror.Holds(ctx, base, parent) // If that is not known, the parent stays.
		return inBase
	})
	if _, err := h.Store.Intend(ctx, h.run.ID+"/merge", ""); err != nil {
		return "", false, err
	}
	return h.pusher().push(ctx, newCommit{tree: tree, parents: append(own, base), message: c.message}, expected)
}

// notePush takes in that a commit is on the branch. If the base was merged into it,
// its tree is not the one that was judged, so the card is stale until a run has proven it.
func (h *handover) notePush(ctx context.Context, commit string) error {
	merge, err := h.Store.Write(ctx, h.run.ID+"/merge")
	t := &h.Task
	t.Head, t.Pushed = commit, time.Now()
	t.HasWork = h.changes || t.HasWork && h.run.Round.OnBranch()
	t.Versions, t.Yielded, t.Tried = h.run.Bump.Fingerprint, false, ""
	h.rec.Branch, h.rec.Publication.Pushed = t.Branch, 1
	hasEvidence := h.rec.Commit != "" && (t.HasWork || h.run.Kind == task.ForBump)
	if merge.Tried && hasEvidence {
		h.rec.Publication.MovedTo, t.RevisitAfterRun = commit, true
	} else {
		h.rec.Commit = commit
	}
	t.Tip = h.rec.Commit
	return err
}

// parents are the branch's tip, if there is one, and what the run started from, unless that tip holds it.
func (h *handover) parents(ctx context.Context, tip string) ([]string, error) {
	base := h.run.Origin()
	if h.run.Round.OnBranch() {
		base = h.run.Base.Commit
	}
	if tip == "" {
		return []string{base}, nil
	}
	if err := h.repo.Have(ctx, tip); err != nil { // The mirror may have been cleared since the last run.
		return nil, fmt.Errorf("%w: %w", errGit, err)
	}
	holdsBase, err := h.repo.Mirror.Holds(ctx, tip, base)
	if holdsBase {
		return []string{tip}, err
	}
	return []string{tip, base}, err
}
