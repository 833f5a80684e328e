package action

import (
	"context"
	"fmt"

	"autonom/evidence"
	"autonom/loop"
)

// VerifyPull judges the pull request of a job's event, from any author. It writes nothing.
func VerifyPull(ctx context.Context, j Job) (*evidence.Record, error) {
	// Under pull_request_target, a stranger's code would run beside the repository's secrets and its cache.
	wrongEvent := fmt.Errorf("%w: verify needs the event pull_request, and this job has %q; start the workflow `on: pull_request`", loop.ErrSettings, j.Event)
	if j.Event != "pull_request" {
		return nil, wrongEvent
	}
	h, err := open(ctx, j)
	if err != nil {
		return nil, err
	}
	pull := h.trigger.Pull
	if pull == nil {
		return nil, wrongEvent
	}
	job := loop.Job{
		Repo: h.repo.Mirror, Head: pull.Head, Policy: h.trigger.BaseCommit,
		Releases: h.repos.Releases(h.repo.Repo()),
		Progress: func(line string) { h.Log.Info(line) },
	}
	for _, commit := range []string{job.Policy, job.Head} {
		if _, err := h.repo.Fetch(ctx, commit); err != nil {
			return nil, err
		}
	}
	job.Base.Name = pull.Base
	if job.Base.Commit, err = h.repo.Mirror.MergeBase(ctx, job.Policy, job.Head); err != nil {
		return nil, err
	}
	return j.Runner.Run(ctx, job), nil
}
