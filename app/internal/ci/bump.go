package ci

// This file reads the CI of a bump's own commit, which is the test of an action's new version.

import (
	"context"
	"errors"
	"slices"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/forge"
)

// Forge completes what a run may ask of GitHub.
func Forge(f *gh.Forge) forge.Forge { return withCI{f} }

type withCI struct{ *gh.Forge }

func (f withCI) CI(ctx context.Context, base, commit string) (*evidence.CI, error) {
	session, err := f.Session(ctx)
	if err != nil {
		return nil, err
	}
	if session.Repo().Name == "" {
		return nil, errors.New("the remote origin is no repository on this GitHub")
	}
	return OfBump(ctx, session, base, commit)
}

// OfBump gives a commit's CI, with the workflows that passed on it.
func OfBump(ctx context.Context, repo *gh.Session, base, commit string) (*evidence.CI, error) {
	now, err := compare(ctx, repo, commit, base, nil)
	if err != nil || now.State == evidence.CIUnread {
		return &now.CI, err
	}
	ci := &now.CI
	workflows, err := repo.Workflows(ctx, commit)
	if gh.Refused(err) {
		return &evidence.CI{State: evidence.CIUnread}, nil
	} else if err != nil {
		return nil, err
	}
	if len(workflows) > 0 {
		ci.Workflows = map[string]evidence.Status{}
	}
	for _, run := range workflows {
		if before, twice := ci.Workflows[run.Name]; !twice || before == evidence.Passed {
			ci.Workflows[run.Name] = run.Status
		}
		if run.Pending && !ci.Red() {
			ci.State, ci.Awaited = evidence.CIPending, true
		}
		if run.NeverStarted() && !slices.Contains(ci.NewlyRed, run.Name) {
			ci.NewlyRed, ci.State = append(ci.NewlyRed, run.Name), evidence.CINewlyRed
		}
	}
	return ci, nil
}

// FollowBump has the CI of a run that rests on it looked at again, as long as more may come of that.
// The first look is at once, for what has ended while the run went on.
func (r Reader) FollowBump(ctx context.Context, run *task.Run) error {
	rec := run.Record
	if !rec.RestsOnBumpCI() {
		return nil
	}
	waited := time.Since(rec.Ended)
	mayGoOn := waited < patience || rec.BumpCI != nil && rec.BumpCI.Awaited && waited < lifetime
	due := time.Now()
	if run.Closed() {
		if !mayGoOn {
			return nil
		}
		due = due.Add(patience)
	}
	return r.Store.SetTimer(ctx, "bump-ci/"+run.Task().String(), task.NewEvent(task.BumpCIChanged, run.Repo, run.Task().Key), due)
}
