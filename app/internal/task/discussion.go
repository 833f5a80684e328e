package task

// This file holds the rules for what is read around a task, and for the branch that it starts from.

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/evidence"
	"autonom/evidence/lazy"
)

// LastApproved is when a maintainer last labelled the task or gave it an order, by GitHub's clock.
func (runs Runs) LastApproved() (last time.Time) {
	for _, run := range runs {
		at := run.Issue.Updated
		if run.Round.By != "" {
			at = run.AskedAt()
		}
		if at.After(last) {
			last = at
		}
	}
	return last
}

// NoteRemark takes in a new comment, which the next run will read if it is on the issue and no command.
func (v *View) NoteRemark(on int, id int64, body string) {
	if on == v.Issue.Number && !command.IsOrder(body) {
		v.Task.LastRemark = id
	}
}

// Covered gives the IDs of the comments and reviews that a run has been given, or that wait for the next one.
func (v *View) Covered() (ids []int64) {
	var requests []evidence.Request
	for _, run := range v.Runs {
		requests = append(requests, run.Round.Requests...)
	}
	for _, order := range v.Task.Waiting {
		requests = append(requests, order.Requests...)
	}
	for _, request := range requests {
		ids = append(ids, request.Covers...)
	}
	return ids
}

// baseLine matches a line such as "Base branch: release/2.x", and the heading and answer that an issue form makes of it.
var baseLine = lazy.Compile("(?im)^(?:#+ *base branch:? *\n+|[-*_ ]*base branch[*_]*:[*_]*) *`?([^\\s`]+?)`?\\.? *$")

// NamedBase gives the branch that a text names as the one to start from, or "". Quotations and code blocks name none.
func NamedBase(text string) string {
	found := baseLine.FindAllStringSubmatch(command.OutsideBlocks(text), -1)
	if len(found) == 0 {
		return ""
	}
	return strings.TrimPrefix(found[len(found)-1][1], "refs/heads/")
}

// LaterBase gives the branch that a later text names, or else the earlier choice.
func LaterBase(earlier, text string) string { return cmp.Or(NamedBase(text), earlier) }

// NoSuchBase is the problem of a task whose base branch does not exist, or is one of autonom's own.
func NoSuchBase(name string) *evidence.Problem {
	return &evidence.Problem{
		What: "The base branch `" + name + "` does not exist, or cannot serve as one.",
		Next: "Comment `Base branch: NAME` with the right name, or correct `base` in the config. Then " + ReplyRetry + ".",
	}
}

// OtherBase is the problem of a task whose branch was made for another base. Going on would mix the two histories.
func OtherBase(name, branch, madeFor string) *evidence.Problem {
	return &evidence.Problem{
		What: "The task is for `" + name + "`, but `" + branch + "` was made for `" + madeFor + "`.",
		Next: "To start again from `" + name + "`, close the draft and delete its branch. Then " + ReplyRetry + ".",
	}
}

// MayChooseBase reports whether such a task can start from another branch than the default one.
func (k Kind) MayChooseBase() bool { return slices.Contains([]Kind{ForIssue, ForSchedule}, k) }
