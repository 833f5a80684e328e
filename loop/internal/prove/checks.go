package prove

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/deps"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/evidence/spec"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// reruns is how often a result that matters is tried again, to tell it from luck.
const reruns = 2

// runChecks runs the checks on the head and, beside them, those on the base that are not known yet.
func (p *Prover) runChecks(ctx context.Context, s *subject, last *Trial) error {
	s.checks = p.checksFor(s)
	sel := check.Selection{Cover: bump.ToCover(s.Moves.Members)}
	for _, f := range s.Change.Files {
		sel.Changed = append(sel.Changed, f.BasePath(), f.Path)
		if !f.TestSide && f.NewMode != "" && !p.GateOnly {
			sel.Cover = append(sel.Cover, f.Path)
		}
	}
	if s.Spec.Kind == evidence.Tests {
		sel.Cover = append(sel.Cover, s.underTest()...)
	}
	onBase, onHead := p.owedOnBase(p.neededOnBase(s)), p.wholeRuns(s.commit, s.checks, sel)
	if len(onBase) > 0 {
		if err := p.Lab.Warm(ctx, p.base.memory, s.checks); err != nil {
			return err
		}
	}
	if err := p.planAhead(ctx, s); err != nil {
		return err
	}
	for _, e := range onHead {
		p.Progress("running %s", e.Check.DescribeWithDir())
	}
	outcomes, err := p.Lab.Run(ctx, slices.Concat(onBase, onHead, s.ahead.experiments)...)
	if err != nil {
		return err
	}
	whole := len(onBase) + len(onHead)
	outcomes, s.ahead.outcomes = outcomes[:whole], outcomes[whole:]
	if err := p.takeBase(onBase, outcomes[:len(onBase)]); err != nil {
		return err
	}

	results, setup := map[string]report.Result{}, check.Setup{}
	for i, o := range outcomes[len(onBase):] {
		if o.Fault != nil {
			return s.blame(o.Fault)
		}
		results[onHead[i].Check.Name], setup = o.Attempts[0], o.Setup
	}
	failing := slices.DeleteFunc(slices.Clone(s.checks), func(c config.Check) bool { return results[c.Name].OK() })
	if err := p.runOnBase(ctx, p.owedOnBase(failing)); err != nil {
		return err
	}
	for _, c := range s.checks {
		runs := p.describe(c)
		runs.Head = results[c.Name]
		if last != nil {
			runs.Last = last.reports[c.Name]
		}
		s.Checks = append(s.Checks, runs)
	}
	// Tests are what the runners ran.
	base, head := judge.Reports(s.Checks)
	s.Change, s.Own = s.Change.WithRoles(p.Config.Tests, base, head), s.Own.WithRoles(p.Config.Tests, base, head)
	return s.blame(p.noteSetup(ctx, s, setup))
}

// neededOnBase leaves out, for an existing change, the linters that no config asks for: their result on the base
// matters only if they fail on the head. Some check has to run there, to show how the base is set up.
func (p *Prover) neededOnBase(s *subject) []config.Check {
	others := slices.DeleteFunc(slices.Clone(s.checks), func(c config.Check) bool { return p.describe(c).GuessedLinter() })
	if !s.Existing || !slices.ContainsFunc(others, p.base.has) {
		return s.checks
	}
	return others
}

// checksFor lists the base's checks whose paths the change touches, and those of any project that it adds.
func (p *Prover) checksFor(s *subject) []config.Check {
	checks := slices.DeleteFunc(slices.Clone(p.base.checks), func(c config.Check) bool {
		touched := slices.ContainsFunc(s.Change.Files, func(f evidence.FileChange) bool {
			return spec.InScope(c.Paths, f.Path) || spec.InScope(c.Paths, f.BasePath())
		})
		return len(c.Paths) > 0 && !touched
	})
	s.Partial = len(checks) < len(p.base.checks)
	if len(p.Config.Checks) > 0 {
		return checks
	}
	checks = slices.DeleteFunc(checks, func(c config.Check) bool { return s.deletesProject(c.Dir) })
	detected, _ := p.Lab.Ecosystems().Detect(s.tree)
	for _, c := range detected {
		if !slices.ContainsFunc(checks, func(old config.Check) bool { return old.Run == c.Run && old.Dir == c.Dir }) {
			checks = append(checks, c)
		}
	}
	all := slices.Clone(checks)
	return distinct(slices.DeleteFunc(checks, func(c config.Check) bool { return s.lintsElsewhere(c, all) }))
}

// lintsElsewhere reports whether a detected check lints a project, while the change edits only the code of projects beside it.
// Types are another matter, since they pass from one project to the next.
func (s *subject) lintsElsewhere(c config.Check, all []config.Check) bool {
	if !strings.HasPrefix(c.Name, "lint ") || c.Dir == "" {
		return false
	}
	for _, f := range s.Change.Files {
		beside := slices.ContainsFunc(all, func(other config.Check) bool {
			return other.Dir != "" && check.Within(f.Path, other.Dir) && !check.Within(c.Dir, other.Dir)
		})
		// A project may hold the others' rules, or their dependencies.
		shared := strings.Contains(f.Path, "lint") || deps.EcosystemOf(f.Path) != ""
		if !beside || shared || check.Within(f.Path, c.Dir) || check.Within(f.BasePath(), c.Dir) {
			return false
		}
	}
	return true
}

// deletesProject reports whether the change deletes a whole subfolder, and moves nothing out of it. The guards judge the loss of its tests.
func (s *subject) deletesProject(dir string) bool {
	movesOut := func(f evidence.FileChange) bool { return strings.HasPrefix(f.OldPath, dir+"/") }
	_, err := fs.Stat(s.tree, path.Clean(dir))
	return errors.Is(err, fs.ErrNotExist) && !slices.ContainsFunc(s.Change.Files, movesOut)
}

// noteSetup adds to the case what the reader should know of how both sides were prepared.
func (p *Prover) noteSetup(ctx context.Context, s *subject, head check.Setup) error {
	env, err := p.Lab.Env(ctx, s.commit)
	if err != nil {
		return err
	}
	base := p.base.memory.Setup
	for _, gap := range slices.Concat(base.Gaps, env.Gaps, head.Gaps) {
		if !slices.Contains(s.Gaps, gap) {
			s.Gaps = append(s.Gaps, gap)
		}
	}
	s.Tools, s.Lacking = env.Tools, env.Lacking
	for _, fault := range head.Failed {
		if !slices.ContainsFunc(base.Failed, func(old check.Fault) bool { return old.What == fault.What }) {
			return &fault
		}
	}
	s.Stale = slices.DeleteFunc(slices.Clone(head.Regenerated), func(file string) bool { return slices.Contains(base.Regenerated, file) })
	return nil
}

// rerunSuspects tries again what newly fails, with nothing beside it. Whole suites run, since a test may fail only after another.
func (p *Prover) rerunSuspects(ctx context.Context, s *subject) error {
	var round round
	again := func(commit string, c config.Check, ids []report.ID) lab.Experiment {
		return lab.Experiment{Commit: commit, Check: c, Select: check.Selection{Only: report.Suites(ids)}, Attempts: reruns, Purpose: toTellFlakes}
	}
	for i, c := range s.checks {
		runs := &s.Checks[i]
		suspects, onBase := runs.Suspects()
		if len(suspects) > 0 {
			round.add(again(s.commit, c, suspects), into(&runs.HeadAgain))
		}
		if len(onBase) > 0 {
			round.add(again(p.base.commit, c, onBase), into(&runs.BaseAgain))
		}
		if runs.DoubtsExit() {
			round.add(again(s.commit, c, nil), into(&runs.ExitAgain))
		}
	}
	if len(round.experiments) > 0 {
		p.Progress("rerunning what failed, to tell a flake")
	}
	return round.run(ctx, p.Lab.RunAlone)
}
