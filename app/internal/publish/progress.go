package publish

// This file shows in a check how a run stands while it works.

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
)

const (
	// A run's record is read again every progressTick. After a write the pause is twice what it was, up to maxProgressPause,
	// since all runs of an installation share the writes that GitHub allows.
	progressTick, maxProgressPause = 3 * time.Second, time.Minute
	// baseDelay keeps a short run from leaving a check on the base.
	baseDelay = 12 * time.Second
	// progressTimeout bounds one write, which the end of the run waits for.
	progressTimeout = 5 * time.Second
)

// progressCheck gives the check in which a run's progress is shown. It has no Commit if there is none.
//
// A task that has no branch yet has no commit of its own, so its check is on the base. That one has a name of its own and is
// neutral from the start, so that nothing which waits for the base's checks waits for it.
func progressCheck(run *task.Run, t task.Task) gh.Check {
	page := strings.TrimSuffix(run.Repo.CloneURL, ".git")
	draft := fmt.Sprintf("%s/pull/%d", page, t.Pull)
	switch {
	case run.Shadow:
	case run.Check.WriteExam:
		return checkOf(run)
	case run.Round.OnBranch() && run.Round.Trigger == evidence.ByRedCI: // That commit has failed, whatever becomes of the repair.
		return gh.Check{Commit: run.Round.Tip, Conclusion: "failure", URL: draft}
	case run.Round.OnBranch():
		return gh.Check{Commit: run.Round.Tip, URL: draft}
	case t.HasOpenDraft():
		return gh.Check{Commit: t.CardCommit(), URL: draft}
	case run.Kind == task.ForIssue:
		issue := fmt.Sprintf("%s/issues/%d", page, run.Issue.Number)
		return gh.Check{Commit: run.Base.Commit, Issue: run.Issue.Number, Conclusion: "neutral", URL: issue}
	}
	return gh.Check{}
}

// ShowProgress keeps a run's check true of its stored record until stop is called. A run goes on whatever becomes of that.
func (s *Service) ShowProgress(ctx context.Context, id string) (stop func()) {
	ended := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		p := &progress{Service: s, id: id, begun: time.Now(), pause: progressTick}
		for wait := progressTick; ; {
			select {
			case <-ended:
				return
			case <-time.After(wait):
				wait = p.update(ctx)
			}
		}
	})
	return func() {
		close(ended)
		watcher.Wait()
	}
}

// A progress is the check of one run at work.
type progress struct {
	*Service
	id    string
	begun time.Time
	shown string
	pause time.Duration
}

// update writes the check if it has news, and says how long to wait until the next look.
func (p *progress) update(ctx context.Context) (wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, progressTimeout)
	defer cancel()
	run, check, err := p.read(ctx)
	tooSoon := check.Issue != 0 && time.Since(p.begun) < baseDelay
	if err != nil || check.Commit == "" || check.Title == p.shown || tooSoon {
		return progressTick
	}
	if err := p.write(ctx, run, check); err != nil {
		p.Log.Warn("a run's progress could not be shown", "run", p.id, "error", err)
	} else {
		p.shown = check.Title
	}
	wait, p.pause = p.pause, min(2*p.pause, maxProgressPause)
	return wait
}

func (p *progress) read(ctx context.Context) (run *task.Run, check gh.Check, err error) {
	if run, err = p.Store.Run(ctx, p.id); err != nil {
		return nil, check, err
	}
	t, err := p.Store.Task(ctx, run.Task())
	check = progressCheck(run, t)
	check.Title = card.Progress(run.Shown())
	check.Summary = fmt.Sprintf("Run %d: %s `/autonom stop` cancels it.", run.Number, check.Title)
	return run, check, err
}

func (p *progress) write(ctx context.Context, run *task.Run, check gh.Check) error {
	repo, err := p.Repos.Open(ctx, run.Repo, gh.ToTalk)
	if err != nil {
		return err
	}
	if _, err := p.Store.Intend(ctx, progressWrite(run), fmt.Sprint(check.Commit, " ", check.Issue)); err != nil {
		return err
	}
	return (&writer{p.Service, repo}).setCheck(ctx, run.Task(), check)
}

func progressWrite(run *task.Run) string { return run.ID + "/progress" }

// showsProgress reports whether the check of a task's draft is taken up by a run at work.
func (w *writer) showsProgress(ctx context.Context, v *task.View) (bool, error) {
	latest := v.Runs.Latest()
	if latest.State != task.Running {
		return false, nil
	}
	write, err := w.Store.Write(ctx, progressWrite(latest))
	return write.Tried, err
}

// endProgress gives a check that has shown the run's progress its last word, unless the run's own verdict has replaced it.
// A commit that the run has left behind gets back the verdict that it had.
func (h *handover) endProgress(ctx context.Context) error {
	write, err := h.Store.Write(ctx, progressWrite(h.run))
	if err != nil || !write.Tried || h.repo == nil || h.run.Kind.OnlyChecks() {
		return err
	}
	check := progressCheck(h.run, h.Task)
	check.Conclusion = "cancelled"
	if _, err := fmt.Sscan(write.Detail, &check.Commit, &check.Issue); err != nil {
		return err
	}
	drafted := h.rec.Publication.Kind == evidence.Draft
	switch earlier := h.Runs.OnDraft(); {
	case check.Issue != 0:
		verdict, _ := card.Summary(h.rec)
		check.Conclusion, check.Title, check.Summary = "neutral", "Ended: "+verdict, "This says nothing of this commit. The run has ended, and has a card."
	case drafted && h.rec.Publication.MovedTo == "" && h.Task.CardCommit() == check.Commit:
		return nil
	case earlier != nil && earlier.Record.Commit == check.Commit:
		check.Title, check.Summary = card.Summary(earlier.Record)
		if was := task.Conclusion(earlier.Record); was != "" {
			check.Conclusion = was
		}
		h.Task.RevisitAfterRun = h.Task.RevisitAfterRun || !drafted
	default:
		check.Title, check.Summary = "No verdict", "The run that worked on this commit has ended, and its card is not about it."
	}
	return h.setCheck(ctx, h.Task.ID, check)
}
