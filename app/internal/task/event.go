package task

import (
	"slices"
	"time"
)

// An Action is what happened to an issue, a pull request or a repository. Its value is stored.
type Action string

// The actions that GitHub tells of.
const (
	Labeled   Action = "labeled"
	Unlabeled Action = "unlabeled"
	Pushed    Action = "synchronize"
	// Commented is a comment that holds a command, on any issue or pull request.
	Commented Action = "commanded"
	// DraftChanged is any change to a task's draft, its reviews or its CI.
	DraftChanged Action = "stirred"
	// BumpCIChanged is a job of CI that has ended, or may have, on the pull request of a bump.
	BumpCIChanged Action = "bump_ci_changed"
	// ConfigChanged is a push that may have changed the config.
	ConfigChanged Action = "reconfigured"
	// BaseMoved is any other push to a branch that a draft may be for.
	BaseMoved Action = "base_moved"
	// TurnedRed is a failed job of CI on the default branch.
	TurnedRed Action = "turned_red"
	// RepoGone is a repository that was deleted or archived.
	RepoGone Action = "lost"
	// Uninstalled are repositories that were taken from the App.
	Uninstalled Action = "uninstalled"
	// Unsuspended is an installation that is back.
	Unsuspended Action = "unsuspend"
)

// The actions that autonom tells itself of.
const (
	// RunClosed is a run whose card has been published.
	RunClosed Action = "published"
	// ScheduleDue is a schedule whose time has come.
	ScheduleDue Action = "due"
	// JobRerun is a job of GitHub Actions that a person has run again, for a task whose run had failed.
	JobRerun Action = "job_rerun"
	// SweepDue, RepoChanged and MaybeLabeled are the steps of a sweep: all repositories, one, and one issue.
	SweepDue     Action = "swept"
	RepoChanged  Action = "changed"
	MaybeLabeled Action = "maybe_labeled"
)

// OnlyLastCounts reports whether, of several such events about one subject, only the last needs a look.
func (a Action) OnlyLastCounts() bool {
	return slices.Contains([]Action{Pushed, DraftChanged, BumpCIChanged, ConfigChanged, SweepDue, RepoChanged}, a)
}

// An Event is a hint that something has happened. Whoever handles it asks GitHub how things stand.
type Event struct {
	Action Action     `json:"action"`
	Repo   Repository `json:"repo"`
	// Issue has only its number, unless it was labelled. That number is the task's key, and 0 for the whole repository.
	Issue  Issue  `json:"issue"`
	Pull   bool   `json:"pull,omitempty"` // Issue is a pull request
	Label  string `json:"label,omitempty"`
	Sender string `json:"sender"`
	ByBot  bool   `json:"by_bot,omitempty"`
	// Digest is the same for the same payload, whatever its GUID, which is not signed.
	Digest string `json:"digest"`

	// Check is set if the event may matter to the check of a pull request.
	Check *CheckHint `json:"check,omitempty"`
	// Plain is set when the comment of a Commented event is only an option, or holds no command.
	Plain bool `json:"plain,omitempty"`
	// Repos are the IDs of those that were Uninstalled.
	Repos []int64 `json:"repos,omitempty"`
	// Branch is the one that was pushed to. It is empty if that may be any.
	Branch string `json:"branch,omitempty"`
	// Commit is the one whose CI has TurnedRed.
	Commit string `json:"commit,omitempty"`
	// ETag and Pushed are those of a repository that has changed.
	ETag   string    `json:"etag,omitempty"`
	Pushed time.Time `json:"pushed,omitzero"`
	// Schedule, Cron and At say what is due. For an issue that is MaybeLabeled, At is the end of the backlog.
	Schedule string    `json:"schedule,omitempty"`
	Cron     string    `json:"cron,omitempty"`
	At       time.Time `json:"at,omitzero"`
}

// NewEvent returns an event about the task with a key.
func NewEvent(action Action, repo Repository, key int) *Event {
	return &Event{Action: action, Repo: repo, Issue: Issue{Number: key}}
}

// Task names the task that the event is about.
func (e *Event) Task() ID { return ID{Repo: e.Repo.ID, Key: e.Issue.Number} }

// Subject names what the event is about. The events of one subject are handled in order.
func (e *Event) Subject() string { return e.Task().String() }

// AboutRepository reports whether the event is about no one task.
func (e *Event) AboutRepository() bool { return e.Issue.Number == 0 }

const (
	// SameMoment is how far an issue's time of change may be from that of the label which caused it.
	SameMoment = 2 * time.Second
	// FoundBySweep stands in for the Digest of a labelling whose event never came.
	FoundBySweep = "swept"
)

// Repeats reports whether a labelling asks for nothing beyond the task's latest run, which may be nil.
func (e *Event) Repeats(latest *Run) bool {
	switch {
	case latest == nil:
		return false
	case e.Issue.Updated.Before(latest.Issue.Updated):
		return true // It is older than the labelling that was acted on.
	case latest.Cause == FoundBySweep || e.Digest == FoundBySweep:
		return !e.Issue.Updated.After(latest.Issue.Updated.Add(SameMoment))
	case latest.Cause == "":
		return false // The label has come off since.
	}
	stillAtWork := latest.Active() && !latest.Cancelled && !latest.Round.Continues
	return e.Digest == latest.Cause || stillAtWork
}
