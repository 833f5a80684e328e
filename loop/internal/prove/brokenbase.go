package prove

// This file judges an existing change whose base cannot be installed.

import (
	"context"
	"errors"

	"autonom/evidence/deps"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// FetchFor is Fetch for an existing change. If the base cannot be installed, it is given the head's manifests and
// lockfiles, since the change may be what mends them. A change that touches no code is judged without any check.
func (p *Prover) FetchFor(ctx context.Context, base, head string) error {
	failure := p.Fetch(ctx, base)
	fault, ok := errors.AsType[*check.Fault](failure)
	if !ok || fault.OfRegistry() {
		return failure
	}
	change, err := p.change(ctx, base, head)
	if err != nil {
		return err
	}
	p.baseFault = fault.What
	if len(change.Code()) == 0 {
		p.Lab.InstallNothing()
		p.Config.Checks, p.OnlyCI = nil, true
		return p.Fetch(ctx, base)
	}

	headTree, err := p.Lab.Tree(ctx, head)
	if err != nil {
		return err
	}
	var edits []git.Edit
	for _, f := range change.Code() {
		if deps.EcosystemOf(f.Path) != "" {
			edits = append(edits, git.Edit{Path: f.Path, From: headTree})
		}
	}
	if len(edits) == 0 {
		return failure
	}
	tree, err := p.Repo.Compose(ctx, p.base.tree.ID, edits)
	if err != nil {
		return err
	}
	mended, err := p.Repo.Commit(ctx, tree, []string{base}, "The base, with the change's dependencies", Author)
	if err != nil {
		return err
	}
	if err := p.Lab.StandIn(ctx, base, mended); err != nil {
		return failure
	}
	return p.Fetch(ctx, base)
}
