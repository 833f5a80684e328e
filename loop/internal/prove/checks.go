package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

// distinct gives each check a name of its own, and puts those last that read the others' reports.
func distinct(checks []config.Check) []config.Check {
	var first, last []config.Check
	taken := map[string]bool{}
	for _, c := range checks {
		for n, name := 2, c.Name; taken[c.Name]; n++ {
			c.Name = fmt.Sprintf("%s %d", name, n)
		}
		if taken[c.Name] = true; readsReports(c) {
			last = append(last, c)
		} else {
			first = append(first, c)
		}
	}
	return append(first, last...)
}

// guessedLinter reports whether c is a linter or type checker that no config asked for.
// One that does not work here, say in another version than the repository's, is as good as not installed.
func (p *Prover) guessedLinter(c config.Check) bool {
	kind, _, _ := strings.Cut(c.Name, " ")
	return len(p.Config.Checks) == 0 && (kind == "lint" || kind == "types")
}

func readsReports(c config.Check) bool { return c.Criterion != nil && c.Criterion.NeedsTests() }

// merged is what all checks reported on this side, or nil if none reports single tests.
func (s *side) merged() *report.Report {
	var all *report.Report
	for name, res := range s.results {
		if res.Report != nil && !strings.HasPrefix(name, criterionPrefix) {
			all = cmp.Or(all, &report.Report{})
			all.Merge(res.Report)
		}
	}
	return all
}

// standingTest is the result of a check that names a test.
func standingTest(all *report.Report, name string) report.Result {
	ids := all.Named(name)
	i := slices.IndexFunc(ids, func(id report.ID) bool { return all.Get(id).Status != evidence.Passed })
	switch {
	case len(ids) == 0:
		return report.Result{Ran: true, Unmet: "no test of this name ran"}
	case i >= 0:
		return report.Result{Ran: true, Unmet: "the test " + all.Get(ids[i]).Status.String()}
	}
	return report.Result{Ran: true}
}

// runChecks runs the base's checks on the head, and those of any project that the change adds.
func (t *trial) runChecks(ctx context.Context) error {
	t.checks = slices.Clone(t.Prover.checks)
	if len(t.Config.Checks) == 0 {
		detected, _ := t.Runner.Detect(t.head.tree)
		for _, c := range detected {
			if !slices.ContainsFunc(t.checks, func(old config.Check) bool { return old.Run == c.Run && old.Dir == c.Dir }) {
				t.checks = append(t.checks, c)
			}
		}
		t.checks = distinct(t.checks)
	}
	sel := check.Selection{Cover: bump.ToCover(t.Members)}
	for _, f := range t.change.Files {
		if !f.TestSide && f.NewMode != "" {
			sel.Cover = append(sel.Cover, f.Path)
		}
	}
	for _, c := range t.checks {
		sel.Canary = newCanary()
		t.Progress("running %s", describe(c))
		// A test that crashes on the base too must not hide the tests after it.
		res, err := t.runPast(ctx, t.head, c, sel, func(id report.ID) bool { return t.base.results[c.Name].Report.Get(id).Crashed })
		if err != nil {
			return err
		}
		t.challenge(c, &res)
		t.head.results[c.Name] = res
		t.coverage.Merge(res.Coverage)
	}
	t.runs.Base, t.runs.Head = t.base.merged(), t.head.merged()
	for _, gap := range t.head.fetched.Gaps {
		if !slices.Contains(t.Gaps, gap) {
			t.Gaps = append(t.Gaps, gap)
		}
	}
	for _, file := range t.head.regenerated {
		if !slices.Contains(t.base.regenerated, file) {
			t.Findings = append(t.Findings, evidence.Finding{Kind: "stale_generated_file", Severity: evidence.Review, File: file,
				Message: "differs from what `setup` generates, which it did not on the base"})
			break
		}
	}
	return nil
}
