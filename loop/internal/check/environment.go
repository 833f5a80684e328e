package check

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/internal/sandbox"
	"autonom/loop/internal/workspace"
)

const (
	// serviceWait bounds the start of a service that sets no timeout of its own.
	serviceWait = time.Minute
	// maxValue bounds a setting with its variables expanded, in bytes. Linux passes none that is longer.
	maxValue = 128 << 10
)

// command gives shell what the config promises to all of the repository's commands: programs, settings and services.
func (r *Runner) command(ctx context.Context, c config.Check, shell string) (workspace.Command, error) {
	r.provide(ctx, shell)
	r.provide(ctx, config.Script(shell))
	cmd := workspace.Command{Shell: config.Script(shell), Dir: c.Dir, Files: map[string]string{}}
	var settings []string
	if len(r.Config.Services) > 0 {
		cmd.Env = []string{"AUTONOM_SERVICE_DIR=" + workspace.Data}
	}
	for _, s := range r.Config.Services {
		service := sandbox.Service{Shell: config.Script(s.Run), Port: s.Port, Ready: config.Script(s.Ready)}
		if s.Run == "" {
			var env []string
			var err error
			if service, env, err = r.postgres(s.Port); err != nil {
				return cmd, err
			}
			cmd.Env = append(cmd.Env, env...)
		}
		r.provide(ctx, s.Run+"\n"+s.Ready)
		service.Name, service.Dir, service.Wait = s.Name, workspace.Root, cmp.Or(s.Timeout, serviceWait)
		cmd.Services, settings = append(cmd.Services, service), append(settings, s.Env...)
	}
	for _, setting := range slices.Concat(settings, r.Config.Env, c.Env) {
		setting = expandFrom(cmd.Env, setting)
		if len(setting) >= maxValue {
			name, _, _ := strings.Cut(setting, "=")
			return cmd, &Fault{What: fmt.Sprintf("The variable `%s` is longer than %d KiB.", name, maxValue>>10), Next: "Shorten it in `" + config.Path + "`."}
		}
		cmd.Env = append(cmd.Env, setting)
	}
	return cmd, nil
}

// unwatched is command with the import paths and programs that the ecosystems give
// to checks. Nothing reads its tests, so it runs and prints as it was written.
func (r *Runner) unwatched(ctx context.Context, c config.Check, shell string) (workspace.Command, error) {
	cmd, err := r.command(ctx, c, shell)
	if err != nil {
		return cmd, err
	}
	c.Run, c.Criterion, cmd.Stdout, cmd.Stderr = shell, nil, io.Discard, io.Discard
	inv, _ := r.watch(c, cmd, Selection{}, r.env.parts)
	delete(inv.Files, "bin/go") // it would have go test print JSON
	cmd.Env, cmd.Files, cmd.Programs = inv.Env, inv.Files, inv.Programs
	return cmd, nil
}

var variable = lazy.Compile(`\$(\w+|\{\w+\})`)

// expandFrom replaces the variables in setting that env sets, and leaves all others as they were written.
func expandFrom(env []string, setting string) string {
	size := 0
	return variable.ReplaceAllStringFunc(setting, func(use string) string {
		for _, known := range slices.Backward(env) {
			if value, ok := strings.CutPrefix(known, strings.Trim(use, "${}")+"="); ok && size < maxValue {
				size += len(value)
				return value
			}
		}
		return use
	})
}

// exec runs a command on the tracked files as they were committed.
// A service that did not start is a *Fault.
func (r *Runner) exec(ctx context.Context, name string, cmd workspace.Command) (sandbox.Result, error) {
	if r.used {
		if _, err := r.Workspace.Worktree.Restore(ctx); err != nil {
			return sandbox.Result{}, err
		}
	}
	r.used = true
	res, err := r.Workspace.Exec(ctx, cmd)
	if err != nil {
		return res, fmt.Errorf("running check %q: %w", name, err)
	}
	if o := res.Outage; o != nil && !o.Late {
		return res, serviceFault(o)
	}
	return res, nil
}

func serviceFault(o *sandbox.Outage) *Fault {
	return &Fault{
		What: fmt.Sprintf("The service `%s` did not start: it %s.", o.Service, o.Why), Log: report.Clip(o.Log, 8<<10),
		Next: "Correct that service, or give it a longer `timeout`, under `services` in `" + config.Path + "`. It runs with no network, and must be installed where autonom runs.",
	}
}

// outageNote is for the log of a command that failed, perhaps for want of a service.
func outageNote(o *sandbox.Outage) string {
	if o == nil {
		return ""
	}
	return fmt.Sprintf("\nautonom: the service %s %s\n", o.Service, o.Why)
}

// cut says why a command was ended from outside, if it was.
func cut(res sandbox.Result, timeout time.Duration) string {
	if res.TimedOut {
		return "timed out after " + timeout.Round(time.Second).String()
	}
	return string(res.Excess)
}
