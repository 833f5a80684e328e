package judge

// This file judges the kinds of change that a measurement proves: new tests, a mended flake and a speed-up.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
)

const (
	// maxChance is the highest probability at which luck alone may explain a measurement that counts as proof.
	maxChance = 0.01
	// minPairs is the fewest timed pairs whose ranges lie apart by luck less often than maxChance.
	minPairs = 5
	// minGain is how much of the time a speed-up has to save.
	minGain = 0.1
)

// Repeats are the runs behind a measurement.
type Repeats struct {
	// Check is the place in Case.Checks of the check whose Tests ran. Otherwise Command ran.
	Check   int
	Tests   []report.ID
	Command string

	Base, Head []report.Result
	// Covered is what the tests ran on the base, for a change that adds tests.
	Covered report.Result
}

// ToMeasure chooses what the spec's kind calls for: a workload, or the tests that the task is about.
// It gives nil if there is nothing of the kind.
func (c Case) ToMeasure() *Repeats {
	if i := slices.IndexFunc(c.Spec.Done, func(want evidence.Criterion) bool { return want.Command != "" }); i >= 0 && c.Spec.Kind == evidence.Speed {
		return &Repeats{Command: c.Spec.Done[i].Command}
	}
	choices := []func(Check) []report.ID{c.namedByCriteria, c.namedByGoal, c.changedTests}
	if c.Spec.Kind == evidence.Tests {
		choices = choices[2:]
	}
	for _, choose := range choices {
		for i, check := range c.Checks {
			if tests := choose(check); len(tests) > 0 {
				return &Repeats{Check: i, Tests: tests}
			}
		}
	}
	return nil
}

func (c Case) namedByCriteria(check Check) (ids []report.ID) {
	for _, want := range c.Spec.Done {
		if want.Test != "" {
			ids = append(ids, check.Named(want.Test)...)
		}
	}
	return ids
}

// namedByGoal lists the tests whose names stand in the goal as words of their own.
func (c Case) namedByGoal(check Check) []report.ID {
	spaced := func(text string) string { return " " + strings.Join(word.FindAllString(text, -1), " ") + " " }
	goal := spaced(c.Spec.Goal)
	return slices.DeleteFunc(check.Passing(), func(id report.ID) bool { return id.Name == "" || !strings.Contains(goal, spaced(id.Name)) })
}

// changedTests lists the new tests or, if there are none, the edited ones.
func (c Case) changedTests(check Check) []report.ID {
	if added := check.Candidates(nil); len(added) > 0 || check.Base.Report == nil {
		return added
	}
	return check.Candidates(guard.Affected(c.Change, check.Base.Report))
}

// tally counts the runs in which all that is measured had a result, and gives the first failure.
func (c Case) tally(runs []report.Result) (series evidence.Series, failure *evidence.Failure) {
	r := c.Repeats
	for _, res := range runs {
		var statuses []evidence.Status
		found := evidence.Failure{Check: "repeats", Message: res.Why()}
		if r.Command != "" && res.Ran {
			statuses = append(statuses, outcome(res).Status)
		}
		for _, id := range r.Tests {
			own := c.Checks[r.Check].statuses(id, []report.Result{res})
			statuses = append(statuses, own...)
			if slices.Contains(own, evidence.Failed) {
				found = testFailure("repeats", id, res.Report.Get(id))
			}
		}
		switch {
		case slices.Contains(statuses, evidence.Failed) || res.Ran && res.Cut != "":
			series.Runs++
			series.Failed++
			failure = cmp.Or(failure, &found)
		case len(statuses) > 0 && always(statuses, evidence.Passed):
			series.Runs++
		}
	}
	return series, failure
}

// FlakeSettled reports whether further runs of a flaky test would add nothing, and how often it has failed on the base.
func (c Case) FlakeSettled() (settled bool, failedOnBase int) {
	base, _ := c.tally(c.Repeats.Base)
	head, _ := c.tally(c.Repeats.Head)
	return head.Failed > 0 || base.Runs == 0 || head.Runs == 0 || chance(base, head) < maxChance, base.Failed
}

// chance is the probability that every failure falls on the base, were both sides equally flaky. That is Fisher's exact test.
func chance(base, head evidence.Series) float64 {
	p := 1.0
	for i := range base.Failed {
		p *= float64(base.Runs-i) / float64(base.Runs+head.Runs-i)
	}
	return p
}

// weighMeasurement records the measurement, and notes why it proves nothing if it does not.
func (h *hearing) weighMeasurement() {
	if h.Spec.KindInDoubt {
		h.find(evidence.Find("kind_in_doubt", "the model took this for a task of the kind `%s`, which needs no failing test, "+
			"and the task's words do not settle that: check that nothing else was asked for", h.Spec.Kind))
	}
	if !h.Spec.Kind.Measured() || h.failed() {
		return
	}
	if h.Repeats == nil {
		h.unmeasured = "no single test or command was found to measure"
		return
	}
	m := &evidence.Measurement{}
	for _, id := range h.Repeats.Tests {
		m.Subject.Add(cmp.Or(id.Name, id.Suite))
	}
	if h.Repeats.Command != "" {
		m.Subject.Add(h.Repeats.Command)
	}
	var failure *evidence.Failure
	m.Base, _ = h.tally(h.Repeats.Base)
	m.Head, failure = h.tally(h.Repeats.Head)
	h.ruling.Measurement = m

	switch {
	case failure != nil:
		failure.Message = "does not pass at every attempt: " + failure.Message
		h.fail(*failure)
	case m.Head.Runs < len(h.Repeats.Head):
		h.unmeasured = "some of the repeated runs gave no result"
	case h.Spec.Kind == evidence.Tests:
		h.unmeasured = h.weighNewTests(m)
	case h.Spec.Kind == evidence.Flaky:
		h.unmeasured = weighFlakeRates(m)
	default:
		h.unmeasured = h.weighTimes(m)
	}
	m.Holds = failure == nil && h.unmeasured == ""
}

func (h *hearing) weighNewTests(m *evidence.Measurement) string {
	h.runs.Proving = append(h.runs.Proving, h.Repeats.Tests...)
	for _, f := range h.Change.Code() {
		if !f.TestSide {
			return fmt.Sprintf("the task asks for tests, and `%s` changed too", f.Path)
		}
	}
	before, after := h.Repeats.Covered, h.Checks[h.Repeats.Check].Head
	if len(after.Coverage) == 0 || !before.Ran || before.Cut != "" || before.Stalled || len(before.Unmeasured) > 0 {
		return "the new tests pass, but which lines they run could not be measured"
	}
	for file, lines := range after.Coverage {
		// A file whose comments changed has other line numbers on the base.
		if slices.ContainsFunc(h.Change.Files, func(f evidence.FileChange) bool { return f.Path == file }) {
			continue
		}
		for line, ran := range lines {
			if ran && !before.Coverage[file][line] {
				m.NewLines++
			}
		}
	}
	if m.NewLines == 0 {
		return "the new tests pass, but run no line that the old ones did not: check that they ask what the task wants"
	}
	return ""
}

func weighFlakeRates(m *evidence.Measurement) string {
	switch {
	case m.Base.Failed == 0:
		return fmt.Sprintf("the test never failed in %d runs without the change either: check that the change removes the cause", m.Base.Runs)
	case chance(m.Base, m.Head) >= maxChance:
		return "the test failed too seldom without the change to rule out luck: check that the change removes the cause"
	}
	return ""
}

func (h *hearing) weighTimes(m *evidence.Measurement) string {
	if m.Base.Failed > 0 || m.Base.Runs != m.Head.Runs || m.Head.Runs == 0 {
		return "the workload does not pass without the change, so the two could not be timed against each other"
	}
	for i := range m.Head.Runs {
		m.Base.Seconds = append(m.Base.Seconds, h.Repeats.Base[i].Took.Seconds())
		m.Head.Seconds = append(m.Head.Seconds, h.Repeats.Head[i].Took.Seconds())
	}
	switch {
	case m.Head.Runs < minPairs:
		return "the workload takes too long to be timed often enough"
	case m.Head.Slowest() >= m.Base.Fastest() || m.Head.Median() > (1-minGain)*m.Base.Median():
		return "the timed runs show no clear gain: time it on the input that was slow"
	}
	return ""
}
