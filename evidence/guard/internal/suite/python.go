package suite

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var pythonHook = lazy.Compile(`^(pytest_\w+|load_tests|(async)?([sS]et[uU]p|[tT]ear[dD]own)(Class|Module|_\w+)?)$`)

// readPython reads a module, or the body of a class.
func (f *File) readPython(body syntax.Tokens, in scope) {
	statements := body.Statements()
	for _, s := range statements {
		switch {
		case s[0].Is("pytestmark"):
			in = f.marked(in, s)
		case s[0].Is("__test__") && s.Last().Is("False"):
			in.Off = f.Text(s)
		}
	}
	var decorators []syntax.Tokens
	for _, s := range statements {
		keyword := s.Index("def", "class")
		switch {
		case s[0].Is("@"):
			decorators = append(decorators, s)
			continue
		case s[0].Is("import", "from"):
			f.readPythonImport(s)
		case keyword >= 0 && s.Last().Kind == syntax.Block:
			f.readDefinition(s, s[keyword:], decorators, in)
		case s[0].Is("if", "else", "elif", "try", "except") && defines(s.Last().Children):
			f.readPython(s.Last().Children, in.unless(s[:len(s)-1].Compact()))
		case s[0].Is("if") && s.At(1).Is("__name__"):
		case s[0].Kind == syntax.Ident && s.At(1).Is("=", ":") && s.Last().Kind != syntax.Block:
			f.disable(in.Scope+s[0].Text, s)
			f.add(Value, s[0].Text, in, s).read(s, nil)
		default:
			f.add(Effect, "", in, s).read(s, nil)
		}
		decorators = nil
	}
}

func defines(block syntax.Tokens) bool {
	return slices.ContainsFunc(block.Statements(), func(s syntax.Tokens) bool { return s[0].Is("def", "class", "async", "import", "from") })
}

// disable notes that a later statement takes the place of a test or a class of tests.
func (f *File) disable(name string, by syntax.Tokens) {
	for _, u := range f.Units {
		if u.Kind == Case && len(u.Unless) == 0 && (u.Name() == name || strings.HasPrefix(u.Scope, name+"::")) {
			u.Off = "replaced by a later " + by.Compact()
		}
	}
}

func (f *File) readDefinition(whole, s syntax.Tokens, decorators []syntax.Tokens, in scope) {
	name, marks := s.At(1).Text, Names(slices.Concat(decorators...))
	for _, d := range decorators {
		in = f.marked(in, d)
	}
	f.disable(in.Scope+name, s[:2])
	kind := Helper
	switch {
	case s[0].Is("class"):
		f.add(Helper, name, in, whole[:len(whole)-1])
		in.Scope += name + "::"
		if !strings.HasPrefix(name, "Test") && len(s.At(2).Children) == 0 && !f.inherited(name) {
			in.Off = "class " + name
		}
		for _, d := range decorators {
			f.add(Table, "", in, d).read(d, nil)
		}
		f.readPython(s.Last().Children, in)
		return
	case pythonHook.MatchString(name) && !marks["fixture"] || marks["autouse"]:
		kind = Hook
	case strings.HasPrefix(name, "test") && !marks["fixture"]:
		kind = Case
	}
	u := f.add(kind, name, in, slices.Concat(slices.Concat(decorators...), whole))
	u.Line = whole[0].Line
	for _, d := range decorators {
		if names := Names(d); names["parametrize"] || !names["mark"] && !skips(d) {
			u.read(d, nil)
		}
	}
	if kind == Helper {
		u.step(Plain, s[2:3], s[:3], nil) // for its default values
	}
	u.read(s.Last().Children, nil)
}

// inherited reports whether a class of the file has name as a base.
func (f *File) inherited(name string) bool {
	for i, t := range f.Tokens {
		if t.Is("class") && f.Tokens.At(i+2).Children.Index(name) >= 0 {
			return true
		}
	}
	return false
}

func skips(ts syntax.Tokens) bool {
	return Names(ts).Any("skip", "skipif", "skipIf", "skipUnless", "xfail", "expectedFailure")
}

// marked applies a decorator or a pytestmark.
func (f *File) marked(in scope, mark syntax.Tokens) scope {
	if mark.Index("parametrize") >= 0 {
		return in
	}
	if !skips(mark) {
		// A mark may go by a name that the file gave it.
		i := slices.IndexFunc(f.Units, func(u *Unit) bool { return u.Kind == Value && mark.At(1).Is(u.Title) && skips(u.Tokens) })
		if i < 0 {
			return in
		}
		mark = f.Units[i].Tokens
	}
	args := mark.Last().Children.Split(",")
	always := len(args) == 0 || args[0].At(1).Is("=") && !args[0][0].Is("condition") || len(args[0]) == 1 && args[0][0].Is("True")
	if names := Names(mark); names.Any("skip", "expectedFailure") || always && !names["skipUnless"] {
		in.Off = mark.Compact()
		return in
	}
	if len(args) > 0 {
		return in.unless("skip if " + args[0].Compact())
	}
	return in
}

func (f *File) readPythonImport(s syntax.Tokens) {
	at, from := s.Index("import"), ""
	if at > 0 {
		from = strings.ReplaceAll(s[1:at].Canonical(), " ", "") + "."
	}
	for _, part := range s[at+1:].Split(",") {
		name, module := part[0].Text, part
		if as := part.Index("as"); as > 0 {
			name, module = part.Last().Text, part[:as]
		} else if name == "*" {
			name = from + name
		} else {
			module = part[:1]
		}
		f.Imports[name] = from + strings.ReplaceAll(module.Canonical(), " ", "")
	}
}

// Parameters names the fixtures and arguments that a Python test takes.
func (u *Unit) Parameters() (names []string) {
	for _, p := range u.Tokens.At(u.Tokens.Index("def") + 2).Children.Split(",") {
		names = append(names, p[0].Text)
	}
	return names
}
