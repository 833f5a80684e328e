package evidence

import "slices"

// A Verdict is the first thing that a card says.
type Verdict string

// The verdicts.
const (
	Verified      Verdict = "verified"       // every criterion is proven, and nothing newly fails
	NeedsReview   Verdict = "needs_review"   // checks pass, but something named needs a person's eyes
	NeedsDecision Verdict = "needs_decision" // a question is open
	Stopped       Verdict = "stopped"        // not done
	Blocked       Verdict = "blocked"        // could not run
)

// A StopReason says why a run ended.
type StopReason string

// The stop reasons.
const (
	StopDone        StopReason = "done"
	StopRepeated    StopReason = "repeated_failure"
	StopOscillation StopReason = "oscillation"
	StopRegression  StopReason = "regression"
	StopMaxCycles   StopReason = "max_cycles"
	StopBudget      StopReason = "budget"
	StopTimeout     StopReason = "timeout"
	StopQuestion    StopReason = "question"
	StopPermission  StopReason = "permission"
	StopCancelled   StopReason = "cancelled"
	StopEnvironment StopReason = "environment"
)

// A Gate answers whether anything is wrong with a change. A Verdict answers whether it is proven.
type Gate string

// The answers of the gate.
const (
	GatePass Gate = "pass"
	GateFail Gate = "fail"
	// GateFailOnCode is only in the table of findings. It marks what the checks could not judge, which matters if code changed.
	GateFailOnCode Gate = "fail_on_code"
)

// A Basis is the strongest kind of proof that holds.
type Basis string

// The kinds of proof, the strongest first.
const (
	ByExam     Basis = "exam"      // it passes tests that were written without sight of it
	ByOwnTests Basis = "own_tests" // a test fails on the base and passes with the change
	ByCriteria Basis = "criteria"  // a command, a request, a file or a symbol does, a measurement holds, or a refactor keeps its tests
	ByNothing  Basis = "none"
)

// Conclude gives a finished run the verdict, gate and proof that it has earned. It takes
// nobody's word for "done": the proofs and findings in the record must bear it out.
func (r *Record) Conclude() {
	r.Phase = ""
	r.Verdict, r.Gate, r.Proof = r.verdict(), r.gate(), r.basis()
	if r.Inquiry != nil {
		r.Verdict, r.Gate = Replied, ""
	}
}

// gate fails for a run that did not get to its end, since what is unknown is never a pass.
func (r *Record) gate() Gate {
	wrong := len(r.Failures) > 0 || r.CI.Red() || r.CI.Unconfirmed() || slices.ContainsFunc(r.Findings, Finding.FailsGate)
	if wrong || r.StopReason != StopDone {
		return GateFail
	}
	return GatePass
}

func (r *Record) basis() Basis {
	switch {
	case r.PassesExam():
		return ByExam
	case !r.Proves(r.Spec):
		return ByNothing
	case slices.ContainsFunc(r.Proofs, func(p Proof) bool { return p.Turned() && p.Test != "" && !p.ExitOnly }):
		return ByOwnTests
	}
	return ByCriteria
}

func (r *Record) verdict() Verdict {
	switch r.StopReason {
	case StopQuestion, StopPermission:
		return NeedsDecision
	case StopEnvironment:
		return Blocked
	case StopDone:
	default:
		return Stopped
	}
	switch {
	case len(r.Failures) > 0 || r.Has(Block) || r.CI.Red():
		return Stopped
	case r.Has(Review) || !r.Proves(r.Spec) || r.CI.Unconfirmed():
		return NeedsReview
	}
	return Verified
}

// Has reports whether there is a finding of the given severity.
func (j *Judgement) Has(s Severity) bool {
	return slices.ContainsFunc(j.Findings, func(f Finding) bool { return f.Severity == s })
}

// Proves reports whether every criterion of spec holds on the head, and at least
// one of them did not hold on the base. A refactor or a bump changes no
// behaviour, so it needs tests that passed instead. A measurement that holds is proof too.
func (j *Judgement) Proves(spec Spec) bool {
	for i, want := range spec.Done {
		if !slices.ContainsFunc(j.Proofs, func(p Proof) bool {
			return p.Criterion == i+1 && p.Head.Status == Passed && (p.Turned() || !want.NewTest)
		}) {
			return false
		}
	}
	if j.Measurement != nil && j.Measurement.Holds {
		return true
	}
	if spec.Kind == Bump && j.BumpCI.Tested() {
		return true
	}
	if spec.Kind == Refactor || spec.Kind == Bump {
		perTest := slices.ContainsFunc(j.Checks, func(c Check) bool { return c.Head.PerTest })
		return slices.ContainsFunc(j.Checks, func(c Check) bool {
			// A bump rests on the analysis of its code, so there an exit code may stand in for tests.
			return c.Head.Passed > 0 || spec.Kind == Bump && !perTest && c.Head.Status == Passed
		})
	}
	return slices.ContainsFunc(j.Proofs, func(p Proof) bool { return p.Turned() && (!p.Weak || spec.Kind == Feature) })
}
