package surface

// This file finds what a Python file uses of other packages.

import (
	"maps"
	"slices"

	"autonom/evidence"
	"autonom/evidence/syntax"
)

// called stands in a path for a call, so that "Session", called, "get" is a method of an instance.
const called = "()"

// A pyReader walks one file. It follows imports, and variables that are assigned or annotated with what those give.
type pyReader struct {
	site  evidence.Site
	refs  []Reference
	stars [][]string // the modules of which all names are imported
	// attributes holds what the methods of the present class have assigned to self.
	attributes map[string]Reference
}

// A pyScope gives what each name stands for. One of the file's own has an empty Path.
type pyScope map[string]Reference

// PythonReferences lists them in order. It reports false if the file cannot be parsed.
func PythonReferences(file string, text []byte, test bool) ([]Reference, bool) {
	parsed, ok := syntax.Parse(file, text)
	if !ok {
		return nil, false
	}
	r := &pyReader{site: evidence.Site{File: file, Test: test}, attributes: map[string]Reference{}}
	r.block(parsed.Tokens, pyScope{}, false)
	return r.refs, true
}

func (r *pyReader) note(ref Reference, line int) {
	if len(ref.Path) > 0 {
		ref.Site = r.site
		ref.Site.Line = line
		r.refs = append(r.refs, ref)
	}
}

// block reads statements. guarded is set where a name that is missing raises an error which is caught.
func (r *pyReader) block(ts syntax.Tokens, scope pyScope, guarded bool) {
	statements := ts.Statements()
	for i, s := range statements {
		if s[0].Is("async") && len(s) > 1 {
			s = s[1:]
		}
		switch body := s.Last(); {
		case s[0].Is("import", "from"):
			r.imports(s, scope, guarded)
		case body.Kind != syntax.Block:
			r.simple(s, scope, guarded)
		case s[0].Is("def", "class"):
			r.declaration(s, scope)
		case s[0].Is("except"):
			r.expression(s[:len(s)-1], scope, guarded)
			// What a fallback binds does not replace what was tried first.
			r.block(body.Children, maps.Clone(scope), guarded || catchesMissing(s))
		default:
			r.header(s[:len(s)-1], scope, guarded)
			caught := s[0].Is("try") && i+1 < len(statements) && catchesMissing(statements[i+1])
			r.block(body.Children, scope, guarded || caught)
		}
	}
}

func catchesMissing(clause syntax.Tokens) bool {
	return clause[0].Is("except") && slices.ContainsFunc(slices.Collect(clause[:len(clause)-1].All()), func(t syntax.Token) bool {
		return t.Is("ImportError", "ModuleNotFoundError", "AttributeError")
	})
}

func (r *pyReader) imports(s syntax.Tokens, scope pyScope, guarded bool) {
	for _, one := range pyImports(s) {
		ref := Reference{Path: one.path}
		if guarded {
			ref.optional = len(one.path)
		}
		if one.dots > 0 {
			scope[one.name] = Reference{}
			continue
		}
		r.note(ref, one.line)
		if one.name == "*" {
			r.stars = append(r.stars, one.path)
			continue
		}
		ref.Path = one.bound()
		scope[one.name] = ref
	}
}

func (r *pyReader) declaration(s syntax.Tokens, scope pyScope) {
	inner, outer, attributes := maps.Clone(scope), r.site.In, r.attributes
	r.site.In, scope[s.At(1).Text] = s.At(1).Text, Reference{}
	header := s[:len(s)-1]
	list := header.Index("(")
	if s[0].Is("class") {
		r.attributes = map[string]Reference{}
		r.expression(header.At(list).Children, scope, false)
	} else if list >= 0 {
		for _, p := range header[list].Children.Split(",") {
			r.simple(p, inner, false)
			if p[0].Is("*", "**") || len(p) == 1 {
				inner[p.At(min(1, len(p)-1)).Text] = Reference{}
			}
		}
		r.expression(header[list+1:], scope, false)
	}
	r.block(s.Last().Children, inner, false)
	r.site.In = outer
	if s[0].Is("class") {
		r.attributes = attributes
	}
}

// header reads that of a compound statement, which may bind names.
func (r *pyReader) header(ts syntax.Tokens, scope pyScope, guarded bool) {
	if in := ts.Index("in"); ts[0].Is("for") && in > 0 {
		r.expression(ts[in:], scope, guarded)
		for target := range ts[1:in].All() {
			scope[target.Text] = Reference{}
		}
		return
	}
	for _, part := range ts[1:].Split(",") {
		as := part.Index("as")
		if as < 0 {
			r.expression(part, scope, guarded)
		} else {
			scope[part.At(as+1).Text] = r.expression(part[:as], scope, guarded)
		}
	}
}

// simple reads a statement without a block, or a parameter.
func (r *pyReader) simple(s syntax.Tokens, scope pyScope, guarded bool) {
	name, target, rest := s[0].Text, map[string]Reference(scope), s[1:]
	if s[0].Is("self") && s.At(1).Is(".") && len(s) > 3 {
		name, target, rest = s[2].Text, r.attributes, s[3:]
	}
	if s[0].Kind != syntax.Ident || !rest.At(0).Is("=", ":") {
		r.expression(s, scope, guarded)
		return
	}
	var value Reference
	annotation := rest
	if equals := rest.Index("="); equals >= 0 {
		value, annotation = r.expression(rest[equals+1:], scope, guarded), rest[:equals]
	}
	if len(annotation) > 1 {
		if class := r.expression(annotation[1:], scope, guarded); len(class.Path) > 0 {
			value = Reference{Path: slices.Concat(class.Path, []string{called})}
		}
	}
	target[name] = value
}

// expression notes each chain of names and calls. It returns what the tokens stand for, if they are one such chain.
func (r *pyReader) expression(ts syntax.Tokens, scope pyScope, guarded bool) (whole Reference) {
	for i, t := range ts {
		r.expression(t.Children, scope, guarded)
		isKeyword := ts.At(i+1).Is("=") && (i == 0 || ts[i-1].Is(","))
		if t.Kind != syntax.Ident || ts.At(i-1).Is(".") || isKeyword {
			continue
		}
		ref, bound := scope[t.Text]
		rest := ts[i+1:]
		if t.Is("self") && rest.At(0).Is(".") && len(rest) > 1 {
			ref, bound, rest = r.attributes[rest[1].Text], true, rest[2:]
		}
		if !bound {
			for _, module := range r.stars {
				r.chain(Reference{Path: slices.Concat(module, []string{t.Text}), guessed: true}, t.Line, rest, guarded)
			}
		} else if len(ref.Path) > 0 {
			if end, complete := r.chain(ref, t.Line, rest, guarded); complete && i == 0 {
				whole = end
			}
		}
	}
	return whole
}

// chain follows the attributes and calls after a name, and reports whether nothing else follows.
func (r *pyReader) chain(ref Reference, line int, rest syntax.Tokens, guarded bool) (Reference, bool) {
	for {
		for rest.At(0).Is(".") && rest.At(1).Kind == syntax.Ident {
			ref.Path, line, rest = slices.Concat(ref.Path, []string{rest[1].Text}), rest[1].Line, rest[2:]
		}
		use := ref
		if guarded {
			use.optional = len(ref.Path)
		}
		if rest.At(0).Is("(") {
			use.call = callOf(rest[0].Children)
		}
		if ref.Path[len(ref.Path)-1] != called {
			r.note(use, line)
		}
		if use.call == nil {
			return ref, len(rest) == 0
		}
		ref.Path, rest = slices.Concat(ref.Path, []string{called}), rest[1:]
	}
}

// A pyImport is one name of an import statement.
type pyImport struct {
	path       []string
	dots, line int
	name       string // that it binds, or "*"
	top        bool   // it binds only the first part of path, as "import a.b" does
}

func (i pyImport) bound() []string {
	if i.top {
		return i.path[:1]
	}
	return i.path
}

func pyImports(s syntax.Tokens) (all []pyImport) {
	keyword := s.Index("import")
	if keyword < 0 {
		return nil
	}
	var from pyImport
	for _, t := range s[min(1, keyword):keyword] {
		if t.Kind == syntax.Ident {
			from.path = append(from.path, t.Text)
		} else if from.path == nil {
			from.dots += len(t.Text)
		}
	}
	names := s[keyword+1:]
	if names.At(0).Is("(") {
		names = names[0].Children
	}
	for _, part := range names.Split(",") {
		one := pyImport{path: slices.Clone(from.path), dots: from.dots, line: part[0].Line, name: part[0].Text, top: keyword == 0}
		if as := part.Index("as"); as >= 0 {
			one.name, one.top, part = part.At(as+1).Text, false, part[:as]
		}
		for _, t := range part {
			if t.Kind == syntax.Ident {
				one.path = append(one.path, t.Text)
			}
		}
		if len(one.path)+one.dots > 0 {
			all = append(all, one)
		}
	}
	return all
}
