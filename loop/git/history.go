package git

// This file is for a branch that autonom shares with people.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Merge merges two commits in memory. It gives the tree and the paths that conflict, in which that tree has git's markers.
func (m *Mirror) Merge(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	out, err := m.repo.run(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", "--end-of-options", ours, theirs)
	switch fields := splitNUL(out); {
	case err == nil && len(fields) > 0:
		return fields[0], nil, nil
	case exited(err, 1) && len(fields) > 1:
		return fields[0], fields[1:], nil
	}
	return "", nil, fmt.Errorf("merging %s and %s: %w", ours, theirs, err)
}

// MergeIn commits the merge of base into tip. If there are conflicts, that commit is only for a builder to start from.
func (m *Mirror) MergeIn(ctx context.Context, tip, base string, by Author) (commit string, conflicts []string, err error) {
	tree, conflicts, err := m.Merge(ctx, tip, base)
	if err != nil {
		return "", nil, err
	}
	commit, err = m.Commit(ctx, tree, []string{tip, base}, "Merge the base", by)
	return commit, conflicts, err
}

// Conflicts lists the paths in which two commits conflict. Two that share no history have none.
func (m *Mirror) Conflicts(ctx context.Context, a, b string) ([]string, error) {
	if _, err := m.MergeBase(ctx, a, b); err != nil {
		return nil, ctx.Err()
	}
	_, conflicts, err := m.Merge(ctx, a, b)
	return conflicts, err
}

// ByOthers lists the files that someone other than the named author was the last to change, between base and head.
// A merge commit changes only the files that it takes from neither side.
func (m *Mirror) ByOthers(ctx context.Context, base, head, author string) (files []string, err error) {
	out, err := m.repo.run(ctx, "log", "--topo-order", "-c", "--name-only", "--no-renames", "--no-mailmap", "-z", "--format=/%an", "--end-of-options", head, "^"+base, "--")
	if err != nil {
		return nil, fmt.Errorf("reading the history of %s: %w", head, err)
	}
	seen, ours := map[string]bool{"": true}, false
	for _, field := range splitNUL(out) {
		field = strings.TrimPrefix(field, "\n")
		if name, isCommit := strings.CutPrefix(field, "/"); isCommit { // no path begins with a slash
			ours = name == author
		} else if !seen[field] {
			seen[field] = true
			if !ours {
				files = append(files, field)
			}
		}
	}
	slices.Sort(files)
	return files, nil
}

// Holds reports whether commit is head or one of its ancestors. It is false for a commit that the mirror lacks.
func (m *Mirror) Holds(ctx context.Context, head, commit string) (bool, error) {
	_, err := m.repo.run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, head)
	if exited(err, 1) || exited(err, 128) {
		return false, nil
	}
	return err == nil, err
}

// TreeOf gives the hash of a commit's tree, or ErrNoRef if the mirror lacks the commit.
func (m *Mirror) TreeOf(ctx context.Context, commit string) (string, error) {
	return m.peel(ctx, commit, "tree")
}

// EmptyTree is the tree with no files, which every repository has.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// Entry gives the hash of a file or a submodule in a commit and, for a file or a link, its content.
func (m *Mirror) Entry(ctx context.Context, commit, path string) (hash string, content []byte, err error) {
	out, err := m.repo.run(ctx, "ls-tree", "-z", "--end-of-options", commit, path)
	fields := strings.Fields(out)
	if err != nil || len(fields) < 3 {
		return "", nil, fmt.Errorf("finding %s in %s: %w", path, commit, cmp.Or(err, ErrNoRef))
	}
	var blob bytes.Buffer
	if fields[1] == "blob" {
		err = m.repo.exec(ctx, nil, &blob, "cat-file", "blob", fields[2])
	}
	return fields[2], blob.Bytes(), err
}

// Parent gives a commit's first parent, or "" if it has none.
func (m *Mirror) Parent(ctx context.Context, commit string) string {
	parent, _ := m.repo.resolve(ctx, commit+"^", "commit")
	return parent
}
