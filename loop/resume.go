package loop

import (
	"context"
	"slices"
	"time"

	"autonom/evidence"
)

// A Resume is what an interrupted run had saved, so that no finished call is paid for again.
// Its commits must be in the mirror.
type Resume struct {
	Record *evidence.Record
	Calls  []Call
	// Worked is how much of its time the run had used.
	Worked time.Duration
}

// resumeCycles takes over the cycles that were judged, and with them the stop rules' state.
// Of those, only the checkpoints that the run still needs are judged again.
func (r *run) resumeCycles(ctx context.Context) error {
	if r.job.Resume == nil {
		return nil
	}
	cycles := slices.DeleteFunc(slices.Clone(r.job.Resume.Record.Cycles), func(c evidence.Cycle) bool { return c.Unfinished })
	if len(cycles) == 0 {
		r.behind = false
		return nil
	}
	// The last one is gone through again from its saved call, for all that the next prompt draws from it.
	cycles = cycles[:len(cycles)-1]
	r.progress("resuming at cycle %d", len(cycles)+1)
	kept, best := 0, 0
	for _, c := range cycles {
		switch {
		case c.Held || len(c.Regressed) > 0 || c.Unchanged || c.Commit == "":
		case c.Tree == r.origin.tree || c.Tree == r.baseTree:
			kept = 0
		default:
			kept = c.Number
			if best != r.job.Resume.Record.Kept {
				best = c.Number
			}
		}
	}
	r.rec.Cycles = cycles
	for _, number := range slices.Compact([]int{best, kept}) {
		if number == 0 {
			continue
		}
		trial, err := r.prover.Judge(ctx, r.rec.Spec, cycles[number-1].Commit, r.first)
		if err != nil {
			return err
		}
		if number == best {
			r.show(number, trial)
		}
		if number == kept {
			r.keep(trial)
		}
	}
	defer func() { r.behind = false }()
	return r.cycle(ctx)
}
