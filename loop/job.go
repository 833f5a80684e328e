package loop

import (
	"crypto/rand"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/forge"
	"autonom/loop/git"
	"autonom/loop/internal/prompt"
)

// A Job is one run to be made.
type Job struct {
	ID   string      // safe as a file name; made up if empty
	Repo *git.Mirror // from Runner.Mirror
	// Base is where the work starts, and where the policy comes from.
	Base evidence.Revision
	// Head, if set, is the commit of an existing change to judge. No builder takes part, unless it is a Bump.
	Head string
	// GateOnly asks of an existing change only whether anything is wrong. It is quicker, and seldom proves the change.
	GateOnly bool
	// Hurried is for someone who waits. Only the tests that the change adds or may affect are tried as its proof.
	Hurried bool
	// Exam has the builder write an exam for the change at Head. StoredExam holds the change to an earlier run's, with no model.
	Exam       bool
	StoredExam *evidence.Exam
	// Policy, if set, is the commit whose config applies in place of the base's.
	Policy string
	// Defaults apply wherever that config says nothing.
	Defaults config.Defaults
	// Bump, if set, lets the builder probe and repair the bump at Head.
	Bump *Bump
	// Forge, if set, tells of dependencies' notes and advisories, of actions, and of the CI at Head.
	Forge forge.Forge

	// Round places the run in its task's conversation.
	Round Round
	// Inquiry, if set, is a question to reply to. The run then builds and judges nothing.
	Inquiry *Inquiry
	// Lessons are the repository's, newest first.
	Lessons []evidence.Lesson
	// Optional marks a task that may turn out to need nothing. Its record is then Idle.
	Optional bool

	Branch string // only recorded: the caller publishes
	Task   string // Markdown
	// Discussion is what people have said around the task. Source tells the card of it.
	Discussion evidence.Discussion
	Source     evidence.Source
	Author     git.Author

	MaxCycles     int     // 0 leaves it to the config
	SpentTodayUSD float64 // by this repository's other runs
	// Overspent, if set, is asked before each model call whether a budget that runs share is used up, and says which.
	Overspent func(config.Config) *evidence.Problem

	// Resume, if set, takes up a run that was interrupted, and SaveCall gets what that needs beside the record.
	Resume   *Resume
	SaveCall func(Call) error

	// Progress, if set, gets a redacted line for each step.
	Progress func(line string)
	// Save, if set, gets a redacted copy of the record after each step and each model call.
	Save func(*evidence.Record) error
	// SaveOutputs, if set, gets the run's progress, each cycle's diff, and what the builder and the checks print, a step at a time.
	SaveOutputs func([]Output) error
}

// A Bump is a dependency update to work on. The record's Commit is then the
// bump's own commit, or one commit of repairs on top of it.
type Bump struct {
	// Title and Body are those of its pull request, if it has one. They are hints, never the truth.
	Title, Body string
	// Name and Version, if the job has no Head, are a bump to apply to the base first.
	Name, Version string
}

// given reports whether the job starts from a change, and not from a task.
func (j Job) given() bool { return j.Head != "" || j.Bump != nil }

// reading says what the builder is told of the task and its discussion. A run that only proves keeps what the last one said.
func (j Job) reading(task spec.Task) evidence.Reading {
	if j.Round.ProofOnly && j.Round.Previous != nil {
		return j.Round.Previous.Source.Reading
	}
	reading := j.Source.Reading
	if (!j.given() || j.Exam) && len(task.Text) > prompt.MaxTask {
		reading.Omit("part", "in the middle of the task, for length")
	}
	return reading
}

// NewID makes up a Job.ID. IDs sort by the time at which they were made.
func NewID() string {
	return time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:6])
}
