package evidence

import (
	"maps"
	"slices"
)

// A Round is a run's place in the conversation about its task.
type Round struct {
	Number  int     `json:"number,omitempty"` // counts the task's runs from 1
	Trigger Trigger `json:"trigger,omitempty"`
	By      string  `json:"by,omitempty"` // the login of whoever set it off
	// Start is the commit on the task's branch that the run built on. It is empty for a start from the base.
	Start string `json:"start,omitempty"`
	// Merge is set when the run is to resolve conflicts with the base.
	Merge *Merge `json:"merge,omitempty"`
	// ProofOnly is set when Start was only proven again, with no model.
	ProofOnly bool `json:"proof_only,omitempty"`
	// AddExam is set when a person has asked for the exam's files on the branch.
	AddExam        bool    `json:"add_exam,omitempty"`
	EarlierCostUSD float64 `json:"earlier_cost_usd,omitempty"` // of the task's earlier runs

	// Answers are all that the task has had, oldest first.
	Answers []Answer `json:"answers,omitempty"`
	// Requests are the changes that people have asked for, and that no finished run has worked on.
	Requests []Request `json:"requests,omitempty"`
}

// A Trigger is what starts a run.
type Trigger string

// The triggers.
const (
	ByLabel      Trigger = "label"
	ByBump       Trigger = "bump"
	ByAnswer     Trigger = "answer"
	ByCommand    Trigger = "command"
	ByReview     Trigger = "review"
	ByPush       Trigger = "push"
	ByRedCI      Trigger = "red_ci"
	ByRedDefault Trigger = "red_default_branch"
	BySchedule   Trigger = "schedule"
)

// An Answer is a person's decision. It holds in every later run of the task.
type Answer struct {
	// Question is the text of the question that was open. It is empty for words that nobody asked for.
	Question string `json:"question,omitempty"`
	Option   string `json:"option,omitempty"` // the chosen option's text
	Words    string `json:"words,omitempty"`  // the person's own
	By       string `json:"by"`
	// Grants came with the option, and hold as long as it stays chosen.
	Grants []Grant `json:"grants,omitempty"`
}

// A Request is one comment of a review that asks for changes.
type Request struct {
	Thread int64  `json:"thread,omitempty"` // the first comment of its thread; 0 for the review's summary
	By     string `json:"by"`
	File   string `json:"file,omitempty"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`
	// Remarks are the comments that it is about, and Reading tells of those that are missing.
	Remarks []Remark `json:"remarks,omitempty"`
	Reading Reading  `json:"reading,omitzero"`
	// Covers are the IDs of the comments and reviews that it brings.
	Covers []int64 `json:"covers,omitempty"`
}

// NothingChanged is the kind of the finding that says that a person asked for a change, and none was made.
const NothingChanged = "nothing_changed"

// A Grant is a person's permission for one task.
type Grant struct {
	Kind GrantKind `json:"kind"`
	Name string    `json:"name"`
	By   string    `json:"by"`
}

// GrantKind says what a Grant names.
type GrantKind string

// The kinds of grant.
const (
	GrantPath       GrantKind = "path"       // a glob of files that may be changed
	GrantDependency GrantKind = "dependency" // a package that may be added
	GrantTest       GrantKind = "test"       // a test that may be changed or removed
)

// A Lesson is something learnt in an earlier run of a repository. It is a hint, and grants nothing.
type Lesson struct {
	Kind  LessonKind `json:"kind"`
	Issue int        `json:"issue,omitempty"` // the task that taught it
	Goal  string     `json:"goal"`
	// Signature identifies the Failure that was fixed.
	Signature string   `json:"signature,omitempty"`
	Failure   string   `json:"failure,omitempty"`
	Files     []string `json:"files,omitempty"`
	Text      string   `json:"text"`
}

// LessonKind says where a Lesson comes from.
type LessonKind string

// The kinds of lesson.
const (
	Fixed    LessonKind = "fixed"     // a failure went away; Text is the builder's
	SentBack LessonKind = "sent_back" // Text is a reviewer's
	Rejected LessonKind = "closed"    // a draft was closed; Text is a reviewer's
)

// CI is the repository's own CI on a Record's commit.
type CI struct {
	State  CIState `json:"state"`
	Passed int     `json:"passed"`
	Total  int     `json:"total"` // without skipped jobs
	// WasRed is set from when CI was newly red on the branch until the jobs in ToMend pass.
	WasRed bool     `json:"was_red,omitempty"`
	ToMend []string `json:"to_mend,omitempty"`
	// Awaited is set while a job is running, or one that the commit should start has yet to begin.
	Awaited bool `json:"awaited,omitempty"`
	// NewlyRed and RedOnBase name the jobs that fail.
	NewlyRed  []string `json:"newly_red,omitempty"`
	RedOnBase []string `json:"red_on_base,omitempty"`
	// Workflows gives the result of each workflow file. It is read only for a bump that rests on CI.
	Workflows map[string]Status `json:"workflows,omitempty"`
}

// These services count as workflows. Each is the start of the name of its status.
const (
	ReadTheDocs = "docs/readthedocs"
	PreCommitCI = "pre-commit.ci"
)

// CIState sums up the repository's CI.
type CIState string

// The states of CI.
const (
	CIPending        CIState = "pending"
	CIUnread         CIState = "unread" // the App may not look
	CINotRun         CIState = "not_run"
	CIAwaitsApproval CIState = "awaits_approval" // of a person, as for a pull request that a job of GitHub Actions has made
	CIPassed         CIState = "passed"
	CIRedOnBase      CIState = "red_on_base"
	CINewlyRed       CIState = "newly_red"
)

// Red reports whether CI is known to fail where it does not on the base.
func (c *CI) Red() bool { return c != nil && c.State == CINewlyRed }

// Cleared reports whether CI has run to its end, and nothing fails that does not on the base.
func (c *CI) Cleared() bool { return c != nil && (c.State == CIPassed || c.State == CIRedOnBase) }

// Tested reports whether CI is Cleared, and some workflow is known to have passed.
func (c *CI) Tested() bool {
	return c.Cleared() && slices.Contains(slices.Collect(maps.Values(c.Workflows)), Passed)
}

// Ran reports whether a workflow that runs a member of a bump has ended with a status.
func (c *CI) Ran(m Member, status Status) bool {
	return c != nil && slices.ContainsFunc(m.Workflows, func(file string) bool { return c.Workflows[file] == status })
}

// Unconfirmed reports whether CI was red, and has neither passed nor failed since.
func (c *CI) Unconfirmed() bool { return c != nil && c.WasRed && !c.Red() }

// A CIRisk is something in the repository's CI that unread code must not reach.
type CIRisk struct {
	File string `json:"file"`
	// Gives names the secrets, the token or the runner. It is empty if the file is not understood.
	Gives string `json:"gives,omitempty"`
	// Unheld is the event that starts the job, if a commit's marker does not stop that.
	Unheld string `json:"unheld,omitempty"`
}
