package goreach

import (
	"cmp"
	"go/ast"
	"go/types"
	"slices"

	"autonom/evidence/lazy"
)

// registering matches the names of functions by which a package is usually told something for good.
var registering = lazy.Compile(`^(Must)?Register|^(Handle|Set|Publish|AddExtension|Seed$)`)

// call notes what a call may change.
func (w *walker) call(call *ast.CallExpr) {
	w.now[ast.Unparen(call.Fun)] = true
	id := lastName(call.Fun)
	if id == nil || w.later {
		return
	}
	for _, arg := range call.Args {
		w.now[arg] = id.Name == "Do" || id.Name == "Range"
		switch t := w.unit.info.TypeOf(arg); {
		case id.Name == "len" || id.Name == "append" || keepsItsArguments(w.unit.info.Uses[id]):
		case as[*types.Map](t) != nil, as[*types.Pointer](t) != nil && mutable(t), id.Name == "copy" && arg == call.Args[0]:
			w.write(arg)
		}
	}
	obj := w.unit.info.Uses[id]
	if key := w.keys[origin(obj)]; key != "" && !w.unit.info.Types[call.Fun].IsType() {
		w.node.calls = append(w.node.calls, key)
	}
	fn, _ := obj.(*types.Func)
	if fn == nil {
		return
	}
	recv := fn.Signature().Recv()
	if recv == nil {
		w.node.registers = w.node.registers || w.followed[fn.Pkg()] == nil && registering.MatchString(fn.Name())
	} else if sel, ok := ast.Unparen(call.Fun).(*ast.SelectorExpr); ok && mutable(recv.Type()) {
		if v := w.global(sel.X); v != nil && (w.keys[v] != "" || registering.MatchString(fn.Name())) {
			w.write(sel.X)
		}
	}
}

// onlyWraps reports whether e calls one of u's own methods with constants, and that does nothing but return a new struct.
func (u *unit) onlyWraps(e ast.Expr) bool {
	call, isCall := e.(*ast.CallExpr)
	if !isCall || slices.ContainsFunc(call.Args, func(arg ast.Expr) bool { return !u.isConstant(arg) }) {
		return false
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	if !isMethod {
		return false
	}
	if _, isName := method.X.(*ast.Ident); !isName {
		return false
	}
	if u.wrappers == nil {
		u.wrappers = map[types.Object]bool{}
		for _, file := range u.files {
			for _, decl := range file.Decls {
				if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv != nil && returnsNewStruct(fn.Body) {
					u.wrappers[u.info.Defs[fn.Name]] = true
				}
			}
		}
	}
	return u.wrappers[u.info.Uses[method.Sel]]
}

// returnsNewStruct reports whether a body is one return of a literal, in which nothing is called.
func returnsNewStruct(body *ast.BlockStmt) bool {
	if body == nil || len(body.List) != 1 {
		return false
	}
	statement, returns := body.List[0].(*ast.ReturnStmt)
	if !returns {
		return false
	}
	isLiteral := false
	for n := range ast.Preorder(statement) {
		switch n.(type) {
		case *ast.CallExpr:
			return false
		case *ast.CompositeLit:
			isLiteral = true
		}
	}
	return isLiteral
}

// keepsItsArguments reports whether a function is one of math/big's, which put their result in the receiver.
func keepsItsArguments(called types.Object) bool {
	fn, ok := called.(*types.Func)
	isBig := ok && fn.Pkg() != nil && fn.Pkg().Path() == "math/big"
	return isBig && !slices.Contains([]string{"DivMod", "QuoRem", "GCD", "MantExp", "Int", "Rat"}, fn.Name())
}

// mutable reports whether a function that is given a t may well change what later users of it see.
func mutable(t types.Type) bool {
	if name := declared(t); name != nil && name.Pkg() != nil {
		switch name.Pkg().Path() {
		case "regexp", "strings", "reflect", "time", "unicode", "os":
			return false
		case "sync":
			return name.Name() == "Map"
		}
	}
	return as[*types.Pointer](t) != nil || as[*types.Map](t) != nil || as[*types.Interface](t) != nil
}

// write notes that the global variable of which e is a part may be changed.
func (w *walker) write(e ast.Expr) {
	if v := w.global(e); v == nil || w.later {
		return
	} else if key := w.keys[v]; key != "" {
		w.node.writes = append(w.node.writes, key)
	} else {
		w.node.registers = true
	}
}

// share notes a global table that is given another name, through which it may be filled.
func (w *walker) share(e ast.Expr) {
	t := w.unit.info.TypeOf(e)
	if isTable := as[*types.Map](t) != nil || as[*types.Slice](t) != nil; isTable && w.keys[w.global(e)] != "" {
		w.write(e)
	}
}

func (w *walker) global(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		if v, ok := w.unit.info.Uses[e].(*types.Var); ok && v.Pkg() != nil && v.Parent() == v.Pkg().Scope() {
			return v
		}
	case *ast.SelectorExpr:
		return cmp.Or(w.global(e.Sel), w.global(e.X))
	case *ast.IndexExpr:
		return w.global(e.X)
	case *ast.SliceExpr:
		return w.global(e.X)
	case *ast.StarExpr:
		return w.global(e.X)
	case *ast.TypeAssertExpr:
		return w.global(e.X)
	}
	return nil
}
