package jsreach

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// A variable is a declared name, or the object that a module exports.
type variable struct {
	name string
	top  bool // declared outside every function and block
	uses int

	// Of a top variable: what it is set to, its properties, and those of its instances.
	values, members, methods []*unit
}

// A role is what a name does where it stands.
type role uint8

const (
	plain     role = iota
	property       // after a dot, or a key that is destructured
	key            // of an object or a class
	shorthand      // a key and a variable at once
	label          // a function expression's own name
)

// A source is a file whose names are tied to their declarations.
type source struct {
	tokens    syntax.Tokens
	typed     bool
	variables map[*syntax.Token]*variable
	roles     map[*syntax.Token]role
	declared  map[*syntax.Token]bool
	exports   *variable

	scopes map[*syntax.Token]*scope // of the names still to be looked up
}

type scope struct {
	parent, function *scope
	names            map[string]*variable
	// shared gives the blocks of a function one variable by each name, so that var and let read alike.
	shared map[string]*variable
}

func (s *scope) block() *scope { return &scope{parent: s, function: s.function} }

func (s *scope) call() *scope {
	inner := &scope{parent: s}
	inner.function = inner
	return inner
}

func (s *scope) declare(name string) {
	if s.names[name] != nil {
		return
	}
	if s.names == nil {
		s.names = map[string]*variable{}
	}
	if s.parent == nil {
		s.names[name] = &variable{name: name, top: true}
		return
	}
	f := s.function
	if f.shared == nil {
		f.shared = map[string]*variable{}
	}
	if f.shared[name] == nil {
		f.shared[name] = &variable{name: name}
	}
	s.names[name] = f.shared[name]
}

func parse(file string, text []byte) (*source, bool) {
	parsed, ok := syntax.Parse(file, text)
	if !ok {
		return nil, false
	}
	s := &source{
		tokens: unwrap(parsed.Tokens), typed: strings.Contains(path.Ext(file), "ts"), exports: &variable{name: "default", top: true},
		variables: map[*syntax.Token]*variable{}, roles: map[*syntax.Token]role{}, declared: map[*syntax.Token]bool{}, scopes: map[*syntax.Token]*scope{},
	}
	top := (*scope)(nil).call()
	top.names = map[string]*variable{"exports": s.exports}
	s.walk(s.tokens, top, statements)
	for t, sc := range s.scopes {
		name, _, _ := strings.Cut(t.Text, ".") // JSX has <a.b>
		for sc != nil && sc.names[name] == nil {
			sc = sc.parent
		}
		if sc != nil {
			s.variables[t] = sc.names[name]
			sc.names[name].uses++
		}
	}
	s.scopes = nil
	return s, true
}

// A context is what a list of tokens holds.
type context uint8

const (
	statements context = iota
	expressions
	properties
	holes // of a template or an element
)

func (s *source) walk(ts syntax.Tokens, sc *scope, in context) {
	for i := 0; i < len(ts); i++ {
		t, before := &ts[i], ts.At(i-1)
		switch {
		case t.Kind == syntax.Ident:
			s.name(ts, i, sc, in)
		case t.Is("("):
			i = s.parentheses(ts, i, sc)
		case t.Is("{") && in != holes:
			if before.Is("(", ";", "=>", "else", "try", "catch", "finally", "do") || in == statements && (i == 0 || before.Is("{")) || opensClass(ts[:i]) {
				s.walk(t.Children, sc.block(), statements)
			} else {
				s.walk(t.Children, sc, properties)
			}
		case t.Kind == syntax.Template || t.Kind == syntax.Element:
			s.walk(t.Children, sc, holes)
		default:
			s.walk(t.Children, sc, expressions)
		}
	}
}

// opensClass reports whether ts ends in the head of a class.
func opensClass(ts syntax.Tokens) bool {
	for i := len(ts) - 1; i >= max(0, len(ts)-12) && !ts[i].Is("{", ";", "=", ":"); i-- {
		if ts[i].Is("class") {
			return true
		}
	}
	return false
}

func (s *source) name(ts syntax.Tokens, i int, sc *scope, in context) {
	t, before, after := &ts[i], ts.At(i-1), ts.At(i+1)
	first := in == properties && (i == 0 || before.Is(","))
	switch {
	case before.Is(".", "?."):
		s.roles[t] = property
		return
	case first && after.Is(":"), in == holes && i > 0,
		after.Is("(") && ts.At(i+2).Is("{") && !t.Is("function") && !before.Is("function", "extends") && !ts.At(i-2).Is("function"):
		s.roles[t] = max(s.roles[t], key)
		if s.declared[t] {
			s.roles[t] = property
		}
		return
	case first && (after.Kind == syntax.None || after.Is(",", "=")):
		s.roles[t] = shorthand
	case t.Is("var", "let", "const"):
		into := sc
		if t.Is("var") {
			into = sc.function
		}
		for _, d := range declarators(ts[i+1:]) {
			s.declare(&d[0], into)
		}
	case t.Is("import") && i == statementStart(ts, i):
		imported(ts[i:statementEnd(ts, i)], func(name *syntax.Token, _ []string) { s.declare(name, sc) })
	case after.Kind != syntax.Ident && before.Is("function") || before.Is("*") && ts.At(i-2).Is("function") || before.Is("class") && !t.Is("extends"):
		head := ts[statementStart(ts, i):i]
		if before.Is("class") || !slices.ContainsFunc(head, func(t syntax.Token) bool { return !t.Is("export", "default", "async", "function", "*") }) {
			s.declare(t, sc)
		} else if !t.Is("*") {
			s.roles[t] = label
			return
		}
	}
	s.scopes[t] = sc
}

// statementStart looks back a few tokens, which is as far as modifiers go.
func statementStart(ts syntax.Tokens, i int) int {
	for n := 0; n < 6 && i > 0 && !ts[i-1].Is(";"); n++ {
		i--
	}
	return i
}

func statementEnd(ts syntax.Tokens, i int) int { return until(ts, i, ";") }

// until gives the position of the first of texts from i on, or the end.
func until(ts syntax.Tokens, i int, texts ...string) int {
	if n := ts[i:].Index(texts...); n >= 0 {
		return i + n
	}
	return len(ts)
}

// declarators splits what follows var, let or const.
func declarators(ts syntax.Tokens) []syntax.Tokens {
	return slices.DeleteFunc(ts[:statementEnd(ts, 0)].Split(","), func(d syntax.Tokens) bool {
		return d[0].Kind != syntax.Ident && !d[0].Is("{", "[") || len(d) > 1 && !d[1].Is("=", ":", "of", "in", "!")
	})
}

// parentheses walks the group at i, and the body that it is the head of. It returns the last position that it took.
func (s *source) parentheses(ts syntax.Tokens, i int, sc *scope) int {
	before, body := ts.At(i-1), i+1
	if s.typed && ts.At(body).Is(":") {
		if n := ts[min(i+3, len(ts)):min(i+30, len(ts))].Index("{", "=>", ";", "=", "?", "("); n >= 0 {
			body = i + 3 + n
		}
	}
	keyword := !ts.At(i-2).Is(".", "?.")
	inner, end := sc.call(), body+1
	switch {
	case keyword && (before.Is("for") || before.Is("await") && ts.At(i-2).Is("for")):
		inner = sc.block()
		if !ts.At(body).Is("{") {
			end = statementEnd(ts, i)
		}
		s.walk(ts[i].Children, inner, expressions)
		s.walk(ts[i+1:end], inner, statements)
		return end - 1
	case ts.At(body).Is("=>"):
		end = until(ts, body, ",", ";")
		if ts.At(body + 1).Is("{") {
			end = body + 2
		}
	case !ts.At(body).Is("{") || keyword && before.Is("if", "while", "switch", "with") || opensClass(ts[:i]):
		s.walk(ts[i].Children, sc, expressions)
		return i
	case before.Is("catch"):
		inner = sc.block()
	case i > 0 && s.roles[&ts[i-1]] == label:
		inner.declare(before.Text)
	}
	s.declare(&ts[i], inner)
	s.walk(ts[i].Children, inner, expressions)
	s.walk(ts[body:end], inner, statements)
	return end - 1
}

func (s *source) declare(pattern *syntax.Token, sc *scope) {
	bound(pattern, nil, func(name *syntax.Token, _ []string) {
		sc.declare(name.Text)
		s.declared[name] = true
	})
	if pattern.Is("{") {
		for _, part := range pattern.Children.Split(",") {
			s.declared[&part[0]] = true
		}
	}
}

// bound yields each name that a pattern binds, with the properties that lead to it as far as they are known.
func bound(pattern *syntax.Token, at []string, yield func(name *syntax.Token, at []string)) {
	if pattern.Kind == syntax.Ident {
		yield(pattern, at)
	}
	if pattern.Kind != syntax.Group {
		return
	}
	for _, part := range pattern.Children.Split(",") {
		switch {
		case len(part) > 1 && (part[0].Is("...") || part[0].Is("private", "public", "protected", "readonly") && part[1].Kind == syntax.Ident):
			bound(&part[1], at, yield)
		case !pattern.Is("{"):
			bound(&part[0], at, yield)
		case part[0].Is("[") && len(part) > 2:
			bound(&part[2], at, yield)
		case part.At(1).Is(":") && len(part) > 2:
			bound(&part[2], extend(at, part[0].Value), yield)
		default:
			bound(&part[0], extend(at, part[0].Value), yield)
		}
	}
}

func extend(at []string, more ...string) []string { return slices.Concat(at, more) }

// imported yields the names that an import statement binds, and returns its specifier. Types are left out.
func imported(st syntax.Tokens, yield func(name *syntax.Token, at []string)) (spec string) {
	end := slices.IndexFunc(st, func(t syntax.Token) bool { return t.Kind == syntax.String })
	switch {
	case st.At(2).Is("="): // TypeScript's import a = require("a")
		yield(&st[1], nil)
		return ""
	case end < 0 || st[1].Is("(", ".") || st[1].Is("type") && !st.At(2).Is("from", ","):
		return ""
	}
	for _, clause := range st[1:max(1, end-1)].Split(",") {
		switch last := &clause[len(clause)-1]; {
		case clause[0].Is("*"):
			yield(last, nil)
		case last.Is("{"):
			for _, part := range last.Children.Split(",") {
				if !part[0].Is("type") || len(part)%2 == 1 {
					yield(&part[len(part)-1], []string{part[0].Value})
				}
			}
		default:
			yield(last, []string{"default"})
		}
	}
	return st[end].Value
}
