package app

// This file brings a task in line with its draft as that is now. Start at follow.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/memory"
	"autonom/loop/config"
	"autonom/loop/git"
)

// A visit is one look at a task on GitHub, under that task's lock.
type visit struct {
	*App
	session *gh.Session
	repo    *git.Mirror
	task    store.Task
	runs    store.Runs

	shadow  bool
	issue   gh.Issue        // the source as it is now; zero if it has none
	pull    *gh.Pull        // the branch's open pull request, or else its last one, or nil
	writers map[string]bool // who may push, as far as that was asked
	// main and rules are the default branch's. Only follow reads them.
	main  store.Request
	rules config.Config
}

// follow does whatever a task's draft asks for: commands, reviews, a person's push, CI.
// It goes by what GitHub says now, so any event may bring it here, any number of times.
func (a *App) follow(ctx context.Context, repo gh.Repository, runs store.Runs) error {
	v, err := a.arrive(ctx, repo, runs)
	if err != nil {
		return err
	}
	if err := v.listen(ctx); err != nil {
		return err
	}
	if err := v.noteEnd(ctx); err != nil {
		return err
	}
	if err := v.watch(ctx); err != nil {
		return err
	}
	if v.task.Hinted = runs.Latest().State != store.Closed; !v.task.Hinted {
		if started, err := v.startNext(ctx); err != nil || started {
			return err
		}
	}
	return a.store.SaveTask(ctx, v.task)
}

func (a *App) arrive(ctx context.Context, repo gh.Repository, runs store.Runs) (v *visit, err error) {
	latest := runs.Latest()
	v = &visit{App: a, runs: runs, main: store.Request{Repo: repo}}
	if v.task, err = a.store.Task(ctx, latest.Task()); err != nil {
		return nil, err
	}
	if v.session, err = a.github.Open(ctx, repo, gh.ToTalk); err != nil {
		return nil, err
	}
	if v.rules, err = a.pinBase(ctx, v.session, &v.main); err != nil {
		return nil, err
	}
	v.shadow = v.main.Shadow
	if v.repo, err = a.mirror(ctx, repo); err != nil {
		return nil, err
	}
	if latest.Issue.Number > 0 {
		if v.issue, err = v.session.Issue(ctx, latest.Issue.Number); err != nil {
			return nil, err
		}
	}
	return v, v.findPull(ctx)
}

func (v *visit) findPull(ctx context.Context) (err error) {
	if v.task.Head != "" {
		v.pull, err = v.session.LatestPull(ctx, v.task.Branch)
	}
	return err
}

func (v *visit) open() bool { return v.pull != nil && v.pull.Open }

// ours reports whether autonom may write to the pull request unasked.
func (v *visit) ours() bool { return v.open() && v.pull.Draft }

// noteEnd cancels a run whose issue or draft is gone, retires the draft of a closed issue, and learns from a closed draft.
func (v *visit) noteEnd(ctx context.Context) error {
	latest := v.runs.Latest()
	if latest.Bump == nil && latest.Issue.Number > 0 {
		v.task.Source = issueEnding(v.issue)
	}
	withdrawn := latest.Bump == nil && (latest.Issue.Asks(latest.Label) && !v.issue.Asks(latest.Label) || latest.Issue.Open && !v.issue.Open)
	dropped := v.pull != nil && !v.pull.Open && (latest.Round.Continues || v.pull.Closed.After(askedAt(&latest.Request)))
	if latest.Active() && (withdrawn || dropped) {
		v.task.Waiting = nil
		if err := v.cancel(ctx, latest); err != nil {
			return err
		}
	}
	switch shown := v.runs.OnDraft(); {
	case v.pull == nil || shown == nil:
	case v.pull.Open:
		v.task.Outcome, v.task.Ended = "", time.Time{}
		if withdrawn && !v.issue.Open && latest.State == store.Closed && !latest.Cancelled && !v.shadow && v.untouched(ctx, v.task, v.pull) {
			v.pull.Open = false
			return v.retire(ctx, v.session, v.task, v.pull, "was closed")
		}
	case v.task.Outcome == "":
		v.task.Outcome, v.task.Ended = outcomeOf(v.pull, v.task), v.pull.Closed
		// What was asked of the draft ends with it.
		v.task.Waiting = slices.DeleteFunc(v.task.Waiting, func(o store.Order) bool { return !o.At.After(v.pull.Closed) && !o.Retry })
		if !v.pull.Merged && !v.rules.Forget {
			return v.learnWhyClosed(ctx, shown.Record)
		}
	}
	return nil
}

func outcomeOf(pull *gh.Pull, task store.Task) store.Outcome {
	switch {
	case !pull.Merged:
		return store.Dropped
	case task.Shared || pull.Head != task.Head:
		return store.MergedEdited
	}
	return store.Merged
}

// learnWhyClosed keeps the last words of a maintainer since the card was written.
func (v *visit) learnWhyClosed(ctx context.Context, rec *evidence.Record) error {
	comments, err := v.session.Comments(ctx, v.pull.Number)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(comments) {
		if c.Created.Before(rec.Started.Add(-time.Minute)) || len(command.Parse(c.Body)) > 0 {
			continue
		}
		if allowed, err := v.mayCommand(ctx, c); err != nil {
			return err
		} else if why := v.redactor.String(command.Words(c.Body)); allowed && why != "" {
			return v.store.Learn(ctx, v.task.ID.Repo, memory.Closed(rec, why))
		}
	}
	return nil
}

// watch keeps the card true of the branch and its CI, and orders the runs that those call for.
func (v *visit) watch(ctx context.Context) error {
	shown := v.runs.OnDraft()
	v.task.Waiting = slices.DeleteFunc(v.task.Waiting, func(o store.Order) bool { return o.Trigger == evidence.ByPush || o.Trigger == evidence.ByRedCI })
	// A run that is being published may have moved the branch, and brings its own card.
	if !v.open() || shown == nil || v.runs.Latest().State == store.Finished {
		return nil
	}
	rec, known := shown.Record, cmp.Or(v.task.Tip, v.task.Head)
	tip, err := v.tip(ctx, known)
	if err != nil {
		return err
	}
	if rec.Publication.MovedTo = ""; tip != known {
		rec.Publication.MovedTo = tip
	} else if rec.CI != nil {
		if rec.CI, _, err = v.readCI(ctx, rec); err != nil {
			return err
		}
		rec.Conclude()
		v.task.Repaired = v.task.Repaired && (rec.CI.Red() || rec.CI.WasRed)
	}
	if err := v.store.Amend(ctx, shown, v.task); err != nil || !v.ours() && (v.shadow || tip != known) {
		return err
	} else if !v.ours() { // the check is the commit's, and a rule may rely on it
		return v.postCheck(ctx, rec)
	}
	switch latest := v.runs.Latest(); {
	case tip != known && tip != v.task.Tried:
		v.task.Waiting = append(v.task.Waiting, store.Order{Key: tip, Trigger: evidence.ByPush})
	case tip == known && wantsRepair(rec, v.task) && latest == shown && !latest.Cancelled && (latest.Issue.Number < 0 || latest.Bump != nil || v.issue.Asks(latest.Label)):
		v.task.Waiting = append(v.task.Waiting, store.Order{Key: tip, Trigger: evidence.ByRedCI})
	}
	if err := v.repaint(ctx, rec); err != nil || !rec.CI.Red() || !v.task.Repaired || v.runs.Latest() != shown || tip != known || v.shadow {
		return err
	}
	return v.commentOnce(ctx, v.session, v.pull.Number, rec.ID+"/notice", card.Notice(rec))
}

// tip gives the branch's commit. The API may lag behind a push, so git has the last word on a change.
func (v *visit) tip(ctx context.Context, known string) (string, error) {
	if v.pull.Head == known {
		return known, nil
	}
	tip, err := v.repo.Fetch(ctx, v.session.Remote(), heads+v.task.Branch)
	if errors.Is(err, git.ErrNoRef) {
		return known, nil
	}
	return tip, err
}

// commanded takes a command to the task whose issue, bump or draft it was written on.
func (a *App) commanded(ctx context.Context, e *gh.Event) error {
	session, err := a.github.Open(ctx, e.Repo, gh.ToTalk)
	if err != nil {
		return err
	}
	if e.Pull {
		pull, err := session.Pull(ctx, e.Issue.Number)
		if err != nil {
			return err
		}
		if task := gh.TaskOfBranch(pull.Branch); task != 0 && !pull.Fork {
			return a.store.Deliver(ctx, "stirred/"+e.Digest, &gh.Event{Action: gh.Stirred, Repo: e.Repo, Issue: gh.Issue{Number: task}})
		}
	}
	if e.Plain {
		return nil
	}
	req := store.Request{Repo: e.Repo}
	if _, err := a.pinBase(ctx, session, &req); err != nil || req.Shadow {
		return err
	}
	if allowed, err := session.CanWrite(ctx, e.Sender); err != nil || !allowed {
		return err
	}
	return a.commentOnce(ctx, session, e.Issue.Number, "no-task/"+e.Subject(), noTask(req.Label))
}

// mayCommand reports whether a comment's author is a person with write access.
func (v *visit) mayCommand(ctx context.Context, c gh.Comment) (allowed bool, err error) {
	login := strings.ToLower(c.Author)
	allowed, known := v.writers[login]
	if known || c.ByBot || login == "" {
		return allowed && !c.ByBot, nil
	}
	if v.writers == nil {
		v.writers = map[string]bool{}
	}
	v.writers[login], err = v.session.CanWrite(ctx, c.Author)
	return v.writers[login], err
}
