package gh

// This file drops the check runs that later ones have superseded. GitHub does that only within one suite,
// and each run of a workflow has a suite of its own.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/google/go-github/v88/github"
)

// A jobKey is the same for each run of one job. Two workflows, or two events, may each have a job of the same name.
type jobKey struct{ app, name, workflow string }

// latestOfEach keeps the newest check run of each job. A run that was skipped supersedes none that was not.
func (s *Session) latestOfEach(ctx context.Context, commit string, runs []*github.CheckRun) ([]*github.CheckRun, error) {
	slices.SortFunc(runs, func(a, b *github.CheckRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
	workflows, err := s.workflowsBySuite(ctx, commit, runs)
	if err != nil {
		return nil, err
	}
	var latest []*github.CheckRun
	places := map[jobKey]int{}
	for _, run := range runs {
		key := jobKey{app: run.GetApp().GetSlug(), name: run.GetName()}
		if key.app == actionsApp {
			// If its workflow is not known, a job supersedes only one with the same result.
			workflow, known := workflows[run.GetCheckSuite().GetID()]
			if !known {
				workflow = run.GetConclusion()
			}
			key.workflow = workflow
		}
		at, seen := places[key]
		switch {
		case !seen:
			places[key] = len(latest)
			latest = append(latest, run)
		case run.GetConclusion() != "skipped":
			latest[at] = run
		}
	}
	return latest, nil
}

// workflowsBySuite names the workflow and the event of each suite, if any name occurs twice and the App may ask.
func (s *Session) workflowsBySuite(ctx context.Context, commit string, runs []*github.CheckRun) (map[int64]string, error) {
	names := map[string]bool{}
	for _, run := range runs {
		names[run.GetName()] = true
	}
	workflows := map[int64]string{}
	if len(names) == len(runs) {
		return workflows, nil
	}
	page := &github.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: fullPages}
	for run, err := range s.api.Actions.ListRepositoryWorkflowRunsIter(ctx, s.repo.Owner, s.repo.Name, page) {
		if Refused(err) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("reading the workflow runs of %s in %s: %w", commit, s.repo, err)
		}
		workflows[run.GetCheckSuiteID()] = fmt.Sprint(run.GetWorkflowID(), " ", run.GetEvent())
	}
	return workflows, nil
}
