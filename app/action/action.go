// Package action hosts the App inside one job of GitHub Actions. The job's event is a delivery, a sweep finds
// the rest, and the database travels from job to job under a git ref.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/store"
	"autonom/app/internal/task"
	"autonom/app/internal/worker"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/redact"
	"autonom/loop"
	"autonom/loop/git"
)

const (
	// sweepInterval is how often a job looks for what came after its event, such as a stop.
	sweepInterval = 30 * time.Second
	// patience is how long a job goes on while it cannot save, or while GitHub fails and no run is at work.
	patience = 10 * time.Minute
	// firstLookBack is how far the first job ever looks back, for events that got no job of their own.
	firstLookBack = 15 * time.Minute
	// drain is short, because a runner kills a cancelled job within ten seconds.
	drain = time.Millisecond
)

// A Job is one job of GitHub Actions.
type Job struct {
	GitHubURL  string // the REST API's base URL
	Repository string // owner/name
	Token      string
	Login      string // the token's account; empty means github-actions[bot]

	Event   string // its name
	Payload []byte
	// Rerun is set when a person has had the job run again.
	Rerun bool

	DataDir string
	Runner  *loop.Runner
	// Redactor knows the token and the model keys.
	Redactor *redact.Redactor
	// NoModel is set when Runner has no builder, for want of a key.
	NoModel bool
	Log     *slog.Logger
}

// A host is a job that has opened its repository.
type host struct {
	Job
	trigger gh.Trigger
	repos   remote.Opener
	repo    *remote.Repo

	event  *task.Event // nil if the job's event is none that autonom acts on
	policy remote.Policy
	state  *state // nil in shadow mode
	worker *worker.Worker

	mu     sync.Mutex
	closed []*evidence.Record
}

func open(ctx context.Context, j Job) (h *host, err error) {
	j.Log = cmp.Or(j.Log, slog.Default())
	h = &host{Job: j}
	if h.trigger, err = gh.ParseTrigger(j.Payload); err != nil {
		return nil, err
	}
	client, repo, err := gh.ForJob(ctx, j.GitHubURL, j.Token, cmp.Or(j.Login, gh.ActionsLogin), j.Repository, h.beforeWrite)
	if err != nil {
		return nil, err
	}
	h.repos = remote.Opener{GitHub: client, Mirrors: j.Runner.Mirror}
	h.repo, err = h.repos.Open(ctx, repo, gh.ToPublish)
	return h, err
}

// beforeWrite makes sure that no other job is at work before this one changes anything on GitHub.
func (h *host) beforeWrite(ctx context.Context) error {
	if err := store.Held(ctx); err != nil || h.state == nil {
		return err
	}
	return h.state.claim(ctx)
}

// Act does all that the repository is waiting for, and returns the records of the runs that it ended.
func Act(ctx context.Context, j Job) ([]*evidence.Record, error) {
	for {
		records, err := act(ctx, j)
		if !errors.Is(err, errOvertaken) {
			return records, err
		}
	}
}

func act(ctx context.Context, j Job) ([]*evidence.Record, error) {
	h, err := open(ctx, j)
	if err != nil {
		return nil, err
	}
	if h.trigger.Pull != nil && h.trigger.Pull.Fork {
		h.Log.Info("a pull request from a fork is no task of autonom's")
		return nil, nil
	}
	if h.event, err = gh.ParseJobEvent(j.Event, j.Payload); err != nil {
		return nil, err
	}
	if h.policy, err = h.repo.Policy(ctx); err != nil {
		return nil, err
	}
	if j.NoModel && h.labelsAnIssue() {
		return nil, fmt.Errorf("%w: an issue needs a model, and this job has no key; add the secret ANTHROPIC_API_KEY, then run the job again", loop.ErrSettings)
	}
	if h.policy.Shadow {
		// Shadow mode saves nothing. From an old state, each job would find the same work waiting, and pay for it.
		err = h.withDatabase(ctx, nil, h.work)
	} else {
		err = h.workOnState(ctx)
	}
	return h.closed, err
}

func (h *host) labelsAnIssue() bool {
	labeled := h.event != nil && h.event.Action == task.Labeled && !h.event.Pull
	return labeled && strings.EqualFold(h.event.Label, h.policy.Label)
}

// workOnState works on the database that the last job left, and leaves it for the next.
func (h *host) workOnState(ctx context.Context) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	// The state has a mirror of its own, which no sandbox sees.
	mirror, err := h.Runner.Mirror(ctx, fmt.Sprintf("state-%d", h.policy.Repo.ID))
	if err != nil {
		return err
	}
	h.state = &state{
		mirror: mirror, remote: h.repo.Remote(), author: remote.Author(h.repo.Self), log: h.Log,
		redactor: h.Redactor, sweeps: !h.NoModel, jobEnded: ctx.Done(), abort: abort,
	}
	snapshot, err := h.state.load(ctx, !h.timed() && !h.Rerun)
	if errors.Is(err, errLeftToAnother) {
		h.Log.Info("another job is at work, and takes this event too")
		return nil
	}
	if err != nil {
		return fmt.Errorf("loading autonom's state from %s: %w", git.StateRef, err)
	}
	return h.withDatabase(ctx, snapshot, func(ctx context.Context) error {
		h.state.db = h.worker.Store
		if snapshot == nil {
			if err := h.worker.Store.SetSweptAt(ctx, time.Now().Add(-firstLookBack)); err != nil {
				return err
			}
		}
		err := h.work(ctx)
		if cause := context.Cause(ctx); errors.Is(cause, errUnsaved) {
			return cause
		}
		return errors.Join(err, h.state.release(ctx))
	})
}

// withDatabase opens a worker on a snapshot, or on a new database if that is nil.
func (h *host) withDatabase(ctx context.Context, snapshot []byte, do func(context.Context) error) (err error) {
	// The directory is this database's alone, so that a server's beside it is never replaced.
	dir := filepath.Join(h.DataDir, "action")
	if err := store.Plant(dir, snapshot); err != nil {
		return err
	}
	config := worker.Config{
		Database: store.Options{Dir: dir, Slots: 1},
		GitHub:   h.repos.GitHub,
		Runner:   h.Runner,
		Redactor: h.Redactor,
		Log:      h.Log,
		Render:   card.Render,
		Drain:    drain,
		Job:      &worker.Job{Persist: h.persist, Closed: h.noteClosed, NoModel: h.NoModel},
	}
	if !h.NoModel { // A job without a model leaves the rest to one that has, which could do more with it.
		config.Sweep = sweepInterval
	}
	if h.worker, err = worker.Open(ctx, config); err != nil {
		return err
	}
	return errors.Join(do(ctx), h.worker.Store.Close())
}

func (h *host) persist(ctx context.Context) error {
	if h.state == nil {
		return nil
	}
	return h.state.save(ctx)
}

func (h *host) noteClosed(rec *evidence.Record) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = append(h.closed, rec)
}

// work takes up what earlier jobs left, adds this job's events, and works the queue until it is empty.
func (h *host) work(ctx context.Context) (err error) {
	db := h.worker.Store
	left, err := db.Unclosed(ctx)
	if err != nil {
		return err
	}
	needsModel := func(run *task.Run) bool { return run.Kind != task.ForBump || run.Shown().Builder != "" }
	if h.NoModel && slices.ContainsFunc(left, needsModel) {
		h.Log.Info("an earlier job has left work that needs a model, so all waits for a job that has the key")
		return nil
	}
	if err := h.endLostRuns(ctx, left); err != nil {
		return err
	}
	if err := db.Compact(ctx, h.policy.Repo.ID, time.Now()); err != nil {
		return err
	}
	if err := h.deliverEvents(ctx); err != nil {
		return err
	}
	if err := errors.Join(db.Wake(ctx), db.Release(ctx)); err != nil {
		return err
	}
	if err := h.worker.Start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.worker.Stop(ctx)) }()
	// Other jobs may have left their events to this one, so it ends only after a sweep that led to no run.
	for {
		before := h.closedCount()
		if err := h.awaitEmptyQueue(ctx); err != nil || h.NoModel || h.closedCount() == before {
			return err
		}
		if err := h.deliver(ctx, &task.Event{Action: task.SweepDue}); err != nil {
			return err
		}
	}
}

func (h *host) closedCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.closed)
}

func (h *host) awaitEmptyQueue(ctx context.Context) error {
	worked := time.Now()
	clock := time.Tick(50 * time.Millisecond)
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-clock:
		}
		left, err := h.worker.Store.Backlog(context.WithoutCancel(ctx))
		switch {
		case err != nil || left.Events+left.Queued+left.Running+left.Finished == 0:
			return err
		case h.worker.Running():
			worked = time.Now()
		case time.Since(worked) > patience:
			return errors.New("GitHub keeps failing, as the log above shows; the next job goes on from here")
		}
		if h.state != nil {
			if err := h.state.renew(ctx); err != nil {
				return err
			}
		}
	}
}
