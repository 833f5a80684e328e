package deps

import (
	"bytes"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
)

// Predecessor finds the removed Go module of which the added one is another major version.
func Predecessor(added Change, all []Change) (Change, bool) {
	for _, c := range all {
		if added.From == "" && c.To == "" && c.Ecosystem == "go" && c.File == added.File && sameProject(c.Name, added.Name) {
			return c, true
		}
	}
	return Change{}, false
}

func sameProject(a, b string) bool {
	first, _, _ := module.SplitPathVersion(a)
	second, _, _ := module.SplitPathVersion(b)
	return a != b && first == second
}

// successors maps the path of each Go module that gives way to another major version to the new one.
func successors(changes []Change) map[string]string {
	next := map[string]string{}
	for _, c := range changes {
		if old, ok := Predecessor(c, changes); ok {
			next[old.Name] = c.Name
		}
	}
	return next
}

// importsFollow reports whether a Go file only takes the new paths of modules.
func importsFollow(base, head fs.FS, file string, next map[string]string) bool {
	if path.Ext(file) != ".go" || len(next) == 0 {
		return false
	}
	before, after, ok := both(base, head, file, splitImports)
	if !ok {
		return false
	}
	for i, imported := range before.imports {
		for old, now := range next {
			if rest, ok := strings.CutPrefix(imported+"/", old+"/"); ok {
				before.imports[i] = path.Join(now, rest)
			}
		}
	}
	slices.Sort(before.imports)
	slices.Sort(after.imports)
	return slices.Equal(before.imports, after.imports) && bytes.Equal(before.rest, after.rest)
}

// A goFile is the imports of a file, each with its name last, and all its other text.
type goFile struct {
	imports []string
	rest    []byte
}

func splitImports(name string, src []byte) (f goFile, err error) {
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, name, src, parser.ImportsOnly)
	if err != nil {
		return f, err
	}
	done := 0
	for _, spec := range syntax.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value) // the parser has accepted it
		if spec.Name != nil {
			imported += "/as " + spec.Name.Name
		}
		f.imports = append(f.imports, imported)
		f.rest = append(f.rest, bytes.TrimSpace(src[done:positions.PositionFor(spec.Pos(), false).Offset])...)
		done = positions.PositionFor(spec.End(), false).Offset
	}
	f.rest = append(f.rest, src[done:]...)
	return f, nil
}
