package loop

import (
	"context"

	"autonom/loop/config"
	"autonom/loop/internal/prove"
	"autonom/loop/internal/workspace"
)

// A Rehearsal is the equipment of a run that is never started, for trying its steps one at a time.
type Rehearsal struct {
	Workspace *workspace.Workspace
	Prover    *prove.Prover
	Close     func()
}

// Rehearse equips job as Run would, but under the given rules.
func (r *Runner) Rehearse(ctx context.Context, job Job, rules config.Config) (*Rehearsal, error) {
	run := r.start(job)
	run.config = rules
	if err := run.equip(ctx); err != nil {
		return nil, err
	}
	return &Rehearsal{Workspace: run.ws, Prover: run.prover, Close: run.close}, nil
}
