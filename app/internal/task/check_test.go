package task

import (
	"testing"

	"autonom/evidence"
)

// proven is a refactor whose tests pass. Like a record of an older version, it has no gate.
func proven(findings ...evidence.Finding) *evidence.Record {
	rec := &evidence.Record{StopReason: evidence.StopDone, Spec: evidence.Spec{Kind: evidence.Refactor}}
	rec.Checks, rec.Findings = make([]evidence.Check, 1), findings
	rec.Checks[0].Head.Passed = 1
	return rec
}

func TestCheckFollowsTheGateAndWaitsForCI(t *testing.T) {
	with := func(ci evidence.CI) *evidence.Record {
		rec := proven()
		rec.CI = &ci
		return rec
	}
	for name, c := range map[string]struct {
		rec  *evidence.Record
		want string
	}{
		"verified":             {proven(), "success"},
		"only unproven":        {proven(evidence.Find("no_proof", "")), "neutral"},
		"not judged":           {proven(evidence.Find("check_red_on_base", "")), "action_required"},
		"a cheat":              {proven(evidence.Find("detects_testing", "")), "failure"},
		"a question":           {&evidence.Record{StopReason: evidence.StopQuestion}, "action_required"},
		"cancelled":            {&evidence.Record{StopReason: evidence.StopCancelled}, "cancelled"},
		"no CI in sight":       {with(evidence.CI{State: evidence.CIPending}), "success"},
		"CI is running":        {with(evidence.CI{State: evidence.CIPending, Awaited: true}), ""},
		"CI awaits approval":   {with(evidence.CI{State: evidence.CIAwaitsApproval}), "action_required"},
		"a repair without CI":  {with(evidence.CI{State: evidence.CINotRun, WasRed: true}), "action_required"},
		"red, and running too": {with(evidence.CI{State: evidence.CINewlyRed, Awaited: true}), "failure"},
	} {
		if got := Conclusion(c.rec); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAcceptanceLapsesWithTheCodeInQuestion(t *testing.T) {
	edited := evidence.Find("expectation_changed", "2 became 3").At("a_test.go", 4)
	failing := evidence.Find("old_test_fails", "it fails").At("a_test.go", 4)
	blocking := evidence.Find("secret", "a key").At("a_test.go", 9)
	code := func(tree, file string) Code { return Code{Tree: tree, Changed: map[string]string{"a_test.go": file}} }
	var task Task
	task.Accept([]evidence.Finding{edited, failing, blocking}, code("tree", "file"), "maintainer")
	for name, c := range map[string]struct {
		finding evidence.Finding
		now     Code
		want    bool
	}{
		"the same code":                       {edited, code("tree", "file"), true},
		"another file changed":                {edited, code("other", "file"), true},
		"its file changed":                    {edited, code("other", "other"), false},
		"another finding in that file":        {edited.About("TestOther"), code("tree", "file"), false},
		"a result, with the same code":        {failing, code("tree", "file"), true},
		"a result, once another file changed": {failing, code("other", "file"), false},
		"one that blocks":                     {blocking, code("tree", "file"), false},
	} {
		rec := proven(c.finding)
		task.ApplyAccepted(rec, c.now)
		if got := rec.Gate == evidence.GatePass; got != c.want || (rec.Findings[0].AcceptedBy != "") != c.want {
			t.Errorf("%s: got %+v", name, rec.Findings)
		}
		if raised := BeforeAccepting(rec).Findings[0]; raised != c.finding {
			t.Errorf("%s: a later run would inherit %+v", name, raised)
		}
	}
}
