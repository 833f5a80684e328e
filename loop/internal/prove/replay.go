package prove

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

// replay runs the base's own tests, helpers, fixtures and runner config on the
// head's product. What fails only here is for the guards to explain; it is never a regression.
func (t *trial) replay(ctx context.Context) error {
	if len(t.Failures) > 0 {
		return nil // the verdict is settled
	}
	old, err := t.blend(ctx, t.head, t.base, guard.Test, guard.Runner)
	if err != nil || old == t.head {
		return err
	}
	for i, c := range t.checks {
		if t.base.results[c.Name].Report != nil {
			err = t.replayTests(ctx, old, c, &t.Checks[i])
		} else {
			err = t.replayExit(ctx, old, c, &t.Checks[i])
		}
		if fault, ok := errors.AsType[*check.Fault](err); ok {
			t.find(evidence.Review, "replay_failed", c.Name, "the base's own tests could not be run on the change: %s", fault.What)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) replayTests(ctx context.Context, old *side, c config.Check, row *evidence.Check) error {
	base, head := t.base.results[c.Name], t.head.results[c.Name]
	affected := guard.Affected(t.change, base.Report)
	if len(affected) == 0 {
		return nil
	}
	t.Progress("replaying the base's own tests on the change")
	res, err := t.runPast(ctx, old, c, check.Selection{Only: affected, Canary: newCanary()}, always)
	if err != nil {
		return err
	}
	t.challenge(c, &res)
	row.Replay = new(outcome(res))
	suspects := slices.DeleteFunc(res.Report.With(evidence.Failed), func(id report.ID) bool {
		return head.Report.Get(id).Status == evidence.Failed
	})
	attempts, err := t.again(ctx, old, c, check.Selection{Only: suspects}, suspects, evidence.Failed)
	for _, id := range suspects {
		if slices.Contains(attempts[id], evidence.Passed) {
			row.Flakes = append(row.Flakes, evidence.Flake{Test: id.String(), Attempts: attempts[id]})
			t.find(evidence.Review, "flaky_test", id.String(), "as the base has it, failed with the change, then passed on a rerun")
			continue
		}
		if t.runs.Broken == nil {
			t.runs.Broken = &report.Report{}
		}
		t.runs.Broken.Add(id, res.Report.Get(id))
	}
	// Without a failure to explain it, a test that has no result here was not replayed at all.
	missing := slices.IndexFunc(base.Report.With(evidence.Passed), func(id report.ID) bool {
		asked := slices.Contains(affected, id) || slices.Contains(affected, report.ID{Suite: id.Suite})
		return asked && !strings.Contains(id.Name, "/") && res.Report.Get(id).Status != evidence.Passed
	})
	if res.Cut != "" || missing >= 0 && row.Replay.Failed == 0 {
		t.find(evidence.Review, "replay_failed", c.Name, "the base's own tests did not all run on the change")
	}
	return err
}

// replayExit replays a configured check of which only the exit code is known.
func (t *trial) replayExit(ctx context.Context, old *side, c config.Check, row *evidence.Check) error {
	// Files that a runner with single tests has loaded are replayed there.
	opaque := slices.ContainsFunc(t.change.Files, func(f evidence.FileChange) bool {
		return f.TestSide && f.OldMode != "" && !strings.HasSuffix(f.Path, "_test.go") &&
			!slices.Contains(suites(t.runs.Base.IDs()), report.ID{Suite: f.BasePath()})
	})
	if !opaque || len(t.Config.Checks) == 0 && t.runs.Base != nil || t.guessedLinter(c) || !t.head.results[c.Name].OK() || c.Criterion != nil && !c.Criterion.Executes() {
		return nil
	}
	t.Progress("replaying the base's own version of %s on the change", describe(c))
	res, err := t.run(ctx, old, c, check.Selection{})
	if row.Replay = new(outcome(res)); err == nil && !res.OK() {
		t.find(evidence.Review, "replay_failed", c.Name, "passes only with the change's edits to tests or their set-up; as the base has them: %s", why(res))
	}
	return err
}
