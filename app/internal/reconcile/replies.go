package reconcile

// This file reads what people have written since the last visit, each comment once, and carries out their commands.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/publish"
	"autonom/app/internal/remote"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/card"
)

// ReadReplies carries out or queues the new commands on a task's source and draft, and queues the new reviews.
func (r *Reconciler) ReadReplies(ctx context.Context, repo *remote.Repo, view *task.View, out publish.Publisher) error {
	v := &visit{Reconciler: r, site: site{repo: repo, out: out}, View: view}
	return v.readReplies(ctx)
}

func (v *visit) readReplies(ctx context.Context) error {
	if v.Issue.Comments > 0 {
		if err := v.readComments(ctx, v.Issue.Number); err != nil {
			return err
		}
	}
	if v.Pull == nil {
		return nil
	}
	if err := v.readComments(ctx, v.Pull.Number); err != nil || !v.Pull.Open {
		return err
	}
	return v.readReviews(ctx)
}

func (v *visit) readComments(ctx context.Context, number int) error {
	comments, err := v.repo.Comments(ctx, number)
	if err != nil {
		return err
	}
	if v.Task.LastComment == nil {
		v.Task.LastComment = map[int]int64{}
	}
	for _, c := range comments {
		if c.ByBot || c.ID <= v.Task.LastComment[number] {
			continue
		}
		v.Task.LastComment[number] = c.ID
		v.NoteRemark(number, c.ID, c.Body)
		if c.Created.Before(v.Runs[0].Issue.Updated) { // It was said before there was a task.
			continue
		}
		if err := v.respond(ctx, number, c); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) respond(ctx context.Context, number int, c gh.Comment) error {
	commands := v.commandsIn(c)
	if len(commands) == 0 {
		return v.overhear(ctx, number, c)
	}
	return v.runCommands(ctx, number, c, commands)
}

// runCommands acts on the commands of one comment, and then stores that it has.
func (v *visit) runCommands(ctx context.Context, number int, c gh.Comment, commands []command.Command) error {
	if c.ByBot || len(commands) == 0 {
		return nil
	}
	plain := commands[0].Plain
	if plain && len(v.Unanswered()) == 0 {
		return nil
	}
	allowed, err := v.mayCommand(ctx, c)
	switch {
	case err != nil, !allowed && (plain || commands[0].Overheard):
		return err
	case !allowed:
		return v.reply(ctx, number, "", task.NotAWriter)
	}
	if err := v.readInquiries(ctx); err != nil {
		return err
	}
	v.out.AcknowledgeComment(ctx, c)
	for _, cmd := range commands {
		cmd.Words = v.Redactor.String(cmd.Words)
		left, err := v.followPointer(ctx, number, c, cmd)
		switch {
		case left == nil:
		case onlyTalks(*left):
			err = v.talk(ctx, number, c, *left)
		default:
			err = v.runCommand(ctx, task.Said{Command: *left, By: c.Author, At: c.Created, On: number})
		}
		if err := v.unlessRefused(err); err != nil {
			return err
		}
	}
	return v.Store.SaveTask(ctx, v.Task)
}

func (v *visit) runCommand(ctx context.Context, said task.Said) (err error) {
	effect := v.Apply(said, time.Now())
	if effect.CancelRun {
		if err := v.cancel(ctx, v.Runs.Latest()); err != nil {
			return err
		}
	}
	switch {
	case effect.DropTask:
		effect.Reply, err = v.dropTask(ctx, said.By)
	case len(effect.Accept) > 0:
		err = v.acceptOn(ctx, v.Runs.OnDraft(), effect.Accept, said.By)
	case effect.ReleaseCI:
		effect.Reply, err = v.out.ReleaseCI(ctx, v.View, said.By)
	}
	if err != nil || effect.Reply == "" {
		return err
	}
	return v.reply(ctx, said.On, v.Runs.Latest().ID, effect.Reply)
}

// acceptOn records that a person has accepted findings on a run's card. A draft shows what follows from that at once.
func (v *visit) acceptOn(ctx context.Context, shown *task.Run, findings []evidence.Finding, by string) error {
	code, err := v.repo.CodeOf(ctx, shown.Record)
	if err != nil {
		return err
	}
	v.Task.Accept(findings, code, by)
	v.Task.ApplyAccepted(shown.Record, code)
	if !shown.Kind.OnlyChecks() {
		if err := v.out.UpdateCard(ctx, v.View, shown.Record); err != nil {
			return err
		}
	}
	return v.Store.Amend(ctx, shown, v.Task)
}

// dropTask ends a task because its question was answered that way.
func (v *visit) dropTask(ctx context.Context, by string) (reply string, err error) {
	if !v.Task.Untouched(v.Pull, v.repo.Self) {
		return task.LeftOpen, nil
	}
	why := card.Code(by) + " chose to drop the task."
	if v.Kind() == task.ForBump {
		why += fmt.Sprintf(" To stay on the old version, close #%d too.", v.Runs.Latest().Issue.Number)
	}
	return "", v.out.CloseDraft(ctx, v.View, why)
}

// mayCommand reports whether a comment's author is a person with write access.
func (v *visit) mayCommand(ctx context.Context, c gh.Comment) (bool, error) {
	login := strings.ToLower(c.Author)
	if c.ByBot || login == "" {
		return false, nil
	}
	if allowed, known := v.writers[login]; known {
		return allowed, nil
	}
	allowed, err := v.repo.CanWrite(ctx, c.Author)
	if err != nil {
		return false, err
	}
	if v.writers == nil {
		v.writers = map[string]bool{}
	}
	v.writers[login] = allowed
	return allowed, nil
}

// reply comments on an issue or a pull request, unless the task has had the same reply on the same occasion.
func (v *visit) reply(ctx context.Context, number int, occasion, text string) error {
	if number == 0 {
		return nil
	}
	sum := sha256.Sum256([]byte(occasion + text))
	return v.unlessRefused(v.out.Comment(ctx, number, fmt.Sprintf("reply/%s/%x", v.Task.ID, sum[:6]), text))
}

// unlessRefused lets a visit go on past a definite no, as on a locked issue.
// The command would otherwise stay unread, and fail every later visit and draft.
func (v *visit) unlessRefused(err error) error {
	if !gh.Refused(err) {
		return err
	}
	v.Log.Warn("GitHub refused what a command called for", "task", v.Task.ID.String(), "error", err)
	return nil
}
