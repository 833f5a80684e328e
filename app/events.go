package app

import (
	"context"
	"crypto/rand"
	"fmt"
	"hash/crc32"
	"strings"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/evidence/card"
)

// handleEvents works through the pending events of one issue in the order of their arrival.
func (a *App) handleEvents(ctx context.Context, job store.EventJob, _ int) error {
	lock := &a.subjects[crc32.ChecksumIEEE([]byte(job.Subject))%uint32(len(a.subjects))]
	lock.Lock()
	defer lock.Unlock()
	for {
		guid, event, err := a.store.NextEvent(ctx, job.Subject)
		if event == nil || err != nil {
			return err
		}
		if err := a.handle(ctx, guid, event); gh.Refused(err) {
			a.log.Error("GitHub refused what an event needs; check the App's installation and permissions", "guid", guid, "error", err)
		} else if err != nil {
			return fmt.Errorf("handling delivery %s: %w", guid, err)
		}
		if err := a.store.Handled(ctx, guid); err != nil {
			return err
		}
	}
}

func (a *App) handle(ctx context.Context, guid string, e *gh.Event) error {
	if e.Action == gh.Pushed { // of several pushes only the last needs a look
		if overtaken, err := a.store.Overtaken(ctx, guid); err != nil || overtaken {
			return err
		}
	}
	latest, err := a.store.LatestRun(ctx, store.TaskID{Repo: e.Repo.ID, Issue: e.Issue.Number})
	switch {
	case err != nil:
		return err
	case e.Pull:
		return a.followPull(ctx, e, latest)
	case e.Action == gh.Labeled:
		return a.labeled(ctx, e, latest)
	case latest == nil:
		return nil
	default:
		return a.withdrawn(ctx, e, latest)
	}
}

// labeled starts a run if the label is ours and came from someone who may push.
func (a *App) labeled(ctx context.Context, e *gh.Event, latest *store.Run) error {
	if e.ByBot || isRepeat(e, latest) {
		return nil
	}
	session, err := a.github.Open(ctx, e.Repo, gh.ToReply)
	if err != nil {
		return err
	}
	req := store.Request{Repo: e.Repo, Issue: e.Issue, Requester: e.Sender}
	if _, err := a.pinBase(ctx, session, &req); err != nil || !strings.EqualFold(e.Label, req.Label) {
		return err
	}
	if now, err := session.Issue(ctx, e.Issue.Number); err != nil || !now.Asks(req.Label) {
		return err
	}
	allowed, err := session.CanWrite(ctx, e.Sender)
	if err != nil {
		return err
	}
	if !allowed {
		a.log.Info("the label came from someone without write access", "repo", e.Repo.String(), "issue", e.Issue.Number, "sender", e.Sender)
		if req.Shadow {
			return nil
		}
		return a.commentOnce(ctx, session, e.Issue.Number, "denied/"+e.Subject(), denial(req.Label))
	}
	return a.admit(ctx, session, e.Digest, req, latest)
}

// admit queues a run in place of any that the issue still has, and shows that it did.
func (a *App) admit(ctx context.Context, session *gh.Session, cause string, req store.Request, latest *store.Run) error {
	if latest != nil && (latest.Active() || latest.Bump != nil) {
		if err := a.cancel(ctx, latest); err != nil {
			return err
		}
	}
	id := newRunID()
	if err := a.store.AddRun(ctx, id, cause, req); err != nil {
		return err
	}
	a.log.Info("run queued", "run", id, "repo", req.Repo.String(), "issue", req.Issue.Number, "requester", req.Requester)
	if req.Shadow || req.Bump != nil {
		return nil
	}
	if err := session.React(ctx, req.Issue.Number); err != nil {
		a.log.Warn("the run goes on without its reaction", "run", id, "error", err)
	}
	return nil
}

// withdrawn cancels a run whose issue has lost its label or is no longer open.
// The event is only a hint: it may have been overtaken, so the issue is read again.
func (a *App) withdrawn(ctx context.Context, e *gh.Event, run *store.Run) error {
	if e.Action == gh.Unlabeled {
		if !strings.EqualFold(e.Label, run.Label) {
			return nil
		}
		if err := a.store.Unlabel(ctx, run.ID); err != nil {
			return err
		}
	}
	if !run.Active() {
		return nil
	}
	session, err := a.github.Open(ctx, e.Repo, gh.ToReply)
	if err != nil {
		return err
	}
	if now, err := session.Issue(ctx, e.Issue.Number); err != nil || now.Asks(run.Label) {
		return err
	}
	return a.cancel(ctx, run)
}

// cancel stores the wish first, so that a run which has not yet started sees it too.
func (a *App) cancel(ctx context.Context, run *store.Run) error {
	if err := a.store.Cancel(ctx, run.ID); err != nil {
		return err
	}
	a.active.cancel(run.ID)
	return nil
}

// isRepeat reports whether a labelling asks for nothing beyond the task's latest run.
func isRepeat(e *gh.Event, latest *store.Run) bool {
	switch {
	case latest == nil:
		return false
	case e.Issue.Updated.Before(latest.Issue.Updated):
		return true // older than the labelling that was acted on
	case latest.Cause == "":
		return false // the label came off since
	default:
		return e.Digest == latest.Cause || (latest.Active() && !latest.Cancelled)
	}
}

func denial(label string) string {
	return "autonom has not started: only someone with write access to this repository can start a run. " +
		"Such a person can read the issue, remove the label " + card.Code(label) + " and apply it again."
}

func newRunID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:8])
}
