package tally_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"autonom/evidence"
	"autonom/evidence/tally"
)

// hour counts from a Monday.
func hour(n int) time.Time { return time.Date(2026, 3, 2, n, 0, 0, 0, time.UTC) }

// run is verified, ends at an hour, and is shown in a draft.
func run(at int, usd float64, changes ...func(*evidence.Record)) tally.Run {
	rec := &evidence.Record{Verdict: evidence.Verified, StopReason: evidence.StopDone, Started: hour(at).Add(-time.Minute), Ended: hour(at),
		Source: evidence.Source{Issue: 1}, Builder: "claude", Cycles: make([]evidence.Cycle, 1),
		Spend: evidence.Spend{Calls: 1, CostUSD: usd}, Publication: evidence.Publication{Kind: evidence.Draft}}
	for _, change := range changes {
		change(rec)
	}
	return tally.Summarise("acme/shop", rec)
}

func drafted(outcome tally.Outcome, ended int, runs ...tally.Run) tally.Task {
	return tally.Task{Runs: runs, Drafts: []tally.Draft{{Pull: ended, Outcome: outcome, Ended: hour(ended)}}}
}

func shadow(end tally.Outcome, runs ...tally.Run) tally.Task {
	for i := range runs {
		runs[i].Shadow = true
	}
	return tally.Task{Runs: runs, Source: tally.Ending{Outcome: end}}
}

func stopped(reason evidence.StopReason) func(*evidence.Record) {
	return func(r *evidence.Record) { r.Verdict, r.StopReason = evidence.Stopped, reason }
}

func equal(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func month() []tally.Task {
	reviewed := func(text string) func(*evidence.Record) {
		return func(r *evidence.Record) {
			r.Round = evidence.Round{Number: 2, Trigger: evidence.ByReview, Requests: []evidence.Request{{File: "a.go", Text: text}}}
			r.CI = &evidence.CI{NewlyRed: []string{"lint"}, RedOnBase: []string{"flaky"}}
			r.Findings = []evidence.Finding{{Kind: "test_removed", Severity: evidence.Review}, {Kind: "note", Severity: evidence.Info}}
		}
	}
	retired := drafted(tally.Closed, 900, run(170, 1))
	retired.Source = tally.Ending{Outcome: tally.Merged, At: hour(900)}
	return []tally.Task{
		drafted(tally.Merged, 2, run(0, 1)),
		drafted(tally.MergedEdited, 10, run(0, 1), run(1, 2, reviewed("Add a  test.")), run(2, 1, reviewed("Add a test")), run(20, 1)),
		drafted(tally.Closed, 172, run(168, 1, stopped(evidence.StopBudget)), run(169, 1, reviewed("add a\ntest!"))),
		retired,
		{Runs: []tally.Run{run(167, 1)}, Drafts: []tally.Draft{{Pull: 5}}},
		{Runs: []tally.Run{run(3, 1, func(r *evidence.Record) { r.Idle = true })}},
		shadow(tally.Completed, run(0, 1, stopped(evidence.StopTimeout)), run(1, 1), run(2, 1, stopped(evidence.StopCancelled))),
		shadow(tally.Closed, run(0, 1, func(r *evidence.Record) { r.Source.Pull = true })),
		shadow("", run(0, 1)),
		shadow(tally.NotPlanned, run(0, 0, func(r *evidence.Record) { r.Verdict = "" })),
	}
}

func TestReportSumsUpWhatPeopleDid(t *testing.T) {
	r := tally.Of(month())
	equal(t, "merged, edited, closed, retired, open", r.Drafts, "{1 1 1 1 1}")
	equal(t, "weeks", []any{r.Weeks[0].Start.Equal(hour(0)), r.Weeks[0].Drafts, r.Weeks[1].Drafts}, "[true {1 1 0 0 1} {0 0 1 1 0}]")
	equal(t, "decisions, which a retirement is not", r.Decision, "{3 4 h 10 h}")
	equal(t, "all cost, and that for a merge", []any{r.Cost, r.CostPerMerge}, "[$16.00 $5.50]")
	equal(t, "cost up to each merge", []any{r.Merges[0].Runs, r.Merges[0].Cost, r.Merges[1].Cost}, "[3 $4.00 $1.00]")
	equal(t, "runs, idle, unfinished", []int{r.Runs, r.Idle, r.Unfinished}, "[16 1 1]")
	equal(t, "verdicts", r.Verdicts, "[{verified 11} {stopped 3}]")
	equal(t, "reasons", r.StopReasons, "[{done 11} {budget 1} {cancelled 1} {timeout 1}]")
	equal(t, "rework", r.Rework, "{[{review 2}] [{add a test 2}] [{a.go 2}] [{lint 2}] [{test_removed 2}]}")
	equal(t, "shadow", r.Shadow, "[{bump verified closed 1} {issue verified completed 1} {issue verified open 1}]")
}

func TestOrderOfTasksDoesNotMatter(t *testing.T) {
	tasks, random := month(), rand.New(rand.NewPCG(1, 2))
	want := tally.Of(tasks)
	for range 20 {
		random.Shuffle(len(tasks), func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
		if got := tally.Of(tasks); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
}

func TestUnknownIsNotZero(t *testing.T) {
	unmetered := run(0, 0, func(r *evidence.Record) { r.Spend.Calls = 0 })
	unpriced := run(0, 2, func(r *evidence.Record) { r.Spend.UnpricedTokens = 9 })
	noBuilder := run(0, 0, func(r *evidence.Record) { r.Builder, r.Spend.Calls = "", 0 })
	equal(t, "costs", []any{unmetered.Cost, unpriced.Cost, noBuilder.Cost}, "[unknown at least $2.00 $0.00]")

	undated := drafted(tally.Merged, 1, unpriced, noBuilder)
	undated.Drafts[0].Ended = time.Time{}
	for _, tasks := range [][]tally.Task{nil, {undated}} {
		data, err := json.Marshal(tally.Of(tasks))
		for _, want := range []string{`"median_seconds":null`, `"usd":null},"merges":[`, `"shadow":[]`} {
			if err != nil || !strings.Contains(string(data), want) {
				t.Errorf("%s is missing from %s (%v)", want, data, err)
			}
		}
	}
}

func TestRunThatCITurnedRedIsNotCountedAsDone(t *testing.T) {
	red := tally.Summarise("acme/shop", &evidence.Record{Verdict: evidence.Stopped, StopReason: evidence.StopDone,
		CI: &evidence.CI{State: evidence.CINewlyRed, NewlyRed: []string{"lint", "e2e"}}})
	equal(t, "why", red.Why, "CI is red: lint, e2e")
	equal(t, "stop reasons", tally.Of([]tally.Task{{Runs: []tally.Run{red}}}).StopReasons, "[{red_ci 1}]")
}
