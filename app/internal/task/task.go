// Package task holds a task's kind and state, and decides what an event or a command does to them.
//
// It takes values and returns values. It reads no clock, database or network, so every rule here
// can be tested with a table. The packages above it fetch the facts and carry out the decisions.
package task

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/tally"
)

// A Kind says where a task comes from.
type Kind string

// The kinds of task.
const (
	ForIssue    Kind = "issue"    // a person labelled an issue
	ForBump     Kind = "bump"     // a bot opened a pull request that moves dependencies
	ForSchedule Kind = "schedule" // a schedule's time came
	ForRedCI    Kind = "red_ci"   // CI turned red on the default branch
	ForPull     Kind = "pull"     // somebody's pull request is to be checked
	ForQueue    Kind = "queue"    // so is its commit in a merge queue
	ForInquiry  Kind = "question" // a person asked something about another task's work
)

// HasSource reports whether such a task has an issue or a pull request that it was made from.
func (k Kind) HasSource() bool { return k == ForIssue || k == ForBump }

// An ID names a task. A repository's ID survives a rename and a transfer.
type ID struct {
	Repo int64
	// Key is the number of the task's source. For a task that has none, it follows from the branch's name.
	Key int
}

func (id ID) String() string { return fmt.Sprintf("%d/%d", id.Repo, id.Key) }

// A Task is what its runs have left on GitHub.
type Task struct {
	ID     ID
	Branch string // empty before the first push
	Head   string // the last commit that we pushed
	// HasWork is set when the branch changes any file, beyond what a bump does.
	HasWork  bool
	Title    string // the last one that we meant the draft to have
	Versions string // the Fingerprint of the bump that Head holds
	// Yielded is set when a card has said that a person's change to the branch or the draft stands.
	Yielded bool
	Conversation
}

// A Conversation is the state of a task's draft, and of what people have said there.
type Conversation struct {
	Pull int `json:"pull,omitempty"` // the draft
	// Tip is the branch's tip when the card was written, and Tried the last one that a proof was started for.
	Tip   string `json:"tip,omitempty"`
	Tried string `json:"tried,omitempty"`
	// Pushed is when Tip was first seen, and so when its CI could begin.
	Pushed time.Time `json:"pushed,omitzero"`
	// ExpectsCI is set when the repository has CI that a commit of ours starts, unless it is held.
	ExpectsCI bool `json:"expects_ci,omitempty"`
	// Accepted are the findings that people have accepted.
	Accepted []Acceptance `json:"accepted,omitempty"`
	// Shared is set once a person has added to the branch.
	Shared bool `json:"shared,omitempty"`
	// Repaired is set once red CI has had its one repair, until CI passes or a person asks for more.
	Repaired bool `json:"repaired,omitempty"`

	// LastComment is the newest comment that was read, by the number of its issue or pull request.
	LastComment map[int]int64 `json:"heard,omitempty"`
	// LastRemark is the newest of those on the issue that is no command. A retry after it is no repeat.
	LastRemark int64 `json:"remark,omitempty"`
	// ReadReviews are the reviews that were read. Their IDs do not rise with time.
	ReadReviews []string `json:"seen,omitempty"`
	// Hints identify the mentions that have had a reply since the latest run began.
	Hints []string `json:"hints,omitempty"`
	// Waiting are the orders for the next run, and Recent those that runs of the last day took.
	Waiting []Order `json:"waiting,omitempty"`
	Recent  []Taken `json:"recent,omitempty"`
	// RevisitAfterRun is set when something happened that had to wait for a run's end.
	RevisitAfterRun bool `json:"hinted,omitempty"`

	Outcome Outcome   `json:"outcome,omitempty"`
	Ended   time.Time `json:"ended,omitzero"`
	Opened  time.Time `json:"opened,omitzero"`
	// Earlier are the drafts before this one, and Source is what became of the issue or the bump.
	Earlier []tally.Draft `json:"earlier,omitempty"`
	Source  tally.Ending  `json:"source,omitzero"`
}

// An Outcome is what people did with a draft.
type Outcome string

// The outcomes. A draft that is open has none.
const (
	Merged       Outcome = "merged"
	MergedEdited Outcome = "merged_with_edits"
	Dropped      Outcome = "closed"
)

// CardCommit is the commit on the branch that the draft's card is about.
func (t *Task) CardCommit() string { return cmp.Or(t.Tip, t.Head) }

// HasOpenDraft reports whether the task's pull request was open when it was last seen.
func (t *Task) HasOpenDraft() bool { return t.Pull != 0 && t.Outcome == "" }

// NeedsVisit reports whether the end of a run leaves something to attend to.
func (t *Task) NeedsVisit() bool { return t.RevisitAfterRun || len(t.Waiting) > 0 }

// WantsRepair reports whether a card's red CI is due its one repair.
func (t *Task) WantsRepair(rec *evidence.Record) bool {
	return rec.CI.Red() && finished(rec) && !t.Repaired
}

// Untouched reports whether a pull request is still the open draft that self made, with no person's commit.
func (t *Task) Untouched(pull *Pull, self string) bool {
	ownDraft := pull != nil && pull.Open && pull.Draft && pull.Author == self
	return ownDraft && pull.Head == t.Head && !t.Shared
}

// Drafted notes that the task's card is in an open pull request. If that is a new one, the last one's end is remembered.
func (t *Task) Drafted(pull int, now time.Time) {
	if pull != t.Pull {
		if t.Pull != 0 {
			t.Outcome = cmp.Or(t.Outcome, Dropped)
			t.Earlier = append(t.Earlier, t.draft())
		}
		t.Opened = now
	}
	t.Pull, t.Outcome, t.Ended = pull, "", time.Time{}
}

// DraftEnded notes what people did with the draft. What was asked of it ends with it.
func (t *Task) DraftEnded(pull *Pull) {
	switch {
	case !pull.Merged:
		t.Outcome = Dropped
	case t.Shared || pull.Head != t.Head:
		t.Outcome = MergedEdited
	default:
		t.Outcome = Merged
	}
	t.Ended = pull.Closed
	t.Waiting = slices.DeleteFunc(t.Waiting, func(o Order) bool { return !o.At.After(pull.Closed) && !o.Retry })
}

// Drafts lists the task's pull requests. An old task may not know its draft's number.
func (t *Task) Drafts(runs []tally.Run) []tally.Draft {
	if t.Pull == 0 && !slices.ContainsFunc(runs, tally.Run.Drafted) {
		return nil
	}
	return append(t.Earlier, t.draft())
}

func (t *Task) draft() tally.Draft {
	return tally.Draft{Pull: t.Pull, Outcome: tally.Outcome(t.Outcome), Opened: t.Opened, Ended: t.Ended}
}
