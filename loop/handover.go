package loop

import (
	"context"
	"errors"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/stop"
)

const (
	// handOverTime bounds the last steps, which go on when the run is cancelled.
	handOverTime = time.Minute
	maxWithheld  = 24 << 10
)

// handOver finishes the record. cause is the error that ended the work, if one did.
func (r *run) handOver(ctx context.Context, cause error) *evidence.Record {
	rec := r.rec
	if cause != nil {
		state := r.state(ctx)
		state.Broken, state.Cycles = true, nil
		rec.StopReason = stop.Decide(state)
		if rec.StopReason == evidence.StopEnvironment {
			rec.Problem = ProblemOf(cause)
		}
	} else if rec.StopReason == evidence.StopRepeated || rec.StopReason == evidence.StopMaxCycles {
		rec.Problem = r.crash
	}
	if rec.StopReason == evidence.StopBudget {
		rec.Problem = r.overspent()
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), handOverTime)
	defer cancel()
	r.settleMerge()
	if err := errors.Join(r.rescue(ctx), r.assess(ctx), r.withhold(ctx), r.keepDoubts(ctx)); err != nil {
		r.progress("handing over: %v", err)
	}
	if r.habits.NameAreas() {
		rec.Style = r.habits.Style(rec.Impact.Files)
	}
	r.nameLeftOut()
	r.notePermits()
	r.weighCI(ctx)
	r.keepWholeDiff(ctx)
	if r.ws != nil {
		rec.Spend, rec.Permission.BlockedHosts = r.ws.Proxy.Spend(), r.ws.Proxy.BlockedHosts()
	}
	r.behind = false
	rec.Ended = time.Now()
	rec.Conclude()
	r.save()
	return r.redacted()
}

// ProblemOf words an error for a person, with the next step.
func ProblemOf(err error) *evidence.Problem {
	if fault, ok := errors.AsType[*check.Fault](err); ok {
		return (*evidence.Problem)(fault)
	}
	if errors.Is(err, git.ErrDiffTooLarge) {
		return &evidence.Problem{What: "It cannot be judged: " + git.ErrDiffTooLarge.Error() + ".", Next: "Split the change, or keep generated files out of git."}
	}
	return &evidence.Problem{What: "A step of the run failed on autonom's side.", Log: err.Error(),
		Next: "Read the log below, check the disk and the sandbox where autonom runs, and try again."}
}

// rescue hands over work that was cut short, unchecked, if there is nothing better. Half a merge is not handed over.
func (r *run) rescue(ctx context.Context) error {
	if r.best != nil || len(r.rec.Cycles) == 0 || r.rec.Round.Merge != nil {
		return nil
	}
	c := r.rec.Cycles[len(r.rec.Cycles)-1]
	if !c.Unfinished || c.Commit == "" || c.Tree == r.origin.tree {
		return nil
	}
	trial, err := r.prover.Glance(ctx, r.rec.Spec, c.Commit)
	if err == nil && !trial.Held {
		trial.Checks = r.rec.Checks // as they ran on the base
		r.show(c.Number, trial)
	}
	return err
}

func (r *run) assess(ctx context.Context) (err error) {
	if r.best != nil && !r.job.GateOnly {
		r.rec.Impact, err = r.prover.Assess(ctx, r.best)
	}
	return err
}

// withhold shows the change that a run was not permitted to make.
func (r *run) withhold(ctx context.Context) error {
	if r.held == nil {
		return nil
	}
	r.rec.Findings = slices.Concat(r.held.Findings, r.rec.Findings)
	diff, err := r.job.Repo.Patch(ctx, r.origin.commit, r.held.Commit, maxDiff)
	r.rec.Permission.Withheld = report.Clip(r.redactor.String(diff), maxWithheld)
	return err
}
