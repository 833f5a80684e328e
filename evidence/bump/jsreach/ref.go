package jsreach

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// The steps of a path that are no property.
const (
	called = "()"     // the value is called or constructed
	loaded = "(load)" // the module is loaded, and no more
)

// A ref is a variable or another module, and the properties that are read from it. With none, the whole value is used.
type ref struct {
	variable *variable
	spec     string
	imports  bool // spec is imported, not required
	path     []string
}

func (r ref) with(more ...string) ref {
	r.path = extend(r.path, more...)
	return r
}

// isWhole reports whether r is a module's whole value.
func (r ref) isWhole() bool { return len(r.path) == 0 || slices.Equal(r.path, []string{"default"}) }

// interop matches the helpers that compilers put around require.
var interop = lazy.Compile(`^_*(interop(Require)?(Default|Wildcard|Namespace)\w*|_interop_require_\w+|import(Default|Star)|toESM)$`)

// reference reads a ref at i, and gives the position after it.
func (s *source) reference(ts syntax.Tokens, i int) (r ref, end int, ok bool) {
	if i >= len(ts) {
		return r, i, false
	}
	t, next := &ts[i], ts.At(i+1)
	v := s.variables[t]
	switch {
	case t.Is("(") && t.Children.At(0).Is("await") && t.Children.At(1).Is("import"):
		if r, ok = s.wholeReference(t.Children); !ok {
			return r, i, false
		}
		end = i + 1
	case t.Kind != syntax.Ident || s.roles[t] == property || s.roles[t] == key:
		return r, i, false
	case t.Is("require", "import") && next.Is("(") && next.Children.At(0).Kind == syntax.String && (len(next.Children) == 1 || next.Children[1].Is(",")):
		r, end = ref{spec: next.Children[0].Value, imports: t.Is("import")}, i+2
	case next.Is("(") && next.Children.At(0).Is("require") && interop.MatchString(t.Text):
		if r, ok = s.wholeReference(next.Children[:until(next.Children, 0, ",")]); !ok {
			return r, i, false
		}
		end = i + 2
	case v != nil:
		r, end = ref{variable: v, path: strings.Split(t.Text, ".")[1:]}, i+1
	case t.Is("module") && next.Is(".") && ts.At(i+2).Is("exports"):
		r, end = ref{variable: s.exports}, i+3
	default:
		return r, i, false
	}
	for name, after := step(ts, end); after > end; name, after = step(ts, end) {
		r.path, end = append(r.path, name), after
	}
	return r, end, true
}

// step reads .name or ["name"] at i, and gives the position after it.
func step(ts syntax.Tokens, i int) (name string, end int) {
	switch t := ts.At(i); {
	case t.Is("!") && ts.At(i+1).Is(".") && ts.At(i+2).Kind == syntax.Ident:
		return ts[i+2].Text, i + 3
	case t.Is(".", "?.") && ts.At(i+1).Kind == syntax.Ident:
		return ts[i+1].Text, i + 2
	case t.Is("[") && len(t.Children) == 1 && t.Children[0].Kind == syntax.String:
		return t.Children[0].Value, i + 1
	}
	return "", i
}

// wholeReference reads an expression that is a ref and nothing else.
func (s *source) wholeReference(ts syntax.Tokens) (ref, bool) {
	if ts.At(0).Is("await") {
		ts = ts[1:]
	}
	r, end, ok := s.reference(ts, 0)
	return r, ok && (end == len(ts) || s.typed && ts[end].Is("as"))
}

// use is reference, with a last step for a value that is only called or tested.
func (s *source) use(ts syntax.Tokens, i int) (r ref, end int, ok bool) {
	r, end, ok = s.reference(ts, i)
	switch before, after := ts.At(i-1), ts.At(end); {
	case !ok:
	case after.Is("(") || after.Kind == syntax.Template || before.Is("new", "instanceof"):
		r = r.with(called)
	case r.spec != "" && len(r.path) == 0 && (i == 0 && len(ts) > end || before.Is(";")) && (after.Is(";") || end == len(ts)):
		r = r.with(loaded)
	}
	return r, end, ok
}
