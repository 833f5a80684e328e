package publish

// This file hands over work that is on no branch.

import (
	"context"
	"errors"
	"fmt"

	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/loop/git"
)

// maxExcerpt bounds the part of such work's diff that the card shows, and maxPatch the whole that can be fetched.
const maxExcerpt, maxPatch = 30_000, 32 << 20

// offerPatch gives the card an excerpt to read, and the ref of the exact patch. A card's text is defused, so it cannot be applied.
func (h *handover) offerPatch(ctx context.Context) error {
	rec := h.rec
	if rec.Permission.Withheld == "" {
		excerpt, err := h.repo.Mirror.Patch(ctx, h.origin(), rec.Commit, maxExcerpt)
		if err != nil {
			return err
		}
		rec.Permission.Withheld = h.Redactor.String(excerpt)
	}
	if !h.mayPush {
		return nil
	}
	ref := git.PatchRefs + h.run.ID
	err := h.pushPatch(ctx, ref)
	if err == nil {
		rec.Publication.Patch = ref
		return nil
	}
	problem, other := h.problemOf("", err)
	if problem == nil && !errors.Is(err, git.ErrDiffTooLarge) {
		return other
	}
	h.Log.Warn("the card goes without its patch", "run", h.run.ID, "error", err)
	return nil
}

// pushPatch puts the patch in a file, since GitHub would refuse the commit itself if it changed a workflow.
// The ref is no branch, so it starts no CI.
func (h *handover) pushPatch(ctx context.Context, ref string) error {
	mirror := h.repo.Mirror
	patch, err := mirror.ExactPatch(ctx, h.origin(), h.rec.Commit, maxPatch)
	if err != nil {
		return err
	}
	tree, err := mirror.Compose(ctx, git.EmptyTree, []git.Edit{{Path: "change.patch", Content: patch}})
	if err != nil {
		return err
	}
	commit, err := mirror.Commit(ctx, tree, nil, "The change of run "+h.run.ID, remote.Author(h.repo.Self))
	if err != nil {
		return err
	}
	if _, err := h.Store.Intend(ctx, h.run.ID+"/patch", ref); err != nil {
		return err
	}
	if err := errors.Join(h.Persist(ctx), store.Held(ctx)); err != nil {
		return err
	}
	err = mirror.Push(ctx, h.repo.Remote(), commit, ref, "")
	if err != nil && !errors.Is(err, git.ErrMoved) { // If the ref is there, an earlier attempt has pushed it.
		return fmt.Errorf("%w: %w", errGit, err)
	}
	return h.Store.Wrote(ctx, h.run.ID+"/patch")
}
