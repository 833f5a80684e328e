package app

// This file carries out one command of a person who may give it.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/spec"
	"autonom/loop/git"
)

// obey does what needs no run at once, and leaves the rest for the next run. It returns what to reply, if anything.
func (v *visit) obey(ctx context.Context, c gh.Comment, cmd command.Command) (reply string, err error) {
	order := store.Order{Trigger: evidence.ByCommand, By: c.Author, At: c.Created}
	switch cmd.Verb {
	case command.Help:
		return help, nil
	case command.Merge:
		return neverMerges, nil
	case command.Mistyped:
		return mistyped(cmd.Meant), nil
	case command.Status:
		return status(v.runs, v.task), nil
	case command.Stop:
		return v.stop(ctx)
	case command.CI:
		return v.releaseCI(ctx, c.Author)
	case command.Continue:
		order.Continue, order.Cycles = true, cmd.Cycles
	case command.Retry:
		order.Retry = true
	case command.Update:
		order.Update = true
	case command.Allow:
		order.Grants, reply = grantsOf(cmd, c.Author, v.told())
	case command.Answer:
		cmd.Words = v.redactor.String(cmd.Words)
		var drops bool
		questions := v.told().Questions
		// Words that come after the answer are a request of their own, unless they only repeat it.
		if len(cmd.Choices) == 0 && !slices.ContainsFunc(v.answers(), func(a evidence.Answer) bool { return a.Question != "" && a.Words == cmd.Words }) {
			questions = v.unanswered()
		}
		if drops, reply = bind(&order, cmd, questions); drops {
			return v.drop(ctx, c.Author)
		}
	}
	if reply != "" {
		return reply, nil
	}
	order.Key = keyOf(order)
	return enqueue(&v.task.Talk, order, v.runs, time.Now()), nil
}

// told is the record of the last card that people were shown, which is empty before the first.
func (v *visit) told() *evidence.Record {
	if run := v.runs.Told(); run != nil {
		return run.Record
	}
	return &evidence.Record{}
}

// unanswered lists the questions on that card which nobody has answered yet.
func (v *visit) unanswered() []evidence.Question {
	return spec.Unanswered(v.told().Questions, v.answers())
}

func (v *visit) answers() []evidence.Answer {
	answers := slices.Clone(v.runs.Latest().Round.Answers)
	for _, order := range v.task.Waiting {
		answers = append(answers, order.Answers...)
	}
	return answers
}

func (v *visit) stop(ctx context.Context) (string, error) {
	latest, waiting := v.runs.Latest(), len(v.task.Waiting)
	v.task.Waiting = nil
	if latest.Active() {
		return "", v.cancel(ctx, latest)
	}
	if waiting > 0 || latest.Cancelled {
		return "", nil
	}
	return nothingRuns, nil
}

// drop ends a task because its question was answered that way.
func (v *visit) drop(ctx context.Context, by string) (string, error) {
	if _, err := v.stop(ctx); err != nil || v.shadow {
		return "", err
	}
	if !v.open() || !v.untouched(ctx, v.task, v.pull) {
		return dropped, nil
	}
	v.pull.Open, v.pull.Closed = false, time.Now()
	note := "autonom closed this draft because " + card.Code(by) + " chose to drop the task."
	if v.runs.Latest().Bump != nil {
		note += fmt.Sprintf(" To stay on the old version, close #%d too.", v.task.ID.Issue)
	}
	return "", v.closeDraft(ctx, v.session, v.task, v.pull, note)
}

// releaseCI lets CI run on the commit that the card is about, with an empty commit that has no marker.
// It never waits for a run, whose code the person would not have seen.
func (v *visit) releaseCI(ctx context.Context, by string) (string, error) {
	shown := v.runs.OnDraft()
	switch {
	case !v.open() || shown == nil || !shown.Record.Permission.HeldCI && shown.Record.Permission.ReleasedBy == "":
		return ciNotHeld, nil
	case !shown.Record.Permission.HeldCI || v.shadow:
		return "", nil
	case v.runs.Latest().State != store.Closed:
		return ciBusy, nil
	}
	rec, tip := shown.Record, cmp.Or(v.task.Tip, v.task.Head)
	session, err := v.github.Open(ctx, v.session.Repo(), gh.ToPublish)
	if err != nil {
		return "", err
	}
	p := &pusher{App: v.App, session: session, repo: v.repo, name: "release/" + shown.ID, branch: v.task.Branch, base: v.pull.Base}
	commit, err := p.release(ctx, tip)
	if errors.Is(err, git.ErrMoved) {
		return ciBusy, nil
	} else if rejected, ok := errors.AsType[*git.RejectedError](err); ok {
		return "GitHub refused the commit that would start CI: " + card.Code(v.redactor.String(rejected.Output)), nil
	} else if err != nil {
		return "", err
	}
	if rec.Bump != nil && rec.Bump.Commit == rec.Commit {
		rec.Bump.Commit = commit
	}
	rec.Commit, rec.CI, rec.Permission.HeldCI, rec.Permission.ReleasedBy = commit, &evidence.CI{State: evidence.CIPending, WasRed: v.wasRed()}, false, by
	rec.Conclude()
	v.task.Head, v.task.Tip, v.task.Pushed, v.pull.Head = commit, commit, time.Now(), commit
	if err := v.repaint(ctx, rec); err != nil {
		return "", err
	}
	return "", v.store.Amend(ctx, shown, v.task)
}

// say replies on an issue or a pull request, unless the task has had the same reply on the same occasion.
func (v *visit) say(ctx context.Context, number int, occasion, text string) error {
	if v.shadow || number <= 0 {
		return nil
	}
	sum := sha256.Sum256([]byte(occasion + text))
	return v.unlessRefused(v.commentOnce(ctx, v.session, number, fmt.Sprintf("reply/%s/%x", v.task.ID, sum[:6]), text))
}

// unlessRefused lets a visit go on past a definite no, as on a locked issue.
// The command would otherwise stay unheard, and fail every later visit and draft.
func (v *visit) unlessRefused(err error) error {
	if !gh.Refused(err) {
		return err
	}
	v.log.Warn("GitHub refused what a command called for", "task", v.task.ID.String(), "error", err)
	return nil
}
