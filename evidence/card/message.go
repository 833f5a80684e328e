package card

import (
	"cmp"
	"fmt"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

const (
	maxTitle   = 120 // bytes; GitHub takes 256 characters
	maxSubject = 72  // bytes; git's convention
	// maxConventional is commitlint's usual limit, less the number that a squash adds.
	maxConventional = 90
)

// Title gives a pull request's title. It prefers a person's words to a model's,
// and leaves out the verdict, so that it stays true in later runs.
func Title(r *evidence.Record) string {
	v := newView(r)
	goal, title := headline(v.Spec.Goal), headline(v.Source.Title)
	if v.Spec.Origin == evidence.FromModel {
		goal, title = title, goal
	}
	limit := maxTitle
	if v.Style.Conventional {
		limit = maxConventional
	}
	return cut(v.styled("", cmp.Or(goal, title, v.untitled())), limit)
}

// CommitMessage gives the message of a run's commits. It closes no issue and
// claims no result, since it is written before the verdict is known.
func CommitMessage(r *evidence.Record) string {
	v := newView(r)
	lead := ""
	if v.Round.Start != "" {
		lead = map[evidence.Trigger]string{evidence.ByReview: "After review: ", evidence.ByRedCI: "Repair CI: "}[v.Round.Trigger]
	}
	if v.Bump != nil && len(v.Cycles) > 0 {
		lead += "Adapt the code: "
	}
	subject := cut(v.styled(lead, cmp.Or(headline(v.Spec.Goal), headline(v.Source.Title), v.untitled())), maxSubject)
	if v.Round.Merge != nil {
		subject = v.prefixed("chore", v.area(), "Merge the base, and resolve conflicts")
	}
	task, marker := "a local task", ""
	if v.Source.Pull {
		task = fmt.Sprintf("pull request #%d", v.Source.Issue)
	} else if v.Source.Issue > 0 {
		task = fmt.Sprintf("issue #%d", v.Source.Issue)
	} else if v.Source.Schedule != "" {
		task = "a schedule"
	} else if v.Source.RedBranch != "" {
		task = "failing CI"
	}
	if v.Permission.HeldCI {
		marker = "\n[skip ci]\n"
	}
	return fmt.Sprintf("%s\n\nMade by autonom for %s. The run's card says what was proven.\n%s", subject, task, marker+v.signOff())
}

// ExamCommitMessage gives the message of the commit that adds the exam to a task's branch.
func ExamCommitMessage(r *evidence.Record) string {
	_, rest, _ := strings.Cut(CommitMessage(r), "\n")
	v := newView(r)
	return v.prefixed("test", v.area(), "Add the independent tests") + "\n" + rest
}

func (v view) untitled() string {
	if v.Source.Issue > 0 {
		return fmt.Sprintf("Work on issue %d", v.Source.Issue)
	}
	return "Work on a task"
}

// Titles and commit messages are not Markdown, so code spans protect nothing
// there. Whatever GitHub, git or a CI service would act on is reworded.
var headlineRewrites = []rewrite{
	{lazy.Compile(`\*{2,}|\w*://`), " "}, // ***NO_CI*** and links
	{lazy.Compile(`\[`), "("},            // [skip ci] and its kin
	{lazy.Compile(`\]`), ")"},
	{lazy.Compile(`@`), "(at)"},
	{lazy.Compile(`(?i)(#|gh-|/issues/|/pull/)(\d)`), " no. $2"},
	{lazy.Compile(`(?i)(-by|skip-checks|request-checks|change-id|breaking.change)[\s:]*:`), "$1 "}, // trailers
	{lazy.Compile(`^[\s#/>-]+`), ""}, // comments, commands and options
	{lazy.Compile(`^(fixup|squash|amend)!+`), "$1 "},
}

func headline(s string) string {
	return strings.Join(strings.Fields(apply(lookalikes, apply(headlineRewrites, oneLine(s)))), " ")
}
