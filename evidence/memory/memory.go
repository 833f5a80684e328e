// Package memory draws lessons from finished runs, and picks those that bear on a new one.
//
// A lesson is only ever text in a prompt. Nothing that decides a verdict or a permission reads one.
package memory

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

const (
	// MaxHints is how many lessons one prompt gets.
	MaxHints = 3
	// maxText bounds a lesson's text in bytes, maxFiles its files, and maxLessons what one run teaches of each kind.
	maxText, maxFiles, maxLessons = 500, 10, 10
)

// Learn returns what a finished run teaches: what reviewers sent back, and what fixed each failure.
func Learn(r *evidence.Record) []evidence.Lesson {
	var sentBack, fixed []evidence.Lesson
	if r.StopReason != evidence.StopDone || len(r.Failures) > 0 || r.Round.ProofOnly {
		return nil
	}
	for _, request := range r.Round.Requests {
		if len(request.Remarks) > 0 { // Words such as "fix this" teach nothing without their thread, which is not to be trusted.
			continue
		}
		l := lesson(r, evidence.SentBack, request.Text)
		if request.File != "" {
			l.Files = []string{request.File}
		}
		sentBack = append(sentBack, l)
	}
	seen := map[string]bool{}
	for i := len(r.Cycles) - 2; i >= 0; i-- { // a failure's last sighting is followed by its fix
		claim := r.Cycles[i+1].Claim
		for _, f := range r.Cycles[i].Failures {
			l := lesson(r, evidence.Fixed, strings.TrimSpace(claim.Hypothesis+" "+claim.Summary))
			l.Signature, l.Failure = signature(f), report.Clip(f.Message, maxText)
			if !seen[l.Signature] && f.Check != "builder" {
				seen[l.Signature], fixed = true, append(fixed, l)
			}
		}
	}
	return slices.Concat(sentBack[:min(len(sentBack), maxLessons)], fixed[:min(len(fixed), maxLessons)])
}

// Closed is the lesson of a draft that a person closed with these words.
func Closed(r *evidence.Record, why string) evidence.Lesson { return lesson(r, evidence.Rejected, why) }

func lesson(r *evidence.Record, kind evidence.LessonKind, text string) evidence.Lesson {
	l := evidence.Lesson{Kind: kind, Issue: r.Source.Issue, Goal: cmp.Or(r.Source.Title, r.Spec.Goal), Text: report.Clip(text, maxText)}
	for _, f := range r.Impact.Files[:min(len(r.Impact.Files), maxFiles)] {
		l.Files = append(l.Files, f.Path)
	}
	return l
}

// signature identifies a failure across tasks, and so leaves out the goal.
func signature(f evidence.Failure) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(f.Test+"\n"+strings.Join(report.Normalise(f.Message), "\n"))))[:24]
}

// A Situation is what a builder is about to work on.
type Situation struct {
	Title, Task string
	Spec        evidence.Spec
	Changed     []evidence.FileChange
	Failures    []evidence.Failure
}

// Match picks at most MaxHints of lessons, which come newest first. Fixes for a present failure go first.
func Match(lessons []evidence.Lesson, now Situation) []evidence.Lesson {
	failing := map[string]bool{}
	for _, f := range now.Failures {
		failing[signature(f)] = true
	}
	var fixes, others []evidence.Lesson
	for _, l := range lessons {
		switch {
		case l.Kind == evidence.Fixed && failing[l.Signature]:
			failing[l.Signature], fixes = false, append(fixes, l)
		case l.Kind != evidence.Fixed && (slices.ContainsFunc(l.Files, now.concerns) || alike(l.Goal, now.Title)):
			others = append(others, l)
		}
	}
	all := append(fixes, others...)
	return all[:min(len(all), MaxHints)]
}

func (s Situation) concerns(file string) bool {
	return spec.InScope(s.Spec.Files, file) || strings.Contains(s.Task, file) ||
		slices.ContainsFunc(s.Changed, func(f evidence.FileChange) bool { return f.Path == file })
}

var word = lazy.Compile(`[\pL\pN_]{4,}`)

// alike reports whether two titles share more than half of their longer words.
func alike(a, b string) bool {
	words := func(s string) []string {
		return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(strings.ToLower(s), -1))))
	}
	first, second := words(a), words(b)
	most := max(len(first), len(second))
	shared := slices.DeleteFunc(first, func(w string) bool { return !slices.Contains(second, w) })
	return 2*len(shared) > most
}
