package execute

import (
	"context"

	"autonom/app/internal/task"
	"autonom/loop"
)

// addInquiry makes a job of a person's question, with the card that they had read and what was asked before.
func (x *Executor) addInquiry(ctx context.Context, job *loop.Job, run *task.Run) error {
	about, err := x.Store.Run(ctx, run.Inquiry.Card)
	if err != nil {
		return err
	}
	earlier, err := x.Store.Runs(ctx, run.Task())
	job.Branch, job.Optional = "", false
	job.Inquiry = &loop.Inquiry{Inquiry: run.Inquiry.Inquiry, About: about.Record, Commit: run.Inquiry.Commit, Earlier: earlier.Replies()}
	return err
}
