package intake

// This file finds the results of CI whose webhooks never came.

import (
	"context"
	"fmt"

	"autonom/app/internal/gh"
	"autonom/app/internal/task"
)

// sweepCI makes an event for each open draft whose CI has changed, and for the watched commit if that is red.
// An event is named after what was seen, so the same results make only one.
func (s *Sweeper) sweepCI(ctx context.Context, survey *gh.Survey, repo task.Repository, watched string) error {
	drafts, err := s.Store.Drafts(ctx, repo.ID)
	if err != nil {
		return err
	}
	for _, t := range drafts {
		now, err := survey.CI(ctx, repo, t.CardCommit())
		if now.Digest != "" && err == nil {
			err = s.Store.Deliver(ctx, fmt.Sprint("ci/", t.ID, "/", now.Digest), task.NewEvent(task.DraftChanged, repo, t.ID.Key))
		}
		if err != nil {
			return err
		}
	}
	if watched == "" {
		return nil
	}
	now, err := survey.CI(ctx, repo, watched)
	if err != nil || !now.Red {
		return err
	}
	return s.mayBeRed(ctx, repo, watched, now.Digest)
}

func (s *Sweeper) mayBeRed(ctx context.Context, repo task.Repository, commit, results string) error {
	name := fmt.Sprint("red/", repo.ID, "/", commit, "/", results)
	return s.Store.Deliver(ctx, name, &task.Event{Action: task.TurnedRed, Repo: repo, Commit: commit, Digest: name})
}
