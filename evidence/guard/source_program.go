package guard

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/role"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// reach bounds how many siblings are read to find the end of an expression.
const reach = 120

// A program is one version of a source file, with its constants folded and its functions found.
type program struct {
	path     string
	roles    *role.Table
	language *lang.Language
	lines    []string
	comments syntax.Tokens
	tokens   syntax.Tokens
	spots    []spot
	routines []*routine

	// constants are the names that are assigned once, and a literal at that.
	constants map[string]syntax.Tokens
	assigned  map[string]int
	aliases   map[string]string
	imports   []syntax.Token  // Value is the module's path
	modules   map[string]bool // the first names of the imports
	refs      []reference
	linked    linkage // empty on the base
}

// A spot is one token with its siblings, and the innermost function around it.
type spot struct {
	list syntax.Tokens
	i    int
	in   *routine // nil at the top level
}

func (s spot) at(offset int) syntax.Token { return s.list.At(s.i + offset) }

// until returns the siblings from offset on, up to the first of stops.
func (s spot) until(offset int, stops ...string) syntax.Tokens {
	from := min(s.i+offset, len(s.list))
	rest := s.list[from:min(from+reach, len(s.list))]
	if n := rest.Index(stops...); n >= 0 {
		return rest[:n]
	}
	return rest
}

// since returns the siblings before the spot, back to the nearest of stops.
func (s spot) since(stops ...string) syntax.Tokens {
	from := s.i
	for from > max(s.i-reach, 0) && !s.list[from-1].Is(stops...) {
		from--
	}
	return s.list[from:s.i]
}

// A routine is a function, method or lambda.
type routine struct {
	name   string
	line   int
	params []string
	// receiver is that of a Go method.
	receiver string
	// body is statements. A lambda's is given a "return".
	body  syntax.Tokens
	outer *routine
	// locals are what each variable was last given.
	locals map[string]syntax.Tokens
	// atLoad is set if it runs when its file is loaded.
	atLoad bool
}

// label is the name of the routine, or of the nearest named one around it.
func (r *routine) label() string {
	for r != nil && r.name == "" {
		r = r.outer
	}
	if r == nil {
		return ""
	}
	return r.name
}

func (r *routine) outermost() *routine {
	for r != nil && r.outer != nil {
		r = r.outer
	}
	return r
}

func (r *routine) runsAtLoad() bool { return r == nil || r.atLoad }

// takes reports whether ts mention a parameter or the receiver of the routine or of one around it.
func (r *routine) takes(ts syntax.Tokens) bool {
	for t := range ts.All() {
		for in := r; in != nil; in = in.outer {
			if t.Is(in.params...) || t.Is("self", "this", in.receiver) {
				return true
			}
		}
	}
	return false
}

// derives reports whether ts take a parameter, by way of a few locals at most.
func (r *routine) derives(ts syntax.Tokens) bool {
	seen := map[string]bool{}
	for range 4 {
		if r == nil || r.takes(ts) {
			return r != nil
		}
		var sources syntax.Tokens
		for t := range ts.All() {
			if t.Kind == syntax.Ident && !seen[t.Text] {
				seen[t.Text], sources = true, append(sources, r.locals[t.Text]...)
			}
		}
		ts = sources
	}
	return false
}

// traced is an expression followed by what its variable was given.
func (r *routine) traced(ts syntax.Tokens) syntax.Tokens {
	name := ts.At(0)
	if name.Is("(") {
		name = name.Children.At(0)
	}
	if r == nil || name.Kind != syntax.Ident {
		return ts
	}
	return slices.Concat(ts, r.locals[name.Text])
}

func newProgram(file, src string, parsed *syntax.File) *program {
	p := &program{path: file, language: parsed.Language, lines: strings.Split(src, "\n"), comments: parsed.Comments}
	p.tokens = parsed.Tokens
	p.constants, _ = constantsIn(p.tokens)
	p.tokens = p.fold(p.tokens)
	p.constants, p.assigned = constantsIn(p.tokens)
	p.visit(p.tokens, nil)
	for _, r := range p.routines {
		for _, param := range r.params {
			delete(p.constants, param)
		}
	}
	p.resolve()
	return p
}

func (p *program) assigns(name string) bool { return p.assigned[name] > 0 }

func (p *program) isData() bool { return path.Ext(p.path) == ".json" }

var toolingPath = lazy.Compile(`^(scripts?|tools?|hack|docs?|examples?|bench(marks?)?|build|\.\w+)/|(^|/)(setup\.py|tasks\.py|magefile\.go|(?i:gulpfile|gruntfile)\.\w+|[^/]*\.(conf(ig)?|bench(mark)?)\.\w+|\.[^/]*)$|\wtest(ing)?/[^/]*\.go$|(^|/)(testing|pytest_\w+)(/|\.\w+$)`)

// isTooling reports whether the file builds, shows or helps to test the product, and so has cause to name tests.
func (p *program) isTooling() bool { return toolingPath.MatchString(p.path) }

func (p *program) visit(list syntax.Tokens, in *routine) {
	var inner *routine
	from, to := 0, 0 // where in the list inner's body is
	for i, t := range list {
		s := spot{list, i, in}
		if from <= i && i < to {
			s.in = inner
		}
		p.spots = append(p.spots, s)
		if s.in != nil && t.Is("=", ":=", "%=") {
			s.in.locals[declaredName(s)] = s.until(0, ";", ",")
		}
		if r, offset, length := p.routineAt(s); r != nil {
			r.line, r.outer, r.locals = t.Line, s.in, map[string]syntax.Tokens{}
			r.params = slices.DeleteFunc(r.params, func(name string) bool { return name == "self" || name == "cls" || name == "_" })
			p.routines = append(p.routines, r)
			inner, from, to = r, i+offset, i+offset+length
		}
		p.visit(t.Children, s.in)
	}
}

// routineAt recognises a function that starts at s, and says which siblings are its body.
func (p *program) routineAt(s spot) (r *routine, offset, length int) {
	switch t := s.at(0); {
	case p.language == lang.Go && t.Is("func"):
		return goRoutine(s)
	case p.language == lang.JavaScript && t.Is("("):
		return jsRoutine(s)
	case p.language != lang.Python:
	case t.Is("def") || t.Is("if") && s.at(1).Is("__name__") && s.at(2).Is("=="):
		whole := s.until(0, ";")
		return &routine{name: s.at(1).Text, params: firstNames(s.at(2).Children), body: whole.Last().Children}, len(whole) - 1, 1
	case t.Is("lambda"):
		params := s.until(1, ":")
		body := s.until(len(params)+2, ",", ";")
		return &routine{name: assignedName(s), params: firstNames(params), body: returning(body)}, len(params) + 2, len(body)
	}
	return nil, 0, 0
}

func goRoutine(s spot) (*routine, int, int) {
	head := s.until(0, ";", ",", "=")
	for n, t := range head {
		if !t.Is("{") || head[n-1].Is("struct", "interface") {
			continue
		}
		r, params := &routine{name: assignedName(s), body: t.Children}, head[1:n]
		if params.At(0).Is("(") && params.At(1).Kind == syntax.Ident && params.At(2).Is("(") {
			r.receiver, params = params[0].Children.At(0).Text, params[1:]
		}
		if params.At(0).Kind == syntax.Ident {
			r.name = params[0].Text
		}
		r.params = firstNames(params.At(params.Index("(")).Children)
		r.atLoad = s.in.runsAtLoad() && (r.name == "init" || s.at(n+1).Is("("))
		return r, n, 1
	}
	return nil, 0, 0
}

func jsRoutine(s spot) (*routine, int, int) {
	n := 1
	if s.at(1).Is(":") { // a return type
		n += 1 + len(s.until(2, "{", "=>", ";", ",", "(", "?"))
	}
	if !s.at(n).Is("{", "=>") || s.at(-1).Is("if", "for", "while", "switch", "catch", "with", "await") || s.at(-2).Is("extends") {
		return nil, 0, 0
	}
	r := &routine{params: firstNames(s.at(0).Children)}
	switch before := s.at(-1); {
	case before.Is("["):
		r.name = before.Children.Last().Value
	case before.Kind == syntax.Ident && !before.Is("function", "async", "return", "default"):
		r.name = before.Text
	default:
		r.name = assignedName(s)
	}
	if s.at(n).Is("=>") {
		n++
	}
	if s.at(n).Is("{") {
		r.body = s.at(n).Children
		return r, n, 1
	}
	body := s.until(n, ",", ";")
	r.body = returning(body)
	return r, n, len(body)
}

// assignedName is the variable, property or key that the function at s is given to.
func assignedName(s spot) string {
	n := -1
	for s.at(n).Is("function", "async", "*") {
		n--
	}
	switch target := s.at(n - 1); {
	case !s.at(n).Is("=", ":=", ":", ","), s.at(n).Is(",") && target.Kind != syntax.String:
		return ""
	case target.Is("["):
		return target.Children.Last().Value
	default:
		return target.Value
	}
}

func returning(value syntax.Tokens) syntax.Tokens {
	return append(syntax.Tokens{{Kind: syntax.Ident, Text: "return", Value: "return"}}, value...)
}

// firstNames lists the names in a list of parameters.
func firstNames(params syntax.Tokens) []string {
	var names []string
	for _, param := range params.Split(",") {
		if param[0].Is("...", "*", "**") {
			param = param[1:]
		}
		if first := param.At(0); first.Kind == syntax.Ident {
			names = append(names, first.Text)
		} else {
			names = append(names, firstNames(first.Children)...)
		}
	}
	return names
}
