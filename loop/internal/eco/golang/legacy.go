package golang

// This file lends a go.mod to a repository that is older than modules.

import (
	"context"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

const (
	// maxLegacyFiles is how many files are read for their imports.
	maxLegacyFiles = 2000
	// makeModule leaves the worktree as it was. Go 1.16 keeps the loop variables that such code expects.
	makeModule = `[ ! -f "$AUTONOM_GO_LENT/go.mod" ] || exit 0
go mod init "$AUTONOM_GO_MODULE" && go mod edit -go=1.16 && go mod tidy -e && touch go.sum &&
mkdir -p "$AUTONOM_GO_LENT" && mv go.sum go.mod "$AUTONOM_GO_LENT"`
	legacyGap = "There is no `go.mod`, so the checks ran with the latest version of each imported module."
)

// legacyModule stands for a tree that has Go tests and no go.mod.
func legacyModule(tree *git.Tree) []module {
	sources := slices.DeleteFunc(slices.Clone(tree.Paths()), func(file string) bool { return path.Ext(file) != ".go" || ignored(path.Dir(file)) })
	if !slices.ContainsFunc(sources, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
		return nil
	}
	imports, packages := map[string]bool{}, map[string]string{}
	for _, file := range sources[:min(len(sources), maxLegacyFiles)] {
		src, _ := fs.ReadFile(tree, file)
		parsed, err := parser.ParseFile(token.NewFileSet(), file, src, parser.ImportsOnly)
		if err != nil {
			continue // the go command reports it
		}
		if name := strings.TrimSuffix(parsed.Name.Name, "_test"); name != "main" {
			packages[path.Dir(file)] = name
		}
		for _, spec := range parsed.Imports {
			if name := strings.Trim(spec.Path.Value, "\"`"); strings.Contains(strings.Split(name, "/")[0], ".") {
				imports[name] = true
			}
		}
	}
	sorted := slices.Sorted(maps.Keys(imports))
	return []module{{dir: ".", path: ownPath(sorted, packages), lent: workspace.Key(sorted...)}}
}

// ownPath finds the path by which a repository imports its own packages, which are given by directory.
func ownPath(imports []string, packages map[string]string) string {
	best, votes := "repository.invalid/root", map[string]int{}
	for _, imported := range imports {
		for dir, name := range packages {
			root, ours := strings.CutSuffix(imported, "/"+dir)
			if dir == "." {
				ours = slices.Contains(strings.FieldsFunc(path.Base(imported), func(r rune) bool { return r == '-' || r == '.' }), name)
			}
			if ours && strings.Contains(root, "/") {
				votes[root]++
				if votes[root] > votes[best] {
					best = root
				}
			}
		}
	}
	return best
}

// lentEnv tells the fetch stage and the shim where a legacy module's files are.
func (g *Go) lentEnv(m module) []string {
	return []string{"AUTONOM_GO_MODULE=" + m.path, "AUTONOM_GO_ROOT=" + workspace.Root,
		"AUTONOM_GO_LENT=" + g.ws.Seen(workspace.Downloads+"/go-lent/"+workspace.Key(m.path, m.lent)), goFlags + " -mod=readonly"}
}

func (g *Go) lend(ctx context.Context, commit string, m module) error {
	if err := g.ws.Checkout(ctx, commit); err != nil {
		return err
	}
	return check.Must(ctx, g.ws, workspace.Command{Stage: workspace.Fetch, Shell: makeModule, Env: g.lentEnv(m)}, check.Fault{
		What: "There is no `go.mod`, and none could be made from the imports.", Next: "Add one with `go mod init`.",
	})
}
