package prove

// This file runs the exam: on the base to admit its tests, and on the head's product to hold the change to them.

import (
	"context"
	"io/fs"
	"maps"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// The limits on one paper. Files past them are refused.
const (
	maxExamFiles = 20
	maxExamBytes = 128 << 10
)

// CanExamine reports whether any check could run an exam. Without one, none is worth its cost.
func (p *Prover) CanExamine() bool {
	return slices.ContainsFunc(p.base.checks, func(c config.Check) bool { return p.describe(c).MayRunTests() })
}

// Twin gives a Prover of the same base for another goroutine, with its own lab and mirror.
// It knows what p knows of the base, and nothing of any change. Call Rejoin on it first.
func (p *Prover) Twin() *Prover {
	twin := &Prover{Config: p.Config, Secrets: p.Secrets, Progress: func(string, ...any) {}, Asked: p.Asked}
	twin.base.commit, twin.base.results = p.base.commit, maps.Clone(p.base.results)
	return twin
}

// Rejoin is Fetch for a Twin, once it has its Lab and its Repo.
func (p *Prover) Rejoin(ctx context.Context) error {
	known := p.base.results
	err := p.Fetch(ctx, p.base.commit)
	p.base.results = known
	return err
}

// Paper takes the new test files from a tree that an examiner has left, and names all else that it changed.
// Secrets are redacted here, so that the text which is admitted is the text which is stored.
func (p *Prover) Paper(ctx context.Context, written string) (evidence.Paper, error) {
	change, err := p.change(ctx, p.base.commit, written)
	paper, size := evidence.Paper{Files: map[string]string{}}, 0
	for _, f := range change.Files {
		content, unreadable := fs.ReadFile(change.Head, f.Path)
		isNewTest := f.OldMode == "" && !f.Binary && unreadable == nil && change.Role(f.Path) == guard.Test
		if !isNewTest || len(paper.Files) == maxExamFiles || size+len(content) > maxExamBytes {
			paper.Refused = append(paper.Refused, f.Path)
			continue
		}
		size += len(content)
		paper.Files[f.Path] = p.Secrets.String(string(content))
	}
	return paper, err
}

// Admit runs one of the exam's papers on the base, and adds the tests that count.
func (p *Prover) Admit(ctx context.Context, spec evidence.Spec, exam *evidence.Exam, paper int) error {
	files := exam.Papers[paper].Files
	env, err := p.Lab.Env(ctx, p.base.commit)
	if err != nil {
		return err
	}
	declared := env.TestsIn(files)
	runs, err := p.tryOnBase(ctx, files, declared, declared)
	// A file that another one loads is reported under that one's name, so only a whole run finds it.
	if err == nil && len(runs) == 0 && len(files) > 0 {
		runs, err = p.tryOnBase(ctx, files, declared, nil)
	}
	if err != nil {
		return err
	}
	judge.Admit(exam, paper, spec, p.Asked, runs)
	exam.Base = p.base.commit
	return nil
}

// tryOnBase runs a selection with an exam's files under each check, and repeats the tests that it finds.
func (p *Prover) tryOnBase(ctx context.Context, files map[string]string, declared, only []report.ID) (runs []judge.Admission, err error) {
	for _, c := range p.base.checks {
		known := p.describe(c)
		if len(declared) == 0 || !known.MayRunTests() {
			continue
		}
		e := lab.Experiment{Commit: p.base.commit, Check: c, Files: files, Prune: true, Select: check.Selection{Only: only, Timeout: examTime(known.Base)}}
		run := judge.Admission{Check: c.Name, Declared: declared, Known: known.Base.Report}
		var round round
		round.add(e, func(o lab.Outcome) { run.Attempts, e.Files = o.Attempts, o.Files })
		if err := round.run(ctx, p.Lab.Run); err != nil {
			return nil, err
		}
		found := run.Tests()
		// One of our runners that ran nothing may still print a report of its own, in which files pass.
		if len(found) == 0 || known.Base.Selective && !run.Attempts[0].Selective {
			continue
		}
		if only == nil {
			e.Select.Only = found
		}
		if run.Attempts[0].Cut == "" {
			e.Attempts = reruns
			round.add(e, into(&run.Attempts))
		}
		if err := round.run(ctx, p.Lab.Run); err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

// examTime bounds one attempt at a paper, since the fault that it looks for may be an endless loop.
func examTime(whole report.Result) time.Duration { return time.Minute + 3*whole.Took }

// sit runs the exam on the head's product. The tests around it are the base's, so that
// the change's own can neither clash with it nor have a hand in its results.
func (p *Prover) sit(ctx context.Context, s *subject) (err error) {
	if s.Exam, err = p.Exam(ctx, s.tree); err != nil || len(s.Exam.Counted()) == 0 {
		return err
	}
	commit, err := p.mix(ctx, s, s.tree, p.base.tree, s.Change.OldTestsOnHead())
	if err != nil {
		return err
	}
	p.Progress("running the independent tests")
	var es []lab.Experiment
	for paper := range s.Exam.Papers {
		for i, c := range s.checks {
			if only := selectionOf(s.Exam, paper, c.Name); len(only) > 0 {
				sel := check.Selection{Only: only, Timeout: examTime(s.Checks[i].Head)}
				es = append(es, lab.Experiment{Commit: commit, Check: c, Select: sel, Files: s.Exam.Papers[paper].Files, Prune: true, Challenge: true, Purpose: toExamine})
				s.Sittings = append(s.Sittings, judge.Sitting{Paper: paper, Check: c.Name})
			}
		}
	}
	var round round
	for i, e := range es {
		round.add(e, into(&s.Sittings[i].Attempts))
	}
	if err := round.run(ctx, p.Lab.RunAlone); err != nil {
		return err
	}
	for i, e := range es {
		if sitting := &s.Sittings[i]; len(sitting.Failed(s.Exam)) > 0 && sitting.Attempts[0].Cut == "" {
			e.Attempts = reruns
			round.add(e, into(&sitting.Attempts))
		}
	}
	return round.run(ctx, p.Lab.RunAlone)
}

// selectionOf lists what a check has to run of a paper. A file runs whole, as it did when it was admitted.
func selectionOf(exam *evidence.Exam, paper int, name string) (only []report.ID) {
	for _, test := range exam.Counted() {
		if test.Paper != paper || test.Check != name {
			continue
		}
		id := report.ID{Suite: test.Suite, Name: test.Name}
		if _, isFile := exam.Papers[paper].Files[test.Suite]; isFile {
			id.Name = ""
		}
		only = append(only, id)
	}
	return slices.Compact(only)
}
