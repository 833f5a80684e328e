package remote

// This file points a request at another branch than the default one.

import (
	"cmp"
	"context"
	"errors"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/git"
)

// PinBase moves a request from the default branch to the one that its task names, or else its open draft, or else the config.
// Its rules stay the default branch's. If that cannot be done, Base has no commit, and NoBase says why.
// PinRound comes after this, and has the last word for a run that builds on the task's branch.
func (r *Repo) PinBase(ctx context.Context, req *task.Request, t task.Task, named string) error {
	req.NoBase = nil
	if !req.Kind.MayChooseBase() || req.Base.Commit == "" {
		return nil
	}
	pull, err := r.PullOf(ctx, t)
	if err != nil {
		return err
	}
	drafted := pull != nil && pull.Open
	if drafted && (named == "" || req.Round.Continues) {
		named = pull.Base
	}
	name := cmp.Or(named, req.UsualBase, req.Base.Name)
	if pull != nil && pull.Base != name {
		tips, err := r.Mirror.RemoteRefs(ctx, r.Remote(), Heads+t.Branch)
		if err != nil {
			return err
		}
		if len(tips) > 0 {
			req.Base, req.NoBase = evidence.Revision{Name: name}, task.OtherBase(name, t.Branch, pull.Base)
			return nil
		}
	}
	if name == req.Base.Name {
		return nil
	}
	req.Base = evidence.Revision{Name: name}
	if task.KeyOfBranch(name) == 0 && r.Mirror.IsRefName(ctx, Heads+name) { // Nobody has reviewed what is on our own branches.
		req.Base.Commit, err = r.FetchBranch(ctx, name)
	}
	if err != nil && !errors.Is(err, git.ErrNoRef) {
		return err
	}
	if req.Base.Commit == "" {
		req.NoBase = task.NoSuchBase(name)
	}
	return nil
}
