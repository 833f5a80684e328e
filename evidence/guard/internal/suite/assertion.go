package suite

import (
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

var (
	failing   = lazy.Compile(`^(\w+\.)*(t|tb|b|f|tt|T|t\d)\.(Error|Fatal|Fail)(f|Now)?$|^(pytest|self|assert|expect|t)\.fail$|^fail$`)
	logging   = lazy.Compile(`^(\w+\.(Logf?|Helper|Parallel)|console\.\w+|print|(fmt|log)\.Print\w*|t\.(diagnostic|comment))$`)
	skipping  = lazy.Compile(`^((\w+\.)*(t|tb|b|f|T)\.Skip(f|Now)?|(t|this|ctx|context|test)\.(skip|todo)|(pytest\.)?(skip|xfail|importorskip)|self\.skipTest|pending)$`)
	subtest   = lazy.Compile(`^(t|s|suite|tt)\.(Run|test)$`)
	asserting = lazy.Compile(`^_?([aA]ssert|[eE]xpect)([A-Z_]\w*)?$|^(raises|warns|deprecated_call|(deep|not)?(Deep)?([sS]trict)?[eE]qual)$`)
	checking  = lazy.Compile(`^(\w+\.)*_?(?i:check|verify|ensure|compare)\w*$|^(t|is|s|suite|c)\.(is|not|ok|notOk|true|false|truthy|falsy|same|like|match|regex|throws\w*|rejects|snapshot|plan|(Not|No)?(Equal|Nil|Err|True|False|Len|Contains|Empty)\w*|Require\..*)$`)
	preparing = lazy.Compile(`^_?(?i:set|write|create|make|new|mk|init|add|reset|register|start|clean|stub|mock|with|use|chdir|skip|tear|remove|must)`)

	unary  = lazy.Compile(`(?i)^(assert|expect|ok|(assert)?(is)?(not|no)?(true|false|nil|none|error|empty|zero))f?$`)
	binary = lazy.Compile(`(?i)^(assert)?(not|doesnot)?(deep)?(strict)?(list|dict|set|tuple|count)?(equal|equals|equalvalues|equalerror|contains|len|in|is|isnot|isinstance|match|regex|regexp|erroris|errorcontains|greater|less|elementsmatch|throws|rejects)f?$`)
)

// callee returns the dotted names of a statement that only calls something, such as `await a.b().c(1)`.
func callee(s syntax.Tokens) []string {
	for s.At(0).Is("await", "defer", "void") {
		s = s[1:]
	}
	if !s.Last().Is("(") || s[0].Kind != syntax.Ident {
		return nil
	}
	var names []string
	for i, t := range s {
		switch {
		case t.Kind == syntax.Ident && (i == 0 || s[i-1].Is(".", "?.")):
			names = append(names, t.Text)
		case !t.Is(".", "?.", "(", "[", "!"):
			return nil
		}
	}
	if s[0].Is("return", "raise", "throw", "yield") {
		return nil
	}
	return names
}

// BareCall returns the dotted names of what the step calls, if it does nothing else.
func (s *Step) BareCall() []string {
	if s.Kind == Row || s.Kind == Control {
		return nil
	}
	return callee(s.Tokens)
}

func dotted(s syntax.Tokens) string { return strings.Join(callee(s), ".") }

// fails reports whether a statement fails the test whenever it is reached.
func (f *File) fails(s syntax.Tokens) bool {
	return failing.MatchString(dotted(s)) || s[0].Is("raise") && s.At(1).Is("AssertionError") ||
		f.Language == lang.Python && s[0].Is("assert") && s.At(1).Is("False") && (len(s) == 2 || s[2].Is(","))
}

func (f *File) classify(s syntax.Tokens) StepKind {
	call := s
	if s[0].Is("return") {
		call = s[1:]
	}
	name := dotted(call)
	switch {
	case skipping.MatchString(name), s[0].Is("raise") && s.Index("SkipTest") > 0:
		return Skip
	case logging.MatchString(name):
		return Log
	case subtest.MatchString(name):
		return Subtest
	case f.asserts(s), checking.MatchString(name):
		return Assertion
	case s[0].Is("return", "continue", "break", "goto"), name == "runtime.Goexit":
		return Exit
	case f.Language == lang.Go && name != "" && s.Last().Children.Index("t", "tb") >= 0 && !s.Last().Children.At(s.Last().Children.Index("t", "tb")+1).Is("."):
		if !preparing.MatchString(name[strings.LastIndex(name, ".")+1:]) {
			return Assertion
		}
	}
	return Plain
}

// asserts reports whether a statement calls an assertion library.
func (f *File) asserts(s syntax.Tokens) bool {
	for list := range s.Lists() {
		for i, t := range list {
			next := list.At(i + 1)
			switch {
			case t.Kind != syntax.Ident || list.At(i-1).Is("function", "def", "func"):
			case t.Is("assert") && (f.Language == lang.Python || next.Is(".")),
				t.Is("require") && next.Is(".") && f.Language == lang.Go,
				t.Is("should", "expect") && next.Is("."),
				next.Is("(", "<") && asserting.MatchString(t.Text):
				return true
			}
		}
	}
	return false
}

// withoutMessage drops the text that an assertion shows when it fails.
func (f *File) withoutMessage(s syntax.Tokens) syntax.Tokens {
	if comma := s.Index(","); f.Language == lang.Python && s[0].Is("assert") && comma > 0 {
		return s[:comma]
	}
	s = slices.Clone(s)
	for i, t := range s {
		name := s.At(i - 1).Text
		if f.Language == lang.Go && t.Is("require") {
			s[i].Text, s[i].Value = "assert", "assert"
		}
		// In a chain, the arguments of `.expect(…)` and `.throws(…)` are all expectations.
		if !t.Is("(") || name == "expect" && s.At(i-2).Is(".") {
			continue
		}
		keep, seen := -1, 0
		if unary.MatchString(name) {
			keep = 1
		} else if binary.MatchString(name) {
			keep = 2
		}
		if keep > 0 && f.Language == lang.Go && t.Children.At(0).Is("t", "tb", "b") {
			keep++
		}
		for j, arg := range t.Children {
			if !arg.Is(",") {
				continue
			}
			seen++
			next := t.Children.At(j + 1)
			if seen == keep && (next.Kind == syntax.String || next.Kind == syntax.Template) || next.Is("msg", "err_msg") && t.Children.At(j+2).Is("=") && t.Children[j+1:].Index(",") < 0 {
				s[i].Children = t.Children[:j]
				break
			}
		}
	}
	return s
}
