package git

// This file gives a worktree what a tree only points to: the files of its submodules, and those in Git LFS.
// They are taken from the user's checkout, as far as it has them, or else by FetchParts.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// partRefs map a submodule's commit to its tree, and an LFS pointer's blob to that of the content.
const partRefs = "refs/autonom/parts/"

// maxNesting bounds submodules inside submodules.
const maxNesting = 5

// part gives the object that stands in for id in a worktree, or "".
func (m *Mirror) part(id string) string {
	text, _ := os.ReadFile(m.path(partRefs + id)) // the mirror never packs its refs
	return strings.TrimSpace(string(text))
}

// Unfetched keeps those of a tree's submodules or LFS pointers whose content the mirror lacks.
func (t *Tree) Unfetched(paths []string) []string {
	return slices.DeleteFunc(paths, func(path string) bool { return t.mirror.part(t.ObjectID(path)) != "" })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (m *Mirror) importParts(ctx context.Context, c *Checkout, rev string, depth int) error {
	lfs := filepath.Join(c.commonDir, "lfs", "objects")
	if !exists(lfs) && !exists(filepath.Join(c.Dir, ".gitmodules")) || depth > maxNesting {
		return nil
	}
	tree, err := m.Tree(ctx, rev)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, path := range tree.Unfetched(tree.Submodules()) {
		if err := m.importSubmodule(ctx, filepath.Join(c.Dir, path), tree.ObjectID(path), depth); err != nil {
			return fmt.Errorf("the submodule %s: %w", path, err)
		}
	}
	for _, o := range tree.missingLFS() {
		file, err := os.Open(filepath.Join(lfs, o.OID[:2], o.OID[2:4], o.OID))
		if err != nil {
			continue // the checkout lacks it too
		}
		if err := errors.Join(m.keepLFS(ctx, o, file), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// importSubmodule passes over one that is not checked out in dir, or that lacks the commit.
func (m *Mirror) importSubmodule(ctx context.Context, dir, commit string, depth int) error {
	sub, err := OpenCheckout(ctx, dir)
	if err != nil || sub.Dir != dir {
		return ctx.Err()
	}
	tree, err := sub.repo.resolve(ctx, commit, "tree")
	if err != nil {
		return ctx.Err()
	}
	if _, err := copyObjects(ctx, sub.repo, m.repo, []string{tree}, nil); err != nil {
		return err
	}
	if err := m.importParts(ctx, sub, tree, depth+1); err != nil {
		return err
	}
	return m.keepSubmodule(ctx, commit, tree)
}

// keepSubmodule lets a tree, with its own parts, stand in for a submodule's commit.
func (m *Mirror) keepSubmodule(ctx context.Context, commit, tree string) error {
	expanded, _, err := m.expand(ctx, tree)
	if err != nil {
		return err
	}
	_, err = m.repo.run(ctx, "update-ref", partRefs+commit, expanded)
	return err
}

// expand gives a tree with the parts that the mirror has, and the entries that they replace. With none, it gives rev.
func (m *Mirror) expand(ctx context.Context, rev string) (expanded string, replaced []*entry, err error) {
	if !exists(m.path(partRefs)) {
		return rev, nil, nil
	}
	tree, err := m.Tree(ctx, rev)
	if err != nil {
		return "", nil, err
	}
	defer tree.Close()
	listed, err := tree.list()
	if err != nil {
		return "", nil, err
	}
	top := &draft{entry: listed.root}
	for _, path := range append(tree.Submodules(), tree.LFSPointers()...) {
		e := listed.find(path)
		part := &entry{mode: e.mode, id: m.part(e.id)}
		if e.mode == modeSubmodule {
			part.mode = modeDir
		}
		if part.id != "" {
			top.put(path, part)
			replaced = append(replaced, e)
		}
	}
	if len(replaced) == 0 {
		return rev, nil, nil
	}
	expanded, err = m.writeDraft(ctx, top)
	return expanded, replaced, err
}

// collapse undoes expand. Edits inside a submodule are dropped, and an LFS file that has changed stays as it is.
func (m *Mirror) collapse(ctx context.Context, expanded string, replaced []*entry) (string, error) {
	if len(replaced) == 0 {
		return expanded, nil
	}
	tree, err := m.Tree(ctx, expanded)
	if err != nil {
		return "", err
	}
	defer tree.Close()
	listed, err := tree.list()
	if err != nil {
		return "", err
	}
	top := &draft{entry: listed.root}
	for _, e := range replaced {
		now := listed.find(e.path)
		if now != nil && (now.id == m.part(e.id) || e.mode == modeSubmodule && now.mode == modeDir) {
			top.put(e.path, e)
		}
	}
	return m.writeDraft(ctx, top)
}
