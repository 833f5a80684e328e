package task

// This file holds the rules for a person's question about a task's work.
// A task's questions are the runs of a second task beside it, so that none can touch its card, its verdict or its decisions.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
)

const (
	// maxDailyInquiries bounds the questions about one task that a model is asked in 24 hours.
	maxDailyInquiries = 20
	// maxEarlierInquiries is how many of them the next one's prompt recalls.
	maxEarlierInquiries = 3
)

// Inquiries names the task that holds the questions about this one.
func (id ID) Inquiries() ID {
	return ID{Repo: id.Repo, Key: keyOfName(fmt.Sprint("questions-", id.Key))}
}

// An Inquiry is a question, and where it was asked.
type Inquiry struct {
	evidence.Inquiry
	// About is the key of the task, Card the run whose card was on show, and Commit the one to look at.
	About  int    `json:"about"`
	Card   string `json:"card"`
	Commit string `json:"commit"`
	// On is the issue or pull request, and Thread the review's thread there, if any.
	On     int   `json:"on"`
	Thread int64 `json:"thread,omitempty"`
}

// Payer names the task whose budget the request's run counts against.
func (r *Request) Payer() ID {
	if r.Kind == ForInquiry {
		return ID{Repo: r.Repo.ID, Key: r.Inquiry.About}
	}
	return r.Task()
}

// PlanInquiry gives the request that has a question answered, or else what to reply.
func (v *View) PlanInquiry(asked Inquiry, now time.Time) (req Request, refusal string) {
	shown := v.Runs.lastPublished(evidence.Draft, evidence.Commented)
	if shown == nil || shown.Record.Base.Commit == "" {
		return req, noCardToAskAbout
	}
	asked.Question = report.Clip(asked.Question, MaxWords)
	asked.About, asked.Card, asked.Commit = v.Task.ID.Key, shown.ID, shown.Record.Base.Commit
	if v.PullIsOpen() {
		asked.Commit = v.Pull.Head
	}
	today := 0
	for _, earlier := range v.Inquiries {
		if earlier.settles(asked) {
			return req, askedBefore
		}
		if now.Sub(time.Unix(0, earlier.QueuedAt)) < 24*time.Hour {
			today++
		}
	}
	if today >= maxDailyInquiries {
		return req, tooManyInquiries
	}
	req = Request{Kind: ForInquiry, Repo: shown.Repo, Issue: shown.Issue, Base: shown.Record.Base, Policy: shown.Policy, Inquiry: asked}
	req.Round.Trigger, req.Round.By = evidence.ByCommand, asked.By
	if shown.Kind == ForBump {
		req.Issue.Body = "" // Release notes are no task.
	}
	return req, ""
}

// settles reports whether the run has answered the same question about the same card, or is about to.
func (r *Run) settles(asked Inquiry) bool {
	was := r.Inquiry
	samePlace := was.Card == asked.Card && was.Commit == asked.Commit && was.Thread == asked.Thread
	return samePlace && strings.EqualFold(was.Question, asked.Question) && (!r.Closed() || r.hasReply())
}

func (r *Run) hasReply() bool {
	return r.Record != nil && r.Record.Inquiry != nil && r.Record.Inquiry.Reply != ""
}

// Replies lists the last few questions among the runs that got a reply, oldest first.
func (runs Runs) Replies() (replies []evidence.Inquiry) {
	for _, run := range runs {
		if run.hasReply() {
			replies = append(replies, *run.Record.Inquiry)
		}
	}
	return newest(replies, maxEarlierInquiries)
}

// CausedBy reports whether one of the runs has this cause.
func (runs Runs) CausedBy(cause string) bool {
	return slices.ContainsFunc(runs, func(r *Run) bool { return r.Cause == cause })
}

const (
	noCardToAskAbout = "There is no card yet to ask about. `/autonom status` says how the run stands."
	askedBefore      = "That was asked about this card already, so the same answer stands."
)

var tooManyInquiries = fmt.Sprintf("This task has had %d questions in 24 hours, which is the limit. Ask again later.", maxDailyInquiries)
