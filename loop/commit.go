package loop

// This file makes a commit of the builder's work, and accounts for the files that stay out of it.

import (
	"context"
	"path"
	"slices"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop/git"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/leftover"
)

// commit stores the worktree, without what the builder's tools left there, and notes the result in c.
// from is the commit that the builder was given. Only the formatting ends with runCtx.
func (r *run) commit(runCtx context.Context, from string, c *Call) (err error) {
	ctx := context.WithoutCancel(runCtx)
	c.Tree, err = r.ws.Worktree.SnapshotWith(ctx, func(files git.NewFiles) (keep []string) {
		keep, c.LeftOut = leftover.Sort(leftover.Worktree(files), r.rec.Spec)
		return keep
	})
	if err != nil {
		return err
	}
	if c.Phase == string(builder.Build) && runCtx.Err() == nil {
		f := &formatter{run: r, ws: r.ws, from: from, origin: r.origin.commit}
		c.Tree = f.format(runCtx, c.Tree)
		c.Formatting = f.Formatting
	}
	if err := r.styleFor(ctx, c.Tree); err != nil {
		return err
	}
	c.Commit, err = r.job.Repo.Commit(ctx, c.Tree, r.parents(), card.CommitMessage(r.redacted()), r.job.Author)
	return err
}

// nameLeftOut adds the findings about the files that the work which is handed over still lacks.
// A file of the same name anywhere in the change counts as the same one, moved.
func (r *run) nameLeftOut() {
	for _, f := range r.leftOut() {
		committed := slices.ContainsFunc(r.rec.Impact.Files, func(c evidence.FileChange) bool {
			return c.OldMode == "" && path.Base(c.Path) == path.Base(f.File)
		})
		if !committed && !slices.Contains(r.rec.Findings, f) {
			r.rec.Findings = append(slices.Clip(r.rec.Findings), f)
		}
	}
}

// leftOut gathers what stayed out of the cycles that led to the record's commit.
func (r *run) leftOut() (found []evidence.Finding) {
	previous := r.job.Round.Previous
	if previous != nil && r.job.Round.Start != "" && r.rec.Kept == 0 { // the work is still an earlier run's
		found = slices.DeleteFunc(slices.Clone(previous.Findings), func(f evidence.Finding) bool { return f.Kind != leftover.SourceIgnored })
	}
	for _, c := range r.rec.Cycles {
		rolledBack := c.Held || len(c.Regressed) > 0
		if c.Unchanged || c.Number <= r.rec.Kept && !rolledBack {
			found = append(found, c.LeftOut...)
		}
	}
	return found
}
