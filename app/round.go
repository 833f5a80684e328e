package app

import (
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
)

// Wishes are what a person asks of a local run, beside its task.
type Wishes = task.Wishes

// LocalUser stands for that person.
const LocalUser = task.LocalUser

// LocalRound gives a local run the round that carries out wishes, by the rules of a draft's commands.
// previous is nil for a task's first run. An error says what is wrong with the wishes.
func LocalRound(previous *evidence.Record, w Wishes) (loop.Round, error) {
	round, err := task.LocalRound(previous, w)
	return loop.Round{Round: round.Round, Grants: round.Grants, Spec: round.Spec, Build: round.Build, Previous: previous}, err
}
