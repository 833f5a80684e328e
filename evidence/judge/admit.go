package judge

// This file decides which tests of an examiner's paper count.

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// maxExamTests bounds the tests of an exam. Further ones are dropped.
const maxExamTests = 200

// An Admission is a paper's attempts on the base, under one check.
type Admission struct {
	Check string
	// Declared lists the tests that its files are known to hold, or their suites.
	Declared []report.ID
	// Known is the check's report without the paper.
	Known    *report.Report
	Attempts []report.Result
}

// Admit adds to the exam those tests of one of its papers that do on the base what their kind requires, at every attempt.
// asked is the requester's text, with the names that the spec fixes.
func Admit(exam *evidence.Exam, paper int, spec evidence.Spec, asked string, runs []Admission) {
	claims := exam.Papers[paper].Claims
	described := map[string]bool{}
	var seen []report.ID
	for _, run := range runs {
		for _, id := range run.tests(claims) {
			if slices.Contains(seen, id) {
				continue // another check has run it
			}
			seen = append(seen, id)
			claim := claimAbout(claims, id)
			described[claim.Name] = true
			test := evidence.ExamTest{ExamClaim: claim, Number: lastNumber(exam) + 1, Paper: paper, Check: run.Check, Suite: id.Suite}
			test.Name = id.Name
			if why := run.objection(&test, spec, asked); why != "" {
				exam.Dropped = append(exam.Dropped, evidence.DroppedTest{Name: id.String(), Why: why})
			} else {
				exam.Tests = append(exam.Tests, test)
			}
		}
	}
	for _, claim := range claims {
		if !described[claim.Name] {
			exam.Dropped = append(exam.Dropped, evidence.DroppedTest{Name: claim.Name, Why: "no check ran it"})
		}
	}
}

func lastNumber(exam *evidence.Exam) (last int) {
	for _, test := range exam.Tests {
		last = max(last, test.Number)
	}
	return last
}

// Tests lists what the first attempt got to of the paper.
func (a Admission) Tests() []report.ID { return a.tests(nil) }

// tests lists the paper's tests. A test stands for its steps. Of a suite that did not load, the
// names come from its source or from the claims, or else the suite stands for all that it holds.
func (a Admission) tests(claims []evidence.ExamClaim) (ids []report.ID) {
	if len(a.Attempts) == 0 {
		return nil
	}
	ran := a.Attempts[0].Report
	for _, id := range ran.IDs() {
		if id.Name != "" && a.Known.Get(id).Status == evidence.NotRun && !isAnyStep(ran, id) {
			ids = append(ids, id)
		}
	}
	unmatched := slices.DeleteFunc(slices.Clone(claims), func(c evidence.ExamClaim) bool {
		return slices.ContainsFunc(ids, func(id report.ID) bool { return isCalled(id, c.Name) })
	})
	unloaded := slices.DeleteFunc(slices.Clone(a.Declared), func(id report.ID) bool {
		return ran.Get(report.ID{Suite: id.Suite}).Status != evidence.Failed || slices.Contains(ids, id)
	})
	for _, id := range unloaded {
		if id.Name != "" || len(unmatched) == 0 || len(unloaded) > 1 {
			ids = append(ids, id)
			continue
		}
		for _, claim := range unmatched {
			ids = append(ids, report.ID{Suite: id.Suite, Name: claim.Name})
		}
	}
	return ids
}

func isAnyStep(r *report.Report, id report.ID) bool {
	for _, separator := range []string{"/", " > "} {
		for name := id.Name; strings.Contains(name, separator); {
			name = name[:strings.LastIndex(name, separator)]
			if isStep(r, id, report.ID{Suite: id.Suite, Name: name}) {
				return true
			}
		}
	}
	return false
}

// isCalled reports whether a person or a model could mean the test by name. Parameters in brackets may be left out.
func isCalled(id report.ID, name string) bool {
	plain, _, _ := strings.Cut(id.Name, "[")
	for _, own := range []string{id.Name, plain, strings.ReplaceAll(id.Name, " > ", " ")} {
		for _, separator := range []string{"\x00", ".", "::", " > "} {
			if strings.HasSuffix("\x00"+own, separator+name) || own != "" && strings.HasSuffix(name, separator+own) {
				return true
			}
		}
	}
	return false
}

func claimAbout(claims []evidence.ExamClaim, id report.ID) evidence.ExamClaim {
	i := slices.IndexFunc(claims, func(c evidence.ExamClaim) bool { return c.Name == id.Name })
	if i < 0 {
		i = slices.IndexFunc(claims, func(c evidence.ExamClaim) bool { return isCalled(id, c.Name) })
	}
	if i < 0 {
		return evidence.ExamClaim{}
	}
	return claims[i]
}

// objection says why a test cannot be admitted, or is empty. It gives a test that has no kind the one that fits.
func (a Admission) objection(test *evidence.ExamTest, spec evidence.Spec, asked string) string {
	id := report.ID{Suite: test.Suite, Name: test.Name}
	onBase := Check{}.statuses(id, a.Attempts)
	suite := a.Attempts[0].Report.Get(report.ID{Suite: id.Suite})
	unloaded := suite.Status == evidence.Failed && (id.Name == "" || onBase[0] == evidence.NotRun)
	found := evidence.ChangeTest
	switch {
	case test.Number > maxExamTests:
		return "the exam has too many tests"
	case unloaded && !lacksNameFrom(suite.Message, asked):
		return "it does not load on the base: " + suite.Message
	case unloaded:
		test.NeedsNames = true
	case always(onBase, evidence.Passed):
		found = evidence.KeepTest
	case always(onBase, evidence.Skipped) || always(onBase, evidence.NotRun):
		return "it did not run on the base"
	case !always(onBase, evidence.Failed):
		return "it is flaky on the base"
	}
	test.Kind = cmp.Or(test.Kind, found)
	switch {
	case test.Kind == evidence.ChangeTest && found == evidence.KeepTest:
		return "it should fail on the base, and passes"
	case test.Kind == evidence.KeepTest && found == evidence.ChangeTest:
		return "it should pass on the base, and does not"
	case test.Kind == evidence.ChangeTest && spec.Kind.KeepsBehaviour():
		return "it fails on the base, and the task changes no behaviour"
	}
	return ""
}

var (
	missingInGo = lazy.Compile(`undefined|unknown field|too many arguments|not enough arguments|assignment mismatch|cannot use|is not in std|no required module`)
	identifier  = lazy.Compile(`[\pL_$][\w$]+`)
	// plainWords stand in such messages whatever name is missing.
	plainWords = strings.Fields("undefined unknown field too many arguments not enough in call to of has no or method type struct literal value is does " +
		"provide an export named the requested module cannot find import name from imported package error use as argument variable variables but returns values")
)

// lacksNameFrom reports whether a suite failed to load for want of a name that the text gives.
func lacksNameFrom(message, text string) bool {
	if !missingInGo.MatchString(message) && !missingName.MatchString(message) {
		return false
	}
	given := identifier.FindAllString(text, -1)
	return slices.ContainsFunc(identifier.FindAllString(message, -1), func(word string) bool {
		return slices.Contains(given, word) && !slices.Contains(plainWords, strings.ToLower(word))
	})
}
