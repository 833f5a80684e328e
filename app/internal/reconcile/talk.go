package reconcile

// This file responds to what orders no work: a question, a mention, and plain words on a card that waits for a decision.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
)

// commandsIn reads a comment in which the App may be mentioned by its own name.
func (v *visit) commandsIn(c gh.Comment) []command.Command {
	return command.Parse(command.WithUsualName(c.Body, v.repo.Self))
}

// onlyTalks reports whether a command asks for words, and for no work.
func onlyTalks(cmd command.Command) bool {
	return cmd.Verb == command.Ask || cmd.Verb == command.Mention
}

// talk responds to such a command from a person who may give it.
func (v *visit) talk(ctx context.Context, number int, c gh.Comment, cmd command.Command) error {
	if cmd.Verb == command.Ask {
		return v.inquire(ctx, number, c, cmd.Words)
	}
	key := fmt.Sprintf("%.4x", sha256.Sum256([]byte(cmd.Words)))
	if !v.TakeHint(key) {
		return nil
	}
	hint := v.AnswerHint()
	if hint == "" {
		hint = task.MentionHint
	}
	return v.reply(ctx, number, v.Runs.Latest().ID+key, hint)
}

// inquire queues the run that answers a question, unless the comment has had one.
func (v *visit) inquire(ctx context.Context, number int, c gh.Comment, words string) error {
	cause := fmt.Sprintf("comment/%d/%d/%.4x", c.ID, c.Created.Unix(), sha256.Sum256([]byte(words)))
	if v.policy.Shadow || v.Inquiries.CausedBy(cause) {
		return nil
	}
	asked := task.Inquiry{On: number, Thread: c.Thread}
	asked.Inquiry = evidence.Inquiry{Question: words, By: c.Author, File: c.File, Line: c.Line}
	req, refusal := v.PlanInquiry(asked, time.Now())
	if refusal != "" {
		return v.reply(ctx, number, v.Runs.Latest().ID, refusal)
	}
	id := newRunID()
	req.Repo = v.repo.Repo()
	v.Log.Info("question queued", "run", id, "repo", req.Repo.String(), "on", number, "by", c.Author)
	if err := v.Store.AddRun(ctx, id, cause, req, nil); err != nil {
		return err
	}
	return v.readInquiries(ctx)
}

func (v *visit) readInquiries(ctx context.Context) (err error) {
	v.Inquiries, err = v.Store.Runs(ctx, v.Task.ID.Inquiries())
	return err
}

// overhear responds to a comment with no command, if that is meant for autonom all the same.
func (v *visit) overhear(ctx context.Context, number int, c gh.Comment) error {
	words := command.Words(c.Body)
	// A job's token may be that of an ordinary account, whose comments are not marked as a bot's.
	if c.IsOwn(v.repo.Self) || words == "" || command.NamesSomeone(c.Body) {
		return nil
	}
	if v.PullIsDraft() && number == v.Pull.Number && command.AsksAuthor(c.Body) {
		return v.runCommands(ctx, number, c, []command.Command{{Verb: command.Ask, Words: words, Overheard: true}})
	}
	hint := v.AnswerHint()
	atCard := number == v.Place() || number == v.Issue.Number
	if hint == "" || !atCard {
		return nil
	}
	allowed, err := v.mayCommand(ctx, c)
	if !allowed {
		return err
	}
	return v.reply(ctx, number, v.Runs.Latest().ID, hint)
}

// overhearReview does that for a review that asks for no change. A thread in which others have spoken is theirs.
func (v *visit) overhearReview(ctx context.Context, review gh.Review, threads []gh.Comment) error {
	if review.RequestsChanges {
		return nil
	}
	summary := review.Comment
	summary.ID = 0
	said := []gh.Comment{summary}
	for _, c := range threads {
		shared := slices.ContainsFunc(threads, func(other gh.Comment) bool {
			return other.Thread == c.Thread && other.Author != c.Author && other.Author != v.repo.Self
		})
		if c.Review == review.ID && !shared {
			said = append(said, c)
		}
	}
	if slices.ContainsFunc(v.commandsIn(summary), func(cmd command.Command) bool { return cmd.Verb == command.Answer }) {
		return nil // All of its comments are requests.
	}
	for _, c := range said {
		if len(v.commandsIn(c)) > 0 {
			continue
		}
		if err := v.overhear(ctx, v.Pull.Number, c); err != nil {
			return err
		}
	}
	return nil
}

// hintIfReady tells a reviewer how to have autonom work on a pull request that it otherwise leaves alone.
func (v *visit) hintIfReady(ctx context.Context, order task.Order) error {
	if v.WantsRun() {
		return nil
	}
	return v.reply(ctx, v.Pull.Number, order.Key, task.ReadyHint)
}
