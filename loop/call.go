package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/memory"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/check"
	"autonom/loop/internal/prompt"
)

var errNoBuilder = &check.Fault{What: "No builder is set up.", Next: "Give autonom a model key, or choose a builder with `--builder` or `--builder-cmd`."}

// A Call is what one call of the builder left. Job.SaveCall gets its text redacted.
type Call struct {
	Phase   string `json:"phase"`
	Cycle   int    `json:"cycle,omitempty"`
	Report  string `json:"report,omitempty"`
	Trouble string `json:"trouble,omitempty"`
	Log     string `json:"log,omitempty"`
	// Said is the last message of an agent that was asked a question.
	Said string `json:"said,omitempty"`
	// Commit and Tree hold its edits, in a phase whose edits count.
	Commit string `json:"commit,omitempty"`
	Tree   string `json:"tree,omitempty"`
	// Paper is what an examiner wrote.
	Paper *evidence.Paper `json:"paper,omitempty"`
	// LeftOut names the new files that Commit lacks.
	LeftOut    []evidence.Finding  `json:"left_out,omitempty"`
	Formatting evidence.Formatting `json:"formatting,omitzero"`
}

// call runs the builder on a fresh checkout of commit, unless that was done before an interruption.
// Edits are committed even if the call is cut short. Every checkpoint sits directly
// on the origin, so the commit that is judged is the one handed over.
func (r *run) call(ctx context.Context, commit string, task builder.Task) (c Call, err error) {
	r.rec.Builder = r.builder.Name
	if task.Phase == builder.Scope || task.Phase == builder.Build {
		r.recall()
	}
	if saved, ok := r.savedCall(task); ok {
		return saved, nil
	}
	r.caughtUp() // what is spent now must be saved
	if task.Prompt, err = prompt.Render(string(task.Phase), r.facts, r.redactor); err != nil {
		return c, err
	}
	if err := r.prover.Lab.Lend(ctx, commit); err != nil {
		return c, err
	}
	task.Registries = r.config.NewDependencies || slices.ContainsFunc(r.job.Round.Grants, func(g evidence.Grant) bool { return g.Kind == evidence.GrantDependency })
	task.Timeout = time.Until(r.deadline()) + time.Minute // ctx ends first
	if task.Phase != builder.Review {
		task.Files = r.facts.Discussion.Files()
	}
	r.saveOutputs()
	r.enter(evidence.Phase(task.Phase))
	live, stopWatching := r.watchBuilder(task.Phase)
	task.Live = live
	res, err := r.builder.Call(ctx, r.ws, task, r.progress)
	stopWatching()
	r.rec.Phase = evidence.Checking
	r.transcript.built(task.Phase, res)
	err = cmp.Or(err, ctx.Err())
	c = Call{Phase: string(task.Phase), Cycle: task.Cycle, Report: string(res.Report), Trouble: res.Trouble, Log: res.Log}
	if task.Phase == builder.Answer {
		c.Said = r.redactor.String(res.Said)
	}
	if res.Started && (task.Phase == builder.Build || task.Phase == builder.Probe) {
		err = cmp.Or(err, r.commit(ctx, commit, &c))
	}
	if err == nil {
		r.saveCall(c)
	}
	return c, err
}

// savedCall finds what a call left before an interruption.
func (r *run) savedCall(task builder.Task) (Call, bool) {
	if r.job.Resume == nil {
		return Call{}, false
	}
	i := slices.IndexFunc(r.job.Resume.Calls, func(c Call) bool { return c.Phase == string(task.Phase) && c.Cycle == task.Cycle })
	if i < 0 {
		return Call{}, false
	}
	return r.job.Resume.Calls[i], true
}

// saveCall may be called from any goroutine.
func (r *run) saveCall(c Call) {
	if r.job.SaveCall == nil {
		return
	}
	r.storing.Lock()
	err := r.job.SaveCall(r.redactedCall(c))
	r.storing.Unlock()
	if err != nil {
		r.progress("the builder's work could not be saved: %v", err)
	}
}

func (r *run) redactedCall(c Call) Call {
	c.Report, c.Log = r.redactor.String(c.Report), r.redactor.String(c.Log)
	c.LeftOut = slices.Clone(c.LeftOut)
	for i, f := range c.LeftOut {
		c.LeftOut[i].File = r.redactor.String(f.File)
	}
	return c
}

// recall picks the lessons for the next prompt, and notes them for the card.
func (r *run) recall() {
	if r.config.Forget {
		return
	}
	now := memory.Situation{Title: r.task.Title, Task: r.task.Text, Spec: r.rec.Spec, Changed: r.rec.Impact.Files, Failures: r.facts.Failures}
	if n := len(r.facts.Cycles); n > 0 {
		now.Failures = slices.Concat(now.Failures, r.facts.Cycles[n-1].Failures) // it may have been rolled back
	}
	r.facts.Hints = memory.Match(r.job.Lessons, now)
	for _, hint := range r.facts.Hints {
		if !slices.ContainsFunc(r.rec.Hints, func(l evidence.Lesson) bool { return l.Text == hint.Text && l.Signature == hint.Signature }) {
			r.rec.Hints = append(r.rec.Hints, hint)
		}
	}
}
