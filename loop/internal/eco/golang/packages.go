package golang

import (
	"cmp"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"path"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
)

// A testPackage is a package that has tests on this platform.
type testPackage struct {
	name string
	// judges is set when its TestMain may fail for reasons of its own.
	judges bool
}

var testFunc = lazy.Compile(`(?m)^func (Test|Example|Fuzz)`)

// testPackages lists by directory those that are wanted.
func (g *Go) testPackages(tree *git.Tree, wanted func(dir string) bool) map[string]testPackage {
	files := map[string][]string{}
	for _, file := range tree.Paths() {
		if strings.HasSuffix(file, "_test.go") {
			files[path.Dir(file)] = append(files[path.Dir(file)], file)
		}
	}
	found := map[string]testPackage{}
	for dir := range files {
		if ignored(dir) || !wanted(dir) {
			continue
		}
		var pkg testPackage
		for _, file := range files[dir] {
			key := [2]string{file, tree.ObjectID(file)}
			known, ok := g.tests.Load(key)
			if !ok {
				known = readTestFile(tree, file)
				g.tests.Store(key, known)
			}
			one := known.(testPackage)
			pkg = testPackage{cmp.Or(pkg.name, one.name), pkg.judges || one.judges}
		}
		if pkg.name != "" {
			found[dir] = pkg
		}
	}
	return found
}

func readTestFile(tree *git.Tree, file string) (pkg testPackage) {
	src, _ := fs.ReadFile(tree, file) // the go command reports an unreadable one
	mode := parser.PackageClauseOnly
	if strings.Contains(string(src), "TestMain") {
		mode = parser.SkipObjectResolution
	}
	syntax, err := parser.ParseFile(token.NewFileSet(), file, src, mode)
	if err != nil {
		return pkg
	}
	if testFunc.Match(src) && builds(file, src) {
		pkg.name = strings.TrimSuffix(syntax.Name.Name, "_test")
	}
	pkg.judges = judges(syntax)
	return pkg
}

func builds(file string, src []byte) bool {
	platform := build.Default
	platform.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(string(src))), nil }
	ok, _ := platform.MatchFile("", path.Base(file))
	return ok
}

// judges reports whether file has a TestMain that hands its tests to another
// function, or that branches once they have run.
func judges(file *ast.File) bool {
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Name.Name != "TestMain" || fn.Recv != nil || fn.Body == nil {
			continue
		}
		ran := false
		for node := range ast.Preorder(fn.Body) {
			switch n := node.(type) {
			case *ast.CallExpr:
				call, ok := n.Fun.(*ast.SelectorExpr)
				ran = ran || ok && call.Sel.Name == "Run" && len(n.Args) == 0
			case *ast.IfStmt, *ast.SwitchStmt, *ast.BinaryExpr:
				if ran {
					return true
				}
			}
		}
		return !ran
	}
	return false
}
