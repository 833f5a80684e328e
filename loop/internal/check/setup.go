package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/workspace"
)

// A Setup is what the reader should know of how a checkout was prepared.
type Setup struct {
	Gaps []string
	// Regenerated lists the tracked files that the config's setup changed. They were
	// put back, but what setup built from them was not built from the commit alone.
	Regenerated []string
	// Failed lists the environment's own scripts and installations that failed.
	Failed []Fault
}

// Load gives the checks a clean checkout of env: its files, its dependencies, and what the config's setup builds.
// Setup is not repeated while all that it built on this worktree is untouched.
func (r *Runner) Load(ctx context.Context, env *Env) (Setup, error) {
	if r.env == env && !r.lent {
		rewound, err := r.Workspace.Rewind(ctx)
		if rewound || err != nil {
			r.used = false
			return r.setup, err
		}
	}
	if err := r.prepare(ctx, env); err != nil {
		return Setup{}, err
	}
	err := r.mark(ctx)
	return r.setup, err
}

// Lend gives a builder what a check would find, with the config's settings and services.
// A setup that fails does not keep it from working, since it may be there to mend that.
func (r *Runner) Lend(ctx context.Context, env *Env) error {
	err := r.prepare(ctx, env)
	if _, failed := errors.AsType[*Fault](err); err != nil && !failed {
		return err
	}
	r.lent = true
	given, err := r.command(ctx, config.Check{}, "")
	if err != nil {
		return err
	}
	for i := range given.Services {
		given.Services[i].Optional = true
	}
	if err := r.mark(ctx); err != nil {
		return err
	}
	r.Workspace.Enter(func(c *workspace.Command) {
		if c.Stage == workspace.Build {
			c.Services = given.Services
			c.Default(given.Env...)
		}
	})
	return nil
}

// prepare checks env out afresh, and runs its scripts and the config's setup.
func (r *Runner) prepare(ctx context.Context, env *Env) error {
	r.env, r.setup, r.used, r.lent = env, Setup{}, false, false
	if err := r.Workspace.Checkout(ctx, env.Commit); err != nil {
		return err
	}
	var scripts []Script
	for _, part := range env.parts {
		scripts, r.setup.Failed = append(scripts, part.Scripts...), append(r.setup.Failed, part.Failed...)
		if part.Enter != nil {
			r.Workspace.Enter(part.Enter)
		}
		for _, dir := range slices.Sorted(maps.Keys(part.Attach)) {
			if err := r.Workspace.Attach(dir, part.Attach[dir]); err != nil {
				return err
			}
		}
		if err := r.Workspace.Link(part.Links); err != nil {
			return err
		}
	}
	if err := r.runScripts(ctx, scripts); err != nil {
		return err
	}
	for _, shell := range r.Config.Setup {
		if err := r.setUpWith(ctx, shell); err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) runScripts(ctx context.Context, scripts []Script) error {
	for _, script := range scripts {
		r.provide(ctx, script.Shell)
		err := Must(ctx, r.Workspace, script.Command, Fault{What: script.Name + " failed; it runs without a network."})
		fault, failed := errors.AsType[*Fault](err)
		switch {
		case err != nil && !failed:
			return err
		case failed && script.Name != "":
			r.setup.Failed, r.setup.Gaps = append(r.setup.Failed, *fault), append(r.setup.Gaps, fault.What)
		}
	}
	if len(scripts) == 0 || len(r.Config.Setup) == 0 {
		return nil
	}
	_, err := r.Workspace.Worktree.Restore(ctx) // so that setup is not blamed for what they changed
	return err
}

// mark puts the tracked files back, and notes the rest as the state that each attempt starts from.
func (r *Runner) mark(ctx context.Context) error {
	changed, err := r.Workspace.Mark(ctx)
	if len(changed) > 0 && len(r.Config.Setup) > 0 {
		gap := fmt.Sprintf("`setup` changed tracked files (%d): `%s`. The checks saw them as committed, but what `setup` built from its own versions stayed.",
			len(changed), strings.Join(changed[:min(len(changed), 5)], "`, `"))
		r.setup.Regenerated, r.setup.Gaps = changed, append(r.setup.Gaps, gap)
	}
	return err
}

// setUpWith runs one command of setup. The services are up for its migrations, and keep what it stores.
func (r *Runner) setUpWith(ctx context.Context, shell string) error {
	cmd, err := r.unwatched(ctx, config.Check{}, shell)
	if err != nil {
		return err
	}
	for i, s := range r.Config.Services {
		// A service of the repository's own may be something that setup has yet to build.
		cmd.Services[i].Optional, cmd.Services[i].Stop = s.Run != "", cmp.Or(cmd.Services[i].Stop, syscall.SIGTERM)
	}
	out := newOutput(report.Place{})
	cmd.Seed, cmd.Timeout, cmd.Stdout, cmd.Stderr = true, DefaultTimeout, out, out
	res, err := r.Workspace.Exec(ctx, cmd)
	if err != nil {
		return fmt.Errorf("running setup: %w", err)
	}
	if res.Exit == 0 {
		return nil
	}
	if o := res.Outage; o != nil && o.Fatal {
		return serviceFault(o)
	}
	log := report.Clip(out.log.String(), 8<<10)
	if res.Outage != nil {
		log += outageNote(res.Outage) + report.Clip(res.Outage.Log, 2<<10)
	}
	first, _, _ := strings.Cut(strings.TrimSpace(shell), "\n")
	return &Fault{
		What: fmt.Sprintf("The setup command `%.80s` %s.", strings.ReplaceAll(first, "`", "'"), cmp.Or(cut(res, cmd.Timeout), fmt.Sprintf("exited with code %d", res.Exit))),
		Next: "Correct it, or `setup` in `" + config.Path + "`. It runs with no network, after autonom has installed the dependencies.",
		Log:  log,
	}
}
