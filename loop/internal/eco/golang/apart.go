package golang

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

// apart lists the packages that failed as a whole, and that neither hold nor import a changed file.
func apart(inv *check.Invocation, mods []module, tests *report.Report) (suites []string) {
	for _, id := range tests.With(evidence.Failed) {
		dir := packageDir(mods, id.Suite)
		if id.Name == "" && dir != "" && !reachesChange(inv, mods, dir, map[string]bool{}) {
			suites = append(suites, id.Suite)
		}
	}
	return suites
}

func reachesChange(inv *check.Invocation, mods []module, dir string, seen map[string]bool) bool {
	if seen[dir] {
		return false
	}
	seen[dir] = true
	touches := func(file string) bool {
		if path.Ext(file) == ".go" {
			return path.Dir(file) == dir
		}
		manifest := strings.HasPrefix(path.Base(file), "go.")
		return manifest || dir == "." || strings.HasPrefix(file, dir+"/") // it may be embedded, or read by a test
	}
	if slices.ContainsFunc(inv.Select.Changed, touches) {
		return true
	}
	entries, _ := fs.ReadDir(inv.Tree, dir) // a missing package imports nothing
	for _, entry := range entries {
		if path.Ext(entry.Name()) != ".go" {
			continue
		}
		src, _ := fs.ReadFile(inv.Tree, path.Join(dir, entry.Name()))
		file, err := parser.ParseFile(token.NewFileSet(), "", src, parser.ImportsOnly)
		if err != nil {
			return true
		}
		for _, spec := range file.Imports {
			imported := packageDir(mods, strings.Trim(spec.Path.Value, "\"`"))
			if imported != "" && reachesChange(inv, mods, imported, seen) {
				return true
			}
		}
	}
	return false
}
