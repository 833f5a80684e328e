package prove

import (
	"cmp"
	"context"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

const (
	// reruns is how often a changed result is tried again to tell a flake.
	reruns = 2
	// maxResumes is how often one check is started again past a test that crashed.
	maxResumes = 5
)

func (p *Prover) open(ctx context.Context, commit string) (*side, error) {
	tree, err := p.Repo.Tree(ctx, commit)
	if err != nil {
		return nil, err
	}
	return &side{commit: commit, tree: tree, results: map[string]report.Result{}}, nil
}

// run runs one check on s. A criterion gets a checkout of its own, which no earlier check has written to.
func (p *Prover) run(ctx context.Context, s *side, c config.Check, sel check.Selection) (report.Result, error) {
	if readsReports(c) {
		return standingTest(s.merged(), c.Criterion.Test), nil
	}
	if p.loaded != s || c.Criterion != nil && c.Criterion.Executes() {
		if err := p.load(ctx, s); err != nil {
			return report.Result{}, err
		}
	}
	res, err := p.Runner.Run(ctx, c, sel)
	p.tell(c.Name, s, res)
	return res, err
}

func (p *Prover) tell(name string, s *side, res report.Result) {
	if p.Ran != nil {
		p.Ran(name, s.commit, res)
	}
}

func (p *Prover) load(ctx context.Context, s *side) (err error) {
	p.loaded = nil
	if s.fetched, err = p.Runner.Load(ctx, s.commit, s.tree); err == nil {
		p.loaded, s.regenerated = s, p.Runner.Regenerated()
	}
	return err
}

// runPast runs a check, and again for the tests that a crash hid, if past allows that for the test that crashed.
func (p *Prover) runPast(ctx context.Context, s *side, c config.Check, sel check.Selection, past func(report.ID) bool) (report.Result, error) {
	res, err := p.run(ctx, s, c, sel)
	latest := res
	for range maxResumes {
		crashed := slices.DeleteFunc(latest.Report.With(evidence.Failed), func(id report.ID) bool {
			return id.Name == "" || !latest.Report.Get(id).Crashed || !past(id) || slices.Contains(sel.Skip, id)
		})
		if err != nil || latest.Cut != "" || len(crashed) == 0 {
			break
		}
		sel.Skip = append(sel.Skip, crashed...)
		rest := sel
		if rest.Cover = nil; len(rest.Only) == 0 {
			rest.Only = suites(crashed)
		}
		latest, err = p.run(ctx, s, c, rest)
		res.Report.Merge(latest.Report)
		if latest.Challenge != evidence.NotRun {
			res.Challenged(latest.Challenge == evidence.Passed)
		}
	}
	return res, err
}

func always(report.ID) bool { return true }

// again reruns tests on s, and returns every attempt's status, starting with first.
func (p *Prover) again(ctx context.Context, s *side, c config.Check, sel check.Selection, ids []report.ID, first evidence.Status) (map[report.ID][]evidence.Status, error) {
	attempts := map[report.ID][]evidence.Status{}
	for _, id := range ids {
		attempts[id] = []evidence.Status{first}
	}
	for i := 0; i < reruns && len(ids) > 0; i++ {
		res, err := p.run(ctx, s, c, sel)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			status := res.Report.Get(id).Status
			if res.Challenge == evidence.Failed && p.base.results[c.Name].Challenge != evidence.Failed {
				status = evidence.Failed
			}
			if id.Name == "" && status == evidence.NotRun && res.Report != nil && res.Cut == "" {
				status = evidence.Passed // a suite is listed only when it fails
			}
			attempts[id] = append(attempts[id], status)
		}
		if res.Cut != "" {
			break // one more hang would cost the whole timeout again
		}
	}
	return attempts, nil
}

// suites lists the suites that ids belong to.
func suites(ids []report.ID) []report.ID {
	var out []report.ID
	for _, id := range ids {
		out = append(out, report.ID{Suite: id.Suite})
	}
	slices.SortFunc(out, report.ID.Compare)
	return slices.Compact(out)
}

func describe(c config.Check) string {
	if c.Criterion != nil {
		return c.Criterion.String()
	}
	return c.Run
}

func rowOf(c config.Check, base report.Result) evidence.Check {
	return evidence.Check{Name: c.Name, Command: describe(c), Criterion: c.Criterion, Dir: c.Dir, Base: outcome(base)}
}

// outcome sums up a result for the record.
func outcome(res report.Result) evidence.Outcome {
	o := evidence.Outcome{Exit: res.Exit, PerTest: res.Report != nil, Challenged: res.Challenge == evidence.Passed, Note: cmp.Or(res.Cut, res.Unmet),
		Passed:  len(res.Report.With(evidence.Passed)),
		Failed:  len(res.Report.With(evidence.Failed)),
		Skipped: len(res.Report.With(evidence.Skipped))}
	switch {
	case !res.Ran:
	case !res.OK() || o.Failed > 0:
		o.Status, o.Log = evidence.Failed, report.Clip(failingOutput(res), 6<<10)
	case o.PerTest && o.Passed == 0:
		o.Note = "no test ran"
	default:
		o.Status = evidence.Passed
	}
	return o
}

// failingOutput is the part of a check's output that tells why it failed.
func failingOutput(res report.Result) string {
	failed := res.Report.With(evidence.Failed)
	if len(failed) == 0 {
		return res.Log
	}
	log := report.Log{Limit: 6 << 10}
	for i, id := range failed {
		_, _ = log.Write([]byte("FAIL " + id.String() + "\n"))
		if output := res.Report.Get(id).Output; i == 0 || output != res.Report.Get(failed[i-1]).Output {
			_, _ = log.Write([]byte(output + "\n"))
		}
	}
	return log.String()
}
