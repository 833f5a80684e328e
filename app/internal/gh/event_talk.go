package gh

// This file finds the comments that hold no command, and may be meant for autonom all the same.

import (
	"autonom/app/internal/command"
	"autonom/evidence/card"
)

// mayBeOverheard reports whether a person's comment is somewhere that a task may have its card.
func (p *payload) mayBeOverheard() bool {
	if isBot(p.Sender) || command.Words(p.Comment.Body) == "" {
		return false
	}
	if p.Issue.IsPullRequest() {
		return isBot(p.Issue.User) || card.In(p.Issue.GetBody())
	}
	return len(p.Issue.Labels) > 0
}

// speaks reports whether a person has written anything in a review or in one of its threads.
func (p *payload) speaks(text string) bool { return !isBot(p.Sender) && command.Words(text) != "" }
