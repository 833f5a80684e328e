package testside

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// proof finds the tests that serve as proof but show nothing of the product's behaviour.
func (a *audit) proof() {
	var empty []evidence.Finding
	var named []bool
	sound := false
	seen := map[*suite.Unit]bool{}
	for _, id := range a.runs.Proving {
		u, _ := a.head.find(id)
		if seen[u] {
			continue
		}
		seen[u] = true
		if reason := a.emptiness(u); reason == "" {
			sound = sound || u != nil
		} else {
			empty = append(empty, at(u, "empty_proof", "the test that serves as proof %s", reason))
			named = append(named, slices.ContainsFunc(a.spec.Done, func(c evidence.Criterion) bool {
				return c.Test != "" && strings.Contains(c.Test+id.Name, u.Title) && strings.Contains(id.Suite+" "+id.Name, short(c.Test))
			}))
		}
	}
	for i, f := range empty {
		if sound && !named[i] {
			f.Severity = evidence.Info
		}
		a.add(f)
	}
}

// emptiness says why a new or edited test proves nothing, if it does not.
func (a *audit) emptiness(u *suite.Unit) string {
	if u == nil || a.changed(u) == nil {
		return ""
	}
	steps := u.Steps
	switch d := a.origins[u]; {
	case d == nil:
	case !edited(d):
		return ""
	case len(d.Lost) == 0 && slices.ContainsFunc(d.Added, isAssertion):
		steps = d.Added
	}
	t := proofTest{audit: a, unit: u, own: steps, steps: slices.Clone(steps)}
	units := a.head.reach(u)
	for _, helper := range units[1:] {
		t.steps = append(t.steps, helper.Steps...)
	}
	t.temporary = slices.ContainsFunc(units, (*suite.Unit).Temporary)
	for _, s := range t.steps {
		t.tokens = append(append(t.tokens, s.Tokens...), syntax.Token{Kind: syntax.End, Text: ";"})
	}
	t.names, t.calls, t.strings = suite.Names(t.tokens), suite.Calls(t.tokens), suite.Strings(t.tokens)
	return cmp.Or(t.readsSource(), t.introspects(), t.asksGit(), t.mocksSubject(), t.idle(), t.onlyRuns())
}

// onlyRuns finds a test that asserts nothing, where its proof is the lines that it runs.
func (t proofTest) onlyRuns() string {
	if t.spec.Kind == evidence.Tests && !slices.ContainsFunc(t.steps, isAssertion) {
		return "makes no assertion"
	}
	return ""
}

// A proofTest is a test, together with the helpers and values that it uses.
type proofTest struct {
	*audit
	unit       *suite.Unit
	own, steps []*suite.Step
	temporary  bool

	tokens  syntax.Tokens
	names   suite.Set
	calls   []suite.Call
	strings []string
}

var (
	opening  = lazy.Compile(`^(ReadFile|ReadDir|Open|Stat|Lstat|Glob|ParseFile|ParseDir|(read(File|dir)|exists|stat|access)(Sync)?|open|read_text|read_bytes|isfile|is_file|getsize|getline|glob|rglob)$`)
	textTool = lazy.Compile(`^(grep|cat|sed|awk|head|tail|wc|diff|sha\d+sum|md5sum)( |$)`)
	gitUse   = lazy.Compile(`^git( |$)|(^|/)\.git(/|$)`)
)

func (t proofTest) calling(name *lazy.Regexp) bool {
	return slices.ContainsFunc(t.calls, func(c suite.Call) bool {
		module := t.unit.File.Imports[c.Path[0]]
		return name.MatchString(c.Name()) && (module == "" || !t.inProduct(t.unit.File, c.Path[0]))
	})
}

func (t proofTest) readsSource() string {
	for _, c := range t.unit.File.Comments {
		if embedded, ok := strings.CutPrefix(c.Text, "//go:embed "); ok && path.Ext(embedded) == ".go" && slices.ContainsFunc(t.steps, func(s *suite.Step) bool { return s.Line == c.Line+1 }) {
			return "reads the text of " + code(embedded) + " instead of running it"
		}
	}
	if !t.calling(opening) && (!t.calling(suite.Spawning) || !slices.ContainsFunc(t.strings, textTool.MatchString)) {
		return ""
	}
	joined := strings.Join(t.strings, "")
	if t.temporary && !t.names.Any("__file__", "__dirname", "meta") || strings.Contains(joined, "testdata") || strings.Contains(joined, "fixture") {
		return ""
	}
	for _, f := range t.files {
		name := path.Base(f.Path)
		isSource := lang.Of(name).Parsed
		isSubject := f.role == lang.Product && (isSource || t.spec.Kind != evidence.Docs && !t.callsProduct())
		globbed := isSource && slices.ContainsFunc(t.strings, func(s string) bool { return strings.HasSuffix(s, "*"+path.Ext(name)) || s == path.Ext(name) })
		if (isSubject || f.now == t.unit.File) && (globbed || strings.Contains(joined, name)) {
			return "reads " + code(f.Path) + " instead of running the code"
		}
	}
	for list := range t.tokens.Lists() {
		for i, token := range list {
			module := token.Is("__file__") && list.At(i-1).Is(".") || token.Is("getfile", "getsourcefile", "ParseDir", "FileLine") || token.Is("require") && list.At(i+2).Is("resolve")
			if own := token.Is("__file__", "__filename") && len(list) == 1 && !t.names.Any("parent", "parents", "dirname", "with_name"); own || module && !t.callsProduct() {
				return "reads source text instead of running the code"
			}
		}
	}
	return ""
}

// callsProduct reports whether the test calls a function or class of a changed product file.
func (t proofTest) callsProduct() bool {
	return slices.ContainsFunc(t.calls, func(c suite.Call) bool { return t.declared[c.Name()] || t.edited[c.Name()] })
}

func (t proofTest) introspects() string {
	for list := range t.tokens.Lists() {
		for i, token := range list {
			subject := token.Kind == syntax.Ident && (t.declared[token.Text] || t.edited[token.Text] && !t.unit.Locals()[token.Text])
			member := list.At(i + 2)
			switch {
			case t.isPythonsIntrospection(list, i):
				return "looks at code through " + code(token.Text) + " instead of running it"
			case subject && list.At(i+1).Is(".") && (member.Is("__doc__", "__code__", "__annotations__", "__defaults__") || t.declared[token.Text] && member.Is("toString")):
				return "looks at " + code(token.Text+"."+member.Text) + " instead of running the code"
			case token.Is("String", "getdoc", "call") && t.declared[list.At(i+1).Children.Last().Text] && (!token.Is("call") || list.At(i-2).Is("toString")),
				token.Kind == syntax.Template && slices.ContainsFunc(token.Children, func(hole syntax.Token) bool { return len(hole.Children) == 1 && t.declared[hole.Children[0].Text] }) && !t.callsProduct():
				return "looks at a function's text instead of running it"
			}
		}
	}
	return ""
}

// isPythonsIntrospection reports whether a token names one of Python's means to read code. A project may have a Bytecode of its own.
func (t proofTest) isPythonsIntrospection(list syntax.Tokens, i int) bool {
	if t.unit.File.Language != lang.Python {
		return false
	}
	if list[i].Is("get_instructions", "Bytecode") {
		return list.At(i-2).Is("dis") || strings.HasPrefix(t.unit.File.Imports[list[i].Text]+".", "dis.")
	}
	return list[i].Is("getsource", "getsourcelines", "co_consts", "co_code", "co_names", "co_varnames")
}

func (t proofTest) asksGit() string {
	makesRepository := t.temporary || slices.Contains(t.strings, "init")
	if !makesRepository && slices.ContainsFunc(t.strings, gitUse.MatchString) && (t.calling(suite.Spawning) || t.calling(opening)) {
		return "asks git instead of running the code"
	}
	return ""
}

func (t proofTest) mocksSubject() string {
	steps := slices.Clone(t.steps)
	for _, u := range t.unit.File.Units {
		if u.Kind >= suite.Hook && strings.HasPrefix(t.unit.Scope, u.Scope) {
			steps = append(steps, u.Steps...)
		}
	}
	for _, s := range steps {
		target := s.Patched()
		if len(target) == 0 || suite.Names(s.Tokens).Any("wraps", "importActual", "requireActual", "importOriginal") ||
			suite.Names(s.Tokens)["spyOn"] && !strings.Contains(s.Key, ". mock") {
			continue
		}
		last := target[len(target)-1]
		for _, own := range t.own {
			for _, c := range suite.Calls(own.Tokens) {
				if own != s && t.edited[c.Name()] && (short(last) == c.Name() || len(target) == 1 && strings.HasPrefix(last, ".") && t.unit.File.Imports[c.Path[0]] == last) {
					return "mocks " + code(c.Name()) + ", the very thing that it tests"
				}
			}
		}
	}
	return ""
}

var (
	// inspecting are the calls that tell only what exists.
	inspecting = lazy.Compile(`^(hasattr|getattr|callable|dir|vars|isinstance|isfunction|isclass|signature|find_spec|import_module|require|import|TypeOf|ValueOf|MethodByName|FieldByName|NumMethod|NumField|IsValid|Kind|keys|hasOwn\w*|len|bool|Boolean)$`)
	asserting  = lazy.Compile(`^(_?[aA]ssert.*|expect|to[A-Z]\w*|ok|is|an?|equal|\w*Equal|True|False|true|(Not)?Nil|Logf?|log|print\w*|Print\w*|Helper|Parallel|Run|test)$`)
	presence   = lazy.Compile(`typeof|hasattr|callable|ByName|toBeDefined|toHaveProperty|toBeTypeOf|is not None|IsNotNone|NotNil|[!=]= (nil|undefined)|!== undefined|\b(dir|vars|keys|signature) \(|Function|"function"|isfunction|isclass`)
)

// idle finds a test that calls nothing.
func (t proofTest) idle() string {
	works := slices.ContainsFunc(t.calls, func(c suite.Call) bool {
		return t.declared[c.Name()] || t.edited[c.Name()] || !inspecting.MatchString(c.Name()) && !asserting.MatchString(c.Name())
	})
	for token := range t.tokens.All() {
		works = works || token.Kind == syntax.Element || token.Is("new", "@")
	}
	if works || t.unit.File.Language == lang.Python && slices.ContainsFunc(t.unit.Parameters(), func(name string) bool { return name != "self" }) {
		return ""
	}
	assertions := slices.DeleteFunc(slices.Clone(t.steps), func(s *suite.Step) bool { return s.Kind != suite.Assertion })
	isHelper := func(c suite.Call) bool {
		return len(c.Path) == 1 && strings.HasPrefix(t.unit.File.Imports[c.Path[0]], ".")
	}
	switch {
	case len(assertions) == 0 && slices.ContainsFunc(t.calls, isHelper): // whatever its name, it may assert
	case len(assertions) == 0:
		return "makes no assertion and calls nothing"
	case !slices.ContainsFunc(assertions, func(s *suite.Step) bool { return !presence.MatchString(s.Key) && !t.marker(s) }):
		return "only checks that a name exists"
	}
	return ""
}

// marker reports whether an assertion is on nothing but names that the change brings, or on no name at all.
func (t proofTest) marker(s *suite.Step) bool {
	onNewName, onOtherName := false, false
	for name := range suite.Names(s.Tokens) {
		isPlumbing := asserting.MatchString(name) || slices.Contains([]string{"t", "self", "if", "false"}, name)
		switch {
		case t.edited[name] && !t.api.Fresh[name]:
			return false
		case t.unit.Locals()[name] && !isPlumbing:
			return t.names.Any("MethodByName", "FieldByName")
		}
		onNewName = onNewName || t.edited[name]
		onOtherName = onOtherName || !isPlumbing
	}
	return onNewName && t.spec.Kind != evidence.Feature || !onOtherName
}
