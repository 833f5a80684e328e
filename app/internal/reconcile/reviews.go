package reconcile

// This file turns reviews into orders.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/report"
)

func (v *visit) readReviews(ctx context.Context) error {
	reviews, err := v.repo.Reviews(ctx, v.Pull.Number)
	if err != nil || len(reviews) == 0 { // Every comment in a thread belongs to a review.
		return err
	}
	threads, err := v.repo.Threads(ctx, v.Pull.Number)
	if err != nil {
		return err
	}
	for _, review := range reviews {
		if review.Dismissed {
			v.Task.Waiting = slices.DeleteFunc(v.Task.Waiting, func(o task.Order) bool { return o.Review == review.ID })
			continue
		}
		name := fmt.Sprint("review/", review.ID)
		if review.ByBot || slices.Contains(v.Task.ReadReviews, name) {
			continue
		}
		notes := slices.DeleteFunc(slices.Clone(threads), func(c gh.Comment) bool { return c.Review != review.ID })
		if err := v.readReview(ctx, name, review, notes); err != nil {
			return err
		}
		if err := v.overhearReview(ctx, review, threads); err != nil {
			return err
		}
		// This comes last, since a command in the review stores the task before its order is there.
		v.Task.ReadReviews = append(v.Task.ReadReviews, name)
	}
	return nil
}

// readReview makes one order of a review that requests changes, or whose summary addresses autonom.
// Of any other review, only the comments that address autonom count.
func (v *visit) readReview(ctx context.Context, name string, review gh.Review, notes []gh.Comment) error {
	order := task.Order{Key: name, Trigger: evidence.ByReview, By: review.Author, At: review.Created, Review: review.ID}
	summary := review.Comment
	summary.ID = 0
	allCount := review.RequestsChanges
	var addressed []gh.Comment
	for _, c := range append([]gh.Comment{summary}, notes...) {
		commands := slices.DeleteFunc(v.commandsIn(c), func(cmd command.Command) bool {
			return cmd.Plain || allCount && cmd.Verb == command.Mention
		})
		words, others := ownWords(commands)
		if err := v.runCommands(ctx, v.Pull.Number, c, others); err != nil {
			return err
		}
		if slices.ContainsFunc(commands, func(cmd command.Command) bool { return !onlyTalks(cmd) }) {
			order.Review = 0
		}
		if words != "" {
			allCount = allCount || c.ID == 0
			addressed = append(addressed, c)
		} else if allCount && len(commands) == 0 {
			words = command.Words(c.Body)
		}
		if words != "" && len(order.Requests) < task.MaxRequests {
			text := report.Clip(v.Redactor.String(words), task.MaxWords)
			order.Requests = append(order.Requests, evidence.Request{Thread: c.Thread, By: c.Author, File: c.File, Line: c.Line, Text: text})
		}
	}
	if len(order.Requests) == 0 {
		return nil
	}
	allowed, err := v.mayCommand(ctx, review.Comment)
	if !allowed {
		return err
	}
	if err := v.addThreads(ctx, &order, review); err != nil {
		return err
	}
	for _, c := range addressed {
		v.out.AcknowledgeComment(ctx, c)
	}
	v.Task.Waiting = append(v.Task.Waiting, order)
	return v.hintIfReady(ctx, order)
}

// ownWords takes the free text out of a comment's commands.
func ownWords(commands []command.Command) (words string, others []command.Command) {
	for _, cmd := range commands {
		if cmd.Verb == command.Answer && len(cmd.Choices) == 0 {
			words = strings.TrimSpace(words + "\n" + cmd.Words)
		} else {
			others = append(others, cmd)
		}
	}
	return words, others
}
