package lab

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// maxBenches bounds the worktrees of one run.
const maxBenches = 3

// Cores shares the machine between the labs of one process. The zero value is ready to use.
type Cores struct {
	mu   sync.Mutex
	busy int
}

// take gives as many of the wanted cores as are free, and always one.
func (c *Cores) take(wanted int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := max(1, min(wanted, runtime.GOMAXPROCS(0)-c.busy))
	c.busy += n
	return n
}

func (c *Cores) crowded() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.busy > 1
}

func (c *Cores) give(n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy -= n
}

// Run carries out experiments. Those on one commit take turns in their order, and the commits run side by side.
func (l *Lab) Run(ctx context.Context, es ...Experiment) ([]Outcome, error) {
	width := maxBenches
	if !l.benches[0].Workspace.Isolated() {
		width = 1 // they would share ports and temporary files
	}
	outcomes, err := l.run(ctx, es, width)
	for i, e := range es {
		if err == nil && e.Settle && outcomes[i].Fault == nil {
			err = l.settle(ctx, e, &outcomes[i].Attempts[0])
		}
	}
	return outcomes, err
}

// RunAlone is Run with one experiment at a time, for results that must not depend on the machine's load.
func (l *Lab) RunAlone(ctx context.Context, es ...Experiment) ([]Outcome, error) {
	return l.run(ctx, es, 1)
}

// A batch is the experiments of one call.
type batch struct {
	experiments []Experiment
	outcomes    []Outcome

	mu      sync.Mutex
	waiting []string // commits
}

func (l *Lab) run(ctx context.Context, es []Experiment, width int) ([]Outcome, error) {
	b := &batch{experiments: es, outcomes: make([]Outcome, len(es))}
	if err := l.install(ctx, b); err != nil || len(b.waiting) == 0 {
		return b.outcomes, err
	}
	if !l.worthAnotherBench(b.waiting[0]) {
		width = min(width, len(l.benches))
	}
	width = l.cores.take(min(width, len(b.waiting)))
	if err := l.growTo(ctx, width); err != nil {
		l.cores.give(width)
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	var workers sync.WaitGroup
	for bench, commit := range l.assign(b, width) {
		workers.Go(func() {
			defer l.cores.give(1)
			for ; commit != ""; commit = b.next() {
				if err := l.work(ctx, bench, b, commit); err != nil {
					cancel(err)
					return
				}
			}
		})
	}
	workers.Wait()
	for i, e := range es {
		for _, res := range b.outcomes[i].Attempts {
			l.ran(e, res)
			l.longest = max(l.longest, res.Took)
		}
	}
	return b.outcomes, context.Cause(ctx)
}

// checkoutPerFile is about what writing a file to a new worktree takes.
const checkoutPerFile = 60 * time.Microsecond

// worthAnotherBench reports whether a check may take longer than filling one more worktree would.
func (l *Lab) worthAnotherBench(commit string) bool {
	files := len(l.envs[commit].Tree.Paths())
	return l.longest == 0 || l.longest > time.Duration(files)*checkoutPerFile
}

// install makes the environments, one at a time and before any experiment starts.
func (l *Lab) install(ctx context.Context, b *batch) error {
	faults := map[string]*check.Fault{}
	for i, e := range b.experiments {
		if faults[e.Commit] == nil && !slices.Contains(b.waiting, e.Commit) {
			_, err := l.Env(ctx, e.Commit)
			if err == nil {
				b.waiting = append(b.waiting, e.Commit)
			} else if fault, ok := errors.AsType[*check.Fault](err); ok {
				faults[e.Commit] = fault
			} else {
				return err
			}
		}
		b.outcomes[i].Fault = faults[e.Commit]
	}
	return nil
}

// assign gives the first commits a bench each. A bench that has a commit already keeps it, with all that it has built.
func (l *Lab) assign(b *batch, width int) map[*bench]string {
	first, assigned := b.waiting[:width], map[*bench]string{}
	b.waiting = b.waiting[width:]
	var homeless []string
	for _, commit := range first {
		if i := slices.IndexFunc(l.benches, func(b *bench) bool { return b.commit == commit }); i >= 0 {
			assigned[l.benches[i]] = commit
		} else {
			homeless = append(homeless, commit)
		}
	}
	// The bench that has been idle the longest is the least likely to be needed as it is.
	idle := slices.SortedStableFunc(slices.Values(l.benches), func(a, b *bench) int { return a.lastUsed.Compare(b.lastUsed) })
	for _, bench := range idle {
		if assigned[bench] == "" && len(homeless) > 0 {
			assigned[bench], homeless = homeless[0], homeless[1:]
		}
	}
	return assigned
}

// next gives a bench that has finished its next commit, or "".
func (b *batch) next() (commit string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.waiting) == 0 {
		return ""
	}
	commit, b.waiting = b.waiting[0], b.waiting[1:]
	return commit
}

// work runs the batch's experiments on one commit.
func (l *Lab) work(ctx context.Context, bench *bench, b *batch, commit string) error {
	var fault *check.Fault
	for i, e := range b.experiments {
		if e.Commit != commit {
			continue
		}
		crowded, out := l.cores.crowded(), &b.outcomes[i]
		if fault == nil {
			if err := l.conduct(ctx, bench, e, out); err != nil && !errors.As(err, &fault) {
				return err
			}
		}
		out.Fault = fault
		for n := range out.Attempts {
			out.Attempts[n].Crowded = crowded
		}
	}
	return nil
}

// settle replaces a result that failed only for being crowded. What failed has to pass twice
// by itself, and then the whole check is run again alone.
func (l *Lab) settle(ctx context.Context, e Experiment, first *report.Result) error {
	if !first.Crowded || first.Green() || !first.Ran {
		return nil
	}
	failed := slices.DeleteFunc(slices.Clone(first.Report.With(evidence.Failed)), func(id report.ID) bool { return first.Report.Get(id).Unloadable })
	whole := Experiment{Commit: e.Commit, Check: e.Check, Select: e.Select, Challenge: e.Challenge}
	switch {
	case first.Cut != "":
	case len(failed) == 0 && (first.Report != nil && !first.Stalled || len(first.Diagnostics) > 0):
		return nil // a compiler or a linter says the same under any load
	default:
		for range 2 {
			outcomes, err := l.RunAlone(ctx, Experiment{Commit: e.Commit, Check: e.Check, Select: check.Selection{Only: failed}})
			if err != nil || outcomes[0].Fault != nil {
				return err
			}
			again := outcomes[0].Attempts[0]
			failed = slices.DeleteFunc(failed, func(id report.ID) bool { return again.Report.Get(id).Status == evidence.Failed })
			if len(failed) == 0 && !again.Green() {
				return nil
			}
		}
	}
	outcomes, err := l.RunAlone(ctx, whole)
	if err == nil && outcomes[0].Fault == nil {
		*first = outcomes[0].Attempts[0]
	}
	return err
}
