package task

// This file decides what a command does to a task.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/guard"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

// An Effect is what a command needs done at once. Whatever needs a run is left as an Order instead.
type Effect struct {
	Reply     string
	CancelRun bool
	DropTask  bool
	ReleaseCI bool
	Accept    []evidence.Finding
}

// A Said is a command of someone who may give it.
type Said struct {
	command.Command
	By string
	At time.Time // by GitHub's clock
	On int       // the number of the issue or pull request
}

// afterClosing are the commands that a closed pull request still takes.
var afterClosing = []command.Verb{command.Retry, command.Stop, command.Status, command.Help}

// Apply carries out a command, as far as that only changes the task.
func (v *View) Apply(said Said, now time.Time) Effect {
	onClosedPull := said.On != v.Issue.Number && !v.PullIsOpen()
	if onClosedPull && !slices.Contains(afterClosing, said.Verb) {
		return Effect{Reply: closedDraft}
	}
	order := Order{Trigger: evidence.ByCommand, By: said.By, At: said.At}
	var refusal string
	switch said.Verb {
	case command.Help:
		return Effect{Reply: help}
	case command.Merge:
		return Effect{Reply: neverMerges}
	case command.Verify:
		return v.verify(said)
	case command.Mistyped:
		return Effect{Reply: mistyped(said.Meant)}
	case command.Status:
		return Effect{Reply: v.status()}
	case command.Stop:
		return v.stop()
	case command.CI:
		return v.releaseCI()
	case command.Accept:
		return v.accept(said.Names)
	case command.Continue:
		order.Continue, order.Cycles = true, said.Cycles
	case command.Retry:
		order.Retry = true
	case command.Update:
		order.Update = true
	case command.AddExam:
		order.AddExam = true
		if !v.PullIsOpen() || len(v.Runs.LastCard().Exam.Counted()) == 0 {
			refusal = noExam
		}
	case command.Allow:
		order.Grants, refusal = grantsOf(said, v.Runs.LastCard())
	case command.Answer:
		var drops bool
		drops, refusal = order.bind(said.Command, v.questionsFor(said.Command))
		if drops {
			return Effect{CancelRun: v.stop().CancelRun, DropTask: true}
		}
	}
	if refusal != "" {
		return Effect{Reply: refusal}
	}
	return Effect{Reply: v.enqueue(order, now)}
}

func (v *View) stop() Effect {
	latest, waiting := v.Runs.Latest(), len(v.Task.Waiting)
	v.Task.Waiting = nil
	switch {
	case latest.Active():
		return Effect{CancelRun: true}
	case waiting > 0 || latest.Cancelled:
		return Effect{}
	}
	return Effect{Reply: nothingRuns}
}

// releaseCI never waits for a run, whose code the person would not have seen.
func (v *View) releaseCI() Effect {
	shown := v.Runs.OnDraft()
	switch {
	case !v.PullIsOpen() || shown == nil:
		return Effect{Reply: ciNotHeld}
	case shown.Record.Permission.ReleasedBy != "":
		return Effect{}
	case !shown.Record.Permission.HeldCI:
		return Effect{Reply: ciNotHeld}
	case !v.Runs.Latest().Closed():
		return Effect{Reply: BranchIsChanging}
	}
	return Effect{ReleaseCI: true}
}

// questionsFor gives the questions that an answer is about.
// Words that come after the answer are a request of their own, unless they only repeat it.
func (v *View) questionsFor(answer command.Command) []evidence.Question {
	repeats := slices.ContainsFunc(v.answers(), func(a evidence.Answer) bool { return a.Question != "" && a.Words == answer.Words })
	if len(answer.Choices) > 0 || repeats {
		return v.Runs.LastCard().Questions
	}
	return v.Unanswered()
}

// bind puts an answer to the questions on the card into the order. It reports whether
// the answer drops the task, or else what to reply if it cannot be used.
func (o *Order) bind(answer command.Command, questions []evidence.Question) (drops bool, reply string) {
	written := spec.Read(answer.Words)
	o.Spec = written.Spec
	if o.Spec == nil && written.HasBlock && len(written.Questions) > 0 {
		return false, card.Text(written.Questions[0].Text)
	}
	if len(questions) > 0 {
		o.Trigger = evidence.ByAnswer
	}
	words := report.Clip(answer.Words, MaxWords)
	if len(answer.Choices) == 0 {
		return false, o.bindWords(words, questions)
	}
	o.Confirms = words == ""
	for i, choice := range answer.Choices {
		if choice.Question == 0 && len(answer.Choices) == len(questions) {
			choice.Question = i + 1
		}
		if choice.Question == 0 || choice.Question > len(questions) {
			return false, noSuchOption(questions)
		}
		q := questions[choice.Question-1]
		twice := slices.ContainsFunc(o.Answers, func(a evidence.Answer) bool { return a.Question == q.Text })
		if twice || choice.Option > len(q.Options) {
			return false, noSuchOption(questions)
		}
		drops = drops || choice.Option == q.Drop && words == ""
		o.Confirms = o.Confirms && choice.Option == q.Confirm
		o.Answers = append(o.Answers, q.Choose(choice.Option, o.By))
	}
	o.Answers[len(o.Answers)-1].Words = words
	o.Confirms = o.Confirms && len(o.Answers) == len(questions)
	return drops, ""
}

func (o *Order) bindWords(words string, questions []evidence.Question) (reply string) {
	for _, q := range questions {
		o.Answers = append(o.Answers, evidence.Answer{Question: q.Text, Words: words, By: o.By})
	}
	if len(questions) > 0 {
		return ""
	}
	if len(strings.Fields(words)) == 1 {
		return mistyped("")
	}
	o.Answers = []evidence.Answer{{Words: words, By: o.By}}
	return ""
}

// grantsOf gives each name after allow its kind, unless that was spelled out.
func grantsOf(said Said, shown *evidence.Record) (grants []evidence.Grant, reply string) {
	for _, g := range said.Grants {
		g.By, g.Kind = said.By, cmp.Or(g.Kind, grantKind(g.Name, shown.Findings))
		if g.Kind == evidence.GrantPath {
			glob, err := spec.ParseGlob(g.Name)
			if err != nil {
				return nil, card.Text(fmt.Sprintf("Nothing was allowed: a path must be %v.", err))
			}
			g.Name = glob
		}
		grants = append(grants, g)
	}
	return grants, ""
}

var (
	testName   = lazy.Compile(`^(Test|Example|Fuzz)[A-Z_0-9]|^test_\w+$|::| `)
	moduleName = lazy.Compile(`^@|^[a-z0-9-]+(\.[a-z0-9-]+)+/[^*]*$|^[\w-]+$`)
)

// grantKind is the kind that the card's findings suggest for a name, or else its shape.
func grantKind(name string, findings []evidence.Finding) evidence.GrantKind {
	for _, f := range findings {
		wanted, ok := guard.GrantFor(f)
		namesTest := wanted.Kind == evidence.GrantTest && guard.NamesTest(name, wanted.Name)
		if ok && (wanted.Name == name || namesTest) {
			return wanted.Kind
		}
	}
	switch {
	case testName.MatchString(name):
		return evidence.GrantTest
	case moduleName.MatchString(name):
		return evidence.GrantDependency
	}
	return evidence.GrantPath
}
