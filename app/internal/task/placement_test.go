package task

import (
	"strings"
	"testing"
	"time"

	"autonom/evidence"
)

func TestClosedDraftStandsUnlessTheLabelCameLater(t *testing.T) {
	closed := time.Unix(1000, 0)
	labelled := func(at time.Time) *Request { return &Request{Issue: Issue{Updated: at}} }
	task, now := Task{Branch: "autonom/issue-1", Head: "a"}, BranchState{Tip: "a", Expected: "a", Pull: &Pull{Closed: closed}}
	if p := task.WouldOverride(now, labelled(closed.Add(-time.Second))); p == nil || !strings.Contains(p.What, "closed during") {
		t.Errorf("closed during the run: got %+v", p)
	}
	if p := task.WouldOverride(now, labelled(closed.Add(time.Second))); p != nil {
		t.Errorf("closed before the label: got %+v", p)
	}
}

func TestDeletedBranchComesBackOnlyAfterAMergeOrAWarning(t *testing.T) {
	for name, c := range map[string]struct {
		task Task
		now  BranchState
		want bool
	}{
		"deleted":              {Task{Head: "a"}, BranchState{Pull: &Pull{}}, false},
		"merged and deleted":   {Task{Head: "a"}, BranchState{Pull: &Pull{Merged: true}}, true},
		"told, then deleted":   {Task{Head: "a", Yielded: true}, BranchState{}, true},
		"told, and still here": {Task{Head: "a", Yielded: true}, BranchState{Tip: "b"}, false},
	} {
		if got := c.task.StartsAfresh(c.now); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestMovingAWorkflowAwayTouchesWorkflows(t *testing.T) {
	if !TouchesWorkflows([]evidence.FileChange{{Path: "old/ci.yml", OldPath: ".github/workflows/ci.yml"}}) {
		t.Error("a rename was missed")
	}
	if TouchesWorkflows([]evidence.FileChange{{Path: "docs/.github/workflows/ci.yml"}, {Path: ".github/workflows.md"}}) {
		t.Error("a file that is no workflow was caught")
	}
}
