// Package prompt writes what a builder is told. The wording is in templates/prompt.
//
// A prompt has at most Max bytes, however long the history or the logs are.
// Text from the task, the repository and the checks is redacted and fenced.
package prompt

import (
	"slices"
	"strings"
	"text/template"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/redact"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/workspace"
	"autonom/templates"
)

const (
	// Max bounds a prompt in bytes.
	Max = 216 << 10
	// MaxTask bounds the task's own text in it.
	MaxTask = 28 << 10
)

// Facts are what a prompt may draw on.
type Facts struct {
	Task       string
	Discussion evidence.Discussion
	Spec       evidence.Spec
	Config     config.Config
	// Guide is the repository's own advice to agents.
	Guide  string
	Checks []evidence.Check
	// RedOnBase are the tests that fail without any change.
	RedOnBase []evidence.Failure
	// Members are the dependencies of a bump.
	Members []evidence.Member
	Probes  []evidence.Probe // those of the bump's earlier run

	Round  evidence.Round
	Grants []evidence.Grant
	RedCI  []evidence.Failure
	Hints  []evidence.Lesson
	// Optional is set when there may be nothing to do.
	Optional bool
	// Paper counts the examiner's calls from 1.
	Paper int
	// Diff is the change that the second reader is shown.
	Diff string
	// Inquiry is the question that is to be answered.
	Inquiry Inquiry

	Cycles []evidence.Cycle // the earlier ones
	// Failures are those of the worktree as the builder will find it.
	Failures []evidence.Failure
	// Discarded is the diff of the last cycle, if that was rolled back or held.
	Discarded string
}

// Cycle is the number of the cycle that is about to run.
func (f Facts) Cycle() int { return len(f.Cycles) + 1 }

// FailsExam reports whether one of the failures is a test of the exam.
func (f Facts) FailsExam() bool {
	return slices.ContainsFunc(f.Failures, func(failure evidence.Failure) bool { return failure.Check == evidence.ExamCheck })
}

// Last is the cycle before it.
func (f Facts) Last() evidence.Cycle { return f.Cycles[len(f.Cycles)-1] }

var (
	escapes   = lazy.Compile(`\x1b\[[0-9;?]*[ -/]*[@-~]|\x00`)
	longFence = lazy.Compile("`{4,}")
)

// Render fills in the prompt of a phase.
func Render(phase string, f Facts, secrets *redact.Redactor) (string, error) {
	clip := func(limit int, s string) string {
		return strings.TrimSpace(report.Clip(secrets.String(escapes.ReplaceAllString(s, "")), limit))
	}
	t := template.New(phase + ".tmpl")
	t.Funcs(template.FuncMap{
		"line":   func(s string) string { return strings.Join(strings.Fields(clip(400, s)), " ") },
		"fenced": func(kB int, s string) string { return fenced(clip(kB<<10, s)) },
		"exact":  func(s string) string { return clip(2<<10, s) },
		"lines":  func(s string) int { return strings.Count(strings.TrimSpace(s), "\n") + 1 },
		"join":   strings.Join,
		"task":   func() string { return fenced(clip(MaxTask, f.Task)) },
		"given":  func(file string) string { return workspace.In + "/" + file },
		"backward": func(answers []evidence.Answer) []evidence.Answer {
			answers = slices.Clone(answers)
			slices.Reverse(answers)
			return answers
		},
		"inc":    func(i int) int { return i + 1 },
		"recent": func(n int, cycles []evidence.Cycle) []evidence.Cycle { return cycles[max(len(cycles)-n, 0):] },
		// part bounds a whole list, whose items are bounded and redacted already.
		"part": func(kB int, name string, data any) (string, error) {
			var b strings.Builder
			err := t.ExecuteTemplate(&b, name, data)
			return strings.TrimSpace(firstItems(b.String(), kB<<10)), err
		},
	})
	if _, err := t.ParseFS(templates.FS, "prompt/*.tmpl"); err != nil {
		return "", err
	}
	var b strings.Builder
	err := t.Execute(&b, f)
	return strings.TrimSpace(b.String()) + "\n", err
}

// firstItems cuts a list to about limit bytes, between lines and never inside a code block.
func firstItems(list string, limit int) string {
	size, whole, inside := 0, 0, false
	for line := range strings.Lines(list) {
		size += len(line)
		if size > limit {
			return list[:whole] + "[the rest is left out]"
		}
		inside = inside != (line == fence+"\n")
		if !inside {
			whole = size
		}
	}
	return list
}

const fence = "````"

// fenced puts s in a code block that it cannot end.
func fenced(s string) string {
	s = longFence.ReplaceAllString(s, "```")
	return fence + "\n" + s + "\n" + fence
}
