package prove

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/check"
)

var document = regexp.MustCompile(`(?i)(\.(md|markdown|rst|adoc|png|jpe?g|gif|svg)|(^|/)(docs?/.*\.txt|(readme|changelog|licen[cs]e|notice|authors)(\.txt)?))$`)

// criteria tries each criterion on the head and without the change.
func (t *trial) criteria(ctx context.Context) error {
	if len(t.Regressed) > 0 && !t.existing() {
		return nil // the cycle is rolled back
	}
	for i, want := range t.spec.Done {
		prove := t.proveOther
		if want.NewTest {
			prove = t.proveNewTest
		} else if want.Test != "" {
			prove = t.proveNamedTest
		}
		if err := prove(ctx, i+1, want); err != nil {
			return err
		}
	}
	return nil
}

// sumUp says what is missing from a change against which nothing else speaks.
func (t *trial) sumUp(context.Context) error {
	// A model that calls a task docs is excused from a test, so its word is held to the diff.
	if t.spec.Origin == evidence.FromModel && t.spec.Kind == evidence.Docs && !slices.ContainsFunc(t.spec.Done, evidence.Criterion.NeedsTests) {
		if i := slices.IndexFunc(t.change.Files, func(f evidence.FileChange) bool { return !document.MatchString(f.Path) }); i >= 0 {
			t.Findings = append(t.Findings, evidence.Finding{Kind: "untested_change", Severity: evidence.Review, File: t.change.Files[i].Path,
				Line: t.change.Files[i].Line, Message: "is no document, but the model scoped the task as documentation, so no test was asked for"})
		}
	}
	switch {
	case len(t.Failures) > 0 || t.Has(evidence.Block) || t.Proves(t.spec) || t.unproven:
	case t.spec.Kind == evidence.Refactor || t.spec.Kind == evidence.Bump:
		t.find(evidence.Review, "no_tests", "", "no test was seen to pass, so nothing shows that behaviour stayed the same")
	case slices.ContainsFunc(t.Proofs, evidence.Proof.Turned):
		t.find(evidence.Review, "weak_proof", "", "no test was seen to run and fail on the base, which is proof enough only for a feature")
	default:
		t.lacksProof(evidence.Failure{Check: "criteria", Message: "no criterion fails without the change, so nothing shows that the change does anything"})
	}
	return nil
}

// lacksProof notes that nothing shows the change to work. A builder can mend that; otherwise a person has to judge.
func (t *trial) lacksProof(f evidence.Failure) {
	if t.unproven = true; t.existing() {
		t.find(evidence.Review, "no_proof", f.Test, "%s", f.Message)
	} else {
		t.fail(f)
	}
}

// criterionPrefix keeps the results of criteria apart from those of checks.
const criterionPrefix = "\x00"

func criterionName(n int) string { return fmt.Sprintf("criterion %d", n) }

// onBase tries a criterion on the base, once in a run.
func (p *Prover) onBase(ctx context.Context, n int, want evidence.Criterion) (report.Result, error) {
	key := criterionPrefix + want.String()
	res, known := p.base.results[key]
	if known {
		return res, nil
	}
	res, err := p.run(ctx, p.base, config.Check{Name: criterionName(n), Criterion: &want}, check.Selection{})
	if err == nil {
		p.base.results[key] = res
	}
	return res, err
}

// proveOther proves a criterion that is not about a single test.
func (t *trial) proveOther(ctx context.Context, n int, want evidence.Criterion) error {
	t.Progress("trying: %s", want)
	c := config.Check{Name: criterionName(n), Criterion: &want}
	head, err := t.run(ctx, t.head, c, check.Selection{Canary: newCanary()})
	if err != nil {
		return err
	}
	t.challenge(c, &head)
	base, err := t.onBase(ctx, n, want)
	if err != nil {
		return err
	}
	proof := evidence.Proof{Criterion: n, Base: observe(base), Head: observe(head)}
	if !head.OK() {
		t.fail(evidence.Failure{Check: c.Name, Message: fmt.Sprintf("not met (%s): %s", want, why(head)), Output: failingOutput(head)})
	}
	// A command may owe its success to the tests that the change brings, and nothing else.
	if proof.Turned() && want.Executes() && t.testSideChanged() {
		s, err := t.blend(ctx, t.base, t.head, guard.Test)
		if err != nil {
			return err
		}
		_, mixed, err := t.runPruned(ctx, s, c, check.Selection{})
		if err != nil {
			return err
		}
		failed := mixed.Report.With(evidence.Failed)
		proof.Base = observe(mixed)
		proof.Weak = len(failed) > 0 && !slices.ContainsFunc(failed, func(id report.ID) bool {
			return !mixed.Report.Get(id).Unloadable && !t.needsChange(mixed.Report.Get(id))
		})
		t.runs.Proving = append(t.runs.Proving, slices.DeleteFunc(failed, func(id report.ID) bool { return id.Name == "" })...)
	}
	t.Proofs = append(t.Proofs, proof)
	return nil
}

func observe(res report.Result) evidence.Observation {
	switch {
	case res.OK():
		return evidence.Observation{Status: evidence.Passed}
	case !res.Ran:
		return evidence.Observation{Detail: res.Cut}
	}
	return evidence.Observation{Status: evidence.Failed, Detail: why(res)}
}

func (t *trial) testSideChanged() bool {
	return slices.ContainsFunc(t.change.Files, func(f evidence.FileChange) bool { return f.TestSide })
}
