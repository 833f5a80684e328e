package judge_test

import (
	"testing"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
)

func TestAMeasurementThatContradictsTheProofIsDropped(t *testing.T) {
	edit, deletion := evidence.Hunk{NewStart: 2, NewLines: 1}, evidence.Hunk{NewStart: 1}
	for name, tc := range map[string]struct {
		hunks         []evidence.Hunk
		ran, unproven bool
		want          bool
	}{
		"no changed line ran":      {hunks: []evidence.Hunk{edit}, want: true},
		"one did":                  {hunks: []evidence.Hunk{edit}, ran: true},
		"a deletion may be why":    {hunks: []evidence.Hunk{deletion, edit}},
		"no test tells them apart": {hunks: []evidence.Hunk{edit}, unproven: true},
	} {
		c := honest()
		c.Change.Files[0].Hunks = tc.hunks
		if tc.unproven {
			tryout(&c).Without = runs("new")
		}
		covered := report.Coverage{"calc.py": {1: true, 2: tc.ran}}
		if got := judge.MissedByMeasuring(c, judge.Judge(c), covered); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
