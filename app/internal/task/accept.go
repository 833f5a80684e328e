package task

// This file lets a person accept a finding, for as long as the code that it is about stays as it is.

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/card"
)

// maxAccepted is how many of its newest acceptances a task keeps.
const maxAccepted = 200

// An Acceptance is a person's word that one finding is no obstacle.
type Acceptance struct {
	// Key identifies the finding together with its code.
	Key string `json:"key"`
	By  string `json:"by"`
}

// Code identifies, by git's hashes, what a record's findings are about.
type Code struct {
	Tree    string
	Changed map[string]string // the files that the change adds or edits
}

// key ties a finding to its file if the change has edited that. Any other finding may be due to any part of the change.
func (c Code) key(f evidence.Finding) string {
	hash, changed := c.Changed[f.File]
	if !changed || dependsOnAll(f) {
		hash = c.Tree
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{f.Kind, f.File, f.Symbol, f.Message, f.Old, f.New, hash})))[:32]
}

// Accept notes that a person has accepted findings.
func (t *Task) Accept(findings []evidence.Finding, code Code, by string) {
	for _, f := range findings {
		t.Accepted = append(t.Accepted, Acceptance{Key: code.key(f), By: by})
	}
	t.Accepted = newest(t.Accepted, maxAccepted)
}

// ApplyAccepted makes a note of each finding whose acceptance still holds, and concludes the record again.
func (t *Task) ApplyAccepted(rec *evidence.Record, code Code) {
	for i, f := range rec.Findings {
		at := slices.IndexFunc(t.Accepted, func(a Acceptance) bool { return a.Key == code.key(f) })
		if at >= 0 {
			waive(rec, i, t.Accepted[at].By)
		}
	}
	rec.Conclude()
}

// acceptable reports whether a person can accept a finding. In somebody else's change, that
// includes what a builder could have been allowed, such as the removal of a test.
func acceptable(rec *evidence.Record, f evidence.Finding) bool {
	allowable := rec.Publication.Kind == evidence.Checked && evidence.KindOf(f.Kind).Grant != ""
	return f.Severity == evidence.Review || f.Severity == evidence.Block && allowable
}

func openFindings(rec *evidence.Record) []evidence.Finding {
	return slices.DeleteFunc(slices.Clone(rec.Findings), func(f evidence.Finding) bool { return !acceptable(rec, f) })
}

// waive makes a note of a record's finding, if that is acceptable. One that blocked takes its failure with it.
func waive(rec *evidence.Record, i int, by string) {
	f := rec.Findings[i]
	if !acceptable(rec, f) {
		return
	}
	rec.Findings[i].Severity, rec.Findings[i].AcceptedBy = evidence.Info, by
	if f.Severity != evidence.Block {
		return
	}
	rec.Failures = slices.DeleteFunc(rec.Failures, func(failure evidence.Failure) bool {
		return failure.Check == evidence.GuardCheck && failure.File == f.File && failure.Test == f.Symbol && failure.Message == f.Message
	})
	if len(rec.Failures) == 0 && rec.StopReason == evidence.StopMaxCycles {
		rec.StopReason = evidence.StopDone
	}
}

// BeforeAccepting gives a record's findings as they were raised, so that a later run inherits no acceptance.
func BeforeAccepting(rec *evidence.Record) *evidence.Record {
	raised := *rec
	raised.Findings = slices.Clone(rec.Findings)
	for i, f := range raised.Findings {
		if f.AcceptedBy != "" {
			raised.Findings[i].Severity, raised.Findings[i].AcceptedBy = evidence.Review, ""
		}
	}
	return &raised
}

// accept picks the findings on the draft's card that names point at. With no name there must be only one.
// A finding that blocks, such as a secret or a cheat, cannot be accepted.
func (v *View) accept(names []string) Effect {
	var open []evidence.Finding
	if shown := v.Runs.OnDraft(); shown != nil && v.PullIsOpen() {
		open = openFindings(shown.Record)
	}
	return pick(open, names)
}

func pick(open []evidence.Finding, names []string) Effect {
	all := len(names) == 1 && strings.EqualFold(names[0], "all")
	switch {
	case len(open) == 0:
		return Effect{Reply: nothingToAccept}
	case all, len(names) == 0 && len(open) == 1:
		return Effect{Accept: open}
	}
	unknown := func(name string) bool {
		return !slices.ContainsFunc(open, func(f evidence.Finding) bool { return pointsAt(name, f) })
	}
	if len(names) == 0 || slices.ContainsFunc(names, unknown) {
		return Effect{Reply: whichFinding(open)}
	}
	return Effect{Accept: slices.DeleteFunc(open, func(f evidence.Finding) bool {
		return !slices.ContainsFunc(names, func(name string) bool { return pointsAt(name, f) })
	})}
}

func pointsAt(name string, f evidence.Finding) bool {
	return slices.Contains([]string{f.Kind, f.File, fmt.Sprintf("%s:%d", f.File, f.Line), f.Symbol}, name)
}

func whichFinding(open []evidence.Finding) string {
	const shown = 10
	text := "Nothing was accepted. Reply `/autonom accept all`, or name a finding's kind, file or symbol after `accept`:\n"
	for _, f := range open[:min(len(open), shown)] {
		text += "\n- " + card.Code(f.Kind)
		for _, name := range []string{f.File, f.Symbol} {
			if name != "" {
				text += ", " + card.Code(name)
			}
		}
	}
	return text
}

// dependsOnAll reports whether a finding comes from running the change, so that a file other than its own may alter what it means.
func dependsOnAll(f evidence.Finding) bool {
	byReading := []string{
		"case_removed", "assertion_dropped", "assertion_disabled", "expectation_changed", "helper_changed", "golden_changed",
		"lint_silenced", "runner_changed", "check_silenced", "uses_test_code", "out_of_scope", "file_gutted", "mode_changed",
	}
	return !slices.Contains(byReading, f.Kind)
}
