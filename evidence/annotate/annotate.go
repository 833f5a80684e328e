// Package annotate lists what a record says about single lines of a change, and writes that
// as SARIF, as commands for GitHub Actions, and as a few lines for a coding agent.
//
// A record has an annotation of level Error if, and only if, its gate fails.
package annotate

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/report"
)

// maxText bounds each piece of an annotation's text, in bytes.
const maxText = 600

// A Level says how much an annotation matters.
type Level int

// The levels, the gravest first.
const (
	Error   Level = iota // it fails the gate
	Warning              // it is for a person to judge
	Note
)

// An Annotation is one failure or finding. Its text is plain, on one line, and untrusted.
type Annotation struct {
	Kind  string
	Level Level
	// File is a path in the repository, and Line is at least 1.
	File string
	Line int
	// Placed is false if the record names no file. File is then the change's first, since most readers need one.
	Placed  bool
	Symbol  string
	Message string
	// Before and After are the two forms of a changed assertion.
	Before, After string
	// Advice says what to do about an Error.
	Advice string
}

// The kinds of annotation that are no findings.
const (
	kindFailure  = "failure"
	kindUnjudged = "not_judged"
)

// List gives the annotations of a finished record, the gravest first.
func List(r *evidence.Record) []Annotation {
	var list []Annotation
	for _, f := range r.Findings {
		list = append(list, ofFinding(f))
	}
	for _, f := range r.Failures {
		if f.Check != evidence.GuardCheck { // those repeat a finding
			list = append(list, ofFailure(f, r.Checks))
		}
	}
	if r.Gate != evidence.GatePass && len(Errors(list)) == 0 {
		list = append(list, unjudged(r))
	}
	for i := range list {
		list[i].finish(r.Impact.Files)
	}
	slices.SortStableFunc(list, func(a, b Annotation) int { return cmp.Compare(a.Level, b.Level) })
	return list
}

// Errors keeps the annotations that fail the gate.
func Errors(list []Annotation) []Annotation {
	return slices.DeleteFunc(slices.Clone(list), func(a Annotation) bool { return a.Level != Error })
}

func ofFinding(f evidence.Finding) Annotation {
	a := Annotation{Kind: f.Kind, Level: Warning, File: f.File, Line: f.Line, Symbol: f.Symbol, Message: cmp.Or(f.Message, f.Kind), Before: f.Old, After: f.New}
	if f.FailsGate() {
		a.Level = Error
	} else if f.Severity == evidence.Info {
		a.Level = Note
	}
	return a
}

func ofFailure(f evidence.Failure, checks []evidence.Check) Annotation {
	a := Annotation{Kind: kindFailure, File: f.File, Line: f.Line, Symbol: cmp.Or(f.Test, f.Check), Message: f.Message}
	if i := slices.IndexFunc(checks, func(c evidence.Check) bool { return c.Name == f.Check }); i >= 0 {
		a.Advice = fmt.Sprintf("Mend the code so that `%s` passes.", checks[i].Command)
	}
	return a
}

// unjudged explains a gate that fails with no failure or finding.
func unjudged(r *evidence.Record) Annotation {
	a := Annotation{Kind: kindUnjudged, Message: fmt.Sprintf("The run ended with `%s` before the change was judged.", r.StopReason)}
	switch {
	case r.Problem != nil:
		a.Message, a.Advice = r.Problem.What, r.Problem.Next
	case len(r.Questions) > 0:
		a.Message, a.Advice = r.Questions[0].Text, "Settle that in the task."
	case r.CI.Red():
		a.Message, a.Advice = "The repository's CI newly fails.", "Read its log."
	}
	return a
}

// finish gives an annotation a place that exists, its advice, and text that is fit to show.
func (a *Annotation) finish(changed []evidence.FileChange) {
	a.Placed = fs.ValidPath(a.File) && a.File != "."
	if !a.Placed {
		a.File, a.Line = "", 0
		if len(changed) > 0 {
			a.File, a.Line = changed[0].Path, changed[0].Line
		}
	}
	a.Line = max(a.Line, 1)
	if a.Level == Error && a.Advice == "" {
		a.Advice = advice(a.Kind)
	}
	for _, text := range []*string{&a.Symbol, &a.Message, &a.Before, &a.After, &a.Advice} {
		*text = oneLine(*text)
	}
}

func oneLine(text string) string {
	return strings.NewReplacer("\n", " ", "\t", " ").Replace(report.Clip(strings.TrimSpace(card.Visible(text)), maxText))
}

// Title names the kind in words.
func (a Annotation) Title() string { return strings.ReplaceAll(a.Kind, "_", " ") }

// Text is all that there is to say, a statement to a line.
func (a Annotation) Text() string {
	lines := []string{a.Message}
	if a.Symbol != "" {
		lines[0] = a.Symbol + ": " + a.Message
	}
	if a.Before != "" || a.After != "" {
		lines = append(lines, "Before: "+cmp.Or(a.Before, "nothing"), "After: "+cmp.Or(a.After, "nothing"))
	}
	if a.Advice != "" {
		lines = append(lines, a.Advice)
	}
	return strings.Join(lines, "\n")
}
