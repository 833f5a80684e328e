package prove

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/atomicfile"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// baselineFormat changes whenever a cached baseline would be read differently.
const baselineFormat = "3"

// Preflight fetches the base's dependencies and runs its checks, or recalls their
// results. An environment in which they cannot run gives a *check.Fault.
func (p *Prover) Preflight(ctx context.Context, commit string) error {
	if err := p.Fetch(ctx, commit); err != nil {
		return err
	}
	file, keep := p.baselineCache()
	if recall(file, &p.base.results) {
		p.Progress("the base's results are known from an earlier run")
		for _, c := range p.checks {
			p.tell(c.Name, p.base, p.base.results[c.Name])
		}
		return nil
	}
	for _, c := range p.checks {
		if err := p.runOnBase(ctx, c); err != nil {
			return err
		}
	}
	return keep()
}

// Fetch is the first half of Preflight: it chooses the checks, and loads the base with its dependencies.
func (p *Prover) Fetch(ctx context.Context, commit string) (err error) {
	if p.base, err = p.open(ctx, commit); err != nil {
		return err
	}
	if p.checks = p.Config.Checks; len(p.checks) == 0 {
		p.checks, p.gaps = p.Runner.Detect(p.base.tree)
	}
	p.checks = distinct(p.checks)
	p.noteUnfetched()

	p.Progress("fetching dependencies")
	if err := p.load(ctx, p.base); err != nil {
		return err
	}
	p.gaps = append(p.gaps, p.base.fetched.Gaps...)
	for _, c := range p.checks {
		p.Runner.Provide(ctx, describe(c))
	}
	return nil
}

// Survey is the second half of Preflight for a person who is setting up: it recalls nothing,
// and goes on past a check that cannot run. tests is nil if only the exit code is known.
func (p *Prover) Survey(ctx context.Context, tell func(row evidence.Check, tests *report.Report, err error)) error {
	_, keep := p.baselineCache()
	whole := true
	for _, c := range p.checks {
		err := p.runOnBase(ctx, c)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		whole = whole && err == nil
		tell(rowOf(c, p.base.results[c.Name]), p.base.results[c.Name].Report, err)
	}
	if !whole {
		return nil
	}
	return keep()
}

// baselineCache gives the file of the base's results, and a function that stores them with what the checks have built.
func (p *Prover) baselineCache() (file string, keep func() error) {
	ws := p.Runner.Workspace
	checks, _ := json.Marshal(p.checks) // plain values cannot fail
	key := workspace.Key(baselineFormat, p.base.tree.ID, string(checks), ws.Fingerprint())
	keepBuilt := ws.Reuse(workspace.Key(p.base.fetched.Key, ws.Fingerprint()), key)
	file = filepath.Join(ws.RepoDir, "baseline", key)
	return file, func() error {
		keepBuilt()
		return atomicfile.Write(file, func(w io.Writer) error { return gob.NewEncoder(w).Encode(p.base.results) })
	}
}

func (p *Prover) runOnBase(ctx context.Context, c config.Check) error {
	p.Progress("on the base: running %s", describe(c))
	res, err := p.runPast(ctx, p.base, c, check.Selection{Canary: newCanary()}, always)
	if err != nil {
		return err
	}
	if fault := cannotRun(c.Name, res); fault != nil && (c.Criterion == nil && !p.guessedLinter(c) || !res.Ran) {
		return fault
	}
	p.base.results[c.Name] = res
	return nil
}

func recall(file string, results *map[string]report.Result) bool {
	f, err := os.Open(file)
	if err != nil {
		return false
	}
	defer f.Close()
	_ = os.Chtimes(file, time.Time{}, time.Now()) // its last use decides when it is evicted
	return gob.NewDecoder(f).Decode(results) == nil
}

// cannotRun tells a check that gives no answer from one that is merely red.
func cannotRun(name string, res report.Result) *check.Fault {
	fault := &check.Fault{Log: report.Clip(res.Log, 6<<10)}
	switch {
	case res.Cut != "":
		fault.What = fmt.Sprintf("The check `%s` gave no result on the base: %s.", name, res.Cut)
		fault.Next = "Correct that check under `checks` in `" + config.Path + "`"
		if res.Ran {
			fault.Next += ", or raise the limit that it passed"
		}
		fault.Next += "."
	case res.Report == nil && !res.OK() && (res.Exit == 126 || res.Exit == 127 || strings.Contains(res.Log, "] Error 127")):
		fault.What = fmt.Sprintf("The check `%s` could not start on the base: a program that it needs is missing or not executable.", name)
		fault.Next = "Install the program where autonom runs. If it is outside `/usr` and a script calls it, add its directory to `AUTONOM_SANDBOX_PATHS`."
	default:
		return nil
	}
	return fault
}

func (p *Prover) noteUnfetched() {
	note := func(what string, files []string) {
		if len(files) > 0 {
			p.gaps = append(p.gaps, fmt.Sprintf("%s were not fetched (%d): `%s`.", what, len(files), strings.Join(files[:min(len(files), 5)], "`, `")))
		}
	}
	note("Submodules", p.base.tree.Submodules())
	note("Git LFS files", p.base.tree.LFSPointers())
	if len(p.checks) == 0 {
		p.gaps = append(p.gaps, "No checks are configured, and none was detected.")
	}
}

// Baseline is what is known before any change: the checks on the base, and what fails there.
func (p *Prover) Baseline() (j evidence.Judgement, failing []evidence.Failure) {
	j.Gaps = p.gaps
	for _, c := range p.checks {
		res := p.base.results[c.Name]
		j.Checks = append(j.Checks, rowOf(c, res))
		for _, id := range res.Report.With(evidence.Failed) {
			if len(failing) < maxFailures {
				failing = append(failing, testFailure(c.Name, id, res.Report.Get(id)))
			}
		}
	}
	return j, failing
}

// Provable says, before any model is paid, why no change could be proven
// against spec. It returns nil if one could.
func (p *Prover) Provable(ctx context.Context, spec evidence.Spec) (*evidence.Question, error) {
	holds := spec.Kind != evidence.Refactor && spec.Kind != evidence.Bump
	for i, want := range spec.Done {
		if want.NeedsTests() {
			holds = false
			continue
		}
		res, err := p.onBase(ctx, i+1, want)
		if err != nil {
			return nil, err
		}
		if !res.Ran {
			return nil, &check.Fault{What: fmt.Sprintf("Criterion %d gave no result on the base: %s.", i+1, res.Cut),
				Next: "State it in another way."}
		}
		holds = holds && res.OK()
	}
	if !holds {
		return nil, nil
	}
	return &evidence.Question{
		Text:    "Every criterion already holds on the base, so none could show that a change did anything. What should be different afterwards?",
		Options: []string{"Add a criterion that fails today, such as a `test`.", "Set `kind: refactor`: no behaviour change is meant.", "Drop the task: it is already done."},
		Drop:    3,
	}, nil
}
