package gh

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/google/go-github/v88/github"
)

// An Action is what happened to an issue.
type Action string

// The actions that autonom acts on.
const (
	Labeled     Action = "labeled"
	Unlabeled   Action = "unlabeled"
	closed      Action = "closed"
	deleted     Action = "deleted"
	transferred Action = "transferred"
)

// An Event is the part of a delivery that autonom acts on.
type Event struct {
	Action Action     `json:"action"`
	Repo   Repository `json:"repo"`
	Issue  Issue      `json:"issue"`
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
	var e github.IssuesEvent
	if name != "issues" || json.Unmarshal(payload, &e) != nil {
		return nil
	}
	action := Action(e.GetAction())
	if !slices.Contains([]Action{Labeled, Unlabeled, closed, deleted, transferred}, action) {
		return nil
	}
	if e.GetInstallation().GetID() == 0 || e.GetRepo().GetID() == 0 || e.GetIssue().GetNumber() == 0 || e.Issue.IsPullRequest() {
		return nil
	}
	return &Event{
		Action: action,
		Repo:   repositoryOf(e.Repo, e.Installation.GetID()),
		Issue:  issueOf(e.Issue),
		Label:  e.GetLabel().GetName(),
		Sender: e.GetSender().GetLogin(),
		ByBot:  e.GetSender().GetType() == "Bot",
		Digest: fmt.Sprintf("%x", sha256.Sum256(payload)),
	}
}
