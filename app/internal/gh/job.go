package gh

// This file is for a job of GitHub Actions, which is given one token for one repository.

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/google/go-github/v88/github"

	"autonom/app/internal/task"
)

// ActionsLogin is the account of the token that every job has. What it pushes starts no workflow.
const ActionsLogin = "github-actions[bot]"

// jobInstallation stands for the installation that a job's events do not name.
const jobInstallation = 1

// ForJob returns a client that acts as login with a token, and the repository of the given full name.
func ForJob(ctx context.Context, baseURL, token, login, fullName string, guard func(context.Context) error) (*Client, task.Repository, error) {
	c, err := newClient(baseURL, guard)
	if err != nil {
		return nil, task.Repository{}, err
	}
	c.login.Store(&login)
	owner, name, _ := strings.Cut(fullName, "/")
	c.job = &job{token: token, repo: task.Repository{Installation: jobInstallation, Owner: owner, Name: name}}
	session, err := c.Open(ctx, c.job.repo, ToPublish)
	if err == nil {
		c.job.repo, err = session.Repository(ctx)
	}
	return c, c.job.repo, err
}

type job struct {
	token string
	repo  task.Repository
}

// StartsCI reports whether a push in this session starts the repository's workflows.
func (s *Session) StartsCI() bool {
	return s.client.job == nil || *s.client.login.Load() != ActionsLogin
}

// ParseJobEvent is ParseEvent for the event that started a job.
func ParseJobEvent(name string, body []byte) (*task.Event, error) {
	return parseEvent(name, body, jobInstallation)
}

// A Trigger is what else a job's event says.
type Trigger struct {
	// Schedule is the cron line that fired.
	Schedule string
	// Pull is the pull request that the event is about, if any.
	Pull *task.Pull
	// Group is the commit that a merge queue wants checked, if any.
	Group *MergeGroup
}

// ParseTrigger reads that from a payload.
func ParseTrigger(body []byte) (t Trigger, err error) {
	var p struct {
		Schedule string
		Pull     *github.PullRequest `json:"pull_request"`
		Group    *MergeGroup         `json:"merge_group"`
	}
	if err := json.Unmarshal(body, &p); err != nil {
		return t, fmt.Errorf("the job's event is not the JSON that GitHub writes: %w", err)
	}
	t.Schedule, t.Group = p.Schedule, p.Group
	if p.Pull != nil {
		t.Pull = pullOf(p.Pull)
	}
	return t, nil
}
