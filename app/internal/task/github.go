package task

// This file holds what a task knows of GitHub's objects.

import (
	"slices"
	"strings"
	"time"

	"autonom/evidence/tally"
)

// A Repository is one that the App is installed on.
type Repository struct {
	ID            int64  `json:"id"`
	Installation  int64  `json:"installation"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"default_branch"`
	CloneURL      string `json:"clone_url"`
}

func (r Repository) String() string { return r.Owner + "/" + r.Name }

// An Issue is an issue at one moment.
type Issue struct {
	Number  int       `json:"number"`
	Title   string    `json:"title"`
	Body    string    `json:"body"`
	Open    bool      `json:"open"`
	Labels  []string  `json:"labels"`
	Updated time.Time `json:"updated"` // by GitHub's clock
	// Comments counts those of its conversation.
	Comments int `json:"-"`
	// OpenedBy is its author's login.
	OpenedBy string `json:"-"`
	ByBot    bool   `json:"-"`
	// IsPull is set if the number is that of a pull request.
	IsPull bool `json:"-"`
	// ClosedAs is GitHub's reason, such as "not_planned". It may be empty for a closed issue too.
	ClosedAs string    `json:"-"`
	ClosedAt time.Time `json:"-"`
}

// Asks reports whether the issue is open and has a label, in whatever case.
func (i Issue) Asks(label string) bool {
	return i.Open && slices.ContainsFunc(i.Labels, func(l string) bool { return strings.EqualFold(l, label) })
}

// Ending says what people have done with the issue.
func (i Issue) Ending() tally.Ending {
	reason := tally.Outcome(i.ClosedAs)
	switch {
	case i.Open:
		return tally.Ending{}
	case i.Number == 0:
		return tally.Ending{Outcome: tally.Gone}
	case reason == tally.Completed, reason == tally.NotPlanned, reason == tally.Duplicate:
		return tally.Ending{Outcome: reason, At: i.ClosedAt}
	}
	return tally.Ending{Outcome: tally.Closed, At: i.ClosedAt}
}

// A Pull is a pull request at one moment.
type Pull struct {
	Issue
	Author string
	Head   string // a commit
	Base   string // a branch
	Fork   bool   // its branch is not in this repository
	// HeadRepo is the ID of the repository that holds its branch, or 0 if that is gone.
	HeadRepo int64
	Draft    bool
	Merged   bool
	Branch   string    // that of Head
	URL      string    // its page
	Closed   time.Time // zero while it is open
}

// Ending says what people have done with the pull request. That is nothing again once they reopen it.
func (p *Pull) Ending() tally.Ending {
	switch {
	case p.Open:
		return tally.Ending{}
	case p.Merged:
		return tally.Ending{Outcome: tally.Merged, At: p.Closed}
	}
	return tally.Ending{Outcome: tally.Closed, At: p.Closed}
}
