package task

// This file decides where a result may go.

import (
	"slices"
	"strings"

	"autonom/evidence"
)

// ReplyRetry ends the advice of a problem that a new run can get past.
const ReplyRetry = "reply `/autonom retry`"

// TouchesWorkflows reports whether a change adds, edits, moves or removes a workflow file.
func TouchesWorkflows(files []evidence.FileChange) bool {
	return slices.ContainsFunc(files, func(f evidence.FileChange) bool {
		return strings.HasPrefix(f.Path, ".github/workflows/") || strings.HasPrefix(f.OldPath, ".github/workflows/")
	})
}

// A BranchState is a task's branch as GitHub has it now.
type BranchState struct {
	Tip  string // empty if there is no such branch
	Pull *Pull  // its open pull request, or else its last one, or nil
	// Expected is the tip that the run went by.
	Expected string
}

// HasOpenPull reports whether a pull request from the branch is open.
func (b BranchState) HasOpenPull() bool { return b.Pull != nil && b.Pull.Open }

// StartsAfresh reports whether the task's branch is gone for a reason that lets a new one be made:
// its work was merged, or a card has already said how to start again.
func (t *Task) StartsAfresh(now BranchState) bool {
	merged := now.Pull != nil && now.Pull.Merged
	return now.Tip == "" && (t.Yielded || merged)
}

// WouldOverride says what a person has done that publishing the request's run would override, or returns nil.
func (t *Task) WouldOverride(now BranchState, req *Request) *evidence.Problem {
	branch, pull := "`"+t.Branch+"`", now.Pull
	afresh := "For a new draft, rename or delete " + branch + ", then " + ReplyRetry + "."
	sameVersions := t.Versions == req.Bump.Fingerprint
	unmerged := pull != nil && !pull.Merged
	replacesSharedWork := t.Shared && !req.Round.OnBranch() && unmerged && (!pull.Open || !sameVersions)
	closed := pull != nil && !pull.Open
	switch {
	case now.Tip == "" && t.Head != "":
		return &evidence.Problem{
			What: "Someone deleted " + branch + ", and autonom has not brought it back.",
			Next: "For a new branch and draft, " + ReplyRetry + ".",
		}
	case now.Tip != "" && t.Head == "":
		return &evidence.Problem{What: "The branch " + branch + " holds commits that autonom did not push, so it was left alone.", Next: afresh}
	case now.Tip != now.Expected && now.HasOpenPull() && sameVersions:
		return &evidence.Problem{
			What: "Someone pushed to " + branch + " or rewound it during this run, so it was left alone.",
			Next: "To build on the branch as it is now, reply `/autonom continue`.",
		}
	case now.Tip != now.Expected, replacesSharedWork:
		return &evidence.Problem{What: "Someone pushed to " + branch + " or rewound it, so it was left alone.", Next: afresh}
	case now.HasOpenPull() && !pull.Draft && !req.Round.Ready:
		return &evidence.Problem{
			What: "The pull request from " + branch + " is marked ready for review, so it was left alone.",
			Next: "To let autonom update it all the same, " + ReplyRetry + ".",
		}
	case closed && (req.Round.OnBranch() || pull.Closed.After(req.AskedAt())):
		return &evidence.Problem{
			What: "The pull request from " + branch + " was closed during this run, so it was left alone.",
			Next: "For a new draft, " + ReplyRetry + ".",
		}
	}
	return nil
}
