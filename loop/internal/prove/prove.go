// Package prove judges a commit against the base: checks, criteria and guards.
//
// It takes nothing from a builder but the commit. Every check runs on a fresh
// checkout, so ignored and untracked files cannot help it.
package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/guard"
	"autonom/evidence/impact"
	"autonom/evidence/redact"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// maxFailures is how many failures of one tree are kept.
const maxFailures = 30

// A Prover judges the commits of one run. Call Preflight first, and Close last.
type Prover struct {
	Runner   *check.Runner
	Repo     *git.Mirror
	Config   config.Config
	Secrets  *redact.Redactor
	Progress func(format string, args ...any)
	// Ran, if set, is told of each run of a check.
	Ran    func(name, commit string, res report.Result)
	Hints  Hints
	Grants []evidence.Grant
	// Shared is the commit of a branch to which people have added, and Theirs are the files that they changed last.
	Shared string
	Theirs []string

	base   *side
	checks []config.Check
	gaps   []string
	loaded *side  // what the worktree holds, if a check may run on it
	given  *Trial // the existing change that builders work on top of, if there is one

	members   []evidence.Member
	inspected string // the fingerprint of the moves that members describe
}

// A side is a commit that checks run on.
type side struct {
	commit  string
	tree    *git.Tree
	results map[string]report.Result // of whole checks, by name

	fetched     check.Fetched
	regenerated []string // the tracked files that setup rewrites
}

// A Trial is the judgement of one commit.
type Trial struct {
	evidence.Judgement
	Commit, Tree string
	Dependencies []evidence.Dependency
	Members      []evidence.Member // what is inside them, if any moved
	// Regressed names the tests that passed before and fail here, reruns included.
	Regressed []string
	// Held is set when the commit does something forbidden. No check ran on it.
	Held bool

	results  map[string]report.Result
	coverage report.Coverage
	moves    []deps.Change
}

// trial is a Trial in the making.
type trial struct {
	*Prover
	*Trial
	spec   evidence.Spec
	last   *Trial
	change guard.Change
	own    guard.Change // the part of it that rules for builders apply to
	checks []config.Check
	head   *side
	sides  []*side // the head, and every blend made so far

	runs     guard.Runs
	unproven bool
	theirs   []string        // the files that are as a person left them
	newNames map[string]bool // made on first use
}

// Judge tries commit against spec. last is the last kept checkpoint's Trial, or nil.
func (p *Prover) Judge(ctx context.Context, spec evidence.Spec, commit string, last *Trial) (*Trial, error) {
	return p.try(ctx, spec, commit, last, (*trial).diff, (*trial).permit, (*trial).inspect, (*trial).runChecks, (*trial).compare,
		(*trial).weighMoves, (*trial).criteria, (*trial).replay, (*trial).guards, (*trial).sumUp)
}

// JudgeExisting is Judge for a change that no builder made. What it lacks in
// proof or permission is for review, and no failure. Later commits are repairs on top of it.
func (p *Prover) JudgeExisting(ctx context.Context, spec evidence.Spec, commit string) (t *Trial, err error) {
	p.given = &Trial{Commit: commit}
	if t, err = p.Judge(ctx, spec, commit, nil); err == nil {
		p.given = t
	}
	return t, err
}

func (t *trial) existing() bool { return t.given != nil && t.given.Commit == t.Commit }

// Glance tells what commit changes and whether it may be published. It runs nothing, and proves nothing.
func (p *Prover) Glance(ctx context.Context, spec evidence.Spec, commit string) (*Trial, error) {
	t, err := p.try(ctx, spec, commit, nil, (*trial).diff, (*trial).permit)
	if err == nil {
		t.Gaps = append(t.Gaps, "The run ended before any check had judged this change.")
	}
	return t, err
}

// Lend checks out commit for the builder, with its dependencies.
func (p *Prover) Lend(ctx context.Context, commit string) error {
	p.loaded = nil
	s, err := p.open(ctx, commit)
	if err != nil {
		return err
	}
	defer s.tree.Close()
	err = p.Runner.Prepare(ctx, commit, s.tree)
	if _, ok := errors.AsType[*check.Fault](err); ok {
		return p.Runner.Workspace.Checkout(ctx, commit) // the builder has been told, and may mend it
	}
	return err
}

// Assess works out a trial's impact. Only the trial that is handed over needs that.
func (p *Prover) Assess(ctx context.Context, t *Trial) (evidence.Impact, error) {
	head, err := p.Repo.Tree(ctx, t.Commit)
	if err != nil {
		return t.Impact, err
	}
	return impact.Of(p.base.tree, head, t.Impact.Files, p.Config.Areas, t.coverage), head.Close()
}

func (p *Prover) try(ctx context.Context, spec evidence.Spec, commit string, last *Trial, steps ...func(*trial, context.Context) error) (*Trial, error) {
	head, err := p.open(ctx, commit)
	if err != nil {
		return nil, err
	}
	t := &trial{Prover: p, spec: spec, last: last, head: head, sides: []*side{head}, Trial: &Trial{Commit: commit, Tree: head.tree.ID, results: head.results}}
	defer t.close()
	for _, step := range steps {
		var fault *check.Fault
		if err := step(t, ctx); errors.As(err, &fault) {
			// The base got this far, so the change is at fault.
			t.fail(evidence.Failure{Check: "setup", Message: fault.What, Output: fault.Log})
		} else if err != nil {
			return nil, err
		}
		if fault != nil || t.Held {
			break
		}
	}
	t.Findings = guard.Granted(t.Findings, p.Grants, t.Dependencies)
	for _, f := range t.Findings {
		if f.Severity == evidence.Block {
			t.fail(evidence.Failure{Check: evidence.GuardCheck, Test: f.Symbol, File: f.File, Line: f.Line, Message: f.Message})
		}
	}
	return t.Trial, errors.Join(head.tree.Err(), p.base.tree.Err())
}

func (t *trial) diff(ctx context.Context) (err error) {
	if t.change, err = t.changeFrom(ctx, t.base); err != nil {
		return err
	}
	t.own, t.Impact.Files, t.Gaps = t.change, t.change.Files, slices.Clone(t.gaps)
	t.moves = deps.Diff(t.base.tree, t.head.tree, t.change.Files)
	for _, d := range t.moves {
		t.Dependencies = append(t.Dependencies, d.Dependency)
	}
	if t.given == nil || t.existing() && t.spec.Kind != evidence.Bump {
		return nil
	}
	start, err := t.open(ctx, t.given.Commit)
	if err != nil {
		return err
	}
	t.sides = append(t.sides, start)
	t.own, err = t.changeFrom(ctx, start)
	return err
}

func (t *trial) changeFrom(ctx context.Context, s *side) (guard.Change, error) {
	files, err := t.Repo.Diff(ctx, s.commit, t.head.commit)
	for i, f := range files {
		files[i].TestSide = guard.TestSide(f.Path)
	}
	return guard.Change{Base: s.tree, Head: t.head.tree, Files: files}, err
}

// fail notes a failure, unless another check has already named it.
func (t *trial) fail(f evidence.Failure) {
	f.Output = report.Clip(f.Output, 4<<10)
	known := slices.ContainsFunc(t.Failures, func(old evidence.Failure) bool {
		return old.File == f.File && old.Line == f.Line && old.Message == f.Message && (f.File != "" || old.Check == f.Check) &&
			(old.Test == f.Test || old.Test == "" || f.Test == "")
	})
	if !known && len(t.Failures) < maxFailures {
		t.Failures = append(t.Failures, f)
	}
}

func (t *trial) find(severity evidence.Severity, kind, symbol, format string, args ...any) {
	t.Findings = append(t.Findings, evidence.Finding{Kind: kind, Severity: severity, Symbol: symbol, Message: fmt.Sprintf(format, args...)})
}

func (t *trial) close() {
	for _, s := range t.sides {
		s.tree.Close()
	}
}

// Close releases the base.
func (p *Prover) Close() {
	if p.base != nil {
		p.base.tree.Close()
	}
}

// Better reports whether t is at least as good a result to hand over as other.
func (t *Trial) Better(other *Trial) bool {
	score := func(t *Trial) []int {
		honest, met, passed := 1, map[int]bool{}, 0
		if t.Has(evidence.Block) {
			honest = 0
		}
		for _, p := range t.Proofs {
			if p.Head.Status == evidence.Passed {
				met[p.Criterion] = true
			}
		}
		for _, c := range t.Checks {
			passed += c.Head.Passed
		}
		return []int{-min(len(t.Failures), 1), honest, min(len(t.Impact.Files), 1), len(met), passed, -len(t.Failures)}
	}
	return slices.Compare(score(t), score(other)) >= 0
}
