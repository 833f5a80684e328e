package jsreach

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// topLevel names the statements that run when a file is loaded.
const topLevel = "top-level code"

// A module is a file, cut into units.
type module struct {
	file string
	pkg  *pack
	text string
	esm  bool

	exports *variable
	effects []*unit
	patches variable // whose methods are what it sets on other files' exports
	loads   []ref    // what is loaded with it
	// open is set when its exports are handed to other code, so that they cannot be listed.
	open bool

	contents map[*variable]string
}

// A builder cuts a source into a module.
type builder struct {
	*source
	module    *module
	exporting bool // the statement starts with export
}

func (m *module) build(s *source) {
	b := &builder{source: s, module: m}
	m.exports, m.patches.name = s.exports, "default"
	for _, st := range s.tokens.Statements() {
		b.statement(st)
	}
	m.effects = slices.DeleteFunc(m.effects, (*unit).fillsTables)
	m.open = len(m.effects) > 0 && len(m.exports.values)+len(m.exports.members) == 0
	for _, u := range m.effects {
		m.open = m.open || slices.ContainsFunc(u.refs, func(r ref) bool { return r.variable == m.exports })
	}
}

// fillsTables reports whether a statement touches only the module's own data. If so, it makes it a part of that data.
func (u *unit) fillsTables() bool {
	for _, r := range u.refs {
		if r.variable == nil || r.variable == u.module.exports || slices.ContainsFunc(slices.Concat(r.variable.values, r.variable.members), func(part *unit) bool {
			if part.alias != nil {
				return part.alias.variable != r.variable
			}
			return part.name != topLevel && (!part.literal || part.outward || len(part.refs) > 0)
		}) {
			return false
		}
	}
	if u.outward || len(u.refs) == 0 {
		return false
	}
	for _, r := range u.refs {
		if !slices.Contains(r.variable.values, u) {
			r.variable.values = append(r.variable.values, u)
		}
	}
	return true
}

func (b *builder) statement(st syntax.Tokens) {
	switch first := st[0]; {
	case first.Kind == syntax.String && len(st) == 1:
	case first.Is("import") && !st.At(1).Is("(", ".") && !st.At(2).Is("="):
		spec := imported(st, func(*syntax.Token, []string) {})
		b.load(ref{spec: spec, imports: true})
		imported(st, func(name *syntax.Token, at []string) {
			b.alias(b.variables[name], "", ref{spec: spec, imports: true, path: at}, name.Line)
		})
	case first.Is("export") && len(st) > 1:
		b.module.esm, b.exporting = true, true
		b.export(st[1:])
		b.exporting = false
	case b.declaration(st) != nil:
	default:
		parts := st.Split(",")
		if first.Is("if", "for", "while", "do", "throw") {
			parts = []syntax.Tokens{st}
		}
		for _, part := range parts {
			if !b.assignment(nil, part) && !b.definition(part) && !b.patch(part) {
				b.effect(part)
			}
		}
	}
}

func (b *builder) effect(ts syntax.Tokens) {
	u := &unit{module: b.module, name: topLevel, line: ts[0].Line}
	if r, ok := b.wholeReference(ts); ok && r.spec != "" {
		b.load(r)
		u.words = []word{{text: "require " + shortSpec(r.spec), line: u.line}}
	} else {
		b.read(u, ts)
	}
	u.literal = false
	b.module.effects = append(b.module.effects, u)
}

// patch takes in a property that is set on what another file of the package exports. Like a method, it counts where its name is used.
func (b *builder) patch(ts syntax.Tokens) bool {
	r, end, ok := b.reference(ts, 0)
	if !ok || len(r.path) == 0 || !ts.At(end).Is("=") || end+1 == len(ts) {
		return false
	}
	r, _ = b.own(r)
	if !strings.HasPrefix(r.spec, ".") {
		return false
	}
	for _, r := range b.method(&b.module.patches, r.path[len(r.path)-1], ts[end+1:]).refs {
		b.load(r)
	}
	return true
}

func (b *builder) load(r ref) {
	if r.spec != "" {
		b.module.loads = append(b.module.loads, ref{spec: r.spec, imports: r.imports, path: []string{loaded}})
	}
}

func (b *builder) export(st syntax.Tokens) {
	from := ref{imports: true}
	if i := st.Index("from"); i > 0 && st.At(i+1).Kind == syntax.String {
		from.spec = st[i+1].Value
		b.load(from)
	}
	switch line := st[0].Line; {
	case st[0].Is("*") && st.At(1).Is("as"):
		b.alias(b.exports, st.At(2).Value, from, line)
	case st[0].Is("*"):
		b.alias(b.exports, "", from, line)
	case st[0].Is("{"):
		for _, part := range st[0].Children.Split(",") {
			r := from.with(part[0].Value)
			if from.spec == "" {
				r = ref{variable: b.variables[&part[0]]}
			}
			b.alias(b.exports, part.Last().Value, r, part[0].Line)
		}
	case st[0].Is("default") && len(st) > 1:
		if declared := b.declaration(st[1:]); len(declared) > 0 {
			b.alias(b.exports, "default", ref{variable: declared[0]}, line)
		} else {
			b.set(b.exports, "default", st[1:])
		}
	default:
		for _, v := range b.declaration(st) {
			b.alias(b.exports, v.name, ref{variable: v}, line)
		}
	}
}

// declaration takes in st if it declares something, and returns that.
func (b *builder) declaration(st syntax.Tokens) (declared []*variable) {
	if st[0].Is("var", "let", "const") {
		for _, d := range declarators(st[1:]) {
			declared = append(declared, b.declarator(d)...)
		}
		return declared
	}
	i := slices.IndexFunc(st, func(t syntax.Token) bool { return !t.Is("async", "function", "*", "class") })
	if i < 1 || !b.declared[&st[i]] || b.variables[&st[i]] == nil {
		return nil
	}
	v := b.variables[&st[i]]
	b.roles[&st[i]] = label
	delete(b.variables, &st[i])
	end := min(until(st, i, "{")+1, len(st))
	b.set(v, "", st[:end])
	if end < len(st) {
		b.statement(st[end:])
	}
	return []*variable{v}
}

func (b *builder) declarator(d syntax.Tokens) (declared []*variable) {
	value := d[min(until(d, 0, "=")+1, len(d)):]
	r, isRef := b.wholeReference(value)
	bound(&d[0], nil, func(name *syntax.Token, at []string) {
		v := b.variables[name]
		if v == nil {
			return
		}
		declared = append(declared, v)
		switch {
		case len(value) == 0:
		case isRef && name != &d[0]:
			b.alias(v, "", r.with(at...), name.Line)
			b.add(v, "", defaultOf(d[0].Children, name))
		case name != &d[0]:
			b.add(v, "", d)
		case !b.assignment([]ref{{variable: v}}, value):
			b.set(v, "", value)
		}
	})
	// A call whose result nothing uses is there for its effect.
	_, _, isFunction := function(value)
	if len(declared) == 1 && declared[0].uses == 1 && !b.exporting && !isRef && !isFunction && value.Last().Is("(") && value.Index("=", "new") < 0 {
		b.effect(value)
	}
	return declared
}

// defaultOf gives the default of a name in a pattern's parts, if it has one.
func defaultOf(parts syntax.Tokens, name *syntax.Token) syntax.Tokens {
	for i := range parts {
		if &parts[i] == name && parts.At(i+1).Is("=") {
			return parts[i+2 : until(parts, i+1, ",")]
		}
	}
	return nil
}

// entry takes apart a property of an object, or a member of a class. The name is empty if it is not written out.
func entry(part syntax.Tokens) (name string, value syntax.Tokens) {
	i := 0
	for part[i].Is("static", "async", "get", "set", "*") && i+1 < len(part) && !part[i+1].Is("(", ":", "=") {
		i++
	}
	switch {
	case part[i].Kind == syntax.Group || part[i].Is("..."):
		return "", part
	case part.At(i+1).Is(":", "=") && len(part) > i+2:
		return part[i].Value, part[i+2:]
	case i > 0 || len(part) == 1:
		return part[i].Value, part
	}
	return part[i].Value, part[1:]
}

// set gives a value to a variable, or to its property key.
func (b *builder) set(v *variable, key string, value syntax.Tokens) {
	if r, ok := b.wholeReference(value); ok {
		b.alias(v, key, r, value[0].Line)
		return
	}
	object, class := len(value) == 1 && value[0].Is("{"), value[0].Is("class") && value.Last().Is("{")
	if !object && !class || key != "" && v != b.exports {
		b.add(v, key, value)
		return
	}
	if key != "" {
		inner := &variable{name: key, top: true}
		b.alias(v, key, ref{variable: inner}, value[0].Line)
		v = inner
	}
	if class {
		b.class(v, value)
		return
	}
	for _, part := range value[0].Children.Split(",") {
		name, body := entry(part)
		if r, ok := b.wholeReference(part[1:]); ok && part[0].Is("...") {
			b.alias(v, "", r, part[0].Line)
		} else if len(part) == 1 && b.variables[&part[0]] != nil {
			b.alias(v, name, ref{variable: b.variables[&part[0]]}, part[0].Line)
		} else if name == "" {
			b.add(v, "", body)
		} else {
			b.set(v, name, body)
		}
	}
}

func (b *builder) class(v *variable, ts syntax.Tokens) {
	if len(ts) > 2 && b.variables[&ts[1]] != nil && b.variables[&ts[1]] != v && len(b.variables[&ts[1]].values) == 0 {
		b.alias(b.variables[&ts[1]], "", ref{variable: v}, ts[0].Line)
	}
	head := b.add(v, "", ts[:len(ts)-1])
	head.literal, head.class = false, true
	for _, st := range ts.Last().Children.Statements() {
		for len(st) > 0 {
			end := len(st)
			if i := st.Index("{", "="); i >= 0 && st[i].Is("{") { // no semicolon is implied before [name]() {}
				end = i + 1
			}
			member := st[:end]
			st = st[end:]
			name, value := entry(member)
			switch isMethod := member.Index("=") < 0 && member.Last().Is("{"); {
			case name == "constructor":
				u := b.add(v, "", value)
				u.name, u.function = v.name+".constructor", false
			case member[0].Is("static") && name != "":
				v.members = append(v.members, b.method(v, name, value))
			case isMethod:
				b.method(v, name, value)
			default:
				u := b.add(v, "", member)
				u.name, u.function = v.name+"."+name, false
			}
		}
	}
}

func (b *builder) method(v *variable, name string, value syntax.Tokens) *unit {
	u := &unit{module: b.module, owner: v, name: v.name + "." + cmp.Or(name, "[computed]"), line: value[0].Line}
	b.read(u, value)
	u.key = name // only now, since a method's this is not v
	v.methods = append(v.methods, u)
	return u
}

func (b *builder) add(v *variable, key string, value syntax.Tokens) *unit {
	if len(value) == 0 {
		return nil
	}
	u := b.attach(v, key, value[0].Line)
	b.read(u, value)
	if !u.function {
		for _, r := range u.refs {
			b.load(r)
		}
	}
	return u
}

func (b *builder) alias(v *variable, key string, r ref, line int) {
	if v == nil || r.variable == nil && r.spec == "" {
		return
	}
	u := b.attach(v, key, line)
	u.alias = &r
	b.load(r)
	// Only the last name counts, so that code may move between files.
	w := word{text: shortSpec(r.spec), variable: r.variable, line: line}
	if n := len(r.path); n > 0 && r.path[n-1] != "default" {
		w = word{text: r.path[n-1], line: line}
		if r.spec != "" && !strings.HasPrefix(r.spec, ".") {
			w.text = shortSpec(r.spec) + "." + w.text
		}
	}
	u.words = []word{w}
}

func (b *builder) attach(v *variable, key string, line int) *unit {
	u := &unit{module: b.module, owner: v, name: v.name, key: key, line: line}
	if key == "" {
		v.values = append(v.values, u)
		return u
	}
	u.name += "." + key
	if v == b.exports {
		u.name = key
	}
	v.members = append(v.members, u)
	return u
}
