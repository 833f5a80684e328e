package golang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
)

// prune takes out the tests that do not compile, since one of them keeps its whole package from running.
func prune(res report.Result, read func(file string) []byte) map[string]string {
	if !anyUnloadable(res.Report) {
		return nil
	}
	byFile := map[string][]report.Diagnostic{}
	for _, d := range res.Diagnostics {
		if strings.HasSuffix(d.File, "_test.go") {
			byFile[d.File] = append(byFile[d.File], d)
		}
	}
	files := map[string]string{}
	for file, errors := range byFile {
		src := read(file)
		if pruned := string(blank(src, errors)); pruned != string(src) {
			files[file] = pruned
		}
	}
	return files
}

func anyUnloadable(tests *report.Report) bool {
	return slices.ContainsFunc(tests.With(evidence.Failed), func(id report.ID) bool { return tests.Get(id).Unloadable })
}

// blank wipes out the imports and declarations that hold errors, and keeps every line in its place.
// Set-up code stays, since a test could fail for want of it alone.
func blank(src []byte, errors []report.Diagnostic) []byte {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, "", src, parser.SkipObjectResolution)
	if err != nil {
		return src
	}
	var nodes []ast.Node
	for _, decl := range file.Decls {
		fn, isFunc := decl.(*ast.FuncDecl)
		switch gen, _ := decl.(*ast.GenDecl); {
		case isFunc && (fn.Name.Name == "init" || fn.Name.Name == "TestMain"):
		case isFunc || gen != nil && !gen.Lparen.IsValid():
			nodes = append(nodes, decl)
		case gen != nil && gen.Tok != token.CONST:
			for _, spec := range gen.Specs {
				nodes = append(nodes, spec)
			}
		}
	}
	out := []byte(string(src))
	for _, node := range nodes {
		from, to := positions.Position(node.Pos()), positions.Position(node.End())
		for _, e := range errors {
			for i := from.Offset; i < to.Offset && from.Line <= e.Line && e.Line <= to.Line; i++ {
				if out[i] != '\n' {
					out[i] = ' '
				}
			}
		}
	}
	return out
}
