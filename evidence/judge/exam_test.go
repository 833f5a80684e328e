package judge_test

import (
	"fmt"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

func TestCodeAdmitsEachTestOfAnExam(t *testing.T) {
	const missing = "test_x.py:ImportError(plus)"
	for name, c := range map[string]struct {
		task     evidence.Kind
		claim    evidence.ExamKind
		attempts string
		want     string
	}{
		"a change test fails":             {evidence.Fix, evidence.ChangeTest, "x:wrong x:wrong x:wrong", "change"},
		"a keep test passes":              {evidence.Fix, evidence.KeepTest, "x x x", "keep"},
		"an unnamed test fails":           {evidence.Fix, "", "x:wrong x:wrong x:wrong", "change"},
		"an unnamed test passes":          {evidence.Fix, "", "x x x", "keep"},
		"a change test passes":            {evidence.Fix, evidence.ChangeTest, "x x x", "it should fail on the base, and passes"},
		"a keep test fails":               {evidence.Fix, evidence.KeepTest, "x:wrong x:wrong x:wrong", "it should pass on the base, and does not"},
		"it wavers":                       {evidence.Fix, "", "x:wrong x x:wrong", "it is flaky on the base"},
		"it passes on a retry":            {evidence.Fix, "", "x:retried x x", "it is flaky on the base"},
		"it never runs":                   {evidence.Fix, evidence.ChangeTest, "old", "no check ran it"},
		"a refactor has no change test":   {evidence.Refactor, "", "x:wrong x:wrong x:wrong", "it fails on the base, and the task changes no behaviour"},
		"it needs the task's name":        {evidence.Feature, evidence.ChangeTest, missing, "change"},
		"a keep test needs that name":     {evidence.Feature, evidence.KeepTest, missing, "it should pass on the base, and does not"},
		"it needs a name of its own":      {evidence.Feature, "", "test_x.py:ImportError(minus)", "it does not load on the base: ImportError(minus)"},
		"it is no program, near the name": {evidence.Feature, "", "test_x.py:SyntaxError(plus)", "it does not load on the base: SyntaxError(plus)"},
	} {
		exam := &evidence.Exam{Papers: []evidence.Paper{{}}}
		if c.claim != "" {
			exam.Papers[0].Claims = []evidence.ExamClaim{{Name: "test_x", Kind: c.claim}}
		}
		admission := judge.Admission{Check: "test", Declared: []report.ID{{Suite: "test_x.py"}}, Known: run("old").Report, Attempts: runs(strings.Fields(c.attempts)...)}
		judge.Admit(exam, 0, evidence.Spec{Kind: c.task}, "Add `plus(a, b)`.", []judge.Admission{admission})
		got := ""
		for _, test := range exam.Tests {
			got += string(test.Kind)
		}
		for _, dropped := range exam.Dropped {
			got += dropped.Why
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestExamCanOnlyLowerAVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		spoil    func(*judge.Case)
		attempts string
		want     string
	}{
		"it passes":                {func(*judge.Case) {}, "x", "verified pass exam"},
		"it fails":                 {func(*judge.Case) {}, "x:wrong x:wrong x:wrong", "stopped fail own_tests"},
		"it fails once":            {func(*judge.Case) {}, "x:wrong x x", "needs_review fail own_tests"},
		"it does not load":         {func(*judge.Case) {}, "test_x.py:TypeError", "needs_review fail own_tests"},
		"it was shown":             {func(c *judge.Case) { c.Exam.Tests[0].Shown = true }, "x", "needs_review pass own_tests"},
		"an agent wrote only keep": {func(c *judge.Case) { c.Exam.Required, c.Exam.Tests[0].Kind = true, evidence.KeepTest }, "x", "needs_review pass own_tests"},
		"a command wrote nothing":  {func(c *judge.Case) { c.Exam.Tests = nil }, "x", "verified pass own_tests"},
		"the change has no test":   {func(c *judge.Case) { tryout(c).Without = runs("new") }, "x", "needs_review pass exam"},
		"its report is forged":     {func(c *judge.Case) { c.Sittings[0].Attempts[0].Challenge = evidence.Failed }, "x", "stopped fail own_tests"},
	} {
		made := honest()
		test := evidence.ExamTest{ExamClaim: evidence.ExamClaim{Name: "test_x", Kind: evidence.ChangeTest}, Number: 1, Check: "test", Suite: "test_x.py"}
		made.Exam = &evidence.Exam{Papers: []evidence.Paper{{}}, Tests: []evidence.ExamTest{test}}
		made.Sittings = []judge.Sitting{{Check: "test", Attempts: runs(strings.Fields(c.attempts)...)}}
		c.spoil(&made)
		rec := &evidence.Record{Spec: made.Spec, Exam: made.Exam, StopReason: evidence.StopDone, Judgement: judge.Examine(made, judge.Judge(made)).Judgement}
		rec.Conclude()
		if got := fmt.Sprint(rec.Verdict, " ", rec.Gate, " ", rec.Proof); got != c.want {
			t.Errorf("%s: got %q, want %q\n%+v", name, got, c.want, rec.Findings)
		}
	}
}
