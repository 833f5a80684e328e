package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"autonom/loop/internal/toolchain"
)

// tools are the host's programs that every command of a run can use.
type tools struct {
	names []string
	set   *toolchain.Set // nil until asked for, and after a change
}

// Use makes programs on the host's PATH usable in every later command, and
// reports whether all were found. Since a repository may choose the names, a
// name with a slash is ignored: it could be any file on the host.
func (w *Workspace) Use(ctx context.Context, programs ...string) bool {
	for _, name := range programs {
		if !strings.Contains(name, "/") && !slices.Contains(w.tools.names, name) {
			w.tools = tools{names: append(w.tools.names, name)}
		}
	}
	missing := w.tools.with(ctx, w.Paths, nil).Missing
	return !slices.ContainsFunc(programs, func(name string) bool { return slices.Contains(missing, name) })
}

func (t *tools) with(ctx context.Context, paths, more []string) toolchain.Set {
	if len(more) > 0 {
		return toolchain.Find(ctx, slices.Concat(t.names, more), paths)
	}
	if t.set == nil {
		t.set = new(toolchain.Find(ctx, t.names, paths))
	}
	return *t.set
}

// Fingerprint changes whenever a program or a setting of the workspace does.
func (w *Workspace) Fingerprint() string {
	parts := slices.Concat(w.env, w.Paths, w.layers, []string{w.Seen(Root)})
	for _, name := range w.tools.names {
		file, _ := exec.LookPath(name)
		if info, err := os.Stat(file); err == nil {
			parts = append(parts, fmt.Sprint(file, info.Size(), info.ModTime().UnixNano()))
		}
	}
	return Key(parts...)
}
