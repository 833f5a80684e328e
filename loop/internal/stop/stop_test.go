package stop

import (
	"strings"
	"testing"
	"time"

	"autonom/evidence"
)

// history reads cycles such as "t1:A t2:B,regressed": a tree, what failed there, and flags.
func history(text string) []evidence.Cycle {
	var cycles []evidence.Cycle
	for i, word := range strings.Fields(text) {
		result, flags, _ := strings.Cut(word, ",")
		tree, failure, _ := strings.Cut(result, ":")
		c := evidence.Cycle{Number: i + 1, Tree: tree, Held: flags == "held", Unchanged: flags == "unchanged", Unfinished: flags == "unfinished"}
		c.Claim.Hypothesis = strings.Repeat("reworded ", i)
		if failure != "" {
			c.Failures = []evidence.Failure{{Check: "test", Message: failure}}
			c.Signature = Signature("goal", c.Failures)
		}
		switch flags {
		case "regressed":
			c.Regressed = []string{"TestOld"}
		case "asks":
			c.Claim.Questions = []evidence.Question{{Text: "Round up or down?"}}
		}
		cycles = append(cycles, c)
	}
	return cycles
}

func TestDecide(t *testing.T) {
	const goOn = evidence.StopReason("")
	var (
		cancelled = func(s *State) { s.Cancelled = true }
		late      = func(s *State) { s.Elapsed = time.Minute }
		broken    = func(s *State) { s.Broken = true }
		penniless = func(s *State) { s.OutOfBudget = true }
		patient   = func(s *State) { s.Limits.Repeats = 4 }
		oneCycle  = func(s *State) { s.Limits.Cycles = 1 }
	)
	for _, c := range []struct {
		name, cycles string
		edit         func(*State)
		want         evidence.StopReason
	}{
		{"no cycle is not done", "", nil, goOn},
		{"a new signature is progress", "t1:A t2:B t3:C", nil, goOn},

		{"nothing fails", "t1:A t2", nil, evidence.StopDone},
		{"done in the last cycle", "t1", oneCycle, evidence.StopDone},
		{"done with the last cent", "t1", penniless, evidence.StopDone},
		{"done in the last second", "t1", late, evidence.StopDone},
		{"a cycle cut short is not done", "t1,unfinished", nil, goOn},
		{"a cycle that changes nothing is not done", "t0,unchanged", nil, goOn},
		{"finished work may be left as it is", "t0,unchanged", func(s *State) { s.KeptDone = true }, evidence.StopDone},
		{"a held cycle is not done", "t1,held", nil, goOn},
		{"a rolled-back cycle is not done", "t1,regressed", nil, goOn},

		{"the same failure on another tree, with another hypothesis", "t1:A t2:A", nil, evidence.StopRepeated},
		{"twice no change", "t0,unchanged t0,unchanged", nil, evidence.StopRepeated},
		{"the same failure, but not in a row", "t1:A t2:B t3:A", nil, goOn},
		{"a streak below the limit is no oscillation", "t1:A t2:A t3:A", patient, goOn},
		{"a streak at the limit", "t1:A t2:A t3:A t4:A", patient, evidence.StopRepeated},
		{"environment faults are no repeat", "t1:A t1:A,unfinished t1:A,unfinished", nil, goOn},
		{"nor do they hide one", "t1:A t1,unfinished t2:A", nil, evidence.StopRepeated},

		{"back to an earlier tree", "t1:A t2:B t1:C", nil, evidence.StopOscillation},
		{"back to the start", "t1:A t0:B", nil, evidence.StopOscillation},
		{"a signature's third appearance", "t1:A t2:B t3:A t4:C t5:A", nil, evidence.StopOscillation},
		{"staying on a tree is no return", "t1:A t1:B,unchanged", nil, goOn},
		{"a rollback is no oscillation", "t1:A t2:B,regressed t1:C,unchanged", nil, goOn},
		{"nor is a rollback to the start", "t1:A,regressed t0:B,unchanged", nil, goOn},
		{"nor is dropping a held change", "t1:A t2:B,held t1:C,unchanged", nil, goOn},

		{"the first regression", "t1:A t2:B,regressed", nil, goOn},
		{"the second, however far apart", "t1:A,regressed t2:B t3:C,regressed", nil, evidence.StopRegression},
		{"the same regression twice", "t1:A,regressed t1:A,regressed", nil, evidence.StopRegression},
		{"on_regression: stop", "t1:A,regressed", func(s *State) { s.StopOnRegression = true }, evidence.StopRegression},
		{"done after a rollback", "t1:A,regressed t2", nil, evidence.StopDone},

		{"out of cycles", "t1:A t2:B t3:C t4:D t5:E", nil, evidence.StopMaxCycles},
		{"a rolled-back cycle counts", "t1:A t2:B t3:C t4:D,regressed t5:E", nil, evidence.StopMaxCycles},

		{"out of money", "t1:A", penniless, evidence.StopBudget},
		{"out of money before a cycle", "", penniless, evidence.StopBudget},
		{"out of time", "t1:A t2,unfinished", late, evidence.StopTimeout},
		{"just in time", "t1:A", func(s *State) { s.Elapsed = time.Minute - 1 }, goOn},

		{"a question", "t0:A,asks", nil, evidence.StopQuestion},
		{"a question about finished work", "t1,asks", nil, evidence.StopQuestion},

		{"one forbidden change gets another try", "t1:A,held", nil, goOn},
		{"a second does not", "t1:A,held t2:B t3:C,held", nil, evidence.StopPermission},
		{"the same one twice is no mere repeat", "t1:A,held t1:A,held", nil, evidence.StopPermission},
		{"a forbidden change in the last cycle", "t1:A,held", oneCycle, evidence.StopPermission},

		{"cancelled", "t1:A t2,unfinished", cancelled, evidence.StopCancelled},
		{"what cancelling breaks is no fault", "t1,unfinished", func(s *State) { cancelled(s); broken(s) }, evidence.StopCancelled},
		{"nor is what the deadline breaks", "t1,unfinished", func(s *State) { late(s); broken(s) }, evidence.StopTimeout},
		{"a broken environment", "", broken, evidence.StopEnvironment},
		{"broken in the last cycle", "t1,unfinished", func(s *State) { oneCycle(s); broken(s) }, evidence.StopEnvironment},
	} {
		s := State{Limits: evidence.Limits{Cycles: 5, Repeats: 2, Seconds: 60}, StartTree: "t0", Cycles: history(c.cycles)}
		if c.edit != nil {
			c.edit(&s)
		}
		if got := Decide(s); got != c.want {
			t.Errorf("%s (%s): got %q, want %q", c.name, c.cycles, got, c.want)
		}
	}
}
