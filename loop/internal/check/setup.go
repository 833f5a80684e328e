package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"

	"autonom/evidence/report"
	"autonom/loop/config"
)

// A Setup is what the reader should know of how a checkout was prepared.
type Setup struct {
	Gaps []string
	// Regenerated lists the tracked files that the config's setup changed. They were
	// put back, but what setup built from them was not built from the commit alone.
	Regenerated []string
}

// Load gives the checks a clean checkout of env: its files, its dependencies, and what the config's setup builds.
// Setup is not repeated while all that it built on this worktree is untouched.
func (r *Runner) Load(ctx context.Context, env *Env) (Setup, error) {
	if r.env == env {
		rewound, err := r.Workspace.Rewind(ctx)
		if rewound || err != nil {
			r.used = false
			return r.setup, err
		}
	}
	gaps, err := r.Lend(ctx, env)
	if err != nil {
		return Setup{}, err
	}
	for _, shell := range r.Config.Setup {
		if err := r.setUpWith(ctx, shell); err != nil {
			return Setup{}, err
		}
	}
	changed, err := r.Workspace.Mark(ctx)
	if len(changed) > 0 {
		gaps = append(gaps, fmt.Sprintf("`setup` changed tracked files (%d): `%s`. The checks saw them as committed, but what `setup` built from its own versions stayed.",
			len(changed), strings.Join(changed[:min(len(changed), 5)], "`, `")))
	}
	r.setup = Setup{Gaps: gaps, Regenerated: changed}
	return r.setup, err
}

// Lend is a fresh Load without the config's setup. It gives the builder its dependencies.
func (r *Runner) Lend(ctx context.Context, env *Env) (gaps []string, err error) {
	r.env, r.used = env, false
	var settings []string
	var scripts []Script
	attach := map[string]string{}
	for _, part := range env.parts {
		settings, scripts = append(settings, part.Settings...), append(scripts, part.Scripts...)
		maps.Copy(attach, part.Attach)
	}
	if err := r.Workspace.Checkout(ctx, env.Commit, settings...); err != nil {
		return nil, err
	}
	for _, dir := range slices.Sorted(maps.Keys(attach)) {
		if err := r.Workspace.Attach(dir, attach[dir]); err != nil {
			return nil, err
		}
	}
	for _, script := range scripts {
		res, err := r.Workspace.Exec(ctx, script.Command)
		if err != nil {
			return nil, err
		}
		if res.Exit != 0 {
			gaps = append(gaps, script.Gap)
		}
	}
	if len(scripts) > 0 {
		_, err = r.Workspace.Worktree.Restore(ctx)
	}
	return gaps, err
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
