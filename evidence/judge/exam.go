package judge

// This file holds a change to the exam. The exam can only lower a verdict.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
)

// A Sitting is the attempts of one paper's tests, under one check, on the head's product.
type Sitting struct {
	Paper int
	Check string
	// Attempts after the first rerun what failed in it.
	Attempts []report.Result
}

// Failed lists the tests that ran and failed in the first attempt.
func (s Sitting) Failed(exam *evidence.Exam) (ids []report.ID) {
	for _, test := range exam.Counted() {
		if test.Paper != s.Paper || test.Check != s.Check {
			continue
		}
		for _, id := range idsOf(test, s.Attempts[0].Report) {
			if s.Attempts[0].Report.Get(id).Status == evidence.Failed {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

// idsOf finds an exam's test in a report. One that never loaded on the base is known only by the examiner's name for it.
func idsOf(test evidence.ExamTest, r *report.Report) []report.ID {
	own := report.ID{Suite: test.Suite, Name: test.Name}
	if test.Name != "" && r.Get(own).Status != evidence.NotRun {
		return []report.ID{own}
	}
	return slices.DeleteFunc(slices.Clone(r.IDs()), func(id report.ID) bool {
		return !test.NeedsNames || id.Suite != test.Suite || id.Name == "" || test.Name != "" && !isCalled(id, test.Name)
	})
}

func (h *hearing) weighExam() {
	for _, test := range h.Exam.Counted() {
		i := slices.IndexFunc(h.Sittings, func(s Sitting) bool { return s.Paper == test.Paper && s.Check == test.Check })
		if i >= 0 {
			h.ruling.ExamResults = append(h.ruling.ExamResults, h.mark(test, h.Sittings[i]))
		}
	}
	counted, blind := h.Exam.HasChangeTest()
	switch {
	case h.failed():
	case len(h.ruling.ExamResults) < len(h.Exam.Counted()):
		h.find(evidence.Find("exam_not_run", "the check that runs some independent tests did not run for this change"))
	case h.Spec.Kind.KeepsBehaviour():
	case counted && !blind:
		h.find(evidence.Find("exam_not_blind", "the builder has seen every independent test of the change fail, so it may have written for them"))
	case !counted && (h.Exam.Required || h.Exam.Trouble != ""):
		h.find(evidence.Find("no_exam", "no independent test asks for this change, so only its own tests speak for it"))
	}
}

// mark judges one test of the exam.
func (h *hearing) mark(test evidence.ExamTest, s Sitting) evidence.ExamResult {
	c := h.Checks[slices.IndexFunc(h.Checks, func(c Check) bool { return c.Name == s.Check })]
	first := h.challenge(c, s.Attempts[0])
	result := evidence.ExamResult{Number: test.Number}
	ids := idsOf(test, first.Report)
	i := slices.IndexFunc(ids, func(id report.ID) bool { return !always(c.statuses(id, s.Attempts[:1]), evidence.Passed) })
	switch {
	case len(ids) == 0:
		suite := first.Report.Get(report.ID{Suite: test.Suite})
		result.Detail = cmp.Or(suite.Message, first.Cut, "no check ran it")
		// The change was to bring the names that this test needs.
		if test.NeedsNames && lacksNameFrom(suite.Message, h.Asked) {
			result.Status = evidence.Failed
			h.failExam(test, result)
		} else {
			h.find(evidence.Find("exam_not_run", "independent tests cannot be built or loaded beside the change: %s", result.Detail))
		}
	case i < 0:
		result.Status = evidence.Passed
	case slices.Contains(c.statuses(ids[i], s.Attempts), evidence.Passed):
		result.Detail = "it is flaky"
		h.find(evidence.Find("flaky_test", "is an independent test that both failed and passed with the change").About(ids[i].Name))
	case first.Report.Get(ids[i]).Status != evidence.Failed:
		result.Detail = "it was skipped"
		h.find(evidence.Find("exam_not_run", "an independent test is skipped with the change").About(ids[i].Name))
	default:
		failure := firstFailingStep(first.Report, ids[i])
		result.Observation = evidence.Observation{Status: evidence.Failed, Detail: cmp.Or(failure.Message, first.Cut, "it fails")}
		result.Line = lineOf(h.Exam.Papers[test.Paper].Files[failure.File], failure.Line)
		h.failExam(test, result)
	}
	return result
}

// failExam words a failure as a requirement. It names no file, line or test, since a builder will read it.
func (h *hearing) failExam(test evidence.ExamTest, result evidence.ExamResult) {
	message := result.Detail
	switch {
	case test.Kind == evidence.KeepTest:
		message = "behaviour that the task leaves alone has changed: " + message
	case test.Because != "":
		message = fmt.Sprintf("the task says “%s”, but: %s", test.Because, message)
	}
	h.fail(evidence.Failure{Check: evidence.ExamCheck, Test: test.Label(), Message: message})
}

func firstFailingStep(r *report.Report, id report.ID) report.Test {
	for _, step := range r.With(evidence.Failed) {
		if r.Get(id).Group && isStep(r, step, id) {
			return r.Get(step)
		}
	}
	return r.Get(id)
}

func lineOf(text string, number int) string {
	lines := strings.Split(text, "\n")
	if number < 1 || number > len(lines) {
		return ""
	}
	return report.Clip(strings.TrimSpace(lines[number-1]), 1<<10)
}

// Disputes turns a builder's disputes into questions for a person. Only a test that it was shown to fail can be disputed.
func Disputes(exam *evidence.Exam, failures []evidence.Failure, disputes []evidence.Dispute) (questions []evidence.Question) {
	for _, test := range exam.Counted() {
		d := slices.IndexFunc(disputes, func(d evidence.Dispute) bool { return d.Test == test.Number })
		f := slices.IndexFunc(failures, func(f evidence.Failure) bool { return f.Check == evidence.ExamCheck && f.Test == test.Label() })
		if d < 0 || f < 0 {
			continue
		}
		text := fmt.Sprintf("Which reading of the task is right? By %s, %s. By the builder: %s", test.Label(), failures[f].Message, disputes[d].Reading)
		if input := disputes[d].Input; input != "" {
			text += " They differ on: " + input
		}
		questions = append(questions, evidence.Question{
			Text: text, Options: []string{fmt.Sprintf("The test is right: make %s pass.", test.Label()), test.SetAsideOption()},
			Confirm: 2, FromModel: true,
		})
	}
	return questions
}
