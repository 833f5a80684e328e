package prove

import (
	"context"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// raceBuildTime is the further time for a build with the race detector, which compiles the standard library again.
const raceBuildTime = 3 * time.Minute

var tellsOfRace = lazy.Compile(`(?i)\brac(e|es|y)\b|concurren|(?:goroutine|thread)[ -]?safe|(?-i:Race)`)

// tryForRaces tries the likely Go tests again with the race detector, if the task or their names tell of a race.
// A test for one passes without it. It adds a tryout only for tests that then fail without the change, and pass with it.
func (pl *plan) tryForRaces(ctx context.Context, criterion int) error {
	first := len(pl.tryouts)
	namesRace := func(id report.ID) bool { return tellsOfRace.MatchString(id.Name) }
	for _, plain := range pl.tryouts[:first] {
		command := pl.Checks[plain.Check].Command
		lacksDetector := strings.Contains(command, "go test") && !strings.Contains(command, "-race") && !strings.Contains(command, "cargo")
		aboutRace := tellsOfRace.MatchString(pl.Spec.Goal) || slices.ContainsFunc(plain.Tests, namesRace)
		if plain.criterion != criterion || !lacksDetector || !aboutRace {
			continue
		}
		t := &tryout{Tryout: judge.Tryout{Check: plain.Check, Tests: plain.Tests}, criterion: criterion, experiment: plain.experiment}
		t.experiment.Select.Races = true
		t.experiment.Select.Timeout += raceBuildTime
		onHead := t.experiment
		onHead.Commit, onHead.Prune = pl.commit, false
		var with []report.Result
		pl.Progress("on both sides: running the change's tests with the race detector")
		pl.round.add(t.experiment, into(&t.Without))
		pl.round.add(onHead, into(&with))
		if err := pl.round.run(ctx, pl.Lab.Run); err != nil {
			return err
		}
		if len(with) > 0 && len(with[0].Report.With(evidence.Failed)) > 0 {
			pl.subject.Gaps = append(pl.subject.Gaps, "With the race detector, the change's tests fail with the change.")
			continue
		}
		// A test that runs out of time may only be slow under the detector.
		if _, failed := pl.ToConfirm(t.Tryout); failed && t.Without[0].Cut == "" {
			pl.tryouts = append(pl.tryouts, t)
		}
	}
	return pl.confirm(ctx, pl.tryouts[first:])
}
