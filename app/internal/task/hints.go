package task

// This file holds the replies to words that are meant for autonom, but are no command. Each names the command to use.

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/card"
)

// maxHints bounds the mentions that get a reply between two runs, in case another program answers each reply with one.
const maxHints = 5

const (
	// MentionHint answers words to @autonom that are neither a question nor a command.
	MentionHint = "autonom has done nothing, since a mention may be mere talk. To ask for a change, start a line with `/autonom` and your own words. " +
		"A question gets an answer, and `/autonom help` lists the commands."
	// ReadyHint answers a review that requests changes to a pull request that is no longer a draft.
	ReadyHint = "This pull request is marked ready, so autonom does not change it unasked. To have it work on this review, reply `/autonom continue`."
)

// AnswerHint says how to give the decision that the card waits for. It is empty if the card waits for none.
func (v *View) AnswerHint() string {
	const notTaken = "If that is your decision, autonom has not taken it: it acts only on a command. "
	shown, open := v.Runs.LastCard(), v.Unanswered()
	switch {
	case !v.Runs.Latest().Closed() || len(v.Task.Waiting) > 0:
		return ""
	case len(open) > 0:
		return notTaken + "Reply " + answerForm(shown.Questions) + " to choose, or `/autonom` and your own words."
	case shown.StopReason == evidence.StopPermission && card.Wanted(shown) != "":
		return notTaken + "To permit the change, reply " + card.Code("/autonom allow "+card.Wanted(shown)) + "."
	}
	return ""
}

// answerForm is an answer to the questions as a person would type it, in Markdown.
func answerForm(questions []evidence.Question) string {
	if len(questions) == 1 {
		return "`/autonom A`"
	}
	var choices []string
	for i := range questions {
		choices = append(choices, string(rune('1'+i))+"A")
	}
	return "`/autonom " + strings.Join(choices, " ") + "`"
}

// TakeHint reports whether the mention with this key may have a reply, and notes that it has had one.
func (v *View) TakeHint(key string) bool {
	run := v.Runs.Latest().ID + "/"
	hints := slices.DeleteFunc(v.Task.Hints, func(hint string) bool { return !strings.HasPrefix(hint, run) })
	if !slices.Contains(hints, run+key) && len(hints) < maxHints {
		hints = append(hints, run+key)
	}
	v.Task.Hints = hints
	return slices.Contains(hints, run+key)
}
