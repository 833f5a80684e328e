package reconcile

// This file keeps a card true of whether its branch can be merged.

import (
	"context"
	"errors"
	"slices"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/git"
)

// noteConflicts finds out whether the card's commit conflicts with its base as that is now, and reports whether that is news.
func (v *visit) noteConflicts(ctx context.Context, rec *evidence.Record) (changed bool, err error) {
	base := v.policy.Base.Commit
	if v.Pull.Base != v.policy.Base.Name {
		if base, err = tipOf(ctx, v.repo, v.Pull.Base); err != nil {
			return false, err
		}
	}
	before := rec.Publication.Conflicts
	rec.Publication.Conflicts = nil
	if rec.Publication.MovedTo == "" {
		rec.Publication.Conflicts, err = v.repo.Conflicts(ctx, rec, base)
	}
	return !slices.Equal(before, rec.Publication.Conflicts), err
}

// tipOf gives a branch's commit, or "" if there is no such branch.
func tipOf(ctx context.Context, repo *remote.Repo, branch string) (string, error) {
	tip, err := repo.FetchBranch(ctx, branch)
	if errors.Is(err, git.ErrNoRef) {
		return "", nil
	}
	return tip, err
}

// baseMoved has each draft visited whose conflicts a push has changed. It asks GitHub nothing unless a draft is for that branch.
func (r *Reconciler) baseMoved(ctx context.Context, e *task.Event) error {
	cards, err := r.cardsFor(ctx, e.Repo.ID, e.Branch)
	if err != nil || len(cards) == 0 {
		return err
	}
	repo, err := r.Repos.Open(ctx, e.Repo, gh.ToRead)
	if err != nil {
		return err
	}
	tips := map[string]string{}
	for _, shown := range cards {
		rec, branch := shown.Record, shown.Record.Base.Name
		if tips[branch] == "" {
			if tips[branch], err = tipOf(ctx, repo, branch); err != nil {
				return err
			}
		}
		conflicts, err := repo.Conflicts(ctx, rec, tips[branch])
		if errors.Is(err, git.ErrNoRef) || err == nil && slices.Equal(conflicts, rec.Publication.Conflicts) {
			continue
		}
		if err != nil {
			return err
		}
		visit := task.NewEvent(task.DraftChanged, e.Repo, shown.Task().Key)
		if err := r.Store.Deliver(ctx, "conflict/"+shown.ID+"/"+tips[branch]+"/"+e.Digest, visit); err != nil {
			return err
		}
	}
	return nil
}

// cardsFor lists the runs whose cards are on a repository's open drafts for a branch, or for any if that is empty.
func (r *Reconciler) cardsFor(ctx context.Context, repo int64, branch string) (cards task.Runs, err error) {
	drafts, err := r.Store.Drafts(ctx, repo)
	if err != nil {
		return nil, err
	}
	for _, t := range drafts {
		runs, err := r.Store.Runs(ctx, t.ID)
		if err != nil {
			return nil, err
		}
		shown := runs.OnDraft()
		current := shown != nil && shown.Record.Publication.MovedTo == ""
		if current && (branch == "" || branch == shown.Record.Base.Name) {
			cards = append(cards, shown)
		}
	}
	return cards, nil
}
