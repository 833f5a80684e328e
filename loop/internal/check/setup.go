package check

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"syscall"

	"autonom/evidence/report"
	"autonom/loop/config"
)

// setUp runs the config's setup on the fresh checkout. It returns sentences on what the reader should know of that.
func (r *Runner) setUp(ctx context.Context) (gaps []string, err error) {
	for _, shell := range r.Config.Setup {
		if err := r.setUpWith(ctx, shell); err != nil {
			return nil, err
		}
	}
	if len(r.Config.Setup) == 0 {
		return nil, nil
	}
	if r.regenerated, err = r.Workspace.Worktree.Restore(ctx); err != nil || len(r.regenerated) == 0 {
		return nil, err
	}
	return []string{fmt.Sprintf("`setup` changed tracked files (%d): `%s`. The checks saw them as committed, but what `setup` built from its own versions stayed.",
		len(r.regenerated), strings.Join(r.regenerated[:min(len(r.regenerated), 5)], "`, `"))}, nil
}

// Regenerated lists the tracked files that setup changed in the last Load. They
// were put back, but what setup built from them was not built from the commit alone.
func (r *Runner) Regenerated() []string { return r.regenerated }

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
