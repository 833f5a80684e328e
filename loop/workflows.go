package loop

// This file handles a bump of actions, hooks or images, which no check but the repository's own CI can run.

import (
	"context"
	"errors"
	"slices"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/evidence/spec"
	"autonom/loop/config"
)

// readsWorkflows matches a command that may notice a change to a workflow or to the hooks.
var readsWorkflows = lazy.Compile(`\.github\b|\baction\.ya?ml|\b(actionlint|zizmor|pinact|ratchet|yamllint|pre-commit|prek)\b`)

// onlyForCI reports whether the repository's CI is the test of the versions in a file. No detected check builds an image, but a configured one may.
func (r *run) onlyForCI(file string) bool {
	ecosystem := deps.EcosystemOf(file)
	unbuilt := ecosystem == "docker" && len(r.config.Checks) == 0
	return ecosystem == "actions" || unbuilt || deps.HoldsHooks(file) || deps.IsProse(file)
}

// narrowToWorkflows drops the checks that a change cannot affect, if it only moves versions that are for CI to test.
// It reports whether none is left, so that nothing needs to be installed.
func (r *run) narrowToWorkflows(ctx context.Context) (noChecks bool, err error) {
	hasCriteria := r.task.Spec != nil && len(r.task.Spec.Done) > 0
	if r.job.Head == "" || r.job.Round.Start != "" || r.job.Exam || r.job.StoredExam != nil || hasCriteria {
		return false, nil
	}
	files, err := r.job.Repo.Diff(ctx, r.job.Base.Commit, r.job.Head)
	if err != nil || slices.ContainsFunc(files, func(f evidence.FileChange) bool { return !r.onlyForCI(f.Path) }) {
		return false, err
	}
	base, err := r.job.Repo.Tree(ctx, r.job.Base.Commit)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, base.Close()) }()
	head, err := r.job.Repo.Tree(ctx, r.job.Head)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, head.Close()) }()
	if !deps.OnlyMoves(base, head, files) {
		return false, nil
	}
	r.config.Checks = slices.DeleteFunc(slices.Clone(r.config.Checks), func(c config.Check) bool {
		watches := len(c.Paths) > 0 && slices.ContainsFunc(files, func(f evidence.FileChange) bool { return spec.InScope(c.Paths, f.Path) })
		return !watches && !readsWorkflows.MatchString(c.Run)
	})
	if len(r.config.Checks) > 0 {
		return false, nil
	}
	r.config.Setup, r.config.Services, r.gaps = nil, nil, nil
	return true, nil
}

// weighCI adds the repository's CI to the record of a bump that rests on it.
func (r *run) weighCI(ctx context.Context) {
	rec := r.rec
	if rec.Bump == nil || !slices.ContainsFunc(rec.Bump.Members, evidence.Member.RestsOnCI) {
		return
	}
	var ci *evidence.CI
	// CI has run on the bump's own commit, and says nothing of a repair.
	if tree, _ := r.job.Repo.TreeOf(ctx, r.job.Head); r.job.Forge != nil && tree == rec.Tree {
		var err error
		if ci, err = r.job.Forge.CI(ctx, r.job.Base.Commit, r.job.Head); err != nil { // the card says that it was not read
			r.progress("the repository's CI could not be read: %v", err)
			ci = nil
		}
	}
	bump.WeighCI(&rec.Judgement, rec.Bump.Members, ci)
}
