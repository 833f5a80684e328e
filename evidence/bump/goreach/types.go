package goreach

import (
	"fmt"
	"go/types"
	"strings"
)

// signature is what a user of obj can rely on to compile. A struct's fields and an interface's methods have their own.
func (s *side) signature(obj types.Object) string {
	if _, ok := obj.(*types.TypeName); !ok {
		return s.typeString(obj.Type())
	}
	params := ""
	if generic, ok := obj.Type().(interface{ TypeParams() *types.TypeParamList }); ok {
		params = s.typeParams(generic.TypeParams())
	}
	switch t := obj.Type().Underlying().(type) {
	case *types.Struct:
		return params + "struct"
	case *types.Interface:
		if t.IsMethodSet() {
			return params + "interface"
		}
	}
	return params + s.typeString(obj.Type().Underlying())
}

func (s *side) typeParams(list *types.TypeParamList) string {
	text := ""
	for p := range list.TypeParams() {
		text += "[" + s.typeString(p.Constraint()) + "]"
	}
	return text
}

// typeString spells identical types alike: without aliases, or the names of parameters and local types.
func (s *side) typeString(t types.Type) string {
	var b strings.Builder
	s.writeType(&b, t)
	return b.String()
}

// maxTypeString stops aliases that double in size at each step.
const maxTypeString = 64 << 10

func (s *side) writeType(b *strings.Builder, t types.Type) {
	part := func(prefix string, t types.Type) {
		b.WriteString(prefix)
		if b.Len() < maxTypeString {
			s.writeType(b, t)
		}
	}
	switch t := types.Unalias(t).(type) {
	case *types.Basic:
		b.WriteString(types.Typ[t.Kind()].Name())
	case *types.Pointer:
		part("*", t.Elem())
	case *types.Slice:
		part("[]", t.Elem())
	case *types.Array:
		part(fmt.Sprintf("[%d]", t.Len()), t.Elem())
	case *types.Chan:
		part(fmt.Sprintf("chan%d ", t.Dir()), t.Elem())
	case *types.Map:
		part("map[", t.Key())
		part("]", t.Elem())
	case *types.TypeParam:
		fmt.Fprintf(b, "$%d", t.Index())
	case *types.Named:
		if obj := t.Obj(); obj.Pkg() == nil {
			b.WriteString(obj.Name())
		} else if obj.Parent() == obj.Pkg().Scope() {
			b.WriteString(s.keyOf(obj))
		} else {
			b.WriteString("local")
		}
		for arg := range t.TypeArgs().Types() {
			part("[", arg)
			b.WriteString("]")
		}
	case *types.Signature:
		fmt.Fprintf(b, "func%s(%t", s.typeParams(t.TypeParams()), t.Variadic())
		for v := range t.Params().Variables() {
			part(",", v.Type())
		}
		for v := range t.Results().Variables() {
			part(";", v.Type())
		}
		b.WriteString(")")
	case *types.Struct:
		b.WriteString("struct{")
		for i := range t.NumFields() {
			part(fmt.Sprintf(";%s %t %q ", t.Field(i).Name(), t.Field(i).Embedded(), t.Tag(i)), t.Field(i).Type())
		}
		b.WriteString("}")
	case *types.Interface:
		b.WriteString("interface{")
		for m := range t.Methods() {
			part(";"+m.Name(), m.Type())
		}
		for embedded := range t.EmbeddedTypes() {
			if !t.IsMethodSet() {
				part(";", embedded)
			}
		}
		b.WriteString("}")
	case *types.Union:
		for term := range t.Terms() {
			part(fmt.Sprintf("|%t ", term.Tilde()), term.Type())
		}
	}
}

// pointee strips aliases and a pointer from t.
func pointee(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	return types.Unalias(t)
}

// declared gives the name of t or of what it points to, or nil.
func declared(t types.Type) *types.TypeName {
	if n, ok := pointee(t).(*types.Named); ok {
		return n.Obj()
	}
	return nil
}

// as gives t's underlying type if that is a T, and otherwise nil.
func as[T types.Type](t types.Type) (found T) {
	if t != nil {
		found, _ = t.Underlying().(T)
	}
	return found
}

// method gives the method that a T or a *T has by that name, or nil.
func method(t types.Type, pkg *types.Package, name string) *types.Func {
	obj, _, _ := types.LookupFieldOrMethod(pointee(t), true, pkg, name)
	m, _ := obj.(*types.Func)
	return m
}

// satisfies is types.Implements by names and numbers of parameters, which also suits generic code.
func satisfies(t types.Type, iface *types.Interface) bool {
	for want := range iface.Methods() {
		got := method(t, want.Pkg(), want.Name())
		if got == nil || got.Signature().Params().Len() != want.Signature().Params().Len() || got.Signature().Results().Len() != want.Signature().Results().Len() {
			return false
		}
	}
	return true
}

// inside visits t and, as far as visit returns true, the types that reflection can get at in it.
func inside(t types.Type, seen map[types.Type]bool, visit func(types.Type) bool) {
	t = pointee(t)
	if seen[t] {
		return
	}
	seen[t] = true
	if !visit(t) {
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		for f := range t.Fields() {
			if f.Exported() || f.Embedded() {
				inside(f.Type(), seen, visit)
			}
		}
	case *types.Map:
		inside(t.Key(), seen, visit)
		inside(t.Elem(), seen, visit)
	case interface{ Elem() types.Type }:
		inside(t.Elem(), seen, visit)
	}
}
