package check

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"time"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/toolchain"
	"autonom/loop/internal/workspace"
)

// DefaultTimeout bounds a check that sets no timeout of its own, and each command of setup.
const DefaultTimeout = 10 * time.Minute

// notFound is the exit code of a command that cannot start.
const notFound = 127

// A Runner runs checks in one worktree, on the Env that it last loaded.
type Runner struct {
	Workspace *workspace.Workspace
	Config    config.Config

	env   *Env
	setup Setup
	lent  bool // to a builder, whose work the next Load discards
	used  bool // a command may have changed the worktree
}

// Add writes files into the checkout for the next check alone.
func (r *Runner) Add(ctx context.Context, files map[string]string) error {
	if r.used && len(files) > 0 {
		if _, err := r.Workspace.Worktree.Restore(ctx); err != nil {
			return err
		}
		r.used = false
	}
	return r.Workspace.Add(files)
}

// Run runs one check. It sees the tracked files as they were committed, what setup and
// earlier checks of the same Load have built, and fresh services. One that does not start is a *Fault.
func (r *Runner) Run(ctx context.Context, c config.Check, sel Selection) (report.Result, error) {
	if info, err := fs.Stat(r.env.Tree, path.Clean(c.Dir)); err != nil || !info.IsDir() {
		return report.Result{Cut: "its directory does not exist"}, nil //nolint:nilerr // that is the result
	}
	if c.Criterion != nil {
		return r.try(ctx, c, sel)
	}
	if r.env.unready(c) { // it must not run on what another project has installed
		return report.Result{Ran: true, Exit: notFound, Log: "autonom: its dependencies could not be installed\n"}, nil
	}
	cmd, err := r.command(ctx, c, c.Run)
	if err != nil {
		return report.Result{}, err
	}
	return r.run(ctx, c, cmd, sel, r.env.parts, newOutput(r.place(c)))
}

// run runs a check's command under the eyes of watchers. Their readers are called in
// the same order, and find the Result's exit code, Cut, Log and Diagnostics filled in.
func (r *Runner) run(ctx context.Context, c config.Check, cmd workspace.Command, sel Selection, watchers []Installed, out *output) (report.Result, error) {
	cmd.Timeout, cmd.Stdout, cmd.Stderr = sel.within(cmp.Or(c.Timeout, DefaultTimeout)), out, out
	inv, readers := r.watch(c, cmd, sel, watchers)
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
	res.Diagnostics = append(res.Diagnostics, late...)
	if res.Log == before {
		res.Log = log
	}
	if res.Cut == "" && res.Report != nil && res.Report.Overflow {
		res.Cut = fmt.Sprintf("reported more than %d tests", report.MaxTests)
	}
	res.Digest, res.Whole = out.digest(), runsToItsEnd(inv.Steps, res.Selective)
	if !res.OK() {
		res.Log += outageNote(exec.Outage)
	}
	return res, nil
}

func (r *Runner) watch(c config.Check, cmd workspace.Command, sel Selection, watchers []Installed) (*Invocation, []func(*report.Result)) {
	inv := &Invocation{Command: cmd, Workspace: r.Workspace, Check: c, Tree: r.env.Tree, Place: r.place(c), Select: sel}
	inv.Steps = stepsOf(r.env.Tree, c.Dir, c.Run)
	var readers []func(*report.Result)
	for _, part := range watchers {
		if part.Watch != nil {
			readers = append(readers, part.Watch(inv))
		}
	}
	return inv, readers
}

func (r *Runner) place(c config.Check) report.Place {
	return report.Place{Root: r.Workspace.Seen(workspace.Root), Dir: c.Dir}
}

// within shortens a timeout to the selection's, if that has one.
func (s Selection) within(timeout time.Duration) time.Duration {
	return min(timeout, cmp.Or(s.Timeout, timeout))
}
