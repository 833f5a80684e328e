package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// An Exam is tests that were written from the task and the base, by a call that never saw the change.
// It is frozen with the spec, and later runs of the task keep it.
type Exam struct {
	// Papers has an entry for each call of the examiner that came to its end. There are at most two.
	Papers []Paper `json:"papers,omitempty"`
	// Tests are those that were admitted, on the commit Base.
	Tests []ExamTest `json:"tests,omitempty"`
	Base  string     `json:"base,omitempty"`
	// Dropped are the tests that were not admitted.
	Dropped []DroppedTest `json:"dropped,omitempty"`
	// Trouble says why the last call gave no paper, if it did not.
	Trouble string `json:"trouble,omitempty"`
	// Unreadable is set if none was asked for, because no check reports single tests.
	Unreadable bool `json:"unreadable,omitempty"`
	// Required is set if a change needs review unless the exam tests what it is to do.
	Required bool `json:"required,omitempty"`
	// AddedPapers counts the papers that a person has had put on the task's branch, where a builder can read them.
	AddedPapers int `json:"added_papers,omitempty"`
}

// A Paper is what one call of the examiner wrote.
type Paper struct {
	// Files maps the paths of new test files to their text.
	Files map[string]string `json:"files,omitempty"`
	// Claims are what its report says of the tests.
	Claims []ExamClaim `json:"claims,omitempty"`
	// Refused names the files that it edited, or added outside the tests. They take no part.
	Refused []string `json:"refused,omitempty"`
}

// An ExamKind says what a test of the exam is for.
type ExamKind string

// The kinds of test in an exam.
const (
	ChangeTest ExamKind = "change" // asks for what the task asks, and fails on the base
	KeepTest   ExamKind = "keep"   // holds what the task leaves alone, and passes on the base
)

// An ExamClaim is the examiner's word on one test.
type ExamClaim struct {
	Name string   `json:"name"`
	Kind ExamKind `json:"kind,omitempty"`
	// Because is the task's own words that justify the test. Words that the task does not have are left out.
	Because string `json:"because,omitempty"`
}

// An ExamTest is a test that was admitted.
type ExamTest struct {
	// ExamClaim has its name as the runner reports it. An empty name stands for a whole file.
	ExamClaim
	// Number counts from 1 through all papers. It is the only name that a builder is told.
	Number int    `json:"number"`
	Paper  int    `json:"paper"` // its place in Exam.Papers
	Check  string `json:"check"`
	Suite  string `json:"suite"`
	// NeedsNames is set if it cannot be loaded on the base, for want of a name that the task gives.
	NeedsNames bool `json:"needs_names,omitempty"`
	// Shown is set once a builder has seen it fail, after which it is no longer blind.
	Shown bool `json:"shown,omitempty"`
	// SetAsideBy is the person who ruled that it misreads the task.
	SetAsideBy string `json:"set_aside_by,omitempty"`
}

// A DroppedTest is one that code did not admit.
type DroppedTest struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// An ExamResult is how one ExamTest went with the change. It is NotRun if it could not be built or loaded there.
type ExamResult struct {
	Number int `json:"number"`
	Observation
	// Line is the line of the exam at which it failed.
	Line string `json:"line,omitempty"`
}

// A Dispute is a builder's claim that a test of the exam misreads the task.
type Dispute struct {
	Test    int    `json:"test"`
	Reading string `json:"reading"`
	Input   string `json:"input,omitempty"`
}

// ExamCheck is the Check of a Failure of the exam. Its Test is the test's Label.
const ExamCheck = "exam"

// Label names the test by its number.
func (t ExamTest) Label() string { return fmt.Sprintf("independent test %d", t.Number) }

// Title is the test's name, or that of the file that it stands for.
func (t ExamTest) Title() string { return cmp.Or(t.Name, t.Suite) }

// ExamResult gives a test's result with the change, and whether it was tried.
func (j Judgement) ExamResult(test ExamTest) (ExamResult, bool) {
	i := slices.IndexFunc(j.ExamResults, func(r ExamResult) bool { return r.Number == test.Number })
	if i < 0 {
		return ExamResult{}, false
	}
	return j.ExamResults[i], true
}

// SetAsideOption is the answer by which a person sets the test aside.
func (t ExamTest) SetAsideOption() string {
	return fmt.Sprintf("The builder is right: set %s aside.", t.Label())
}

// Counted lists the tests that nobody has set aside. A nil Exam has none.
func (e *Exam) Counted() []ExamTest {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(e.Tests), func(t ExamTest) bool { return t.SetAsideBy != "" })
}

// HasChangeTest reports whether a counted test asks for the change, and whether such a test is still blind.
func (e *Exam) HasChangeTest() (counted, blind bool) {
	for _, t := range e.Counted() {
		counted = counted || t.Kind == ChangeTest
		blind = blind || t.Kind == ChangeTest && !t.Shown
	}
	return counted, blind
}

// Clone gives a copy that can be added to and marked. The copy of nil is empty.
func (e *Exam) Clone() *Exam {
	if e == nil {
		return &Exam{}
	}
	clone := *e
	clone.Papers, clone.Tests, clone.Dropped = slices.Clone(e.Papers), slices.Clone(e.Tests), slices.Clone(e.Dropped)
	return &clone
}

// Files gives the files of all papers. Where two have the same path, the later paper's stands.
func (e *Exam) Files() map[string]string {
	files := map[string]string{}
	for _, paper := range e.Clone().Papers {
		maps.Copy(files, paper.Files)
	}
	return files
}

// PassesExam reports whether the exam is proof: every test passes, and a blind one asks for the change.
// A refactor asks for none.
func (r *Record) PassesExam() bool {
	counted := r.Exam.Counted()
	failing := slices.ContainsFunc(r.ExamResults, func(res ExamResult) bool { return res.Status != Passed })
	_, blind := r.Exam.HasChangeTest()
	return len(counted) > 0 && len(r.ExamResults) == len(counted) && !failing && (blind || r.Spec.Kind.KeepsBehaviour())
}
