package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An Edit sets or deletes one file of a tree.
type Edit struct {
	Path string
	// From gives the file and its mode. If it has no file at Path, the file is deleted.
	From *Tree
	// Content is the file when From is nil. An executable file stays executable.
	Content []byte
}

// Compose gives the tree that results from applying edits, in order, to a tree or a commit.
func (m *Mirror) Compose(ctx context.Context, tree string, edits []Edit) (string, error) {
	base, err := m.Tree(ctx, tree)
	if err != nil {
		return "", err
	}
	defer base.Close()
	records := make([]string, len(edits))
	for i, edit := range edits {
		mode, id, err := m.editEntry(ctx, base, edit)
		if err != nil {
			return "", fmt.Errorf("editing %q: %w", edit.Path, err)
		}
		records[i] = mode + " " + id + "\t" + edit.Path
	}
	dir, err := os.MkdirTemp(m.repo.gitDir, "compose-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	r := m.repo.withIndex(filepath.Join(dir, "index"))
	if _, err := r.run(ctx, "read-tree", base.ID); err != nil {
		return "", err
	}
	if _, err := r.feed(ctx, terminated(records, "\x00"), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return r.run(ctx, "write-tree")
}

// editEntry gives the mode and the object of an edit. Mode 0 deletes.
func (m *Mirror) editEntry(ctx context.Context, base *Tree, edit Edit) (mode, id string, err error) {
	if slices.ContainsFunc(strings.Split(edit.Path, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || isDotGit(part) || strings.Contains(part, "\x00")
	}) {
		return "", "", fmt.Errorf("%w: give a path inside the repository, relative to its root", os.ErrInvalid)
	}
	if edit.From != nil {
		entries, err := edit.From.list()
		if e := entries[edit.Path]; e != nil && e.mode != modeDir {
			return e.mode, e.id, nil
		}
		return "0", strings.Repeat("0", 40), err
	}
	entries, err := base.list()
	if err != nil {
		return "", "", err
	}
	mode = modeFile
	if e := entries[edit.Path]; e != nil && e.mode == modeExecutable {
		mode = modeExecutable
	}
	id, err = m.repo.feed(ctx, string(edit.Content), "hash-object", "-w", "--no-filters", "--stdin")
	return mode, id, err
}
