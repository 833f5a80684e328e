package loop

import (
	"context"
	"sync"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/convention"
	"autonom/loop/internal/prompt"
	"autonom/loop/internal/prove"
	"autonom/loop/internal/stop"
	"autonom/loop/internal/workspace"
)

// A run is the state of one Job.
type run struct {
	*Runner
	*journal
	job      Job
	builder  *builder.Builder // the Runner's, with this repository's choice of model
	config   config.Config
	task     spec.Task
	facts    prompt.Facts
	habits   convention.Habits
	origin   checkpoint // what the builder's commits sit on: the base, a bump, or the task's branch
	baseTree string
	gaps     []string // known from the policy alone

	ws       *workspace.Workspace
	prover   *prove.Prover
	examiner *examiner // nil unless one is at work
	// examiners counts those that are at work or clearing up.
	examiners sync.WaitGroup

	first *prove.Trial // the origin's, if that holds a change
	kept  *prove.Trial // the checkpoint that the next cycle builds on
	best  *prove.Trial // the checkpoint to hand over
	held  *prove.Trial // the last cycle's, if it was held back

	crash *evidence.Problem // the last cycle's, if the builder failed and changed nothing
}

type checkpoint struct{ commit, tree string }

// Run carries out a job. Whatever goes wrong, it returns a finished, redacted
// record. Its Commit is one commit on top of the base, or empty if no change was kept.
// For an existing change or a task's branch it is that commit, or one on top of it.
func (r *Runner) Run(ctx context.Context, job Job) *evidence.Record {
	run := r.start(job)
	if job.SaveOutputs != nil {
		run.transcript = new(transcript)
	}
	defer r.data().CountRun(ctx, r.storage())
	defer run.saveOutputs()
	defer run.close()
	return run.handOver(ctx, run.work(ctx))
}

// work is the loop. It returns an error only if something could not be found out.
func (r *run) work(ctx context.Context) error {
	if err := r.readPolicy(ctx); err != nil {
		return err
	}
	if r.job.Inquiry != nil {
		return r.reply(ctx)
	}
	ctx, cancel := context.WithDeadline(ctx, r.deadline())
	defer r.joinExaminer(ctx) //nolint:errcheck // it ends with ctx
	defer cancel()

	// Any step may end the run, by giving it a stop reason.
	steps := []func(context.Context) error{r.readTask, r.preflight}
	if r.job.given() {
		steps = append(steps, r.applyBump, r.verify)
	} else {
		steps = append(steps, r.scope, r.openExam)
	}
	steps = append(steps, r.takeUp, r.resumeCycles) // what earlier runs, and an interrupted attempt, have left
	for _, step := range steps {
		if r.rec.StopReason != "" {
			break
		}
		if err := step(ctx); err != nil {
			return err
		}
		r.save()
	}

	for r.rec.StopReason == "" {
		r.rec.StopReason = stop.Decide(r.state(ctx))
		if r.rec.StopReason != "" {
			break
		}
		if err := r.cycle(ctx); err != nil {
			return err
		}
		r.save()
	}

	if err := r.catchUp(ctx); err != nil {
		return err
	}
	// A paper that is being paid for is kept for the task's next run.
	if r.rec.StopReason != evidence.StopCancelled {
		_ = r.joinExaminer(ctx) // the run has its stop reason already
	}
	r.keepQuestions()
	r.readAgain(ctx)
	return nil
}

// state is what the stop rules see.
func (r *run) state(ctx context.Context) stop.State {
	return stop.State{
		Limits: r.rec.Limits, StopOnRegression: r.config.StopOnRegression, StartTree: r.origin.tree, Cycles: r.rec.Cycles,
		KeptDone:    r.kept != nil && len(r.kept.Failures) == 0,
		Elapsed:     time.Since(r.rec.Started),
		OutOfBudget: r.ws != nil && r.ws.Proxy.Exhausted(),
		Cancelled:   ctx.Err() != nil && time.Now().Before(r.deadline()),
	}
}

func (r *run) deadline() time.Time {
	return r.rec.Started.Add(time.Duration(r.rec.Limits.Seconds) * time.Second)
}
