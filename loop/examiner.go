package loop

// This file has the exam written, in a place that holds nothing of any change.

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/evidence/spec"
	"autonom/loop/git"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/eco"
	"autonom/loop/internal/lab"
	"autonom/loop/internal/leftover"
	"autonom/loop/internal/prompt"
	"autonom/loop/internal/prove"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

// An examiner writes and admits one paper, beside the rest of the run. It has its own mirror with the base
// alone, and its own worktree and build cache. Its files never enter the run's mirror, which builders can read.
type examiner struct {
	run    *run // of which it reads only what never changes
	spec   evidence.Spec
	prompt string
	prover *prove.Prover
	ws     *workspace.Workspace
	stop   context.CancelFunc
	done   chan struct{}

	// These may be read once done is closed.
	exam   *evidence.Exam
	output builder.Result
	err    error
}

// startExaminer begins the exam's next paper.
func (r *run) startExaminer(ctx context.Context) error {
	exam := r.rec.Exam.Clone()
	// It is told nothing that a builder wrote or that its work led to, such as a failure, a review or a lesson.
	facts := prompt.Facts{
		Task: r.facts.Task, Spec: r.rec.Spec, Config: r.config, Guide: r.facts.Guide, Checks: r.facts.Checks, RedOnBase: r.facts.RedOnBase,
		Round: evidence.Round{Answers: r.rec.Round.Answers}, Paper: len(exam.Papers) + 1, Discussion: r.job.Discussion.Blind(),
	}
	text, err := prompt.Render(string(builder.Exam), facts, r.redactor)
	if err != nil {
		return err
	}
	r.progress("writing independent tests")
	e := &examiner{run: r, spec: r.rec.Spec, prompt: text, prover: r.prover.Twin(), done: make(chan struct{}), exam: exam}
	ctx, e.stop = context.WithCancel(ctx)
	deadline := r.deadline()
	r.examiners.Wait() // the last one had the same directory
	r.examiners.Go(func() {
		e.err = e.work(ctx, deadline)
		close(e.done)
		e.clearUp()
	})
	r.examiner = e
	return nil
}

func (e *examiner) dir() string { return filepath.Join(e.run.ws.Dir, "exam") }

// clearUp removes the examiner's files. That takes long in a large repository, so the exam does not wait for it.
func (e *examiner) clearUp() {
	if e.ws != nil {
		_ = e.ws.Close()
	}
	_ = sandbox.Remove(e.dir()) // the run's own directory goes in the end anyway
}

func (e *examiner) work(ctx context.Context, deadline time.Time) error {
	r, dir := e.run, e.dir()
	mirror, err := r.job.Repo.Excerpt(ctx, filepath.Join(dir, "mirror"), r.job.Base.Commit)
	if err != nil {
		return err
	}
	options := r.ws.Options
	options.Repo, options.Dir, options.Proxy = mirror, filepath.Join(dir, "work"), r.ws.Proxy.Fork()
	ws, err := workspace.New(ctx, options)
	if err != nil {
		return err
	}
	e.ws = ws
	e.prover.Repo, e.prover.Lab = mirror, lab.New(ws, eco.All(ws, r.opts.Local), r.config, &r.cores, func(lab.Experiment, report.Result) {})
	defer e.prover.Close()
	if err := e.prover.Rejoin(ctx); err != nil {
		return err
	}

	number := len(e.exam.Papers)
	call, saved := r.savedCall(builder.Task{Phase: builder.Exam, Cycle: number})
	if !saved {
		if call, err = e.write(ctx, deadline); err != nil {
			return err
		}
		call.Cycle = number
		r.saveCall(call)
	}
	e.exam.Papers, e.exam.Trouble = append(e.exam.Papers, *call.Paper), ""
	return e.prover.Admit(ctx, e.spec, e.exam, number)
}

// write calls the builder as the examiner.
func (e *examiner) write(ctx context.Context, deadline time.Time) (Call, error) {
	r, ws := e.run, e.ws
	if ws.Proxy.Exhausted() {
		return Call{}, errors.New("the budget is used up")
	}
	if err := e.prover.Lab.Lend(ctx, r.job.Base.Commit); err != nil {
		return Call{}, err
	}
	var err error
	task := builder.Task{Phase: builder.Exam, Prompt: e.prompt, Files: r.job.Discussion.Blind().Files(), Timeout: time.Until(deadline) + time.Minute}
	if e.output, err = r.builder.Call(ctx, ws, task, r.progress); err != nil {
		return Call{}, err
	}
	tree, err := ws.Worktree.SnapshotWith(ctx, func(files git.NewFiles) []string {
		keep, _ := leftover.Sort(leftover.Worktree(files), evidence.Spec{})
		return keep
	})
	if err != nil {
		return Call{}, err
	}
	tree = (&formatter{run: r, ws: ws, from: r.job.Base.Commit, origin: r.job.Base.Commit}).format(ctx, tree)
	paper, err := e.prover.Paper(ctx, tree)
	if len(paper.Files) == 0 && ws.Proxy.Exhausted() {
		return Call{}, errors.New("the budget ran out")
	}
	paper.Claims, _ = spec.ExamClaims([]byte(r.redactor.String(string(e.output.Report))), e.prover.Asked) // the report is optional
	return Call{Phase: string(builder.Exam), Paper: &paper}, err
}
