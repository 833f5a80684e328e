package task

import (
	"cmp"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/redact"
	"autonom/evidence/tally"
)

// A State is a run's place in its life. It only ever moves forward.
type State string

// The states, in order.
const (
	Queued   State = "queued"
	Running  State = "running"
	Finished State = "finished" // the record is final, and waits to be published
	Closed   State = "closed"
)

// A Run is one attempt at a task.
type Run struct {
	ID     string
	Number int // counts the task's runs from 1
	Request
	State State
	// Cause identifies the event that started the run. It is empty once the label has been removed.
	Cause     string
	Cancelled bool
	Record    *evidence.Record // nil until the first save
	// These are in Unix nanoseconds.
	QueuedAt, SavedAt int64
}

// Worked is how long the run had gone on when it was last saved.
func (r *Run) Worked() time.Duration { return max(time.Unix(0, r.SavedAt).Sub(r.Record.Started), 0) }

// ProposedCommit is the commit of the bump, or of somebody else's change, that the run judges.
func (r *Run) ProposedCommit() string { return cmp.Or(r.Check.Head, r.Bump.Head) }

// Active reports whether the run still has building to do.
func (r *Run) Active() bool { return r.State == Queued || r.State == Running }

// Closed reports whether the run's card has been published.
func (r *Run) Closed() bool { return r.State == Closed }

// Failed reports whether the run was blocked, or could not be published as it was meant to be.
func (r *Run) Failed() bool {
	return r.Closed() && r.Kind != ForInquiry && (r.Record.Verdict == evidence.Blocked || r.Record.Publication.Problem != nil)
}

// Shown is the run's record or, before it has one, as much as is known. It names no branch until the run is published.
func (r *Run) Shown() *evidence.Record {
	if r.Record == nil {
		return redact.New().Record(&evidence.Record{Version: evidence.Version, ID: r.ID, Base: r.Base, Source: r.Source()})
	}
	rec := *r.Record
	if !r.Closed() {
		rec.Branch = ""
	}
	return &rec
}

// Summary is the run as a list shows it.
func (r *Run) Summary() tally.Run {
	summary := tally.Summarise(r.Repo.String(), r.Shown())
	summary.ID, summary.Shadow, summary.Asked = r.ID, r.Shadow, time.Unix(0, r.QueuedAt)
	return summary
}

// EndAsSaved gives a run that the loop could not end its final record.
// Whatever was spent stays in it, and so does its best checkpoint.
func (r *Run) EndAsSaved(reason evidence.StopReason, problem *evidence.Problem, now time.Time) *evidence.Record {
	rec := evidence.Record{
		Version: evidence.Version, ID: r.ID, Base: r.Base, Started: now,
		Source: r.Source(), Round: r.Round.Round,
		Permission: evidence.Permission{Sandboxed: true}, // Nothing ran outside a sandbox.
	}
	if r.Record != nil {
		rec = *r.Record
	}
	if r.Kind == ForInquiry {
		rec.Inquiry = &r.Inquiry.Inquiry
	}
	rec.Ended, rec.StopReason, rec.Problem = now, reason, problem
	rec.Conclude()
	return &rec
}

// Runs are the runs of one task, oldest first.
type Runs []*Run

// Latest returns the newest run, or nil.
func (runs Runs) Latest() *Run {
	if len(runs) == 0 {
		return nil
	}
	return runs[len(runs)-1]
}

// OnDraft returns the run whose card is in the draft, or nil.
func (runs Runs) OnDraft() *Run { return runs.lastPublished(evidence.Draft) }

// LastCard is the record of the newest card that people were shown, wherever that was. It is empty before the first.
func (runs Runs) LastCard() *evidence.Record {
	if run := runs.lastPublished(evidence.Draft, evidence.Commented); run != nil {
		return run.Record
	}
	return &evidence.Record{}
}

func (runs Runs) lastPublished(kinds ...evidence.PublicationKind) *Run {
	for _, run := range slices.Backward(runs) {
		if run.Closed() && run.Record != nil && slices.Contains(kinds, run.Record.Publication.Kind) {
			return run
		}
	}
	return nil
}

// Outdated gives the runs that later ones have replaced, cut down to what the task's rules still read of them.
func (runs Runs) Outdated() (cut Runs) {
	for _, run := range runs {
		inUse := !run.Closed() || run == runs.Latest() || run == runs.OnDraft() || run.Record == runs.LastCard()
		if inUse {
			continue
		}
		small, rec := *run, run.Record
		small.Issue.Body, small.Defaults = "", Defaults{}
		small.Round = Round{RedCI: run.Round.RedCI}
		small.Record = &evidence.Record{
			Version: rec.Version, ID: rec.ID, Verdict: rec.Verdict, StopReason: rec.StopReason,
			Started: rec.Started, Ended: rec.Ended, Spend: rec.Spend, Kept: rec.Kept, Publication: rec.Publication,
		}
		cut = append(cut, &small)
	}
	return cut
}

// ToMend reports whether the card in the draft has had red CI that has not passed since, and names those jobs.
func (runs Runs) ToMend() (wasRed bool, jobs []string) {
	shown := runs.OnDraft()
	if shown == nil || shown.Record.CI == nil {
		return false, nil
	}
	ci := shown.Record.CI
	jobs = slices.Concat(ci.ToMend, ci.NewlyRed)
	slices.Sort(jobs)
	return ci.Red() || ci.WasRed, slices.Compact(jobs)
}

// Served reports whether a label that was put on a bump at some time has had its run, or came while one was at work.
func (runs Runs) Served(labeled time.Time) bool {
	latest := runs.Latest()
	if latest == nil {
		return false
	}
	causedIt := latest.Requester != "" && !labeled.After(latest.Issue.Updated)
	return causedIt || latest.Active() || labeled.Before(latest.Record.Ended.Truncate(time.Second))
}

// CostUSD sums what the runs have cost.
func (runs Runs) CostUSD() (usd float64) {
	for _, run := range runs {
		if run.Record != nil {
			usd += run.Record.Spend.CostUSD
		}
	}
	return usd
}

// NextRound starts the task's next round with what holds in all of them.
func (runs Runs) NextRound(trigger evidence.Trigger) Round {
	var round Round
	round.Number, round.Trigger, round.EarlierCostUSD = len(runs)+1, trigger, runs.CostUSD()
	if latest := runs.Latest(); latest != nil {
		round.Answers, round.Grants = latest.Round.Answers, latest.Round.Grants
	}
	return round
}

// finished reports whether a run got to the end of its work, whatever CI then made of that.
func finished(rec *evidence.Record) bool {
	return rec.StopReason == evidence.StopDone && len(rec.Failures) == 0
}
