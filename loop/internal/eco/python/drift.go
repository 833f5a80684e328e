package python

// This file deals with a base without a lockfile whose tests no longer load, since their packages have moved on.

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"autonom/loop/config"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// collectTime bounds the try of an old base's tests.
const collectTime = 2 * time.Minute

// installLoadable is installStartable, with the packages of the base's own day if only those let pytest load its tests.
// The base settles that, so a change that keeps a file from loading still fails.
func (p *Python) installLoadable(ctx context.Context, r *resolution, least selection, hasNeeds bool, env *environment) (installation, error) {
	runner := selection{lines: []string{"pytest"}}
	if r.base.day.IsZero() {
		got, err := p.installStartable(ctx, r, least, hasNeeds, env)
		if err != nil || r.base.met || r.lock != "" {
			return got, err
		}
		if drifted, err := p.findDrift(ctx, *r, runner, got); err != nil || !drifted {
			return got, err
		}
	}
	r.selection, r.day = r.with(runner), r.base.day
	const gap = "The tests of `%s` ran with the packages of %s, the day of the base, since some do not load with the latest ones."
	env.Gaps = append(env.Gaps, fmt.Sprintf(gap, r.project.dir, r.day.Format(time.DateOnly)))
	return p.installMost(ctx, r, least.with(runner), true, env)
}

// findDrift reports whether the base's tests load with the packages of its day, and not with the latest. It then notes that in the baseline.
func (p *Python) findDrift(ctx context.Context, r resolution, runner selection, latest installation) (bool, error) {
	day, err := p.ws.Repo.Time(ctx, r.want.Commit)
	if err != nil || time.Since(day) < workspace.DriftAge {
		return false, err
	}
	if loads, err := p.testsLoad(ctx, r, latest); err != nil || loads {
		return false, err
	}
	settled := r.base
	r.base = &baseline{installed: true, step: settled.step, day: day}
	r.selection, r.day = r.with(runner), day
	older, err := p.install(ctx, r, true)
	if err != nil {
		return false, nil //nolint:nilerr // The check then shows pytest's own complaint.
	}
	loads, err := p.testsLoad(ctx, r, older)
	if loads {
		*settled = *r.base
	}
	return loads, err
}

// testsLoad reports whether pytest can collect a project's tests in an installation. It is true if no check is a plain call of pytest.
func (p *Python) testsLoad(ctx context.Context, r resolution, in installation) (bool, error) {
	i := slices.IndexFunc(r.want.Checks, func(c config.Check) bool {
		_, argv, plain := check.Plain(c.Run)
		return plain && argv[0] == "pytest" && path.Clean(c.Dir) == r.project.dir
	})
	if i < 0 {
		return true, nil
	}
	collect := workspace.Command{Shell: strings.TrimSpace(r.want.Checks[i].Run) + " --collect-only", Dir: r.project.dir}
	installed, _ := fs.ReadFile(in.FS(), installedFile) // An empty environment has none.
	loads, err := p.ws.Note("python-loads-"+workspace.Key(r.want.Tree.ID, collect.Shell, r.python.String(), string(installed)), func() (string, error) {
		exit, err := p.runIn(ctx, r, in, collect)
		return strconv.FormatBool(exit == 0 || exit == noTests), err
	})
	return loads == "true", err
}

// runIn installs the repository's own packages on a fresh checkout, and gives the exit code of a command there. It has no network.
func (p *Python) runIn(ctx context.Context, r resolution, in installation, last workspace.Command) (exit int, err error) {
	v := venv{project: r.project, at: venvPath(r.project.dir)}
	if v.path, err = p.withManagers(ctx, r, []string{v.at + "/bin"}); err != nil {
		return 0, err
	}
	if err := p.ws.Checkout(ctx, r.want.Commit); err != nil {
		return 0, err
	}
	if err := p.ws.Attach(v.at, in.Installation); err != nil {
		return 0, err
	}
	var commands []workspace.Command
	for _, place := range in.local {
		commands = append(commands, v.installOwn(r.want.Tree, place).Command)
	}
	alone := environment{projects: r.all, venvs: []venv{v}}
	for _, c := range append(commands, last) {
		alone.enter(&c)
		c.Stdout, c.Stderr, c.Timeout = io.Discard, io.Discard, collectTime
		res, err := p.ws.Exec(ctx, c)
		if err != nil {
			return 0, err
		}
		exit = res.Exit
	}
	return exit, nil
}

// indexOf serves the index as it was on a day, and gives its address.
func (p *Python) indexOf(ctx context.Context, day time.Time) string {
	p.serveIndex(ctx)
	index := p.index
	index.Name, index.Before = fmt.Sprint(indexName, day.Unix()), day
	return p.ws.Serve(index)
}
