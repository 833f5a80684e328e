package doctor

import (
	"context"
	"fmt"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop"
)

// checks tries the fetch and each check on the base.
func (d *doctor) checks(ctx context.Context, rehearsal *loop.Rehearsal) {
	lacking := ""
	switch {
	case rehearsal == nil:
		lacking = "a sandbox"
	case d.mirror == nil:
		lacking = "a repository"
	case d.BadConfig:
		lacking = "a valid config"
	}
	if lacking != "" {
		d.tell(Diagnosis{Subject: "fetch", What: "not tried without " + lacking})
		d.tell(Diagnosis{Subject: "checks", What: "not tried without " + lacking})
		return
	}
	err := rehearsal.Prover.Fetch(ctx, d.base.Commit)
	if err == nil {
		err = rehearsal.Prover.SetUp(ctx, true)
	}
	if err != nil {
		d.fail("fetch", err)
		d.tell(Diagnosis{Subject: "checks", What: "not tried, since the dependencies or the setup failed"})
		return
	}
	fetched := Diagnosis{Subject: "fetch", Health: Healthy, What: "the base is checked out, with its dependencies"}
	if len(d.Config.Setup) > 0 {
		fetched.What += ", and setup ran"
	}
	d.tell(fetched)
	known, _ := rehearsal.Prover.Baseline()
	for _, gap := range known.Gaps {
		fix := "Every card will list this as a gap. Install what is missing where autonom runs, or list `checks` in the config."
		if len(known.Checks) == 0 {
			fix = "Name the command that runs your tests under `checks` in the config, and install what it needs."
		}
		d.tell(Diagnosis{Subject: "checks", Health: Warning, What: gap, Fix: fix})
	}
	err = rehearsal.Prover.Survey(ctx, func(row evidence.Check, tests *report.Report, err error) {
		if err != nil {
			d.fail("check", err)
		} else {
			d.tell(diagnoseCheck(row, tests))
		}
	})
	if err != nil {
		d.fail("checks", err)
	}
}

// diagnoseCheck only warns of a red check, since a run reports what is red on the base and goes on.
func diagnoseCheck(row evidence.Check, tests *report.Report) Diagnosis {
	base := row.Base
	found := Diagnosis{Subject: "check", Health: Warning, What: row.Name, Log: base.Log}
	// A check with no name of its own is named after its command, without the quotes of a criterion.
	command, unquoted := strings.Join(strings.Fields(row.Command), " "), strings.NewReplacer(`"`, "").Replace
	if unquoted(command) != unquoted(row.Name) {
		found.What += " (" + command + ")"
	}
	const ownMachine = "If it passes for you: checks have no network, none of your variables and no ignored files, so see `setup`, `services` and `env` in the config."
	switch {
	case base.Failed+base.Skipped > 0:
		found.What += fmt.Sprintf(": %d passed%s%s", base.Passed, named(tests, evidence.Failed), named(tests, evidence.Skipped))
		found.Fix = "A skipped test proves nothing. If it lacks a server or a variable, see `services` and `env` in the config."
		if base.Status == evidence.Failed {
			found.Fix = "Mend what is red: runs go on, but a red test guards nothing. " + ownMachine
		}
	case base.Status == evidence.Failed:
		why := base.Note
		if why == "" {
			why = fmt.Sprintf("exit code %d", base.Exit)
		}
		found.What += ": red on the base, " + why
		found.Fix = "Mend it: runs go on, but a red check guards little. " + ownMachine
		if row.Criterion != nil && row.Criterion.Test != "" {
			found.Fix = "In a check, `test` names one test that another check runs. Write a command as `- {name: test, run: make test}`."
		}
	case base.Status != evidence.Passed:
		found.What, found.Fix = found.What+": no test ran", "Add a test, or correct the command under `checks` in the config."
	case base.PerTest:
		found.Health, found.What = Healthy, fmt.Sprintf("%s: %d passed", found.What, base.Passed)
	case row.Criterion != nil:
		found.Health, found.What = Healthy, found.What+": holds"
	default:
		found.Health, found.What = Healthy, found.What+": passed, by its exit code"
	}
	return found
}

// named counts the tests of one status, and names the first few.
func named(tests *report.Report, status evidence.Status) string {
	const shown = 5
	ids := tests.With(status)
	if len(ids) == 0 {
		return ""
	}
	var names []string
	for _, id := range ids[:min(len(ids), shown)] {
		names = append(names, id.String())
	}
	if len(ids) > shown {
		names = append(names, "…")
	}
	return fmt.Sprintf(", %d %s (%s)", len(ids), status, strings.Join(names, ", "))
}
