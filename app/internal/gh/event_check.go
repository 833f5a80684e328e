package gh

// This file reads what an event says of the check on somebody else's pull request.

import (
	"slices"
	"strconv"
	"strings"

	"autonom/app/internal/command"
	"autonom/app/internal/task"
	"autonom/evidence/lazy"
)

// A MergeGroup is the commit that a merge queue has made of one pull request.
type MergeGroup struct {
	Head      string `json:"head_sha"`
	HeadRef   string `json:"head_ref"`
	Base      string `json:"base_sha"`
	TargetRef string `json:"base_ref"`
}

// Branch is the one that the commit is meant for.
func (g MergeGroup) Branch() string { return strings.TrimPrefix(g.TargetRef, "refs/heads/") }

var queueBranch = lazy.Compile(`/pr-(\d{1,9})-[0-9a-f]+$`)

// Pull is the number of its pull request, or 0 if its branch names none.
func (g MergeGroup) Pull() (number int) {
	if m := queueBranch.FindStringSubmatch(g.HeadRef); m != nil {
		number, _ = strconv.Atoi(m[1]) // The pattern has checked it.
	}
	return number
}

// checkHint gives what the named event says of a check, or nil.
func (p *payload) checkHint(name string) *task.CheckHint {
	hint := &task.CheckHint{Action: p.Action}
	switch {
	case name == "pull_request" && p.mayChangeCheck():
		hint.Pull = p.Pull.GetNumber()
	case name == "issue_comment" && p.is("created") && p.Issue != nil && p.Issue.IsPullRequest() && p.commands(p.Comment.Body):
		hint.Pull, hint.Action = p.Issue.GetNumber(), task.Commented
		hint.Accepts = slices.ContainsFunc(command.Parse(p.Comment.Body), func(c command.Command) bool { return c.Verb == command.Accept })
		hint.Asks = slices.ContainsFunc(command.Parse(p.Comment.Body), func(c command.Command) bool { return c.Verb == command.Verify })
	case name == "check_run" && p.is(task.Rerequested) && p.CheckRun.Name == checkName:
		hint.Pull, _ = strconv.Atoi(p.CheckRun.ExternalID) // A draft's check has none.
	case name == "merge_group" && p.is(task.Enqueued, task.Dequeued):
		hint.Pull = p.Group.Pull()
		hint.Head, hint.Base, hint.Branch = p.Group.Head, p.Group.Base, p.Group.Branch()
	}
	if hint.Pull <= 0 {
		return nil
	}
	return hint
}

// mayChangeCheck leaves out autonom's own drafts, which their tasks check.
func (p *payload) mayChangeCheck() bool {
	ownDraft := p.fromOwnBranch() && p.Pull.GetDraft() && task.KeyOfBranch(p.Pull.GetHead().GetRef()) != 0
	return !ownDraft && p.is("opened", task.Reopened, task.Pushed, "edited", "ready_for_review", "closed", task.Labeled)
}
