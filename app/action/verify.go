package action

import (
	"context"
	"fmt"

	"autonom/app/internal/ci"
	"autonom/app/internal/command"
	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/config"
)

const noExamWithoutKey = "The exam was asked for, but did not run. It needs a model's key in the verify workflow, and a fork's job gets none."

// VerifyPull judges the pull request of a job's event, from any author, or its commit in a merge queue. It writes nothing.
// The notes are paragraphs to show below the card.
func VerifyPull(ctx context.Context, j Job) (rec *evidence.Record, notes []string, err error) {
	// Under pull_request_target, a stranger's code would run beside the repository's secrets and its cache.
	if j.Event != "pull_request" && j.Event != "merge_group" {
		return nil, nil, wrongEvent(j)
	}
	h, err := open(ctx, j)
	if err != nil {
		return nil, nil, err
	}
	policy, err := h.repo.Policy(ctx)
	if err != nil {
		return nil, nil, err
	}
	req, pull, err := h.pinChange(ctx, policy)
	if err != nil {
		return nil, nil, err
	}
	replies, err := h.replies(ctx, pull)
	if err != nil {
		return nil, nil, err
	}
	for _, commit := range []string{req.Base.Commit, req.Check.Head} {
		if err := h.repo.Mirror.FetchParts(ctx, h.repo.Remote(), commit); err != nil {
			h.Log.Warn("submodules or Git LFS files were not fetched", "error", err) // The card names them.
		}
	}
	wantsExam := h.trigger.Pull != nil && (task.AsksForExam(replies) || policy.ExaminesFor(pull.Author) && !policy.MakesBumps(pull.Author))
	canExamine := !j.NoModel && !pull.Fork
	if wantsExam && !canExamine {
		notes = append(notes, noExamWithoutKey)
	}
	rec = j.Runner.Run(ctx, loop.Job{
		Repo: h.repo.Mirror, Base: req.Base, Head: req.Check.Head, Policy: policy.Base.Commit, Task: req.Text(),
		Exam:     wantsExam && canExamine,
		Defaults: config.Defaults(policy.Defaults),
		Forge:    ci.Forge(h.repos.GitHub.Forge(h.repo.Repo())),
		Progress: func(line string) { h.Log.Info(line) },
	})
	if advice := task.AcceptReplies(rec, pull.Head, replies); advice != "" {
		notes = append(notes, advice)
	}
	return rec, notes, nil
}

func wrongEvent(j Job) error {
	return fmt.Errorf("%w: verify needs the event pull_request or merge_group, and this job has %q; start the workflow `on: pull_request`", loop.ErrSettings, j.Event)
}

// pinChange finds the commits to compare, and the pull request that they come from.
func (h *host) pinChange(ctx context.Context, policy remote.Policy) (req task.Request, pull *task.Pull, err error) {
	pull = h.trigger.Pull
	if pull != nil {
		err = h.repo.PinCheck(ctx, policy, pull, &req)
		return req, pull, err
	}
	group := h.trigger.Group
	if group == nil || group.Pull() == 0 {
		return req, nil, wrongEvent(h.Job)
	}
	req.Base = evidence.Revision{Name: group.Branch(), Commit: group.Base}
	if req.Check.Head, err = h.repo.Fetch(ctx, group.Head); err != nil {
		return req, nil, err
	}
	pull, err = h.repo.Pull(ctx, group.Pull())
	if gh.Refused(err) { // The job lacks the permission, so nothing was accepted either.
		return req, &task.Pull{Issue: task.Issue{Number: group.Pull()}}, nil
	}
	return req, pull, err
}

// replies lists the commands accept and verify that people with write access have given on a pull request.
func (h *host) replies(ctx context.Context, pull *task.Pull) (replies []task.Said, err error) {
	comments, err := h.repo.Comments(ctx, pull.Number)
	if gh.Refused(err) {
		h.Log.Warn("replies cannot be read; give the job the permission `pull-requests: read`", "error", err)
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	mayWrite := map[string]bool{}
	for _, c := range comments {
		for _, cmd := range command.Parse(c.Body) {
			if cmd.Verb != command.Accept && cmd.Verb != command.Verify || c.ByBot || c.Author == "" {
				continue
			}
			if _, known := mayWrite[c.Author]; !known {
				if mayWrite[c.Author], err = h.repo.CanWrite(ctx, c.Author); err != nil {
					return nil, err
				}
			}
			if mayWrite[c.Author] {
				replies = append(replies, task.Said{Command: cmd, By: c.Author})
			}
		}
	}
	return replies, nil
}
