package prove

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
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
func standingTest(all *report.Report, name string) check.Result {
	ids := all.Named(name)
	i := slices.IndexFunc(ids, func(id report.ID) bool { return all.Get(id).Status != evidence.Passed })
	switch {
	case len(ids) == 0:
		return check.Result{Ran: true, Unmet: "no test of this name ran"}
	case i >= 0:
		return check.Result{Ran: true, Unmet: "the test " + all.Get(ids[i]).Status.String()}
	}
	return check.Result{Ran: true}
}
