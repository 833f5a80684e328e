// Package tally sums up runs and what people did with them, to show whether autonom earns its keep.
//
// What is not known is reported as unknown, never as zero. A run that found nothing to do has a cost, but no verdict.
package tally

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"autonom/evidence"
)

// maxReasons bounds each list of reasons for rework.
const maxReasons = 10

// A Task is the runs of one issue, bump or schedule, oldest first, and what became of them. A local run is a task of its own.
type Task struct {
	Runs   []Run
	Drafts []Draft // oldest first
	Source Ending
}

// A Draft is one of a task's pull requests.
type Draft struct {
	Pull    int     `json:"pull"`
	Outcome Outcome `json:"outcome"`
	// Opened may be zero, and is then taken from the first run that was shown in a draft.
	Opened time.Time `json:"opened,omitzero"`
	Ended  time.Time `json:"ended,omitzero"`
}

// An Outcome is what people did with a draft, an issue or a bump. It is empty while that is open.
type Outcome string

// The outcomes.
const (
	Merged       Outcome = "merged"
	MergedEdited Outcome = "merged_with_edits" // a draft
	Closed       Outcome = "closed"            // of an issue: for a reason that is unknown
	Completed    Outcome = "completed"         // an issue
	NotPlanned   Outcome = "not_planned"       // an issue
	Duplicate    Outcome = "duplicate"         // an issue
	Gone         Outcome = "gone"              // an issue that was deleted or moved
)

// An Ending is what became of a task's issue or bump.
type Ending struct {
	Outcome Outcome   `json:"outcome"`
	At      time.Time `json:"at,omitzero"`
}

// A Report is the sum of some tasks.
type Report struct {
	// Runs counts all. Those that are Idle, Unfinished or Replies are in neither Verdicts nor StopReasons.
	Runs        int     `json:"runs"`
	Idle        int     `json:"idle"`
	Unfinished  int     `json:"unfinished"`
	Replies     int     `json:"replies,omitempty"`
	Verdicts    []Count `json:"verdicts"`
	StopReasons []Count `json:"stop_reasons"`

	Drafts Drafts `json:"drafts"`
	// Weeks has the drafts by the week in which they were opened, oldest first. It leaves out weeks with none.
	Weeks    []Week   `json:"weeks"`
	Decision Decision `json:"time_to_decision"`

	// Cost is that of all runs. CostPerMerge spreads that of the runs that could have led to a merge,
	// which local and shadow runs could not, over the merged drafts.
	Cost         Cost    `json:"cost"`
	CostPerMerge Cost    `json:"cost_per_merge"`
	Merges       []Merge `json:"merges"` // newest first

	Rework Rework       `json:"rework"`
	Shadow []Comparison `json:"shadow"`
}

// A Count says how often something came up.
type Count struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}

// Drafts counts drafts by what became of them.
type Drafts struct {
	Merged       int `json:"merged_unchanged"`
	MergedEdited int `json:"merged_with_edits"`
	Closed       int `json:"closed"`
	// Retired were closed after their issue or bump had ended, which is no judgement of them.
	Retired int `json:"closed_with_source"`
	Open    int `json:"open"`
}

// Total counts them all.
func (d Drafts) Total() int { return d.Merged + d.MergedEdited + d.Closed + d.Retired + d.Open }

// A Week starts on a Monday, in UTC.
type Week struct {
	Start time.Time `json:"start"`
	Drafts
}

// Decision is the time from a draft's opening until a person merged or closed it, over the drafts for which that is known.
type Decision struct {
	Drafts  int  `json:"drafts"`
	Median  Wait `json:"median_seconds"`
	Longest Wait `json:"longest_seconds"`
}

// A Merge is a merged draft. Its Cost is that of its task's runs since the task's last merge.
type Merge struct {
	Repo   string    `json:"repo"`
	Pull   int       `json:"pull"`
	Title  string    `json:"title"`
	Edited bool      `json:"edited"`
	At     time.Time `json:"at,omitzero"`
	Wait   Wait      `json:"wait_seconds"`
	Runs   int       `json:"runs"`
	Cost   Cost      `json:"cost"`
}

// Rework has the ten commonest reasons of each sort. Each is counted once for a task.
type Rework struct {
	Triggers []Count `json:"triggers"`        // of the runs after a task's first
	Requests []Count `json:"review_requests"` // by their words, in lower case
	Files    []Count `json:"review_files"`    // that requests were about
	RedJobs  []Count `json:"red_ci_jobs"`
	Findings []Count `json:"findings"` // by kind, without mere notes
}

// A Comparison counts the shadow tasks of one source that had one verdict and one end.
type Comparison struct {
	Source  string           `json:"source"` // "issue" or "bump"
	Verdict evidence.Verdict `json:"verdict"`
	Outcome Outcome          `json:"outcome"` // "open" if no end was seen
	Count   int              `json:"count"`
}

// Of sums up tasks.
func Of(tasks []Task) Report {
	r := Report{Cost: Cost{Known: true}, Weeks: []Week{}, Merges: []Merge{}, Shadow: compare(tasks)}
	verdicts, reasons, published := map[string]int{}, map[string]int{}, Cost{Known: true}
	for _, t := range tasks {
		for _, run := range t.Runs {
			r.Runs, r.Cost = r.Runs+1, r.Cost.plus(run.Cost)
			if !run.Local && !run.Shadow {
				published = published.plus(run.Cost)
			}
			switch run.Verdict {
			case Idle:
				r.Idle++
			case evidence.Replied:
				r.Replies++
			case Unfinished:
				r.Unfinished++
			default:
				verdicts[string(run.Verdict)]++
				reasons[run.reason()]++
			}
		}
	}
	r.addDrafts(tasks)
	r.Verdicts, r.StopReasons, r.CostPerMerge = ranked(verdicts), ranked(reasons), published.over(len(r.Merges))
	r.Rework = Rework{
		Triggers: recurring(tasks, func(r Run) []string { return r.triggers }),
		Requests: recurring(tasks, func(r Run) []string { return r.requests }),
		Files:    recurring(tasks, func(r Run) []string { return r.files }),
		RedJobs:  recurring(tasks, func(r Run) []string { return r.redJobs }),
		Findings: recurring(tasks, func(r Run) []string { return r.findings }),
	}
	return r
}

func recurring(tasks []Task, reasons func(Run) []string) []Count {
	counts := map[string]int{}
	for _, t := range tasks {
		seen := map[string]bool{"": true}
		for _, run := range t.Runs {
			for _, reason := range reasons(run) {
				if !seen[reason] && run.Verdict != Idle {
					seen[reason] = true
					counts[reason]++
				}
			}
		}
	}
	return ranked(counts)[:min(len(counts), maxReasons)]
}

// ranked puts the commonest first.
func ranked(counts map[string]int) []Count {
	list := []Count{}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		list = append(list, Count{name, counts[name]})
	}
	slices.SortStableFunc(list, func(a, b Count) int { return b.Count - a.Count })
	return list
}

// compare sets each task's last verdict in shadow mode beside its end.
// A run that was cancelled, as the end itself does to one, judged nothing.
func compare(tasks []Task) []Comparison {
	counts := map[Comparison]int{}
	for _, t := range tasks {
		for _, run := range slices.Backward(t.Runs) {
			if !run.Shadow || run.Issue == 0 || run.Verdict == Idle || run.Verdict == Unfinished || run.StopReason == evidence.StopCancelled {
				continue
			}
			c := Comparison{Source: "issue", Verdict: run.Verdict, Outcome: cmp.Or(t.Source.Outcome, "open")}
			if run.bump {
				c.Source = "bump"
			}
			counts[c]++
			break
		}
	}
	list, order := []Comparison{}, Verdicts()
	for c, n := range counts {
		c.Count = n
		list = append(list, c)
	}
	slices.SortFunc(list, func(a, b Comparison) int {
		return cmp.Or(cmp.Compare(a.Source, b.Source), slices.Index(order, a.Verdict)-slices.Index(order, b.Verdict), cmp.Compare(a.Outcome, b.Outcome))
	})
	return list
}
