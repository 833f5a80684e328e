package task

// This file reads replies for the verify workflow, which keeps no state. So an acceptance names the commit that it is for.

import (
	"slices"
	"strings"

	"autonom/app/internal/command"
	"autonom/evidence"
)

// commitDigits is how much of a commit's hash a reply must give, so that nobody can make another commit to fit it.
const commitDigits = 20

func commitName(head string) string { return "commit:" + head[:min(len(head), commitDigits)] }

// AsksForExam reports whether the latest command verify among the replies asks for the exam.
func AsksForExam(replies []Said) bool {
	for _, said := range slices.Backward(replies) {
		if said.Verb == command.Verify {
			return said.Exam
		}
	}
	return false
}

// AcceptReplies waives the findings that replies accept for a pull request's head.
// If others still fail the gate, it returns a paragraph that says how to accept them.
func AcceptReplies(rec *evidence.Record, head string, replies []Said) (advice string) {
	checked := *rec
	checked.Publication.Kind = evidence.Checked
	for _, said := range replies {
		names := slices.DeleteFunc(slices.Clone(said.Names), func(name string) bool { return name == commitName(head) || name == "commit:"+head })
		if said.Verb != command.Accept || len(names) == len(said.Names) || head == "" {
			continue
		}
		for i, f := range checked.Findings {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, "all") || pointsAt(name, f) }) {
				waive(&checked, i, said.By)
			}
		}
	}
	rec.Findings, rec.Failures, rec.StopReason = checked.Findings, checked.Failures, checked.StopReason
	rec.Conclude()
	if !slices.ContainsFunc(openFindings(&checked), evidence.Finding.FailsGate) {
		return ""
	}
	return "If a finding is no obstacle, someone with write access can reply `/autonom accept all " + commitName(head) +
		"` on the pull request, or name a file in place of `all`, and then run this job again."
}
