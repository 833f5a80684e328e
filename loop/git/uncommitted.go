package git

// This file reads a person's uncommitted work. It writes nothing to their repository.

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// asOwner runs git with the user's config, which says what is ignored and how lines end. No filter runs.
func (c *Checkout) asOwner(ctx context.Context) (repo, error) {
	r := c.repo
	r.asUser = true
	// Git has no switch for all filters, so each is emptied by name.
	keys, err := r.run(ctx, "config", "--null", "--name-only", "--get-regexp", `^filter\.`)
	if err != nil && !exited(err, 1) { // 1 means none
		return r, err
	}
	for _, key := range splitNUL(keys) {
		r = r.with(setting{key, ""})
	}
	return r, nil
}

// uncommitted lists the paths that differ from HEAD: those that git add --all would remove, and the others.
func (r repo) uncommitted(ctx context.Context) (gone, present []string, err error) {
	out, err := r.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	for _, entry := range splitNUL(out) {
		state, path := entry[:2], entry[3:]
		switch {
		case strings.HasSuffix(path, "/"): // another repository, which is no submodule
		case state == "D ", state[1] == 'D' && state != "UD":
			gone = append(gone, path)
		default:
			present = append(present, path)
		}
	}
	return gone, present, err
}

// Dirty reports whether there is uncommitted work, untracked files included. It does not look inside submodules.
func (c *Checkout) Dirty(ctx context.Context) (bool, error) {
	if c.repo.workTree == "" {
		return false, nil
	}
	r, err := c.asOwner(ctx)
	if err != nil {
		return false, err
	}
	gone, present, err := r.uncommitted(ctx)
	return len(gone)+len(present) > 0, err
}

// ImportFiles stores the tree that git add --all would make of the checkout's files. head is its HEAD,
// which the mirror holds already. Past MaxNewFileSize or MaxNewTotalSize, it gives a *TooLargeError.
func (m *Mirror) ImportFiles(ctx context.Context, c *Checkout, head string) (tree string, err error) {
	if c.repo.workTree == "" {
		return "", fmt.Errorf("%s is %w with files: it is bare, so use a clone of it", c.Dir, ErrNotRepository)
	}
	r, err := c.asOwner(ctx)
	if err != nil {
		return "", err
	}
	gone, present, err := r.uncommitted(ctx)
	if err = errors.Join(err, c.checkSizes(present)); err != nil {
		return "", err
	}
	if len(gone)+len(present) == 0 {
		return m.TreeOf(ctx, head)
	}
	scratch, err := os.MkdirTemp(m.repo.gitDir, "tmp_index-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)

	r = r.withIndex(filepath.Join(scratch, "index")).withEnv("GIT_OBJECT_DIRECTORY=" + m.ObjectsDir()).with(m.repo.settings...)
	for _, key := range []string{"core.splitIndex", "core.sparseCheckout", "index.sparse", "core.safecrlf", "submodule.recurse"} {
		r = r.with(setting{key, "false"})
	}
	if _, err := r.run(ctx, "read-tree", head); err != nil {
		return "", err
	}
	if _, err := r.feed(ctx, terminated(gone, "\x00"), "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return "", err
	}
	if _, err := r.feed(ctx, terminated(present, "\x00"), "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
		return "", err
	}
	return r.run(ctx, "write-tree")
}

func (c *Checkout) checkSizes(files []string) error {
	var total int64
	for _, file := range files {
		info, err := os.Lstat(filepath.Join(c.Dir, file))
		if err != nil {
			continue // it was removed meanwhile
		}
		if info.Size() > MaxNewFileSize {
			return &TooLargeError{file, info.Size(), MaxNewFileSize}
		}
		total += max(info.Size(), blockSize)
	}
	if total > MaxNewTotalSize {
		return &TooLargeError{Size: total, Limit: MaxNewTotalSize}
	}
	return nil
}
