package goreach

import (
	"go/ast"
	"go/token"
	"go/types"
	"strconv"
)

// declare makes the nodes of a dependency's package.
func (s *side) declare(u *unit) {
	s.followed[u.types] = u
	s.name(u)
	prefix := u.types.Path()
	effects := &node{unit: u, name: "init", kind: hub}
	s.nodes[prefix+effectsKey] = effects
	s.nodes[prefix+initsKey] = &node{unit: u, name: "init", kind: hub, refs: []ref{{key: prefix + effectsKey}}}
	s.declareNative(u)
	for _, file := range u.files {
		for _, spec := range file.Imports {
			s.walker(u, effects).importSpec(spec)
			if u.hasError(spec) {
				s.doubt(u, u.ImportPath+" imports "+spec.Path.Value+", which was not found")
			}
		}
		for _, decl := range file.Decls {
			switch d := decl.(type) {
			case *ast.FuncDecl:
				if d.Name.Name == "init" && d.Recv == nil && d.Body != nil {
					s.declareInit(u, d.Body)
				} else if w := s.start(u, d.Name, code, d); w != nil {
					w.function(d)
				}
			case *ast.GenDecl:
				for _, spec := range d.Specs {
					if t, ok := spec.(*ast.TypeSpec); ok {
						s.declareType(u, t)
					} else if v, ok := spec.(*ast.ValueSpec); ok {
						s.declareValues(u, d, v)
					}
				}
			}
		}
	}
}

// name gives keys to u's package-level objects, and to their methods and fields.
func (s *side) name(u *unit) {
	for _, name := range u.types.Scope().Names() {
		obj := u.types.Scope().Lookup(name)
		key := s.keyOf(obj)
		s.keys[obj] = key
		if t, ok := obj.Type().(*types.Named); ok && t.Obj() == obj {
			for m := range t.Methods() {
				s.keys[m] = key + "." + m.Name()
			}
		}
	}
	for _, file := range u.files {
		ast.Inspect(file, func(n ast.Node) bool {
			if spec, ok := n.(*ast.TypeSpec); ok {
				for _, field := range members(spec) {
					for _, id := range memberNames(spec, field) {
						if obj := u.info.Defs[id]; obj != nil {
							s.keys[obj] = s.keys[u.types.Scope().Lookup(spec.Name.Name)] + "." + id.Name
						}
					}
				}
				return false
			}
			decl, isDecl := n.(*ast.GenDecl)
			return n == file || isDecl && decl.Tok == token.TYPE
		})
	}
}

// members lists the fields of a struct or the methods of an interface.
func members(spec *ast.TypeSpec) []*ast.Field {
	switch t := spec.Type.(type) {
	case *ast.StructType:
		return t.Fields.List
	case *ast.InterfaceType:
		return t.Methods.List
	}
	return nil
}

func memberNames(spec *ast.TypeSpec, field *ast.Field) []*ast.Ident {
	if _, isStruct := spec.Type.(*ast.StructType); isStruct && len(field.Names) == 0 {
		if id := lastName(field.Type); id != nil {
			return []*ast.Ident{id}
		}
	}
	return field.Names
}

// lastName gives the name that an expression such as *pkg.Name[T] is about, or nil.
func lastName(e ast.Expr) *ast.Ident {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return e
	case *ast.SelectorExpr:
		return e.Sel
	case *ast.StarExpr:
		return lastName(e.X)
	case *ast.IndexExpr:
		return lastName(e.X)
	case *ast.IndexListExpr:
		return lastName(e.X)
	}
	return nil
}

// start makes the node that id defines, and gives a walker to fill it. It is nil for the blank name.
func (s *side) start(u *unit, id *ast.Ident, k kind, syntax ast.Node) *walker {
	obj := u.info.Defs[id]
	key := s.keys[obj]
	if key == "" || id.Name == "_" || s.isForward(obj) {
		return nil
	}
	n := &node{unit: u, name: s.nameIn(u, key), kind: k, pos: id.Pos(), obj: obj, signature: s.signature(obj), broken: u.hasError(syntax)}
	s.nodes[key] = n
	w := s.walker(u, n)
	w.emit(id.Pos(), n.signature)
	return w
}

func (s *side) declareType(u *unit, spec *ast.TypeSpec) {
	w := s.start(u, spec.Name, code, spec.Name)
	if w == nil {
		return
	}
	obj := w.node.obj
	if spec.Assign.IsValid() {
		w.emit(spec.Pos(), s.typeString(obj.Type()))
	}
	if members(spec) == nil {
		w.node.broken = u.hasError(spec)
		w.refer(spec.Type)
	}
	shape := s.walker(u, &node{unit: u, name: spec.Name.Name, pos: spec.Pos()})
	s.nodes[s.keys[obj]+shapeKey] = shape.node
	at := func(member types.Object) token.Pos {
		if spec.Pos() <= member.Pos() && member.Pos() < spec.End() {
			return member.Pos()
		}
		return spec.Pos()
	}
	iface, _ := obj.Type().Underlying().(*types.Interface)
	if iface != nil {
		for m := range iface.Methods() {
			shape.emit(at(m), m.Name()+s.signature(m))
		}
	} else if st, ok := obj.Type().Underlying().(*types.Struct); ok {
		for i := range st.NumFields() {
			if f := st.Field(i); f.Exported() || f.Embedded() {
				shape.emit(at(f), f.Name()+" "+s.typeString(f.Type())+" "+st.Tag(i))
			}
		}
	}
	for _, field := range members(spec) {
		for _, id := range memberNames(spec, field) {
			if member := s.start(u, id, code, field); member != nil && iface != nil {
				member.node.invokes = []invoke{{id.Name, iface}}
			} else if member != nil {
				member.refer(field.Type)
			}
		}
	}
}

func (s *side) declareValues(u *unit, decl *ast.GenDecl, spec *ast.ValueSpec) {
	for i, id := range spec.Names {
		values := spec.Values
		if len(values) == len(spec.Names) {
			values = values[i : i+1]
		}
		w := s.start(u, id, value, spec)
		if w == nil {
			w = s.walker(u, &node{unit: u, pos: id.Pos()})
			if decl.Tok == token.VAR && id.Name == "_" {
				for _, v := range values {
					w.walk(v)
				}
				if len(w.node.calls) > 0 || w.node.registers {
					s.addInit(w.node)
				}
			}
			continue
		}
		if c, ok := w.node.obj.(*types.Const); ok {
			w.node.value = c.Val().ExactString()
			w.emit(id.Pos(), u.withoutVersion(w.node.value))
			continue
		}
		w.refer(spec.Type)
		for _, v := range values {
			if _, ok := v.(*ast.FuncLit); ok {
				w.node.kind = code
			}
			w.walk(v)
			w.convert(u.info.TypeOf(v), w.node.obj.Type(), v.Pos())
		}
		if len(spec.Values) != len(spec.Names) && len(values) > 0 {
			w.emit(id.Pos(), strconv.Itoa(i))
		}
		s.embed(w.node, decl.Doc, spec.Doc)
		w.node.wraps = len(values) == 1 && u.onlyWraps(values[0])
		s.starters = append(s.starters, w.node)
	}
}
