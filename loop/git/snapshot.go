package git

import (
	"context"
	"crypto/sha1"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// The limits on what one Snapshot takes in. Untouched and ignored files do not count.
const (
	// MaxNewFileSize bounds one new or changed file.
	MaxNewFileSize = 50 << 20
	// MaxNewTotalSize bounds all of them together.
	MaxNewTotalSize = 200 << 20
	// blockSize is the least that a file counts for, which bounds their number at 51,200.
	blockSize = 4 << 10
)

// A survey is how a worktree differs from its last Checkout.
type survey struct {
	inspection
	changed []string // tracked files and submodules that do differ, sorted
	// entries has a line of "update-index --index-info" for each. It removes one that is gone, and
	// else keeps its old content, by which git decides how to convert its line endings.
	entries []string
}

func (w *Worktree) survey(ctx context.Context) (s survey, err error) {
	if w.commit == "" {
		return s, errors.New("nothing is checked out: call Checkout first")
	}
	if s.inspection, err = w.inspect(ctx, nil, nil); err != nil {
		return s, err
	}
	touched := w.touched(s.inspection)
	if len(touched) == 0 {
		return s, nil
	}
	tree, err := w.mirror.Tree(ctx, w.commit)
	if err != nil {
		return s, err
	}
	defer tree.Close()
	listed, err := tree.list()
	if err != nil {
		return s, err
	}
	for _, path := range touched {
		if e := listed.find(path); e != nil && e.mode != modeDir && !w.holds(s.now, path, e.id) {
			mode := e.mode
			if is, there := s.now[path]; !there || is.mode.IsDir() {
				mode = "0"
			}
			s.changed, s.entries = append(s.changed, path), append(s.entries, mode+" "+e.id+"\t"+path)
		}
	}
	slices.Sort(s.changed)
	return s, nil
}

// holds reports whether a file that was touched still has its mode and the blob id.
func (w *Worktree) holds(now stamps, path, id string) bool {
	const tracked = fs.ModeType | 0o100
	is, ok := now[path]
	if was, _ := w.tracked.get(path); !ok || is.size != was.size || is.mode&tracked != was.mode&tracked {
		return false
	}
	hash := sha1.New()
	fmt.Fprintf(hash, "blob %d\x00", is.size)
	// The walk that stamped the path followed no link on the way to it.
	name := filepath.Join(w.Dir, path)
	if is.mode.Type() == fs.ModeSymlink {
		target, _ := os.Readlink(name)
		hash.Write([]byte(target))
	} else if file, err := os.Open(name); err == nil {
		defer file.Close()
		_, _ = io.Copy(hash, file) // a short read gives another hash
	}
	return hex.EncodeToString(hash.Sum(nil)) == id
}

// Snapshot stores the files in Dir as a tree, less the untracked ones that a
// .gitignore names. A submodule stays as it was unless its directory is gone.
// Past MaxNewFileSize or MaxNewTotalSize, it gives a *TooLargeError.
func (w *Worktree) Snapshot(ctx context.Context) (tree string, err error) {
	return w.SnapshotWith(ctx, nil)
}

// NewFiles are the untracked files of a worktree, sorted.
type NewFiles struct {
	Before, After  fs.FS // the last Checkout, and the files as they are; neither leads outside
	Added, Ignored []string
	Removed        []string // tracked files that are gone
}

// SnapshotWith is Snapshot, but of the added files it takes only those that pick returns. The limits count no others.
func (w *Worktree) SnapshotWith(ctx context.Context, pick func(NewFiles) []string) (tree string, err error) {
	state, err := w.survey(ctx)
	if err == nil {
		tree, err = w.store(ctx, state, pick)
		err = errors.Join(err, w.writeDotGit(ctx))
	}
	if err == nil {
		tree, err = w.mirror.collapse(ctx, tree, w.replaced)
	}
	if err != nil {
		return "", fmt.Errorf("taking a snapshot of the worktree: %w", err)
	}
	return tree, nil
}

func (w *Worktree) scratchIndex() string { return w.index() + ".snapshot" }

func (w *Worktree) store(ctx context.Context, s survey, pick func(NewFiles) []string) (string, error) {
	// The real index goes on describing the last Checkout.
	defer os.Remove(w.scratchIndex())
	if err := w.copyIndex(w.scratchIndex()); err != nil {
		return "", err
	}
	r := w.repo.withIndex(w.scratchIndex())
	if len(s.changed) > 0 {
		if _, err := r.feed(ctx, terminated(s.entries, "\x00"), "update-index", "-z", "--index-info"); err != nil {
			return "", err
		}
	}
	files, err := w.newContent(ctx, r, s, pick)
	if err != nil {
		return "", err
	}
	if len(files) > 0 {
		if _, err := r.feed(ctx, terminated(files, "\x00"), "update-index", "--add", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return r.run(ctx, "write-tree")
}

// maxNamed is how many untracked files git is asked about by name. With more it searches the whole worktree.
const maxNamed = 100

// untracked lists the new files, sorted, by whether a .gitignore names them.
func (w *Worktree) untracked(ctx context.Context, r repo, s survey) (added, ignored []string, err error) {
	var all []string
	for path, is := range s.now {
		if was, extra := w.ignored[path]; extra && s.now.intact(path, was) {
			continue
		}
		if was, ok := w.tracked.get(path); (!ok || was.mode.IsDir()) && !is.mode.IsDir() {
			all = append(all, path)
		}
	}
	if len(all) == 0 {
		return nil, nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--exclude-standard", "--"}
	if len(all) <= maxNamed {
		args = append(args, all...)
	}
	out, err := r.run(ctx, args...)
	others := splitNUL(out)
	slices.Sort(others)
	slices.Sort(all)
	for _, path := range all {
		if _, listed := slices.BinarySearch(others, path); listed {
			added = append(added, path)
		} else {
			ignored = append(ignored, path)
		}
	}
	return added, ignored, err
}

// picked lists the new files to store.
func (w *Worktree) picked(ctx context.Context, r repo, s survey, pick func(NewFiles) []string) ([]string, error) {
	added, ignored, err := w.untracked(ctx, r, s)
	if err != nil || pick == nil || len(added)+len(ignored) == 0 {
		return added, err
	}
	before, err := w.mirror.Tree(ctx, w.commit)
	if err != nil {
		return nil, err
	}
	defer before.Close()
	after, err := os.OpenRoot(w.Dir)
	if err != nil {
		return nil, err
	}
	defer after.Close()
	removed := slices.DeleteFunc(slices.Clone(s.changed), func(path string) bool {
		_, there := s.now[path]
		return there
	})
	picked := pick(NewFiles{Before: before, After: after.FS(), Added: added, Ignored: ignored, Removed: removed})
	return picked, before.Err()
}

// newContent lists the changed and the new files, if they are within the limits.
func (w *Worktree) newContent(ctx context.Context, r repo, s survey, pick func(NewFiles) []string) ([]string, error) {
	rules := stamps{}
	for dir, names := range w.tracked {
		rules[filepath.Join(dir, ".gitignore")] = names[".gitignore"]
	}
	for _, path := range s.doubted {
		delete(rules, path)
	}
	maps.Copy(rules, s.now)
	for path, is := range rules {
		// Git would read this one into memory whole, even if it is ignored.
		if is.size > MaxNewFileSize && filepath.Base(path) == ".gitignore" {
			return nil, &TooLargeError{path, is.size, MaxNewFileSize}
		}
	}
	others, err := w.picked(ctx, r, s, pick)
	if err != nil {
		return nil, err
	}
	files := slices.DeleteFunc(append(others, s.changed...), func(path string) bool {
		is, ok := s.now[path]
		return !ok || is.mode.IsDir()
	})
	slices.Sort(files)
	files = slices.Compact(files)
	var total int64
	for _, path := range files {
		size := s.now[path].size
		if size > MaxNewFileSize {
			return nil, &TooLargeError{path, size, MaxNewFileSize}
		}
		total += max(size, blockSize)
	}
	if total > MaxNewTotalSize {
		return nil, &TooLargeError{Size: total, Limit: MaxNewTotalSize}
	}
	return files, nil
}
