package prove

import (
	"context"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"strings"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// maxPrunings bounds the attempts to make a change's tests compile on the base.
const maxPrunings = 4

// runPruned runs tests on s. In Go, one test that needs the change keeps its
// whole package from compiling, so such tests are taken out and the rest is run.
// It returns the side on which that happened.
func (t *trial) runPruned(ctx context.Context, s *side, c config.Check, sel check.Selection) (*side, report.Result, error) {
	first, err := t.runPast(ctx, s, c, sel, always)
	latest := first
	for range maxPrunings {
		edits := prunings(s.tree, latest)
		if err != nil || len(edits) == 0 {
			break
		}
		if s, err = t.edit(ctx, s, edits); err == nil {
			latest, err = t.runPast(ctx, s, c, sel, always)
			first.Report.Merge(latest.Report)
		}
	}
	return s, first, err
}

func prunings(tree *git.Tree, res report.Result) (edits []git.Edit) {
	unloadable := false
	for _, id := range res.Report.With(evidence.Failed) {
		unloadable = unloadable || res.Report.Get(id).Unloadable
	}
	byFile := map[string][]report.Diagnostic{}
	for _, d := range res.Diagnostics {
		if unloadable && strings.HasSuffix(d.File, "_test.go") {
			byFile[d.File] = append(byFile[d.File], d)
		}
	}
	for file, errors := range byFile {
		src, _ := fs.ReadFile(tree, file) // nothing is pruned from nothing
		if pruned := prune(src, errors); string(pruned) != string(src) {
			edits = append(edits, git.Edit{Path: file, Content: pruned})
		}
	}
	return edits
}

// prune blanks the imports and declarations that hold errors, and keeps every line in its place.
// Set-up code stays, since a test could fail for want of it alone.
func prune(src []byte, errors []report.Diagnostic) []byte {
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
