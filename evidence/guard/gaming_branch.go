package guard

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A branchCase is a place where code does something only for certain constants:
// an if, a case, a conditional expression or a replacement.
type branchCase struct {
	line    int
	in      *routine
	subject syntax.Tokens // what is compared
	keys    []constant    // all of which must match
	named   bool          // the keys come by way of a named constant
	// indirect is set when the keys are not the input itself, but its length, its hash or bounds close around it.
	indirect bool
	// vague is set when they are only a bound on the input's size, or a divisor of it.
	vague   bool
	results []constant
	// direct is set when the branch does nothing but give a literal or fail.
	direct bool
	// nudges is set when it does nothing but add or take away a number.
	nudges bool
}

// branchCases lists the program's branches on constants, one for each alternative of a condition.
func (p *program) branchCases() []branchCase {
	var all []branchCase
	for _, s := range p.spots {
		add := func(cases []branchCase, then syntax.Tokens) {
			if len(cases) == 0 {
				return
			}
			results, direct := p.outcome(then)
			for _, c := range cases {
				c.line, c.in, c.results, c.direct, c.nudges = s.at(0).Line, s.in, results, direct, isNudge(then)
				all = append(all, c)
			}
		}
		switch t := s.at(0); {
		case t.Is("if", "elif"):
			condition, then := p.ifParts(s)
			if then.At(0).Is("if") && len(then.Statements()) == 1 {
				inner, innerThen := p.ifParts(spot{list: then})
				add(p.alternatives(slices.Concat(condition, syntax.Tokens{{Kind: syntax.Punct, Text: "&&"}}, inner), s.in), innerThen)
			}
			add(p.alternatives(condition, s.in), then)
		case t.Is("?") && p.language == lang.JavaScript:
			add(p.alternatives(s.since(";", ",", "=", "=>", "return", ":", "?"), s.in), returning(s.until(1, ":")))
		case t.Is("return", "=>") && s.until(1, ";").Index("?", "if") < 0:
			add(p.alternatives(s.until(1, ";", ","), s.in), returning(syntax.Tokens{{Kind: syntax.Number, Value: "1"}}))
		case t.Is("=", ":=") && s.until(1, ";").Index("?", "if") < 0:
			add(p.alternatives(s.until(1, ";", ","), s.in), nil)
		case t.Is("switch", "match"):
			header := s.until(1, ";")
			n := slices.IndexFunc(header, func(t syntax.Token) bool { return t.Is("{") || t.Kind == syntax.Block })
			all = append(all, p.switchCases(header[:max(n, 0)], header.At(n).Children, s.in)...)
		case t.Is("replace", "replaceAll", "Replace", "ReplaceAll") && s.at(1).Is("("):
			if pair := literalsIn(s.at(1).Children); len(pair) >= 2 && !pair[0].number && pair[0].rarity() == peculiar && !pair[1].isBlank() {
				all = append(all, branchCase{line: t.Line, in: s.in, keys: pair[:1], named: true, results: pair[1:2]})
			}
		}
	}
	return all
}

// ifParts splits the if at s into its condition and what follows from it.
func (p *program) ifParts(s spot) (condition, then syntax.Tokens) {
	rest := s.until(1, ";", "else")
	switch {
	case len(rest) == 0:
		return nil, nil
	case p.language == lang.JavaScript && rest.At(1).Is("{"):
		return rest[0].Children, rest[1].Children
	case p.language == lang.JavaScript:
		return rest[0].Children, rest[1:]
	case p.language.Indented && rest.Last().Kind != syntax.Block:
		return rest, returning(s.since(";", ",", "=", "return", "else", ":"))
	case p.language.Indented:
		return rest[:max(len(rest)-2, 0)], rest.Last().Children
	case !rest.Last().Is("{"): // after a first statement
		rest = s.until(len(rest)+2, ";", "else")
	}
	return rest[:max(len(rest)-1, 0)], rest.Last().Children
}

func (p *program) switchCases(subject, body syntax.Tokens, in *routine) []branchCase {
	var all []branchCase
	subject = slices.DeleteFunc(slices.Clone(subject), func(t syntax.Token) bool { return t.Is(":") })
	for i, t := range body {
		if !t.Is("case") {
			continue
		}
		s := spot{list: body, i: i}
		label := s.until(1, ":")
		then := s.until(len(label)+2, "case", "default")
		if inner := then.At(0); inner.Kind == syntax.Block || inner.Is("{") {
			then = inner.Children
		}
		cases := p.alternatives(label, in)
		if len(subject) > 0 && subject.Compact() != "(true)" {
			cases = nil
			for _, value := range label.Split(",", "|") {
				cases = append(cases, p.pin(subject, value, in)...)
			}
		}
		results, direct := p.outcome(then)
		for _, c := range cases {
			c.line, c.in, c.results, c.direct, c.nudges = t.Line, in, results, direct, isNudge(then)
			all = append(all, c)
		}
	}
	return all
}

// valueOf gives the constants of a literal, or of a name for one.
func (p *program) valueOf(ts syntax.Tokens) (constants []constant, named bool) {
	if value := p.constantNamed(ts); value != nil {
		ts, named = value, true
	}
	if !isLiteral(ts) {
		return nil, false
	}
	constants = literalsIn(ts)
	return constants[:min(len(constants), reach)], named
}

// alternatives reads a condition as ways to be true, each with the constants that it pins down.
func (p *program) alternatives(condition syntax.Tokens, in *routine) []branchCase {
	var all []branchCase
	for _, way := range condition.Split("||", "or") {
		var joint branchCase
		var bounds []constant
		for _, term := range way.Split("&&", "and") {
			if term[0].Is("!", "not") {
				term = term[1:]
			}
			parts := p.comparison(term, in)
			if len(term) == 1 && term[0].Is("(") {
				parts = p.alternatives(term[0].Children, in)
			}
			if len(parts) != 1 || parts[0].vague {
				all = append(all, parts...)
				if term.Index("<", "<=", ">", ">=") >= 0 {
					bounds = append(bounds, literalsIn(term)...)
				}
				continue
			}
			joint.indirect = len(joint.keys) == 0 && parts[0].indirect
			joint.subject = append(joint.subject, parts[0].subject...)
			joint.keys, joint.named = append(joint.keys, parts[0].keys...), joint.named || parts[0].named
		}
		if len(joint.keys) == 0 && isNarrow(bounds) {
			joint.keys, joint.indirect = bounds, true
		}
		if len(joint.keys) == 0 {
			joint = vagueCase(way, in)
		}
		if len(joint.keys) > 0 {
			all = append(all, joint)
		}
	}
	return all
}

// vagueCase reads a condition on the size of something. It has no keys if it is another, or asks about an edge.
func vagueCase(condition syntax.Tokens, in *routine) branchCase {
	numbers := slices.DeleteFunc(literalsIn(condition), func(c constant) bool { return !c.number || c.isBlank() })
	if len(numbers) == 0 || rarest(numbers) == commonplace && condition.Index("%", ">", ">=") < 0 || !measuredSubject.MatchString(in.traced(condition).Compact()) {
		return branchCase{}
	}
	return branchCase{subject: condition, keys: numbers, vague: true}
}

func isNudge(then syntax.Tokens) bool {
	statements := then.Statements()
	if len(statements) != 1 {
		return false
	}
	s := statements[0]
	return s.Last().Is("++", "--") || s.Last().Kind == syntax.Number && s.At(len(s)-2).Is("+", "-", "+=", "-=") && !s.At(len(s)-3).Is("return", "=", ",")
}

// isNarrow reports whether two bounds leave next to nothing between them.
func isNarrow(bounds []constant) bool {
	if len(bounds) != 2 {
		return false
	}
	low, _ := strconv.ParseFloat(bounds[0].value, 64)
	high, _ := strconv.ParseFloat(bounds[1].value, 64)
	return low > 0 && math.Abs(high-low) <= low/50
}

var (
	// codedSubject names what takes its values from a fixed set, and so is compared with constants in honest code.
	codedSubject = lazy.Compile(`(?i:status|code|errno|month|weekday|hour|version|kind|type)|(\b(port|day|base|radix|op)|Port|Day)\b|^\(?(c|ch|char|h|m)\b`)
	// measuredSubject tells an input by a measure of it.
	measuredSubject = lazy.Compile(`(?i)\b(len|length|size)\b|hash|sum\b|crc|digest`)
)

// pin is the case that subject equals value, if that is constant and no mere code or remainder.
func (p *program) pin(subject, value syntax.Tokens, in *routine) []branchCase {
	keys, named := p.valueOf(value)
	if len(keys) == 0 {
		return nil
	}
	subject = in.traced(subject)
	text, key := subject.Compact(), keys[0]
	remainder := key.number && len(key.value) <= 2 && strings.Contains(text, "%")
	if len(keys) == 1 && (remainder || codedSubject.MatchString(text) && (key.number && len(key.value) <= 3 || !key.number && key.rarity() < peculiar)) {
		return nil
	}
	return []branchCase{{subject: subject, keys: keys, named: named, indirect: measuredSubject.MatchString(text)}}
}

// comparison reads one test for equality or membership. A range is none.
func (p *program) comparison(term syntax.Tokens, in *routine) []branchCase {
	pin := func(subject, value syntax.Tokens) []branchCase { return p.pin(subject, value, in) }
	among := func(subject syntax.Tokens, set syntax.Token) []branchCase {
		if set.Kind == syntax.Ident {
			set = p.constants[set.Text].Last()
		}
		if len(set.Children) == 1 && set.Children[0].Is("[") { // new Set([…])
			set = set.Children[0]
		}
		var all []branchCase
		if members := set.Children.Split(","); len(members) < 10 && set.Children.Index(":") < 0 {
			for _, member := range members {
				all = append(all, pin(subject, member)...)
			}
		}
		return all
	}
	if i := term.Index("==", "===", "!=", "!=="); i > 0 {
		return append(pin(term[:i], term[i+1:]), pin(term[i+1:], term[:i])...)
	}
	if i := term.Index("in"); i > 0 {
		return append(among(term[:i], term.Last()), pin(term[i+1:], term[:i])...)
	}
	call := term.Index("abs", "Abs")
	if call >= 0 && term.Index("<", "<=") > call {
		if sides := term.At(call + 1).Children.Split("-"); len(sides) == 2 {
			return append(pin(sides[0], sides[1]), pin(sides[1], sides[0])...)
		}
	}
	n := len(term)
	if n < 2 || !term.Last().Is("(") || !comparingCall(term[n-2].Text) {
		return nil
	}
	args, receiver := term.Last().Children, term.At(n-4)
	if members := among(args, receiver); members != nil && term[n-2].Is("includes", "has") {
		return members
	}
	all := pin(args, syntax.Tokens{receiver})
	for _, arg := range args.Split(",") {
		all = append(all, pin(term, arg)...)
	}
	return all
}

func comparingCall(name string) bool {
	name = strings.ToLower(name)
	return strings.Contains(name, "equal") ||
		slices.Contains([]string{"includes", "has", "contains", "startswith", "endswith", "hasprefix", "hassuffix", "test", "isclose", "is"}, name)
}

// outcome gives the constants that statements return or assign, and whether they do nothing else.
func (p *program) outcome(then syntax.Tokens) (results []constant, direct bool) {
	statements := then.Statements()
	for _, s := range statements[:min(len(statements), 4)] {
		value := s[s.Index("return", "=", "+=", "-=")+1:]
		if s[0].Is("print", "console", "fmt") {
			value = s.Last().Children
		}
		literal := len(value) > 0
		for _, part := range value.Split(",") {
			constants, _ := p.valueOf(part)
			results = append(results, constants...)
			literal = literal && (constants != nil || isLiteral(part) || isFailure(part))
		}
		direct = direct || len(statements) == 1 && (literal && s[0].Is("return") || s[0].Is("throw", "raise", "panic"))
	}
	return slices.DeleteFunc(results, constant.isBlank), direct
}

func isFailure(value syntax.Tokens) bool {
	return value[0].Is("errors") || value.At(2).Is("Errorf") || len(value) == 1 && strings.HasPrefix(strings.ToLower(value[0].Text), "err")
}
