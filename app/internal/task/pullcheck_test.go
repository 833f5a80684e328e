package task

import (
	"testing"

	"autonom/evidence"
)

func TestLinkedIssue(t *testing.T) {
	for description, want := range map[string]int{
		"Fixes #12.":                                  12,
		"Some words.\r\n\r\nCLOSES: gh-3":             3,
		"Resolves Acme/Shop#4, and fixes #5":          4,
		"Fixes other/shop#4, and fixes #5":            5,
		"fixed https://github.com/acme/shop/issues/6": 6,
		"See #7":                  0,
		"Prefixes #7":             0,
		"<!-- Fixes #123 -->\nHi": 0,
		"`Fixes #1`":              0,
		"> Fixes #1":              0,
		"```\nFixes #1\n```\n":    0,
	} {
		if got := LinkedIssue(description, Repository{Owner: "acme", Name: "shop"}); got != want {
			t.Errorf("%q links issue %d, want %d", description, got, want)
		}
	}
}

func TestAStrangersPushPaysNoModel(t *testing.T) {
	ran := func(check Check, withExam bool) Runs {
		run := &Run{State: Closed, Record: &evidence.Record{}}
		run.Kind, run.Check, run.Issue = ForPull, check, Issue{Title: "Round", Body: "Words."}
		if withExam {
			run.Record.Exam = &evidence.Exam{Papers: []evidence.Paper{{Files: map[string]string{"a_test.go": ""}}}}
		}
		return Runs{run}
	}
	standing, allowed := Wish{Standing: true}, Wish{Standing: true, ExamAllowed: true}
	for name, c := range map[string]struct {
		runs Runs
		body string
		wish Wish
		want Check // its Head is empty if no run is needed
	}{
		"nobody asks":            {nil, "", Wish{ExamAllowed: true}, Check{}},
		"the config asks":        {nil, "", standing, Check{Head: "new"}},
		"a label asks":           {nil, "", Wish{By: "maintainer"}, Check{Head: "new"}},
		"a command asks":         {nil, "", Wish{By: "maintainer", Command: true, Exam: true}, Check{Head: "new", Asked: true, WriteExam: true}},
		"an author is allowed":   {nil, "", allowed, Check{Head: "new", WriteExam: true}},
		"and pays once":          {ran(Check{Head: "old", WriteExam: true}, true), "", allowed, Check{Head: "new", KeepExam: true}},
		"a push keeps the exam":  {ran(Check{Head: "old", Asked: true, WriteExam: true}, true), "", Wish{}, Check{Head: "new", Asked: true, KeepExam: true}},
		"and never writes one":   {ran(Check{Head: "old", Asked: true, WriteExam: true}, false), "", Wish{}, Check{Head: "new", Asked: true}},
		"a command drops it":     {ran(Check{Head: "new", KeepExam: true}, true), "", Wish{By: "maintainer", Command: true}, Check{Head: "new", Asked: true}},
		"the label is gone":      {ran(Check{Head: "old"}, false), "", Wish{}, Check{}},
		"only the words changed": {ran(Check{Head: "new"}, false), "Other words.", standing, Check{}},
		"the criteria changed":   {ran(Check{Head: "new"}, false), "```autonom\ndone: [{test: TestRounds}]\n```", standing, Check{Head: "new"}},
	} {
		req := Request{Kind: ForPull, Issue: Issue{Title: "Round", Body: c.body}, Check: Check{Head: "new"}}
		needed := req.PlanCheck(c.runs, c.wish)
		if needed != (c.want.Head != "") || needed && req.Check != c.want {
			t.Errorf("%s: needed is %t, with %+v; want %+v", name, needed, req.Check, c.want)
		}
	}
}
