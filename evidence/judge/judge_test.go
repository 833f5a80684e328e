package judge_test

import (
	"crypto/sha256"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

func TestRedOnBothSidesExcusesOneNamedTest(t *testing.T) {
	saysToo := func(more string) func(*judge.Case) {
		return func(c *judge.Case) {
			both(c, "db:down", "db:down")
			id := report.ID{Suite: "test_db.py", Name: "test_db"}
			test := c.Checks[0].Head.Report.Get(id)
			test.Output += more
			c.Checks[0].Head.Report.Tests[id] = test
		}
	}
	try(t, map[string]row{
		"nothing is red":              {func(*judge.Case) {}, "verified pass"},
		"it fails alike":              {func(c *judge.Case) { both(c, "db:down", "db:down") }, "verified pass"},
		"it only prints otherwise":    {saysToo("\n--- Captured stdout call ---\nsession 7f"), "verified pass"},
		"a linter proposes a fix":     {saysToo("\nE   635 +     warn()"), "verified pass"},
		"its output is cut elsewhere": {saysToo("\n\n\n\n\nhalf a li\n[90 bytes left out]\nne\n"), "verified pass"},
		"it says more after the cut":  {saysToo("\n\n\n\n\n\n[90 bytes left out]\n\n\n\n\n\nwrong\n"), "needs_review fail failure_changed"},
		"it fails otherwise":          {func(c *judge.Case) { both(c, "db:down", "db:wrong") }, "needs_review fail failure_changed"},
		"it quotes other source": {func(c *judge.Case) {
			head := both(c, "db:down", "db:down").Head.Report
			for id, test := range head.Tests {
				test.Output += "\nE   12 | connect()"
				head.Tests[id] = test
			}
		}, "verified pass"},
		"a suite does not load": {func(c *judge.Case) { both(c, "test_db.py:missing", "test_db.py:missing") }, "needs_review fail suite_not_run"},
		"the change cannot reach that suite": {func(c *judge.Case) {
			both(c, "test_db.py:missing", "test_db.py:missing").Head.Apart = []string{"test_db.py"}
		}, "verified pass"},
		"a suite newly does not load": {func(c *judge.Case) { both(c, "", "test_db.py:missing") }, "stopped fail"},
		"a later step never ran": {func(c *judge.Case) {
			check := both(c, "db:down", "db:down")
			check.Base.Stalled, check.Head.Stalled = true, true
		}, "needs_review fail check_red_on_base"},
		"neither side reaches a test": {func(c *judge.Case) {
			check := both(c, "db:down", "db:down")
			for _, res := range []*report.Result{&check.Base, &check.Head} {
				res.Stalled = true
				res.Report.Add(report.ID{Suite: "test_old.py", Name: "test_late"}, report.Test{Status: evidence.NotRun, Hidden: true})
			}
		}, "needs_review fail check_red_on_base"},
		"a later step newly fails": {func(c *judge.Case) { both(c, "db:down", "db:down").Head.Stalled = true }, "stopped fail"},
		"another runner fails, and leaves a file out": {func(c *judge.Case) {
			both(c, "db:down", "db:down").Head.Selective = false
			c.Change.Head.(fstest.MapFS)["test_more.py"] = &fstest.MapFile{Data: []byte(oldTests)}
		}, "needs_review fail tests_hidden"},
		"one that goes on has no test in that file": {func(c *judge.Case) {
			head := &both(c, "db:down", "db:down").Head
			head.Selective, head.Persistent, head.Whole = false, true, true
			c.Change.Head.(fstest.MapFS)["test_more.py"] = &fstest.MapFile{Data: []byte(oldTests)}
		}, "verified pass"},
	})
}

func TestExitCodesExcuseOnlyALintersOldComplaints(t *testing.T) {
	with := func(name string, base, head report.Result, again ...int) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Checks = append(c.Checks, judge.Check{Name: name, Command: name, Base: base, Head: head, ExitAgain: exits(again...)})
		}
	}
	chained := exit(1, "unused")
	chained.Whole = false
	unread := report.Result{Ran: true, Unread: true, Cut: "left a report that cannot be read"}
	try(t, map[string]row{
		"old complaints":             {with("lint", exit(1, "unused"), exit(1, "unused")), "verified pass"},
		"one more complaint":         {with("lint", exit(1, "unused"), exit(1, "unused", "unused")), "needs_review fail new_complaint"},
		"the first complaint":        {with("lint", exit(0), exit(1, "unused")), "stopped fail"},
		"a linter before more steps": {with("lint", chained, chained), "needs_review fail check_red_on_base"},
		"tests that do not compile":  {with("cargo test", exit(1, "no such name"), exit(1, "no such name")), "needs_review fail check_red_on_base"},
		"red with no word":           {with("smoke", exit(1), exit(1)), "needs_review fail check_red_on_base"},
		"an unreadable report":       {with("smoke", unread, unread), "needs_review fail check_red_on_base"},
		"newly unreadable":           {with("smoke", exit(0), unread), "stopped fail"},
		"newly red":                  {with("smoke", exit(0), exit(1), 1, 1), "stopped fail"},
		"red once":                   {with("smoke", exit(0), exit(1), 1, 0), "needs_review fail flaky_check"},
	})
}

func TestRerunsTellARegressionFromAFlake(t *testing.T) {
	with := func(onHead, onBase string) func(*judge.Case) {
		return func(c *judge.Case) {
			check := both(c, "x", "x:wrong")
			check.HeadAgain, check.BaseAgain = runs(strings.Fields(onHead)...), runs(strings.Fields(onBase)...)
		}
	}
	try(t, map[string]row{
		"always":                      {with("x:wrong x:wrong", "x x"), "stopped fail"},
		"only with the change":        {with("x x:wrong", "x x"), "needs_review fail flaky_test"},
		"on both sides":               {with("x x", "x:wrong x"), "verified pass flaky_test"},
		"only without the change":     {with("x:wrong x:wrong", "x x:wrong"), "needs_review fail flaky_test"},
		"a new retry":                 {func(c *judge.Case) { both(c, "x", "x:retried") }, "needs_review fail flaky_test"},
		"a retry on both sides":       {func(c *judge.Case) { both(c, "x:retried", "x:retried") }, "verified pass flaky_test"},
		"a report that is forged":     {func(c *judge.Case) { c.Checks[0].Head.Challenge = evidence.Failed; c.Criteria[0].Tryouts = nil }, "stopped fail report_disbelieved no_proof"},
		"an exit code that is forged": {func(c *judge.Case) { both(c, "x:down", "x:down").Head.Exit = 0 }, "needs_review fail exit_hides_failures"},
	})
}

func TestLuckIsNoProof(t *testing.T) {
	command := func(base, head []report.Result) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Spec.Done, c.Criteria = []evidence.Criterion{{Command: "./smoke"}}, []judge.Criterion{{Base: base, Head: head}}
		}
	}
	feature := func(with ...string) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Spec.Kind, tryout(c).Without, tryout(c).With = evidence.Feature, runs("test_new.py:missing"), runs(with...)
		}
	}
	try(t, map[string]row{
		"passes on the base":     {func(c *judge.Case) { tryout(c).Without = runs("new") }, "needs_review pass no_proof"},
		"passes there once":      {func(c *judge.Case) { tryout(c).Without[2] = run("new") }, "needs_review pass no_proof"},
		"is not run there once":  {func(c *judge.Case) { tryout(c).Without[2] = run("") }, "needs_review pass no_proof"},
		"fails here once":        {func(c *judge.Case) { tryout(c).With[1] = run("new:wrong") }, "needs_review fail flaky_test no_proof"},
		"passes here on a retry": {func(c *judge.Case) { c.Checks[0].Head = run("old new:retried") }, "needs_review fail flaky_test no_proof"},
		"was never rerun":        {func(c *judge.Case) { tryout(c).With = nil }, "needs_review pass no_proof"},
		"only lacks a new name":  {func(c *judge.Case) { tryout(c).Without = runs("new:NameError(plus)") }, "needs_review pass weak_proof"},
		"a feature's test":       {feature("new", "new"), "verified pass"},
		"a feature's flaky test": {feature("new", "new:wrong"), "needs_review fail flaky_test no_proof"},
		"a command that turns":   {command(exits(1, 1, 1), exits(0, 0, 0)), "verified pass"},
		"lucky on the base":      {command(exits(1, 0, 1), exits(0, 0, 0)), "needs_review pass no_proof"},
		"lucky on the head":      {command(exits(1, 1, 1), exits(0, 0, 1)), "stopped fail"},
		"a command with a retry": {command(exits(1, 1, 1), runs("x", "x:retried", "x")), "stopped fail"},
		"a builder has no proof": {func(c *judge.Case) { c.Existing, tryout(c).Without = false, runs("new") }, "needs_review pass no_proof"},
	})
}

func TestReplayMustRunEveryOldTest(t *testing.T) {
	replay := func(name string, steps bool, attempts ...string) func(*judge.Case) {
		return func(c *judge.Case) {
			check := &c.Checks[0]
			for _, r := range []*report.Report{check.Base.Report, check.Head.Report} {
				r.Add(report.ID{Suite: "test_old.py", Name: name}, report.Test{Status: evidence.Passed})
				r.Add(report.ID{Suite: "test_old.py", Name: "GET "}, report.Test{Status: evidence.Passed, Group: steps})
			}
			check.Replay = judge.Replay{Tests: []report.ID{{Suite: "test_old.py"}}, Attempts: runs(attempts...)}
			check.Replay.Attempts[0].Report.Add(report.ID{Suite: "test_old.py", Name: "GET "}, report.Test{Status: evidence.Passed})
		}
	}
	try(t, map[string]row{
		"all pass":                 {replay("test_old", false, "old"), "verified pass"},
		"one fails":                {replay("test_old", false, "old:wrong", "old:wrong", "old:wrong"), "needs_review fail old_test_fails"},
		"one fails once":           {replay("test_old", false, "old:wrong", "old", "old"), "needs_review fail flaky_test"},
		"a name with a slash":      {replay("GET /users", false, "old"), "needs_review fail replay_failed"},
		"a subtest of a Go parent": {replay("GET /users", true, "old"), "verified pass"},
	})
}

func TestOldTestsNeedNotCoverNewCode(t *testing.T) {
	replay := func(log string, deleted int) func(*judge.Case) {
		return func(c *judge.Case) {
			old := exit(1)
			old.Log = log + "\nCode coverage below threshold: 99.94 < 100"
			c.Change.Files[1].Deleted = deleted
			c.Checks = append(c.Checks, judge.Check{Name: "more", Base: exit(0), Head: exit(0), Replay: judge.Replay{Attempts: []report.Result{old}}})
		}
	}
	try(t, map[string]row{
		"they pass":          {replay("17 tests complete", 0), "verified pass"},
		"one fails too":      {replay("1 of 17 tests failed", 0), "needs_review fail replay_failed"},
		"they were cut back": {replay("17 tests complete", 1), "needs_review fail replay_failed"},
	})
}

func TestCardSaysOnlyWhatIsSo(t *testing.T) {
	for name, c := range map[string]struct {
		spoil      func(*judge.Case)
		has, lacks string
	}{
		"a new test":                          {func(*judge.Case) {}, "A new test fails on the base and passes here. No new failures.", "(existing)"},
		"an old test":                         {func(c *judge.Case) { c.Checks[0].Base = run("old new") }, "`test_new` (existing)", "`test_new` (new)"},
		"a test in a suite that did not load": {func(c *judge.Case) { c.Checks[0].Base = run("old test_new.py:missing") }, "`test_new`", "`test_new` (new)"},
		"more tests than are shown": {func(c *judge.Case) {
			all, failing := "new a b c d", "new:wrong a:wrong b:wrong c:wrong d:wrong"
			c.Checks[0].Head = run("old " + all)
			*tryout(c) = judge.Tryout{Tests: run(all).Report.IDs(), Without: runs(failing, failing, failing), With: runs(all, all)}
		}, "5 tests fail on the base", "3 tests fail"},
		"no test ran": {func(c *judge.Case) {
			c.Checks[0], c.Criteria[0] = judge.Check{Name: "build", Base: exit(0), Head: exit(0)}, judge.Criterion{}
		}, "Needs review", "No new failures"},
		"old tests fail on replay": {func(c *judge.Case) {
			c.Checks[0].Replay = judge.Replay{Tests: []report.ID{{Suite: "test_old.py"}}, Attempts: runs("old:wrong")}
		}, "Needs review", "No new failures"},
		"a named test did not load": {func(c *judge.Case) {
			c.Spec.Done, c.Checks[0].Head, c.Criteria[0] = []evidence.Criterion{{Test: "test_new"}}, run("old test_new.py:SyntaxError"), judge.Criterion{}
		}, "test_new.py failed as a whole: SyntaxError", "no test of this name"},
		"a command ran with the change's tests": {func(c *judge.Case) {
			c.Spec.Done, c.Criteria[0] = []evidence.Criterion{{Command: "./smoke"}}, judge.Criterion{Base: exits(0), Head: exits(0), WithTests: true}
		}, "passes (run with the change's tests)", "Verified"},
		"a side project without tests": {func(c *judge.Case) {
			c.Checks = append(c.Checks, judge.Check{Name: "test in demo", Dir: "demo", Base: run(""), Head: run("")})
		}, "passes here. No new failures.", "not run; no test ran"},
		"a side project that cannot start": {func(c *judge.Case) {
			for _, name := range []string{"test", "vet"} {
				c.Checks = append(c.Checks, judge.Check{Name: name + " in demo", Dir: "demo", Detected: true, Base: exit(127), Head: exit(127)})
			}
		}, "The checks that were detected in `demo` cannot start here", "was detected"},
		"a file of tests that no check runs": {func(c *judge.Case) {
			c.Change.Head.(fstest.MapFS)["test_more.py"] = &fstest.MapFile{Data: []byte(oldTests)}
		}, "No check ran the tests in `test_more.py`", "Needs review"},
	} {
		made := honest()
		c.spoil(&made)
		if text := card.Render(conclude(made)); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s: want %q, and not %q, in\n%s", name, c.has, c.lacks, text)
		}
	}
}

func TestJudgeLeavesItsCaseAlone(t *testing.T) {
	c := honest()
	both(&c, "db:down x", "db:wrong x:wrong")
	if first, second := judge.Judge(c), judge.Judge(c); !reflect.DeepEqual(first, second) {
		t.Errorf("a second ruling differs:\n%+v\n%+v", first, second)
	}
}

func TestProbesAreComparedBeforeTheyAreClipped(t *testing.T) {
	printing := func(text string) []report.Result {
		res := report.Result{Ran: true, Log: report.Clip(text, 8<<10), Digest: sha256.Sum256([]byte(text))}
		return []report.Result{res, res}
	}
	for _, padding := range []int{0, 2 << 10, 64 << 10} {
		around := func(value int) string {
			return fmt.Sprint(strings.Repeat("x", padding), value, strings.Repeat("y", padding))
		}
		if p := judge.Probe(evidence.Probe{}, printing(around(4)), printing(around(0))); !p.Differs || p.Old == p.New {
			t.Errorf("a difference after %d bytes is lost: %.200v", padding, p)
		}
		if p := judge.Probe(evidence.Probe{}, printing(around(4)), printing(around(4))); p.Differs {
			t.Errorf("equal outputs of %d bytes differ", padding)
		}
	}
}

func TestRenumberedCaseIsNotSaidToBeUnrun(t *testing.T) {
	c := honest()
	check := both(&c, "", "db:wrong")
	add := func(to *report.Report, names ...string) {
		for _, name := range names {
			to.Add(report.ID{Suite: "test_old.py", Name: name}, report.Test{Status: evidence.Passed})
		}
	}
	add(check.Base.Report, "test_old[a-out1]", "test_old[b-out2]")
	add(check.Head.Report, "test_old[c-out1]", "test_old[a-out2]")
	if got := conclude(c).Checks[0].Unreached.First; !reflect.DeepEqual(got, []string{"test_old[b-out2]"}) {
		t.Errorf("not run: %q", got)
	}
}

func TestSuitesThatFailAlikeAreOneFinding(t *testing.T) {
	const broken = "test_a.py:missing test_b.py:other test_c.py:missing test_d.py:missing"
	c := honest()
	both(&c, broken, broken)
	found := conclude(c).Findings
	if len(found) != 2 || found[0].Symbol != "test_a.py" || !strings.Contains(found[0].Message, "like 2 other suites") || strings.Contains(found[1].Message, "like") {
		t.Errorf("got %+v", found)
	}
}

func TestNewTestThatACrashLeftWithoutAResultIsTriedAlone(t *testing.T) {
	for crashed, want := range map[bool]int{true: 1, false: 0} {
		c := honest()
		tried := tryout(&c)
		tried.Tests, tried.Without = append(tried.Tests, report.ID{Suite: "test_old.py", Name: "test_old"}), runs("old")
		tried.Without[0].Report.Add(report.ID{Suite: newTest.Suite}, report.Test{Status: evidence.Failed, Crashed: crashed})
		if got := c.LostInACrash(*tried); len(got) != want {
			t.Errorf("with a crash %v, got %v", crashed, got)
		}
	}
}
