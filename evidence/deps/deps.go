// Package deps tells which dependencies a change adds, removes or moves, from manifests alone.
package deps

import (
	"io/fs"
	"maps"
	"slices"
	"sync"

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

// Diff compares the manifests among changes. It passes over one that is
// malformed on the head: the package manager will say what is wrong with it.
func Diff(base, head fs.FS, changes []evidence.FileChange) []Change {
	known := sync.OnceValue(func() map[string]bool { return sources(base) })
	var out []Change
	for _, c := range changes {
		before, _ := goRequirements(base, c.BasePath())
		after, err := goRequirements(head, c.Path)
		if err != nil {
			continue
		}
		file := c.Path
		if !isGoManifest(file) {
			file = c.BasePath()
		}
		all := map[string]requirement{}
		maps.Copy(all, before)
		maps.Copy(all, after)
		for _, name := range slices.Sorted(maps.Keys(all)) {
			if from, to := before[name], after[name]; from.version != to.version {
				out = append(out, Change{
					Dependency: evidence.Dependency{Ecosystem: "go", Name: name, From: from.version, To: to.version, Direct: all[name].direct},
					File:       file, Line: to.line, Foreign: to.source != "" && to.source != from.source && !known()[to.source],
				})
			}
		}
	}
	return out
}

// sources is where the manifests of a tree take code from.
func sources(tree fs.FS) map[string]bool {
	found := map[string]bool{}
	// What cannot be read makes no source known.
	_ = fs.WalkDir(tree, ".", func(file string, _ fs.DirEntry, _ error) error {
		requirements, _ := goRequirements(tree, file)
		for _, r := range requirements {
			found[r.source] = true
		}
		return nil
	})
	return found
}
