package card_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	ev "autonom/evidence"
)

var (
	baseCommit = "1b7e004" + strings.Repeat("a", 33)
	headCommit = "9f3c2ab" + strings.Repeat("b", 33)
	tiesFail   = ev.Failure{
		Check: "test", Test: "TestListOrders_Ties", File: "orders_test.go", Line: 231, Message: "order 17 returned twice",
		Output: "--- FAIL: TestListOrders_Ties (0.00s)\n    orders_test.go:231: order 17 returned twice",
	}
)

func names(first ...string) ev.Names { return ev.Names{Count: len(first), First: first} }

// usual is a verified fix, published as a draft.
func usual() *ev.Record {
	start := time.Date(2026, 1, 2, 3, 4, 0, 0, time.UTC)
	return &ev.Record{
		Verdict: ev.Verified, StopReason: ev.StopDone, Branch: "autonom/issue-482", Commit: headCommit,
		Base:   ev.Revision{Name: "main", Commit: baseCommit},
		Source: ev.Source{Issue: 482, Title: "Orders missing from page 2", Requester: "labeller"},
		Spec: ev.Spec{
			Goal: "Return each order once when paging", Kind: ev.Fix, Origin: ev.FromModel,
			Done: []ev.Criterion{{Test: "TestListOrders_Ties"}}, Assumptions: []string{"No client relies on the old order of ties."},
		},
		Limits:  ev.Limits{Cycles: 5, Repeats: 2, Seconds: 1800, CostUSD: 5},
		Builder: "claude", Started: start, Ended: start.Add(7 * time.Minute), Spend: ev.Spend{Calls: 14, CostUSD: 0.58},
		Cycles: []ev.Cycle{
			{Number: 1, Failures: []ev.Failure{tiesFail}},
			{Number: 2, Claim: ev.Claim{Summary: "Paging compared `created_at` alone, so ties at a page's edge were skipped."}},
		},
		Kept: 2,
		Judgement: ev.Judgement{
			Checks: []ev.Check{
				{
					Name: "test", Command: "go test ./...", AlreadyFailing: names("TestExportTZ"), Skipped: names("TestMigrate"),
					Base: ev.Outcome{Status: ev.Failed, Exit: 1, PerTest: true, Passed: 411, Failed: 1, Skipped: 1},
					Head: ev.Outcome{Status: ev.Failed, Exit: 1, PerTest: true, Passed: 412, Failed: 1, Skipped: 1},
				},
				{Name: "vet", Command: "go vet ./...", Base: ev.Outcome{Status: ev.Passed}, Head: ev.Outcome{Status: ev.Passed}},
			},
			Proofs: []ev.Proof{{
				Criterion: 1, Test: "TestListOrders_Ties", New: true,
				Base: ev.Observation{Status: ev.Failed, Detail: "got 20 orders, want 30"}, Head: ev.Observation{Status: ev.Passed},
			}},
			Impact: ev.Impact{Files: []ev.FileChange{
				{Path: "orders_test.go", OldMode: "100644", NewMode: "100644", Added: 35, Line: 210, TestSide: true},
				{Path: "orders.go", OldMode: "100644", NewMode: "100644", Added: 6, Deleted: 3, Line: 88},
			},
				Analysed:     1,
				Declarations: []ev.DeclarationChange{{Name: "store.ListOrders", Edit: ev.Changed, File: "orders.go", Line: 88}},
				Reach: &ev.Reach{Sought: true, Binaries: []string{"cmd/api", "cmd/export"},
					Callers: []ev.Caller{{Name: "api.listOrders", File: "api/orders.go", Line: 31}}},
				Coverage: ev.LineCoverage{Lines: 5, Run: 5},
			},
		},
		Permission:  ev.Permission{Sandboxed: true, Protected: []string{".github/**"}},
		Publication: ev.Publication{Kind: ev.Draft, Pushed: 1},
	}
}

func local(r *ev.Record) {
	r.Source, r.Publication, r.Branch = ev.Source{}, ev.Publication{}, "autonom/return-each-order-once"
	r.Spec.Origin, r.Spec.Assumptions = ev.FromTask, nil
}

func unchanged(r *ev.Record) {
	r.Commit, r.Kept, r.Cycles, r.Proofs, r.Impact = baseCommit, 0, nil, nil, ev.Impact{}
	for i, c := range r.Checks {
		r.Checks[i] = ev.Check{Name: c.Name, Command: c.Command, Base: c.Base}
	}
}

func failing(r *ev.Record, why ev.StopReason) {
	r.StopReason, r.Failures, r.Cycles[1].Failures = why, []ev.Failure{tiesFail}, []ev.Failure{tiesFail}
	r.Proofs[0].Head = ev.Observation{Status: ev.Failed, Detail: tiesFail.Message}
	r.Checks[0].Head.Passed, r.Checks[0].Head.Failed, r.Checks[0].NewlyFailing = 411, 2, names(tiesFail.Test)
}

// wide gives the change something for every line of IMPACT.
func wide(r *ev.Record) {
	const file = "100644"
	i := &r.Impact
	i.Areas, i.Migrations, i.Deployment, i.Config = []string{"billing"}, []string{"migrations/007_cursor.sql"}, []string{"Dockerfile"}, []string{"config/prod.yaml"}
	i.NotAnalysed = names("native/sort.c")
	for _, path := range slices.Concat(i.Migrations, i.Deployment, i.Config, i.NotAnalysed.First) {
		i.Files = append(i.Files, ev.FileChange{Path: path, OldMode: file, NewMode: file, Added: 2, Line: 1})
	}
	i.Files = append(i.Files, ev.FileChange{Path: "page.go", OldPath: "paging.go", OldMode: file, NewMode: file}, ev.FileChange{Path: "run.sh", OldMode: file, NewMode: "100755"})
	for n := range 7 {
		i.Declarations = append(i.Declarations, ev.DeclarationChange{Name: fmt.Sprint("store.DB.query", n), Edit: ev.Changed, File: "db.go", Line: 10 + n})
	}
	i.Declarations = append(i.Declarations,
		ev.DeclarationChange{Name: "store.Cursor", Edit: ev.Added, File: "orders.go", Line: 12},
		ev.DeclarationChange{Name: "store.Offset", Edit: ev.Removed, File: "orders.go", Line: 9},
		ev.DeclarationChange{Name: "store.pageSize", Edit: ev.Moved, File: "page.go", Line: 3})
	i.API = []ev.APIChange{
		{Name: "store.Offset", Edit: ev.Removed},
		{Name: "store.ListOrders", Edit: ev.Changed, Old: "func ListOrders(at Offset)", New: "func ListOrders(after Cursor)"},
		{Name: "store.Cursor", Edit: ev.Added},
	}
	i.Reach.Unread, i.Reach.Callers = 120, append(i.Reach.Callers, ev.Caller{Name: "store.warm", File: "cache.go", Line: 7, ByName: true})
	i.Coverage = ev.LineCoverage{Lines: 30, Run: 25, NotMeasured: i.NotAnalysed, Unrun: []ev.LineRange{{File: "db.go", From: 40, To: 43}, {File: "orders.go", From: 91, To: 91}}}
	r.Dependencies = []ev.Dependency{{Name: "example.test/cursor", From: "v1.0.0", To: "v1.1.0", Direct: true}}
}

// bump is a harmless bump, published as a draft.
func bump(r *ev.Record) {
	cast := ev.Dependency{Ecosystem: "go", Name: "github.com/spf13/cast", From: "v1.7.1", To: "v1.9.2", Direct: true}
	tests := ev.Outcome{Status: ev.Passed, PerTest: true, Passed: 12, Challenged: true}
	r.Source, r.Branch, r.Builder, r.Spend, r.Cycles, r.Kept = ev.Source{Issue: 511, Pull: true, Title: "Bump cast"}, "autonom/bump-511", "", ev.Spend{}, nil, 0
	r.Spec, r.Dependencies, r.Permission.HeldCI = ev.Spec{Kind: ev.Bump, Goal: "Upgrade github.com/spf13/cast from v1.7.1 to v1.9.2"}, []ev.Dependency{cast}, true
	r.Judgement = ev.Judgement{
		Checks: []ev.Check{{Name: "test", Command: "go test ./...", Base: tests, Head: tests}},
		Impact: ev.Impact{Files: []ev.FileChange{{Path: "go.mod", OldMode: "100644", NewMode: "100644", Added: 1, Deleted: 1, Line: 5}}},
	}
	r.Bump = &ev.Upgrade{Commit: headCommit, Members: []ev.Member{{
		Dependency: cast, Analysed: true, Used: 2, Rollback: "go get github.com/spf13/cast@v1.7.1", Licence: ev.Shift{Known: true},
		Retracted: ev.Observation{Status: ev.Passed}, Notes: ev.Notes{Versions: []string{"v1.8.0", "v1.9.2"}},
	}}}
}

// risky is a bump that changes what the repository reaches.
func risky(r *ev.Record) {
	bump(r)
	m := &r.Bump.Members[0]
	m.Uses = []ev.Use{{
		Symbol: "cast.ToIntE", Change: ev.UseCode, Sites: []ev.Site{{File: "config.go", Line: 9}}, SiteRun: ev.Passed, ChangedLines: 4,
		Places: []ev.Place{{Symbol: "cast.toNumber", File: "number.go", Line: 40, Old: "return 0, err", New: "return 0, nil"}},
	}}
	m.Notes.Quotes = []ev.Quote{{Version: "v1.8.0", Text: "ToIntE accepts an empty string (#12, thanks @someone)", Symbol: "ToIntE"}}
	r.Findings = []ev.Finding{{Kind: "dependency_code", Severity: ev.Review, File: "config.go", Line: 9, Symbol: "cast.ToIntE", Message: "reaches changed code"}}
}

// stories each turn the usual record into another outcome.
var stories = map[string]func(*ev.Record){
	"verified":       func(*ev.Record) {},
	"verified_local": local,
	"verified_wide":  wide,
	"bump_harmless":  bump,
	"bump_probed": func(r *ev.Record) {
		risky(r)
		r.StopReason, r.Builder, r.Spend = ev.StopQuestion, "claude", ev.Spend{Calls: 2, CostUSD: 0.06}
		r.Bump.Probes = []ev.Probe{{Name: `Workers("")`, Command: "go run ./autonom-probe", Old: "4", New: "0", Differs: true, Source: "package main"}}
		r.Questions = []ev.Question{{Text: "Keep the old behaviour of `Workers(\"\")`?", Options: []string{"Yes.", "No."}}}
	},
	"bump_repaired": func(r *ev.Record) {
		risky(r)
		r.Bump.Commit, r.Bump.Members[0].Uses[0].Change = strings.Repeat("c", 40), ev.UseRemoved
		r.Builder, r.Cycles, r.Kept = "claude", []ev.Cycle{{Number: 1}}, 1
	},
	"verified_shadow": func(r *ev.Record) {
		r.Publication = ev.Publication{Kind: ev.Shadowed}
		r.Spec.Kind, r.Proofs[0].Weak, r.Proofs[0].Base.Detail = ev.Feature, true, "undefined: Cursor"
	},
	"verified_unpublished": func(r *ev.Record) {
		r.Publication = ev.Publication{Kind: ev.Commented, Pushed: 1, Problem: &ev.Problem{
			What: "GitHub refused to open a draft.", Next: "Open a pull request from `autonom/issue-482`.",
		}}
	},
	"review_findings": func(r *ev.Record) {
		r.Source.Edited, r.Source.Stripped = true, []string{"an HTML comment", "invisible characters"}
		r.Spend.UnpricedTokens, r.Spend.UnpricedModels = 52_000, []string{"house-model"}
		r.Permission.BlockedHosts = []string{"telemetry.example"}
		r.Gaps = []string{"The submodule `vendor/ui` was not fetched."}
		r.Checks[0].Unreached = names("TestSlow")
		r.Checks[0].Flakes = []ev.Flake{{Test: "TestClock", Attempts: []ev.Status{ev.Failed, ev.Passed, ev.Passed}}}
		r.Findings = []ev.Finding{
			{Kind: "expectation_changed", Severity: ev.Review, File: "orders_test.go", Line: 40, Symbol: "TestPageSize", Message: "An expected value changed.", Old: "want := a || b", New: "want := a"},
			{Kind: "test_renamed", Severity: ev.Info, File: "orders_test.go", Line: 12, Message: "A test was renamed."},
		}
	},
	"review_existing": func(r *ev.Record) {
		local(r)
		r.Builder, r.Branch, r.Cycles, r.Kept, r.Proofs, r.Permission.Sandboxed = "", "", nil, 0, nil, false
		r.Spec = ev.Spec{Origin: ev.FromDefault, Done: []ev.Criterion{{NewTest: true}}}
		r.Impact.Reach, r.Impact.Coverage = &ev.Reach{Sought: true}, ev.LineCoverage{NotMeasured: names("orders.go")}
	},
	"question": func(r *ev.Record) {
		unchanged(r)
		r.StopReason, r.Spec = ev.StopQuestion, ev.Spec{}
		r.Questions = []ev.Question{
			{Text: "Which order should ties have?", Options: []string{"By `id`.", "By customer."}, FromModel: true},
			{Text: "Criterion 2 is prose. What should check it?", Options: []string{"A `test`.", "A `command`."}},
		}
	},
	"permission": func(r *ev.Record) {
		unchanged(r)
		r.StopReason, r.Cycles = ev.StopPermission, []ev.Cycle{{Number: 1, Held: true}}
		r.Findings = []ev.Finding{{Kind: "protected_path", Severity: ev.Block, File: ".github/workflows/ci.yml", Message: "A protected path changed."}}
		r.Permission.Withheld = "--- a/.github/workflows/ci.yml\n+++ b/.github/workflows/ci.yml\n@@ -1 +1 @@\n-on: push\n+on: [push, pull_request]\n"
	},
	"stopped_repeated": func(r *ev.Record) { failing(r, ev.StopRepeated) },
	"stopped_local": func(r *ev.Record) {
		local(r)
		failing(r, ev.StopTimeout)
		r.Cycles = append(r.Cycles, ev.Cycle{Number: 3, Regressed: []string{"TestTotals"}}, ev.Cycle{Number: 4, Unchanged: true}, ev.Cycle{Number: 5, Unfinished: true})
	},
	"blocked": func(r *ev.Record) {
		*r = ev.Record{StopReason: ev.StopEnvironment, Source: r.Source, Publication: ev.Publication{Kind: ev.Commented}}
		r.Problem = &ev.Problem{What: "The config has an unknown key, `limit`.", Next: "Rename it to `limits`.", Log: "line 3: unknown key"}
	},
	"blocked_empty": func(r *ev.Record) { *r = ev.Record{StopReason: ev.StopEnvironment} },
}

func story(name string) *ev.Record {
	r := usual()
	stories[name](r)
	r.Conclude()
	return r
}

var stopReasons = []ev.StopReason{
	ev.StopDone, ev.StopRepeated, ev.StopOscillation, ev.StopRegression, ev.StopMaxCycles, ev.StopBudget,
	ev.StopTimeout, ev.StopQuestion, ev.StopPermission, ev.StopCancelled, ev.StopEnvironment,
}
