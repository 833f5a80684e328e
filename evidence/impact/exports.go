package impact

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// exports yields what a version offers to other code.
func exports(v *version, add func(export)) {
	if v.pkg == "main" || v.pkg != "" && (!built(v.path) || slices.Contains(strings.Split(path.Dir(v.path), "/"), "internal")) {
		return
	}
	for _, d := range v.decls {
		switch {
		case !d.Exported:
		case d.Kind == syntax.Export:
			add(export{in: v, name: d.Name})
		case v.pkg != "":
			goExports(export{v, d.Name, d.Signature, d.Signature}, add)
		default:
			add(export{v, d.Name, d.Signature, d.Signature})
		}
	}
	if syntax.LanguageOf(v.path) == syntax.Python {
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

// goExports leaves out of a shape what Go's callers cannot see: the names of
// parameters, and unexported fields. Each field of a struct is an export of its own.
func goExports(e export, add func(export)) {
	file, err := parser.ParseFile(token.NewFileSet(), "", "package p;"+e.signature, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) != 1 { // a value without its type
		add(e)
		return
	}
	ast.Inspect(file, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			unname(f.Params)
			unname(f.Results)
		}
		return true
	})
	var members []*ast.Field
	switch d := file.Decls[0].(type) {
	case *ast.FuncDecl:
		e.shape = fieldTypes(d.Recv) + fieldTypes(d.Type.TypeParams) + types.ExprString(d.Type)
	case *ast.GenDecl:
		if spec, ok := d.Specs[0].(*ast.TypeSpec); ok {
			kind := types.ExprString(spec.Type)
			switch t := spec.Type.(type) {
			case *ast.StructType:
				kind, members = "struct", t.Fields.List
			case *ast.InterfaceType:
				// Whatever an interface gains or loses, its implementations or users must follow.
				slices.SortFunc(t.Methods.List, func(a, b *ast.Field) int { return strings.Compare(fieldNames(a)[0], fieldNames(b)[0]) })
				kind = types.ExprString(t)
			}
			e.shape = fieldTypes(spec.TypeParams) + strings.Repeat("=", btoi(spec.Assign.IsValid())) + kind
		}
	}
	add(e)
	for _, field := range members {
		for _, name := range fieldNames(field) {
			// An embedded type brings its exported members, even if it is itself unexported.
			if shape := types.ExprString(field.Type); token.IsExported(name) || field.Names == nil {
				add(export{e.in, e.name + "." + name, shape, name + " " + shape})
			}
		}
	}
}

func unname(fields *ast.FieldList) {
	if fields == nil {
		return
	}
	var bare []*ast.Field
	for _, f := range fields.List {
		bare = append(bare, slices.Repeat([]*ast.Field{{Type: f.Type}}, max(len(f.Names), 1))...)
	}
	fields.List = bare
}

func fieldTypes(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	unname(fields)
	return types.ExprString(&ast.FuncType{Params: fields})
}

func fieldNames(f *ast.Field) (names []string) {
	for _, id := range f.Names {
		names = append(names, id.Name)
	}
	if names == nil {
		name, _, _ := strings.Cut(types.ExprString(f.Type), "[")
		names = []string{name[strings.LastIndexAny(name, ".*")+1:]}
	}
	return names
}
