package remote

// This file reads what the check of somebody else's pull request is about.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop/git"
)

// For gives the Opener whose mirrors a request's run works in. A fork has a mirror of its own,
// and with it its own downloads, build caches and results, so that its code prepares nothing for anyone else.
func (o Opener) For(req *task.Request) Opener {
	fork, shared := req.Check.Fork, o.Mirrors
	if fork == 0 {
		return o
	}
	owner := fmt.Sprint("fork-", fork)
	if fork < 0 {
		owner = fmt.Sprint("pull-", req.Check.Pull)
	}
	o.Mirrors = func(ctx context.Context, name string) (*git.Mirror, error) { return shared(ctx, name+"-"+owner) }
	return o
}

// ExaminesFor reports whether the config grants an author's pull requests the exam.
func (p Policy) ExaminesFor(author string) bool { return names(p.ExamAuthors, author) }

// PinCheck points a request at a pull request's head, from where that left the branch that it is meant for.
func (r *Repo) PinCheck(ctx context.Context, policy Policy, pull *task.Pull, req *task.Request) (err error) {
	policy.Pin(req)
	req.Kind, req.Check = task.ForPull, task.CheckOf(pull)
	if req.Issue, err = r.TaskOf(ctx, policy, pull); err != nil {
		return err
	}
	req.Base, err = r.forkPoint(ctx, policy.Base, pull)
	return err
}

// forkPoint fetches a pull request's head, and finds where it left its base branch.
func (r *Repo) forkPoint(ctx context.Context, defaultBranch evidence.Revision, pull *task.Pull) (base evidence.Revision, err error) {
	if _, err = r.Fetch(ctx, pull.Head); err != nil {
		return base, err
	}
	tip := defaultBranch.Commit
	if pull.Base != defaultBranch.Name {
		if tip, err = r.FetchBranch(ctx, pull.Base); err != nil {
			return base, err
		}
	}
	base.Name = pull.Base
	base.Commit, err = r.Mirror.MergeBase(ctx, tip, pull.Head)
	return base, err
}

// TaskOf gives what a pull request is meant to do: the issue that it closes, or else its own title and description.
// A bump's description is release notes, which ask for nothing.
func (r *Repo) TaskOf(ctx context.Context, policy Policy, pull *task.Pull) (task.Issue, error) {
	own := task.Issue{Number: pull.Number, Title: pull.Title, Body: pull.Body}
	if policy.MakesBumps(pull.Author) {
		own.Body = ""
	}
	number := task.LinkedIssue(own.Body, r.Repo())
	if number == 0 {
		return own, nil
	}
	issue, err := r.Issue(ctx, number)
	if gh.Refused(err) || err == nil && (issue.Number == 0 || issue.IsPull) {
		return own, nil
	}
	return task.Issue{Number: issue.Number, Title: issue.Title, Body: issue.Body}, err
}

func names(logins []string, login string) bool {
	return slices.ContainsFunc(logins, func(listed string) bool { return strings.EqualFold(listed, login) })
}
