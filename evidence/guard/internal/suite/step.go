package suite

import (
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A StepKind is a sort of Step.
type StepKind int

// The kinds of step.
const (
	Plain     StepKind = iota
	Assertion          // also a condition whose branch fails the test
	Row                // an element of a table
	Control            // the head of a branch, loop or other block
	Exit               // return, continue or break
	Skip
	Subtest
	Log
)

// A frame is what a step does to the steps inside it.
type frame int

const (
	open     frame = iota
	loop           // runs them for each of something
	function       // holds them in a function
	branch         // runs them on a condition
	muffled        // hides their failures, or does not wait for them
)

// A Step is one statement or table row, without the blocks and rows inside it,
// which are steps of their own. The messages of assertions are left out.
type Step struct {
	Kind   StepKind
	Unit   *Unit
	Parent *Step
	Tokens syntax.Tokens
	Key    string // the same for steps that differ only in layout
	Line   int

	written syntax.Tokens
	frame   frame
	path    string // see lineage
}

// Text is the step as it was written, on one line.
func (s *Step) Text() string { return strings.Join(strings.Fields(s.Unit.File.Text(s.written)), " ") }

// Written are the step's tokens with all that is inside it.
func (s *Step) Written() syntax.Tokens { return s.written }

// Guards counts the steps around s that can keep it from running or from failing.
func (s *Step) Guards() (n int) {
	for p := s.Parent; p != nil; p = p.Parent {
		if p.frame >= branch {
			n++
		}
	}
	return n
}

// Condition is the text of the nearest guard around s, or else its own.
func (s *Step) Condition() string {
	for p := s.Parent; p != nil; p = p.Parent {
		if p.frame >= branch {
			return p.Tokens.Compact()
		}
	}
	return s.Tokens.Compact()
}

// Within reports whether s is inside outer. Every step is inside nil.
func (s *Step) Within(outer *Step) bool {
	p := s.Parent
	for p != nil && p != outer {
		p = p.Parent
	}
	return p == outer
}

// Leaves returns the function or loop that an exit ends, or nil for the whole unit.
func (s *Step) Leaves() *Step {
	p := s.Parent
	for p != nil && p.frame != function && p.frame != muffled && (s.Tokens[0].Is("return") || p.frame != loop && !p.Tokens[0].Is("case", "default")) {
		p = p.Parent
	}
	return p
}

func (u *Unit) step(kind StepKind, ts, written syntax.Tokens, parent *Step) *Step {
	s := &Step{Kind: kind, Unit: u, Parent: parent, Tokens: ts, Key: ts.Canonical(), Line: written.At(0).Line, written: written}
	u.Steps = append(u.Steps, s)
	return s
}

// A clause is a statement, or the head and body of one part of a compound statement.
type clause struct {
	head, body syntax.Tokens
	compound   bool
}

func (f *File) clauses(block syntax.Tokens) []clause {
	var out []clause
	statements := block.Statements()
	for i := 0; i < len(statements); i++ {
		s := statements[i]
		if f.Language.Indented {
			if s.Last().Kind == syntax.Block && len(s) > 2 {
				out = append(out, clause{s[:len(s)-2], s.Last().Children, true})
			} else {
				out = append(out, clause{head: s})
			}
			continue
		}
		for f.Language == lang.Go && s.Index("if", "for", "switch") >= 0 && i+1 < len(statements) &&
			(!s.Last().Is("{") || statements[i+1][0].Line == s.Last().EndLine && statements[i+1].Last().Is("{")) {
			i++
			s = slices.Concat(s, syntax.Tokens{{Kind: syntax.End, Text: ";", Value: ";"}}, statements[i])
		}
		out = f.split(out, s)
	}
	return out
}

// split appends the clauses of one statement of Go or JavaScript.
func (f *File) split(out []clause, s syntax.Tokens) []clause {
	for len(s) > 0 {
		if colon := s.Index(":"); s[0].Is("case", "default") && colon > 0 {
			out, s = append(out, clause{head: s[:colon], compound: true}), s[colon+1:]
			continue
		}
		if !s[0].Is("if", "else", "for", "while", "do", "switch", "select", "try", "catch", "finally", "{") || s.At(1).Is(".", "=", ":=") {
			return append(out, clause{head: s})
		}
		end := 1
		for end < len(s) && (!s[end].Is("else", "catch", "finally") || s[end-1].Is(".", "?.")) {
			end++
		}
		c, head := clause{compound: true}, end-1
		if f.Language == lang.JavaScript && !s[0].Is("{") {
			head = 1
			if s.At(1).Is("if", "await", "(") {
				head = s.Index("(") + 1
			}
			head = max(1, min(head, end))
		}
		c.head, c.body = s[:max(head, 1)], s[head:end]
		if c.body.At(0).Is("{") {
			c.body = c.body[0].Children
		} else if head == 0 {
			c.body = nil
		}
		out, s = append(out, c), s[end:]
	}
	return out
}

// read appends the steps of a block.
func (u *Unit) read(block syntax.Tokens, parent *Step) {
	clauses := u.File.clauses(block)
	outer, ended := parent, false
	var first *Step // of a chain of if and else
	for i, c := range clauses {
		switch {
		case !c.compound && u.File.fails(c.head):
			if parent != nil && parent.frame == branch && !ended {
				parent.Kind = Assertion
			} else if !ended {
				u.step(Assertion, syntax.Tokens{{Kind: syntax.Ident, Text: "fail", Value: "fail"}}, c.head, parent)
			}
		case !c.compound:
			s := u.readSimple(c.head, parent)
			ended = ended || s != nil && (s.Kind == Exit || s.Kind == Skip)
		case c.head[0].Is("case", "default") && c.body == nil:
			parent, ended = u.step(Control, c.head, c.head, outer), false
			parent.frame = branch
		case c.head[0].Is("else", "elif") && first != nil:
			u.readCompound(c, nil, first)
		default:
			first = u.readCompound(c, clauses[i+1:], parent)
		}
	}
}

func (u *Unit) readCompound(c clause, rest []clause, parent *Step) *Step {
	head := c.head
	if at, end := head.Index("if"), head.Index(";"); at >= 0 && end > at+1 { // Go's `if init; condition`
		u.readSimple(head[at+1:end], parent)
		head = slices.Concat(head[:at+1], head[end+1:])
	}
	h := u.File.hollow(head)
	s := u.step(Control, h.tokens, c.head, parent)
	switch names := Names(head); {
	case head[0].Is("if", "elif", "else", "case", "except", "catch"):
		s.frame = branch
	case head[0].Is("try") && slices.ContainsFunc(handlers(rest), u.File.swallows),
		head[0].Is("with") && names.Any("suppress", "raises", "assertRaises"),
		head.Index("def") >= 0 && u.unused(head.At(head.Index("def")+1).Text),
		head[0].Is("for", "while") && never.MatchString(head.Canonical()):
		s.frame = muffled
	case head.Index("def", "class") >= 0:
		s.Kind, s.frame = Plain, function
	case head.Index("for", "while", "do") >= 0:
		s.frame = loop
	}
	if head.Index("with") >= 0 {
		s.Kind = Plain
		if u.File.asserts(head) {
			s.Kind = Assertion
		}
	}
	u.inside(h, s)
	u.read(c.body, s)
	return s
}

var never = lazy.Compile(`^(while|for) (\( )?(false|False|0)( \))?$|(in|of|range) (\[ \]|\( \)|0|range \( 0 \))( \))?$|\[ : 0 \]|< 0 ;`)

func handlers(rest []clause) []clause {
	end := slices.IndexFunc(rest, func(c clause) bool { return !c.head[0].Is("except", "catch") })
	if end < 0 {
		return rest
	}
	return rest[:end]
}

// swallows reports whether a handler would hide a failed assertion.
func (f *File) swallows(c clause) bool {
	catches := f.Language != lang.Python || len(c.head) == 1 || Names(c.head).Any("Exception", "BaseException", "AssertionError")
	return catches && !Names(c.body).Any("raise", "throw", "fail", "done", "reject")
}

// unused reports whether the unit mentions a name only where it defines it.
func (u *Unit) unused(name string) bool {
	n := 0
	for list := range u.Tokens.Lists() {
		for i, t := range list {
			if t.Is(name) && (!list.At(i-1).Is("=") || !list.At(i-2).Is("_")) || t.Is("@") {
				n++
			}
		}
	}
	return u.Kind == Case && (n < 2 || name == "_")
}

func (u *Unit) readSimple(written syntax.Tokens, parent *Step) *Step {
	f := u.File
	if len(written) == 1 && written[0].Is("pass", "...") {
		return nil
	}
	h := f.hollow(written)
	kind := f.classify(h.tokens)
	switch kind {
	case Assertion:
		h.tokens = f.withoutMessage(h.tokens)
	case Subtest:
		h.tokens = h.tokens[:len(h.tokens)-1]
	}
	s := u.step(kind, h.tokens, written, parent)
	if len(h.bodies) > 0 {
		s.frame = function
		if u.muffles(h) {
			s.frame = muffled
		}
	}
	u.inside(h, s)
	return s
}

// muffles reports whether the test can pass whatever happens in the functions of a statement.
func (u *Unit) muffles(h hollowed) bool {
	s, names := h.tokens, Names(h.tokens)
	if at := s.Index("=", ":="); at > 0 && s.At(at+1).Is("func", "function", "async", "(") && s.Last().Is("{") && !s.At(at-2).Is(".") {
		return u.unused(s[at-1].Text)
	}
	if s[0].Is("function") {
		return u.unused(s.At(1).Text)
	}
	waited := s.Index("await", "return") >= 0 || u.Names().Any("done", "Wait")
	return !waited && (s[0].Is("go") || names.Any("then", "setTimeout", "setImmediate", "nextTick")) ||
		s[0].Is("(") && s.At(1).Is("=>") || names.Any("throws", "toThrow") || names["catch"] && len(h.bodies[len(h.bodies)-1]) == 0
}

func (u *Unit) inside(h hollowed, s *Step) {
	u.rows(h, s)
	for _, body := range h.bodies {
		u.read(body, s)
	}
}

func (u *Unit) rows(h hollowed, table *Step) {
	for _, row := range h.rows {
		inner := hollowed{file: u.File}
		s := u.step(Row, inner.functions(row), row, table)
		s.frame = function
		u.inside(inner, s)
	}
}

// Function returns the step that holds the function that s is in, or nil for the unit itself.
func (s *Step) Function() *Step {
	p := s.Parent
	for p != nil && p.frame != function && p.frame != muffled {
		p = p.Parent
	}
	return p
}

// Title is the name of a subtest, if it is written out.
func (s *Step) Title() string {
	if first := s.written.Last().Children.At(0); s.Kind == Subtest && first.Kind == syntax.String {
		return first.Value
	}
	return ""
}
