package task

// This file gives a local run the round that the same commands would give a draft.

import (
	"errors"
	"strings"

	"autonom/app/internal/command"
	"autonom/evidence"
)

// LocalUser stands for the person who types a local command.
const LocalUser = "the local user"

// Wishes are what a person asks of a local run.
type Wishes struct {
	// Answer is options, words of one's own, or both.
	Answer string
	// Allow are names, each with or without its kind and a colon before it.
	Allow  []string
	Update bool
}

// asFlags rewords a reply for a terminal.
var asFlags = strings.NewReplacer("Reply in the form `/autonom ", "Give it in the form `--answer ", "reply `/autonom` and", "give --answer")

// LocalRound gives the round that carries out wishes after a local run. previous is nil for a task's first.
func LocalRound(previous *evidence.Record, w Wishes) (Round, error) {
	allow := Said{By: LocalUser}
	for _, name := range w.Allow {
		allow.Grants = append(allow.Grants, command.ReadGrant(name))
	}
	if previous == nil {
		grants, refusal := grantsOf(allow, &evidence.Record{})
		return Round{Grants: grants}, errorOf(refusal)
	}
	grants, refusal := grantsOf(allow, previous)
	if refusal != "" {
		return Round{}, errorOf(refusal)
	}
	order := Order{Trigger: evidence.ByCommand, By: LocalUser, Grants: grants, Update: w.Update && w.Answer == "" && len(grants) == 0}
	if err := order.bindLocal(w, previous.Questions); err != nil {
		return Round{}, err
	}
	last := &Run{State: Closed, Record: previous}
	last.Round.Round, last.Round.Grants = previous.Round, previous.Permission.Grants
	// What a later run was asked for, and did not finish, is still wanted.
	last.Round.Build = previous.Round.Start != "" && !previous.Round.ProofOnly && !finished(previous)
	round := fold([]Order{order}, Runs{last})
	round.Update = w.Update
	round.Number = max(previous.Round.Number, 1) + 1
	round.EarlierCostUSD += previous.Round.EarlierCostUSD
	return round, nil
}

func (o *Order) bindLocal(w Wishes, questions []evidence.Question) error {
	onlyGoesOn := !w.Update && len(w.Allow) == 0
	switch {
	case w.Answer == "" && onlyGoesOn && len(questions) > 0:
		return errors.New("a question is open: answer it with --answer, and an option or your own words")
	case w.Answer == "":
		return nil
	case len(questions) == 0 && len(strings.Fields(w.Answer)) == 1:
		return errors.New("no question is open: to ask for a change, give --answer a sentence")
	}
	drops, refusal := o.bind(command.ReadAnswer(w.Answer), questions)
	if drops {
		return errors.New("that option drops the task, so there is nothing to run")
	}
	return errorOf(refusal)
}

func errorOf(refusal string) error {
	if refusal == "" {
		return nil
	}
	return errors.New(asFlags.Replace(refusal))
}
