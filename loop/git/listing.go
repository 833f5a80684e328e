package git

import (
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// maxRelisted is how many directories of a tree are listed one by one, in the hope that the rest is known.
const maxRelisted = 40

// maxListing bounds git's list of a tree, in bytes. A few small objects can stand for billions of files.
const maxListing = 64 << 20

// A listing is the entries of a tree. It never changes, so trees share the directories that they have in common.
type listing struct {
	root  *entry
	paths func() []string
	dirs  func() []*entry
}

func (l *listing) find(name string) *entry {
	e := l.root
	if name == "." {
		return e
	}
	for part := range strings.SplitSeq(name, "/") {
		e = e.byName[part]
		if e == nil {
			break
		}
	}
	return e
}

// matching lists the paths of the entries that match, sorted.
func (l *listing) matching(match func(*entry) bool) (paths []string) {
	var walk func(*entry)
	walk = func(dir *entry) {
		for _, e := range dir.children {
			if match(e) {
				paths = append(paths, e.path)
			}
			walk(e)
		}
	}
	walk(l.root)
	slices.Sort(paths)
	return paths
}

// load lists the tree, starting from the one that its mirror listed last.
func (t *Tree) load() (*listing, error) {
	var known *entry
	if last := t.mirror.listed.Load(); last != nil && last.root.id == t.ID {
		return last, nil
	} else if last != nil {
		known = last.root
	}
	l, budget := &listing{root: &entry{name: ".", path: ".", mode: modeDir, id: t.ID}}, maxRelisted
	if err := t.fill(l.root, known, &budget); err != nil {
		return nil, err
	}
	l.paths = sync.OnceValue(func() []string { return l.matching(func(e *entry) bool { return e.mode != modeDir }) })
	l.dirs = sync.OnceValue(func() []*entry {
		dirs := []*entry{l.root}
		for i := 0; i < len(dirs); i++ {
			for _, e := range dirs[i].children {
				if e.mode == modeDir {
					dirs = append(dirs, e)
				}
			}
		}
		return dirs
	})
	t.mirror.listed.Store(l)
	return l, nil
}

// fill gives dir all that is below it. known is what another tree has at the same path, or nil.
func (t *Tree) fill(dir, known *entry, budget *int) error {
	if known == nil {
		return t.readDir(dir, "-r", "-t")
	}
	if err := t.readDir(dir); err != nil {
		return err
	}
	var changed []*entry
	for _, e := range dir.children {
		if old := known.byName[e.name]; old != nil && old.id == e.id && old.mode == e.mode {
			e.children, e.byName = old.children, old.byName
		} else if e.mode == modeDir {
			changed = append(changed, e)
		}
	}
	*budget -= len(changed)
	if *budget < 0 && len(changed) > 0 {
		return t.readDir(dir, "-r", "-t")
	}
	for _, e := range changed {
		if err := t.fill(e, known.byName[e.name], budget); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) readDir(dir *entry, flags ...string) error {
	var out strings.Builder
	err := t.mirror.repo.stream(t.ctx, "", func(r io.Reader) error {
		n, err := io.Copy(&out, io.LimitReader(r, maxListing+1))
		if n > maxListing {
			return fmt.Errorf("its list of files is longer than %d MiB: keep generated files out of git", maxListing>>20)
		}
		return err
	}, slices.Concat([]string{"ls-tree", "-l", "-z"}, flags, []string{dir.id})...)
	if err != nil {
		return fmt.Errorf("listing tree %s: %w", t.ID, err)
	}
	dir.children, dir.byName = nil, map[string]*entry{}
	dirs := map[string]*entry{".": dir}
	for _, record := range splitNUL(out.String()) {
		meta, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(meta)
		parent, base := dirs[path.Dir(name)], path.Base(name)
		if len(fields) != 4 || parent == nil || parent.byName[base] != nil || name != path.Clean(name) || name == "." || name == ".." ||
			len(flags) == 0 && parent != dir {
			return fmt.Errorf("tree %s has a malformed entry %q: check the repository with git fsck", t.ID, name)
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // a directory has none
		e := &entry{name: base, path: name, mode: fields[0], id: fields[2], size: size}
		if dir.path != "." {
			e.path = dir.path + "/" + name
		}
		if e.mode == modeDir {
			e.byName, dirs[name] = map[string]*entry{}, e
		}
		parent.children, parent.byName[base] = append(parent.children, e), e
	}
	return nil
}
