package loop

// This file reads from the base how the team works.

import (
	"context"

	"autonom/loop/internal/convention"
	"autonom/loop/internal/prompt"
)

// readConventions gives the run the base's advice to agents and, if it is to make commits, its style for those.
func (r *run) readConventions(ctx context.Context) error {
	base, err := r.job.Repo.Tree(ctx, r.job.Base.Commit)
	if err != nil {
		return err
	}
	defer base.Close()
	r.facts.Guide = prompt.Guide(base, base.Named(prompt.GuideNames...))
	if r.job.given() && r.job.Bump == nil {
		return nil
	}
	history, err := r.job.Repo.Log(ctx, r.job.Base.Commit, convention.History)
	if err != nil { // A partial clone may lack the older trees.
		r.progress("the style of commits is not learnt from history: %v", err)
	}
	r.habits = convention.Learn(r.config, base, history, r.job.Author)
	r.rec.Style = r.habits.Style(nil)
	return nil
}

// styleFor settles the style of the title for the change that a tree holds.
func (r *run) styleFor(ctx context.Context, tree string) error {
	if !r.habits.NameAreas() {
		return nil
	}
	changed, err := r.job.Repo.Diff(ctx, r.job.Base.Commit, tree)
	r.rec.Style = r.habits.Style(changed)
	return err
}
