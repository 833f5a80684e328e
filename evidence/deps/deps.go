// Package deps tells which dependencies a change adds, removes or moves, from manifests alone.
package deps

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence"
)

// A Change is one dependency that differs between two versions of a manifest.
type Change struct {
	evidence.Dependency
	File string
	Line int
	// Foreign is set when the change brings in code from a source that the base did not use.
	Foreign bool
}

type requirement struct {
	version string
	source  string // where the code comes from; empty for the repository itself
	direct  bool
	line    int
}

// Diff compares the manifests among changes.
func Diff(base, head fs.FS, changes []evidence.FileChange) []Change {
	var out []Change
	for _, c := range changes {
		if path.Base(c.Path) != "go.mod" || slices.Contains(strings.Split(c.Path, "/"), "testdata") {
			continue
		}
		before, after := goRequirements(base, c.BasePath()), goRequirements(head, c.Path)
		all := maps.Clone(before)
		maps.Copy(all, after)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if from, to := before[name], after[name]; from.version != to.version {
				out = append(out, Change{
					Dependency: evidence.Dependency{Ecosystem: "go", Name: name, From: from.version, To: to.version, Direct: all[name].direct},
					File:       c.Path, Line: to.line, Foreign: to.source != "" && to.source != from.source,
				})
			}
		}
	}
	return out
}

// goRequirements reads a go.mod. One that is missing or malformed requires
// nothing: the go command will say what is wrong with it.
func goRequirements(tree fs.FS, file string) map[string]requirement {
	found := map[string]requirement{}
	data, _ := fs.ReadFile(tree, file)
	mod, err := modfile.Parse(file, data, nil)
	if err != nil {
		if mod, err = modfile.ParseLax(file, data, nil); err != nil {
			return found
		}
	}
	for _, r := range mod.Require {
		found[r.Mod.Path] = requirement{r.Mod.Version, r.Mod.Path, !r.Indirect, r.Syntax.Start.Line}
	}
	for _, r := range mod.Replace {
		req := found[r.Old.Path]
		if r.Old.Version != "" && r.Old.Version != req.version {
			continue
		}
		req.version, req.source, req.line = r.New.Version, r.New.Path, r.Syntax.Start.Line
		if r.New.Path != r.Old.Path {
			req.version = strings.TrimSpace(r.New.Path + " " + r.New.Version)
		}
		if modfile.IsDirectoryPath(r.New.Path) {
			req.source = ""
		}
		found[r.Old.Path] = req
	}
	return found
}
