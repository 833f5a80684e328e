package store

import (
	"fmt"
	"testing"
	"time"

	"autonom/app/internal/task"
	"autonom/evidence"
	"autonom/evidence/tally"
	"autonom/loop"
)

func TestHistoryIsFilteredAndPaged(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s, ctx := open(t, o), t.Context()
		for i, rec := range []*evidence.Record{
			{Verdict: evidence.Verified}, {Verdict: evidence.Stopped}, {Verdict: evidence.Verified, Idle: true}, {Verdict: evidence.Verified}, nil,
		} {
			req := request(int64(1+i%2), 1, "")
			req.Repo.Owner, req.Repo.Name = "acme", []string{"old", "blog", "shop", "blog", "shop"}[i]
			if check(t, s.AddRun(ctx, fmt.Sprint(i), "", req, nil)); rec != nil {
				check(t, s.Finish(ctx, fmt.Sprint(i), rec))
				check(t, s.CloseRun(ctx, must(s.Run(ctx, fmt.Sprint(i))), rec, task.Task{}))
			}
		}
		listed := func(f Filter, limit int) (ids string) {
			for _, run := range must(s.List(ctx, f, limit)) {
				ids += run.ID
			}
			return ids
		}
		for f, want := range map[Filter]string{
			{}: "432", {Before: "2"}: "10", {Repo: "ACME/shop"}: "420", {Repo: "acme/none"}: "", {Repo: "acme/blog", Before: "3"}: "1",
			{Verdict: evidence.Verified}: "30", {Verdict: tally.Idle}: "2", {Verdict: tally.Unfinished}: "4", {Before: "none"}: "",
		} {
			equal(t, fmt.Sprint(f), listed(f, 3), want)
		}

		red, tk := must(s.Run(ctx, "3")), must(s.Task(ctx, task.ID{Repo: 2, Key: 1}))
		red.Record.Verdict = evidence.Stopped
		tk.Drafted(7, time.Now())
		tk.Outcome = task.Merged
		tk.Drafted(8, time.Now())
		tk.Drafted(8, time.Now())
		check(t, s.Amend(ctx, red, tk))
		equal(t, "stopped, once CI is red", listed(Filter{Verdict: evidence.Stopped}, 9), "31")

		must(s.db.Exec(`UPDATE runs SET queued_at = 1 WHERE id <> '3'`))
		equal(t, "runs of one moment", listed(Filter{Before: "2"}, 9), "10")
		recent := tally.Of(must(s.Tasks(ctx, "", time.Now().Add(-time.Hour))))
		equal(t, "a recent task's runs and drafts", []any{recent.Runs, recent.Drafts}, "[2 {1 0 0 0 1}]")
		equal(t, "one repository's runs", tally.Of(must(s.Tasks(ctx, "acme/shop", time.Time{}))).Runs, 3)

		check(t, s.write(ctx, func(c *change) {
			for i := range 2 * batch {
				c.exec(`INSERT INTO runs (id, repo_id, issue, number, state, cause, request) VALUES ($1, 1, 1, $2, 'closed', '', $3)`,
					fmt.Sprint("more", i), 9+i, c.json(request(1, 1, "")))
			}
		}))
		equal(t, "runs of several batches", tally.Of(must(s.Tasks(ctx, "", time.Time{}))).Runs, 2*batch+5)
	})
}

func TestOutputsAreKeptForThirtyDays(t *testing.T) {
	onBoth(t, func(t *testing.T, o Options) {
		s, ctx := open(t, o), t.Context()
		check(t, s.AddRun(ctx, "run", "", request(1, 1, ""), nil))
		diff := loop.Output{Kind: loop.DiffOutput, Cycle: 1, Name: "Diff", Text: "äöü"}
		check(t, s.AddOutputs(ctx, "run", []loop.Output{diff, {Kind: loop.CheckOutput, Cycle: 1, Name: "test", Text: "ok"}}))
		check(t, s.AddOutputs(ctx, "run", []loop.Output{diff}))
		check(t, s.Prune(ctx, time.Now().AddDate(0, 0, 29)))
		equal(t, "outputs", must(s.Outputs(ctx, "run")), "[{check 1 test ok} {diff 1 Diff äöü}]")
		check(t, s.Prune(ctx, time.Now().AddDate(0, 0, 31)))
		equal(t, "outputs, and runs", []int{count(t, s, "outputs"), count(t, s, "runs")}, "[0 1]")
	})
}
