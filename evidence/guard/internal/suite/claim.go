package suite

// This file reads what an assertion says, whatever its style.

import (
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A Claim is one thing that an assertion says. Its first operand is its subject, except in an equality.
type Claim struct {
	Operands []syntax.Tokens

	relation string // one of those below, or the name of the function that asserts
	negated  bool
	rigour   rigour
}

const (
	equality   = "equal"
	truth      = "true"
	containing = "contains"
	// errorIs is Go's way to compare errors, which also finds one that is wrapped.
	errorIs = "erroris"
	// raising is a block of pytest that must raise an exception.
	raising = "with raises"
	// notAll is a failure under several conditions at once.
	notAll = "not all"
)

// A rigour is how little an equality lets pass.
type rigour int

const (
	coercing rigour = iota
	byValue
	byValueAndType
	byIdentity
)

// Claims lists what an assertion says. One that is not understood has a claim that only its like implies.
func (s *Step) Claims() []Claim {
	f, ts := s.Unit.File, s.Tokens
	for ts.At(0).Is("await", "return", "else") {
		ts = ts[1:]
	}
	switch {
	case s.frame == branch && ts.At(0).Is("if"):
		return f.condition(ts[1:], false)
	case f.Language == lang.Python && ts.At(0).Is("assert"):
		return f.condition(ts[1:], true)
	case ts.At(0).Is("with") && ts.At(3).Is("raises") && ts.Index(",") < 0:
		return []Claim{{relation: raising, Operands: ts.At(4).Children.Split(",")}}
	case callee(ts) != nil && s.frame == open:
		return f.call(ts)
	}
	return []Claim{{relation: s.Key}}
}

// condition gives the claims of an expression that must hold, or must not.
func (f *File) condition(ts syntax.Tokens, holds bool) []Claim {
	ts = syntax.Bare(ts)
	hasOr, hasAnd := ts.Index("||", "or") >= 0, ts.Index("&&", "and") >= 0
	at := ts.Index("==", "!=", "===", "!==")
	if at < 0 && f.Language == lang.Python {
		at = ts.Index("is", "in")
	}
	var claims []Claim
	switch {
	case ts.Index("if", "?", "lambda") >= 0, holds && hasOr:
	case hasOr && !holds:
		for _, part := range ts.Split("||", "or") {
			claims = append(claims, f.condition(part, holds)...)
		}
	case hasAnd && holds:
		for _, part := range ts.Split("&&", "and") {
			claims = append(claims, f.condition(part, holds)...)
		}
	case hasAnd:
		return []Claim{{relation: notAll, Operands: ts.Split("&&", "and")}}
	case ts.At(0).Is("not"), ts.At(0).Is("!") && at < 0:
		return f.condition(ts[1:], !holds)
	case at > 0:
		return []Claim{f.comparison(ts, at, holds)}
	case callee(ts) != nil && predicates[dotted(ts)] != "":
		return []Claim{{relation: predicates[dotted(ts)], negated: !holds, rigour: byValue, Operands: ts.Last().Children.Split(",")}}
	}
	if claims == nil {
		return []Claim{{relation: truth, negated: !holds, Operands: []syntax.Tokens{ts}}}
	}
	return claims
}

var predicates = map[string]string{
	"reflect.DeepEqual": equality, "bytes.Equal": equality, "slices.Equal": equality, "maps.Equal": equality,
	"strings.Contains": containing, "errors.Is": errorIs, "isinstance": "isinstance",
}

func (f *File) comparison(ts syntax.Tokens, at int, holds bool) Claim {
	operator, left, right := ts[at], ts[:at], ts[at+1:]
	c := Claim{relation: equality, negated: holds == operator.Is("!=", "!=="), rigour: byValue}
	if left.Last().Is("not") {
		left, c.negated = left[:at-1], !c.negated
	}
	if operator.Is("is") && right.At(0).Is("not") {
		right, c.negated = right[1:], !c.negated
	}
	c.Operands = []syntax.Tokens{left, right}
	switch {
	case operator.Is("in"):
		c.relation, c.Operands = containing, []syntax.Tokens{right, left}
	case operator.Is("is", "===", "!=="):
		c.rigour = byIdentity
	case f.Language == lang.JavaScript:
		c.rigour = coercing
	}
	return c
}

var (
	// filler is what a library adds to the name of a relation.
	filler     = lazy.Compile(`^(assert|require|expect|should|self|t|to|be|have|strict)$`)
	namePrefix = lazy.Compile(`^(assert|to(be)?)(\w)`)

	equalities = map[string]rigour{
		"equal": byValue, "equals": byValue, "eql": byValue, "deep.equal": byValue, "listequal": byValue, "dictequal": byValue,
		"deepequal": byValueAndType, "deepstrictequal": byValueAndType, "strictequal": byIdentity, "is": byIdentity,
	}
	truths      = map[string]bool{"": true, "ok": true, "true": true, "truthy": true, "false": false, "falsy": false}
	nothings    = map[string]bool{"nil": true, "noerror": true, "error": false, "isnone": true, "isnotnone": false}
	nothingWord = map[*lang.Language]string{lang.Go: "nil", lang.Python: "None"}
)

// call gives the claims of a statement such as `assert.equal(a, b)` or `expect(a).not.toBe(b)`.
func (f *File) call(ts syntax.Tokens) []Claim {
	var c Claim
	var words []string
	for _, t := range ts {
		switch {
		case t.Is("("):
			c.Operands = append(c.Operands, t.Children.Split(",")...)
		case t.Is("["):
			return []Claim{{relation: ts.Canonical()}}
		case t.Is("not") && ts[0].Is("expect"):
			c.negated = !c.negated
		case t.Kind == syntax.Ident && !filler.MatchString(t.Text):
			words = append(words, strings.ToLower(t.Text))
		}
	}
	if f.Language == lang.Go && len(c.Operands) > 0 && c.Operands[0].Canonical() == "t" {
		c.Operands = c.Operands[1:]
	}
	c.relation = strings.Join(words, ".")
	if f.isOwnHelper(ts) {
		c.relation = dotted(ts)
		return []Claim{c}
	}
	return f.named(c, ts)
}

func (f *File) isOwnHelper(call syntax.Tokens) bool {
	return len(call) == 2 && !call[0].Is("assert") || slices.ContainsFunc(f.Units, func(u *Unit) bool { return u.Kind == Helper && u.Title == call.At(len(call)-2).Text })
}

// named gives a library's relation its common name.
func (f *File) named(c Claim, call syntax.Tokens) []Claim {
	written := c.relation
	name := namePrefix.ReplaceAllString(written, "$3")
	if written == "tobe" {
		name = "is"
	}
	name, negated := strings.CutPrefix(name, "not")
	c.relation, c.negated = name, c.negated != negated
	level, isEquality := equalities[name]
	holds, isTruth := truths[name]
	isNothing, aboutNothing := nothings[name]
	switch {
	case isEquality && len(c.Operands) == 2:
		c.relation, c.rigour = equality, f.rigourOf(call, written, level)
	case isTruth && len(c.Operands) == 1 && call.Index("true", "false") >= 0: // as in AVA, which wants the very value
		value := syntax.Token{Kind: syntax.Ident, Text: name, Value: name}
		c.relation, c.rigour, c.Operands = equality, byIdentity, append(c.Operands, syntax.Tokens{value})
	case isTruth && len(c.Operands) == 1:
		return f.condition(c.Operands[0], holds != c.negated)
	case aboutNothing && len(c.Operands) == 1 && nothingWord[f.Language] != "":
		value := syntax.Token{Kind: syntax.Ident, Text: nothingWord[f.Language], Value: nothingWord[f.Language]}
		c.relation, c.rigour, c.Operands = equality, byValue, append(c.Operands, syntax.Tokens{value})
		c.negated = c.negated == isNothing
	case name == "in" && len(c.Operands) == 2:
		c.relation, c.Operands = containing, []syntax.Tokens{c.Operands[1], c.Operands[0]}
	}
	return []Claim{c}
}

// rigourOf corrects for the names that mean one thing in one JavaScript library, and another in the next.
func (f *File) rigourOf(call syntax.Tokens, name string, usual rigour) rigour {
	isStrict := call.Index("strict") >= 0 || strings.HasSuffix(f.Imports["assert"], "strict")
	isNodeAssert := f.Language == lang.JavaScript && call.Index("assert") >= 0
	switch {
	case isNodeAssert && !isStrict && !strings.Contains(name, "strict"):
		return coercing
	case name == "tostrictequal":
		return byValueAndType
	case name == "equal" && f.Language == lang.JavaScript:
		return byIdentity
	}
	return usual
}

// Implies reports whether c has a form that lets no more pass than old did. Only the subject may be
// written otherwise, or both sides of an exact equality. Whether those still mean the same is for the caller to find.
func (c Claim) Implies(old Claim) bool {
	if old.relation == notAll {
		return c.failsSooner(old)
	}
	if c.relation == raising {
		unmatched := slices.DeleteFunc(slices.Clone(c.Operands), func(operand syntax.Tokens) bool { return operand.At(0).Is("match") })
		return old.relation == raising && (slices.EqualFunc(c.Operands, old.Operands, alike) || slices.EqualFunc(unmatched, old.Operands, alike))
	}
	if c.relation == errorIs && old.relation == equality {
		return c.negated == old.negated && slices.EqualFunc(c.Operands, old.Operands, alike)
	}
	sameForm := c.relation == old.relation && c.negated == old.negated && len(c.Operands) == len(old.Operands)
	switch {
	case !sameForm:
		return false
	case c.relation == equality:
		return c.equalsAsStrictly(old)
	case len(c.Operands) == 0:
		return true
	}
	return sameSubject(c.Operands[0], old.Operands[0]) && slices.EqualFunc(c.Operands[1:], old.Operands[1:], alike)
}

// Extends reports whether c is the same call as old, with more arguments.
func (c Claim) Extends(old Claim) bool {
	rest := old.Operands
	for _, operand := range c.Operands {
		if len(rest) > 0 && alike(operand, rest[0]) {
			rest = rest[1:]
		}
	}
	return c.relation == old.relation && len(rest) == 0
}

// Arity counts the parameters of a helper function.
func (u *Unit) Arity() int {
	after := u.Tokens[max(u.Tokens.Index(u.Title), 0):]
	return len(after.At(after.Index("(")).Children.Split(","))
}

// SameHead reports whether two blocks open alike, but for the way that their condition is written.
func (s *Step) SameHead(other *Step) bool {
	return s.Tokens[0].Text == other.Tokens[0].Text && (alike(s.Tokens[1:], other.Tokens[1:]) || s.ComparesErrorsLike(other))
}

// ComparesErrorsLike reports whether a head differs from an old one only by errors.Is in the place of an equality.
func (s *Step) ComparesErrorsLike(old *Step) bool {
	now, was := s.Tokens[1:].Split(";"), old.Tokens[1:].Split(";")
	last := len(now) - 1
	if last < 0 || len(now) != len(was) || !slices.EqualFunc(now[:last], was[:last], alike) {
		return false
	}
	claims, oldClaims := s.Unit.File.condition(now[last], true), old.Unit.File.condition(was[last], true)
	return slices.EqualFunc(claims, oldClaims, func(c, was Claim) bool { return c.relation == errorIs && c.Implies(was) })
}

// failsSooner reports whether c fails under only some of the conditions that old needed.
func (c Claim) failsSooner(old Claim) bool {
	if c.relation == notAll {
		return !slices.ContainsFunc(c.Operands, func(part syntax.Tokens) bool {
			return !slices.ContainsFunc(old.Operands, func(was syntax.Tokens) bool { return alike(part, was) })
		})
	}
	return slices.ContainsFunc(old.Operands, func(part syntax.Tokens) bool {
		parts := (&File{File: &syntax.File{}}).condition(part, false)
		return len(parts) == 1 && c.Implies(parts[0]) && slices.EqualFunc(c.Operands, parts[0].Operands, alike)
	})
}

func (c Claim) equalsAsStrictly(old Claim) bool {
	now, was := literalLast(c.Operands), literalLast(old.Operands)
	level := old.rigour
	if isLiteral(was[1]) {
		level = min(level, byValue) // a number, a string or a keyword has no identity of its own
	}
	switch {
	case alike(now[0], now[1]), isLiteral(now[0]):
		return false
	case c.negated:
		return sameSubject(now[0], was[0]) && alike(now[1], was[1])
	}
	return c.rigour >= level && operators(now...) <= operators(was...)
}

func literalLast(operands []syntax.Tokens) []syntax.Tokens {
	if isLiteral(operands[0]) {
		return []syntax.Tokens{operands[1], operands[0]}
	}
	return operands
}

func isLiteral(ts syntax.Tokens) bool {
	t := ts.At(0)
	return len(ts) == 1 && (t.Kind == syntax.String || t.Kind == syntax.Number || t.Is("true", "false", "True", "False", "nil", "None", "null", "undefined"))
}

func alike(a, b syntax.Tokens) bool { return syntax.Bare(a).Canonical() == syntax.Bare(b).Canonical() }

// sameSubject accepts another way to name a value, but no other way to compute or compare it.
func sameSubject(now, old syntax.Tokens) bool {
	return alike(now, old) || operators(now, old) == 0 && !isLiteral(now)
}

func operators(operands ...syntax.Tokens) (n int) {
	for _, ts := range operands {
		for list := range ts.Lists() {
			for i, t := range list {
				isSign := t.Kind == syntax.Punct && !t.Is(".", "?.", ",", ":", "=", "...")
				if isSign || t.Is("if", "and", "or", "not", "in", "is", "typeof") && !list.At(i-1).Is(".") {
					n++
				}
			}
		}
	}
	return n
}

// Repeats reports whether a step runs once for each row of a table.
func (s *Step) Repeats() bool {
	for p := s.Parent; p != nil; p = p.Parent {
		if p.frame == loop || Names(p.Tokens)["forEach"] {
			return true
		}
	}
	return s.Unit.Generated || s.Unit.Names()["parametrize"]
}
