package loop

// This file has the builder reply to a person's question. Nothing is built, judged or decided.

import (
	"context"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/spec"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/prompt"
)

// One reply may cost and take this much, or less where the config's limits for a run are lower.
const (
	maxReplyUSD  = 1.0
	maxReplyTime = 10 * time.Minute
)

// An Inquiry is a question about the work of an earlier run.
type Inquiry struct {
	evidence.Inquiry
	// About is that run's record, and Commit holds the files that the person is looking at.
	About  *evidence.Record
	Commit string
	// Earlier are the task's last questions with their replies, oldest first.
	Earlier []evidence.Inquiry
}

// reply is the whole of a run whose job is an Inquiry.
func (r *run) reply(ctx context.Context) error {
	limits := &r.rec.Limits
	limits.CostUSD, limits.Seconds = min(limits.CostUSD, maxReplyUSD), min(limits.Seconds, int(maxReplyTime.Seconds()))
	ctx, cancel := context.WithDeadline(ctx, r.deadline())
	defer cancel()
	if r.builder == nil {
		return errNoBuilder
	}
	if r.overspent() != nil {
		r.rec.StopReason = evidence.StopBudget
		return nil
	}
	if err := r.equip(ctx); err != nil {
		return err
	}
	asked := r.job.Inquiry
	diff, err := r.job.Repo.Patch(ctx, r.job.Base.Commit, asked.Commit, maxDiff)
	if err != nil {
		return err
	}
	r.facts.Diff = diff
	r.facts.Inquiry = prompt.Inquiry{Inquiry: asked.Inquiry, Card: cardWithoutExam(*asked.About), Earlier: asked.Earlier}
	r.progress("answering a question")
	res, err := r.call(ctx, asked.Commit, builder.Task{Phase: builder.Answer})
	if err != nil {
		return err
	}
	r.rec.Inquiry.Reply = spec.Reply([]byte(res.Report), res.Said)
	r.rec.StopReason = evidence.StopDone
	if r.rec.Inquiry.Reply == "" && r.ws.Proxy.Exhausted() {
		r.rec.StopReason = evidence.StopBudget
	}
	return nil
}

// cardWithoutExam leaves out the independent tests' source, which a reply could pass on to a later builder.
func cardWithoutExam(rec evidence.Record) string {
	if rec.Exam != nil {
		rec.Exam = rec.Exam.Clone()
		rec.Exam.Papers = nil
	}
	return card.Render(&rec)
}
