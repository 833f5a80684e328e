package evidence

import (
	"encoding/json"
	"testing"
)

func proof(criterion int, base, head Status) Proof {
	return Proof{Criterion: criterion, Base: Observation{Status: base}, Head: Observation{Status: head}}
}

// proven is a fix whose first criterion turned and whose second held all along.
func proven() *Record {
	return &Record{
		StopReason: StopDone,
		Spec:       Spec{Kind: Fix, Done: []Criterion{{Test: "TestRounds"}, {Command: "true"}}},
		Judgement: Judgement{
			Checks: []Check{{Name: "test", Head: Outcome{Status: Passed, PerTest: true, Passed: 3}}},
			Proofs: []Proof{proof(1, Failed, Passed), proof(2, Passed, Passed)},
		},
	}
}

func TestOnlyADoneRunCanBeVerified(t *testing.T) {
	for reason, want := range map[StopReason]Verdict{
		StopDone: Verified, StopQuestion: NeedsDecision, StopPermission: NeedsDecision, StopEnvironment: Blocked,
		StopRepeated: Stopped, StopOscillation: Stopped, StopRegression: Stopped, StopMaxCycles: Stopped,
		StopBudget: Stopped, StopTimeout: Stopped, StopCancelled: Stopped, "": Stopped, "unheard_of": Stopped,
	} {
		r := proven()
		r.StopReason = reason
		if got := r.verdict(); got != want {
			t.Errorf("stop reason %q: got %s, want %s", reason, got, want)
		}
	}
}

func TestDoneIsNotTakenOnTrust(t *testing.T) {
	finding := func(s Severity) func(*Record) {
		return func(r *Record) { r.Findings = []Finding{{Severity: Info}, {Severity: s}} }
	}
	sameBehaviour := func(kind Kind, passed int) func(*Record) {
		return func(r *Record) { r.Spec, r.Proofs, r.Checks[0].Head.Passed = Spec{Kind: kind}, nil, passed }
	}
	for _, c := range []struct {
		name string
		edit func(*Record)
		want Verdict
	}{
		{"an info finding", finding(Info), Verified},
		{"a review finding", finding(Review), NeedsReview},
		{"a block finding", finding(Block), Stopped},
		{"a failure", func(r *Record) { r.Failures = []Failure{{Check: "vet"}} }, Stopped},
		{"a verdict already written in", func(r *Record) { *r = Record{StopReason: StopDone, Verdict: Verified} }, NeedsReview},
		{"a criterion without a proof", func(r *Record) { r.Proofs = r.Proofs[:1] }, NeedsReview},
		{"a criterion that did not run", func(r *Record) { r.Proofs[1].Head.Status = NotRun }, NeedsReview},
		{"a criterion that was skipped", func(r *Record) { r.Proofs[1].Head.Status = Skipped }, NeedsReview},
		{"a criterion that fails", func(r *Record) { r.Proofs[1].Head.Status = Failed }, NeedsReview},
		{"all held on the base", func(r *Record) { r.Proofs[0].Base.Status = Passed }, NeedsReview},
		{"not tried on the base", func(r *Record) { r.Proofs[0].Base.Status = NotRun }, NeedsReview},
		{"skipped on the base", func(r *Record) { r.Proofs[0].Base.Status = Skipped }, NeedsReview},
		{"a fix with a weak proof", func(r *Record) { r.Proofs[0].Weak = true }, NeedsReview},
		{"a feature with a weak proof", func(r *Record) { r.Spec.Kind, r.Proofs[0].Weak = Feature, true }, Verified},
		{"a fix without criteria", sameBehaviour(Fix, 3), NeedsReview},
		{"a refactor with tests", sameBehaviour(Refactor, 3), Verified},
		{"a refactor with zero tests", sameBehaviour(Refactor, 0), NeedsReview},
		{"a bump with tests", sameBehaviour(Bump, 3), Verified},
		{"a bump with zero tests", sameBehaviour(Bump, 0), NeedsReview},
		{"a refactor with an unmet criterion", func(r *Record) { r.Spec.Kind, r.Proofs = Refactor, r.Proofs[:1] }, NeedsReview},
	} {
		r := proven()
		c.edit(r)
		if got := r.verdict(); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}

		var saved Record
		data, err := json.Marshal(r)
		if err == nil {
			err = json.Unmarshal(data, &saved)
		}
		if got := saved.verdict(); err != nil || got != c.want {
			t.Errorf("%s, saved and read again: got %s and error %v, want %s", c.name, got, err, c.want)
		}
	}
}
