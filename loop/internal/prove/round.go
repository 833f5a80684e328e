package prove

import (
	"context"

	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/lab"
)

// A round is experiments that do not depend on each other, each with what is to be done with its outcome.
type round struct {
	experiments []lab.Experiment
	takers      []func(lab.Outcome)
}

func (r *round) add(e lab.Experiment, take func(lab.Outcome)) {
	r.experiments, r.takers = append(r.experiments, e), append(r.takers, take)
}

// run hands the experiments to Lab.Run or Lab.RunAlone, and leaves the round empty.
func (r *round) run(ctx context.Context, by func(context.Context, ...lab.Experiment) ([]lab.Outcome, error)) error {
	experiments, takers := r.experiments, r.takers
	*r = round{}
	outcomes, err := by(ctx, experiments...)
	if err != nil {
		return err
	}
	for i, take := range takers {
		take(outcomes[i])
	}
	return nil
}

// into appends an outcome's attempts to a list. A fault is an attempt that did not run.
func into(list *[]report.Result) func(lab.Outcome) {
	return func(o lab.Outcome) {
		*list = append(*list, o.Attempts...)
		if o.Fault != nil {
			*list = append(*list, report.Result{Cut: o.Fault.What, Log: o.Fault.Log})
		}
	}
}

// mix makes a commit of one side with edits that bring in the other side's tests.
func (p *Prover) mix(ctx context.Context, s *subject, product, tests *git.Tree, edits []guard.Edit) (string, error) {
	var changes []git.Edit
	for _, e := range edits {
		if e.Content == nil {
			changes = append(changes, git.Edit{Path: e.Path, From: tests})
		} else {
			changes = append(changes, git.Edit{Path: e.Path, Content: e.Content})
		}
	}
	tree := product.ID
	if len(changes) > 0 {
		var err error
		if tree, err = p.Repo.Compose(ctx, product.ID, changes); err != nil {
			return "", err
		}
	}
	if commit := s.mixes[tree]; commit != "" {
		return commit, nil
	}
	commit, err := p.likeHead(ctx, s, tree, Author)
	s.mixes[tree] = commit
	return commit, err
}

// likeHead commits a tree with the head's parent and message, so that a test learns nothing from asking git.
func (p *Prover) likeHead(ctx context.Context, s *subject, tree string, by git.Author) (string, error) {
	message, err := p.Repo.Message(ctx, s.commit)
	if err != nil {
		return "", err
	}
	return p.Repo.Commit(ctx, tree, []string{p.base.commit}, message, by)
}
