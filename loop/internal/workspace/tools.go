package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"autonom/loop/internal/toolchain"
)

// tools are the host's programs that every command of a run can use.
type tools struct {
	mu    sync.Mutex // a command may bring more while another runs
	names []string
	set   *toolchain.Set // nil until asked for, and after a change
}

// Use makes programs on the host's PATH usable in every later command, and
// reports whether all were found. Since a repository may choose the names, a
// name with a slash is ignored: it could be any file on the host.
func (w *Workspace) Use(ctx context.Context, programs ...string) bool {
	w.tools.add(slices.DeleteFunc(slices.Clone(programs), func(name string) bool { return strings.Contains(name, "/") }))
	missing := w.tools.with(ctx, w.Paths, nil).Missing
	return !slices.ContainsFunc(programs, func(name string) bool { return slices.Contains(missing, name) })
}

// UseFiles is Use for programs given by absolute path, which must not be a repository's choice.
func (w *Workspace) UseFiles(files ...string) { w.tools.add(files) }

func (t *tools) add(names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		if !slices.Contains(t.names, name) {
			t.names, t.set = append(t.names, name), nil
		}
	}
}

func (t *tools) with(ctx context.Context, paths, more []string) toolchain.Set {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(more) > 0 {
		return toolchain.Find(ctx, slices.Concat(t.names, more), paths)
	}
	if t.set == nil {
		t.set = new(toolchain.Find(ctx, t.names, paths))
	}
	return *t.set
}

// DependOn makes Fingerprint cover one more fact.
func (w *Workspace) DependOn(fact string) {
	if !slices.Contains(w.facts, fact) {
		w.facts = append(w.facts, fact)
	}
}

// Isolated reports whether commands have a file system and a network of their own.
func (w *Workspace) Isolated() bool { return w.Seen(Root) == Root }

// Fingerprint changes whenever a program or a setting of the workspace does.
func (w *Workspace) Fingerprint() string {
	parts := slices.Concat(w.env, w.facts, w.Paths, w.layers, []string{w.Seen(Root)})
	for _, name := range w.tools.names {
		file, _ := exec.LookPath(name)
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return Key(parts...)
}
