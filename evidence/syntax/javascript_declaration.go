package syntax

import (
	"slices"
	"strings"
)

// A jsModule collects the declarations of one file.
type jsModule struct {
	decls []Declaration
	// exports are resolved last, since a name can be exported before it is declared.
	exports []jsExport
}

// A jsExport makes the local name, if any, public as its Declaration's Name.
type jsExport struct {
	Declaration
	local string
}

func jsDeclarations(ts Tokens) []Declaration {
	var m jsModule
	decorated(ts, jsUndecorated, m.statement)
	declared, public := map[string]bool{}, map[string]bool{}
	for _, d := range m.decls {
		declared[d.Name] = true
		public[d.Name] = public[d.Name] || d.Exported
	}
	for _, e := range m.exports {
		public[e.local] = true
		if e.local != e.Name || !declared[e.local] {
			m.decls = append(m.decls, e.Declaration)
			declared[e.Name], public[e.Name] = true, true
		}
	}
	for i, d := range m.decls {
		top, member, _ := strings.Cut(d.Name, ".")
		hidden := strings.HasPrefix(member, "#") || member != "" && strings.HasPrefix(d.Signature, "private ")
		m.decls[i].Exported = d.Exported || public[top] && !hidden
	}
	slices.SortStableFunc(m.decls, func(a, b Declaration) int { return a.Line - b.Line })
	return m.decls
}

func jsUndecorated(s Tokens) Tokens {
	for s.At(0).Is("@") && len(s) > 1 {
		for s = s[2:]; s.At(0).Is(".") && len(s) > 1; {
			s = s[2:]
		}
		if s.At(0).Is("(") {
			s = s[1:]
		}
	}
	return s
}

func (m *jsModule) export(name, local string, ts Tokens) {
	d := declare(name, Export, true, ts, nil, nil)
	d.Signature = "export " + name
	m.exports = append(m.exports, jsExport{d, local})
}

func (m *jsModule) statement(s, whole Tokens) {
	exported, isDefault := s[0].Is("export"), s[0].Is("export") && s.At(1).Is("default", "=")
	if isDefault {
		s = s[2:]
	} else if exported {
		s = s[1:]
	}
	for s.At(0).Is("declare") || s.At(0).Is("const") && s.At(1).Is("enum") || s.At(0).Is("type") && s.At(1).Is("{", "*") {
		s = s[1:]
	}
	switch name := jsName(s); {
	case name != "":
		m.value(name, exported, s, whole)
		if isDefault {
			m.export("default", name, whole[:1])
		}
	case s.At(0).Is("interface", "type", "enum", "namespace", "module") && (s.At(1).Kind == Ident || s.At(1).Kind == String):
		m.decls = append(m.decls, declare(s[1].Value, Type, exported, whole, s, nil))
	case isDefault:
		m.exportValue("default", s, whole)
	case s.At(0).Is("const", "let", "var"):
		m.variables(s, exported)
	case exported && s.At(0).Is("{"):
		for _, item := range s[0].Children.Split(",") {
			local := item.At(max(len(item)-3, 0)).Value
			if len(item) == 2 {
				local = item[1].Value
			}
			if len(s) > 1 {
				local = ""
			}
			m.export(item.Last().Value, local, item)
		}
	case exported && s.At(1).Is("as"):
		m.export(s.At(2).Value, "", whole)
	case exported && s.At(0).Is("*"):
		m.export("* from "+s.At(2).Value, "", whole)
	default:
		m.assignment(s)
	}
}

// jsName is the name of the function or class that s declares.
func jsName(s Tokens) string {
	if s.At(0).Is("async", "abstract") {
		s = s[1:]
	}
	name := s.At(1)
	if name.Is("*") {
		name = s.At(2)
	}
	if !s.At(0).Is("function", "class") || name.Kind != Ident || name.Is("extends") {
		return ""
	}
	return name.Text
}

// value declares name as the function, class or other value v, which ends whole.
func (m *jsModule) value(name string, exported bool, v, whole Tokens) {
	lead, kind := len(whole)-len(v), Function
	if strings.Contains(name, ".") {
		kind = Method
	}
	first, arrow := v.At(0), v.Index("=>")
	if first.Is("async", "abstract") {
		first = v.At(1)
	}
	head, body := whole, Tokens(nil)
	if v.Last().Is("{") {
		head, body = whole[:len(whole)-1], v.Last().Children
	}
	switch {
	case first.Is("class") && v.Last().Is("{"):
		m.decls = append(m.decls, declare(name, Class, exported, whole, jsBare(head), body))
		decorated(body, jsUndecorated, func(s, whole Tokens) { m.member(name+".", s, whole) })
		return
	case first.Is("function"):
	case first.Is("(", "<") && arrow > 0:
		head = whole[:lead+arrow]
		if !v.At(arrow + 1).Is("{") {
			body = v[arrow+1:]
		}
	default:
		head, body = whole[:max(lead-1, 0)], nil
		if kind == Method {
			kind = Field
		} else {
			kind = Variable
		}
	}
	m.decls = append(m.decls, declare(name, kind, exported, whole, jsBare(head), body))
}

// jsBare drops what is no part of a signature.
func jsBare(head Tokens) Tokens {
	for head = jsUndecorated(head); head.At(0).Is("export", "default", "declare"); {
		head = head[1:]
	}
	return head
}

// member declares a member of a class or, with no owner, a method of the exported object.
func (m *jsModule) member(owner string, s, whole Tokens) {
	for s.At(0).Is("static", "async", "get", "set", "public", "private", "protected", "readonly", "abstract", "override", "declare", "accessor", "*") &&
		len(s) > 1 && !s[1].Is("(", "=", ":", "<", "?", "!", "{") {
		s = s[1:]
	}
	name, kind := owner+s[0].Value, Method
	if s[0].Kind == Group {
		name = owner + s[:1].Compact()
	}
	if owner == "" {
		kind = Function
	}
	switch call, equals := s.At(1).Is("(", "<", "{") || s.At(1).Is("?") && s.At(2).Is("("), s.Index("="); {
	case call && s.Last().Is("{"):
		m.decls = append(m.decls, declare(name, kind, owner == "", whole, jsBare(whole[:len(whole)-1]), s.Last().Children))
	case call:
		m.decls = append(m.decls, declare(name, kind, false, whole, jsBare(whole), nil))
	case equals > 0:
		m.value(name, false, s[equals+1:], whole)
	default:
		m.decls = append(m.decls, declare(name, Field, false, whole, jsBare(whole), nil))
	}
}

// variables declares the names of `const a = 1, b = 2`, unless they are imports.
func (m *jsModule) variables(s Tokens, exported bool) {
	for _, item := range jsDeclarators(s[1:]) {
		var value Tokens
		if i := item.Index("="); i >= 0 {
			value = item[i+1:]
		}
		switch {
		case value.At(0).Is("require") && !exported:
		case item[0].Kind == Group:
			d := declare("", Variable, exported, item, nil, nil)
			for _, binding := range item[0].Children.Split(",") {
				if name := binding.Split("="); len(name) > 0 && name[0].Last().Kind == Ident {
					d.Name, d.Signature = name[0].Last().Text, name[0].Last().Text
					m.decls = append(m.decls, d)
				}
			}
		case value == nil:
			m.decls = append(m.decls, declare(item[0].Value, Variable, exported, item, item, nil))
		default:
			for value.At(0).Is("exports") && value.At(1).Is("=") {
				value = value[2:]
			}
			if value.At(0).Is("module") && value.At(2).Is("exports") && value.At(3).Is("=") {
				m.export("default", item[0].Value, item[:1])
				value = value[4:]
			}
			m.value(item[0].Value, exported, value, item)
		}
	}
}

// jsDeclarators splits at the commas that are not among type arguments.
func jsDeclarators(s Tokens) []Tokens {
	var items []Tokens
	from, angles := 0, 0
	for i, t := range s {
		switch {
		case t.Is("<") && (s.At(i-1).end == t.start || s.At(i-1).Is("=", "async")):
			angles++
		case t.Is(">", ">>", ">>>"):
			angles = max(angles-len(t.Text), 0)
		case t.Is(",") && angles == 0 && i > from:
			items, from = append(items, s[from:i]), i+1
		}
	}
	if from < len(s) {
		items = append(items, s[from:])
	}
	return items
}

// maxTargets bounds `a = b = c`, whose value is read once for each target.
const maxTargets = 8

// assignment reads CommonJS exports, and members that are put on a function or its prototype.
func (m *jsModule) assignment(s Tokens) {
	if s.At(0).Is("Object") && s.At(2).Is("defineProperty") {
		if args := s.At(3).Children; args.At(0).Is("exports") && args.At(2).Kind == String && args[2].Value != "__esModule" {
			m.export(args[2].Value, "", s)
		}
		return
	}
	parts := s.Split("=")
	if len(parts) < 2 || len(parts) > maxTargets {
		return
	}
	value := s[len(s)-len(parts[len(parts)-1]):]
	if value.At(0).Is("void") { // compilers announce their exports so
		return
	}
	for _, target := range parts[:len(parts)-1] {
		switch path := jsPath(target); {
		case path == "module.exports":
			m.exportValue("default", value, s)
		case strings.HasPrefix(path, "module.exports.") || strings.HasPrefix(path, "exports."):
			_, name, _ := strings.Cut(path, "exports.")
			m.exportValue(name, value, s)
		case strings.Contains(path, "."):
			m.value(strings.Replace(path, ".prototype.", ".", 1), false, value, s)
		}
	}
}

// jsPath spells `a.b["c"]` as "a.b.c", and anything else as "".
func jsPath(ts Tokens) string {
	var names []string
	for i, t := range ts {
		switch {
		case t.Kind == Ident && (i == 0 || ts[i-1].Is(".")):
			names = append(names, t.Text)
		case t.Is("[") && len(t.Children) == 1 && t.Children[0].Kind == String:
			names = append(names, t.Children[0].Value)
		case !t.Is("."):
			return ""
		}
	}
	return strings.Join(names, ".")
}

// exportValue exports v, which ends whole. A default object exports each of its properties.
func (m *jsModule) exportValue(name string, v, whole Tokens) {
	switch {
	case len(v) == 1 && v[0].Kind == Ident:
		m.export(name, v[0].Text, whole)
	case name == "default" && len(v) == 1 && v[0].Is("{"):
		for _, item := range v[0].Children.Split(",") {
			switch {
			case len(item) == 1:
				m.export(item[0].Value, item[0].Value, item)
			case item[0].Is("..."):
				m.export("* from "+item[1:].Compact(), "", item)
			case item[1].Is(":"):
				m.exportValue(item[0].Value, item[2:], item)
			default:
				m.member("", item, item)
			}
		}
	case name == "default" && jsName(v) != "":
		m.value(jsName(v), true, v, whole)
		m.export(name, "", whole[:1])
	default:
		m.value(name, true, v, whole)
	}
}
