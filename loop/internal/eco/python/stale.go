package python

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// relocks reports whether uv may bring a project's lockfile up to date. It may if the base's own is out of date, as one
// that an older uv wrote can be, and the repository's CI does not mind. So a change is never what makes it stale unseen.
func (p *Python) relocks(ctx context.Context, r resolution, ci workflow.Hints) bool {
	if r.lock != "uv.lock" {
		p.staleOnBase[r.project.dir] = false
		return false
	}
	if stale, known := p.staleOnBase[r.project.dir]; known {
		return stale
	}
	stale := false
	if ci.Find(r.project.dir, usesUV) != "" && !slices.ContainsFunc(slices.Concat(ci.Commands, ci.Others), checksLock) {
		_, err := p.resolve(ctx, r) // the installation meets any other error again
		fault, failed := errors.AsType[*check.Fault](err)
		stale = failed && strings.Contains(fault.Log, "needs to be updated")
	}
	p.staleOnBase[r.project.dir] = stale
	return stale
}

func checksLock(c workflow.Command) bool {
	return strings.HasPrefix(c.Text, "uv ") && (strings.Contains(c.Text, " --locked") || strings.HasPrefix(c.Text, "uv lock --check"))
}
