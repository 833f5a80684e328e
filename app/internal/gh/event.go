package gh

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/go-github/v88/github"
)

// An Action is what happened to an issue or a pull request.
type Action string

// The actions that autonom acts on.
const (
	Labeled     Action = "labeled"
	Unlabeled   Action = "unlabeled"
	closed      Action = "closed"
	deleted     Action = "deleted"
	transferred Action = "transferred"
	opened      Action = "opened"
	reopened    Action = "reopened"
	Pushed      Action = "synchronize"
	// Published is autonom's own: a bump's run is over.
	Published Action = "published"
)

// An Event is the part of a delivery that autonom acts on.
type Event struct {
	Action Action     `json:"action"`
	Repo   Repository `json:"repo"`
	Issue  Issue      `json:"issue"`
	Pull   bool       `json:"pull,omitempty"` // Issue is a pull request
	Label  string     `json:"label,omitempty"`
	Sender string     `json:"sender"`
	ByBot  bool       `json:"by_bot,omitempty"`
	// Digest is the same for the same payload, whatever its GUID, which is not signed.
	Digest string `json:"digest"`
}

// Subject names what the event is about. The events of one subject are handled in order.
func (e *Event) Subject() string { return fmt.Sprintf("%d/%d", e.Repo.ID, e.Issue.Number) }

// ParseEvent reads the payload of the named event. It returns nil for anything
// that autonom does not act on, or cannot read.
func ParseEvent(name string, payload []byte) *Event {
	var e struct {
		github.IssuesEvent
		Pull *github.PullRequest `json:"pull_request"`
	}
	if json.Unmarshal(payload, &e) != nil {
		return nil
	}
	event := &Event{
		Action: Action(e.GetAction()),
		Repo:   repositoryOf(e.Repo, e.Installation.GetID()),
		Label:  e.GetLabel().GetName(),
		Sender: e.GetSender().GetLogin(),
		ByBot:  e.GetSender().GetType() == "Bot",
		Digest: fmt.Sprintf("%x", sha256.Sum256(payload)),
	}
	switch is := func(actions ...Action) bool { return slices.Contains(actions, event.Action) }; {
	case name == "issues" && is(Labeled, Unlabeled, closed, deleted, transferred) && e.Issue != nil && !e.Issue.IsPullRequest():
		event.Issue = issueOf(e.Issue)
	case name == "pull_request" && is(opened, reopened, Pushed, closed, Labeled) && e.Pull != nil && !pullOf(e.Pull).Fork:
		event.Issue, event.Pull = Issue{Number: e.Pull.GetNumber()}, true
	}
	if event.Repo.Installation == 0 || event.Repo.ID == 0 || event.Issue.Number == 0 {
		return nil
	}
	return event
}
