package intake

// This file finds what no webhook told of. It only makes events, which are handled like any other.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/metrics"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
)

// A Sweeper looks for missed events.
type Sweeper struct {
	Store   *store.Store
	Repos   remote.Opener
	Metrics *metrics.Metrics
	Log     *slog.Logger
}

// SweepAll asks of every repository whether anything has changed, and has those looked through in which it has.
func (s *Sweeper) SweepAll(ctx context.Context) error {
	begun := time.Now()
	if err := s.Store.Prune(ctx, begun); err != nil {
		return err
	}
	last, err := s.Store.SweptAt(ctx)
	if err != nil {
		return err
	}
	known, err := s.Store.Sweeps(ctx)
	if err != nil {
		return err
	}
	installations, err := s.Repos.GitHub.Installations(ctx)
	if err == nil { // Whatever fails below must not push back the backlog of a repository that comes later.
		for _, installation := range installations {
			err = errors.Join(err, s.sweepInstallation(ctx, installation, later(last, installation.Created), known))
		}
		err = errors.Join(err, s.Store.SetSweptAt(ctx, begun))
	}
	if err != nil { // The next sweep comes soon enough.
		s.Metrics.JobErrors.WithLabelValues("sweep").Inc()
		s.Log.Warn("a sweep was not complete", "error", err)
		return ctx.Err()
	}
	s.Metrics.Swept.SetToCurrentTime()
	return nil
}

// sweepInstallation takes a repository that is new to it to have come at the time since, and forgets those that have left.
func (s *Sweeper) sweepInstallation(ctx context.Context, in gh.Installation, since time.Time, known map[int64]store.Sweep) error {
	installation := in.ID
	survey, repos, err := s.Repos.GitHub.Survey(ctx, in)
	if gh.Refused(err) {
		s.Log.Warn("an installation cannot be swept; check the App's permissions", "installation", installation, "error", err)
		return nil
	}
	if err != nil {
		return err
	}
	listed := map[int64]bool{}
	for _, repo := range repos {
		listed[repo.ID] = true
		sweep := known[repo.ID]
		if sweep.Since.IsZero() || cmp.Or(sweep.Installation, installation) != installation {
			sweep = store.Sweep{Installation: installation, Since: since.Truncate(time.Second), Cursor: since}
			if err := s.Store.SetSweep(ctx, repo.ID, sweep); err != nil {
				return err
			}
		}
		// One that fails holds up no other.
		err = cmp.Or(err, s.noteChange(ctx, survey, repo, sweep), s.sweepCI(ctx, survey, repo.Repository, sweep.Watched))
	}
	for repo, sweep := range known {
		if sweep.Installation == installation && !listed[repo] {
			err = cmp.Or(err, s.Store.DropSweep(ctx, repo))
		}
	}
	return err
}

// noteChange has a repository looked through, if anything has changed since its last sweep.
func (s *Sweeper) noteChange(ctx context.Context, survey *gh.Survey, repo gh.Surveyed, last store.Sweep) error {
	etag, err := survey.ETag(ctx, repo.Repository, last.ETag)
	if gh.Refused(err) {
		return nil
	}
	unchanged := etag != "" && etag == last.ETag && repo.Pushed.Equal(last.Pushed)
	if err != nil || unchanged {
		return err
	}
	changed := &task.Event{Action: task.RepoChanged, Repo: repo.Repository, ETag: etag, Pushed: repo.Pushed}
	return s.Store.Deliver(ctx, fmt.Sprint("changed/", repo.ID, "/", time.Now().UnixNano()), changed)
}

// SweepRepo makes an event for each change in a repository that may matter.
func (s *Sweeper) SweepRepo(ctx context.Context, e *task.Event) error {
	sweep, err := s.Store.Sweep(ctx, e.Repo.ID)
	if err != nil || sweep.Since.IsZero() { // It has left since.
		return err
	}
	sweep.Installation = e.Repo.Installation
	repo, err := s.Repos.Open(ctx, e.Repo, gh.ToTalk)
	if err != nil {
		return err
	}
	policy, err := repo.Policy(ctx)
	if policy.Sound {
		err = s.Store.SetSchedules(ctx, policy.Repo, policy.Schedules)
	}
	if err != nil {
		return err
	}
	sweep.Watched = ""
	if policy.RepairCI {
		sweep.Watched = policy.Base.Commit
		if err := s.mayBeRed(ctx, policy.Repo, sweep.Watched, ""); err != nil {
			return err
		}
	}
	if !e.Pushed.Equal(sweep.Pushed) {
		moved := task.NewEvent(task.BaseMoved, policy.Repo, 0)
		if err := s.Store.Deliver(ctx, fmt.Sprint("moved/", e.Repo.ID, "/", e.Pushed.UnixNano()), moved); err != nil {
			return err
		}
	}
	changes, all, err := repo.Changes(ctx, sweep.Cursor)
	if err != nil {
		return err
	}
	for _, c := range changes {
		runs, err := s.Store.Runs(ctx, task.ID{Repo: e.Repo.ID, Key: c.Number})
		if err != nil {
			return err
		}
		// Times are in whole seconds, so the newest change may have had another in the same one.
		var fresh string
		if !c.Updated.Before(sweep.Cursor.Truncate(time.Second)) {
			fresh = e.ETag
		}
		for _, event := range mayHaveHappened(c, policy, repo.Self, sweep.Since, len(runs) > 0) {
			event.Repo, event.Issue.Number, event.Pull = policy.Repo, c.Number, c.Pull
			event.Digest = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, e.Repo.ID, event.Action, c, fresh)))
			if event.Check != nil {
				event = *event.ForCheck()
			}
			if err := s.Store.Deliver(ctx, "missed/"+event.Digest, &event); err != nil {
				return err
			}
		}
		sweep.Cursor = later(sweep.Cursor, c.Updated)
	}
	if all {
		sweep.ETag, sweep.Pushed = e.ETag, e.Pushed
	}
	if err := s.Store.SetSweep(ctx, e.Repo.ID, sweep); err != nil || all {
		return err
	}
	return s.Store.Deliver(ctx, fmt.Sprint("more/", e.Repo.ID, "/", sweep.Cursor.Unix()), e)
}

// mayHaveHappened lists the events that may lie behind a change. What was asked for before since is a backlog.
func mayHaveHappened(c gh.Change, policy remote.Policy, self string, since time.Time, hasTask bool) (events []task.Event) {
	isBump := c.Pull && policy.MakesBumps(c.Author)
	isNew := c.Open && !c.Created.Before(since)
	if isBump && (hasTask || isNew) {
		events = append(events, task.Event{Action: task.Pushed})
	}
	if (isBump || !c.Pull) && c.Asks(policy.Label) {
		events = append(events, task.Event{Action: task.MaybeLabeled, At: since, Label: policy.Label, Sender: c.Author})
	}
	// A check may have been asked for by the config, the label or a comment.
	mayNeedCheck := policy.VerifyAll || c.Author != self && (c.Asks(policy.Label) || c.Comments > 0)
	if c.Pull && mayNeedCheck && !c.Updated.Before(since) {
		events = append(events, task.Event{Action: task.CheckDue, At: since, Check: &task.CheckHint{Pull: c.Number, Action: task.MaybeLabeled}})
	}
	isDraft := c.Pull && c.Author == self
	if hasTask || isDraft {
		events = append(events, task.Event{Action: task.Commented, Plain: true})
	}
	return events
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
