package python

// This file deals with plugins that the latest pytest refuses to start with.

import (
	"context"
	"fmt"
	"io/fs"

	"autonom/evidence/lazy"
)

const (
	// refusedFile marks an environment in which pytest refuses a plugin, and probePlugins writes it.
	refusedFile  = "refused"
	probePlugins = "\nif bin/python -I -m pytest -VV 2>&1 | grep -q PluginValidationError; then : >" + refusedFile + "; fi"
	// olderPytest still has the hooks that many plugins were written for.
	olderPytest = "pytest<9"
)

var pinsPlugin = lazy.Compile(`(?m)^pytest-`)

// installStartable is installMost, with an older pytest if the base has no lockfile and would get one that refuses its plugins.
// The base settles that, so a change that brings such a plugin, or asks for the newer pytest, still fails.
func (p *Python) installStartable(ctx context.Context, r *resolution, least selection, hasNeeds bool, env *environment) (installation, error) {
	hold := selection{lines: []string{olderPytest}}
	if !r.base.olderPytest {
		got, err := p.installMost(ctx, r, least, hasNeeds, env)
		if err != nil || r.base.met || r.lock != "" || !refusesPlugin(got) {
			return got, err
		}
		older := *r
		older.selection = r.with(hold)
		if tried, err := p.install(ctx, older, hasNeeds); err != nil || refusesPlugin(tried) {
			return got, nil //nolint:nilerr // the check then shows pytest's own complaint
		}
		r.base.olderPytest = true
	}
	r.selection = r.with(hold)
	env.Gaps = append(env.Gaps, fmt.Sprintf("The tests of `%s` ran with `%s`, since the latest pytest refuses one of their plugins.", r.project.dir, olderPytest))
	return p.installMost(ctx, r, least.with(hold), hasNeeds, env)
}

func refusesPlugin(got installation) bool {
	_, err := fs.Stat(got.FS(), refusedFile)
	return err == nil
}
