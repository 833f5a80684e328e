package check

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"sync"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

const (
	// DefaultTimeout bounds a check that sets no timeout of its own.
	DefaultTimeout = 10 * time.Minute
	// maxLog is how much of a check's output is kept, from its start and its end.
	maxLog = 1 << 20
)

// A Runner runs checks on the commit that it last loaded.
type Runner struct {
	Workspace  *workspace.Workspace
	Ecosystems []Ecosystem
	Config     config.Config

	tree *git.Tree
	used bool // a command may have changed the worktree
}

// Detect lists the checks that tree has by convention, and sentences on what was left out.
func (r *Runner) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	for _, e := range r.Ecosystems {
		c, g := e.Detect(tree)
		checks, gaps = append(checks, c...), append(gaps, g...)
	}
	return checks, gaps
}

// Provide makes the programs that a command names usable in the sandbox.
func (r *Runner) Provide(ctx context.Context, shell string) {
	r.Workspace.Use(ctx, toolchain.Programs(shell)...)
}

// Load checks out commit afresh, with its dependencies. tree is its tree.
func (r *Runner) Load(ctx context.Context, commit string, tree *git.Tree) (Fetched, error) {
	return r.fetch(ctx, commit, tree)
}

// Prepare is Load without the repository's setup. It gives the builder its dependencies.
func (r *Runner) Prepare(ctx context.Context, commit string, tree *git.Tree) error {
	_, err := r.fetch(ctx, commit, tree)
	return err
}

func (r *Runner) fetch(ctx context.Context, commit string, tree *git.Tree) (all Fetched, err error) {
	if err := r.Workspace.Checkout(ctx, commit); err != nil {
		return all, err
	}
	r.tree, r.used = tree, false
	for _, e := range r.Ecosystems {
		f, err := e.Fetch(ctx, tree)
		if err != nil {
			return all, err
		}
		all = Fetched{Key: workspace.Key(all.Key, f.Key), Gaps: append(all.Gaps, f.Gaps...)}
	}
	return all, nil
}

// Run runs one check. It sees the tracked files as they were committed, and
// what earlier checks of the same Load have built.
func (r *Runner) Run(ctx context.Context, c config.Check, sel Selection) (Result, error) {
	if info, err := fs.Stat(r.tree, path.Clean(c.Dir)); err != nil || !info.IsDir() {
		return Result{Cut: "its directory does not exist"}, nil //nolint:nilerr // that is the result
	}
	if c.Criterion != nil {
		return r.try(ctx, c)
	}
	if r.used {
		if _, err := r.Workspace.Worktree.Restore(ctx); err != nil {
			return Result{}, err
		}
	}
	r.used = true
	r.Provide(ctx, c.Run)

	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	timeout = min(timeout, cmp.Or(sel.Timeout, timeout))
	place := report.Place{Root: r.Workspace.Seen(workspace.Root), Dir: c.Dir}
	out := newOutput(place)
	inv := &Invocation{Check: c, Tree: r.tree, Place: place, Select: sel, Command: workspace.Command{
		Shell: c.Run, Dir: c.Dir, Files: map[string]string{}, Timeout: timeout, Stdout: out, Stderr: out,
	}}
	var readers []func(*Result)
	for _, e := range r.Ecosystems {
		if read := e.Watch(inv); read != nil {
			readers = append(readers, read)
		}
	}

	start := time.Now()
	exec, err := r.Workspace.Exec(ctx, inv.Command)
	if err != nil {
		return Result{}, fmt.Errorf("running check %q: %w", c.Name, err)
	}
	res := Result{Ran: true, Exit: exec.Exit, Took: time.Since(start)}
	for _, read := range readers {
		read(&res)
	}
	switch {
	case exec.TimedOut:
		res.Cut = "timed out after " + timeout.Round(time.Second).String()
	case exec.Flooded:
		res.Cut = "printed more than the output limit"
	case res.Report != nil && res.Report.Overflow:
		res.Cut = fmt.Sprintf("reported more than %d tests", report.MaxTests)
	}
	out.lines.Flush()
	res.Log, res.Diagnostics = out.log.String(), append(out.diagnostics, res.Diagnostics...)
	return res, nil
}

// output takes a command's two streams, keeps a bounded log and picks out diagnostics.
type output struct {
	mu          sync.Mutex
	log         report.Log
	lines       report.Lines
	diagnostics []report.Diagnostic
}

func newOutput(place report.Place) *output {
	o := &output{log: report.Log{Limit: maxLog}}
	o.lines.Each = func(line []byte) {
		if len(o.diagnostics) < report.MaxDiagnostics {
			if d, ok := place.Diagnostic(string(line)); ok {
				o.diagnostics = append(o.diagnostics, d)
			}
		}
	}
	return o
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = o.lines.Write(p)
	return o.log.Write(p)
}
