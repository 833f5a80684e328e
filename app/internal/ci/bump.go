package ci

// This file reads the CI of a bump's own commit, which is the test of an action's new version.

import (
	"context"
	"errors"
	"slices"
	"strings"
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
	for _, service := range []string{evidence.ReadTheDocs, evidence.PreCommitCI} {
		itsOwn := func(job string) bool { return strings.HasPrefix(job, service) }
		if ci.Workflows != nil && slices.ContainsFunc(now.cleared, itsOwn) && !slices.ContainsFunc(ci.RedOnBase, itsOwn) {
			ci.Workflows[service] = evidence.Passed
		}
	}
	return ci, nil
}

// FollowBump has the CI of a run that rests on it looked at again, as long as more may come of that.
// cause is the event that has just been handled. It is nil as the run closes, when what has ended meanwhile is looked at at once.
func (r Reader) FollowBump(ctx context.Context, run *task.Run, cause *task.Event) error {
	rec := run.Record
	waited := time.Since(rec.Ended)
	mayGoOn := waited < patience || rec.BumpCI != nil && rec.BumpCI.Awaited && waited < lifetime
	wait := patience
	switch {
	case !rec.RestsOnBumpCI():
		return nil
	case cause == nil:
		wait = 0
	case !mayGoOn:
		return nil
	case cause.Sender != "": // A workflow ends a moment after its last job, and the App hears only of jobs.
		wait = time.Minute
	}
	event := task.NewEvent(task.BumpCIChanged, run.Repo, run.Task().Key)
	return r.Store.SetTimer(ctx, "bump-ci/"+run.Task().String(), event, time.Now().Add(wait))
}
