package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A Worktree is a directory of files for untrusted code to work in. That code
// must be dead whenever a method runs. A Worktree serves one goroutine at a time.
type Worktree struct {
	// Dir holds the files. It stays the same directory until Remove.
	Dir string
	// ObjectsPath is where the code in Dir finds the mirror's ObjectsDir.
	// Set it before Checkout.
	ObjectsPath string

	mirror   *Mirror
	repo     repo
	home     string // holds Dir and the index
	uid, gid int

	// head is the commit of the last Checkout, and replaced are its entries for which the worktree has the content.
	head     string
	replaced []*entry
	tags     []string

	commit  string // head, or its tree with that content; empty unless the Checkout succeeded
	ignored Extras // see Overlook
	tracked ledger // as that commit's files and directories were handed over
}

// NewWorktree makes an empty worktree inside dir, and discards what an earlier
// one left there. Its files belong to uid and gid; -1 leaves either as it is.
func (m *Mirror) NewWorktree(ctx context.Context, dir string, uid, gid int) (*Worktree, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	w := &Worktree{Dir: filepath.Join(dir, "files"), ObjectsPath: m.ObjectsDir(), mirror: m, home: dir, uid: uid, gid: gid}
	// Stamps notice changes, so git need not mind a new owner or time of change.
	w.repo = m.repo.withIndex(w.index()).with(setting{"core.checkStat", "minimal"}, setting{"core.trustCtime", "false"},
		setting{"core.fileMode", "true"}, setting{"core.symlinks", "true"})
	// In a git directory of its own, the tree's attributes count. No filter is configured there, so none runs.
	w.repo = w.repo.withEnv("GIT_OBJECT_DIRECTORY=" + m.ObjectsDir())
	w.repo.gitDir, w.repo.workTree = filepath.Join(dir, "git"), w.Dir
	if err = w.empty(ctx); err == nil {
		err = errors.Join(os.MkdirAll(w.Dir, 0o755), os.MkdirAll(filepath.Join(w.repo.gitDir, "refs"), 0o700))
	}
	if err == nil {
		err = os.WriteFile(filepath.Join(w.repo.gitDir, "HEAD"), []byte("ref: refs/heads/none\n"), 0o600)
	}
	if err == nil {
		w.tags, err = m.tags(ctx)
	}
	if err == nil {
		err = errors.Join(os.Chmod(dir, 0o755), os.Chmod(w.Dir, 0o755), os.Lchown(w.Dir, uid, gid))
	}
	if err != nil {
		return nil, fmt.Errorf("making a worktree in %s: %w", dir, err)
	}
	return w, nil
}

func (w *Worktree) index() string { return filepath.Join(w.home, "index") }

// Checkout makes Dir hold exactly the files of commit, as its attributes have git write them, and a
// disposable .git with the mirror's tags. Files that are right already are not written again.
func (w *Worktree) Checkout(ctx context.Context, commit string) error {
	id, err := w.mirror.peel(ctx, commit, "commit")
	if err == nil {
		w.head = id
		id, w.replaced, err = w.mirror.expand(ctx, id)
	}
	if err == nil {
		err = w.checkout(ctx, id)
	}
	if err != nil {
		return fmt.Errorf("checking out %s: %w", commit, err)
	}
	return nil
}

func (w *Worktree) checkout(ctx context.Context, commit string) error {
	w.ignored = nil
	in, err := w.inspect(ctx, nil, nil)
	if err != nil {
		return err
	}
	return w.reset(ctx, commit, in, w.foreign(in), func(string) bool { return true })
}

// Restore puts the tracked files back as they were at the last Checkout, and
// keeps untracked ones. It returns, sorted, those whose content or mode had changed.
func (w *Worktree) Restore(ctx context.Context) (changed []string, err error) {
	_, changed, err = w.Mark(ctx)
	return changed, err
}

// Extras are the untracked files and directories that a worktree had at one time.
type Extras stamps

// Mark is Restore, and also notes the untracked files that stay.
func (w *Worktree) Mark(ctx context.Context) (extras Extras, changed []string, err error) {
	state, err := w.survey(ctx)
	if err != nil {
		return nil, nil, fmt.Errorf("restoring the worktree: %w", err)
	}
	extras = Extras{}
	for path, is := range state.now {
		if !w.isTracked(path) {
			extras[path] = is
		}
	}
	if err := w.reset(ctx, w.commit, state.inspection, w.touched(state.inspection), w.isTracked); err != nil {
		return nil, nil, fmt.Errorf("restoring the worktree: %w", err)
	}
	return extras, state.changed, nil
}

// Overlook keeps the extras out of snapshots for as long as they are untouched, until the next Checkout.
func (w *Worktree) Overlook(extras Extras) { w.ignored = extras }

// Rewind makes Dir hold the files of the last Checkout and the extras, and nothing else.
// If one of the extras has changed it reports false, and only a Checkout will do.
func (w *Worktree) Rewind(ctx context.Context, extras Extras) (bool, error) {
	if w.commit == "" {
		return false, nil
	}
	in, err := w.inspect(ctx, nil, nil)
	if err != nil {
		return false, err
	}
	for path, was := range extras {
		if !in.now.intact(path, was) {
			return false, nil
		}
	}
	remove := slices.DeleteFunc(w.foreign(in), func(path string) bool {
		_, extra := extras[path]
		return extra
	})
	return true, w.reset(ctx, w.commit, in, remove, w.isTracked)
}

func (w *Worktree) isTracked(path string) bool {
	_, ok := w.tracked.get(path)
	return ok
}

// foreign lists the paths that are not as the last Checkout left them.
func (w *Worktree) foreign(in inspection) (paths []string) {
	for path := range in.now {
		if was, _ := w.tracked.get(path); !in.now.intact(path, was) {
			paths = append(paths, path)
		}
	}
	return paths
}

// touched lists the tracked files and directories whose stamps differ.
func (w *Worktree) touched(in inspection) []string {
	return slices.DeleteFunc(slices.Clone(in.doubted), func(path string) bool {
		was, _ := w.tracked.get(path)
		return in.now.intact(path, was)
	})
}

// reset removes the given paths, has git write whatever commit then lacks, and
// hands the tracked paths over. After a failure, the next Checkout trusts nothing.
func (w *Worktree) reset(ctx context.Context, commit string, before inspection, remove []string, isTracked func(string) bool) (err error) {
	defer func() {
		w.commit = commit
		if err != nil {
			w.commit, w.tracked = "", nil
		}
	}()
	if err := w.removePaths(remove); err != nil {
		return err
	}
	var dirs map[string]bool // those with news in them; nil for all
	if w.commit != "" {
		if written, err := w.advance(ctx, commit, w.touched(before)); err == nil {
			dirs = parents(append(written, before.doubted...))
		}
	}
	if dirs == nil {
		if err := w.write(ctx, "", "read-tree", "--reset", "-u", "--no-recurse-submodules", commit); err != nil {
			return err
		}
	}
	after, err := w.inspect(ctx, dirs, func(dir *os.Root, path string, info fs.FileInfo) (bool, error) {
		if !isTracked(path) {
			return false, nil
		}
		return w.adopt(dir, info)
	})
	if err != nil {
		return err
	}
	for path := range after.now {
		if isTracked(path) {
			continue
		}
		delete(after.now, path)
		// A directory's stamp vouches for its names, so one with untracked entries gets none.
		if dir, ok := after.now[filepath.Dir(path)]; ok {
			after.now[filepath.Dir(path)] = stamp{mode: dir.mode}
		}
	}
	if w.tracked == nil {
		w.tracked = ledger{}
	}
	for _, path := range after.doubted {
		w.tracked.forget(path)
	}
	for path, s := range after.now {
		w.tracked.set(path, s)
	}
	if err := w.writeDotGit(ctx); err != nil {
		return err
	}
	return w.outwait(ctx, after.now)
}

// advance goes from the last Checkout, less the paths that are gone, to commit.
// Git looks at no other files than those that it writes or removes, which are returned.
func (w *Worktree) advance(ctx context.Context, commit string, gone []string) (written []string, err error) {
	if commit != w.commit {
		out, err := w.repo.run(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", w.commit, commit, "--")
		if err == nil {
			err = w.write(ctx, "", "read-tree", "-m", "-u", "--no-recurse-submodules", w.commit, commit)
		}
		if err != nil {
			return nil, err
		}
		written = splitNUL(out)
		if slices.ContainsFunc(written, func(path string) bool { return filepath.Base(path) == ".gitattributes" }) {
			if out, err = w.repo.run(ctx, "ls-files", "-z"); err != nil {
				return nil, err
			}
			written, gone = nil, splitNUL(out) // any file may now be converted in another way
			if err := w.removePaths(gone); err != nil {
				return nil, err
			}
		}
		slices.Sort(written)
	}
	gone = slices.DeleteFunc(gone, func(path string) bool {
		_, done := slices.BinarySearch(written, path)
		return done || len(w.tracked[path]) > 0 // a directory comes back with its files
	})
	if len(gone) > 0 {
		err = w.write(ctx, terminated(gone, "\x00"), "checkout-index", "--force", "--index", "-z", "--stdin")
	}
	return append(written, gone...), err
}

// write runs a git command that writes files and the index.
func (w *Worktree) write(ctx context.Context, stdin string, args ...string) error {
	// Git reads again each file that is no older than the index. Stamps have settled that.
	if err := os.Chtimes(w.index(), time.Time{}, time.Now().Add(time.Minute)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	_, err := w.repo.feed(ctx, stdin, args...)
	return err
}

// parents gives the directories above paths.
func parents(paths []string) map[string]bool {
	dirs := map[string]bool{".": true}
	for _, path := range paths {
		for dir := filepath.Dir(path); !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir] = true
		}
	}
	return dirs
}

// removePaths removes those of the paths that exist and are reached by no link.
func (w *Worktree) removePaths(paths []string) error {
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// A parent sorts first, so a link in a directory's place is gone before the paths below it.
	removed := map[string]bool{}
	for _, path := range slices.Sorted(slices.Values(paths)) {
		removed[path] = true
		if removed[filepath.Dir(path)] {
			continue
		}
		if err := root.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}

// adopt gives an entry the worktree's owner, and a mode that no umask has touched.
func (w *Worktree) adopt(dir *os.Root, info fs.FileInfo) (changed bool, err error) {
	mode := fs.FileMode(0o644)
	if info.IsDir() || info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	if info.Mode().Type() != fs.ModeSymlink && info.Mode()&^fs.ModeType != mode {
		changed, err = true, dir.Chmod(info.Name(), mode)
	}
	stat := info.Sys().(*syscall.Stat_t)
	if err == nil && !w.owns(stat.Uid, stat.Gid) {
		changed, err = true, dir.Lchown(info.Name(), w.uid, w.gid)
	}
	return changed, err
}

func (w *Worktree) owns(uid, gid uint32) bool {
	return (w.uid < 0 || int(uid) == w.uid) && (w.gid < 0 || int(gid) == w.gid)
}

// outwait returns once the file system's clock, which moves in ticks, has left
// the tick of the newest stamp. From then on every write changes a stamp.
func (w *Worktree) outwait(ctx context.Context, tracked stamps) error {
	var newest int64
	for _, s := range tracked {
		newest = max(newest, s.changed)
	}
	for {
		if err := os.Chtimes(w.index(), time.Time{}, time.Now()); err != nil {
			return err
		}
		info, err := os.Stat(w.index())
		if err != nil {
			return err
		}
		// A clock that was set far back is in another tick too.
		if ahead := time.Duration(stampOf(info).changed - newest); ahead > 0 || ahead < -time.Second {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		time.Sleep(time.Millisecond)
	}
}

// Remove deletes the worktree, and the directory given to NewWorktree if that is then empty.
func (w *Worktree) Remove() error {
	w.commit, w.tracked = "", nil
	if err := w.empty(context.Background()); err != nil {
		return fmt.Errorf("removing the worktree in %s: %w", w.home, err)
	}
	_ = os.Remove(w.home) // the caller may keep files of its own there
	return nil
}

func (w *Worktree) empty(ctx context.Context) error {
	if os.RemoveAll(w.Dir) != nil {
		if err := tidy(ctx, w.Dir); err != nil {
			return err
		}
	}
	var errs []error
	for _, name := range []string{w.Dir, w.repo.gitDir, w.index(), w.index() + ".lock", w.scratchIndex(), w.scratchIndex() + ".lock"} {
		errs = append(errs, os.RemoveAll(name))
	}
	return errors.Join(errs...)
}
