package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"autonom/loop/internal/flock"
)

// Import copies commits, with whatever history, tags, submodules and LFS files the checkout has of them, into the mirror.
func (m *Mirror) Import(ctx context.Context, c *Checkout, commits ...string) error {
	lock, err := flock.Own(ctx, m.repo.gitDir)
	if err != nil {
		return err
	}
	defer lock.Release()
	remotes, err := c.Remotes(ctx)
	if err != nil {
		return err
	}
	if err := m.setOrigin(cmp.Or(remotes...)); err != nil {
		return err
	}
	for _, commit := range commits {
		if err := m.importWhole(ctx, c, commit); err != nil {
			return fmt.Errorf("importing %s from %s: %w", commit, c.Dir, err)
		}
	}
	return nil
}

func (m *Mirror) importWhole(ctx context.Context, c *Checkout, rev string) error {
	commit, err := c.repo.resolve(ctx, rev, "commit")
	if err != nil {
		return err
	}
	if err := m.importCommit(ctx, c, commit); err != nil {
		return err
	}
	if err := m.importTags(ctx, c, commit); err != nil {
		return err
	}
	return m.importParts(ctx, c, commit, 0)
}

func (m *Mirror) importCommit(ctx context.Context, c *Checkout, commit string) error {
	ours, err := readShallow(m.repo.gitDir)
	if err != nil {
		return err
	}
	theirs, err := readShallow(c.commonDir)
	if err != nil {
		return err
	}
	shared, err := m.sharedWith(ctx, c)
	if err != nil {
		return err
	}
	wanted := []string{commit}
	if deepened := slices.ContainsFunc(ours, func(id string) bool { return !slices.Contains(theirs, id) }); deepened {
		wanted, shared = append(wanted, shared...), nil
	} else if slices.Contains(shared, commit) {
		return nil
	}
	if _, err := copyObjects(ctx, c.repo, m.repo, wanted, shared); err != nil {
		return err
	}
	if err := m.markShallow(ctx, slices.Concat(ours, theirs)); err != nil {
		return err
	}
	if err := m.completeTree(ctx, c, commit); err != nil {
		return err
	}
	return m.keep(ctx, importedRefs, commit)
}

// completeTree makes sure of a commit's own files, which a partial clone may
// have lacked when the commit first came over as history.
func (m *Mirror) completeTree(ctx context.Context, c *Checkout, commit string) error {
	tree := commit + "^{tree}"
	if _, err := m.repo.run(ctx, "rev-list", "--quiet", "--objects", tree); err == nil {
		return nil
	}
	_, err := copyObjects(ctx, c.repo, m.repo, []string{tree}, nil)
	if err == nil {
		_, err = m.repo.run(ctx, "rev-list", "--quiet", "--objects", tree)
	}
	if err != nil {
		return fmt.Errorf("some of its files are missing; in a partial clone, check it out once or run git fetch --refetch --no-filter: %w", err)
	}
	return nil
}

// sharedWith lists the imported commits that the checkout still has.
func (m *Mirror) sharedWith(ctx context.Context, c *Checkout) ([]string, error) {
	ids, err := m.repo.run(ctx, "for-each-ref", "--format=%(objectname)", importedRefs)
	if err != nil || ids == "" {
		return nil, err
	}
	out, err := c.repo.feed(ctx, ids+"\n", "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin")
	return strings.Fields(out), err
}

// copyObjects sends a pack from one repository to another and returns its name.
// Unlike a fetch, this writes no ref and consults no remote, hook or owner.
func copyObjects(ctx context.Context, from, to repo, wanted, shared []string) (string, error) {
	revs := terminated(slices.Concat(wanted, []string{"--not"}, shared), "\n")
	var out strings.Builder
	err := from.stream(ctx, revs, func(pack io.Reader) error {
		source := &watchedReader{Reader: pack}
		err := to.exec(ctx, source, &out, "index-pack", "--stdin")
		return errors.Join(source.err, err)
	}, "pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset", "--missing=allow-any")
	return strings.TrimSpace(strings.TrimPrefix(out.String(), "pack")), err
}

// A watchedReader remembers the sender's failure, which the receiver sees only as an early end.
type watchedReader struct {
	io.Reader
	err error
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

// readShallow lists the commits at which a repository's history is cut off.
func readShallow(gitDir string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(gitDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return strings.Fields(string(text)), err
}

// markShallow cuts the mirror's history at those candidates that lack a parent.
func (m *Mirror) markShallow(ctx context.Context, candidates []string) error {
	uncut := m.repo.withEnv("GIT_SHALLOW_FILE=" + os.DevNull)
	var cut []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		parents, err := uncut.run(ctx, "rev-parse", id+"^@")
		if exited(err, 128) { // the mirror does not hold this commit
			continue
		} else if err != nil {
			return err
		}
		found, err := m.repo.feed(ctx, terminated(strings.Fields(parents), "\n"), "cat-file", "--batch-check")
		if err != nil {
			return err
		}
		if strings.Contains(found, "missing") {
			cut = append(cut, id)
		}
	}
	if len(cut) == 0 {
		return os.RemoveAll(m.path("shallow"))
	}
	return replaceFile(m.path("shallow"), terminated(cut, "\n"))
}
