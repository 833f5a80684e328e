package goreach

import (
	"go/ast"
	"go/token"
	"go/types"
)

// flow notes the values that n puts into interfaces, and the interfaces that it asks for.
func (w *walker) flow(n ast.Node) {
	info := w.unit.info
	switch n := n.(type) {
	case *ast.AssignStmt:
		w.assign(n.Rhs, func(i int) types.Type { return info.TypeOf(n.Lhs[min(i, len(n.Lhs)-1)]) })
	case *ast.ValueSpec:
		w.assign(n.Values, func(int) types.Type { return info.TypeOf(n.Names[0]) })
	case *ast.ReturnStmt:
		w.assign(n.Results, func(i int) types.Type {
			if i >= w.results.Len() {
				return nil
			}
			return w.results.At(i).Type()
		})
	case *ast.SendStmt:
		if ch := as[*types.Chan](info.TypeOf(n.Chan)); ch != nil {
			w.put(n.Value, ch.Elem())
		}
	case *ast.IndexExpr:
		if m := as[*types.Map](info.TypeOf(n.X)); m != nil {
			w.put(n.Index, m.Key())
		}
	case *ast.CompositeLit:
		w.elements(n)
	case *ast.CallExpr:
		w.arguments(n)
	case *ast.TypeAssertExpr:
		if n.Type != nil {
			w.assert(n.Type)
		}
	case *ast.CaseClause:
		for _, e := range n.List {
			if info.Types[e].IsType() {
				w.assert(e)
			}
		}
	}
}

func (w *walker) put(e ast.Expr, to types.Type) { w.convert(w.unit.info.TypeOf(e), to, e.Pos()) }

func (w *walker) assign(values []ast.Expr, target func(int) types.Type) {
	w.each(values, func(i int, t types.Type, pos token.Pos) { w.convert(t, target(i), pos) })
}

// each visits the types of values, which may be one call with several results.
func (w *walker) each(values []ast.Expr, visit func(int, types.Type, token.Pos)) {
	for i, v := range values {
		if tuple, ok := w.unit.info.TypeOf(v).(*types.Tuple); ok {
			for j := range tuple.Len() {
				visit(j, tuple.At(j).Type(), v.Pos())
			}
		} else if t := w.unit.info.TypeOf(v); t != nil {
			visit(i, t, v.Pos())
		}
	}
}

func (w *walker) elements(lit *ast.CompositeLit) {
	t := w.unit.info.TypeOf(lit)
	if t == nil {
		return
	}
	for i, e := range lit.Elts {
		var key ast.Expr
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			key, e = pair.Key, pair.Value
		}
		switch t := pointee(t).Underlying().(type) {
		case *types.Struct:
			if key != nil {
				w.put(e, w.unit.info.TypeOf(key))
			} else if i < t.NumFields() {
				w.put(e, t.Field(i).Type())
			}
		case interface{ Elem() types.Type }:
			w.put(e, t.Elem())
			if key != nil {
				if m, ok := t.(*types.Map); ok {
					w.put(key, m.Key())
				}
			}
		}
	}
}

func (w *walker) arguments(call *ast.CallExpr) {
	fun := w.unit.info.Types[call.Fun]
	if fun.IsType() {
		w.assign(call.Args, func(int) types.Type { return fun.Type })
		return
	}
	sig := as[*types.Signature](fun.Type)
	if sig == nil || sig.Params().Len() == 0 && len(call.Args) > 0 {
		return
	}
	var outside *types.Func
	if fn, ok := w.unit.info.Uses[lastName(call.Fun)].(*types.Func); ok && fn.Pkg() != nil && w.foreign(fn.Pkg()) {
		outside = fn
		w.reflection(fn)
	}
	last := sig.Params().Len() - 1
	w.each(call.Args, func(i int, t types.Type, pos token.Pos) {
		to := sig.Params().At(min(i, last)).Type()
		if list := as[*types.Slice](to); list != nil && sig.Variadic() && i >= last {
			to = list.Elem()
			if call.Ellipsis.IsValid() {
				t = to
			}
		}
		if iface := as[*types.Interface](to); outside == nil || iface == nil || !iface.Empty() && to != errorType || !w.handOver(t, outside, pos) {
			w.convert(t, to, pos)
		}
	})
}

var errorType = types.Universe.Lookup("error").Type()

// foreign reports whether the code of pkg is not read.
func (w *walker) foreign(pkg *types.Package) bool {
	u := w.units[pkg.Path()]
	return w.followed[pkg] == nil && pkg != w.unit.types && (u == nil || !u.own)
}

// instance treats type arguments as values that are put into their constraints.
func (w *walker) instance(obj types.Object, inst types.Instance, pos token.Pos) {
	generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList })
	if !ok {
		return
	}
	for i := range min(inst.TypeArgs.Len(), generic.TypeParams().Len()) {
		to := generic.TypeParams().At(i).Constraint()
		if u := w.units[obj.Pkg().Path()]; u == nil || !u.Standard || as[*types.Interface](to) != nil && as[*types.Interface](to).NumMethods() > 0 {
			w.convert(inst.TypeArgs.At(i), to, pos)
		}
	}
}

// assert notes that what a type assertion does depends on the methods that it asks for.
func (w *walker) assert(e ast.Expr) {
	t := w.unit.info.TypeOf(e)
	if iface := as[*types.Interface](t); iface == nil {
		return
	} else if name := declared(t); w.keys[name] != "" {
		w.node.refs = append(w.node.refs, ref{key: w.keys[name] + shapeKey, pos: e.Pos(), how: dispatched})
	} else {
		for m := range iface.Methods() {
			w.use(m, e.Pos(), dispatched)
		}
	}
}

// convert notes that a value of type from is used as a to.
func (w *walker) convert(from, to types.Type, pos token.Pos) {
	iface := as[*types.Interface](to)
	if from == nil || iface == nil || types.Identical(from, to) {
		return
	}
	if _, basic := types.Unalias(from).(*types.Basic); basic {
		return
	}
	if !types.IsInterface(from) {
		w.node.boxes = append(w.node.boxes, box{from, pos, iface.NumMethods() == 0})
	}
	name := declared(to)
	if key := w.keys[name]; key != "" {
		if w.unit.own {
			w.node.refs = append(w.node.refs, ref{key, pos, name, implemented})
		}
		return
	}
	if name == nil && !w.unit.own {
		return
	}
	// The calls of this interface are out of sight, or are the business of the repository's users.
	w.offer(from, iface, pos)
	if name != nil && name.Pkg() != nil && w.foreign(name.Pkg()) {
		w.offerOptional(from, name.Pkg(), pos)
	}
}

// offer counts the methods of iface as called on t.
func (w *walker) offer(t types.Type, iface *types.Interface, pos token.Pos) {
	for want := range iface.Methods() {
		if m := method(t, want.Pkg(), want.Name()); m != nil {
			w.use(m, pos, dispatched)
		}
	}
}

// export notes that the repository hands its users a value whose one purpose is to serve HTTP.
func (w *walker) export(fn *ast.FuncDecl) {
	if !fn.Name.IsExported() || fn.Type.Results == nil {
		return
	}
	for _, result := range fn.Type.Results.List {
		for _, name := range []string{"ServeHTTP", "RoundTrip"} {
			if t := w.unit.info.TypeOf(result.Type); t != nil {
				if m := method(t, nil, name); m != nil {
					w.use(m, result.Pos(), dispatched)
				}
			}
		}
	}
}
