package task

// This file turns the waiting orders into the task's next run.

import (
	"cmp"
	"slices"
	"time"

	"autonom/evidence"
)

const (
	// maxDailyRuns bounds the runs that one task's conversation starts in 24 hours.
	maxDailyRuns = 30
	// maxAnswers and maxGrants are how many of its newest a task keeps.
	maxAnswers, maxGrants = 50, 50
)

// WantsRun reports whether any waiting order starts a run.
// Once the pull request is ready, a review is its owner's business, until someone asks autonom to go on.
func (v *View) WantsRun() bool {
	return slices.ContainsFunc(v.Task.Waiting, func(o Order) bool { return o.Review == 0 || v.PullIsDraft() })
}

// Refusal says why a waiting order would achieve nothing. It is empty for one that is worth a run.
func (v *View) Refusal(o Order, now time.Time) string {
	merged := v.Pull != nil && v.Pull.Merged
	bumpEnded := v.Kind() == ForBump && !v.Issue.Open
	asksForMore := slices.ContainsFunc(v.Task.Waiting, func(other Order) bool { return !other.Continue && !other.Update })
	switch {
	case v.runsToday(now) >= maxDailyRuns && o.Trigger != evidence.ByPush:
		return tooManyRuns
	case merged && !o.Retry, bumpEnded:
		return alreadyOver
	case o.Update && !v.PullIsOpen():
		return noDraft
	case !o.Continue || asksForMore:
		return ""
	case len(v.Unanswered()) > 0:
		return answerFirst
	case v.nothingLeft():
		return nothingToContinue
	}
	return ""
}

func (v *View) runsToday(now time.Time) int {
	runs := map[string]bool{}
	for _, taken := range v.Task.Recent {
		if !taken.expired(now) {
			runs[taken.Run] = true
		}
	}
	return len(runs)
}

func (t Taken) expired(now time.Time) bool { return now.Sub(t.At) > 24*time.Hour }

func (v *View) nothingLeft() bool {
	shown := v.Runs.LastCard()
	done := finished(shown) && !shown.CI.Red() && len(openRequests(v.Runs.Latest())) == 0
	return done && shown.Publication.Problem == nil && shown.Publication.MovedTo == "" && len(shown.Publication.Conflicts) == 0
}

// TakeOrders hands the waiting orders to the run with this ID, and returns its request.
// repairs says that the run is to mend the draft's red CI, whose logs the request still lacks.
func (v *View) TakeOrders(id string, now time.Time) (req Request, repairs bool) {
	latest := v.Runs.Latest()
	req = latest.Request
	req.Fetched = time.Time{}
	req.Issue.Open, req.Issue.Labels = v.Issue.Open, v.Issue.Labels // A change of these may cancel it.
	req.Round = fold(v.Task.Waiting, v.Runs)
	round := &req.Round
	round.Ready = v.PullIsOpen() && !v.Pull.Draft
	draftWasRefused := v.Pull == nil && v.Task.Head != ""
	round.Continues = round.Continues && (v.PullIsOpen() || draftWasRefused)
	if !req.Kind.HasSource() && !round.Continues {
		round.RedCI = latest.Round.RedCI
	}

	shown := v.Runs.OnDraft()
	red := shown != nil && shown.Record.CI.Red() && shown.Record.Publication.MovedTo == ""
	repairs = red && round.Continues && !round.ProofOnly
	round.Build = round.Build || repairs
	v.Task.Repaired = repairs || v.Task.Repaired && round.By == ""

	v.Task.Recent = slices.DeleteFunc(v.Task.Recent, func(t Taken) bool { return t.expired(now) })
	for _, o := range v.Task.Waiting {
		if o.Trigger == evidence.ByPush {
			v.Task.Tried = o.Key
		} else {
			v.Task.Recent = append(v.Task.Recent, Taken{Key: o.Key, Run: id, At: now, Repeated: o.Repeated})
		}
	}
	v.Task.Waiting = nil
	return req, repairs
}

// fold gives the round that carries out the orders, after the runs so far.
func fold(orders []Order, runs Runs) Round {
	latest := runs.Latest()
	round := runs.NextRound("")
	round.Continues, round.ProofOnly = true, true
	round.Requests = openRequests(latest)
	round.Build = latest.Round.Build
	if delivered(latest.Record) {
		round.Build = len(round.Requests) > 0
	}
	round.Spec = latest.Round.Spec
	confirmed := slices.ContainsFunc(orders, func(o Order) bool { return o.Confirms })
	if spec := &latest.Record.Spec; spec.Frozen || confirmed && len(spec.Done) > 0 {
		round.Spec = spec
	}
	for _, o := range orders {
		round.add(o)
	}
	round.Answers = newest(round.Answers, maxAnswers)
	round.Grants = newest(round.Grants, maxGrants)
	round.Requests = newest(round.Requests, MaxRequests)
	return round
}

func (r *Round) add(o Order) {
	r.Answers = slices.Concat(withoutEarlier(r.Answers, o.Answers), o.Answers)
	r.Requests = slices.Concat(r.Requests, o.Requests)
	r.Grants = slices.Concat(r.Grants, o.Grants)
	r.Cycles = cmp.Or(o.Cycles, r.Cycles)
	r.Update = r.Update || o.Update
	r.AddExam = r.AddExam || o.AddExam
	asksForChange := len(o.Requests) > 0 || len(o.Answers) > 0 && !o.Confirms
	if asksForChange || o.Retry || o.Trigger == evidence.ByRedCI {
		r.Build = true
	}
	r.ProofOnly = r.ProofOnly && (o.Trigger == evidence.ByPush || o.Update || o.AddExam)
	if o.Retry {
		r.Continues, r.Spec = false, nil
	}
	if o.By != "" || r.By == "" {
		r.Trigger, r.By, r.At = o.Trigger, o.By, o.At
	}
	r.Spec = cmp.Or(o.Spec, r.Spec)
}

func delivered(rec *evidence.Record) bool {
	return finished(rec) && rec.Publication.Kind == evidence.Draft
}

// openRequests lists what a run was asked for and did not finish, which is still wanted.
func openRequests(run *Run) []evidence.Request {
	if !delivered(run.Record) {
		return run.Round.Requests
	}
	return slices.DeleteFunc(slices.Clone(run.Round.Requests), func(r evidence.Request) bool {
		ignored := func(f evidence.Finding) bool { return f.Kind == evidence.NothingChanged && f.File == r.File }
		return !slices.ContainsFunc(run.Record.Findings, ignored)
	})
}

// withoutEarlier drops the answers that later ones replace.
func withoutEarlier(answers, later []evidence.Answer) []evidence.Answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a evidence.Answer) bool {
		return slices.ContainsFunc(later, func(b evidence.Answer) bool {
			bothChoose := a.Option != "" && b.Option != ""
			return a.Question == b.Question && (a.Words == b.Words || bothChoose)
		})
	})
}

func newest[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }
