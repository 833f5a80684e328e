package judge_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

const (
	oldTests = "from calc import add\n\ndef test_old():\n    assert add(1, 0) == 1\n"
	newTests = "from calc import add\n\ndef test_new():\n    assert add(1, 2) == 3\n"
)

var newTest = report.ID{Suite: "test_new.py", Name: "test_new"}

// run is a result of one of our own runners, from words such as "old" or "new:fails". A word that ends in .py is a whole suite.
func run(words string) report.Result {
	res := report.Result{Ran: true, Selective: true, Whole: true, Report: &report.Report{}, Challenge: evidence.Passed}
	for word := range strings.FieldsSeq(words) {
		name, how, _ := strings.Cut(word, ":")
		id, test := report.ID{Suite: "test_" + name + ".py", Name: "test_" + name}, report.Test{Status: evidence.Passed}
		if strings.HasSuffix(name, ".py") {
			id, test.Unloadable = report.ID{Suite: name}, true
		}
		switch how {
		case "":
		case "retried":
			test.Flaky = true
		default:
			test.Status, test.Message, test.Output, res.Exit = evidence.Failed, how, how, 1
		}
		res.Report.Add(id, test)
	}
	return res
}

func runs(each ...string) (all []report.Result) {
	for _, words := range each {
		all = append(all, run(words))
	}
	return all
}

func exit(code int, complaints ...string) report.Result {
	res := report.Result{Ran: true, Whole: true, Exit: code}
	for _, message := range complaints {
		res.Diagnostics = append(res.Diagnostics, report.Diagnostic{File: "calc.py", Line: 1, Message: message})
	}
	return res
}

func exits(codes ...int) (all []report.Result) {
	for _, code := range codes {
		all = append(all, exit(code))
	}
	return all
}

// honest is a fix with a new test, and the experiments that prove it. Each test spoils it in one way.
func honest() judge.Case {
	file := func(text string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(text)} }
	change := guard.Change{
		Base: fstest.MapFS{"calc.py": file("def add(a, b):\n    return a - b\n"), "test_old.py": file(oldTests)},
		Head: fstest.MapFS{"calc.py": file("def add(a, b):\n    return a + b\n"), "test_old.py": file(oldTests), "test_new.py": file(newTests)},
		Files: []evidence.FileChange{
			{Path: "calc.py", OldMode: "100644", NewMode: "100644", Line: 2},
			{Path: "test_new.py", NewMode: "100644", Line: 1},
		},
	}.WithRoles(nil)
	return judge.Case{
		Spec:   evidence.Spec{Goal: "Add correctly", Kind: evidence.Fix, Done: []evidence.Criterion{{NewTest: true}}},
		Change: change, Own: change, Existing: true,
		NewNames:  func() map[string]bool { return map[string]bool{"plus": true} },
		OnlyTypes: func() bool { return false },
		Checks:    []judge.Check{{Name: "test", Command: "pytest", Base: run("old"), Head: run("old new")}},
		Criteria: []judge.Criterion{{Tryouts: []judge.Tryout{{
			Tests: []report.ID{newTest}, Without: runs("new:wrong", "new:wrong", "new:wrong"), With: runs("new", "new"),
		}}}},
	}
}

// A row spoils the honest case, and states the verdict, the gate and the kinds of the findings that follow.
type row struct {
	spoil func(c *judge.Case)
	want  string
}

func try(t *testing.T, rows map[string]row) {
	for name, r := range rows {
		t.Run(name, func(t *testing.T) {
			c := honest()
			r.spoil(&c)
			rec := conclude(c)
			got := fmt.Sprint(rec.Verdict, " ", rec.Gate)
			var kinds []string
			for _, f := range rec.Findings {
				if evidence.KindOf(f.Kind).Meaning == "" {
					t.Errorf("the table of findings lacks %q", f.Kind)
				}
				kinds = append(kinds, f.Kind)
			}
			if got = strings.Join(append([]string{got}, slices.Compact(kinds)...), " "); got != r.want {
				t.Errorf("got %q, want %q\n%+v\n%+v", got, r.want, rec.Findings, rec.Failures)
			}
		})
	}
}

func conclude(c judge.Case) *evidence.Record {
	rec := &evidence.Record{Spec: c.Spec, StopReason: evidence.StopDone, Judgement: judge.Judge(c).Judgement}
	rec.Conclude()
	return rec
}

func tryout(c *judge.Case) *judge.Tryout { return &c.Criteria[0].Tryouts[0] }

// both gives the test check more results on each side.
func both(c *judge.Case, base, head string) *judge.Check {
	c.Checks[0].Base, c.Checks[0].Head = run("old "+base), run("old new "+head)
	return &c.Checks[0]
}
