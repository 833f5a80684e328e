package local

import (
	"cmp"
	"context"
	"fmt"

	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/internal/prove"
)

// A Change says what Verify is to judge.
type Change struct {
	Dir  string // the repository, or a directory in it
	Base string // the default branch, if it is empty
	Head string // HEAD, if it is empty
	// Worktree adds the uncommitted work to HEAD.
	Worktree bool
}

// Verify judges a change as a pull request shows it: from where its head and its base parted.
// Policy comes from the base. It fills in job as Run does, and writes nothing to the repository.
func (r *Runner) Verify(ctx context.Context, c Change, job loop.Job) (*evidence.Record, error) {
	if err := r.locate(ctx, c, &job); err != nil {
		return nil, err
	}
	return r.carryOut(ctx, job)
}

// locate brings both sides of a change into the mirror, and points job at them.
func (r *Runner) locate(ctx context.Context, c Change, job *loop.Job) error {
	checkout, err := git.OpenCheckout(ctx, c.Dir)
	if err != nil {
		return err
	}
	base, head := c.Base, cmp.Or(c.Head, "HEAD")
	if base == "" {
		if base, err = checkout.DefaultBranch(ctx, head); err != nil {
			return err
		}
	}
	if err := r.open(ctx, checkout, base, job); err != nil {
		return err
	}
	tip, err := checkout.Resolve(ctx, head)
	if err != nil {
		return err
	}
	if err := job.Repo.Import(ctx, checkout, tip.Commit); err != nil {
		return err
	}
	job.Head, job.Policy = tip.Commit, job.Base.Commit

	parted, err := job.Repo.MergeBase(ctx, job.Base.Commit, job.Head)
	switch {
	case err != nil && c.Base == "":
		return fmt.Errorf("%w: %w, or name a base with --base", loop.ErrSettings, err)
	case err != nil || parted == job.Base.Commit:
		// A shallow clone may not show where they parted. Then the two are compared as they are.
	case parted == job.Head && c.Base != "" && !c.Worktree:
		return fmt.Errorf("%w: %s is already part of %s, so it holds no change; are --base and --head the wrong way round?", loop.ErrSettings, head, base)
	default:
		job.Base = evidence.Revision{Commit: parted}
	}
	if c.Worktree {
		return addUncommitted(ctx, checkout, job)
	}
	if head == "HEAD" {
		noteUncommitted(ctx, checkout, *job, "note: uncommitted work takes no part; add --worktree to judge it too")
	}
	return nil
}

// addUncommitted moves the job's head on to a commit of the checkout's files, which only the mirror holds.
func addUncommitted(ctx context.Context, checkout *git.Checkout, job *loop.Job) error {
	files, err := job.Repo.ImportFiles(ctx, checkout, job.Head)
	if err != nil {
		return fmt.Errorf("reading the uncommitted work: %w", err)
	}
	committed, err := job.Repo.TreeOf(ctx, job.Head)
	if err != nil || files == committed {
		return err
	}
	job.Source.Uncommitted = true
	job.Head, err = job.Repo.Commit(ctx, files, []string{job.Head}, "Uncommitted work", prove.Author)
	return err
}
