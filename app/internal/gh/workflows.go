package gh

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/evidence"
)

// ownFileEvents run a workflow as the commit has it. Others, such as pull_request_target, run the default branch's.
var ownFileEvents = []string{"push", "pull_request", "merge_group", "workflow_dispatch"}

// Workflows gives the latest run of each workflow file on a commit, for each event, as a Job that is named after the file.
// Unlike Jobs, it shows a workflow that GitHub refused to start.
func (s *Session) Workflows(ctx context.Context, commit string) (runs []Job, err error) {
	seen := map[[2]string]bool{}
	page := &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPages}
	for run, err := range s.api.Actions.ListRepositoryWorkflowRunsIter(ctx, s.repo.Owner, s.repo.Name, page) {
		if err != nil {
			return nil, fmt.Errorf("reading the workflow runs of %s in %s: %w", commit, s.repo, err)
		}
		file, _, _ := strings.Cut(run.GetPath(), "@")
		job := Job{Name: file, Pending: run.GetStatus() != "completed", Status: conclusions[run.GetConclusion()], Summary: run.GetConclusion()}
		key := [2]string{file, run.GetEvent()}
		if slices.Contains(ownFileEvents, run.GetEvent()) && !seen[key] && job.Status != evidence.Skipped {
			runs, seen[key] = append(runs, job), true // The newest comes first.
		}
	}
	return runs, nil
}

// NeverStarted reports whether a workflow's run failed before it had any job.
func (j Job) NeverStarted() bool { return j.Summary == "startup_failure" }
