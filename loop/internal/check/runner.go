package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

// DefaultTimeout bounds a check that sets no timeout of its own, and each command of setup.
const DefaultTimeout = 10 * time.Minute

// A Runner runs checks on the commit that it last loaded.
type Runner struct {
	Workspace  *workspace.Workspace
	Ecosystems []Ecosystem
	Config     config.Config

	tree        *git.Tree
	used        bool // a command may have changed the worktree
	regenerated []string
}

// Detect lists the checks that tree has by convention, and sentences on what was left out.
func (r *Runner) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	for _, e := range r.Ecosystems {
		c, g := e.Detect(tree)
		checks, gaps = append(checks, c...), append(gaps, g...)
	}
	return checks, gaps
}

// Provide makes the programs that a command names usable in the sandbox, and those that its scripts are likely to call.
func (r *Runner) Provide(ctx context.Context, shell string) {
	r.Workspace.Use(ctx, toolchain.Likely(shell)...)
}

// Load checks out commit afresh, with its dependencies, and runs the config's setup. tree is its tree.
func (r *Runner) Load(ctx context.Context, commit string, tree *git.Tree) (Fetched, error) {
	all, err := r.fetch(ctx, commit, tree)
	if err != nil {
		return all, err
	}
	// A result that was obtained with another setup, service or server must not be recalled.
	settings, _ := json.Marshal([]any{r.Config.Setup, r.Config.Services, r.Config.Env}) // plain values cannot fail
	r.Workspace.DependOn(string(settings))
	if _, err := r.command(ctx, config.Check{}, ""); err != nil {
		return all, err
	}
	gaps, err := r.setUp(ctx)
	all.Gaps = append(all.Gaps, gaps...)
	return all, err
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
	r.tree, r.used, r.regenerated = tree, false, nil
	for _, e := range r.Ecosystems {
		f, err := e.Fetch(ctx, tree)
		if err != nil {
			return all, err
		}
		all = Fetched{Key: workspace.Key(all.Key, f.Key), Gaps: append(all.Gaps, f.Gaps...)}
	}
	return all, nil
}

// Run runs one check. It sees the tracked files as they were committed, what setup and
// earlier checks of the same Load have built, and fresh services. One that does not start is a *Fault.
func (r *Runner) Run(ctx context.Context, c config.Check, sel Selection) (report.Result, error) {
	if info, err := fs.Stat(r.tree, path.Clean(c.Dir)); err != nil || !info.IsDir() {
		return report.Result{Cut: "its directory does not exist"}, nil //nolint:nilerr // that is the result
	}
	if c.Criterion != nil {
		return r.try(ctx, c, sel)
	}
	cmd, err := r.command(ctx, c, c.Run)
	if err != nil {
		return report.Result{}, err
	}
	return r.run(ctx, c, cmd, sel, r.Ecosystems, newOutput(r.place(c)))
}

// run runs a check's command under the eyes of watchers. Their readers are called in
// the same order, and find the Result's exit code, Cut, Log and Diagnostics filled in.
func (r *Runner) run(ctx context.Context, c config.Check, cmd workspace.Command, sel Selection, watchers []Ecosystem, out *output) (report.Result, error) {
	cmd.Timeout, cmd.Stdout, cmd.Stderr = sel.within(cmp.Or(c.Timeout, DefaultTimeout)), out, out
	inv := &Invocation{Command: cmd, Check: c, Tree: r.tree, Place: r.place(c), Select: sel}
	var readers []func(*report.Result)
	for _, e := range watchers {
		if read := e.Watch(inv); read != nil {
			readers = append(readers, read)
		}
	}
	r.Workspace.Use(ctx, toolchain.Programs(inv.Shell)...) // a watcher may have changed it
	stdout, stderr := &lineEnder{to: inv.Stdout}, &lineEnder{to: inv.Stderr}
	if reflect.ValueOf(inv.Stdout).Comparable() && inv.Stdout == inv.Stderr {
		stderr = stdout // one pipe keeps the order
	}
	inv.Stdout, inv.Stderr = stdout, stderr

	start := time.Now()
	exec, err := r.exec(ctx, c.Name, inv.Command)
	if err != nil {
		return report.Result{}, err
	}
	res := report.Result{Ran: true, Exit: exec.Exit, Cut: cut(exec, inv.Timeout), Took: time.Since(start)}
	if exec.TimedOut && c.Criterion == nil && inv.Timeout == cmp.Or(c.Timeout, DefaultTimeout) {
		res.Cut += "; the check's `timeout` in the config raises that"
	}
	stdout.end()
	stderr.end()
	res.Log, res.Diagnostics = out.finish()
	before := res.Log
	for _, read := range readers {
		read(&res)
	}
	// A reader may write to the log as it ends, or rewrite the Result's.
	log, late := out.finish()
	if res.Diagnostics = append(res.Diagnostics, late...); res.Log == before {
		res.Log = log
	}
	if res.Cut == "" && res.Report != nil && res.Report.Overflow {
		res.Cut = fmt.Sprintf("reported more than %d tests", report.MaxTests)
	}
	if !res.OK() {
		res.Log += outageNote(exec.Outage)
	}
	return res, nil
}

func (r *Runner) place(c config.Check) report.Place {
	return report.Place{Root: r.Workspace.Seen(workspace.Root), Dir: c.Dir}
}

// within shortens a timeout to the selection's, if that has one.
func (s Selection) within(timeout time.Duration) time.Duration {
	return min(timeout, cmp.Or(s.Timeout, timeout))
}
