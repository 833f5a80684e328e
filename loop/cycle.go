package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/judge"
	"autonom/evidence/spec"
	"autonom/loop/git"
	"autonom/loop/internal/builder"
	"autonom/loop/internal/prove"
	"autonom/loop/internal/stop"
)

// maxDiff bounds a discarded or withheld diff, in bytes, before it is redacted and cut to size.
const maxDiff = 1 << 20

// maxQuestions is how many questions one card asks.
const maxQuestions = 3

// cycle has the builder work once, and judges the result.
func (r *run) cycle(ctx context.Context) error {
	if r.builder == nil { // a bump gets this far without one
		return errNoBuilder
	}
	from, fromTree := r.origin.commit, r.origin.tree
	if r.kept != nil {
		from, fromTree = r.kept.Commit, r.kept.Tree
	}
	if err := r.revealExam(ctx); err != nil {
		return err
	}
	r.facts.Cycles, r.held, r.crash = r.rec.Cycles, nil, nil
	r.rec.Cycles = append(slices.Clip(r.rec.Cycles), evidence.Cycle{Number: len(r.rec.Cycles) + 1, Unfinished: true})
	c := &r.rec.Cycles[len(r.rec.Cycles)-1]
	r.save()
	r.transcript.enter(c.Number)
	defer r.closeCycle(ctx, from)

	r.progress("cycle %d: building", c.Number)
	res, err := r.build(ctx, c, from)
	r.facts.Discarded = ""
	if large, ok := errors.AsType[*git.TooLargeError](err); ok {
		c.Tree, r.facts.Discarded = fromTree, "(too large to show)"
		r.conclude(c, []evidence.Failure{{Check: "builder", File: large.Path, Message: "the change was discarded: " + large.Error()}})
		return nil
	} else if err != nil {
		r.save() // a second Ctrl-C may not wait for the hand-over
		return err
	}
	if c.Tree == fromTree {
		c.Commit, c.Unchanged = from, true
		idle := evidence.Failure{Check: "builder", Message: strings.TrimSuffix("changed nothing; "+res.Trouble, "; ")}
		if r.job.Optional && c.Number == 1 && res.Trouble == "" && r.rec.Spec.Origin != evidence.FromTask && len(c.Claim.Questions) == 0 {
			r.idle()
		}
		if r.kept == nil || len(r.kept.Failures) == 0 && res.Trouble != "" {
			r.conclude(c, []evidence.Failure{idle})
		} else {
			r.conclude(c, r.kept.Failures)
		}
		if res.Trouble != "" {
			r.crash = &evidence.Problem{What: "The builder changed nothing, and " + res.Trouble + ".", Log: res.Log,
				Next: "Read its log, and check the builder where autonom runs."}
			r.progress("%s Its last output:\n%s", r.crash.What, strings.TrimSpace(res.Log))
		}
		return nil
	}
	if c.Tree == r.origin.tree || c.Tree == r.baseTree { // the base would pass as a refactor of itself
		r.keep(r.first)
		r.conclude(c, []evidence.Failure{{Check: "builder", Message: "undid all of its work"}})
		return nil
	}
	r.save()

	r.progress("cycle %d: checking", c.Number)
	trial, err := r.prover.Judge(ctx, r.rec.Spec, c.Commit, r.kept)
	if err != nil {
		return err
	}
	c.Held, c.Regressed = trial.Held, trial.Regressed
	failures := trial.Failures
	if r.asksForTest(trial) {
		failures = []evidence.Failure{*trial.WantedTest}
	}
	r.conclude(c, failures)
	if trial.Held {
		r.held = trial
	}
	if trial.Held || len(trial.Regressed) > 0 {
		r.progress("cycle %d is rolled back", c.Number)
		r.facts.Discarded, err = r.job.Repo.Patch(ctx, from, c.Commit, maxDiff)
		return err
	}
	r.keep(trial)
	r.facts.Failures = failures
	if r.best == nil || len(trial.Failures) == 0 || trial.Better(r.best) {
		r.show(c.Number, trial)
	}
	return nil
}

// asksForTest reports whether green but unproven work goes back to the builder for a test.
// That happens once in a task, and only where a test is likely to be had.
func (r *run) asksForTest(t *prove.Trial) bool {
	if t.WantedTest == nil || len(t.Failures) > 0 || r.first != nil && r.first.WantedTest != nil {
		return false
	}
	asked := slices.ContainsFunc(r.rec.Cycles, func(c evidence.Cycle) bool {
		return c.Claim.Untestable != "" || len(c.Failures) == 1 && c.Failures[0].Check == evidence.ProofCheck
	})
	affordable := len(r.rec.Cycles) < r.rec.Limits.Cycles && !r.ws.Proxy.Exhausted()
	return affordable && !asked && r.task.CallsForTest()
}

// build calls the builder, and notes in c what it left, even if it was interrupted.
func (r *run) build(ctx context.Context, c *evidence.Cycle, from string) (Call, error) {
	res, err := r.call(ctx, from, builder.Task{Phase: builder.Build, Cycle: c.Number})
	var unreadable error
	c.Claim, unreadable = spec.Claim([]byte(res.Report))
	if unreadable != nil {
		r.progress("%v", unreadable)
	}
	questions := append(judge.Disputes(r.rec.Exam, r.facts.Failures, c.Claim.Disputes), c.Claim.Questions...)
	questions = spec.Unanswered(questions, r.job.Round.Answers)
	c.Commit, c.Tree, c.Claim.Questions = res.Commit, res.Tree, questions[:min(len(questions), maxQuestions)]
	c.LeftOut, c.Formatting = res.LeftOut, res.Formatting
	return res, err
}

func (r *run) conclude(c *evidence.Cycle, failures []evidence.Failure) {
	c.Unfinished, c.Failures, c.Signature = false, failures, stop.Signature(r.rec.Spec.Goal, failures)
	r.rec.Questions = c.Claim.Questions
	switch {
	case c.Unchanged:
		r.progress("cycle %d: the builder changed nothing", c.Number)
	case len(failures) > 0:
		r.progress("cycle %d: %s", c.Number, failures[0])
	default:
		r.progress("cycle %d: no failures", c.Number)
	}
}

// keep makes t, or the base if t is nil, what the next cycle builds on.
func (r *run) keep(t *prove.Trial) {
	r.kept, r.facts.Failures = t, nil
	if t != nil {
		r.facts.Failures = t.Failures
	}
}

// show makes a cycle's checkpoint the one that the record is about.
func (r *run) show(cycle int, t *prove.Trial) {
	if r.unresolved(t) {
		return
	}
	r.best = t
	r.rec.Kept, r.rec.Commit, r.rec.Tree = cycle, t.Commit, t.Tree
	r.rec.Judgement, r.rec.Dependencies = t.Judgement, t.Dependencies
	if r.rec.Spec.Kind == evidence.Bump {
		r.rec.Bump = &evidence.Upgrade{Commit: cmp.Or(r.job.Head, t.Commit), Members: t.Members}
	}
}
