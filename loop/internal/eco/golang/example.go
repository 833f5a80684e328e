package golang

// This file handles a bump in a module of examples. Nobody ships its code, so it passes if it still builds and its tests hold.

import (
	"context"
	"fmt"
	"path"
	"slices"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// isExample reports whether a manifest is that of examples, beside another module.
func isExample(tree *git.Tree, file string) bool {
	hasProduct := slices.ContainsFunc(modules(tree), func(m module) bool { return !bump.InExample(m.dir) })
	return path.Base(file) == "go.mod" && bump.InExample(file) && hasProduct
}

// fetchExample downloads, for the tree that is loaded, what an example needs in a folder that Install passes over.
func (g *Go) fetchExample(ctx context.Context, m *manifest) error {
	dir := path.Dir(m.file)
	if !m.example || !ignored(dir) {
		return nil
	}
	c := workspace.Command{Stage: workspace.Fetch, Shell: "go mod download", Dir: dir, Env: []string{"GOWORK=off"}}
	return check.Must(ctx, g.ws, c, check.Fault{
		What: fmt.Sprintf("`go mod download` failed for `%s`.", m.file),
		Next: "Check that file, and that the host's `GOPROXY` serves its modules.",
	})
}

func (m *manifest) exampleMembers() (all []check.Inspected) {
	dir := path.Dir(m.file)
	for _, c := range m.changes {
		all = append(all, check.Inspected{
			Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Tool: true},
			Serves: func(c config.Check) bool { return path.Clean(c.Dir) == dir && check.Calls(m.base, c, "go") },
			// It compiles every package, and fails if there is none.
			Checks: []config.Check{check.Guess("test", "GOWORK=off go test ./...", dir)},
		})
	}
	return all
}
