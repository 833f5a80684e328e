package execute

// This file gives a run what people have said around its task.

import (
	"context"
	"strings"
	"time"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/app/internal/thread"
	"autonom/evidence/spec"
	"autonom/loop"
)

// readDiscussion asks GitHub anew in each attempt, so that no stranger's words or images are stored.
func (x *Executor) readDiscussion(ctx context.Context, run *task.Run, t task.Task) (thread.Result, error) {
	hasNoText := run.Kind == task.ForBump && len(run.Round.Requests)+len(run.Round.Answers) == 0
	buildsNothing := run.Kind.OnlyChecks() || run.Kind == task.ForInquiry || run.Round.ProofOnly
	if buildsNothing || hasNoText {
		return thread.Result{}, nil
	}
	runs, err := x.Store.Runs(ctx, run.Task())
	if err != nil {
		return thread.Result{}, err
	}
	repo, err := x.Repos.Open(ctx, run.Repo, gh.ToRead)
	if err != nil {
		return thread.Result{}, err
	}
	request := run.Request
	if time.Since(run.Fetched) >= baseLifetime { // The repository may have been renamed.
		if request.Repo, err = repo.Repository(ctx); err != nil {
			return thread.Result{}, err
		}
	}
	return thread.Read(ctx, repo.Session, x.Redactor, thread.Subject{Request: &request, Task: t, Runs: runs, Self: repo.Self})
}

func addDiscussion(job *loop.Job, run *task.Run, read thread.Result) {
	job.Discussion, job.Source.Reading = read.Discussion, read.Reading
	if read.Base != "" && read.Base != run.Base.Name && run.Round.OnBranch() {
		job.Source.Reading.Omit("choice", "of another base branch than this draft's")
	}
	// A title alone does not say what done means, but a maintainer's comment under it may.
	if len(read.Instructions()) > 0 && strings.TrimSpace(spec.Read(job.Task).Text) == "" {
		job.Task = run.Issue.Title + "\n\n" + job.Task
	}
}
