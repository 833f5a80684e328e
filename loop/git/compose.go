package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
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
	listed, err := base.list()
	if err != nil {
		return "", err
	}
	top := &draft{entry: listed.root}
	for _, edit := range edits {
		e, err := m.editEntry(ctx, listed, edit)
		if err != nil {
			return "", fmt.Errorf("editing %q: %w", edit.Path, err)
		}
		top.put(edit.Path, e)
	}
	return m.writeDraft(ctx, top)
}

// editEntry gives the file that an edit sets, or nil if it deletes.
func (m *Mirror) editEntry(ctx context.Context, base *listing, edit Edit) (*entry, error) {
	if slices.ContainsFunc(strings.Split(edit.Path, "/"), func(part string) bool {
		return part == "" || part == "." || part == ".." || isDotGit(part) || strings.Contains(part, "\x00")
	}) {
		return nil, fmt.Errorf("%w: give a path inside the repository, relative to its root", os.ErrInvalid)
	}
	if edit.From != nil {
		from, err := edit.From.list()
		if err != nil {
			return nil, err
		}
		if e := from.find(edit.Path); e != nil && e.mode != modeDir {
			return e, nil
		}
		return nil, nil
	}
	mode := modeFile
	if e := base.find(edit.Path); e != nil && e.mode == modeExecutable {
		mode = modeExecutable
	}
	id, err := m.repo.feed(ctx, string(edit.Content), "hash-object", "-w", "--no-filters", "--stdin")
	return &entry{mode: mode, id: id}, err
}

// A draft is an entry of a tree in the making. Only the directories that an edit enters are written anew.
type draft struct {
	*entry
	edited map[string]*draft // nil until an edit enters it
}

// put sets the file at a path below d, in place of whatever is in its way. A nil file deletes one.
func (d *draft) put(path string, file *entry) {
	if d.edited == nil {
		d.edited = map[string]*draft{}
		for _, e := range d.children {
			d.edited[e.name] = &draft{entry: e}
		}
	}
	name, rest, deeper := strings.Cut(path, "/")
	isDir := d.edited[name] != nil && d.edited[name].mode == modeDir
	switch {
	case !deeper && file != nil:
		d.edited[name] = &draft{entry: file}
	case !deeper && !isDir:
		delete(d.edited, name)
	case deeper && (isDir || file != nil):
		if !isDir {
			d.edited[name] = &draft{entry: &entry{mode: modeDir}}
		}
		d.edited[name].put(rest, file)
		if len(d.edited[name].edited) == 0 {
			delete(d.edited, name)
		}
	}
}

var objectTypes = map[string]string{modeDir: "tree", modeSubmodule: "commit"}

func (m *Mirror) writeDraft(ctx context.Context, d *draft) (string, error) {
	if d.edited == nil {
		return d.id, nil
	}
	var records []string
	for name, child := range d.edited {
		id, err := m.writeDraft(ctx, child)
		if err != nil {
			return "", err
		}
		records = append(records, child.mode+" "+cmp.Or(objectTypes[child.mode], "blob")+" "+id+"\t"+name)
	}
	return m.repo.feed(ctx, terminated(records, "\x00"), "mktree", "-z")
}
