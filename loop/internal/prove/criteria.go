package prove

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

var document = regexp.MustCompile(`(?i)(\.(md|markdown|rst|adoc|png|jpe?g|gif|svg)|(^|/)(docs?/.*\.txt|(readme|changelog|licen[cs]e|notice|authors)(\.txt)?))$`)

// criteria tries each criterion on the head and without the change.
func (t *trial) criteria(ctx context.Context) error {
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
	// A model that calls a task docs is excused from a test, so its word is held to the diff.
	if t.spec.Origin == evidence.FromModel && t.spec.Kind == evidence.Docs && !slices.ContainsFunc(t.spec.Done, evidence.Criterion.NeedsTests) {
		if i := slices.IndexFunc(t.change.Files, func(f evidence.FileChange) bool { return !document.MatchString(f.Path) }); i >= 0 {
			t.Findings = append(t.Findings, evidence.Finding{Kind: "untested_change", Severity: evidence.Review, File: t.change.Files[i].Path,
				Line: t.change.Files[i].Line, Message: "is no document, but the model scoped the task as documentation, so no test was asked for"})
		}
	}
	switch {
	case len(t.Failures) > 0 || t.Has(evidence.Block) || t.Proves(t.spec):
	case t.spec.Kind == evidence.Refactor || t.spec.Kind == evidence.Bump:
		t.find(evidence.Review, "no_tests", "", "no test was seen to pass, so nothing shows that behaviour stayed the same")
	case slices.ContainsFunc(t.Proofs, evidence.Proof.Turned):
		t.find(evidence.Review, "weak_proof", "", "no test was seen to run and fail on the base, which is proof enough only for a feature")
	default:
		t.fail(evidence.Failure{Check: "criteria", Message: "no criterion fails without the change, so nothing shows that the change does anything"})
	}
	return nil
}

func criterionName(n int) string { return fmt.Sprintf("criterion %d", n) }

// onBase tries a criterion on the base, once in a run.
func (p *Prover) onBase(ctx context.Context, n int, want evidence.Criterion) (check.Result, error) {
	key := "\x00" + want.String()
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
	head, err := t.run(ctx, t.head, c, check.Selection{})
	if err != nil {
		return err
	}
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
		mixed, err := t.runMixed(ctx, c, check.Selection{})
		if err != nil {
			return err
		}
		failed := mixed.Report.With(evidence.Failed)
		proof.Base = observe(mixed)
		proof.Weak = len(failed) > 0 && !slices.ContainsFunc(failed, func(id report.ID) bool { return !mixed.Report.Get(id).Unloadable })
	}
	t.Proofs = append(t.Proofs, proof)
	return nil
}

func observe(res check.Result) evidence.Observation {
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

// runMixed runs a check on the base's source with the head's tests.
func (t *trial) runMixed(ctx context.Context, c config.Check, sel check.Selection) (res check.Result, err error) {
	if t.mixed == nil {
		if t.mixed, err = t.withTestSide(ctx, t.base, t.head); err != nil {
			return res, err
		}
	}
	return t.runPast(ctx, t.mixed, c, sel, always)
}

// withTestSide makes a commit of one side's source and the other's tests.
func (t *trial) withTestSide(ctx context.Context, source, tests *side) (*side, error) {
	var edits []git.Edit
	for _, f := range t.change.Files {
		if f.TestSide {
			for _, file := range slices.Compact([]string{f.BasePath(), f.Path}) {
				edits = append(edits, git.Edit{Path: file, From: tests.tree})
			}
		}
	}
	if len(edits) == 0 {
		return source, nil
	}
	tree, err := t.Repo.Compose(ctx, source.tree.ID, edits)
	if err != nil {
		return nil, err
	}
	// Its parent and message are the head's, so that a test learns nothing from asking git.
	message, err := t.Repo.Message(ctx, t.head.commit)
	if err != nil {
		return nil, err
	}
	commit, err := t.Repo.Commit(ctx, tree, []string{t.base.commit}, message, Author)
	if err != nil {
		return nil, err
	}
	return t.open(ctx, commit)
}

// Author signs commits for which no other author was given.
var Author = git.Author{Name: "autonom", Email: "autonom@localhost"}
