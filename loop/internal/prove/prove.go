// Package prove chooses the experiments that a commit needs, has the lab run them and the judge rule on them.
//
// It takes nothing from a builder but the commit. Every check runs on a fresh
// checkout, so ignored and untracked files cannot help it.
//
// Up to three tests are rerun as proof, narrowed to themselves or their files. If both reruns of one side contradict its first
// attempt, the test may need its neighbours, so its whole suite is tried four times on each side. A command whose tests are red
// on both sides runs again without them, so that its later steps run too. Where no check reports single tests, one proves a
// change if it passes on the base, fails there with the new tests, and passes on the head.
package prove

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"sync"

	"autonom/evidence"
	"autonom/evidence/deps"
	"autonom/evidence/guard"
	"autonom/evidence/impact"
	"autonom/evidence/judge"
	"autonom/evidence/redact"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// Author signs commits for which no other author was given.
var Author = git.Author{Name: "autonom", Email: "autonom@localhost"}

// A Prover judges the commits of one run. Call Fetch first, and Close last.
type Prover struct {
	Lab      *lab.Lab
	Repo     *git.Mirror
	Config   config.Config
	Secrets  *redact.Redactor
	Progress func(format string, args ...any)
	Hints    Hints
	Grants   []evidence.Grant
	// GateOnly leaves out the experiments that cannot change the gate.
	GateOnly bool
	// OnlyCI is set when no check could notice the change, so that having none is no gap.
	OnlyCI bool
	// Hurried looks for proof only among the likely tests, and tries those while the suite runs.
	Hurried bool
	// Gaps are known before anything is fetched.
	Gaps []string
	// Shared is the commit of a branch to which people have added, and Theirs are the files that they changed last.
	Shared string
	Theirs []string
	// Merge is set if Shared is a merge whose conflicts each commit is to resolve.
	Merge *evidence.Merge
	// Exam, if set, gives the exam for a change, and Asked is the text that it is written from.
	Exam  func(ctx context.Context, head fs.FS) (*evidence.Exam, error)
	Asked string

	base base
	// baseFault is set if FetchFor had to do without the base's own dependencies.
	baseFault string
	given     *Trial // the existing change that builders work on top of, if there is one

	members   []evidence.Member
	inspected string // the fingerprint of the moves that members describe
}

// A Trial is the ruling on one commit.
type Trial struct {
	judge.Ruling
	Commit, Tree string
	Dependencies []evidence.Dependency
	Members      []evidence.Member // what is inside them, if any moved

	reports  map[string]*report.Report // by the check's name
	coverage report.Coverage
	moves    []deps.Change
}

// A subject is a commit that is being tried, and the case that is being made about it.
type subject struct {
	judge.Case
	commit string
	tree   *git.Tree
	checks []config.Check    // as in Case.Checks
	mixes  map[string]string // commits, by their tree
	ahead  ahead
}

// Judge tries commit against spec. last is the last kept checkpoint's Trial, or nil.
func (p *Prover) Judge(ctx context.Context, spec evidence.Spec, commit string, last *Trial) (*Trial, error) {
	s, err := p.open(ctx, spec, commit)
	if err != nil {
		return nil, err
	}
	if !judge.Glance(s.Case).Held {
		if err := p.experiment(ctx, s, last); err != nil {
			return nil, err
		}
	}
	coverage := s.coverage()
	s.measureMoves(coverage)
	ruling := judge.Judge(s.Case)
	// Each failure that a builder is shown costs the exam a blind test, so it waits until nothing else fails.
	if p.Exam != nil && len(ruling.Failures) == 0 {
		if err := p.sit(ctx, s); err != nil {
			return nil, err
		}
		ruling = judge.Examine(s.Case, ruling)
	}
	if spec.Kind == evidence.Refactor && len(ruling.Failures) == 0 {
		ruling = judge.WeighRefactor(ruling, impact.Of(p.base.tree, s.tree, s.Change.Files, nil, coverage).Coverage)
	}
	if len(ruling.Failures) > 0 && s.Existing && spec.Kind == evidence.Bump && !p.GateOnly {
		if err := p.bisect(ctx, s); err != nil {
			return nil, err
		}
	}
	t := s.trial(ruling)
	if !judge.MissedByMeasuring(s.Case, ruling, coverage) {
		t.coverage = coverage
	}
	return t, p.Lab.Release(p.base.commit)
}

// experiment gathers the evidence. Each step looks at what the ones before it have shown.
func (p *Prover) experiment(ctx context.Context, s *subject, last *Trial) error {
	if err := p.inspect(ctx, s); err != nil || s.Fault != nil {
		return err
	}
	if err := p.runChecks(ctx, s, last); err != nil || s.Fault != nil {
		return err
	}
	if err := p.rerunSuspects(ctx, s); err != nil {
		return err
	}
	soFar := judge.Compare(s.Case)
	if len(soFar.Regressed) > 0 && !s.Existing {
		return nil // the cycle is rolled back
	}
	return p.prove(ctx, s, len(soFar.Failures) == 0)
}

// JudgeExisting is Judge for a change that no builder made. What it lacks in
// proof or permission is for review, and no failure. Later commits are repairs on top of it.
func (p *Prover) JudgeExisting(ctx context.Context, spec evidence.Spec, commit string) (*Trial, error) {
	p.given = &Trial{Commit: commit}
	t, err := p.Judge(ctx, spec, commit, nil)
	if err == nil {
		p.given = t
	}
	return t, err
}

// Glance tells what commit changes and whether it may be published. It runs nothing, and proves nothing.
func (p *Prover) Glance(ctx context.Context, spec evidence.Spec, commit string) (*Trial, error) {
	s, err := p.open(ctx, spec, commit)
	if err != nil {
		return nil, err
	}
	s.Gaps = append(s.Gaps, "The run ended before any check had judged this change.")
	return s.trial(judge.Glance(s.Case)), p.Lab.Release(p.base.commit)
}

// Assess works out a trial's impact. Only the trial that is handed over needs that.
func (p *Prover) Assess(ctx context.Context, t *Trial) (evidence.Impact, error) {
	head, err := p.Lab.Tree(ctx, t.Commit)
	if err != nil {
		return t.Impact, err
	}
	return impact.Of(p.base.tree, head, t.Impact.Files, p.Config.Areas, t.coverage), nil
}

// Close releases all trees.
func (p *Prover) Close() { _ = p.Lab.Release("") }

// open begins the case about a commit with all that its files can tell.
func (p *Prover) open(ctx context.Context, spec evidence.Spec, commit string) (*subject, error) {
	s := &subject{commit: commit}
	var err error
	if s.tree, err = p.Lab.Tree(ctx, commit); err != nil {
		return nil, err
	}
	if s.Change, err = p.change(ctx, p.base.commit, commit); err != nil {
		return nil, err
	}
	s.Asked, s.BaseFault = p.Asked, p.baseFault
	s.mixes = map[string]string{p.base.tree.ID: p.base.commit, s.tree.ID: commit}
	s.Spec, s.Own, s.Grants, s.Gaps = spec, s.Change, p.Grants, slices.Clone(p.base.gaps)
	s.NewNames = sync.OnceValue(func() map[string]bool { return judge.NewNames(s.Change) })
	s.OnlyTypes = sync.OnceValue(func() bool { return changesOnlyTypes(s.Change) })
	s.Moves = judge.Moves{Changes: deps.Diff(p.base.tree, s.tree, s.Change.Files), Title: p.Hints.Title}
	if spec.Kind != evidence.Bump { // The guards judge a tool's pin as any other setting.
		s.Moves.Changes = slices.DeleteFunc(s.Moves.Changes, func(c deps.Change) bool { return c.Ecosystem == evidence.Tools })
	}
	if given := p.given; given != nil {
		s.Existing = given.Commit == commit
		s.Moves.OnBump, s.Moves.Given = !s.Existing, given.moves
		s.Moves.Repair = !s.Existing && len(given.Failures) > 0
		if !s.Existing || spec.Kind == evidence.Bump {
			s.Own, err = p.change(ctx, given.Commit, commit)
		}
	}
	if err != nil {
		return nil, err
	}
	if s.Theirs, err = p.stillTheirs(ctx, commit); err != nil {
		return nil, err
	}
	if s.Conflicts, err = p.conflicts(ctx, s); err != nil {
		return nil, err
	}
	s.Forbidden = judge.Forbid(s.Case, guard.Policy{
		Protected: p.Config.Protected, ByDefault: !p.Config.ListsProtected,
		NewDependencies: p.Config.NewDependencies, Secrets: p.Secrets,
	})
	return s, nil
}

func (p *Prover) change(ctx context.Context, from, to string) (guard.Change, error) {
	base, baseErr := p.Lab.Tree(ctx, from)
	head, headErr := p.Lab.Tree(ctx, to)
	files, err := p.Repo.Diff(ctx, from, to)
	if err = errors.Join(baseErr, headErr, err); err != nil {
		return guard.Change{}, err
	}
	return guard.Change{Base: base, Head: head, Files: files}.WithRoles(p.Config.Tests), nil
}

// stillTheirs lists the files that people changed last, and that commit leaves as they left them.
func (p *Prover) stillTheirs(ctx context.Context, commit string) ([]string, error) {
	if len(p.Theirs) == 0 {
		return nil, nil
	}
	since, err := p.Repo.Diff(ctx, p.Shared, commit)
	return slices.DeleteFunc(slices.Clone(p.Theirs), func(file string) bool {
		return slices.ContainsFunc(since, func(f evidence.FileChange) bool { return f.Path == file || f.OldPath == file })
	}), err
}

// blame notes a fault of the head's environment. The base got this far, so it is the change's. Other errors are passed on.
// So is a registry's refusal, unless a builder can do without the package.
func (s *subject) blame(err error) error {
	if fault, ok := errors.AsType[*check.Fault](err); ok && (!fault.OfRegistry() || !s.Existing) {
		s.Fault = (*evidence.Problem)(fault)
		return nil
	}
	return err
}

// coverage merges what the checks measured. A file that some tests may have run unseen counts only if all of it was seen to run.
func (s *subject) coverage() (all report.Coverage) {
	for _, c := range s.Checks {
		all.Merge(c.Head.Coverage)
	}
	for _, c := range s.Checks {
		for _, file := range c.Head.Unmeasured {
			if slices.Contains(slices.Collect(maps.Values(all[file])), false) {
				delete(all, file)
			}
		}
	}
	return all
}

func (s *subject) trial(ruling judge.Ruling) *Trial {
	t := &Trial{
		Ruling: ruling, Commit: s.commit, Tree: s.tree.ID, Dependencies: s.Moves.Dependencies(), Members: s.Moves.Members,
		reports: map[string]*report.Report{}, moves: s.Moves.Changes,
	}
	for _, c := range s.Checks {
		t.reports[c.Name] = c.Head.Report
	}
	return t
}

// Better reports whether t is at least as good a result to hand over as other.
func (t *Trial) Better(other *Trial) bool { return slices.Compare(t.score(), other.score()) >= 0 }

// score lists what makes a result good, the most important first.
func (t *Trial) score() []int {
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
