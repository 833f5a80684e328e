package gh

// This file reads the payload of a webhook, or of the event that started a job.

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v88/github"
	"github.com/segmentio/encoding/json" // The standard library's took a quarter of a delivery's time.

	"autonom/app/internal/command"
	"autonom/app/internal/task"
	"autonom/evidence"
)

// payload has the fields of every kind of event that autonom reads.
type payload struct {
	Action task.Action
	// Repository has only what we need, because the types of its other fields differ from event to event.
	Repository struct {
		ID            int64
		Name          string
		Owner         struct{ Login, Name string }
		DefaultBranch string `json:"default_branch"`
		CloneURL      string `json:"clone_url"`
	}
	Installation struct{ ID int64 }
	Sender       *github.User
	Label        struct{ Name string }
	Issue        *github.Issue
	Pull         *github.PullRequest `json:"pull_request"`
	Comment      struct{ Body string }
	Review       struct{ State, Body string }

	CheckRun struct {
		Name, Conclusion string
		HeadSHA          string `json:"head_sha"`
		ExternalID       string `json:"external_id"`
		Suite            struct {
			Branch string `json:"head_branch"`
		} `json:"check_suite"`
		Pulls []struct{ Number int } `json:"pull_requests"`
	} `json:"check_run"`

	Workflow struct {
		Conclusion string
		Branch     string                 `json:"head_branch"`
		HeadSHA    string                 `json:"head_sha"`
		Pulls      []struct{ Number int } `json:"pull_requests"`
	} `json:"workflow_run"`

	Group MergeGroup `json:"merge_group"`

	// These are an installation's.
	Repositories []struct{ ID int64 }
	Removed      []struct{ ID int64 } `json:"repositories_removed"`
	// These are a status's.
	SHA, State string
	Branches   []struct{ Name string }
	// These are a push's.
	Ref     string
	Commits []struct{ Added, Removed, Modified []string }
}

// ParseEvent reads the payload of the named event. It returns nil for anything that autonom does not act on.
func ParseEvent(name string, body []byte) (*task.Event, error) { return parseEvent(name, body, 0) }

// parseEvent takes the event to be for an installation, if that is not 0.
func parseEvent(name string, body []byte, installation int64) (*task.Event, error) {
	read, known := readers[name]
	if !known {
		return nil, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return nil, fmt.Errorf("reading a %s event: %w", name, err)
	}
	repo := p.Repository
	e := &task.Event{
		Action: p.Action,
		Repo: task.Repository{
			ID: repo.ID, Installation: cmp.Or(installation, p.Installation.ID),
			Owner: cmp.Or(repo.Owner.Login, repo.Owner.Name), Name: repo.Name,
			DefaultBranch: repo.DefaultBranch, CloneURL: repo.CloneURL,
		},
		Label: p.Label.Name, Sender: p.Sender.GetLogin(), ByBot: isBot(p.Sender),
	}
	addressed := strings.HasPrefix(name, "installation") || e.Repo.Installation != 0 && e.Repo.ID != 0
	e.Check = p.checkHint(name)
	switch {
	case addressed && read(&p, e):
	case addressed && e.Check != nil:
		e = e.ForCheck()
	default:
		return nil, nil
	}
	e.Digest = fmt.Sprintf("%x", sha256.Sum256(body))
	return e, nil
}

// Each of the readers fills in what is particular to one kind of event, and reports whether that needs any work.
var readers = map[string]func(*payload, *task.Event) bool{
	"installation":                (*payload).installation,
	"installation_repositories":   (*payload).installation,
	"repository":                  (*payload).repository,
	"push":                        (*payload).push,
	"issues":                      (*payload).issue,
	"issue_comment":               (*payload).comment,
	"pull_request":                (*payload).pull,
	"pull_request_review":         (*payload).review,
	"pull_request_review_comment": (*payload).reviewComment,
	"check_run":                   (*payload).checkRun,
	"workflow_run":                (*payload).workflowRun,
	"merge_group":                 func(*payload, *task.Event) bool { return false }, // It matters only to a check.
	"status":                      (*payload).status,
}

func (p *payload) is(actions ...task.Action) bool { return slices.Contains(actions, p.Action) }

func (p *payload) commands(text string) bool { return !isBot(p.Sender) && len(command.Parse(text)) > 0 }

func (p *payload) fromOwnBranch() bool { return p.Pull != nil && !pullOf(p.Pull).Fork }

func (p *payload) installation(e *task.Event) bool {
	if p.is(task.Unsuspended) {
		*e = task.Event{Action: task.Unsuspended}
		return true
	}
	*e = task.Event{Action: task.Uninstalled}
	for _, repo := range append(p.Repositories, p.Removed...) {
		e.Repos = append(e.Repos, repo.ID)
	}
	return p.is("deleted") || len(p.Removed) > 0
}

func (p *payload) repository(e *task.Event) bool {
	e.Action = task.RepoGone
	return p.is("deleted", "archived")
}

func (p *payload) push(e *task.Event) bool {
	branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
	e.Action, e.Branch = task.BaseMoved, branch
	var files []string
	for _, c := range p.Commits {
		files = slices.Concat(files, c.Added, c.Removed, c.Modified)
	}
	isConfig := func(file string) bool { return strings.HasPrefix(file, ".github/autonom.y") }
	mayChangeConfig := len(p.Commits) == 0 || slices.ContainsFunc(files, isConfig)
	if branch == e.Repo.DefaultBranch && mayChangeConfig {
		e.Action = task.ConfigChanged
	}
	return isBranch && task.KeyOfBranch(branch) == 0
}

func (p *payload) issue(e *task.Event) bool {
	if p.Issue.GetNumber() <= 0 || p.Issue.IsPullRequest() {
		return false
	}
	e.Issue = issueOf(p.Issue)
	return p.is(task.Labeled, task.Unlabeled, "closed", "deleted", "transferred")
}

func (p *payload) comment(e *task.Event) bool {
	if !p.is("created") || p.Issue.GetNumber() <= 0 {
		return false
	}
	e.Action, e.Issue.Number, e.Pull = task.Commented, p.Issue.GetNumber(), p.Issue.IsPullRequest()
	if !p.commands(p.Comment.Body) {
		e.Plain = true
		return p.mayBeOverheard()
	}
	e.Plain = command.Parse(p.Comment.Body)[0].Plain
	return true
}

func (p *payload) pull(e *task.Event) bool {
	if !p.fromOwnBranch() {
		return false
	}
	if aboutDraft(e, p.Pull.GetHead().GetRef()) {
		return p.is("reopened", task.Pushed, "closed", "converted_to_draft")
	}
	e.Issue.Number, e.Pull = p.Pull.GetNumber(), true
	return e.Issue.Number > 0 && p.is("opened", "reopened", task.Pushed, "closed", task.Labeled)
}

func (p *payload) review(e *task.Event) bool {
	requestsChanges := !e.ByBot && strings.EqualFold(p.Review.State, "changes_requested")
	asks := p.is("submitted") && (requestsChanges || p.speaks(p.Review.Body))
	return asks && p.fromOwnBranch() && aboutDraft(e, p.Pull.GetHead().GetRef())
}

func (p *payload) reviewComment(e *task.Event) bool {
	asks := p.is("created") && p.speaks(p.Comment.Body)
	return asks && p.fromOwnBranch() && aboutDraft(e, p.Pull.GetHead().GetRef())
}

func (p *payload) checkRun(e *task.Event) bool {
	run := p.CheckRun
	if p.is("completed") && !isOurs(run.Name) && aboutBump(e, run.Suite.Branch, run.Pulls) {
		return true
	}
	return p.is("created", "completed") && !isOurs(run.Name) && aboutCI(e, run.Suite.Branch, run.HeadSHA, run.Conclusion)
}

func (p *payload) workflowRun(e *task.Event) bool {
	run := p.Workflow
	return p.is("completed") && (aboutBump(e, run.Branch, run.Pulls) || aboutCI(e, run.Branch, run.HeadSHA, run.Conclusion))
}

func (p *payload) status(e *task.Event) bool {
	return slices.ContainsFunc(p.Branches, func(b struct{ Name string }) bool { return aboutCI(e, b.Name, p.SHA, p.State) })
}

// aboutDraft addresses an event to the task that a branch belongs to, and reports whether there is one.
func aboutDraft(e *task.Event, branch string) bool {
	key := task.KeyOfBranch(branch)
	if key != 0 {
		e.Action, e.Issue.Number = task.DraftChanged, key
	}
	return key != 0
}

// aboutBump addresses a job's result to the pull request of a bot's branch. A timer serves a branch with another name.
func aboutBump(e *task.Event, branch string, pulls []struct{ Number int }) bool {
	byBot := strings.HasPrefix(branch, "dependabot/") || strings.HasPrefix(branch, "renovate/")
	if !byBot || len(pulls) == 0 || pulls[0].Number <= 0 {
		return false
	}
	e.Action, e.Issue.Number = task.BumpCIChanged, pulls[0].Number
	return true
}

// aboutCI addresses a job's result to a draft, or to the repository if its default branch has turned red.
func aboutCI(e *task.Event, branch, commit, conclusion string) bool {
	if aboutDraft(e, branch) {
		return true
	}
	e.Action, e.Commit = task.TurnedRed, commit
	return branch == e.Repo.DefaultBranch && conclusions[conclusion] == evidence.Failed
}
