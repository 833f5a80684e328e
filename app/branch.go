package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"autonom/app/internal/store"
	"autonom/evidence/card"
)

const heads = "refs/heads/"

// errGit marks a failure to reach the repository with git, which may or may not pass.
var errGit = errors.New("talking to GitHub with git")

// look reads the task's branch and pull request from GitHub. It settles the
// branch's name, and notices a push that an earlier attempt made.
func (h *handover) look(ctx context.Context) (now branchState, err error) {
	intent, err := h.store.Write(ctx, h.run.ID+"/push")
	if err != nil {
		return now, err
	}
	usual, other := branchName(&h.run.Request, false), branchName(&h.run.Request, true)
	refs, err := h.repo.RemoteRefs(ctx, h.session.Remote(), heads+"autonom", heads+usual, heads+other)
	if err != nil {
		return now, fmt.Errorf("%w: %w", errGit, err)
	}
	free := branchName(&h.run.Request, refs[heads+"autonom"] != "")
	if branch, commit, _ := strings.Cut(intent.Detail, " "); intent.Done || (intent.Tried && refs[heads+branch] == commit) {
		h.pushed(branch, commit)
	}
	if h.task.Head == "" {
		h.task.Branch = free
	}
	now.tip = refs[heads+h.task.Branch]
	if now.pull, err = h.session.LatestPull(ctx, h.task.Branch); err != nil {
		return now, err
	}
	if startsAfresh(h.task, now) {
		h.task = store.Task{ID: h.task.ID, Branch: free}
		now.tip = refs[heads+free]
	}
	return now, nil
}

// push fast-forwards the task's branch to the judged tree, unless that is already done.
// If a person gets in first it fails, and the next attempt finds out what they did.
func (h *handover) push(ctx context.Context) error {
	if h.rec.Publication.Pushed > 0 {
		return nil
	}
	commit, err := h.onTop(ctx)
	if err != nil {
		return err
	}
	name := h.run.ID + "/push"
	if _, err := h.store.Intend(ctx, name, h.task.Branch+" "+commit); err != nil {
		return err
	}
	if err := h.repo.Push(ctx, h.session.Remote(), commit, h.task.Branch, h.task.Head); err != nil {
		return fmt.Errorf("%w: %w", errGit, err)
	}
	h.pushed(h.task.Branch, commit)
	return h.store.Wrote(ctx, name)
}

func (h *handover) pushed(branch, commit string) {
	h.task = store.Task{ID: h.task.ID, Branch: branch, Head: commit, HasWork: h.changes, Title: h.task.Title, Versions: versionsOf(&h.run.Request)}
	h.rec.Branch, h.rec.Commit, h.rec.Publication.Pushed = branch, commit, 1
	if h.rec.Bump != nil && !h.changes {
		h.rec.Bump.Commit = commit // it holds the bump's tree, and is no repair
	}
}

// onTop returns a commit with the judged tree that descends from both our last commit and the run's origin.
// A run that kept no change gets one with the origin's tree, since a draft needs a commit of its own.
// A bump always gets a new one, because only the tip's message can hold back CI.
func (h *handover) onTop(ctx context.Context) (string, error) {
	if h.task.Head == "" && h.rec.Commit != "" && h.run.Bump == nil {
		return h.rec.Commit, nil
	}
	parents, err := h.parents(ctx)
	if err != nil {
		return "", err
	}
	author, err := h.author(ctx)
	if err != nil {
		return "", err
	}
	tree, err := h.repo.Tree(ctx, cmp.Or(h.rec.Commit, h.run.Origin()))
	if err != nil {
		return "", err
	}
	defer tree.Close()
	return h.repo.Commit(ctx, tree.ID, parents, card.CommitMessage(h.rec), author)
}

// parents are our last commit, if there is one, and the run's origin, unless that commit holds it.
func (h *handover) parents(ctx context.Context) ([]string, error) {
	head, base := h.task.Head, h.run.Origin()
	if head == "" {
		return []string{base}, nil
	}
	// The mirror may have been cleared since the last run.
	if _, err := h.repo.Fetch(ctx, h.session.Remote(), heads+h.task.Branch); err != nil {
		return nil, fmt.Errorf("%w: %w", errGit, err)
	}
	if shared, err := h.repo.MergeBase(ctx, head, base); err == nil && shared == base {
		return []string{head}, nil
	}
	return []string{head, base}, nil
}
