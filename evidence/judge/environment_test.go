package judge_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

func TestExitCodeProvesWhatTheNewTestsTurn(t *testing.T) {
	byExit := func(base int, log string) func(*judge.Case) {
		return func(c *judge.Case) {
			without := exit(2)
			without.Log = log
			c.Checks = []judge.Check{{Name: "test", Command: "make test", Base: exit(base), Head: exit(0)}}
			c.Criteria = []judge.Criterion{{Exit: "make test", Base: []report.Result{without, without, without}, Head: exits(0, 0, 0)}}
		}
	}
	try(t, map[string]row{
		"an assertion fails":         {byExit(0, "a_test.c:5: main: Assertion `add(1, 2) == 3' failed."), "verified pass"},
		"the tests do not link":      {byExit(0, "undefined reference to `plus'"), "needs_review pass weak_proof"},
		"it was red without any too": {byExit(2, "Assertion failed"), "needs_review pass weak_proof"},
	})
}

func TestNewTestsThatDoNotCompileProveOnlyAFeature(t *testing.T) {
	uncompiled := func(kind evidence.Kind) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Spec.Kind = kind
			tryout(c).Without = []report.Result{{Ran: true, Exit: 101, Log: "error[E0425]: cannot find function `plus`"}}
		}
	}
	try(t, map[string]row{
		"a feature": {uncompiled(evidence.Feature), "verified pass"},
		"a fix":     {uncompiled(evidence.Fix), "needs_review pass weak_proof"},
	})
}

func TestASuiteThatIsRefusedForItsTypesProvesOnlyAFixOfTypes(t *testing.T) {
	refused := func(message string, onlyTypes bool) func(*judge.Case) {
		return func(c *judge.Case) {
			c.OnlyTypes = func() bool { return onlyTypes }
			tryout(c).Without = runs("test_new.py:" + message)
		}
	}
	try(t, map[string]row{
		"only types change":       {refused("TS2345", true), "verified pass"},
		"the program changes":     {refused("TS2345", false), "needs_review pass weak_proof"},
		"it lacks something else": {refused("missing", true), "needs_review pass weak_proof"},
	})
}

func TestAModuleThatIsLeftOutMustStayAsItIs(t *testing.T) {
	edits := func(file string) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Lacking = []string{"till"}
			c.Change.Head.(fstest.MapFS)[file] = &fstest.MapFile{Data: []byte("class Till {}")}
			c.Change.Files = append(c.Change.Files, evidence.FileChange{Path: file, NewMode: "100644", Line: 1})
		}
	}
	try(t, map[string]row{
		"its code":     {edits("till/Till.java"), "needs_review fail module_not_built"},
		"its document": {edits("till/README.md"), "verified pass"},
		"its namesake": {edits("tiller/Till.java"), "verified pass"},
	})
}

func TestEnvironmentIsNotBlamedOnTheRepository(t *testing.T) {
	guessed := func(name, dir string) func(*judge.Case) {
		return func(c *judge.Case) {
			c.Checks = append(c.Checks, judge.Check{Name: name, Command: "tool", Dir: dir, Detected: true, Base: exit(127), Head: exit(127)})
		}
	}
	stopsWith := func(log string) func(*judge.Case) {
		return func(c *judge.Case) {
			res := run("other")
			res.Exit, res.Log = 1, log
			c.Checks = append(c.Checks, judge.Check{Name: "more", Base: res, Head: res})
		}
	}
	guessStopsWith := func(log string) func(*judge.Case) {
		return func(c *judge.Case) {
			stopsWith(log)(c)
			c.Checks[1].Detected = true
		}
	}
	const thin = "ERROR: Coverage for lines (99.6%) does not meet global threshold (100%)"
	lacksCoverage := func(whole bool, baseExit int) func(*judge.Case) {
		return func(c *judge.Case) {
			base, head := run("other"), run("other")
			base.Exit, base.Log, base.Whole = baseExit, thin, whole
			head.Exit, head.Log, head.Whole = 1, thin, whole
			c.Checks = append(c.Checks, judge.Check{Name: "more", Base: base, Head: head})
		}
	}
	builds := func(onBase, onHead string) func(*judge.Case) {
		return func(c *judge.Case) {
			base, head := exit(1), exit(1)
			base.Log, head.Log = onBase, onHead
			c.Checks = append(c.Checks, judge.Check{Name: "build", Command: "go build ./...", Detected: true, Base: base, Head: head})
		}
	}
	const noMain = "\nfunction main is undeclared in the main package\n"
	try(t, map[string]row{
		"a program never had a main function": {builds("# a"+noMain, "# a"+noMain), "verified pass"},
		"another loses it":                    {builds("# a"+noMain, "# a"+noMain+"# b"+noMain), "needs_review fail check_red_on_base"},
		"a guessed linter cannot start":       {guessed("lint", ""), "verified pass"},
		"nor tests that the change leaves be": {guessed("test in web", "web"), "verified pass"},
		"nor tests that it may reach":         {guessed("test 2", ""), "needs_review fail check_red_on_base"},
		"the network is missing":              {stopsWith("getaddrinfo ENOTFOUND example.com"), "needs_review pass check_red_on_base"},
		"a guess lacks a browser":             {guessStopsWith("No binary for ChromeHeadless browser"), "verified pass"},
		"a guess lacks the network":           {guessStopsWith("getaddrinfo ENOTFOUND example.com"), "needs_review pass check_red_on_base"},
		"a browser is missing":                {stopsWith("No binary for ChromeHeadless browser"), "needs_review pass check_red_on_base"},
		"coverage was short already":          {lacksCoverage(true, 1), "verified pass"},
		"and a later step never ran":          {lacksCoverage(false, 1), "needs_review fail check_red_on_base"},
		"the change makes it short":           {lacksCoverage(true, 0), "stopped fail"},
		"something else is wrong":             {stopsWith("1 failed"), "needs_review fail check_red_on_base"},
		"the change mends the lockfile":       {func(c *judge.Case) { c.BaseFault = "stale" }, "needs_review pass base_not_installed"},
		"and may be why a test fails": {func(c *judge.Case) {
			c.BaseFault = "stale"
			c.Checks = append(c.Checks, judge.Check{Name: "more", Base: run("other:fails"), Head: run("other:fails")})
		}, "needs_review fail base_not_installed"},
		"a person left a generated file stale": {func(c *judge.Case) { c.Stale = []string{"gen.py"} }, "needs_review fail stale_generated_file"},
		"a builder did":                        {func(c *judge.Case) { c.Stale, c.Existing = []string{"gen.py"}, false }, "stopped fail"},
		"a file bypasses LFS": {func(c *judge.Case) {
			head := c.Change.Head.(fstest.MapFS)
			head[".gitattributes"] = &fstest.MapFile{Data: []byte("*.py filter=lfs\ntest_* -filter")}
		}, "needs_review fail lfs_bypassed"},
	})
	c := honest()
	guessed("lint", "")(&c)
	if row := conclude(c).Checks[1]; row.Base.Status != 0 || row.Head.Status != 0 {
		t.Errorf("the card would show %+v", row)
	}
}

func TestAFileOfAssertionsFailsInTheWordsOfTheFirst(t *testing.T) {
	c := honest()
	for _, res := range tryout(&c).Without {
		*res.Report = report.Report{}
		res.Report.Add(newTest, report.Test{Status: evidence.Failed, Group: true, Message: "stdio: inherit"})
		res.Report.Add(report.ID{Suite: newTest.Suite, Name: newTest.Name + " > adds"}, report.Test{Status: evidence.Failed, Message: "2 is not 3"})
	}
	if got := conclude(c).Proofs[0].Base.Detail; got != "2 is not 3" {
		t.Errorf("the card would show %q", got)
	}
}

func TestABaseThatBrokeOffIsAGap(t *testing.T) {
	c := honest()
	c.Checks[0].Base.Exit = 1
	if gaps := judge.Judge(c).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0], "may be incomplete") {
		t.Errorf("got the gaps %q", gaps)
	}
}

func TestOnlyTheTestThatHungIsSaidToTimeOut(t *testing.T) {
	for hung, want := range map[bool]string{true: "timed out", false: "wrong"} {
		c, without := honest(), run("")
		without.Cut = "timed out"
		without.Report.Add(newTest, report.Test{Status: evidence.Failed, Message: "wrong", Crashed: hung})
		tryout(&c).Without = []report.Result{without}
		if got := judge.Judge(c).Proofs[0].Base.Detail; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
