// Package stop decides when a run ends. It sees values only: no clock, disk or network.
package stop

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
)

// State is what the stop rules see of a run.
type State struct {
	Limits           evidence.Limits
	StopOnRegression bool
	StartTree        string
	// KeptDone is set when the kept checkpoint holds finished work, which a builder may leave as it is.
	KeptDone bool
	Cycles   []evidence.Cycle

	Elapsed time.Duration
	// OutOfBudget is set when the model proxy will serve no further call.
	OutOfBudget bool
	Cancelled   bool
	// Broken is set when the checks or the model service cannot run, retries included.
	Broken bool
}

// Decide gives the reason to stop after the latest cycle, or "" to go on.
func Decide(s State) evidence.StopReason {
	cycles := slices.DeleteFunc(slices.Clone(s.Cycles), func(c evidence.Cycle) bool { return c.Unfinished })
	var last evidence.Cycle
	if len(cycles) > 0 {
		last = cycles[len(cycles)-1]
	}
	held := count(cycles, func(c evidence.Cycle) bool { return c.Held })
	regressions := count(cycles, func(c evidence.Cycle) bool { return len(c.Regressed) > 0 })
	spent := len(s.Cycles) >= s.Limits.Cycles

	switch {
	case len(last.Claim.Questions) > 0: // a model may raise a doubt, even about finished work
		return evidence.StopQuestion
	case len(cycles) > 0 && len(last.Failures) == 0 && (!last.Unchanged || s.KeptDone) && !discarded(last):
		return evidence.StopDone
	case s.Cancelled:
		return evidence.StopCancelled
	case s.Elapsed >= time.Duration(s.Limits.Seconds)*time.Second:
		return evidence.StopTimeout
	case s.Broken:
		return evidence.StopEnvironment
	case s.OutOfBudget:
		return evidence.StopBudget
	case last.Held && (held > 1 || spent):
		return evidence.StopPermission
	case len(last.Regressed) > 0 && (regressions > 1 || s.StopOnRegression):
		return evidence.StopRegression
	case len(cycles) > 0 && streak(cycles) >= s.Limits.Repeats:
		return evidence.StopRepeated
	case len(cycles) > 0 && (returned(s.StartTree, cycles) || recurs(cycles)):
		return evidence.StopOscillation
	case spent:
		return evidence.StopMaxCycles
	}
	return ""
}

// streak counts the cycles at the end that share a signature.
func streak(cycles []evidence.Cycle) int {
	n := 0
	for _, c := range slices.Backward(cycles) {
		if c.Signature != cycles[len(cycles)-1].Signature {
			break
		}
		n++
	}
	return n
}

// recurs reports whether the latest signature is back for a third time. An
// unbroken streak is left to the limit on repeats.
func recurs(cycles []evidence.Cycle) bool {
	n := count(cycles, func(c evidence.Cycle) bool { return c.Signature == cycles[len(cycles)-1].Signature })
	return n >= 3 && n > streak(cycles)
}

// returned reports whether the builder went back to a tree that the run had left.
// A discarded cycle never moved the run, so a rollback is no return.
func returned(tree string, cycles []evidence.Cycle) bool {
	left := map[string]bool{}
	for _, c := range cycles {
		if discarded(c) || c.Tree == tree {
			continue
		}
		if left[c.Tree] {
			return true
		}
		left[tree], tree = true, c.Tree
	}
	return false
}

func discarded(c evidence.Cycle) bool { return c.Held || len(c.Regressed) > 0 }

func count(cycles []evidence.Cycle, is func(evidence.Cycle) bool) int {
	n := 0
	for _, c := range cycles {
		if is(c) {
			n++
		}
	}
	return n
}

// Signature identifies a set of failures, whatever their order, timing or line numbers.
func Signature(goal string, failures []evidence.Failure) string {
	if len(failures) == 0 {
		return ""
	}
	var parts []string
	for _, f := range failures {
		lines := report.Normalise(f.Message + "\n" + f.Output)
		parts = append(parts, strings.Join(append([]string{f.Check, f.Test, f.File}, lines...), "\n"))
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(goal + "\x00" + strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:])
}
