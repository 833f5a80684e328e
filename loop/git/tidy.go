package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A stamp is what the kernel knows of a file. No unprivileged write can leave it
// the same, because nobody can set the time of a change. Git's own record of
// that time is in whole seconds, which is too coarse to rely on.
type stamp struct {
	mode    fs.FileMode
	size    int64
	inode   uint64
	changed int64 // nanoseconds
}

// stamps maps each path below a directory to its stamp.
type stamps map[string]stamp

// intact reports whether path is still what it was. A directory need only be one.
func (now stamps) intact(path string, was stamp) bool {
	is, ok := now[path]
	return ok && (is == was || is.mode.IsDir() && was.mode.IsDir())
}

func isDotGit(name string) bool { return strings.EqualFold(name, ".git") }

// A visitor sees one entry of dir, whose whole path is path. It reports whether it changed the entry.
type visitor func(dir *os.Root, path string, info fs.FileInfo) (changed bool, err error)

// An inspection is the part of a worktree that may differ from its ledger, tidied.
type inspection struct {
	now     stamps   // what is there
	doubted []string // what the ledger has there
}

// inspect tidies what is unsettled. It enters only the directories in only, unless that is nil.
func (w *Worktree) inspect(ctx context.Context, only map[string]bool, visit visitor) (inspection, error) {
	in := inspection{now: stamps{}}
	if err := os.Chmod(w.Dir, 0o755); err != nil {
		return in, err
	}
	unsettled, err := (&scanner{w: w, ctx: ctx, only: only}).run()
	if err != nil {
		return in, err
	}
	root, err := os.OpenRoot(w.Dir)
	if err != nil {
		return in, err
	}
	defer root.Close()
	for _, path := range unsettled {
		if path == "." {
			return in, fmt.Errorf("%s cannot be listed", w.Dir)
		}
		in.doubted = w.tracked.under(in.doubted, path)
		dir, err := root.OpenRoot(filepath.Dir(path))
		if err != nil {
			return in, err
		}
		if _, err = dir.Lstat(filepath.Base(path)); err == nil {
			err = tidier{ctx, visit, in.now}.entry(dir, path, filepath.Base(path))
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		dir.Close()
		if err != nil {
			return in, err
		}
	}
	return in, nil
}

// tidy makes a directory safe for git to look at. It
// removes every .git entry and special file, and makes the rest readable. It
// follows no link. Nothing else may write to the directory meanwhile.
func tidy(ctx context.Context, dir string) error {
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return tidier{ctx: ctx, found: stamps{}}.walk(root, "")
}

// A tidier stamps what it leaves.
type tidier struct {
	ctx   context.Context
	visit visitor // may be nil
	found stamps
}

func (t tidier) walk(dir *os.Root, prefix string) error {
	if err := t.ctx.Err(); err != nil {
		return err
	}
	file, err := dir.Open(".")
	if err != nil {
		return err
	}
	names, err := file.Readdirnames(0)
	file.Close()
	for i := 0; err == nil && i < len(names); i++ {
		err = t.entry(dir, prefix+names[i], names[i])
	}
	return err
}

func (t tidier) entry(dir *os.Root, path, name string) error {
	info, err := dir.Lstat(name)
	if err != nil {
		return err
	}
	if kind := info.Mode().Type(); isDotGit(name) || kind != 0 && kind != fs.ModeDir && kind != fs.ModeSymlink {
		return t.discard(dir, info)
	}
	changed, err := repair(dir, info)
	if err == nil && t.visit != nil {
		var visited bool
		visited, err = t.visit(dir, path, info)
		changed = changed || visited
	}
	if err != nil {
		return err
	}
	if changed {
		if info, err = dir.Lstat(name); err != nil {
			return err
		}
	}
	t.found[path] = stampOf(info)
	if !info.IsDir() {
		return nil
	}
	return t.descend(dir, name, path+"/")
}

func (t tidier) descend(dir *os.Root, name, prefix string) error {
	sub, err := dir.OpenRoot(name)
	if err != nil {
		return err
	}
	defer sub.Close()
	return t.walk(sub, prefix)
}

// discard removes an entry, whatever the permissions inside it.
func (t tidier) discard(dir *os.Root, info fs.FileInfo) error {
	if info.IsDir() {
		if _, err := repair(dir, info); err != nil {
			return err
		}
		if err := (tidier{ctx: t.ctx, found: stamps{}}).descend(dir, info.Name(), ""); err != nil {
			return err
		}
	}
	return dir.RemoveAll(info.Name())
}

// repair lets the owner read a file or use a directory. Root needs no leave to
// read a file, and must not change one that may be a hard link to anything.
func repair(dir *os.Root, info fs.FileInfo) (bool, error) {
	var need fs.FileMode
	switch {
	case info.IsDir():
		need = 0o700
	case info.Mode().IsRegular() && info.Mode()&0o400 == 0 && os.Geteuid() != 0:
		need = 0o400
	}
	if info.Mode()&need == need {
		return false, nil
	}
	return true, dir.Chmod(info.Name(), info.Mode().Perm()|need)
}
