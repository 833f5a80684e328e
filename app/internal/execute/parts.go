package execute

import (
	"context"
	"errors"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
	"autonom/loop/git"
)

// fetchParts brings in the submodules and LFS files of a run's commits. It asks GitHub nothing if the mirror has them all.
func (x *Executor) fetchParts(ctx context.Context, run *task.Run, mirror *git.Mirror) error {
	var problems []error
	for _, commit := range run.CommitsOnGitHub() {
		whole, err := mirror.HasParts(ctx, commit)
		if whole || err != nil {
			problems = append(problems, err)
			continue
		}
		session, err := x.Repos.GitHub.Open(ctx, run.Repo, gh.ToRead)
		if err != nil {
			return err
		}
		problems = append(problems, mirror.FetchParts(ctx, session.Remote(), commit))
	}
	return errors.Join(problems...)
}
