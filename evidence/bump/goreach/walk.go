package goreach

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"reflect"
	"strconv"
	"strings"
)

// A walker fills a node from syntax: with its tokens, names resolved, and with what it refers to.
type walker struct {
	*side
	unit    *unit
	node    *node
	locals  map[token.Pos]int
	results *types.Tuple // of the function being walked
	silent  bool         // references count, and tokens do not
	folding bool         // in a constant expression
	later   bool         // in a function literal that is not run at once
	now     map[ast.Expr]bool
}

func (s *side) walker(u *unit, n *node) *walker {
	return &walker{side: s, unit: u, node: n, locals: map[token.Pos]int{}, now: map[ast.Expr]bool{}}
}

// successors are names in the standard library that stand for others.
var successors = map[string]string{
	"io/ioutil.ReadAll": "io.ReadAll", "io/ioutil.Discard": "io.Discard", "io/ioutil.NopCloser": "io.NopCloser",
	"io/ioutil.ReadFile": "os.ReadFile", "io/ioutil.WriteFile": "os.WriteFile",
	"io/ioutil.TempFile": "os.CreateTemp", "io/ioutil.TempDir": "os.MkdirTemp",
	"reflect.Ptr": "reflect.Pointer", "reflect.PtrTo": "reflect.PointerTo",
}

func (w *walker) emit(pos token.Pos, text string) { w.emitLoosely(pos, text, text) }

func (w *walker) emitLoosely(pos token.Pos, exact, loose string) {
	if !w.silent && !w.unit.own {
		at := w.fset.PositionFor(pos, false)
		w.node.add(at.Filename, at.Line, exact, loose)
	}
}

// refer notes the references in syntax that is compared in some other way.
func (w *walker) refer(syntax ast.Expr) {
	if syntax != nil {
		was := w.silent
		w.silent = true
		w.walk(syntax)
		w.silent = was
	}
}

func (w *walker) function(fn *ast.FuncDecl) {
	obj, _ := w.unit.info.Defs[fn.Name].(*types.Func)
	if obj == nil { // a file for another platform declares it again
		w.body(types.NewSignatureType(nil, nil, nil, nil, nil, false), fn.Type, fn.Body)
		return
	}
	if recv := obj.Signature().Recv(); recv != nil {
		w.emit(fn.Pos(), w.typeString(recv.Type()))
		w.local(recv)
	}
	if fn.Body == nil {
		w.node.refs = append(w.node.refs, ref{key: w.unit.types.Path() + nativeKey})
	}
	w.body(obj.Signature(), fn.Type, fn.Body)
}

func (w *walker) body(sig *types.Signature, syntax *ast.FuncType, body *ast.BlockStmt) {
	for _, list := range []*types.Tuple{sig.Params(), sig.Results()} {
		for v := range list.Variables() {
			w.local(v)
		}
	}
	w.refer(syntax)
	if body != nil {
		outer := w.results
		w.results = sig.Results()
		w.walk(body)
		w.results = outer
	}
}

// local numbers a local name. The variables of a type switch's clauses share a position, and so a number.
func (w *walker) local(obj types.Object) int {
	if _, ok := w.locals[obj.Pos()]; !ok {
		w.locals[obj.Pos()] = len(w.locals)
	}
	return w.locals[obj.Pos()]
}

func (w *walker) walk(syntax ast.Node) { ast.Walk(w, syntax) }

// Visit implements ast.Visitor.
func (w *walker) Visit(n ast.Node) ast.Visitor {
	info := w.unit.info
	if e, ok := n.(ast.Expr); ok && !w.silent && info.Types[e].IsType() && len(w.unit.CgoFiles) == 0 {
		w.emit(e.Pos(), w.typeString(info.TypeOf(e)))
		if t := declared(info.TypeOf(e)); t != nil && t.Pkg() != nil && t.Parent() != t.Pkg().Scope() {
			w.emitLoosely(e.Pos(), strconv.Itoa(w.local(t)), "")
		}
		w.refer(e)
		return nil
	}
	if e, ok := n.(ast.Expr); ok && !w.silent && !w.folding && info.Types[e].Value != nil {
		folded := mix(w.node.folded, w.typeString(types.Default(info.TypeOf(e)))+w.unit.withoutVersion(info.Types[e].Value.ExactString()))
		w.folding = true
		w.walk(e)
		w.folding, w.node.folded = false, folded
		return nil
	}
	if usual := w.unit.respell(n); usual != nil {
		w.walk(usual)
		return nil
	}
	detail := ""
	switch n := n.(type) {
	case nil:
		if !w.silent {
			w.node.sum, w.node.folded = mix(w.node.sum, ")"), mix(w.node.folded, ")")
		}
		return nil
	case *ast.CommentGroup, *ast.EmptyStmt:
		return nil
	case *ast.ParenExpr:
		w.walk(n.X)
		return nil
	case *ast.ImportSpec:
		w.importSpec(n)
		return nil
	case *ast.Ident:
		w.ident(n)
		return nil
	case *ast.BasicLit:
		if v := info.Types[n].Value; v != nil {
			w.emit(n.Pos(), w.typeString(info.TypeOf(n))+w.unit.withoutVersion(v.ExactString()))
		} else {
			w.emit(n.Pos(), n.Value)
		}
		return nil
	case *ast.SelectorExpr:
		if id, ok := n.X.(*ast.Ident); ok {
			if pkg, ok := info.Uses[id].(*types.PkgName); ok {
				if pkg.Imported().Path() == "C" {
					w.node.refs = append(w.node.refs, ref{key: w.unit.types.Path() + nativeKey})
				}
				w.ident(n.Sel)
				return nil
			}
		}
	case *ast.FuncLit:
		if sig := as[*types.Signature](info.TypeOf(n)); sig != nil {
			was := w.later
			w.later = was || !w.now[n]
			w.emit(n.Pos(), w.typeString(sig))
			w.body(sig, n.Type, n.Body)
			w.later = was
			return nil
		}
	case *ast.CompositeLit:
		if t := info.TypeOf(n); t != nil && len(w.unit.CgoFiles) == 0 {
			w.literal(n, t)
			return nil
		}
	case *ast.BinaryExpr:
		detail = n.Op.String()
	case *ast.UnaryExpr:
		detail = n.Op.String()
		if n.Op == token.AND {
			w.write(n.X)
		}
	case *ast.AssignStmt:
		detail = n.Tok.String() + strconv.Itoa(len(n.Lhs))
		for _, target := range n.Lhs {
			w.write(target)
		}
		for _, source := range n.Rhs {
			w.share(source)
		}
	case *ast.IncDecStmt:
		detail = n.Tok.String()
		w.write(n.X)
	case *ast.BranchStmt:
		detail = n.Tok.String()
	case *ast.GenDecl:
		detail = n.Tok.String()
	case *ast.RangeStmt:
		detail = n.Tok.String()
	case *ast.ChanType:
		detail = strconv.Itoa(int(n.Dir))
	case *ast.TypeSpec:
		detail = present(n.Assign.IsValid())
	case *ast.ValueSpec:
		detail = strconv.Itoa(len(n.Names))
	case *ast.ForStmt:
		detail = present(n.Init != nil, n.Cond != nil, n.Post != nil)
	case *ast.SliceExpr:
		detail = present(n.Low != nil, n.High != nil, n.Max != nil)
	case *ast.CommClause:
		detail = present(n.Comm != nil)
	case *ast.CallExpr:
		detail = present(n.Ellipsis.IsValid())
		w.call(n)
	}
	w.flow(n)
	w.emit(n.Pos(), reflect.TypeOf(n).Elem().Name()+detail)
	return w
}

func present(parts ...bool) (text string) {
	for _, p := range parts {
		text += strconv.FormatBool(p)
	}
	return text
}

// literal walks a composite literal alike whether its type and its field names are spelt out or not.
func (w *walker) literal(lit *ast.CompositeLit, t types.Type) {
	w.flow(lit)
	w.emit(lit.Pos(), "{"+w.typeString(t))
	w.refer(lit.Type)
	st := as[*types.Struct](pointee(t))
	for i, element := range lit.Elts {
		pair, keyed := element.(*ast.KeyValueExpr)
		switch {
		case keyed && st != nil:
			w.walk(pair.Key)
			element = pair.Value
		case st != nil && i < st.NumFields():
			w.object(st.Field(i), element.Pos())
			if name := declared(t); i == 0 && w.unit.own && w.keys[name] != "" {
				w.node.refs = append(w.node.refs, ref{w.keys[name], lit.Rbrace, name, implemented})
			}
		}
		w.walk(element)
	}
	w.Visit(nil)
}

func (w *walker) importSpec(spec *ast.ImportSpec) {
	path, _ := strconv.Unquote(spec.Path.Value)
	p := w.listed[cmp.Or(w.unit.ImportMap[path], path)]
	if p == nil || w.units[p.ImportPath] == nil || w.followed[w.units[p.ImportPath].types] == nil {
		return
	}
	r := ref{key: w.units[p.ImportPath].types.Path() + effectsKey, pos: spec.Pos(), how: imported}
	if spec.Name != nil && spec.Name.Name == "_" {
		r.key, r.how = w.units[p.ImportPath].types.Path()+initsKey, dispatched
	}
	w.node.refs = append(w.node.refs, r)
}

func (w *walker) ident(id *ast.Ident) {
	info := w.unit.info
	switch obj := cmp.Or(info.Uses[id], info.Defs[id]); {
	case obj != nil && id.Name != "_":
		w.object(obj, id.Pos())
		w.instance(obj, info.Instances[id], id.Pos())
	case isKey(info.Defs, id):
		w.emit(id.Pos(), "_")
	default:
		w.emit(id.Pos(), id.Name)
	}
}

func isKey[K comparable, V any](m map[K]V, key K) bool {
	_, ok := m[key]
	return ok
}

func origin(obj types.Object) types.Object {
	switch obj := obj.(type) {
	case *types.Func:
		return obj.Origin()
	case *types.Var:
		return obj.Origin()
	}
	return obj
}

func (w *walker) object(obj types.Object, pos token.Pos) {
	_, label := obj.(*types.Label)
	switch key := w.keys[origin(obj)]; {
	case key != "":
		folded := w.node.folded
		w.emit(pos, key)
		if !w.silent && !w.folding && !w.unit.own {
			w.node.folded, w.node.names = mix(folded, "name"), append(w.node.names, key)
		}
	case obj.Pkg() != nil && obj.Parent() == obj.Pkg().Scope():
		name := obj.Pkg().Path() + "." + obj.Name()
		w.emit(pos, cmp.Or(successors[name], name))
	case obj.Pkg() != nil && obj.Parent() != nil || label:
		if !w.silent {
			w.emitLoosely(pos, strconv.Itoa(w.local(obj)), "")
		}
		return
	default:
		w.emit(pos, obj.Name())
	}
	w.use(obj, pos, named)
}

// use notes a reference. Those of the repository are kept even if they lead nowhere, to show that a name is still there.
func (w *walker) use(obj types.Object, pos token.Pos, h how) {
	key := w.keys[origin(obj)]
	if key != "" || w.unit.own && w.isNew && h == named {
		w.node.refs = append(w.node.refs, ref{key, pos, obj, h})
	}
	if m, ok := obj.(*types.Func); ok && key == "" && m.Signature().Recv() != nil {
		if iface := as[*types.Interface](m.Signature().Recv().Type()); iface != nil {
			w.node.invokes = append(w.node.invokes, invoke{m.Name(), iface})
		}
	}
}

// withoutVersion takes the module's own version out of a constant's text.
func (u *unit) withoutVersion(text string) string {
	if u.Module == nil || u.own || !strings.Contains(u.Module.Version, ".") {
		return text
	}
	version := strings.TrimSuffix(strings.TrimPrefix(u.Module.Version, "v"), "+incompatible")
	return strings.ReplaceAll(text, version, "\x00")
}
