package task

// This file holds the short replies to commands. No line of one starts with a command.

import (
	"fmt"
	"strings"

	"autonom/app/internal/command"
	"autonom/evidence"
	"autonom/evidence/card"
)

const (
	help = "| Reply | To |\n|---|---|\n" +
		"| `/autonom A`, `/autonom 1A 2B` | answer the questions on the card |\n" +
		"| `/autonom` and your own words | answer, or ask for a change |\n" +
		"| `/autonom address the review comments`, `/autonom fix this` | work on all open threads, or on the one that you reply in |\n" +
		"| `/autonom` and a question | have a model explain; nothing changes |\n" +
		"| `/autonom add exam` | add the independent tests to the draft |\n" +
		"| `/autonom continue [N]` | go on, for N more cycles |\n" +
		"| `/autonom stop` | cancel the run in progress |\n" +
		"| `/autonom retry` | start over |\n" +
		"| `/autonom update` | merge the base in, resolve any conflicts, and prove again |\n" +
		"| `/autonom allow NAME` | permit a path, a new dependency or a change to a test, for this task |\n" +
		"| `/autonom accept NAME` | accept the findings about a file, a symbol or a kind, or `all`, until that code changes |\n" +
		"| `/autonom ci` | let held CI run on this commit |\n" +
		"| `/autonom status` | hear what is going on |\n\n" +
		"A review that requests changes starts a run too. Only people with write access count."

	neverMerges       = "autonom never merges, approves or marks ready. To accept the change, do that yourself. To bring the base into this branch, reply `/autonom update`."
	nothingRuns       = "Nothing is running, so there is nothing to stop."
	nothingToContinue = "The criteria are met, so there is nothing to continue. To ask for more, reply `/autonom` and your own words."
	answerFirst       = "A question is open. Answer it as HANDOFF on the card says, and the work goes on."
	alreadyOver       = "This task has ended, so nothing was started."
	noDraft           = "There is no open draft to update. For a new one, reply `/autonom retry`."
	noExam            = "There is no open draft with independent tests to add."
	closedDraft       = "This pull request is closed, so nothing was started. Reopen it and ask again, or reply `/autonom retry` for a new one."
	nothingToAccept   = "The draft's card has no finding that can be accepted. To accept the change itself, mark the pull request ready and merge it. To ask for a change, say so in a sentence."
	ciNotHeld         = "autonom is not holding CI here."
)

// The replies that depend on what GitHub says.
const (
	NotAWriter       = "autonom takes commands only from people with write access to this repository, so it has done nothing."
	LeftOpen         = "autonom will do no more here. Close this to drop the task."
	BranchIsChanging = "The branch is changing, so CI was not released. Read the next card, then reply `/autonom ci` again."
)

var (
	repeated = fmt.Sprintf("A run has just done that, so no other was started. Say what should be different with `/autonom` and your own words, "+
		"or ask again after %.0f minutes.", repeatWindow.Minutes())
	tooManyRuns    = fmt.Sprintf("This task has had %d runs in 24 hours, which is the limit. Ask again later.", maxDailyRuns)
	tooManyWaiting = fmt.Sprintf("%d instructions are waiting for the next run, which is the limit. Give this one again after it.", maxWaiting)
)

// LabelDenied answers a label from someone who may not start a run.
func LabelDenied(label string) string {
	return "autonom has not started: only someone with write access to this repository can start a run. " +
		"Such a person can read the issue, remove the label " + card.Code(label) + " and apply it again."
}

// LabelOutdated answers a label that was found late, on an issue that has changed since.
func LabelOutdated(label string) string {
	return "autonom has not started: GitHub did not deliver the label in time, and the issue has changed since. " +
		"To approve it as it is now, remove the label " + card.Code(label) + " and apply it again."
}

// NoTask answers a command where there is no task.
func NoTask(label string) string {
	return "autonom has no task here. To start one, apply the label " + card.Code(label) + " to an issue. To have a pull request checked, reply `/autonom verify` on it."
}

func mistyped(meant command.Verb) string {
	hint := ""
	switch meant {
	case "":
	case command.Continue:
		hint = fmt.Sprintf(" Did you mean `/autonom continue`? It may be followed by a number of cycles, from 1 to %d.", command.MaxCycles)
	case command.Allow:
		hint = " Did you mean `/autonom allow`, with a path, a dependency or a test after it?"
	default:
		hint = " Did you mean `/autonom " + string(meant) + "`?"
	}
	return "autonom does not know that command, and has done nothing." + hint + " `/autonom help` lists them all."
}

func noSuchOption(questions []evidence.Question) string {
	if len(questions) == 0 {
		return "No question is open. To ask for a change, reply `/autonom` and your own words."
	}
	var ranges, example []string
	for i, q := range questions {
		ranges = append(ranges, fmt.Sprintf("Q%d takes A to %c", i+1, 'A'+max(len(q.Options), 1)-1))
		example = append(example, fmt.Sprintf("%dA", i+1))
	}
	return "That answer fits no option: " + strings.Join(ranges, ", and ") + ". Reply in the form `/autonom " + strings.Join(example, " ") + "`."
}

// UpToDate answers an update that has nothing to merge.
func UpToDate(base string) string {
	return "This branch already holds all of " + card.Code(base) + ", so there is nothing to merge."
}

// Conflicting answers an update of a bump's draft whose merge fails.
func Conflicting(base string, files []string) string {
	const shown = 5
	var names []string
	for _, file := range files[:min(len(files), shown)] {
		names = append(names, card.Code(file))
	}
	if more := len(files) - shown; more > 0 {
		names = append(names, fmt.Sprint(more, " more"))
	}
	return card.Code(base) + " conflicts with this branch in " + strings.Join(names, ", ") + ", so nothing was changed. " +
		"Merge it by hand and push, and autonom proves the result. Or have the bump rebased, then reply `/autonom retry`."
}

func (v *View) status() string {
	latest := v.Runs.Latest()
	var text string
	switch rec := latest.Record; {
	case latest.State == Queued:
		text = fmt.Sprintf("Run %d is waiting for its turn.", latest.Number)
	case latest.State == Running && rec != nil && len(rec.Cycles) > 0:
		text = fmt.Sprintf("Run %d is in cycle %d of at most %d.", latest.Number, len(rec.Cycles), rec.Limits.Cycles)
	case latest.State == Running:
		text = fmt.Sprintf("Run %d is preparing its first cycle. %s", latest.Number, card.Progress(latest.Shown()))
	case latest.State == Finished:
		text = fmt.Sprintf("Run %d has ended, and its card is on its way.", latest.Number)
	default:
		_, verdict := card.Summary(rec)
		text = fmt.Sprintf("Nothing is running. Run %d: %s", latest.Number, verdict)
	}
	if n := len(v.Task.Waiting); n > 0 {
		text += fmt.Sprintf(" Waiting for the next run: %d.", n)
	}
	return text + fmt.Sprintf(" This task has cost $%.2f.", v.Runs.CostUSD()+v.Inquiries.CostUSD())
}
