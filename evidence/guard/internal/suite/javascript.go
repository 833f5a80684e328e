package suite

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	jsGroup = lazy.Compile(`^[xf]?(describe|context|suite)$`)
	jsCase  = lazy.Compile(`^([xf]?it|x?test|x?specify)$`)
	jsHook  = lazy.Compile(`^((before|after)(Each|All)?|setup|teardown|suite(Setup|Teardown))$`)
)

// readJavaScript reads a module, or the body of a group of tests.
func (f *File) readJavaScript(body syntax.Tokens, in scope) {
	for _, s := range body.Statements() {
		for len(s) > 1 && s[0].Is("export", "default", "await", "void", "declare") {
			s = s[1:]
		}
		declares := s[0].Is("const", "let", "var")
		switch {
		case s[0].Kind == syntax.String && len(s) == 1:
		case s[0].Is("import") && !s.At(1).Is("(", "."), declares && s.Index("require", "import") > 0 && s.At(s.Index("require", "import")+1).Is("("):
			f.readJavaScriptImport(s)
		case f.readTestCall(s, in):
		case holdsTests(s):
			f.readGenerator(s, in)
		case declares:
			f.add(Value, s.At(1).Text, in, s).read(s, nil)
			if u := f.Units[len(f.Units)-1]; s.Index("=>", "function") > 0 {
				u.Kind = Helper
			} else if s.At(1).Kind == syntax.Group {
				u.Title = s[1:2].Compact()
			}
		case s[0].Is("function", "class", "async", "abstract", "type", "interface", "enum") && s.At(1).Kind != syntax.Group:
			name := slices.IndexFunc(s[1:], func(t syntax.Token) bool { return !t.Is("function", "class", "*") })
			if u := f.add(Helper, s.At(name+1).Text, in, s); !s[0].Is("type", "interface") {
				u.read(s, nil)
			}
		default:
			f.add(Effect, "", in, s).read(s, nil)
		}
	}
}

func (f *File) readJavaScriptImport(s syntax.Tokens) {
	module, end := "", s.Index("from", "=")
	for t := range s[max(end, 0):].All() {
		if t.Kind == syntax.String && module == "" {
			module = t.Value
		}
	}
	if end < 0 {
		f.Imports[module] = module
		return
	}
	for list := range s[1:end].Lists() {
		for _, part := range list.Split(",") {
			if last := part.Last(); last.Kind == syntax.Ident && !last.Is("type") {
				f.Imports[last.Text] = module
			}
		}
	}
}

// testCall returns the dotted names of a statement such as `it.skip.each(rows)("title", fn)`.
func testCall(s syntax.Tokens) (names []string, kind Kind, ok bool) {
	if s.At(0).Is("t", "tap", "Deno") && s.At(1).Is(".") {
		s = s[2:]
	}
	if !s.Last().Is("(") && s.At(len(s)-2).Kind != syntax.Group || s.Index("=", "=>") >= 0 {
		return nil, 0, false
	}
	for _, t := range s {
		if t.Kind == syntax.Ident {
			names = append(names, t.Text)
		}
	}
	switch {
	case s[0].Kind != syntax.Ident || !jsGroup.MatchString(names[0]) && !jsCase.MatchString(names[0]) && !jsHook.MatchString(names[0]):
		return nil, 0, false
	case slices.ContainsFunc(names, jsHook.MatchString):
		return names, Hook, true
	case slices.ContainsFunc(names, jsGroup.MatchString):
		return names, Table, true
	}
	return names, Case, true
}

func holdsTests(s syntax.Tokens) bool {
	for list := range s.Lists() {
		for i, t := range list {
			if t.Kind == syntax.Ident && (jsCase.MatchString(t.Text) || jsGroup.MatchString(t.Text)) && !list.At(i-1).Is(".", "?.", "function") {
				for list.At(i + 1).Is(".") {
					i += 2
				}
				if args := list.At(i + 1); args.Is("(") && args.Children.Index("=>", "function") > 0 {
					return true
				}
			}
		}
	}
	return false
}

// readTestCall reads a test, a group or a hook, and reports whether s is one.
func (f *File) readTestCall(s syntax.Tokens, in scope) bool {
	names, kind, ok := testCall(s)
	if !ok {
		return false
	}
	call := len(s) - 1
	for i, t := range s {
		if t.Is("(") && t.Children.Index("=>", "function") >= 0 && !s.At(i-1).Is("each", "for") {
			call = i
		}
	}
	args := s[call].Children.Split(",")
	if len(args) == 0 {
		return false
	}
	in = f.modified(in, s[:call], names, args)
	if kind == Hook {
		f.add(Hook, names[len(names)-1], in, s).readCallback(s[call].Children)
		return true
	}
	title := titleOf(args[0])
	in.Generated = in.Generated || strings.Contains(title, hole)
	var u *Unit
	if kind == Case {
		u = f.add(Case, title, in, s)
		if len(args) == 1 && args[0].Index("=>", "function") < 0 {
			u.Off = "no body"
		}
		if args[0].Index("=>", "function") < 0 {
			u.readCallback(s[call].Children[len(args[0]):])
		} else {
			u.readCallback(s[call].Children)
		}
	} else {
		in.Scope += title + " > "
		for _, b := range f.hollow(s[call].Children).bodies {
			f.readJavaScript(b, in)
		}
		u = f.add(Table, "", in, s[:call])
	}
	if each := s[:call].Index("each", "for"); each > 0 {
		u.read(s[each:call], nil)
	}
	return true
}

// readCallback reads the function among a call's arguments, or else the arguments, as those of a macro.
func (u *Unit) readCallback(args syntax.Tokens) {
	at := args.Index("=>", "function")
	switch body := args[at+1:].Split(","); {
	case len(body) == 0:
	case at < 0:
		u.read(args, nil)
	case body[0].Last().Is("{"):
		u.read(body[0].Last().Children, nil)
	default:
		u.read(body[0], nil)
	}
}

// modified applies the likes of `.skip`, `xit` and `{todo: true}`.
func (f *File) modified(in scope, head syntax.Tokens, names []string, args []syntax.Tokens) scope {
	for i, name := range names {
		switch {
		case i == 0 && name[0] == 'x', slices.Contains([]string{"skip", "todo", "failing", "fails", "fixme"}, name):
			in.Off = strings.Join(names, ".")
		case i == 0 && name[0] == 'f', name == "only":
			in.Only = true
		case name == "skipIf", name == "runIf":
			in = in.unless(head.Compact())
		case name == "each", name == "for":
			in.Generated = true
		}
	}
	for _, arg := range args {
		if len(arg) != 1 || !arg[0].Is("{") {
			continue
		}
		for _, option := range arg[0].Children.Split(",") {
			value := option.Last()
			switch {
			case !option[0].Is("skip", "todo", "fails", "expectFailure", "only") || len(option) == 3 && value.Is("false"):
			case option[0].Is("only"):
				in.Only = true
			case len(option) == 3 && (value.Is("true") || value.Kind == syntax.String):
				in.Off = f.Text(option)
			default:
				in = in.unless(option.Compact())
			}
		}
	}
	return in
}

func titleOf(arg syntax.Tokens) string {
	var b strings.Builder
	for _, part := range arg.Split("+") {
		pieces := part[:1]
		if part[0].Kind == syntax.Template {
			pieces = part[0].Children
		}
		for _, t := range pieces {
			if t.Kind == syntax.String && len(part) == 1 {
				b.WriteString(t.Value)
			} else {
				b.WriteString(hole)
			}
		}
	}
	return b.String()
}

// readGenerator reads a loop, condition or function that has tests inside.
func (f *File) readGenerator(s syntax.Tokens, in scope) {
	for _, c := range f.clauses(s) {
		h, inner := f.hollow(c.head), in
		switch {
		case c.head[0].Is("if", "else"):
			inner = in.unless(c.head.Compact())
		case c.head[0].Is("function", "const", "let", "var", "async"):
			inner.Scope, inner.Generated = in.Scope+hole, true
		default:
			inner.Generated = true
		}
		args := c.head.Last().Children
		if arrow := args.Index("=>"); arrow > 0 && f.readTestCall(args[arrow+1:], inner) { // `rows.forEach(r => it(…))`
			h = f.hollow(c.head[:len(c.head)-1])
		}
		u := f.add(Table, "", in, c.head)
		u.rows(h, u.step(Control, h.tokens, c.head, nil))
		for _, body := range append(h.bodies, c.body) {
			f.readJavaScript(body, inner)
		}
	}
}
