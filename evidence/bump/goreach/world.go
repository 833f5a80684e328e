package goreach

import (
	"cmp"
	"context"
	"fmt"
	"go/token"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// A world is what the two sides of a comparison share.
type world struct {
	Bump
	ctx    context.Context
	fset   *token.FileSet
	report Report
	size   int
	huge   string                 // a package past MaxPackage
	shared map[string]*unit       // packages that the bump cannot affect, by directory
	parsed map[string]*sourceFile // the repository's files, so that a position means the same on both sides
	tools  []string               // commands that the repository's files import
}

func (w *world) findMoved() {
	w.report.Modules = map[string]*Result{}
	now := map[string]*Module{}
	for _, p := range w.New.Packages {
		if p.Module != nil {
			now[p.Module.Path] = p.Module
		}
	}
	for _, p := range w.Old.Packages {
		if p.Module == nil {
			continue
		}
		successor, named := w.Moved[p.Module.Path]
		switch m := now[cmp.Or(successor, p.Module.Path)]; {
		case m != nil && m.source() != p.Module.source():
			w.report.Modules[p.Module.Path] = &Result{From: p.Module.Version, To: m.Version}
		case m == nil && named:
			w.report.Modules[p.Module.Path] = &Result{From: p.Module.Version}
		}
	}
}

// owns reports whether p is the repository's own code.
func (w *world) owns(p *Package) bool {
	rest, inside := strings.CutPrefix(p.Dir+"/", w.Root+"/")
	return inside && p.Module != nil && w.report.Modules[p.Module.Path] == nil && !strings.HasSuffix("/"+rest, "/vendor/"+p.ImportPath+"/")
}

// stopped reports whether the analysis has to be given up, and notes why.
func (w *world) stopped() bool {
	switch {
	case w.huge != "":
		w.report.Why = fmt.Sprintf("the package %s has more than %d MiB of source", w.huge, MaxPackage>>20)
	case w.size > MaxSource:
		w.report.Why = fmt.Sprintf("the two builds have more than %d MiB of source", MaxSource>>20)
	case w.ctx.Err() != nil:
		w.report.Why = "the analysis ran out of time"
	default:
		return false
	}
	return true
}

// doubt notes that something in u may hide a use of the moved modules that u imports.
func (w *world) doubt(u *unit, why string) {
	for module := range u.moved {
		r := w.report.Modules[module]
		r.Why = cmp.Or(r.Why, why)
	}
}

var majorSuffix = lazy.Compile(`/v\d+$`)

func (w *world) findTools(s *side) {
	for _, tool := range slices.Concat(w.Tools, w.tools) {
		seen := map[string]bool{tool: true}
		for queue := []string{tool}; len(queue) > 0; queue = queue[1:] {
			p := s.listed[queue[0]]
			if p == nil || p.Module == nil {
				continue
			}
			if r := w.report.Modules[p.Module.Path]; r != nil && len(r.Symbols) == 0 && !slices.Contains(r.Programs, tool) {
				r.Tool = true
				r.Programs = append(r.Programs, tool, path.Base(majorSuffix.ReplaceAllString(tool, "")))
			}
			for _, imported := range p.Imports {
				if !seen[imported] {
					seen[imported] = true
					queue = append(queue, imported)
				}
			}
		}
	}
}
