package tally

import (
	"fmt"
	"strconv"
	"strings"
)

// maxMergeRows bounds the table of merged drafts.
const maxMergeRows = 20

// A Table is one part of a report, in words, for a terminal or a page.
type Table struct {
	Title, Note string
	Head        []string // nil for a table of names and values
	Rows        [][]string
}

// Words makes a name such as "needs_review" read as words.
func Words[Name ~string](name Name) string { return strings.ReplaceAll(string(name), "_", " ") }

// Tables words a report. It leaves out the tables that would be empty.
func (r Report) Tables() (tables []Table) {
	add := func(t Table) {
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	asIs, n := func(s string) string { return s }, strconv.Itoa
	counts := func(title, what, unit string, list []Count, word func(string) string) {
		t := Table{Title: title, Head: []string{what, unit}}
		for _, c := range list {
			t.Rows = append(t.Rows, []string{word(c.Name), n(c.Count)})
		}
		add(t)
	}
	if d := r.Drafts; d.Total() > 0 {
		add(Table{Title: "Drafts", Rows: [][]string{
			{"merged unchanged", n(d.Merged)}, {"merged with edits", n(d.MergedEdited)}, {"closed", n(d.Closed)},
			{"closed with their issue or bump", n(d.Retired)}, {"still open", n(d.Open)},
		}})
	}
	add(Table{Title: "Time to a decision", Note: fmt.Sprintf("From a draft's opening until a person merged or closed it. Drafts measured: %d.", r.Decision.Drafts),
		Rows: [][]string{{"median", r.Decision.Median.String()}, {"longest", r.Decision.Longest.String()}}})
	add(Table{Title: "Cost", Note: "The cost for each merged PR includes the runs that led to none, but no local or shadow runs.",
		Rows: [][]string{{"all runs", r.Cost.String()}, {"for each merged PR", r.CostPerMerge.String()}}})
	runs := [][]string{
		{"with a verdict", n(r.Runs - r.Idle - r.Unfinished - r.Replies)}, {"found nothing to do", n(r.Idle)}, {"unfinished", n(r.Unfinished)},
	}
	if r.Replies > 0 {
		runs = append(runs, []string{"replied to a question", n(r.Replies)})
	}
	add(Table{Title: "Runs", Rows: runs})
	counts("Verdicts", "Verdict", "Runs", r.Verdicts, Words)
	counts("Stop reasons", "Reason", "Runs", r.StopReasons, Words)
	counts("Rework: triggers", "Trigger", "Tasks", r.Rework.Triggers, Words)
	counts("Rework: review requests", "Request", "Tasks", r.Rework.Requests, asIs)
	counts("Rework: files in review", "File", "Tasks", r.Rework.Files, asIs)
	counts("Rework: red CI", "Job", "Tasks", r.Rework.RedJobs, asIs)
	counts("Rework: findings", "Kind", "Tasks", r.Rework.Findings, Words)
	add(r.shadowTable())
	add(r.mergeTable())
	return tables
}

func (r Report) shadowTable() Table {
	t := Table{Title: "Shadow mode", Head: []string{"Source", "Our verdict", "What people did", "Tasks"}}
	for _, c := range r.Shadow {
		did := Words(c.Outcome)
		switch c.Outcome {
		case Completed, NotPlanned, Duplicate:
			did = "closed as " + did
		case Gone:
			did = "deleted or moved"
		case "open":
			did = "nothing seen yet"
		}
		t.Rows = append(t.Rows, []string{c.Source, Words(c.Verdict), did, strconv.Itoa(c.Count)})
	}
	return t
}

func (r Report) mergeTable() Table {
	t := Table{Title: "Merged PRs", Head: []string{"PR", "Cost", "Runs", "Merged", "After", "Title"}}
	if len(r.Merges) > maxMergeRows {
		t.Note = fmt.Sprintf("The latest %d of %d. The JSON report has them all.", maxMergeRows, len(r.Merges))
	}
	for _, m := range r.Merges[:min(len(r.Merges), maxMergeRows)] {
		how, pull := "unchanged", m.Repo
		if m.Edited {
			how = "with edits"
		}
		if m.Pull > 0 {
			pull += "#" + strconv.Itoa(m.Pull)
		}
		t.Rows = append(t.Rows, []string{pull, m.Cost.String(), strconv.Itoa(m.Runs), how, m.Wait.String(), m.Title})
	}
	return t
}
