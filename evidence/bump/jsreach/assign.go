package jsreach

import (
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// assignment takes in `a = b.c = value`, if each target belongs to the module. The targets given come first.
func (b *builder) assignment(targets []ref, ts syntax.Tokens) bool {
	given := len(targets)
	for {
		if len(ts) == 1 && ts[0].Is("(") && ts[0].Children.Index(",") < 0 {
			ts = ts[0].Children
		}
		r, end, ok := b.reference(ts, 0)
		if !ok || !ts.At(end).Is("=") {
			break
		}
		if r, ok = b.own(r); !ok {
			return false
		}
		targets, ts = append(targets, r), ts[end+1:]
	}
	if len(targets) == given || len(ts) == 0 {
		return false
	}
	first := targets[0]
	if len(ts) == 2 && ts[0].Is("void") || slices.Equal(first.path, []string{"__esModule"}) {
		return true
	}
	b.assign(first, ts)
	for _, r := range slices.CompactFunc(targets, func(a, b ref) bool { return a.variable == b.variable && slices.Equal(a.path, b.path) })[1:] {
		if len(r.path) > 1 || firstOf(r.path) == "prototype" {
			b.assign(r, ts)
		} else {
			b.alias(r.variable, firstOf(r.path), first, ts[0].Line)
		}
	}
	return true
}

// own follows a target's other names to the variable that holds it, unless it is another module's.
func (b *builder) own(r ref) (_ ref, ok bool) {
	for range maxPath {
		v := r.variable
		if v == nil || len(r.path) == 0 || len(v.values) != 1 || v.values[0].alias == nil {
			break
		}
		if alias := v.values[0].alias; alias.variable != v && (alias.spec == "" || v != b.exports) {
			r = alias.with(r.path...)
		}
	}
	return r, r.variable != nil && r.variable.top
}

func (b *builder) assign(target ref, value syntax.Tokens) {
	v, at := target.variable, target.path
	switch {
	case len(at) == 0:
		b.set(v, "", value)
	case at[0] == "prototype" && len(at) > 1:
		b.method(v, at[1], value)
	case at[0] == "prototype" && len(value) == 1 && value[0].Is("{"):
		for _, part := range value[0].Children.Split(",") {
			name, body := entry(part)
			b.method(v, name, body)
		}
	case at[0] == "prototype":
		b.add(v, "", value).function = false
	case len(at) == 1:
		b.set(v, at[0], value)
	default:
		u := b.add(v, at[0], value)
		u.name, u.function = v.name+"."+strings.Join(at, "."), false
	}
}

// definition takes in a call that compilers and old code write in place of a declaration.
func (b *builder) definition(ts syntax.Tokens) bool {
	if len(ts) < 2 || !ts.Last().Is("(") {
		return false
	}
	callee, args := ts[len(ts)-2], ts.Last().Children.Split(",")
	if len(args) == 0 {
		return false
	}
	if callee.Is("(") && len(callee.Children) > 0 && args[0].At(1).Is("||") && b.variables[&args[0][0]] != nil { // an enum or a namespace
		v := b.variables[&args[0][0]]
		b.add(v, "", callee.Children).function = false
		if mentions(args[0], "exports") {
			b.alias(b.exports, v.name, ref{variable: v}, callee.Line)
		}
		return true
	}
	if len(ts) == 7 && ts[2].Is("keys") && callee.Is("forEach") && copiesExports(args[0]) { // Babel's export *
		if r, ok := b.wholeReference(ts[3].Children); ok {
			b.alias(b.exports, "", r, callee.Line)
			return true
		}
	}
	r, ok := b.wholeReference(args[0])
	if ok && r.spec != "" && callee.Is("__exportStar", "__export") {
		b.alias(b.exports, "", r, callee.Line)
		return true
	}
	if !ok || len(ts) > 4 || !callee.Is("defineProperty", "defineProperties", "assign", "setPrototypeOf", "freeze", "inherits") {
		return false
	}
	if r, ok = b.own(r.with("")); !ok {
		return false
	}
	r.path = r.path[:len(r.path)-1]
	switch {
	case callee.Is("defineProperty") && len(args) == 3 && len(args[1]) == 1 && args[1][0].Kind == syntax.String:
		if name := args[1][0].Value; name != "__esModule" {
			b.assign(r.with(name), described(args[2]))
		}
	case r.variable == b.exports:
		return false
	default:
		b.add(r.variable, "", ts)
	}
	return true
}

func copiesExports(callback syntax.Tokens) bool {
	return slices.ContainsFunc(slices.Collect(callback.All()), func(t syntax.Token) bool { return t.Kind == syntax.String && t.Value == "__esModule" })
}

// described gives the value of a property descriptor that only passes one on, and any other whole.
func described(descriptor syntax.Tokens) syntax.Tokens {
	parts := descriptor[0].Children.Split(",")
	for _, part := range parts {
		name, value := entry(part)
		if _, body, _ := function(value); name == "get" && len(parts) <= 2 && body.At(0).Is("return") && len(body.Statements()) == 1 && statementEnd(body, 0) > 1 {
			return body[1:statementEnd(body, 0)]
		}
	}
	return descriptor
}
