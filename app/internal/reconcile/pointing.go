package reconcile

// This file gives an order the comments that it is about: its thread, or those that its words point at.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/publish"
	"autonom/app/internal/task"
	"autonom/app/internal/thread"
	"autonom/evidence"
	"autonom/evidence/report"
)

// addThreads gives each request of a review the rest of its thread.
// If the review's summary points at other comments, it adds requests for those.
func (v *visit) addThreads(ctx context.Context, order *task.Order, review gh.Review) error {
	notes, err := v.repo.Threads(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	reader := thread.ForOrder(v.repo.Session, v.Redactor, review.Created)
	var own []int64
	for i := range order.Requests {
		request := &order.Requests[i]
		var rest []gh.Comment
		for _, c := range inThread(notes, request.Thread) {
			if c.Review == review.ID {
				request.Covers = append(request.Covers, c.ID)
			} else if !c.Created.After(review.Created) {
				rest = append(rest, c)
			}
		}
		if request.Thread == 0 {
			request.Covers = []int64{review.ID}
		}
		if err := reader.Attach(ctx, request, rest); err != nil {
			return err
		}
		own = append(own, request.Covers...)
	}
	summary := order.Requests[0]
	at, _ := command.Command{Verb: command.Answer, Words: summary.Text}.Points()
	if summary.Thread != 0 || at != command.AtReviews {
		return nil
	}
	more, err := v.pointedAt(ctx, reader, review.Comment, summary.Text, at, own)
	order.Requests = append(order.Requests, more...)
	return err
}

func inThread(notes []gh.Comment, id int64) []gh.Comment {
	return slices.DeleteFunc(slices.Clone(notes), func(c gh.Comment) bool { return c.Thread != id })
}

// followPointer orders what a command such as "address the review comments" or "fix this" points at.
// It gives the command that is left to run, if any.
func (v *visit) followPointer(ctx context.Context, number int, c gh.Comment, cmd command.Command) (left *command.Command, err error) {
	at, more := cmd.Points()
	if at == command.AtNothing || !v.PullIsOpen() || c.Thread != 0 || c.ID == 0 {
		return &cmd, nil
	}
	if at == command.AtLast && (number != v.Pull.Number || len(v.Unanswered()) > 0) {
		return &cmd, nil // It is about the issue, or it answers a question.
	}
	// Reviews that order their own comments come first, so that none is asked for twice.
	if err := v.readReviews(ctx); err != nil {
		return nil, err
	}
	reader := thread.ForOrder(v.repo.Session, v.Redactor, c.Created)
	requests, err := v.pointedAt(ctx, reader, c, report.Clip(cmd.Words, task.MaxWords), at, nil)
	switch {
	case err != nil:
		return nil, err
	case len(requests) > 0:
		order := task.Order{Key: fmt.Sprint("comment/", c.ID), Trigger: evidence.ByReview, By: c.Author, At: c.Created, Requests: requests}
		v.Task.Waiting = append(v.Task.Waiting, order)
		return nil, nil
	case at == command.AtReviews && !more: // They wait for a run already, or there are none.
		return &command.Command{Verb: command.Continue}, nil
	}
	return &cmd, nil
}

// pointedAt makes a request of each thread that a maintainer's words point at, and one of all that is in no thread.
// It passes over what a run has been given already, and over the IDs in skip.
func (v *visit) pointedAt(ctx context.Context, reader *thread.Reader, by gh.Comment, words string, at command.Pointer, skip []int64) ([]evidence.Request, error) {
	general, notes, err := v.allSaid(ctx, by)
	if err != nil {
		return nil, err
	}
	covered := append(v.Covered(), skip...)
	stale := func(c gh.Comment) bool {
		isOrder := !c.ByBot && command.IsOrder(c.Body)
		return c.IsOwn(v.repo.Self) || isOrder || c.Created.After(by.Created) || slices.Contains(covered, c.ID)
	}
	var last int64 // the comment or review that the command follows
	for _, c := range general {
		if c.ID != by.ID && !c.IsOwn(v.repo.Self) && !c.Created.After(by.Created) {
			last = c.ID
		}
	}
	general = slices.DeleteFunc(general, stale)
	quoted := command.FirstQuoted(by.Body)
	meant := func(c gh.Comment) bool {
		switch {
		case at == command.AtReviews:
			return true
		case quoted != "":
			return strings.Contains(c.Body, quoted)
		}
		return last != 0 && (c.ID == last || c.Review == last)
	}

	var groups [][]gh.Comment
	for _, c := range notes {
		isNew := !slices.ContainsFunc(groups, func(group []gh.Comment) bool { return group[0].Thread == c.Thread })
		if isNew && !stale(c) && meant(c) && !v.answered(notes, c) {
			groups = append(groups, inThread(notes, c.Thread))
		}
	}
	rest := slices.DeleteFunc(slices.Clone(general), func(c gh.Comment) bool { return strings.TrimSpace(c.Body) == "" || !meant(c) })
	if quoted != "" && len(rest)+len(groups) == 0 {
		rest = append(rest, by)
	}
	if len(rest) > 0 {
		groups = append(groups, rest)
	}

	var requests []evidence.Request
	for _, group := range groups {
		first := group[0]
		request := evidence.Request{Thread: first.Thread, By: by.Author, File: first.File, Line: first.Line, Text: words}
		if err := reader.Attach(ctx, &request, group); err != nil {
			return nil, err
		}
		// What nobody could read is counted on the card, but is not a request of its own.
		unusable := len(request.Remarks) == 0 || len(requests) == task.MaxRequests
		if unusable && len(requests) > 0 {
			requests[0].Reading.Add(evidence.Reading{Unread: request.Reading.Unread})
		} else {
			requests = append(requests, request)
		}
	}
	return requests, nil
}

// allSaid gives the draft's conversation with its reviews' summaries, oldest first, and the comments in its threads.
func (v *visit) allSaid(ctx context.Context, by gh.Comment) (general, notes []gh.Comment, err error) {
	if general, err = v.repo.Comments(ctx, v.Pull.Number); err != nil {
		return nil, nil, err
	}
	reviews, err := v.repo.Reviews(ctx, v.Pull.Number)
	if err != nil {
		return nil, nil, err
	}
	if notes, err = v.repo.Threads(ctx, v.Pull.Number); err != nil {
		return nil, nil, err
	}
	for _, review := range reviews {
		if review.Dismissed {
			notes = slices.DeleteFunc(notes, func(c gh.Comment) bool { return c.Review == review.ID })
			continue
		}
		holdsOwnReply := slices.ContainsFunc(notes, func(c gh.Comment) bool { return c.Review == review.ID && c.IsOwn(v.repo.Self) })
		if holdsOwnReply {
			continue
		}
		// GitHub does not say when a summary was last edited, so any change to the pull request since the command counts as one.
		if v.Pull.Updated.After(by.Created.Add(task.SameMoment)) {
			review.Updated = v.Pull.Updated
		}
		general = append(general, review.Comment)
	}
	slices.SortStableFunc(general, func(a, b gh.Comment) int { return a.Created.Compare(b.Created) })
	return general, notes, nil
}

// answered reports whether autonom has replied in a comment's thread since that was written.
// The answer to a question does not count, since no run has worked on the thread for it.
func (v *visit) answered(notes []gh.Comment, c gh.Comment) bool {
	return slices.ContainsFunc(inThread(notes, c.Thread), func(reply gh.Comment) bool {
		return reply.IsOwn(v.repo.Self) && reply.ID > c.ID && !publish.IsAnswer(reply.Body)
	})
}
