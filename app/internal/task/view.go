package task

import (
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
)

// A View is a task that has had a run, together with what GitHub says of it now.
type View struct {
	Task Task
	Runs Runs
	// Inquiries are the runs that answer questions about it. They are read with the first command of a visit.
	Inquiries Runs
	Issue     Issue // the source; zero if the task has none, or it is gone
	Pull      *Pull // the branch's open pull request, or else its last one, or nil
}

// Kind is the task's kind.
func (v *View) Kind() Kind { return v.Runs.Latest().Kind }

// PullIsOpen reports whether the task has an open pull request.
func (v *View) PullIsOpen() bool { return v.Pull != nil && v.Pull.Open }

// PullIsDraft reports whether that is still a draft, to which autonom may write unasked.
func (v *View) PullIsDraft() bool { return v.PullIsOpen() && v.Pull.Draft }

// Place is the number under which the task is talked about now, or 0 if there is none.
func (v *View) Place() int {
	if v.PullIsOpen() {
		return v.Pull.Number
	}
	return v.Issue.Number
}

// Unanswered lists the questions on the last card that nobody has answered yet.
func (v *View) Unanswered() []evidence.Question {
	return spec.Unanswered(v.Runs.LastCard().Questions, v.answers())
}

func (v *View) answers() []evidence.Answer {
	answers := slices.Clone(v.Runs.Latest().Round.Answers)
	for _, order := range v.Task.Waiting {
		answers = append(answers, order.Answers...)
	}
	return answers
}

// An End is what follows from a task's issue or draft having been closed or withdrawn.
type End struct {
	CancelRun  bool // nobody wants the run in progress
	CloseDraft bool // the issue was closed, and nobody has touched the draft
	Rejected   bool // a person has just closed the draft without merging it
}

// NoteEnd brings the task in line with what has become of its issue and its draft. self is autonom's login.
func (v *View) NoteEnd(self string) (end End) {
	latest := v.Runs.Latest()
	withdrawn := false
	if latest.Kind == ForIssue {
		v.Task.Source = v.Issue.Ending()
		unlabeled := latest.Issue.Asks(latest.Label) && !v.Issue.Asks(latest.Label)
		withdrawn = unlabeled || latest.Issue.Open && !v.Issue.Open
	}
	closed := v.Pull != nil && !v.Pull.Open
	dropped := closed && (latest.Round.Continues || v.Pull.Closed.After(latest.AskedAt()))
	if latest.Active() && (withdrawn || dropped) {
		v.Task.Waiting = nil
		end.CancelRun = true
	}
	switch {
	case v.Pull == nil || v.Runs.OnDraft() == nil:
	case v.Pull.Open:
		v.Task.Outcome, v.Task.Ended = "", time.Time{}
		atRest := latest.Closed() && !latest.Cancelled
		end.CloseDraft = withdrawn && !v.Issue.Open && atRest && v.Task.Untouched(v.Pull, self)
	case v.Task.Outcome == "":
		v.Task.DraftEnded(v.Pull)
		end.Rejected = !v.Pull.Merged
	}
	return end
}

// ForgetBranchOrders drops the orders that a push or red CI gave, since OrderForBranch finds them anew.
func (v *View) ForgetBranchOrders() {
	v.Task.Waiting = slices.DeleteFunc(v.Task.Waiting, func(o Order) bool {
		return o.Trigger == evidence.ByPush || o.Trigger == evidence.ByRedCI
	})
}

// OrderForBranch orders the run that the branch's tip calls for: a proof of a new commit, or a repair of red CI.
func (v *View) OrderForBranch(tip string) {
	if tip != v.Task.CardCommit() {
		if tip != v.Task.Tried {
			v.Task.Waiting = append(v.Task.Waiting, Order{Key: tip, Trigger: evidence.ByPush})
		}
		return
	}
	latest := v.Runs.Latest()
	atRest := latest == v.Runs.OnDraft() && !latest.Cancelled
	stillWanted := latest.Kind != ForIssue || v.Issue.Asks(latest.Label)
	if atRest && stillWanted && v.Task.WantsRepair(latest.Record) {
		v.Task.Waiting = append(v.Task.Waiting, Order{Key: tip, Trigger: evidence.ByRedCI})
	}
}
