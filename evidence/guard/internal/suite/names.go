package suite

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// A Set is a set of names.
type Set map[string]bool

// Any reports whether one of names is in the set.
func (s Set) Any(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return s[name] })
}

// Names are the identifiers and keywords in ts, at any depth.
func Names(ts syntax.Tokens) Set {
	names := Set{}
	for t := range ts.All() {
		if t.Kind == syntax.Ident {
			names[t.Text] = true
		}
	}
	return names
}

// Strings are the contents of the strings in ts, at any depth.
func Strings(ts syntax.Tokens) []string {
	var all []string
	for t := range ts.All() {
		if t.Kind == syntax.String {
			all = append(all, t.Value)
		}
	}
	return all
}

// A Call is a call and the dotted names that lead to it.
type Call struct {
	Path []string
	Args syntax.Tokens
}

// Name is the last of the call's names.
func (c Call) Name() string { return c.Path[len(c.Path)-1] }

// Calls lists the calls in ts, at any depth.
func Calls(ts syntax.Tokens) []Call {
	var calls []Call
	for list := range ts.Lists() {
		for i, t := range list {
			if t.Kind != syntax.Ident || !list.At(i+1).Is("(") || list.At(i-1).Is("def", "function", "func", "class") ||
				t.Is("if", "elif", "for", "while", "switch", "catch", "func", "function", "async", "return", "in", "not", "and", "or", "typeof") {
				continue
			}
			start := i
			for list.At(start-1).Is(".", "?.") && list.At(start-2).Kind == syntax.Ident {
				start -= 2
			}
			c := Call{Args: list[i+1].Children}
			for ; start <= i; start += 2 {
				c.Path = append(c.Path, list[start].Text)
			}
			calls = append(calls, c)
		}
	}
	return calls
}

// Substance is what a step says beyond its shape: its literals, and the names that it calls.
func Substance(ts syntax.Tokens) Set {
	set := Set{}
	for t := range ts.All() {
		if t.Kind == syntax.String || t.Kind == syntax.Number || t.Kind == syntax.Regexp || t.Is("true", "false", "True", "False") {
			set["="+strings.Join(strings.Fields(t.Value), " ")] = true
		}
	}
	for _, c := range Calls(ts) {
		set[c.Name()] = true
	}
	return set
}

// Targets returns what the step assigns to, each as it was written.
func (s *Step) Targets() []syntax.Tokens {
	ts := s.Tokens
	if ts.At(0).Is("const", "let", "var") {
		ts = ts[1:]
	}
	at := ts.Index("=", ":=", "+=", "-=", "*=", "/=", "|=", "||=", "??=", "++", "--")
	switch {
	case s.Kind == Row || s.Kind == Control || ts.At(0).Is("with", "@", "def"):
		return nil
	case ts.At(0).Is("del", "delete") && !ts.At(1).Is("("):
		return ts[1:].Split(",")
	case at < 0:
		return nil
	}
	return ts[:at].Split(",")
}

// bound lists the names that ts declares, assigns to or takes as parameters, and the fields of its structs.
func bound(ts syntax.Tokens, language *lang.Language) Set {
	names := Set{}
	all := func(ts syntax.Tokens) {
		for name := range Names(ts) {
			names[name] = true
		}
	}
	firsts := func(ts syntax.Tokens) {
		for _, part := range ts.Split(",", ";") {
			if at := slices.IndexFunc(part, func(t syntax.Token) bool { return !t.Is("*", "**", "...") }); at >= 0 {
				all(part[at : at+1])
			}
		}
	}
	for list := range ts.Lists() {
		start := 0
		for i, t := range list {
			next := list.At(i + 1)
			switch {
			case t.Is(";"):
				start = i + 1
			case t.Is("const", "let", "var") && next.Is("("):
				firsts(next.Children)
			case t.Is("const", "let", "var", "as", "type") && i+1 < len(list):
				all(list[i+1 : i+2])
			case t.Is("func", "function", "def", "class", "catch", "struct"):
				// Go has up to three lists: the receiver, the parameters and the results.
				for _, part := range list[i+1 : min(i+5, len(list))] {
					if part.Kind == syntax.Ident && part.Text == next.Text {
						names[part.Text] = true
					} else if part.Is("(") && !t.Is("class") || part.Is("{") && t.Is("struct") {
						firsts(part.Children)
					}
					if part.Is("{", ":", ";", ",") {
						break
					}
				}
			case t.Is("=>"):
				firsts(list.At(i - 1).Children)
			case t.Is("for", "lambda"):
				if end := list[i:].Index("in", ":"); end > 0 {
					all(list[i+1 : i+end])
				}
			case t.Is(":="), t.Is("=") && list.Last().Is(";") && list.At(i-1).Kind == syntax.Ident && language.Indented:
				for j := i - 1; j >= start && list[j].Kind == syntax.Ident && !list.At(j-1).Is("."); j -= 2 {
					names[list[j].Text] = true
					if !list.At(j-1).Is(",", ":") {
						break
					}
				}
			}
		}
	}
	return names
}

// Own lists the names that a file gives to its own variables, parameters and members. A nil File has none.
func (f *File) Own() Set {
	if f == nil {
		return nil
	}
	names := maps.Clone(f.bound)
	for list := range f.Tokens.Lists() {
		inType := false
		for i, t := range list {
			switch {
			case t.Is("self", "this") && list.At(i+1).Is(".") && list.At(i+3).Is("=", ":"):
				names[list.At(i+2).Text] = true
			case t.Is("class", "interface", "enum", "type", ";"):
				inType = !t.Is(";")
			case inType && (t.Is("{") || t.Kind == syntax.Block):
				for _, member := range t.Children.Split(",", ";") {
					if at := slices.IndexFunc(member, func(t syntax.Token) bool { return !t.Is("readonly", "static", "public") }); at >= 0 {
						names[member[at].Text] = true
					}
				}
			}
		}
	}
	maps.DeleteFunc(names, func(name string, _ bool) bool { return f.Imports[name] != "" })
	return names
}
