package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco"
	"autonom/loop/internal/lab"
	"autonom/loop/internal/prompt"
	"autonom/loop/internal/prove"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// start makes a run and the first form of its record, from the job alone.
func (r *Runner) start(job Job) *run {
	job.ID, job.Author = cmp.Or(job.ID, NewID()), cmp.Or(job.Author, prove.Author)
	job.Round.Grants = job.Round.allGrants()
	rec := &evidence.Record{
		Version: evidence.Version, ID: job.ID, Branch: job.Branch, Base: job.Base, Source: job.Source, Round: job.Round.Round,
		Exam: job.earlierExam(), Started: time.Now(), Limits: config.Default().Limits,
		Permission: evidence.Permission{Sandboxed: !r.opts.Unsandboxed, Grants: job.Round.Grants},
	}
	if job.Inquiry != nil {
		rec.Inquiry = new(job.Inquiry.Inquiry)
	}
	if from := job.Resume; from != nil {
		rec.Started, rec.Spend, rec.Hints, rec.Resumed = rec.Started.Add(-from.Worked), from.Record.Spend, from.Record.Hints, from.Record.Resumed+1
	}
	task := spec.Read(job.Task)
	rec.Spec.Goal, rec.Source.Stripped = task.Title, task.Stripped
	rec.Source.Reading = job.reading(task)
	if task.Spec != nil {
		rec.Spec = *task.Spec
	}
	if job.Round.Spec != nil {
		rec.Spec, task.Questions = *job.Round.Spec, nil
	}
	task.Questions = spec.Unanswered(task.Questions, job.Round.Answers)
	if job.Bump != nil {
		rec.Spec = bumpSpec(task.Spec, nil)
	}
	rec.Commit = job.Head
	if !job.given() && r.builder != nil && !job.Round.ProofOnly {
		rec.Builder = r.builder.Name
	}
	journal := &journal{rec: rec, redactor: r.secrets, print: job.Progress, store: job.Save, spend: rec.Spend}
	if job.Resume != nil {
		journal.stored, journal.behind = job.Resume.Record, len(job.Resume.Record.Cycles) > 0
	}
	return &run{Runner: r, builder: r.builder, job: job, task: task, journal: journal}
}

// readPolicy pins the rules, from the base or the job's Policy.
func (r *run) readPolicy(ctx context.Context) error {
	tree, err := r.job.Repo.Tree(ctx, cmp.Or(r.job.Policy, r.job.Base.Commit))
	if err != nil {
		return err
	}
	defer tree.Close()
	r.config, err = config.LoadOver(r.job.Defaults, tree)
	if bad, ok := errors.AsType[*config.Error](err); ok {
		return &check.Fault{What: "The config is not valid: " + bad.Error(), Next: fmt.Sprintf("Correct `%s` on the default branch.", bad.File)}
	} else if err != nil {
		return err
	}
	r.rec.Source.Defaults = r.job.Defaults.Repo
	if err := r.chooseModel(); err != nil {
		return err
	}
	r.takeHints(tree)
	limits := &r.config.Limits
	limits.Cycles = cmp.Or(r.job.MaxCycles, limits.Cycles)
	limits.CostUSD = max(min(limits.CostUSD, r.config.DailyCostUSD-r.job.SpentTodayUSD, r.config.TaskCostUSD-r.job.Round.EarlierCostUSD), 0)

	if r.baseTree, err = r.job.Repo.TreeOf(ctx, r.job.Base.Commit); err != nil {
		return err
	}
	r.origin, r.rec.Limits = checkpoint{r.job.Base.Commit, r.baseTree}, *limits
	// Code that the App pushes runs the repository's CI with its secrets, which a bump's own PR does not get.
	r.rec.Permission.Protected, r.rec.Permission.NewDependencies = r.config.Protected, r.config.NewDependencies
	r.facts = prompt.Facts{Task: r.task.Text, Config: r.config,
		Round: r.rec.Round, Grants: r.job.Round.Grants, RedCI: r.job.Round.RedCI, Optional: r.job.Optional, Discussion: r.job.Discussion}
	if previous := r.job.Round.Previous; previous != nil && previous.Bump != nil {
		r.facts.Probes = previous.Bump.Probes
	}
	return r.readConventions(ctx)
}

// takeHints gives a repository that says nothing of how it is tested the services that its CI has.
func (r *run) takeHints(tree fs.FS) {
	if len(r.config.Checks)+len(r.config.Services)+len(r.config.Setup) > 0 || r.opts.Unsandboxed {
		return
	}
	ci, missing := eco.FromCI(tree, r.opts.Paths)
	for _, name := range missing {
		r.gaps = append(r.gaps, fmt.Sprintf("The repository's CI tests with the service `%s`, which did not run here.", name))
	}
	r.config.Services, r.config.Setup, r.config.Env = ci.Services, ci.Setup, append(ci.Env, r.config.Env...)
}

// readTask ends a run that should not start, before anything is run for it.
func (r *run) readTask(context.Context) error {
	switch {
	case r.job.Round.ProofOnly:
	case len(r.task.Questions) > 0 && (!r.job.given() || r.job.Task != ""):
		r.ask(r.task.Questions...)
	case !r.job.given() && r.job.Resume == nil && r.overspent() != nil:
		r.rec.StopReason = evidence.StopBudget
	}
	return nil
}

func (r *run) ask(questions ...evidence.Question) {
	r.rec.StopReason, r.rec.Questions = evidence.StopQuestion, questions
}

// preflight makes the workspace and runs the checks on the base, so that a broken environment costs no model call.
func (r *run) preflight(ctx context.Context) error {
	r.enter(evidence.Preflight)
	defer func() { r.rec.Phase = evidence.Checking }()
	if err := r.equip(ctx); err != nil {
		return err
	}
	if err := r.fetch(ctx); err != nil {
		return err
	}
	// An existing change is checked side by side with the base.
	if !r.job.given() || r.job.Exam {
		if err := r.prover.Preflight(ctx); err != nil {
			return err
		}
	}
	r.noteBaseline()
	return nil
}

// fetch installs the base. Only a run that calls no builder can do without that.
func (r *run) fetch(ctx context.Context) error {
	hasExam := r.job.Exam || r.job.StoredExam != nil
	if r.job.Head != "" && r.job.Bump == nil && !hasExam {
		return r.prover.FetchFor(ctx, r.job.Base.Commit, r.job.Head)
	}
	return r.prover.Fetch(ctx, r.job.Base.Commit)
}

func (r *run) noteBaseline() {
	r.rec.Judgement, r.facts.RedOnBase = r.prover.Baseline()
	r.facts.Checks = r.rec.Checks
}

// equip gives the run its proxy, its workspace and its prover.
func (r *run) equip(ctx context.Context) (err error) {
	anthropic, openAI := r.opts.ModelServices()
	gate := proxy.New(proxy.Options{
		Anthropic: anthropic, OpenAI: openAI, Prices: r.prices,
		CostUSD: r.rec.Limits.CostUSD, Tokens: r.rec.Limits.Tokens, OnSpend: r.spent,
		Spent: r.rec.Spend, Admit: func() bool { return r.overspent() == nil },
	})
	r.redactor = r.redactor.With(gate.Token())
	day, err := r.dayOfOldChange(ctx)
	if err != nil {
		return err
	}
	r.ws, err = workspace.New(ctx, workspace.Options{
		Sandbox: r.sandbox, Proxy: gate, Repo: r.job.Repo, Paths: r.opts.Paths, Shared: r.opts.CacheDir, Day: day,
		Dir: filepath.Join(r.data().Work(), r.job.ID), RepoDir: filepath.Dir(filepath.Dir(r.job.Repo.ObjectsDir())),
	})
	if err != nil {
		return err
	}
	onlyCI, err := r.narrowToWorkflows(ctx)
	if err != nil {
		return err
	}
	ecosystems := eco.All(r.ws, r.opts.Local)
	if onlyCI {
		ecosystems = eco.OfWorkflows()
	}
	r.prover = &prove.Prover{
		Lab:  lab.New(r.ws, ecosystems, r.config, &r.cores, r.noteCheck),
		Repo: r.job.Repo, Config: r.config, Secrets: r.redactor, Progress: r.progress, Hints: r.hints(), Grants: r.job.Round.Grants, Gaps: r.gaps,
		GateOnly: r.job.GateOnly, Hurried: r.job.Hurried, OnlyCI: onlyCI,
	}
	return nil
}

// dayOfOldChange gives the end of the day on which an existing change was committed, if both it and its base are old.
func (r *run) dayOfOldChange(ctx context.Context) (last time.Time, err error) {
	if r.job.Head == "" {
		return last, nil
	}
	for _, commit := range []string{r.job.Head, r.job.Base.Commit} {
		committed, err := r.job.Repo.Time(ctx, commit)
		if err != nil || time.Since(committed) < workspace.DriftAge {
			return time.Time{}, err
		}
		if committed.After(last) {
			last = committed
		}
	}
	const day = 24 * time.Hour
	return last.UTC().Truncate(day).Add(day - time.Second), nil
}

func (r *run) close() {
	r.examiners.Wait()
	if r.prover != nil {
		r.prover.Close()
	}
	if r.ws != nil {
		if err := r.ws.Close(); err != nil {
			r.progress("the worktree could not be removed: %v", err)
		}
	}
}
