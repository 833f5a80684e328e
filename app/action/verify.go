package action

import (
	"context"
	"fmt"

	"autonom/app/internal/ci"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
)

// VerifyPull judges the pull request of a job's event, from any author, or its commit in a merge queue. It writes nothing.
func VerifyPull(ctx context.Context, j Job) (*evidence.Record, error) {
	// Under pull_request_target, a stranger's code would run beside the repository's secrets and its cache.
	wrongEvent := fmt.Errorf("%w: verify needs the event pull_request or merge_group, and this job has %q; start the workflow `on: pull_request`", loop.ErrSettings, j.Event)
	if j.Event != "pull_request" && j.Event != "merge_group" {
		return nil, wrongEvent
	}
	h, err := open(ctx, j)
	if err != nil {
		return nil, err
	}
	policy, err := h.repo.Policy(ctx)
	if err != nil {
		return nil, err
	}
	var req task.Request
	switch pull, group := h.trigger.Pull, h.trigger.Group; {
	case pull != nil:
		err = h.repo.PinCheck(ctx, policy, pull, &req)
	case group != nil:
		req.Base = evidence.Revision{Name: group.Branch(), Commit: group.Base}
		req.Check.Head, err = h.repo.Fetch(ctx, group.Head)
	default:
		err = wrongEvent
	}
	if err != nil {
		return nil, err
	}
	for _, commit := range []string{req.Base.Commit, req.Check.Head} {
		if err := h.repo.Mirror.FetchParts(ctx, h.repo.Remote(), commit); err != nil {
			h.Log.Warn("submodules or Git LFS files were not fetched", "error", err) // The card names them.
		}
	}
	return j.Runner.Run(ctx, loop.Job{
		Repo: h.repo.Mirror, Base: req.Base, Head: req.Check.Head, Policy: policy.Base.Commit, Task: req.Text(),
		Forge:    ci.Forge(h.repos.GitHub.Forge(h.repo.Repo())),
		Progress: func(line string) { h.Log.Info(line) },
	}), nil
}
