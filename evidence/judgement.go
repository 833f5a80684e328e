package evidence

import (
	"fmt"
	"slices"
)

// A Judgement is what the checker found out about one tree, compared with the base.
type Judgement struct {
	Checks []Check `json:"checks"`
	Proofs []Proof `json:"proofs"`
	// MoreProofs counts the further tests that failed once on the base and pass on the head.
	MoreProofs int       `json:"more_proofs,omitempty"`
	Findings   []Finding `json:"findings"`
	// Measurement is set for a Measured kind, if there was something to measure.
	Measurement *Measurement `json:"measurement,omitempty"`
	// ExamResults has an entry for each test of the exam that was tried on this tree.
	ExamResults []ExamResult `json:"exam_results,omitempty"`
	// Failures are the reasons why this tree is not done.
	Failures []Failure `json:"failures,omitempty"`
	// Tools names the toolchains and package managers that the checks ran on.
	Tools []string `json:"tools,omitempty"`
	// Gaps are sentences, written by code, on what was not run, fetched or analysed.
	Gaps   []string `json:"gaps,omitempty"`
	Impact Impact   `json:"impact"`
	// BumpCI is the repository's CI on a bump's own commit, if that moves an action and was read.
	BumpCI *CI `json:"bump_ci,omitempty"`
}

// Status is the result of a test, a check or a criterion.
type Status int

// The zero Status is NotRun, so that a forgotten field never shows green.
const (
	NotRun Status = iota // no proof either way
	Passed
	Failed
	Skipped
)

var statusNames = []string{"not_run", "passed", "failed", "skipped"}

func (s Status) String() string {
	if s < 0 || int(s) >= len(statusNames) {
		s = NotRun
	}
	return statusNames[s]
}

// MarshalText writes the status by name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status by name.
func (s *Status) UnmarshalText(text []byte) error {
	i := slices.Index(statusNames, string(text))
	if i < 0 {
		return fmt.Errorf("unknown status %q", text)
	}
	*s = Status(i)
	return nil
}

// A Check is one of the repository's checks, on the base and on the head.
type Check struct {
	Name    string `json:"name"`
	Command string `json:"command"`
	// Criterion is set for a standing criterion, which Command then describes.
	Criterion *Criterion `json:"criterion,omitempty"`
	Dir       string     `json:"dir,omitempty"` // empty for the repository's root
	Base      Outcome    `json:"base"`
	Head      Outcome    `json:"head"`

	// Replay is the base's own tests on the head's source, as far as the change could affect them.
	Replay *Outcome `json:"replay,omitempty"`

	NewlyFailing   Names `json:"newly_failing,omitzero"`
	AlreadyFailing Names `json:"already_failing,omitzero"` // red on both sides
	Skipped        Names `json:"skipped,omitzero"`         // skipped on the head
	Unreached      Names `json:"unreached,omitzero"`       // ran on the base and has no result on the head
	// Flakes are tests whose result differed between attempts on the same tree.
	Flakes []Flake `json:"flakes,omitempty"`
}

// An Outcome is one run of a check.
type Outcome struct {
	Status Status `json:"status"`
	Exit   int    `json:"exit"`
	// PerTest is set when single tests were read. Otherwise only the exit code is known.
	PerTest bool `json:"per_test"`
	Passed  int  `json:"passed"`
	Failed  int  `json:"failed"`
	Skipped int  `json:"skipped"`
	// Challenged is set when the runner reported the failure of a test that was planted to fail.
	Challenged bool `json:"challenged,omitempty"`
	// Note is a phrase, written by code, such as "timed out after 10m".
	Note string `json:"note,omitempty"`
	// Log is the bounded output of a run that did not pass.
	Log string `json:"log,omitempty"`
}

// Names counts a set of tests and keeps the first few names.
type Names struct {
	Count int      `json:"count"`
	First []string `json:"first"`
}

// Add counts one more name.
func (n *Names) Add(name string) {
	const keep = 20
	n.Count++
	if len(n.First) < keep {
		n.First = append(n.First, name)
	}
}

// A Flake is a test and the result of each attempt at it.
type Flake struct {
	Test     string   `json:"test"`
	OnBase   bool     `json:"on_base,omitempty"` // the attempts ran on the base
	Attempts []Status `json:"attempts"`
}

// A Proof is one criterion, tried on the base and on the head. The default
// criterion has a Proof for each of the first few tests that show it.
type Proof struct {
	Criterion int         `json:"criterion"`        // counts from 1 in Spec.Done
	Test      string      `json:"test,omitempty"`   // the test behind it, if there is one
	New       bool        `json:"new,omitempty"`    // the change adds that test
	Edited    bool        `json:"edited,omitempty"` // it passes on the base as the base has it
	Base      Observation `json:"base"`
	Head      Observation `json:"head"`
	// Weak is set when the test did not fail on the base but could not be compiled or loaded there.
	Weak bool `json:"weak,omitempty"`
	// WithTests is set on a command that ran on the base with the change's tests.
	WithTests bool `json:"with_tests,omitempty"`
	// WithNames is set on a test that ran on the base with the declarations and files that the change adds.
	WithNames bool `json:"with_names,omitempty"`
	// ExitOnly is set on a proof that is a whole check, of which only the exit code is known.
	ExitOnly bool `json:"exit_only,omitempty"`
}

// Turned reports whether the criterion went from false to true.
func (p Proof) Turned() bool { return p.Base.Status == Failed && p.Head.Status == Passed }

// An Observation is a status, with the line of output or the reason behind it.
type Observation struct {
	Status Status `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// GuardCheck is the Check of a Failure that repeats a blocking Finding.
const GuardCheck = "guard"

// ProofCheck is the Check of a Failure that only asks the builder for a test.
const ProofCheck = "proof"

// A Failure is one thing that is wrong with a tree, in the words of the tool that found it.
type Failure struct {
	Check   string `json:"check"` // a check's name, "criterion N", "guard" or "builder"
	Test    string `json:"test,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`          // one line
	Output  string `json:"output,omitempty"` // bounded, word for word
}

// String gives the failure as "file:line - what broke - which check".
func (f Failure) String() string {
	text := f.Message + " - " + f.Check
	switch {
	case f.File != "" && f.Line > 0:
		return fmt.Sprintf("%s:%d - %s", f.File, f.Line, text)
	case f.File != "":
		return f.File + " - " + text
	case f.Test != "":
		return f.Test + " - " + text
	}
	return text
}

// A Finding is something that a guard, a comparison of runs or the second reader noticed about a change.
type Finding struct {
	Kind     string   `json:"kind"`
	Severity Severity `json:"severity"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Symbol   string   `json:"symbol"`
	Message  string   `json:"message"`
	// Old and New are a changed expectation, to be shown side by side.
	Old string `json:"old,omitempty"`
	New string `json:"new,omitempty"`
	// Granted is set when a person's Grant made a note of it.
	Granted bool `json:"granted,omitempty"`
	// NoCode is set when the checks could not judge something, but the change holds only prose and comments.
	NoCode bool `json:"no_code,omitempty"`
	// Benign is set when a finding of a kind that fails the gate is only worth knowing, as one permissive licence for another is.
	Benign bool `json:"benign,omitempty"`
	// AcceptedBy is the person whose reply made a note of it.
	AcceptedBy string `json:"accepted_by,omitempty"`
	// FromModel is set for the second reader's doubts.
	FromModel bool `json:"from_model,omitempty"`
}

// Serious gives the findings that somebody must act on, blocking ones first.
func (j Judgement) Serious() []Finding {
	var blocking, others []Finding
	for _, f := range j.Findings {
		if f.Severity == Block {
			blocking = append(blocking, f)
		} else if f.Severity != Info {
			others = append(others, f)
		}
	}
	return append(blocking, others...)
}

// Severity says who must act on a finding.
type Severity string

// The severities.
const (
	Info   Severity = "info"   // nobody
	Review Severity = "review" // a person
	Block  Severity = "block"  // the builder
)

// Compare puts the graver severity first.
func (s Severity) Compare(other Severity) int {
	order := []Severity{Block, Review, Info}
	return slices.Index(order, s) - slices.Index(order, other)
}
