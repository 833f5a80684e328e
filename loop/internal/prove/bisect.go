package prove

import (
	"context"
	"errors"
	"slices"
	"time"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
	"autonom/loop/internal/lab"
)

// A bisection finds the members of a broken group that hold together. It adds them to the base, as many at once as hold.
type bisection struct {
	*Prover
	subject *subject
	kept    string // the commit with all that hold so far
	results map[string]evidence.Observation
	drags   map[string][]string // the members that a breaking one moves along with it
	until   time.Time
}

// bisectTime bounds a bisection. It takes no more than a third of the time that the run has left.
const bisectTime = 10 * time.Minute

// bisect notes in each direct member of a group whether the checks that newly fail hold with it.
func (p *Prover) bisect(ctx context.Context, s *subject) error {
	var group []evidence.Dependency
	for _, m := range s.Moves.Members {
		listed := slices.ContainsFunc(group, func(d evidence.Dependency) bool { return d.Name == m.Name })
		if m.Direct && m.From != "" && m.To != "" && !listed {
			group = append(group, m.Dependency)
		}
	}
	if len(group) < 2 || !slices.ContainsFunc(s.Checks, func(c judge.Check) bool { return breaks(c, c.Head) }) {
		return nil
	}
	p.Progress("bisecting the group of %d", len(group))
	allowed := bisectTime
	if deadline, ok := ctx.Deadline(); ok {
		allowed = min(allowed, time.Until(deadline)/3)
	}
	b := &bisection{Prover: p, subject: s, kept: p.base.commit, until: time.Now().Add(allowed),
		results: map[string]evidence.Observation{}, drags: map[string][]string{}}
	if err := b.halve(ctx, group); err != nil {
		return err
	}
	for i, m := range s.Moves.Members {
		if m.Direct {
			s.Moves.Members[i].Bisected = b.verdict(m.Name)
		}
	}
	return nil
}

// verdict does not blame a member for one that it needs, and that breaks without it.
func (b *bisection) verdict(name string) evidence.Observation {
	for _, other := range b.drags[name] {
		if b.results[other].Status == evidence.Failed && !slices.Contains(b.drags[other], name) {
			return evidence.Observation{Detail: "it needs the new `" + other + "`"}
		}
	}
	return b.results[name]
}

func (b *bisection) halve(ctx context.Context, group []evidence.Dependency) error {
	middle := len(group) / 2
	if err := b.try(ctx, group[:middle]); err != nil {
		return err
	}
	return b.try(ctx, group[middle:])
}

func (b *bisection) try(ctx context.Context, part []evidence.Dependency) error {
	result := evidence.Observation{Detail: "the time for bisecting ran out"}
	if time.Now().Before(b.until) {
		var err error
		result.Detail = ""
		result.Status, err = b.attempt(ctx, part)
		if _, ok := errors.AsType[*check.Fault](err); ok {
			result.Detail = "it could not be moved without the rest"
		} else if err != nil {
			return err
		}
		if result.Status != evidence.Passed && len(part) > 1 {
			return b.halve(ctx, part)
		}
	}
	for _, d := range part {
		b.results[d.Name] = result
	}
	return nil
}

// attempt adds a part of the group to what is kept, and keeps it if the checks hold.
func (b *bisection) attempt(ctx context.Context, part []evidence.Dependency) (evidence.Status, error) {
	commit := b.kept
	var moved []evidence.Dependency
	for _, d := range part {
		before, _, err := b.Moves(ctx, commit)
		if err != nil {
			return evidence.NotRun, err
		}
		if slices.ContainsFunc(before, func(m evidence.Dependency) bool { return m.Name == d.Name && m.To == d.To }) {
			continue // another has brought it along
		}
		tree, err := b.applyTo(ctx, commit, d.Name, d.To)
		if err != nil {
			return evidence.NotRun, err
		}
		if commit, err = b.Repo.Commit(ctx, tree, []string{commit}, "Upgrade "+d.Name, Author); err != nil {
			return evidence.NotRun, err
		}
	}
	holds, err := b.holds(ctx, commit)
	if err != nil {
		return evidence.NotRun, err
	}
	if holds {
		b.kept = commit
		return evidence.Passed, nil
	}
	if len(part) == 1 {
		moved, _, err = b.Moves(ctx, commit)
	}
	for _, d := range moved {
		b.drags[part[0].Name] = append(b.drags[part[0].Name], d.Name)
	}
	return evidence.Failed, err
}

// holds runs, on a commit, the checks that the whole group breaks.
func (b *bisection) holds(ctx context.Context, commit string) (bool, error) {
	for i, c := range b.subject.Checks {
		if !breaks(c, c.Head) {
			continue
		}
		outcomes, err := b.Lab.RunAlone(ctx, lab.Experiment{Commit: commit, Check: b.subject.checks[i], Purpose: toBisect})
		if err != nil {
			return false, err
		}
		if outcomes[0].Fault != nil {
			return false, outcomes[0].Fault
		}
		if breaks(c, outcomes[0].Attempts[0]) {
			return false, nil
		}
	}
	return true, nil
}

// breaks reports whether a result lacks something that passes on the base, and that the whole group breaks.
func breaks(c judge.Check, res report.Result) bool {
	lost := slices.ContainsFunc(c.Base.Report.With(evidence.Passed), func(id report.ID) bool {
		return c.Head.Report.Get(id).Status != evidence.Passed && res.Report.Get(id).Status != evidence.Passed
	})
	return lost || c.Base.OK() && !res.OK()
}
