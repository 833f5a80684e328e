package judge_test

import (
	"slices"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

// measured turns the honest case into one of a kind that the runs of its new test are to prove.
func measured(kind evidence.Kind, base, head []report.Result) func(*judge.Case) {
	return func(c *judge.Case) {
		c.Spec, c.Criteria, c.Existing = evidence.Spec{Goal: "Mend test_new", Kind: kind}, nil, false
		c.Repeats = c.ToMeasure()
		c.Repeats.Base, c.Repeats.Head = base, head
	}
}

func repeated(passes, failures int) []report.Result {
	return slices.Concat(slices.Repeat(runs("new"), passes), slices.Repeat(runs("new:unlucky"), failures))
}

func timed(milliseconds ...time.Duration) []report.Result {
	all := repeated(len(milliseconds), 0)
	for i, took := range milliseconds {
		all[i].Took = took * time.Millisecond
	}
	return all
}

func TestAMeasurementProvesOnlyWhatLuckCannotExplain(t *testing.T) {
	const proven, unproven = "verified pass", "needs_review pass no_proof"
	slow := timed(900, 1000, 950, 980, 990, 940)
	try(t, map[string]row{
		"a flake is gone":             {measured(evidence.Flaky, repeated(93, 7), repeated(100, 0)), proven},
		"too few failures":            {measured(evidence.Flaky, repeated(98, 2), repeated(100, 0)), unproven},
		"it never failed":             {measured(evidence.Flaky, repeated(100, 0), repeated(100, 0)), unproven},
		"it still fails":              {measured(evidence.Flaky, repeated(50, 50), repeated(99, 1)), "stopped fail"},
		"it did not run on the head":  {measured(evidence.Flaky, repeated(10, 10), append(repeated(19, 0), run("old"))), unproven},
		"a speed-up":                  {measured(evidence.Speed, slow, timed(100, 130, 110, 120, 100, 105)), proven},
		"the times overlap":           {measured(evidence.Speed, slow, timed(100, 130, 110, 920, 100, 105)), unproven},
		"a gain of a few percent":     {measured(evidence.Speed, slow, timed(890, 895, 890, 885, 890, 899)), unproven},
		"too few pairs":               {measured(evidence.Speed, slow[:3], timed(100, 100, 100)), unproven},
		"the base fails its workload": {measured(evidence.Speed, repeated(0, 1), timed(100)), unproven},
		"new tests that change code":  {measured(evidence.Tests, nil, repeated(2, 0)), unproven},
	})
}
