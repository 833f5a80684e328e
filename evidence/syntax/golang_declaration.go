package syntax

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
)

func goDeclarations(f *File) ([]Declaration, bool) {
	tree, err := parser.ParseFile(token.NewFileSet(), "", f.src, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	within := func(ts Tokens, n ast.Node) Tokens {
		index := func(p token.Pos) int {
			i, _ := slices.BinarySearchFunc(ts, int(p-tree.FileStart), func(t Token, offset int) int { return t.end - 1 - offset })
			return i
		}
		return ts[index(n.Pos()):min(index(n.End()-1)+1, len(ts))]
	}
	var decls []Declaration
	for _, d := range tree.Decls {
		whole := within(f.Tokens, d)
		switch d := d.(type) {
		case *ast.FuncDecl:
			decls = append(decls, goFunction(d, whole))
		case *ast.GenDecl:
			specs := whole
			if d.Lparen.IsValid() {
				specs = whole.Last().Children
			}
			implied := ""
			for i, spec := range d.Specs {
				decls = append(decls, goSpec(spec, whole.At(0), within(specs, spec), i, &implied)...)
			}
		}
	}
	return decls, true
}

func goFunction(d *ast.FuncDecl, whole Tokens) Declaration {
	name, kind, exported := d.Name.Name, Function, d.Name.IsExported()
	if d.Recv != nil && len(d.Recv.List) > 0 {
		for n := range ast.Preorder(d.Recv.List[0].Type) {
			if receiver, ok := n.(*ast.Ident); ok {
				name, kind, exported = receiver.Name+"."+name, Method, exported && receiver.IsExported()
				break
			}
		}
	}
	if d.Body == nil {
		return declare(name, kind, exported, whole, whole, nil)
	}
	return declare(name, kind, exported, whole, whole[:len(whole)-1], whole.Last().Children)
}

// goSpec declares the names of one line of a group. implied is the digest of the
// group's last written value, which a constant without one repeats.
func goSpec(spec ast.Spec, keyword Token, whole Tokens, index int, implied *string) []Declaration {
	switch spec := spec.(type) {
	case *ast.TypeSpec:
		return []Declaration{declare(spec.Name.Name, Type, spec.Name.IsExported(), whole, append(Tokens{keyword}, whole...), nil)}
	case *ast.ValueSpec:
		head, kind := whole, Variable
		if i := whole.Index("="); i >= 0 {
			head, *implied = whole[:i], digest(whole[i:].Canonical())
		}
		if keyword.Is("const") {
			kind = Constant
		}
		d := declare("", kind, false, whole, append(Tokens{keyword}, head...), nil)
		counted := kind == Constant && len(spec.Values) == 0
		for t := range whole.All() {
			counted = counted || t.Is("iota")
		}
		if counted {
			d.Digest = digest(d.Digest + *implied + strconv.Itoa(index))
		}
		var decls []Declaration
		for _, name := range spec.Names {
			d.Name, d.Exported = name.Name, name.IsExported()
			if d.Name != "_" {
				decls = append(decls, d)
			}
		}
		return decls
	}
	return nil
}
