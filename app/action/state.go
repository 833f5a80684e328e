package action

// This file keeps the database in the repository between jobs, as one commit with no parent under a ref that no clone fetches.
//
// The commit's message is also the lock. A job claims the state before it pays for or writes anything, renews that
// while it works, and releases it at its end. A job that finds nothing to do never claims it, and so pushes nothing.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"autonom/app/internal/store"
	"autonom/evidence/lazy"
	"autonom/evidence/redact"
	"autonom/loop/git"
)

const (
	stateFile = "autonom.db"
	// A job at work saves at least every renewInterval. After claimLifetime of silence it counts as dead.
	renewInterval, claimLifetime = time.Minute, 3 * time.Minute
	// pollInterval is how often a waiting job looks at the claim.
	pollInterval = 5 * time.Second

	// These are the parts of the commit's message.
	restSubject  = "autonom's state"
	claimSubject = "autonom's state, in use since "
	digestLine   = "Digest: "
	sweepsLine   = "This job takes the events of others too."
)

var (
	errUnsaved = errors.New("autonom's state could not be saved")
	// errOvertaken means that another job claimed the state first. This one has changed nothing, and can start over.
	errOvertaken = errors.New("another job was faster")
	// errLeftToAnother means that the job at work will find this job's event.
	errLeftToAnother = errors.New("another job is at work")
)

// denied matches how git tells of a token that may not push, or has expired.
var denied = lazy.Compile(`error: 40[13]\b|Authentication failed|could not read Username`)

// A state is the database as GitHub holds it.
type state struct {
	mirror   *git.Mirror
	remote   git.Remote
	author   git.Author
	redactor *redact.Redactor
	log      *slog.Logger
	db       *store.Store
	// sweeps is set if this job looks for events beyond its own.
	sweeps bool
	// jobEnded ends the wait for GitHub. One attempt to save is made even then.
	jobEnded <-chan struct{}
	// abort ends a job that cannot save, since the next would pay again for whatever this one did.
	abort func(cause error)

	mu      sync.Mutex
	tip     string // empty while there is none
	message string // that of tip
	claimed bool
	savedAt time.Time
	failure error
}

// load returns the saved database, or nil. It waits for a job that is still at work. If mayLeave is set,
// it gives errLeftToAnother once that job has shown that it is alive and has its next sweep before it.
func (s *state) load(ctx context.Context, mayLeave bool) (snapshot []byte, err error) {
	begun := time.Now()
	tell := sync.OnceFunc(func() { s.log.Info("waiting for another job, or for three minutes to show that it has died") })
	for {
		s.tip, err = s.mirror.Fetch(ctx, s.remote, git.StateRef)
		if errors.Is(err, git.ErrNoRef) {
			s.savedAt = time.Now()
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		if s.message, err = s.mirror.Message(ctx, s.tip); err != nil {
			return nil, err
		}
		subject, _, _ := strings.Cut(s.message, "\n")
		renewed, err := time.Parse(time.RFC3339, strings.TrimPrefix(subject, claimSubject))
		if err != nil || time.Since(renewed).Abs() > claimLifetime {
			break
		}
		if mayLeave && strings.Contains(s.message, sweepsLine) && renewed.After(begun.Add(sweepInterval)) {
			return nil, errLeftToAnother
		}
		tell()
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	s.savedAt = time.Now()
	_, snapshot, err = s.mirror.Entry(ctx, s.tip, stateFile)
	return snapshot, err
}

// claim makes sure that the state is this job's.
func (s *state) claim(ctx context.Context) error {
	return s.saveIf(ctx, true, func() bool { return !s.claimed })
}

// save pushes the database as it is now, and so claims it.
func (s *state) save(ctx context.Context) error {
	return s.saveIf(ctx, true, func() bool { return true })
}

// renew saves a claimed state, if that was last done a while ago.
func (s *state) renew(ctx context.Context) error {
	return s.saveIf(ctx, true, func() bool { return s.claimed && time.Since(s.savedAt) > renewInterval })
}

// release saves the state for the next job, unless nothing that matters has changed.
func (s *state) release(ctx context.Context) error {
	return s.saveIf(ctx, false, func() bool { return true })
}

// saveIf fails with errUnsaved, and then for good.
func (s *state) saveIf(ctx context.Context, claim bool, due func() bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure != nil || !due() {
		return s.failure
	}
	if err := s.replace(context.WithoutCancel(ctx), claim); err != nil {
		s.failure = fmt.Errorf("%w: %w", errUnsaved, err)
		s.abort(s.failure)
	}
	return s.failure
}

func (s *state) replace(ctx context.Context, claim bool) error {
	snapshot, digest, err := s.db.Snapshot(ctx, s.redactor)
	if err != nil {
		return err
	}
	message := restSubject + "\n\n" + digestLine + digest
	if claim {
		message = claimSubject + time.Now().UTC().Format(time.RFC3339)
		if s.sweeps {
			message += "\n\n" + sweepsLine
		}
	} else if message == strings.TrimSpace(s.message) {
		return nil
	}
	tree, err := s.mirror.Compose(ctx, git.EmptyTree, []git.Edit{{Path: stateFile, Content: snapshot}})
	if err != nil {
		return err
	}
	commit, err := s.mirror.Commit(ctx, tree, nil, message, s.author)
	if err != nil {
		return err
	}
	if err := s.push(ctx, commit); err != nil {
		return err
	}
	s.tip, s.message, s.claimed, s.savedAt = commit, message, claim, time.Now()
	return nil
}

// push replaces the state, if nobody else has since it was loaded. It waits out a fault that may pass.
func (s *state) push(ctx context.Context, commit string) error {
	begun := time.Now()
	for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
		err := s.mirror.Push(ctx, s.remote, commit, git.StateRef, s.tip)
		_, rejected := errors.AsType[*git.RejectedError](err)
		switch {
		case errors.Is(err, git.ErrMoved) && !s.claimed:
			return errOvertaken
		case errors.Is(err, git.ErrMoved):
			return errors.New("another job has taken it over, after three minutes in which this one could not save")
		case err == nil, rejected, time.Since(begun) > patience:
			return err
		case denied.MatchString(err.Error()):
			return fmt.Errorf("%w\nThe job needs the permission `contents: write`. An App's token lasts one hour", err)
		}
		s.log.Warn("saving the state will be tried again", "error", err)
		select {
		case <-s.jobEnded:
			return err
		case <-time.After(pause):
		}
	}
}
