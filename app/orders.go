package app

// This file turns commands into orders, and orders into a round. It has no effects.

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"autonom/app/internal/command"
	"autonom/app/internal/store"
	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/evidence/guard"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

const (
	// repeatWindow is how long after a run has ended the command that started it counts as a repeat.
	repeatWindow = 10 * time.Minute
	// maxDailyRuns bounds the runs that one task's conversation starts in 24 hours, and maxWaiting the orders for one run.
	maxDailyRuns, maxWaiting = 30, 20
	// maxAnswers and maxGrants are how many of its newest a task keeps.
	maxAnswers, maxGrants = 50, 50
)

// bind puts an answer to the questions on the card into order. It reports whether
// the answer drops the task, or else what to reply if it cannot be used.
func bind(order *store.Order, cmd command.Command, questions []evidence.Question) (drops bool, reply string) {
	words := report.Clip(cmd.Words, maxRequest)
	if written := spec.Read(cmd.Words); written.Spec != nil {
		order.Spec = written.Spec
	} else if written.HasBlock && len(written.Questions) > 0 {
		return false, card.Text(written.Questions[0].Text)
	}
	if len(questions) > 0 {
		order.Trigger = evidence.ByAnswer
	}
	if len(cmd.Choices) == 0 {
		if len(questions) == 0 && len(strings.Fields(words)) == 1 {
			return false, mistyped("")
		}
		for _, q := range questions {
			order.Answers = append(order.Answers, evidence.Answer{Question: q.Text, Words: words, By: order.By})
		}
		if len(questions) == 0 {
			order.Answers = []evidence.Answer{{Words: words, By: order.By}}
		}
		return false, ""
	}
	order.Confirms = words == ""
	for i, choice := range cmd.Choices {
		if choice.Question == 0 && len(cmd.Choices) == len(questions) {
			choice.Question = i + 1
		}
		if choice.Question == 0 || choice.Question > len(questions) || choice.Option > len(questions[choice.Question-1].Options) ||
			slices.ContainsFunc(order.Answers, func(a evidence.Answer) bool { return a.Question == questions[choice.Question-1].Text }) {
			return false, noSuchOption(questions)
		}
		q := questions[choice.Question-1]
		drops, order.Confirms = drops || choice.Option == q.Drop && words == "", order.Confirms && choice.Option == q.Confirm
		order.Answers = append(order.Answers, evidence.Answer{Question: q.Text, Option: q.Options[choice.Option-1], By: order.By})
	}
	order.Answers[len(order.Answers)-1].Words = words
	order.Confirms = order.Confirms && len(order.Answers) == len(questions)
	return drops, ""
}

var (
	testName   = regexp.MustCompile(`^(Test|Example|Fuzz)[A-Z_0-9]|^test_\w+$|::| `)
	moduleName = regexp.MustCompile(`^@|^[a-z0-9-]+(\.[a-z0-9-]+)+/[^*]*$|^[\w-]+$`)
)

// grantsOf gives each name after allow its kind: the one that was spelled out, or that the card's findings or its shape suggest.
func grantsOf(cmd command.Command, by string, told *evidence.Record) (grants []evidence.Grant, reply string) {
	for _, g := range cmd.Grants {
		for _, f := range told.Findings {
			if wanted, ok := guard.GrantFor(f); ok && (wanted.Name == g.Name || wanted.Kind == evidence.GrantTest && guard.NamesTest(g.Name, wanted.Name)) {
				g.Kind = cmp.Or(g.Kind, wanted.Kind)
			}
		}
		switch {
		case g.Kind != "":
		case testName.MatchString(g.Name):
			g.Kind = evidence.GrantTest
		case moduleName.MatchString(g.Name):
			g.Kind = evidence.GrantDependency
		default:
			g.Kind = evidence.GrantPath
		}
		if g.By = by; g.Kind == evidence.GrantPath {
			glob, err := spec.ParseGlob(g.Name)
			if err != nil {
				return nil, card.Text(fmt.Sprintf("Nothing was allowed: a path must be %v.", err))
			}
			g.Name = glob
		}
		grants = append(grants, g)
	}
	return grants, ""
}

// keyOf is the same for orders that ask for the same, whoever gives them.
func keyOf(o store.Order) string {
	var said []string
	for _, a := range o.Answers {
		said = append(said, a.Question, a.Option, strings.ToLower(strings.Join(strings.Fields(a.Words), " ")))
	}
	for _, g := range o.Grants {
		said = append(said, string(g.Kind), g.Name)
	}
	data, _ := json.Marshal([]any{o.Continue, o.Cycles, o.Retry, o.Update, said}) // plain values cannot fail
	return fmt.Sprintf("%x", sha256.Sum256(data))[:16]
}

// enqueue leaves an order for the next run, unless it only repeats an earlier one. It returns what to reply, if anything.
func enqueue(talk *store.Talk, order store.Order, runs store.Runs, now time.Time) string {
	// An answer that follows another is a change of mind, even back to an earlier one.
	for _, last := range slices.Backward(talk.Waiting) {
		if len(last.Answers) == 0 || len(order.Answers) == 0 || order.Answers[0].Option == "" {
			continue
		}
		if others := slices.DeleteFunc(slices.Clone(talk.Waiting), func(o store.Order) bool { return o.Key == order.Key }); last.Key != order.Key && len(others) < maxWaiting {
			talk.Waiting = append(others, order)
			return ""
		}
		break
	}
	if i := slices.IndexFunc(talk.Waiting, func(o store.Order) bool { return o.Key == order.Key }); i >= 0 {
		talk.Waiting[i].Repeated = true
		return ""
	}
	for i, taken := range slices.Backward(talk.Recent) {
		at := slices.IndexFunc(runs, func(r *store.Run) bool { return r.ID == taken.Run })
		if taken.Key != order.Key || at < 0 {
			continue
		}
		run := runs[at]
		if run.State != store.Closed && !run.Cancelled {
			talk.Recent[i].Repeated = true
			return ""
		}
		if run.State == store.Closed && now.Sub(run.Record.Ended) < repeatWindow && (taken.Repeated || !worthRepeating(order, run)) {
			return repeated
		}
		break
	}
	if len(talk.Waiting) == maxWaiting {
		return tooManyWaiting
	}
	talk.Waiting = append(talk.Waiting, order)
	return ""
}

// worthRepeating reports whether an order may well have another result than it had in a run.
func worthRepeating(order store.Order, run *store.Run) bool {
	rec := run.Record
	return order.Update || run.Cancelled || order.Continue && rec.Kept > 0 || rec.Publication.Problem != nil || rec.Verdict == evidence.Blocked
}

// fold gives the round that carries out the waiting orders, after the runs so far.
func fold(orders []store.Order, runs store.Runs) store.Round {
	latest := runs.Latest()
	round := inherit(runs)
	round.Continues, round.ProofOnly = true, true
	// What a run was asked for and did not finish is still wanted.
	round.Requests, round.Build = latest.Round.Requests, latest.Round.Build
	if rec := latest.Record; finished(rec) && rec.Publication.Kind == evidence.Draft {
		round.Requests = slices.DeleteFunc(slices.Clone(latest.Round.Requests), func(r evidence.Request) bool {
			return !slices.ContainsFunc(rec.Findings, func(f evidence.Finding) bool { return f.Kind == evidence.NothingChanged && f.File == r.File })
		})
		round.Build = len(round.Requests) > 0
	}
	round.Spec = latest.Round.Spec
	if rec := latest.Record; rec.Spec.Frozen || slices.ContainsFunc(orders, func(o store.Order) bool { return o.Confirms }) && len(rec.Spec.Done) > 0 {
		round.Spec = &rec.Spec
	}
	for _, o := range orders {
		round.Answers = slices.Concat(withoutEarlier(round.Answers, o.Answers), o.Answers)
		round.Requests, round.Grants = slices.Concat(round.Requests, o.Requests), slices.Concat(round.Grants, o.Grants)
		round.Cycles, round.Update = cmp.Or(o.Cycles, round.Cycles), round.Update || o.Update
		round.Build = round.Build || len(o.Requests) > 0 || len(o.Answers) > 0 && !o.Confirms || o.Trigger == evidence.ByRedCI || o.Retry
		round.ProofOnly = round.ProofOnly && (o.Trigger == evidence.ByPush || o.Update)
		if o.Retry {
			round.Continues, round.Spec = false, nil
		}
		if o.By != "" || round.By == "" {
			round.Trigger, round.By, round.At = o.Trigger, o.By, o.At
		}
		round.Spec = cmp.Or(o.Spec, round.Spec)
	}
	round.Answers, round.Grants, round.Requests = newest(round.Answers, maxAnswers), newest(round.Grants, maxGrants), newest(round.Requests, maxRequests)
	return round
}

// inherit starts a task's next round with what holds in all of them.
func inherit(runs store.Runs) (round store.Round) {
	round.Number, round.EarlierCostUSD = len(runs)+1, runs.CostUSD()
	if latest := runs.Latest(); latest != nil {
		round.Answers, round.Grants = latest.Round.Answers, latest.Round.Grants
	}
	return round
}

// withoutEarlier drops the answers that later ones replace.
func withoutEarlier(answers, later []evidence.Answer) []evidence.Answer {
	return slices.DeleteFunc(slices.Clone(answers), func(a evidence.Answer) bool {
		return slices.ContainsFunc(later, func(b evidence.Answer) bool {
			return a.Question == b.Question && (a.Words == b.Words || a.Option != "" && b.Option != "")
		})
	})
}

func newest[T any](items []T, n int) []T { return items[max(len(items)-n, 0):] }

// finished reports whether a run got to the end of its work, whatever CI then made of that.
func finished(rec *evidence.Record) bool {
	return rec.StopReason == evidence.StopDone && len(rec.Failures) == 0
}

// askedAt is when a run was asked for, by GitHub's clock.
func askedAt(req *store.Request) time.Time {
	if req.Round.At.After(req.Issue.Updated) {
		return req.Round.At
	}
	return req.Issue.Updated
}
