package suite

import (
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	writing = lazy.Compile(`^(WriteFile|Create|OpenFile|Remove|RemoveAll|Rename|Symlink|Chmod|Truncate|createWriteStream|` +
		`(writeFile|appendFile|copyFile|rename|rm|unlink|symlink|cp)(Sync)?|write_text|write_bytes|touch|rmtree|copy2|copyfile|copytree)$`)
	// Spawning matches the functions that start a process.
	Spawning    = lazy.Compile(`^(Command(Context)?|(exec|execFile|spawn)(Sync)?|run|check_output|check_call|Popen|system|getoutput)$`)
	writingTool = lazy.Compile(`(^|[\s/])((ba)?sh|sed|cp|mv|rm|ln|tee|git|patch|perl|touch|make)(\s|$)|\s>|writeFile|\.write`)
	temporary   = lazy.Compile(`(?i)te?mp|isolated_filesystem`)
	setting     = lazy.Compile(`^(?i:set|reset|register|unregister|enable|disable|configure|install|override|use|patch|mock|doMock|stub|spyOn|chdir|reload|defineProperty|putenv)($|[A-Z_]|attr|item|env)`)
	patching    = lazy.Compile(`(^|\.)(patch(\.object|\.multiple)?|setattr|delattr|spyOn|stub|replace|defineProperty|assign|(doM|m)ock(\.(method|module|getter))?|unstable_mockModule)$`)
)

// Temporary reports whether the unit works in a temporary directory.
func (u *Unit) Temporary() bool {
	for name := range u.Names() {
		if temporary.MatchString(name) && !strings.Contains(strings.ToLower(name), "templ") && !strings.Contains(strings.ToLower(name), "attempt") {
			return true
		}
	}
	return false
}

// Writes reports whether the step may write a file that outlives its test.
func (s *Step) Writes() bool {
	writes := func(c Call) bool {
		switch {
		case c.Name() == "open":
			return slices.ContainsFunc(Strings(c.Args), func(mode string) bool { return len(mode) < 4 && strings.ContainsAny(mode, "wax+") })
		case Spawning.MatchString(c.Name()):
			return slices.ContainsFunc(Strings(c.Args), writingTool.MatchString)
		case s.Unit.File.Language == lang.Go && (len(c.Path) == 1 || s.Unit.Locals()[c.Path[0]]):
			return false
		}
		return writing.MatchString(c.Name()) || c.Path[0] == "shutil"
	}
	return slices.ContainsFunc(Calls(s.Tokens), writes) && !s.inTemporary()
}

// inTemporary reports whether the step's unit works in a temporary directory: its own, one that
// a value or helper of its file gives it, or, if it is a helper, one that the file's tests pass in.
func (s *Step) inTemporary() bool {
	return slices.ContainsFunc(s.Unit.File.Units, func(u *Unit) bool {
		provides := u == s.Unit || u.Kind >= Hook || s.Unit.Kind == Helper || s.Unit.Names()[u.Title]
		return provides && u.Temporary()
	})
}

// AssignsOutside reports whether the step assigns to something that its unit did not make.
func (s *Step) AssignsOutside() bool {
	if s.Unit.Kind == Value && s.Parent == nil {
		return false // it declares the value
	}
	return s.Tokens.At(0).Is("global") || slices.ContainsFunc(s.Targets(), func(target syntax.Tokens) bool {
		root := target.At(slices.IndexFunc(target, func(t syntax.Token) bool { return t.Kind == syntax.Ident })).Text
		declares := target.At(1).Is(":")
		return !declares && !slices.Contains([]string{"", "_", "this"}, root) && (!s.Unit.Locals()[root] || len(target) > 1 && s.Unit.shares(root))
	})
}

// Uses reports whether the unit mentions a name that it does not bind, other than as a member.
func (u *Unit) Uses(name string) bool {
	if u.Title == name || !u.Names()[name] || u.Locals()[name] && u.File.Language != lang.Python {
		return u.Title == name
	}
	for list := range u.Tokens.Lists() {
		for i, t := range list {
			if t.Is(name) && (!list.At(i-1).Is(".") || list.At(i-2).Is("self")) {
				return true
			}
		}
	}
	return u.Tokens == nil
}

// Mutates reports whether the step may change state that other tests see, by an assignment or by a setter.
func (s *Step) Mutates(setters Set) bool {
	// These undo their patches when the test or the block ends.
	undone := s.Tokens.At(0).Is("with", "@", "monkeypatch", "mocker", "t")
	return s.AssignsOutside() || !undone && slices.ContainsFunc(Calls(s.Tokens), func(c Call) bool {
		isSetter := setting.MatchString(c.Name()) && !harmless.MatchString(c.Name())
		return setters[c.Name()] || isSetter && (s.Unit.shares(c.Path[0]) || patching.MatchString(strings.Join(c.Path, ".")))
	})
}

var (
	harmless = lazy.Compile(`^([sS]et|set(Timeout|Immediate|Interval|Up\w*)|len|print|echo|__init__|sleep|panic|close|copy|clear(Timeout|Interval))$`)
)

// DroppedCall returns the dotted names of what the step calls, if it drops the result and the callee is not the unit's own.
func (s *Step) DroppedCall() []string {
	ts := s.Tokens
	if ts.At(0).Is("_") && ts.At(1).Is("=") && s.Unit.Kind == Value {
		ts = ts[2:]
	}
	call := callee(ts)
	isTested := s.Parent != nil && s.Parent.Kind == Assertion // as in `with raises(…):`
	isCallback := s.Unit.File.Language.Indented && s.Function() != nil
	if s.Kind != Plain || call == nil || isTested || isCallback || harmless.MatchString(call[len(call)-1]) || !s.Unit.shares(call[0]) {
		return nil
	}
	return call
}

var getter = lazy.Compile(`^(?i:get|default|global|current|instance|shared|require|import)`)

// shares reports whether a name stands for something that the unit did not make.
func (u *Unit) shares(name string) bool {
	if !u.Locals()[name] {
		return name != "this" && name != "done"
	}
	return slices.ContainsFunc(u.Steps, func(s *Step) bool {
		at := s.Tokens.Index("=", ":=")
		if at < 0 || !Names(s.Tokens[:at])[name] || s.Tokens[:at].Index(".") >= 0 {
			return false
		}
		value := s.Tokens[at+1:]
		if calls := Calls(value); len(calls) > 0 {
			return getter.MatchString(calls[0].Name())
		}
		first := slices.IndexFunc(value, func(t syntax.Token) bool { return !t.Is("&") })
		return value.At(first).Kind == syntax.Ident && !value.Last().Is("{") && !u.Locals()[value[first].Text]
	})
}

// Patched returns what the step replaces with something of its own: the names
// and strings that lead to it, such as ["cart", "total"] or ["./cart.js"].
func (s *Step) Patched() []string {
	for _, c := range Calls(s.Tokens) {
		path := strings.Join(c.Path, ".")
		if !patching.MatchString(path) || c.Name() == "replace" && c.Path[0] != "sinon" || c.Name() == "patch" && len(c.Path) > 1 && !strings.Contains(path, "mock") {
			continue
		}
		var target []string
		for i, arg := range c.Args.Split(",") {
			if i == 0 || i == 1 && len(arg) == 1 && arg[0].Kind == syntax.String {
				target = append(target, words(arg)...)
			}
		}
		return target
	}
	for _, target := range s.Targets() {
		names := words(target)
		if len(names) == 2 && names[0] == "self" && strings.HasPrefix(names[1], "assert") {
			return names
		}
		if len(names) > 0 && s.Unit.Kind != Value && (!s.Unit.Locals()[names[0]] || len(names) > 1 && s.Unit.shares(names[0])) {
			return names
		}
	}
	return nil
}

func words(ts syntax.Tokens) []string {
	var all []string
	for t := range ts.All() {
		if t.Kind == syntax.Ident || t.Kind == syntax.String {
			all = append(all, t.Value)
		}
	}
	return all
}
