package card

import (
	"slices"

	"autonom/evidence"
)

// A proofRow is a proof and the criterion that it is about.
type proofRow struct {
	evidence.Proof
	Of *evidence.Criterion // nil if the spec has no such criterion
}

// ProofRows has a row for every proof, and one that is not run for each criterion without any.
func (v view) ProofRows() []proofRow {
	var rows []proofRow
	tried := map[int]bool{}
	for _, p := range v.Proofs {
		row := proofRow{Proof: p}
		if p.Criterion >= 1 && p.Criterion <= len(v.Spec.Done) {
			row.Of = &v.Spec.Done[p.Criterion-1]
		}
		rows, tried[p.Criterion] = append(rows, row), true
	}
	for i := range v.Spec.Done {
		if !tried[i+1] {
			rows = append(rows, proofRow{evidence.Proof{Criterion: i + 1}, &v.Spec.Done[i]})
		}
	}
	slices.SortStableFunc(rows, func(a, b proofRow) int { return a.Criterion - b.Criterion })
	return rows
}

// Turned are the proofs that failed outright on the base and pass on the head.
func (v view) Turned() []evidence.Proof {
	return filter(v.Proofs, func(p evidence.Proof) bool { return p.Turned() && !p.Weak })
}

// TurnedCount also counts the tests that have no row.
func (v view) TurnedCount() int { return len(v.Turned()) + v.MoreProofs }

// Weak are the proofs that pass on the head and could not be loaded on the base.
func (v view) Weak() []evidence.Proof {
	return filter(v.Proofs, func(p evidence.Proof) bool { return p.Weak && p.Head.Status == evidence.Passed })
}

// ByExit reports whether a weak proof rests on an exit code.
func (v view) ByExit() bool {
	return slices.ContainsFunc(v.Weak(), func(p evidence.Proof) bool { return p.ExitOnly })
}

// OnlyTests reports whether every proof that turned is a single test.
func (v view) OnlyTests() bool {
	return !slices.ContainsFunc(v.Turned(), func(p evidence.Proof) bool { return p.Test == "" })
}

func (v view) Proven() bool { return v.Proves(v.Spec) }

// Ran reports whether any of the repository's code was run.
func (v view) Ran() bool {
	return slices.ContainsFunc(v.Checks, func(c evidence.Check) bool {
		return c.Base.Status != evidence.NotRun || c.Head.Status != evidence.NotRun
	}) || slices.ContainsFunc(v.Proofs, func(p evidence.Proof) bool {
		return p.Base.Status != evidence.NotRun || p.Head.Status != evidence.NotRun
	})
}

// NoNewFailures holds only if tests were seen to pass, every check ran on the head, and
// no run left a doubt: unknown is not a pass.
func (v view) NoNewFailures() bool {
	tested := slices.ContainsFunc(v.Checks, func(c evidence.Check) bool { return c.Head.Passed > 0 })
	doubtful := slices.ContainsFunc(v.Checks, func(c evidence.Check) bool {
		oldTestsFail := c.Replay != nil && c.Replay.Status != evidence.Passed
		hasNoTests := c.Head.PerTest && c.Base.PerTest && c.Base.Passed+c.Base.Failed == 0
		return c.Head.Status == evidence.NotRun && !hasNoTests || c.NewlyFailing.Count > 0 || oldTestsFail
	})
	doubted := slices.ContainsFunc(v.Serious(), func(f evidence.Finding) bool { return slices.Contains(doubtsAboutRuns, f.Kind) })
	return tested && len(v.Failures) == 0 && !doubtful && !doubted
}

// doubtsAboutRuns are the kinds of finding that may stand for a new failure.
var doubtsAboutRuns = []string{
	"old_test_fails", "replay_failed", "failure_changed", "flaky_test", "flaky_check", "new_complaint",
	"exam_not_run", "suite_not_run", "tests_hidden", "check_red_on_base", "report_disbelieved", "exit_hides_failures",
}

// Unchallenged are the commands whose passing tests were not set beside a planted failure.
func (v view) Unchallenged() (commands []string) {
	for _, c := range v.Checks {
		if c.Head.Passed > 0 && !c.Head.Challenged {
			commands = append(commands, c.Command)
		}
	}
	return commands
}

// CheckFailures are the failures that no finding shows already.
func (v view) CheckFailures() []evidence.Failure {
	return filter(v.Failures, func(f evidence.Failure) bool {
		shown := f.Check == evidence.GuardCheck && v.Has(evidence.Block) || f.Check == evidence.ExamCheck && len(v.ExamResults) > 0
		return !shown
	})
}

// GateOnly reports whether the run left out the proof, because only the gate was asked for.
func (v view) GateOnly() bool { return slices.ContainsFunc(v.Findings, isProofNotAsked) }

func isProofNotAsked(f evidence.Finding) bool { return f.Kind == "proof_not_asked" }

// Serious leaves out the finding that the verdict's own line states, since there is nothing to judge in it.
func (v view) Serious() []evidence.Finding {
	return slices.DeleteFunc(v.Record.Serious(), isProofNotAsked)
}

// EvidenceFindings, PermissionFindings and Notes hold every finding once.
func (v view) EvidenceFindings() []evidence.Finding {
	return slices.DeleteFunc(v.Serious(), func(f evidence.Finding) bool { return isPermission(f) || v.inUseTable(f) })
}

func (v view) PermissionFindings() []evidence.Finding {
	return filter(slices.Concat(v.Serious(), filter(v.Findings, isInfo)), isPermission)
}

func (v view) Notes() []evidence.Finding {
	return slices.DeleteFunc(filter(v.Findings, isInfo), isPermission)
}

func isInfo(f evidence.Finding) bool { return f.Severity == evidence.Info }

func isPermission(f evidence.Finding) bool {
	if f.AcceptedBy != "" {
		return true
	}
	return slices.Contains([]string{"protected_path", "ci_upkeep", "secret", "new_dependency", "unreadable_file"}, f.Kind)
}

// A log is output and the name of what wrote it.
type log struct {
	Name, Text string
	OnBase     bool
}

// Logs are the outputs that help to understand the result: each failure's own,
// or else those of the checks that did not pass.
func (v view) Logs() []log {
	var logs []log
	explained := map[string]bool{}
	for _, f := range v.Failures {
		if f.Output != "" {
			logs, explained[f.Check] = append(logs, log{Name: f.String(), Text: f.Output}), true
		}
	}
	for _, c := range v.Checks {
		switch {
		case c.Head.Log != "" && !explained[c.Name]:
			logs = append(logs, log{Name: c.Name, Text: c.Head.Log})
		case c.Base.Log != "" && c.Head.Status == evidence.NotRun:
			logs = append(logs, log{Name: c.Name, Text: c.Base.Log, OnBase: true})
		}
	}
	return logs
}

// AwaitsApproval reports whether the repository's CI will run only once a person has approved that.
func (v view) AwaitsApproval() bool { return v.CI != nil && v.CI.State == evidence.CIAwaitsApproval }
