package goreach

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// A habit is what a function whose code is not read does with an argument of any type.
type habit struct {
	methods []string // it calls those that the value has
	fields  bool     // if it has none of them, it goes through the value's fields and elements
	forgets bool     // the value does not come back out
}

var (
	printing = []string{"Error", "String", "Format", "GoString"}
	decoding = lazy.Compile(`Unmarshal|Decode|[sS]can|Bind|Parse|Load|Read|Get|Select|Find`)
	encoding = lazy.Compile(`Marshal|Encode|JSON|YAML|XML|Render|Exec|Query|Write|Create|Save`)
)

func habitOf(fn *types.Func, standard bool) habit {
	pkg, decodes := fn.Pkg().Path(), decoding.MatchString(fn.Name())
	codec := func(formats ...string) (names []string) {
		for _, f := range formats {
			if decodes {
				names = append(names, "Unmarshal"+f)
			} else {
				names = append(names, "Marshal"+f)
			}
		}
		return names
	}
	switch {
	case pkg == "fmt" && decodes:
		return habit{[]string{"Scan"}, false, true}
	case pkg == "fmt", pkg == "log", pkg == "testing":
		return habit{printing, true, fn.Name() != "Errorf"}
	case pkg == "log/slog":
		return habit{slices.Concat(printing, codec("JSON", "Text"), []string{"LogValue"}), true, false}
	case pkg == "errors":
		return habit{[]string{"Is", "As", "Unwrap"}, false, false}
	case pkg == "encoding/json":
		return habit{codec("JSON", "Text"), true, true}
	case pkg == "encoding/xml":
		return habit{codec("XML", "XMLAttr", "Text"), true, true}
	case strings.HasPrefix(pkg, "encoding/"):
		return habit{append(codec("Binary"), "GobEncode", "GobDecode"), true, true}
	case pkg == "database/sql" && decodes:
		return habit{[]string{"Scan"}, false, true}
	case pkg == "database/sql":
		return habit{[]string{"Value"}, false, false}
	case pkg == "text/template", pkg == "html/template", pkg == "net/rpc":
		return habit{[]string{anyMethod}, true, false}
	case standard:
		return habit{}
	case decodes:
		return habit{append(codec("JSON", "Text", "YAML", "TOML", "XML", "Binary"), "Scan", "Value", "Decode", "Set"), true, false}
	case encoding.MatchString(fn.Name()):
		return habit{append(codec("JSON", "Text", "YAML", "TOML", "XML", "Binary"), "Value", "String"), true, false}
	}
	return habit{methods: printing}
}

// handOver notes what fn is likely to do with a t, and reports whether that is the end of it.
func (w *walker) handOver(t types.Type, fn *types.Func, pos token.Pos) bool {
	u := w.units[fn.Pkg().Path()]
	standard := u != nil && u.Standard
	h := habitOf(fn, standard)
	if !standard {
		w.offerOptional(t, fn.Pkg(), pos)
	}
	inside(t, map[types.Type]bool{}, func(t types.Type) bool {
		if iface := as[*types.Interface](t); iface != nil {
			for _, name := range h.methods {
				w.node.invokes = append(w.node.invokes, invoke{name, iface})
			}
			if h.fields && !slices.Contains(h.methods, "GoString") {
				w.node.invokes = append(w.node.invokes, invoke{shapeKey, iface})
			}
			return false
		}
		custom := false
		for _, name := range h.methods {
			for _, m := range methodsNamed(t, name) {
				w.use(m, pos, dispatched)
				custom = name != anyMethod
			}
		}
		if key := w.keys[declared(t)]; key != "" && h.fields && !custom {
			w.node.refs = append(w.node.refs, ref{key: key + shapeKey, pos: pos, how: dispatched})
		}
		return h.fields && !custom
	})
	return h.forgets
}

// methodsNamed gives t's exported method of that name, or all of them for anyMethod.
func methodsNamed(t types.Type, name string) (found []*types.Func) {
	if name != anyMethod {
		if m := method(t, nil, name); m != nil {
			return []*types.Func{m}
		}
		return nil
	}
	return slices.DeleteFunc(methods(t), func(m *types.Func) bool { return !m.Exported() })
}

func methods(t types.Type) (all []*types.Func) {
	for sel := range types.NewMethodSet(types.NewPointer(pointee(t))).Methods() {
		if m, ok := sel.Obj().(*types.Func); ok {
			all = append(all, m)
		}
	}
	return all
}

// offerOptional counts as called the methods of pkg's interfaces that t satisfies, since pkg may ask for any of them.
func (w *walker) offerOptional(t types.Type, pkg *types.Package, pos token.Pos) {
	if name := declared(t); name == nil || name.Pkg() == nil || w.foreign(name.Pkg()) {
		return
	}
	names := pkg.Scope().Names()
	if pkg.Path() == "io" {
		names = []string{"WriterTo", "ReaderFrom", "StringWriter"} // the others are asked for by name
	}
	for _, name := range names {
		if obj, ok := pkg.Scope().Lookup(name).(*types.TypeName); ok {
			if iface := as[*types.Interface](obj.Type()); iface != nil && satisfies(t, iface) {
				w.offer(t, iface, pos)
			}
		}
	}
}

// reflection notes a call by which any boxed value's fields or methods can be had.
func (w *walker) reflection(fn *types.Func) {
	if fn.Pkg().Path() != "reflect" {
		return
	}
	switch name := fn.Name(); {
	case strings.HasPrefix(name, "Method"):
		w.node.invokes = append(w.node.invokes, invoke{anyMethod, anything})
	case strings.Contains(name, "Field"):
		w.node.invokes = append(w.node.invokes, invoke{shapeKey, anything})
	}
}

var anything = types.NewInterfaceType(nil, nil).Complete()
