package tally

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/internal/brief"
)

// What stands in a Run's Verdict when it has none.
const (
	Idle       evidence.Verdict = "idle"       // it found nothing to do
	Unfinished evidence.Verdict = "unfinished" // it is queued or under way, or was killed
)

// Verdicts lists all that a Run's Verdict can be.
func Verdicts() []evidence.Verdict {
	return []evidence.Verdict{evidence.Verified, evidence.NeedsReview, evidence.NeedsDecision, evidence.Stopped, evidence.Blocked, Idle, Unfinished, evidence.Replied}
}

// VerdictOf gives a record's verdict, or why it has none.
func VerdictOf(rec *evidence.Record) evidence.Verdict {
	if rec.Idle && rec.Verdict != "" {
		return Idle
	}
	return cmp.Or(rec.Verdict, Unfinished)
}

// A Run is as much of a record as a list and a report need. Its texts are single lines with no control characters.
type Run struct {
	ID string `json:"id"`
	// Repo is OWNER/NAME, or for a local run the name of its directory, if that is known.
	Repo       string              `json:"repo"`
	Local      bool                `json:"local"`
	Shadow     bool                `json:"shadow"`
	Issue      int                 `json:"issue,omitempty"`
	Title      string              `json:"title"`
	Verdict    evidence.Verdict    `json:"verdict"`
	StopReason evidence.StopReason `json:"stop_reason"`
	Started    time.Time           `json:"started,omitzero"`
	Ended      time.Time           `json:"ended,omitzero"`
	Cycles     int                 `json:"cycles"`
	Cost       Cost                `json:"cost"`
	// Stale is set when the draft has moved on from the commit that the verdict is about.
	Stale bool `json:"stale,omitempty"`
	// Killed is set for a local run whose process died, and Stranded for one that left work that is on no branch.
	Killed   bool `json:"killed,omitempty"`
	Stranded bool `json:"stranded,omitempty"`
	// Asked is when the run was asked for, which orders lists.
	Asked time.Time `json:"-"`
	// Why is what the stop reason leaves out: the red jobs of CI, or the first finding to judge.
	Why string `json:"why,omitempty"`

	bump, drafted bool
	// These are the reasons for rework that the run shows.
	triggers, requests, files, redJobs, findings []string
}

// Summarise gives a record's Run. The caller says whether it is Local or Shadow.
func Summarise(repo string, rec *evidence.Record) Run {
	r := Run{
		ID: line(rec.ID), Repo: line(repo), Issue: rec.Source.Issue, Title: line(cmp.Or(rec.Source.Title, rec.Spec.Goal)),
		Verdict: evidence.Verdict(line(string(VerdictOf(rec)))), StopReason: evidence.StopReason(line(string(rec.StopReason))),
		Started: rec.Started, Ended: rec.Ended, Cycles: len(rec.Cycles), Cost: costOf(rec), Stale: rec.Publication.MovedTo != "",
		Asked: rec.Started, Why: line(why(rec)), Killed: rec.Killed, Stranded: rec.Stranded(),
		bump: rec.Source.Pull, drafted: rec.Publication.Kind == evidence.Draft,
	}
	if rec.Inquiry != nil {
		r.Title = line("Question: " + rec.Inquiry.Question)
	}
	if rec.Round.Number > 1 {
		r.triggers = []string{line(cmp.Or(string(rec.Round.Trigger), unknown))}
	}
	for _, request := range rec.Round.Requests {
		r.requests = append(r.requests, strings.TrimRight(strings.ToLower(line(request.Text)), ".!"))
		r.files = append(r.files, line(request.File))
	}
	if rec.CI != nil {
		for _, job := range rec.CI.NewlyRed {
			r.redJobs = append(r.redJobs, line(job))
		}
	}
	for _, f := range rec.Serious() {
		r.findings = append(r.findings, line(f.Kind))
	}
	return r
}

func why(rec *evidence.Record) string {
	serious := rec.Serious()
	switch {
	case rec.CI.Red():
		return "CI is red: " + strings.Join(rec.CI.NewlyRed, ", ")
	case rec.Verdict == evidence.Verified || len(serious) == 0:
		return ""
	}
	return strings.TrimSpace(cmp.Or(serious[0].Symbol, serious[0].File) + " " + serious[0].Message)
}

// reason is the stop reason as a report counts it. A run that CI turned red afterwards is not done.
func (r Run) reason() string {
	if r.StopReason == evidence.StopDone && r.Verdict == evidence.Stopped && len(r.redJobs) > 0 {
		return string(evidence.ByRedCI)
	}
	return cmp.Or(string(r.StopReason), unknown)
}

// Drafted reports whether the run's card was shown in a draft.
func (r Run) Drafted() bool { return r.drafted }

// Where names the run's repository and its issue, as in "acme/shop#7".
func (r Run) Where() string {
	switch {
	case r.Local:
		return strings.TrimSpace(r.Repo + " (local)")
	case r.Issue > 0:
		return fmt.Sprintf("%s#%d", r.Repo, r.Issue)
	}
	return r.Repo
}

// line makes one short line of anybody's text.
func line(s string) string {
	const maxRunes = 120
	return brief.Line(card.Visible(s), maxRunes)
}
