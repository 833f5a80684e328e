package loop

// This file settles which model each phase of a run asks for.

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"autonom/loop/config"
	"autonom/loop/internal/check"
)

// chooseModel puts the repository's choice in place of the operator's usual model, if the operator allows it.
// A phase for which the operator has named another model keeps that.
func (r *run) chooseModel() error {
	choice := r.config.Model
	callsNoModel := r.job.Round.ProofOnly || r.job.given() && r.job.Bump == nil && !r.job.Exam
	switch {
	case choice == "" || choice == r.opts.Model || r.builder == nil || callsNoModel:
		return nil
	case slices.Contains(r.opts.AllowedModels, choice):
	case r.opts.Local: // The person who pays has not agreed to it.
		r.progress("note: the config's model, %s, is not used; choose it with --model", choice)
		return nil
	default:
		return modelRefused(choice, r.opts.AllowedModels)
	}
	agent := *r.builder
	agent.Models = maps.Clone(agent.Models)
	for phase, model := range agent.Models {
		if model == r.opts.Model {
			agent.Models[phase] = choice
		}
	}
	r.builder = &agent
	return nil
}

func modelRefused(choice string, allowed []string) error {
	next := "Remove `model` from `" + config.Path + "`"
	if len(allowed) > 0 {
		next = "Set `model` in `" + config.Path + "` to one of `" + strings.Join(allowed, "`, `") + "`"
	}
	return &check.Fault{
		What: fmt.Sprintf("The config chooses the model `%s`, which is not allowed here.", choice),
		Next: next + ", or have it added to `AUTONOM_ALLOWED_MODELS` where autonom runs. In the Action, that is `allowed-models`.",
	}
}
