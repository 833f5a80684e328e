package prove

// This file plans the measurements that prove new tests, a mended flake and a speed-up.

import (
	"context"
	"io/fs"
	"path"
	"time"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/lang"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

const (
	// measureTime bounds the repeats of one measurement. It is looked at between rounds.
	measureTime = 3 * time.Minute
	// A flaky test runs in rounds, up to maxFlakeRuns times on each side, and half as often if it never fails.
	flakeRound, maxFlakeRuns = 20, 400
	timedPairs               = 6
	// maxCovered bounds the files in which new tests are looked for lines that none ran before.
	maxCovered = 1000
)

// measure makes the runs that the spec's kind calls for.
func (pl *plan) measure(ctx context.Context) error {
	pl.Repeats = pl.ToMeasure()
	if pl.Repeats == nil {
		return nil
	}
	e := lab.Experiment{Commit: pl.commit, Purpose: toMeasure, Quiet: true}
	if command := pl.Repeats.Command; command != "" {
		e.Check = config.Check{Name: "workload", Criterion: &evidence.Criterion{Command: command}}
	} else {
		e.Check, e.Select = pl.checks[pl.Repeats.Check], check.Selection{Only: pl.Repeats.Tests}
	}
	// The run needs time for what follows.
	deadline := time.Now().Add(measureTime)
	if end, limited := ctx.Deadline(); limited && time.Until(end)/3 < measureTime {
		deadline = time.Now().Add(time.Until(end) / 3)
	}
	switch pl.Spec.Kind {
	case evidence.Tests:
		return pl.measureLines(ctx, e)
	case evidence.Flaky:
		return pl.measureFlake(ctx, e, deadline)
	}
	return pl.measureSpeed(ctx, e, deadline)
}

// measureLines reruns the new tests, and sees which lines the base's own tests run.
func (pl *plan) measureLines(ctx context.Context, e lab.Experiment) error {
	pl.Progress("on the base: measuring the lines that its tests run")
	e.Attempts = reruns
	pl.round.add(e, into(&pl.Repeats.Head))
	var covered []report.Result
	pl.round.add(lab.Experiment{Commit: pl.base.commit, Check: e.Check, Select: check.Selection{Cover: pl.underTest()}, Purpose: toMeasure}, into(&covered))
	if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
		return err
	}
	pl.Repeats.Covered = covered[0]
	return nil
}

// underTest lists the product's files that the changed tests may run: those of their language and,
// where a directory is tested as a whole, of their directory.
func (s *subject) underTest() (files []string) {
	languages, dirs := map[*lang.Language]bool{}, map[string]bool{}
	for _, f := range s.Change.Files {
		if f.TestSide && lang.Source(f.Path) {
			languages[lang.Of(f.Path)], dirs[path.Dir(f.Path)] = true, true
		}
	}
	_ = fs.WalkDir(s.tree, ".", func(file string, d fs.DirEntry, err error) error { // the tree keeps its own errors
		if err != nil || len(files) == maxCovered {
			return fs.SkipAll
		}
		language := lang.Of(file)
		reachable := languages[language] && (!language.Packaged || dirs[path.Dir(file)])
		if reachable && d.Type().IsRegular() && s.Change.Role(file) == guard.Product {
			files = append(files, file)
		}
		return nil
	})
	return files
}

// measureFlake runs the test on both sides at once, so that they meet the same load.
func (pl *plan) measureFlake(ctx context.Context, onHead lab.Experiment, deadline time.Time) error {
	onHead.Attempts = 1 // the first round shows what an attempt costs
	for runs := 0; runs < maxFlakeRuns; {
		onBase, started := onHead, time.Now()
		onBase.Commit = pl.base.commit
		pl.round.add(onBase, into(&pl.Repeats.Base))
		pl.round.add(onHead, into(&pl.Repeats.Head))
		if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
			return err
		}
		runs += onHead.Attempts
		settled, failed := pl.FlakeSettled()
		pl.Progress("repeating the flaky test: it failed in %d of %d runs on the base", failed, runs)

		each := time.Since(started) / time.Duration(onHead.Attempts)
		onHead.Attempts = min(flakeRound-runs%flakeRound, int(time.Until(deadline)/each))
		if settled || onHead.Attempts < 1 || failed == 0 && runs >= maxFlakeRuns/2 {
			break
		}
	}
	return nil
}

// measureSpeed times the workload in pairs whose order alternates, with nothing beside them.
func (pl *plan) measureSpeed(ctx context.Context, onHead lab.Experiment, deadline time.Time) error {
	pl.Progress("timing the change against the base")
	// Only the second attempt counts, since the first may have to compile.
	onHead.Attempts = 2
	onBase := onHead
	onBase.Commit = pl.without
	for pair := 0; pair < timedPairs && time.Now().Before(deadline); pair++ {
		var base, head []report.Result
		if pair%2 == 0 {
			pl.round.add(onBase, into(&base))
			pl.round.add(onHead, into(&head))
		} else {
			pl.round.add(onHead, into(&head))
			pl.round.add(onBase, into(&base))
		}
		if err := pl.round.run(ctx, pl.Lab.RunAlone); err != nil {
			return err
		}
		lastBase, lastHead := base[len(base)-1], head[len(head)-1]
		pl.Repeats.Base, pl.Repeats.Head = append(pl.Repeats.Base, lastBase), append(pl.Repeats.Head, lastHead)
		if !lastBase.OK() || !lastHead.OK() {
			break
		}
	}
	return nil
}
