package syntax

// This file puts the new declarations of a file beside its old ones.

import (
	"bytes"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// Graft gives the new version of a file with each old function, variable and constant as it was, so that only additions remain.
// It reports false if a version cannot be parsed, or if something else of the old one is gone or rewritten.
func Graft(file string, old, now []byte) ([]byte, bool) {
	before, parsedOld := Declarations(file, old)
	after, parsedNow := Declarations(file, now)
	if !parsedOld || !parsedNow {
		return nil, false
	}
	was := map[string][]Declaration{}
	for _, d := range before {
		was[d.Name] = append(was[d.Name], d)
	}
	oldLines, lines := slices.Collect(bytes.Lines(old)), slices.Collect(bytes.Lines(now))
	var pieces [][]byte
	done := 0 // lines
	for _, d := range after {
		olds := was[d.Name]
		if len(olds) == 0 {
			continue
		}
		was[d.Name] = olds[1:]
		// A type keeps its new members.
		if olds[0].Digest == d.Digest || d.Line <= done || slices.Contains([]string{Class, Type, Export}, d.Kind) {
			continue
		}
		if d.EndLine > len(lines) || olds[0].EndLine > len(oldLines) {
			return nil, false
		}
		text := bytes.Join(oldLines[olds[0].Line-1:olds[0].EndLine], nil)
		pieces = append(append(pieces, lines[done:d.Line-1]...), bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))
		done = d.EndLine
	}
	graft := bytes.Join(append(pieces, lines[done:]...), nil)
	if strings.HasSuffix(file, ".go") {
		graft = mendImports(graft, old, now)
	}
	return graft, holdsAllOf(file, graft, old)
}

// mendImports gives grafted Go the imports that its old code needs, and takes out those that only the replaced code used.
func mendImports(graft, old, now []byte) []byte {
	positions := token.NewFileSet()
	var trees []*ast.File
	for _, src := range [][]byte{graft, old, now} {
		tree, err := parser.ParseFile(positions, "", src, parser.ParseComments)
		if err != nil {
			return graft
		}
		trees = append(trees, tree)
	}
	tree, before, after := trees[0], trees[1], trees[2]
	for _, spec := range after.Imports {
		if name, path := imported(spec); astutil.UsesImport(after, path) && !astutil.UsesImport(tree, path) {
			astutil.DeleteNamedImport(positions, tree, name, path)
		}
	}
	for _, spec := range before.Imports {
		name, path := imported(spec)
		astutil.AddNamedImport(positions, tree, name, path)
	}
	var mended bytes.Buffer
	if format.Node(&mended, positions, tree) != nil {
		return graft
	}
	return mended.Bytes()
}

func imported(spec *ast.ImportSpec) (name, path string) {
	if spec.Name != nil {
		name = spec.Name.Name
	}
	path, _ = strconv.Unquote(spec.Path.Value) // The parser has accepted it.
	return name, path
}

// holdsAllOf reports whether source has every token of an older version, as often as that.
func holdsAllOf(file string, src, old []byte) bool {
	now, parsed := Parse(file, src)
	before, parsedOld := Parse(file, old)
	if !parsed || !parsedOld {
		return false
	}
	counts := map[string]int{}
	for t := range now.Tokens.All() {
		counts[t.Value]++
	}
	for t := range before.Tokens.All() {
		counts[t.Value]--
		if counts[t.Value] < 0 && t.Kind != End {
			return false
		}
	}
	return true
}
