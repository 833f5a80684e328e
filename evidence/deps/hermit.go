package deps

// This file reads the links by which Hermit pins a tool: bin/go leads to bin/.go-1.22.2.pkg, and that to bin/hermit.

import (
	"io/fs"
	"path"
	"slices"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

var hermitPackage = lazy.Compile(`^\.([a-z][\w-]*?)-(\d[\w.+-]*)\.pkg$`)

// hermitLink gives the tool and the version for which a file is one of Hermit's links, or nothing.
func hermitLink(tree fs.FS, file string) (tool, version string) {
	target, notLink := fs.ReadLink(tree, file)
	_, noHermit := fs.Stat(tree, path.Join(path.Dir(file), "hermit.hcl"))
	if target == "hermit" {
		target = path.Base(file)
	}
	m := hermitPackage.FindStringSubmatch(target)
	if notLink != nil || noHermit != nil || m == nil {
		return "", ""
	}
	return m[1], m[2]
}

// hermitMoves lists the tools whose programs lead to another version.
func hermitMoves(base, head fs.FS, files []evidence.FileChange) (moved []Change) {
	for _, c := range files {
		if regular(c.NewMode) {
			continue
		}
		was, from := hermitLink(base, c.Path)
		tool, to := hermitLink(head, c.Path)
		d := evidence.Dependency{Ecosystem: evidence.Tools, Name: tool, From: from, To: to, Direct: true}
		listed := slices.ContainsFunc(moved, func(other Change) bool { return other.Dependency == d })
		if tool != "" && tool == was && !listed {
			moved = append(moved, Change{Dependency: d, File: c.Path})
		}
	}
	return moved
}

// hermitFollows reports whether a file is, on each side that has it, a link of a tool that moves.
func hermitFollows(base, head fs.FS, c evidence.FileChange, changes []Change) bool {
	moves := func(tree fs.FS, file string) bool {
		tool, _ := hermitLink(tree, file)
		return slices.ContainsFunc(changes, func(c Change) bool { return c.Ecosystem == evidence.Tools && c.Name == tool })
	}
	return (c.OldMode == "" || moves(base, c.BasePath())) && (c.NewMode == "" || moves(head, c.Path))
}
