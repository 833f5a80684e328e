package jsreach

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/syntax"
)

// A unit is the least that is reached or not: a declaration, a property, a method or a top-level statement.
type unit struct {
	module *module
	owner  *variable // nil for a statement
	name   string
	key    string // of a property or method
	line   int
	// alias is set when the unit only gives another name to something.
	alias *ref

	words []word
	refs  []ref
	names []string // the properties that it may read from any object

	function bool
	class    bool // it is the heading of one
	literal  bool // it holds no call and no function
	outward  bool // it names a global
	loose    bool // it opens files by names that are not written out
	anyName  bool // it calls methods of this by names that are not written out
	// Of a function: its parameters without and with their defaults, and whether it, or the function it returns, only throws.
	shape, defaults string
	throws          bool

	digests [2]*digest // by name and by content
}

func (u *unit) isMethod() bool { return u.owner != nil && slices.Contains(u.owner.methods, u) }

type digest [sha256.Size]byte

// A word is a token without its accidents of spelling.
type word struct {
	text     string
	variable *variable
	line     int
}

// read fills in a unit from its tokens.
func (b *builder) read(u *unit, ts syntax.Tokens) {
	u.literal = true
	b.spell(u, ts)
	b.gather(u, ts)
	if params, body, ok := function(ts); ok {
		u.function, u.throws = true, onlyThrows(body)
		u.shape, u.defaults = b.parameters(params)
	}
}

// function takes apart an expression that is a function, or a method without its name.
func function(ts syntax.Tokens) (params, body syntax.Tokens, ok bool) {
	i := ts.Index("(")
	if i < 0 || i > 4 || i > 0 && !ts[0].Is("function", "async", "*", "get", "set") {
		return nil, nil, false
	}
	if ts.At(i + 1).Is("=>") {
		if !ts.At(i + 2).Is("{") {
			return ts[i].Children, nil, true
		}
		return ts[i].Children, ts[i+2].Children, true
	}
	return ts[i].Children, ts.Last().Children, len(ts) == i+2 && ts.Last().Is("{")
}

func onlyThrows(body syntax.Tokens) bool {
	if body.At(0).Is("return") {
		_, inner, _ := function(body[1:statementEnd(body, 0)])
		return onlyThrows(inner)
	}
	return body.At(0).Is("throw")
}

func (b *builder) parameters(params syntax.Tokens) (shape, defaults string) {
	var all unit
	for _, p := range params.Split(",") {
		if p[0].Is("...") {
			shape += "..."
		}
		shape += "_,"
		b.spell(&all, p)
	}
	return shape, all.text(func(v *variable) string { return v.name })
}

var keywords = strings.Fields("var let const function return if else for while of in true false null undefined typeof break continue")

// gather notes what ts refers to.
func (b *builder) gather(u *unit, ts syntax.Tokens) {
	for i := 0; i < len(ts); i++ {
		t := &ts[i]
		if r, end, ok := b.use(ts, i); ok {
			if r.spec != "" || r.variable.top {
				u.refs = append(u.refs, r)
			}
			if r.spec != "" {
				u.names, i = append(u.names, r.path...), end-1
				continue
			}
		}
		role := b.roles[t]
		if t.Kind == syntax.Ident && (role == plain || role == shorthand) && b.variables[t] == nil && !slices.Contains(keywords, t.Text) {
			u.outward = true
		}
		switch {
		case role == property, role == shorthand && b.declared[t], t.Kind == syntax.String && len(t.Value) < 40:
			u.names = append(u.names, t.Value)
		case t.Is("__dirname", "__filename"), t.Is("require", "import") && ts.At(i+1).Is("("),
			t.Is("require") && ts.At(i+2).Is("resolve"), t.Is("import") && ts.At(i+2).Is("meta"):
			u.loose = true
		case t.Is("this"):
			name, _ := step(ts, i+1)
			u.anyName = u.anyName || name == "" && ts.At(i+1).Is("[") && ts.At(i+2).Is("(", ".")
			if self := (ref{variable: u.owner}); u.key != "" && name != "" {
				u.refs = append(u.refs, self.with(name))
			} else if u.key != "" {
				u.refs = append(u.refs, self)
			}
		case t.Is("(", "=>"):
			u.literal = false
		}
		b.gather(u, t.Children)
	}
}

// text prints the words, with local variables numbered and top ones as name gives them.
func (u *unit) text(name func(*variable) string) string {
	var out strings.Builder
	numbers := map[*variable]int{}
	for _, w := range u.words {
		switch v := w.variable; {
		case v == nil && w.text == "":
			continue
		case v == nil:
			out.WriteString(w.text)
		case v.top:
			out.WriteString("@" + name(v))
		default:
			if numbers[v] == 0 {
				numbers[v] = len(numbers) + 1
			}
			out.WriteString("$" + strconv.Itoa(numbers[v]))
		}
		out.WriteByte(' ')
	}
	return out.String()
}

// The ways to know a top variable in a digest.
const (
	byName    = iota
	byContent // so that one which was renamed is the same
)

func (u *unit) digest(way int) digest {
	if u.digests[way] == nil {
		name := func(v *variable) string { return v.name }
		if way == byContent {
			name = func(v *variable) string { return u.module.content(v) }
		}
		key := u.key
		if way == byName && u.owner == u.module.exports {
			key = "" // exports.a is the same as a variable a that is exported
		}
		sum := digest(sha256.Sum256([]byte(key + " " + u.text(name))))
		u.digests[way] = &sum
	}
	return *u.digests[way]
}

// content stands for what a top variable is set to, whatever it and those that it refers to are called.
func (m *module) content(v *variable) string {
	if _, known := m.contents[v]; !known {
		sum := sha256.New()
		for _, u := range slices.Concat(v.values, v.members) {
			sum.Write([]byte(u.key + u.text(func(*variable) string { return "" })))
		}
		m.contents[v] = string(sum.Sum(nil))
	}
	return m.contents[v]
}
