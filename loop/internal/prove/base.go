package prove

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// base is what is known of the commit that every change is compared with.
type base struct {
	commit string
	tree   *git.Tree
	checks []config.Check
	gaps   []string
	tools  []string
	memory *lab.Memory
	// announced is set once progress has told where its results come from.
	announced bool
	// results holds the whole checks that have run or were recalled, and criteria the first attempt at each criterion.
	results, criteria map[string]report.Result
}

// Fetch chooses the checks, installs the base's dependencies and recalls what earlier runs
// know of it. An environment that cannot be had gives a *check.Fault.
func (p *Prover) Fetch(ctx context.Context, commit string) (err error) {
	b := &p.base
	*b = base{commit: commit, checks: p.Config.Checks, results: map[string]report.Result{}, criteria: map[string]report.Result{}}
	if b.tree, err = p.Lab.Tree(ctx, commit); err != nil {
		return err
	}
	if len(b.checks) == 0 {
		b.checks, b.gaps = p.Lab.Ecosystems().Detect(b.tree)
	}
	b.checks, b.gaps = distinct(b.checks), append(b.gaps, p.Gaps...)
	if !p.OnlyCI {
		b.noteUnfetched()
	}

	p.Progress("fetching dependencies")
	if b.memory, err = p.Lab.Recall(ctx, commit, b.checks); err != nil {
		return err
	}
	env, err := p.Lab.Env(ctx, commit)
	if err != nil {
		return err
	}
	b.gaps, b.tools = append(b.gaps, env.Gaps...), env.Tools
	maps.Copy(b.results, b.memory.Results)
	return nil
}

// distinct gives each check a name of its own. Criteria come last, since each needs a clean checkout.
func distinct(checks []config.Check) []config.Check {
	var commands, criteria []config.Check
	taken := map[string]bool{}
	for _, c := range checks {
		for n, name := 2, c.Name; taken[c.Name]; n++ {
			c.Name = fmt.Sprintf("%s %d", name, n)
		}
		taken[c.Name] = true
		if c.Criterion == nil {
			commands = append(commands, c)
		} else {
			criteria = append(criteria, c)
		}
	}
	return append(commands, criteria...)
}

func (b *base) has(c config.Check) bool {
	return slices.ContainsFunc(b.checks, func(own config.Check) bool { return own.Name == c.Name })
}

func (b *base) noteUnfetched() {
	note := func(what string, files []string) {
		if len(files) > 0 {
			b.gaps = append(b.gaps, fmt.Sprintf("%s were not fetched (%d): `%s`.", what, len(files), strings.Join(files[:min(len(files), 5)], "`, `")))
		}
	}
	note("Submodules", b.tree.Unfetched(b.tree.Submodules()))
	note("Git LFS files", b.tree.Unfetched(b.tree.LFSPointers()))
	if len(b.checks) == 0 {
		b.gaps = append(b.gaps, "No checks are configured, and none was detected.")
	}
}

// Preflight runs the checks on the base, so that a broken environment costs no model call. It gives a *check.Fault for one.
func (p *Prover) Preflight(ctx context.Context) error {
	es := p.owedOnBase(p.base.checks)
	if len(es) == 0 {
		return p.SetUp(ctx, !p.base.memory.Known)
	}
	return p.runOnBase(ctx, es)
}

func (p *Prover) runOnBase(ctx context.Context, es []lab.Experiment) error {
	outcomes, err := p.Lab.Run(ctx, es...)
	if err != nil {
		return err
	}
	return p.takeBase(es, outcomes)
}

// SetUp tries the config's setup on the base, if needed says so.
func (p *Prover) SetUp(ctx context.Context, needed bool) (err error) {
	if needed {
		p.base.memory.Setup, err = p.Lab.Load(ctx, p.base.commit)
	}
	return err
}

// owedOnBase lists the experiments for those of the checks whose results on the base are not known.
func (p *Prover) owedOnBase(checks []config.Check) []lab.Experiment {
	checks = slices.DeleteFunc(slices.Clone(checks), func(c config.Check) bool {
		_, known := p.base.results[c.Name]
		return known || !p.base.has(c)
	})
	es := p.wholeRuns(p.base.commit, checks, check.Selection{})
	for _, e := range es {
		p.Progress("on the base: running %s", e.Check.DescribeWithDir())
	}
	if len(es) == 0 && len(p.base.memory.Results) > 0 && !p.base.announced {
		p.Progress("the base's results are known from an earlier run")
	}
	p.base.announced = true
	return es
}

// wholeRuns lists an experiment for each check that has something to run.
func (p *Prover) wholeRuns(commit string, checks []config.Check, sel check.Selection) (es []lab.Experiment) {
	for _, c := range checks {
		if !p.describe(c).ReadsReports() {
			follows := len(es) > 0 && len(p.Config.Checks) > 0 && c.Criterion == nil
			es = append(es, lab.Experiment{Commit: commit, Check: c, Select: sel, Challenge: true, Settle: true, Follows: follows})
		}
	}
	return es
}

// takeBase notes the outcomes of whole checks on the base. If one could not run, the error is a *check.Fault.
func (p *Prover) takeBase(es []lab.Experiment, outcomes []lab.Outcome) error {
	for i, o := range outcomes {
		if o.Fault != nil {
			return o.Fault
		}
		c, res := es[i].Check, o.Attempts[0]
		// A guess that cannot start leaves the other checks to go by.
		dispensable := p.describe(c).GuessedLinter() || len(p.Config.Checks) == 0 && c.Dir != "" && res.CouldNotStart() && len(p.base.checks) > 1
		mustRun := c.Criterion == nil && !dispensable || !res.Ran
		if fault := cannotRun(c.Name, res); fault != nil && mustRun {
			return fault
		}
		p.base.results[c.Name] = res
	}
	if len(es) == 0 {
		return nil
	}
	return p.Lab.Remember(p.base.memory, es, outcomes)
}

// cannotRun tells a check that gives no answer from one that is merely red.
func cannotRun(name string, res report.Result) *check.Fault {
	fault := &check.Fault{Log: report.Clip(res.Log, 6<<10)}
	switch {
	case res.Cut != "" && !res.Unread:
		fault.What = fmt.Sprintf("The check `%s` gave no result on the base: %s.", name, res.Cut)
		fault.Next = "Correct that check under `checks` in `" + config.Path + "`"
		if res.Ran {
			fault.Next += ", or raise the limit that it passed"
		}
		fault.Next += "."
	case res.CouldNotStart():
		why := "a program or a library that it needs is missing or not executable"
		if missing := res.Missing(); missing != "" {
			why = fmt.Sprintf("`%s` is missing", missing)
		}
		fault.What = fmt.Sprintf("The check `%s` could not start on the base: %s.", name, why)
		fault.Next = "Install it where autonom runs. If a program is outside `/usr` and a script calls it, add its directory to `AUTONOM_SANDBOX_PATHS`."
	default:
		return nil
	}
	return fault
}

// describe gives a check as the judge knows it, with its result on the base.
func (p *Prover) describe(c config.Check) judge.Check {
	return judge.Check{
		Name: c.Name, Command: c.Describe(), Dir: c.Dir, Criterion: c.Criterion,
		Detected: len(p.Config.Checks) == 0, Base: p.base.results[c.Name],
	}
}

// Baseline is what is known before any change: the checks on the base, and what fails there.
func (p *Prover) Baseline() (j evidence.Judgement, failing []evidence.Failure) {
	var checks []judge.Check
	for _, c := range p.base.checks {
		checks = append(checks, p.describe(c))
	}
	j.Gaps = slices.Concat(p.base.gaps, p.base.memory.Setup.Gaps)
	j.Tools = p.base.tools
	j.Checks, failing = judge.Baseline(checks)
	return j, failing
}

// Survey is Preflight for a person who is setting up: it recalls nothing, and goes
// on past a check that cannot run. tests is nil if only the exit code is known.
func (p *Prover) Survey(ctx context.Context, tell func(row evidence.Check, tests *report.Report, err error)) error {
	clear(p.base.results)
	es := p.owedOnBase(p.base.checks)
	outcomes, err := p.Lab.Run(ctx, es...)
	if err != nil {
		return err
	}
	faults := map[string]error{}
	for i, e := range es {
		faults[e.Check.Name] = p.takeBase(es[i:i+1], outcomes[i:i+1])
	}
	known, _ := p.Baseline()
	for _, row := range known.Checks {
		tell(row, p.base.results[row.Name].Report, faults[row.Name])
	}
	return nil
}
