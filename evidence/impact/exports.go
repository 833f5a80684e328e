package impact

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// isPublicGo reports whether v is in a Go package that others can import.
func (v *version) isPublicGo() bool {
	return v.pkg != "" && v.pkg != "main" && built(v.path) && !slices.Contains(strings.Split(path.Dir(v.path), "/"), "internal")
}

// exports yields what a version offers to other code. scope is that of its package, if it is in Go.
func exports(v *version, scope *goScope, add func(export)) {
	if v.pkg != "" && !v.isPublicGo() {
		return
	}
	aliases := scriptAliases(v)
	for _, d := range v.decls {
		switch {
		case !d.Exported:
		case d.Kind == syntax.Export:
			add(export{in: v, name: d.Name})
		case v.pkg != "":
			goExports(export{in: v, name: d.Name, shape: d.Signature, signature: d.Signature}, scope, add)
		default:
			add(scriptExport(v, d, aliases))
		}
	}
	if lang.Of(v.path) == lang.Python {
		for _, name := range pythonReexports(v) {
			add(export{in: v, name: name})
		}
	}
}

// pythonReexports are the names in __all__ or, without that, those that a package's __init__ imports.
func pythonReexports(v *version) []string {
	var listed, imported []string
	for _, s := range v.tokens.Statements() {
		switch at := s.Index("import"); {
		case s.At(0).Is("__all__"):
			for t := range s.All() {
				if t.Kind == syntax.String {
					listed = append(listed, t.Value)
				}
			}
		case s.At(0).Is("from") && at > 0 && s.At(1).Text != "__future__" && strings.HasPrefix(path.Base(v.path), "__init__."):
			names := s[at+1:]
			if names.At(0).Is("(") {
				names = names[0].Children
			}
			for _, item := range names.Split(",") {
				if name := item.Last().Text; name == "*" {
					imported = append(imported, "* from "+s[1:at].Compact())
				} else if !strings.HasPrefix(name, "_") {
					imported = append(imported, name)
				}
			}
		}
	}
	if listed != nil {
		return listed
	}
	return imported
}

// goExports leaves out of a shape what Go's callers cannot see: the names of parameters,
// aliases and unexported fields. Each field of a struct is an export of its own.
func goExports(e export, scope *goScope, add func(export)) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p;"+e.signature, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) != 1 { // a value without its type
		add(e)
		return
	}
	if fn, ok := file.Decls[0].(*ast.FuncDecl); ok {
		s := scope.spellerFor(e.in.path, typeParams(fn))
		e.shape, e.means = s.spellFields(fn.Recv)+s.spellFields(fn.Type.TypeParams)+s.spell(fn.Type), s.means
		add(e)
		return
	}
	group := file.Decls[0].(*ast.GenDecl)
	switch spec := group.Specs[0].(type) {
	case *ast.TypeSpec:
		goTypeExports(e, spec, scope, add)
	case *ast.ValueSpec:
		if spec.Type != nil {
			s := scope.spellerFor(e.in.path, nil)
			e.shape, e.means = group.Tok.String()+" "+s.spell(spec.Type), s.means
		}
		add(e)
	}
}

func goTypeExports(e export, spec *ast.TypeSpec, scope *goScope, add func(export)) {
	params := namesIn(spec.TypeParams)
	s := scope.spellerFor(e.in.path, params)
	e.shape, e.means = s.spellFields(spec.TypeParams), s.means
	if spec.Assign.IsValid() {
		e.shape += "="
	}
	record, isStruct := spec.Type.(*ast.StructType)
	if !isStruct || spec.Assign.IsValid() {
		// Whatever an interface gains or loses, its implementations or users must follow.
		e.shape += s.spell(spec.Type)
		add(e)
		return
	}
	e.shape += "struct"
	add(e)
	for _, field := range record.Fields.List {
		names, written := fieldNames(field), types.ExprString(field.Type)
		s := scope.spellerFor(e.in.path, params)
		shape := s.spell(field.Type)
		for _, name := range names {
			// An embedded type brings its exported members, even if it is itself unexported.
			if token.IsExported(name) || field.Names == nil {
				add(export{in: e.in, name: e.name + "." + name, shape: shape, signature: name + " " + written, means: s.means})
			}
		}
	}
}

// typeParams names the type parameters of a function, or of a method's receiver.
func typeParams(fn *ast.FuncDecl) (names []string) {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return namesIn(fn.Type.TypeParams)
	}
	for n := range ast.Preorder(fn.Recv.List[0].Type) {
		if id, ok := n.(*ast.Ident); ok {
			names = append(names, id.Name)
		}
	}
	return names[min(1, len(names)):] // The first is the receiver's type.
}
