package prove

import (
	"context"
	"errors"
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard"
)

// conflicts finds the markers in a change and, if it resolves a merge, what it has lost of either side.
func (p *Prover) conflicts(ctx context.Context, s *subject) ([]evidence.Finding, error) {
	found := guard.ConflictMarkers(s.Change)
	if p.Merge == nil {
		return found, nil
	}
	parted, err := p.Repo.MergeBase(ctx, p.Merge.Tip, p.base.commit)
	if err != nil {
		return nil, err
	}
	fork, forkErr := p.Lab.Tree(ctx, parted)
	branch, branchErr := p.Lab.Tree(ctx, p.Merge.Tip)
	edited, err := p.Repo.Diff(ctx, p.Shared, s.commit)
	if err = errors.Join(forkErr, branchErr, err); err != nil {
		return nil, err
	}
	resolution := guard.Resolution{Fork: fork, Branch: branch, Base: p.base.tree, Result: s.tree, Conflicts: p.Merge.Conflicts}
	for _, f := range edited {
		resolution.Edited = append(resolution.Edited, f.Path)
	}
	// In a file that conflicted, a marker is never an example.
	found = slices.DeleteFunc(found, func(f evidence.Finding) bool {
		return f.Severity != evidence.Block && slices.Contains(p.Merge.Conflicts, f.File)
	})
	for _, f := range resolution.Findings() {
		if !slices.Contains(found, f) {
			found = append(found, f)
		}
	}
	return found, nil
}
