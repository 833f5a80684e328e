package gh

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/evidence"
)

const (
	// checkName is the name of autonom's own check run.
	checkName = "autonom"
	// progressPrefix and an issue's number name the check that shows the progress of its first run.
	progressPrefix = "autonom #"
	// actionsApp is the App under which GitHub Actions posts its jobs.
	actionsApp = "github-actions"
	// maxLog is how much of a job's log is downloaded, and keptLog how much of its end is kept.
	maxLog, keptLog = 64 << 20, 256 << 10
)

// A Job is a check run or a commit status.
type Job struct {
	Name    string
	Pending bool
	Status  evidence.Status // NotRun if it was cancelled, or waits for approval
	Summary string
	// actions is its ID, if GitHub Actions has its log.
	actions int64
}

// Failed reports whether the job is red.
func (j Job) Failed() bool { return j.Status == evidence.Failed }

// FromActions reports whether the job is one of GitHub Actions.
func (j Job) FromActions() bool { return j.actions != 0 }

var conclusions = map[string]evidence.Status{
	"success": evidence.Passed, "neutral": evidence.Skipped, "skipped": evidence.Skipped,
	"failure": evidence.Failed, "error": evidence.Failed, "timed_out": evidence.Failed, "startup_failure": evidence.Failed,
}

// Jobs lists the latest result of each job of the repository's CI on a commit, without our own check.
func (s *Session) Jobs(ctx context.Context, commit string) (jobs []Job, err error) {
	runs, _, err := s.checkRuns(ctx, commit, checkName)
	if err != nil {
		return nil, err
	}
	if runs, err = s.latestOfEach(ctx, commit, runs); err != nil {
		return nil, err
	}
	for _, run := range runs {
		job := Job{Name: run.GetName(), Pending: run.GetStatus() != "completed", Status: conclusions[run.GetConclusion()],
			Summary: strings.TrimSpace(run.GetOutput().GetTitle() + "\n" + run.GetOutput().GetSummary() + "\n" + run.GetOutput().GetText())}
		if run.GetApp().GetSlug() == actionsApp {
			job.actions = run.GetID()
		}
		jobs = append(jobs, job)
	}
	for status, err := range s.api.Repositories.ListCombinedStatusIter(ctx, s.repo.Owner, s.repo.Name, commit, new(fullPages)) {
		if err != nil {
			return nil, fmt.Errorf("reading the statuses of %s in %s: %w", commit, s.repo, err)
		}
		jobs = append(jobs, Job{Name: status.GetContext(), Pending: status.GetState() == "pending", Status: conclusions[status.GetState()], Summary: status.GetDescription()})
	}
	return jobs, nil
}

// isOurs reports whether a check run is autonom's verdict, or the job that autonom runs in. Neither is the repository's CI.
func isOurs(name string) bool {
	return name == checkName || strings.HasPrefix(name, progressPrefix) || name == "autonom job" || name == "autonom verify"
}

func (s *Session) checkRuns(ctx context.Context, commit, ourName string) (others []*github.CheckRun, ours *github.CheckRun, err error) {
	login, err := s.client.Login(ctx)
	if err != nil {
		return nil, nil, err
	}
	for run, err := range s.api.Checks.ListCheckRunsForRefIter(ctx, s.repo.Owner, s.repo.Name, commit, &github.ListCheckRunsOptions{ListOptions: fullPages}) {
		if err != nil {
			return nil, nil, fmt.Errorf("reading the checks of %s in %s: %w", commit, s.repo, err)
		}
		isVerdict := run.GetName() == ourName && run.GetApp().GetSlug()+"[bot]" == login
		if isVerdict && run.GetID() > ours.GetID() {
			ours = run
		} else if !isOurs(run.GetName()) {
			others = append(others, run)
		}
	}
	return others, ours, nil
}

// Log returns the end of a job's log or, if GitHub has none, what the job said of itself.
func (s *Session) Log(ctx context.Context, job Job) (string, error) {
	if job.actions == 0 {
		return job.Summary, nil
	}
	link, _, err := s.api.Actions.GetWorkflowJobLogs(ctx, s.repo.Owner, s.repo.Name, job.actions, 0)
	if err != nil {
		return job.Summary, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, link.String(), nil)
	if err != nil {
		return job.Summary, err
	}
	// The link is on another host, and must get no token.
	resp, err := (&http.Client{Timeout: requestTimeout}).Do(req)
	if err != nil {
		return job.Summary, fmt.Errorf("the log of %s did not arrive", job.Name) // the error would show the link's signature
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return job.Summary, fmt.Errorf("downloading the log of %s: %s", job.Name, resp.Status)
	}
	var end tail
	_, err = io.Copy(&end, io.LimitReader(resp.Body, maxLog))
	return string(end), err
}

// A tail keeps the last bytes that are written to it.
type tail []byte

func (t *tail) Write(p []byte) (int, error) {
	*t = append(*t, p...)
	*t = (*t)[max(len(*t)-keptLog, 0):]
	return len(p), nil
}
