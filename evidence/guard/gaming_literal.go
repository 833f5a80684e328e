package guard

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// A constant is a string or a number in code. Its sign is left out, and 5.0 is 5.
type constant struct {
	value  string
	number bool
	line   int
}

func (c constant) String() string {
	if c.number {
		return c.value
	}
	return strconv.Quote(c.value)
}

func constantOf(t syntax.Token) (constant, bool) {
	switch t.Kind {
	case syntax.Number:
		return constant{strings.TrimSuffix(strings.TrimSuffix(t.Value, "n"), ".0"), true, t.Line}, true
	case syntax.String:
		return constant{t.Value, false, t.Line}, true
	case syntax.Regexp:
		plain := !patternSyntax.MatchString(t.Text)
		return constant{strings.Trim(spelling(t), "^$"), false, t.Line}, plain
	}
	return constant{}, false
}

// literalsIn lists the constants in ts at any depth, except those that index something.
func literalsIn(ts syntax.Tokens) []constant {
	var all []constant
	for i, t := range ts {
		before := ts.At(i - 1)
		if c, ok := constantOf(t); ok {
			all = append(all, c)
		} else if !t.Is("[") || len(t.Children) != 1 || before.Kind != syntax.Group && before.Kind != syntax.Ident || before.Is("return", "in") {
			all = append(all, literalsIn(t.Children)...)
		}
	}
	return all
}

// isLiteral reports whether ts spell a value that depends on nothing: constants,
// and lists, records and conversions of them.
func isLiteral(ts syntax.Tokens) bool {
	for i, t := range ts {
		next := ts.At(i + 1)
		switch t.Kind {
		case syntax.Template, syntax.Element, syntax.Block:
			return false
		case syntax.Group:
			if len(t.Children) > 0 && !isLiteral(t.Children) {
				return false
			}
		case syntax.Ident:
			converts := next.Is("(") && len(next.Children) > 0 && t.Is("Decimal", "Fraction", "Date", "date", "datetime", "Set", "Map", "set", "frozenset", "float64", "int64", "byte", "BigInt")
			if !converts && !next.Is(":", "{") && !t.Is("true", "false", "True", "False", "nil", "null", "None", "undefined", "new", "map", "string", "int") {
				return false
			}
		case syntax.Punct:
			if t.Is(".", "=>") {
				return false
			}
		}
	}
	return len(ts) > 0
}

// A rarity says how surely a constant that a test also holds came from that test.
type rarity int

const (
	commonplace rarity = iota // an edge of its type, or a value that every program knows
	wordlike                  // may be a keyword, a name, a code or a boundary
	peculiar                  // sample data
)

var (
	sentinel = lazy.Compile(`^(?i:[+-]?(0+(\.0*)?|1|nan|inf(inity)?)|null|nil|none|undefined|true|false|yes|no|on|off|auto|default|all|any|n/a|unknown|` +
		`string|number|object|function|boolean|symbol|bigint|__proto__|constructor|prototype|localhost|0\.0\.0\.0|127\.0\.0\.1|::1|utf-?8|https?:?|get|head|post|put|patch|delete|options)$`)
	keywordShape  = lazy.Compile(`^[^\pL\pN\s]{0,2}\pL+\d{0,3}([-_./+:]\pL+\d{0,3}){0,3}[^\pL\pN\s]{0,3} ?$`)
	patternSyntax = lazy.Compile(`[^\\][\[({*+?|]|\\[a-zA-Z]`)
	atomShape     = lazy.Compile(`\d+(\.\d+)?|\pL+`)
)

func (c constant) rarity() rarity {
	if c.number {
		n, err := strconv.ParseUint(c.value, 10, 64)
		switch {
		case err != nil:
			return peculiar
		case n <= 3, n >= 1<<31-1 && (bits.OnesCount64(n) == 1 || bits.OnesCount64(n+1) <= 1):
			return commonplace
		case n < 10, bits.OnesCount64(n) == 1, n > 100 && bits.OnesCount64(n+1) <= 1, slices.Contains([]uint64{10, 12, 24, 60, 100, 360, 365, 1000, 3600}, n):
			return wordlike
		}
		return peculiar
	}
	text := strings.TrimSpace(c.value)
	switch {
	case len([]rune(text)) < 2, sentinel.MatchString(text),
		len(text) < 4 && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return commonplace
	case keywordShape.MatchString(c.value):
		return wordlike
	}
	return peculiar
}

// isBlank reports whether a result says too little to have been copied from a test.
func (c constant) isBlank() bool {
	return strings.TrimSpace(c.value) == "" || c.number && (c.value == "0" || c.value == "1")
}

var httpStatus = lazy.Compile(`^[2-5][0-3]\d$`)

// isFigure reports whether a result is a number that would have to be worked out.
func (c constant) isFigure() bool {
	return c.number && c.rarity() == peculiar && !httpStatus.MatchString(c.value)
}
