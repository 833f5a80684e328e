package impact

import (
	"bytes"
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// A goName is a Go declaration: a directory, a receiver's type if it is a method, and a name.
type goName struct{ dir, receiver, name string }

func goNameOf(file, declared string) goName {
	if receiver, name, isMethod := strings.Cut(declared, "."); isMethod {
		return goName{path.Dir(file), receiver, name}
	}
	return goName{dir: path.Dir(file), name: declared}
}

// A goChange is the part of a change that is Go.
type goChange struct {
	packages map[string]string // the name of each changed package, by directory
	edited   map[goName]bool   // all that is added or changed
	sought   []goName          // the changed functions and values
}

func goChangeOf(sources []*source, edits []edit) goChange {
	change := goChange{packages: map[string]string{}, edited: map[goName]bool{}}
	for _, s := range sources {
		for _, v := range []*version{s.base, s.head} {
			if v.pkg != "" && !s.cosmetic && built(v.path) {
				change.packages[path.Dir(v.path)] = v.pkg
			}
		}
	}
	for _, e := range edits {
		if e.in.pkg == "" || !built(e.in.path) || e.Edit != evidence.Added && e.Edit != evidence.Changed {
			continue
		}
		name := goNameOf(e.in.path, e.declared)
		callable := e.Kind != syntax.Type && e.declared != "init" && e.declared != "main"
		if e.Edit == evidence.Changed && callable && !change.edited[name] {
			change.sought = append(change.sought, name)
		}
		change.edited[name] = true
	}
	return change
}

// reach finds the binaries that link a change and the declarations that use it.
func reach(tree *reader, change goChange) *evidence.Reach {
	files, unread := readGo(tree, change.packages)
	out := &evidence.Reach{Sought: len(change.sought) > 0, Binaries: binaries(files, change.packages), Unread: unread}
	byDir := map[string][]goName{}
	for _, n := range change.sought {
		byDir[n.dir] = append(byDir[n.dir], n)
	}
	allowance := maxCallerBytes
	for _, file := range files {
		s := search{goFile: file, change: change, sought: map[string][]goName{}}
		if !s.mentions(byDir) || lang.RoleOf(file.path) != lang.Product {
			continue
		}
		allowance -= len(file.src)
		if allowance < 0 || !s.run(&out.Callers) {
			out.Unread++
		}
	}
	slices.SortStableFunc(out.Callers, func(a, b evidence.Caller) int { return btoi(a.ByName) - btoi(b.ByName) })
	return out
}

// A search looks for uses of changed declarations in one file.
type search struct {
	goFile
	change goChange
	sought map[string][]goName // those that the file can see, by name
	parsed *ast.File
}

// mentions fills in s.sought, and reports whether the file is worth parsing.
func (s *search) mentions(byDir map[string][]goName) bool {
	const worthScanning = 30 // names; for more, parsing is quicker
	own := path.Dir(s.path)
	for _, imp := range append([]goImport{{dir: own}}, s.imports...) {
		for _, n := range byDir[imp.dir] {
			if (n.dir == own || token.IsExported(n.name)) && (len(byDir[imp.dir]) > worthScanning || bytes.Contains(s.src, []byte(n.name))) {
				s.sought[n.name] = append(s.sought[n.name], n)
			}
		}
	}
	return len(s.sought) > 0
}

// run adds each of the file's declarations that uses a sought one, and reports whether the file parses.
func (s *search) run(callers *[]evidence.Caller) bool {
	set := token.NewFileSet()
	var err error
	s.parsed, err = parser.ParseFile(set, s.path, s.src, 0)
	if err != nil {
		return false
	}
	look := func(declared string, nodes ...ast.Expr) {
		if s.change.edited[goNameOf(s.path, declared)] {
			return
		}
		var best *evidence.Caller
		s.uses(nodes, func(at token.Pos, used goName, byName bool) {
			if best == nil || best.ByName && !byName {
				of := s.change.packages[used.dir] + "." + strings.TrimPrefix(used.receiver+"."+used.name, ".")
				best = &evidence.Caller{Name: s.pkg + "." + declared, File: s.path, Line: set.PositionFor(at, false).Line, Of: of, ByName: byName}
			}
		})
		if best != nil {
			*callers = append(*callers, *best)
		}
	}
	for _, decl := range s.parsed.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			name := d.Name.Name
			if d.Recv.NumFields() > 0 {
				name = s.named(d.Recv.List[0].Type).name + "." + name
			}
			if d.Body != nil {
				look(name, &ast.FuncLit{Type: d.Type, Body: d.Body})
			}
		case *ast.GenDecl:
			for _, spec := range d.Specs {
				if v, ok := spec.(*ast.ValueSpec); ok {
					look(v.Names[0].Name, v.Values...)
				}
			}
		}
	}
	return true
}

// uses calls found for each use of a sought declaration in exprs.
func (s *search) uses(exprs []ast.Expr, found func(at token.Pos, used goName, byName bool)) {
	called, fields := map[ast.Expr]bool{}, map[ast.Expr]bool{}
	visit := func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.CallExpr:
			called[n.Fun] = true
		case *ast.CompositeLit:
			_, isMap := n.Type.(*ast.MapType)
			for _, element := range n.Elts {
				if pair, ok := element.(*ast.KeyValueExpr); ok && !isMap {
					fields[pair.Key] = true
				}
			}
		case *ast.SelectorExpr:
			fields[n.Sel] = true
			for _, want := range s.sought[n.Sel.Name] {
				switch {
				case want.receiver == "":
					if s.named(n) == want {
						found(n.Sel.Pos(), want, false)
					}
				case s.typeOf(n.X) == goName{dir: want.dir, name: want.receiver}:
					found(n.Sel.Pos(), want, false)
				case called[n] && !s.isPackage(n.X):
					found(n.Sel.Pos(), want, true)
				}
			}
		case *ast.Ident:
			for _, want := range s.sought[n.Name] {
				visible := want.dir == path.Dir(s.path) || slices.Contains(s.imports, goImport{want.dir, "."})
				if want.receiver == "" && visible && !fields[n] && !s.isLocal(n) {
					found(n.Pos(), want, false)
				}
			}
		}
		return true
	}
	for _, e := range exprs {
		ast.Inspect(e, visit)
	}
}

func (s *search) isLocal(id *ast.Ident) bool {
	return id.Obj != nil && id.Obj != s.parsed.Scope.Lookup(id.Name) //nolint:staticcheck // scopes without types are all that is needed
}

// isPackage reports whether x is the name of an import, as far as its path tells.
func (s *search) isPackage(x ast.Expr) bool {
	id, ok := x.(*ast.Ident)
	return ok && id.Obj == nil && slices.ContainsFunc(s.parsed.Imports, func(spec *ast.ImportSpec) bool {
		return id.Name == cmp.Or(spec.Name, ast.NewIdent(path.Base(strings.Trim(spec.Path.Value, "\"`")))).Name
	})
}

// named resolves Name or pkg.Name, through pointers and type arguments. It knows only the file's own and changed packages.
func (s *search) named(x ast.Expr) goName {
	switch x := ast.Unparen(x).(type) {
	case *ast.StarExpr:
		return s.named(x.X)
	case *ast.IndexExpr:
		return s.named(x.X)
	case *ast.IndexListExpr:
		return s.named(x.X)
	case *ast.Ident:
		return goName{dir: path.Dir(s.path), name: x.Name}
	case *ast.SelectorExpr:
		if id, ok := x.X.(*ast.Ident); ok && id.Obj == nil {
			for _, imp := range s.imports {
				if id.Name == cmp.Or(imp.name, s.change.packages[imp.dir]) {
					return goName{dir: imp.dir, name: x.Sel.Name}
				}
			}
		}
	}
	return goName{}
}

// typeOf gives the type of a literal, or of a variable that is declared with a type or a literal.
func (s *search) typeOf(x ast.Expr) goName {
	if id, ok := x.(*ast.Ident); ok && id.Obj != nil {
		switch d := id.Obj.Decl.(type) {
		case *ast.Field:
			return s.named(d.Type)
		case *ast.ValueSpec:
			return s.named(d.Type)
		case *ast.AssignStmt:
			if len(d.Lhs) == 1 {
				x = d.Rhs[0]
			}
		}
	}
	x = ast.Unparen(x)
	if address, ok := x.(*ast.UnaryExpr); ok && address.Op == token.AND {
		x = address.X
	}
	if literal, ok := x.(*ast.CompositeLit); ok {
		return s.named(literal.Type)
	}
	return goName{}
}
