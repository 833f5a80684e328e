package execute

// This file turns a stored run into the loop's job.

import (
	"context"
	"time"

	"autonom/app/internal/checkpoint"
	"autonom/app/internal/ci"
	"autonom/app/internal/gh"
	"autonom/app/internal/remote"
	"autonom/app/internal/retry"
	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/loop"
	"autonom/loop/config"
)

// baseLifetime is how long a queued run may wait before it fetches the default branch again.
const baseLifetime = 10 * time.Second

// prepare gives the loop its job, and marks the run as begun. A run that has not begun starts from
// the default branch as it is now. A cancelled one needs no fresh base, only its card.
func (x *Executor) prepare(runCtx context.Context, run *task.Run) (job loop.Job, keeper *checkpoint.Keeper, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(runCtx), retry.Timeout)
	defer cancel()
	defer context.AfterFunc(runCtx, func() {
		if interrupted(runCtx) {
			cancel()
		}
	})()
	t, err := x.Store.Task(ctx, run.Task())
	if err != nil {
		return job, nil, err
	}
	discussion, err := x.readDiscussion(ctx, run, t)
	if err != nil && runCtx.Err() == nil {
		return job, nil, err
	}
	if run.State == task.Queued && !run.Kind.OnlyChecks() {
		wasProofOnly := run.Round.ProofOnly
		err := x.refresh(runCtx, &run.Request, t, discussion.Base)
		if err == nil && wasProofOnly && !run.Round.ProofOnly { // An update has met a conflict, and needs the builder.
			discussion, err = x.readDiscussion(ctx, run, t)
		}
		if err != nil && runCtx.Err() == nil {
			return job, nil, err
		}
	}
	if keeper, err = checkpoint.Restore(ctx, x.Store, x.Repos, run); err != nil {
		return job, nil, err
	}
	job = x.jobOf(runCtx, run, keeper)
	if err := x.fetchParts(ctx, run, keeper.Mirror); err != nil {
		x.Log.Warn("submodules or Git LFS files were not fetched", "run", run.ID, "error", err) // The card names them.
	}
	addDiscussion(&job, run, discussion)
	if err := x.addHistory(ctx, &job, run, t); err != nil {
		return job, nil, err
	}
	if run.State != task.Queued || interrupted(runCtx) {
		return job, keeper, nil
	}
	if err := keeper.KeepCommit(ctx, run.Round.Start); err != nil {
		return job, nil, err
	}
	if err := x.Store.Start(ctx, run); err != nil {
		return job, nil, err
	}
	return job, keeper, x.Persist(ctx)
}

// jobOf fills in what follows from the run alone.
func (x *Executor) jobOf(runCtx context.Context, run *task.Run, keeper *checkpoint.Keeper) loop.Job {
	round := run.Round
	job := loop.Job{
		ID:        run.ID,
		Repo:      keeper.Mirror,
		Base:      run.Base,
		Policy:    run.Policy,
		Defaults:  config.Defaults(run.Defaults),
		Branch:    run.Branch(),
		Task:      run.Text(),
		Source:    run.Source(),
		Optional:  !run.Kind.HasSource() && run.Number == 1,
		MaxCycles: round.Cycles,
		Round:     loop.Round{Round: round.Round, Grants: round.Grants, Spec: round.Spec, Build: round.Build, RedCI: round.RedCI},
		Progress:  func(line string) { x.Log.Info(line, "run", run.ID) },
		Overspent: func(rules config.Config) *evidence.Problem { return x.overspent(runCtx, run, rules) },
	}
	if run.Kind == task.ForBump {
		job.Head = run.Bump.Head
		job.Bump = &loop.Bump{Title: run.Issue.Title, Body: run.Issue.Body}
		job.Forge = ci.Forge(x.Repos.GitHub.Forge(run.Repo))
	}
	if run.Kind.OnlyChecks() {
		job.Head, job.Exam, job.Branch, job.Optional = run.Check.Head, run.Check.WriteExam, "", false
		job.Forge = ci.Forge(x.Repos.GitHub.Forge(run.Repo))
	}
	if run.Record != nil {
		job.Resume = &loop.Resume{Record: run.Record, Calls: keeper.Calls, Worked: run.Worked()}
	}
	return job
}

// addHistory fills in what follows from the task's and the repository's earlier runs.
func (x *Executor) addHistory(ctx context.Context, job *loop.Job, run *task.Run, t task.Task) error {
	self, err := x.Repos.GitHub.Login(ctx)
	if err != nil {
		return err
	}
	job.Author = remote.Author(self)
	if job.Lessons, err = x.Store.Lessons(ctx, run.Repo.ID); err != nil {
		return err
	}
	spent, err := x.Store.Spent(ctx, run.Payer(), time.Now())
	if err != nil {
		return err
	}
	job.SpentTodayUSD = max(spent.RepoToday-task.Runs{run}.CostUSD(), 0)
	job.Round.EarlierCostUSD = max(spent.Task-task.Runs{run}.CostUSD(), job.Round.EarlierCostUSD)
	if run.Kind == task.ForInquiry {
		return x.addInquiry(ctx, job, run)
	}
	if run.Check.KeepExam {
		return x.addExam(ctx, job, run)
	}
	if !run.Round.OnBranch() {
		return nil
	}
	job.Round.Latest = func(ctx context.Context) (string, error) {
		repo, err := x.Repos.Open(ctx, run.Repo, gh.ToRead)
		if err != nil {
			return "", err
		}
		return repo.AddedDuring(ctx, &run.Request, t.Branch)
	}
	runs, err := x.Store.Runs(ctx, run.Task())
	if shown := runs.OnDraft(); shown != nil {
		job.Round.Previous = task.BeforeAccepting(shown.Record)
	}
	return err
}

// addExam holds a pull request to the exam that an earlier run has paid for.
func (x *Executor) addExam(ctx context.Context, job *loop.Job, run *task.Run) error {
	runs, err := x.Store.Runs(ctx, run.Task())
	if earlier := runs.LastExam(); earlier != nil {
		job.StoredExam, job.Round.Spec = earlier.Exam, &earlier.Spec
	}
	return err
}

// refresh moves a request that has waited on to the default branch's tip, or to its bump's latest rebase,
// then to the base that its task names, if any, and then to the task's branch.
func (x *Executor) refresh(ctx context.Context, req *task.Request, t task.Task, base string) error {
	if time.Since(req.Fetched) < baseLifetime && t.Head == "" && base == "" && req.UsualBase == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, retry.Timeout)
	defer cancel()
	repo, err := x.Repos.Open(ctx, req.Repo, gh.ToRead)
	if err != nil {
		return err
	}
	move := onLatestPolicy
	if req.Kind == task.ForBump && !req.Round.Continues {
		move = onLatestRebase
	}
	fresh, err := move(ctx, repo, *req)
	if err != nil {
		return err
	}
	if err := repo.PinBase(ctx, &fresh, t, base); err != nil {
		return err
	}
	if _, err := repo.PinRound(ctx, &fresh, t); err != nil {
		return err
	}
	// The label that started the run can still cancel it, and what began in shadow stays there.
	fresh.Label, fresh.Shadow = req.Label, req.Shadow || fresh.Shadow
	*req = fresh
	return nil
}

// onLatestPolicy moves a request to the default branch's tip. A bump's draft stays on the head that was judged.
func onLatestPolicy(ctx context.Context, repo *remote.Repo, req task.Request) (task.Request, error) {
	policy, err := repo.Policy(ctx)
	fresh := req
	policy.Pin(&fresh)
	if req.Kind == task.ForBump || req.Kind == task.ForInquiry {
		fresh.Base = req.Base
	}
	return fresh, err
}

// onLatestRebase moves a request to its bump's present head, if that holds the same change.
// Anything else that has happened to the bump is for its event to deal with.
func onLatestRebase(ctx context.Context, repo *remote.Repo, req task.Request) (task.Request, error) {
	pull, err := repo.Pull(ctx, req.Issue.Number)
	if err != nil || !pull.Open {
		return req, err
	}
	policy, err := repo.Policy(ctx)
	if err != nil {
		return req, err
	}
	fresh := req
	isBump, err := repo.PinBump(ctx, policy, pull, &fresh)
	if !isBump || fresh.Bump.Fingerprint != req.Bump.Fingerprint {
		return req, err
	}
	return fresh, nil
}
