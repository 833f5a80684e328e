package prove

import (
	"context"
	"slices"

	"autonom/evidence"
	"autonom/evidence/judge"
)

// tryWithNewNames gives the base what the change only adds, where a criterion's tests cannot be built or loaded without that.
// A test that then runs and fails is held up by the old code, and no longer by a missing name.
func (pl *plan) tryWithNewNames(ctx context.Context) error {
	proven := map[int]bool{}
	var unbuilt []*tryout
	for _, t := range pl.tryouts {
		ids, failed := pl.ToConfirm(t.Tryout)
		proven[t.criterion] = proven[t.criterion] || failed
		if len(ids) > 0 && !failed {
			unbuilt = append(unbuilt, t)
		}
	}
	unbuilt = slices.DeleteFunc(unbuilt, func(t *tryout) bool { return proven[t.criterion] })
	if len(unbuilt) == 0 || pl.Spec.Kind == evidence.Feature {
		return nil
	}
	named, err := pl.mix(ctx, pl.subject, pl.base.tree, pl.tree, pl.Change.TestsAndNewNamesOnBase())
	if err != nil || named == pl.without || named == pl.commit {
		return err
	}
	pl.Progress("on the base: running the change's tests with the names that it adds")
	var further []*tryout
	for _, plain := range unbuilt {
		t := &tryout{Tryout: judge.Tryout{Check: plain.Check, Tests: plain.Tests, WithNames: true}, criterion: plain.criterion, experiment: plain.experiment}
		t.experiment.Commit, t.experiment.Files, t.experiment.Prune = named, nil, true
		further = append(further, t)
		pl.begin(t)
	}
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	further = slices.DeleteFunc(further, func(t *tryout) bool {
		_, failed := pl.ToConfirm(t.Tryout)
		return !failed
	})
	pl.tryouts = append(pl.tryouts, further...)
	return pl.confirm(ctx, further)
}
