package task

// This file holds the rules for checking a pull request that autonom did not make, and a merge queue's commit.
// Such a task builds nothing and has no branch. Its card is in a check run.

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"autonom/app/internal/command"
	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/spec"
)

// checkKeys is above every issue's number, so that a pull request can have a check beside its task as a bump.
const checkKeys = 1 << 30

// KeyOfCheck gives the key of the task that checks a pull request.
func KeyOfCheck(pull int) int { return checkKeys + pull }

// KeyOfQueue gives the key of the task that checks one commit of a merge queue.
func KeyOfQueue(commit string) int { return keyOfName("queue-" + commit) }

// OnlyChecks reports whether such a task judges somebody else's change.
func (k Kind) OnlyChecks() bool { return k == ForPull || k == ForQueue }

// A Check is the change that a task of the kind ForPull or ForQueue judges.
type Check struct {
	Pull int    `json:"pull"`
	Head string `json:"head"`
	URL  string `json:"url,omitempty"` // the pull request's page
	// Fork is the ID of the repository that the change comes from, if that is another. It is -1 if that is gone.
	Fork int64 `json:"fork,omitempty"`
	// Asked is set once a person has asked by a command, so that later pushes need no label.
	Asked bool `json:"asked,omitempty"`
	// Reviewed is, for a merge queue's commit, the run whose card people have read on the pull request.
	Reviewed string `json:"reviewed,omitempty"`
	// WriteExam has a model write independent tests. KeepExam holds the change to those of an earlier run.
	WriteExam bool `json:"write_exam,omitempty"`
	KeepExam  bool `json:"keep_exam,omitempty"`
}

// CheckOf describes a pull request's change as it is now.
func CheckOf(pull *Pull) Check {
	check := Check{Pull: pull.Number, Head: pull.Head, URL: pull.URL}
	if pull.Fork {
		check.Fork = cmp.Or(pull.HeadRepo, -1)
	}
	return check
}

// A CheckHint is what an event says of a pull request's check.
type CheckHint struct {
	Pull int `json:"pull"`
	// Action is what happened to the pull request.
	Action Action `json:"action"`
	// Asks is set for a comment with the command verify, and Accepts for one with accept.
	Asks    bool `json:"asks,omitempty"`
	Accepts bool `json:"accepts,omitempty"`
	// Head, Base and Branch are a merge queue's commit, its parent, and the branch that it is meant for.
	Head   string `json:"head,omitempty"`
	Base   string `json:"base,omitempty"`
	Branch string `json:"branch,omitempty"`
}

// The actions that matter only to a check.
const (
	// CheckDue is the action of an event that has been addressed to the task of a check.
	CheckDue    Action = "check_due"
	Reopened    Action = "reopened"
	Rerequested Action = "rerequested"
	Enqueued    Action = "checks_requested"
	Dequeued    Action = "destroyed"
)

// ForCheck addresses an event to the task of the check that its hint is about.
func (e Event) ForCheck() *Event {
	e.Action, e.Issue = CheckDue, Issue{Number: KeyOfCheck(e.Check.Pull)}
	if e.Check.Head != "" {
		e.Issue.Number = KeyOfQueue(e.Check.Head)
	}
	return &e
}

// MayStart reports whether a pull request that has never been checked may now need a check.
func (h *CheckHint) MayStart() bool {
	return h.Asks || !slices.Contains([]Action{Commented, Unlabeled, "closed"}, h.Action)
}

// A Wish is what people and the config ask of a pull request's check at one moment.
type Wish struct {
	// Standing is set if the config or the label has every push checked.
	Standing bool
	// By is the person who asks for a run now, whatever has been judged before. Command is set if they typed one.
	By            string
	Command, Exam bool
	// ExamAllowed is set if the config grants the exam to the pull request's author.
	ExamAllowed bool
}

// PlanCheck completes a request for a pull request's check, and reports whether that needs a run.
// A model is paid only at a person's command, or once for an author whom the config names.
func (r *Request) PlanCheck(runs Runs, w Wish) (needed bool) {
	var last Request
	if latest := runs.Latest(); latest != nil {
		last = latest.Request
	}
	r.Check.Asked = w.Command || last.Check.Asked
	same := last.Check.Head == r.Check.Head && last.Base.Name == r.Base.Name && asksAlike(last.Text(), r.Text())
	if w.By == "" && (same || !w.Standing && !r.Check.Asked) {
		return false
	}
	r.Round, r.Requester = runs.NextRound(evidence.ByPush), w.By
	if w.By != "" {
		r.Round.Trigger = evidence.ByCommand
	}
	written := runs.LastExam() != nil
	examined := last.Check.WriteExam || last.Check.KeepExam
	switch {
	case w.Command:
		r.Check.WriteExam = w.Exam || w.ExamAllowed && !written
	case written:
		r.Check.KeepExam = examined
	default:
		r.Check.WriteExam = w.ExamAllowed
	}
	return true
}

// LastExam gives the newest record for which an exam was written, or nil.
func (runs Runs) LastExam() *evidence.Record {
	for _, run := range slices.Backward(runs) {
		if run.Record != nil && len(run.Record.Exam.Files()) > 0 {
			return run.Record
		}
	}
	return nil
}

// asksAlike reports whether two tasks would be judged alike. Bots edit descriptions often.
func asksAlike(a, b string) bool {
	first, second := spec.Read(a), spec.Read(b)
	return first.Title == second.Title && reflect.DeepEqual(first.Spec, second.Spec) && len(first.Questions) == len(second.Questions)
}

var closingWords = lazy.Compile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+/[\w.-]+)?#|gh-|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)

// LinkedIssue gives the number of the first issue of repo that a description says it closes, or 0.
func LinkedIssue(description string, repo Repository) int {
	for _, m := range closingWords.FindAllStringSubmatch(command.Prose(description), -1) {
		if named := m[1] + m[2]; named == "" || strings.EqualFold(named, repo.String()) {
			number, _ := strconv.Atoi(m[3]) // The pattern has checked it.
			return number
		}
	}
	return 0
}

// CheckResult gives the conclusion and the title of the check run that holds a card. Unlike a draft's, it waits for no CI.
func CheckResult(rec *evidence.Record) (conclusion, title string) {
	switch {
	case rec.StopReason == evidence.StopCancelled:
		return "cancelled", "Cancelled"
	case rec.Verdict == evidence.Blocked:
		return "failure", "The gate could not be run"
	case rec.Gate != evidence.GatePass:
		return "failure", "The gate fails"
	case rec.Verdict == evidence.Verified:
		return "success", "Verified"
	}
	return "success", "The gate passes"
}

// AcceptAsOn takes over, for a merge queue's commit, what people accepted or allowed on its pull request.
// They cannot be asked again there, and the code around the finding may have moved.
func AcceptAsOn(pull, queued *evidence.Record) {
	for i, f := range queued.Findings {
		at := slices.IndexFunc(pull.Findings, func(old evidence.Finding) bool {
			alike := old.Kind == f.Kind && old.File == f.File && old.Symbol == f.Symbol && old.Old == f.Old && old.New == f.New
			return alike && (old.AcceptedBy != "" || old.Granted)
		})
		if at >= 0 {
			queued.Findings[i].Granted = pull.Findings[at].Granted
			waive(queued, i, pull.Findings[at].AcceptedBy)
		}
	}
	queued.Conclude()
}

// verify answers that command where no check will: on an issue, or on a draft that a run may still change.
func (v *View) verify(said Said) Effect {
	onIssue := v.Kind() == ForIssue && said.On == v.Issue.Number
	if onIssue || v.PullIsOpen() && said.On == v.Pull.Number && (v.Pull.Draft || v.Pull.Head == v.Task.CardCommit()) {
		return Effect{Reply: onlyPulls}
	}
	return Effect{}
}

// ApplyToCheck carries out a command other than verify on a pull request that has been checked.
func (v *View) ApplyToCheck(said Said) Effect {
	latest := v.Runs.Latest()
	switch said.Verb {
	case command.Stop:
		return v.stop()
	case command.Status:
		if !latest.Closed() {
			return Effect{Reply: checkUnderWay}
		}
		_, title := CheckResult(latest.Record)
		return Effect{Reply: title + ". The check `autonom` holds the card."}
	case command.Accept:
		// Nobody accepts a finding that they cannot have seen.
		if !latest.Closed() || latest.Record.Ended.Truncate(SameMoment).After(said.At) {
			return Effect{Reply: checkUnderWay + " Nothing was accepted: read its card, then reply again."}
		}
		if open := openFindings(latest.Record); len(open) > 0 {
			return pick(open, said.Names)
		}
		return Effect{Reply: "The check has no finding that can be accepted."}
	}
	return Effect{Reply: checkHelp}
}

const (
	checkUnderWay = "The latest commit was still being checked."
	checkHelp     = "autonom only checks this pull request, and changes nothing in it.\n\n| Reply | To |\n|---|---|\n" +
		"| `/autonom verify` | check it again, without any earlier exam |\n" +
		"| `/autonom verify exam` | have a model write independent tests from the task, and hold the change to them |\n" +
		"| `/autonom accept NAME` | accept the findings about a file, a symbol or a kind, or `all`, until that code changes |\n" +
		"| `/autonom stop`, `/autonom status` | cancel the check in progress, or hear how it stands |\n\n" +
		"Only people with write access count."
	onlyPulls = "`/autonom verify` checks a pull request that autonom is not working on. Here, the card says what was proven."
	// NoChecksInJob answers the commands verify and accept in a job of GitHub Actions.
	NoChecksInJob = "In GitHub Actions, autonom checks pull requests only in its second workflow, `verify.yml`. " +
		"Run its job again to have this reply read. Its summary says how to accept a finding."
)
