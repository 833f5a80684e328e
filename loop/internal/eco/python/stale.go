package python

import (
	"context"
	"errors"
	"slices"
	"strings"

	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
)

// lockIsStale reports whether the base's uv.lock is out of date, as one that an older uv wrote can be, and the repository's
// CI tests without minding that. Only then may uv bring it up to date, so a change is never what makes it stale unseen.
func (p *Python) lockIsStale(ctx context.Context, r resolution, ci workflow.Hints) bool {
	lenient := len(ci.Commands) > 0 && !slices.ContainsFunc(slices.Concat(ci.Commands, ci.Others), checksLock)
	if r.lock != "uv.lock" || !lenient {
		return false
	}
	_, err := p.resolve(ctx, r) // the installation meets any other error again
	fault, failed := errors.AsType[*check.Fault](err)
	return failed && strings.Contains(fault.Log, "needs to be updated")
}

func checksLock(c workflow.Command) bool {
	return strings.HasPrefix(c.Text, "uv ") && (strings.Contains(c.Text, " --locked") || strings.HasPrefix(c.Text, "uv lock --check"))
}
