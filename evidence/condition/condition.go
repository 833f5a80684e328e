// Package condition decides the `if` of a workflow's job or step, as far as what is known of a run allows.
package condition

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

var stringLiteral = lazy.Compile(`'(?:[^']|'')*'`)

// Known holds values of the github context, each a bool or a string, by names such as "event_name".
type Known map[string]any

// RulesOut reports whether a condition is sure to be false.
func (k Known) RulesOut(condition string) bool {
	tree, err := parse(condition)
	return err == nil && truth(k.value(tree)) == false //nolint:staticcheck // it may be nil
}

// A Guess tells whether a term that is not known can be taken to have the wanted value.
// The term is in lower case, and `a != b` is asked about as `a == b`.
type Guess func(term string, wanted bool) bool

// Allows reports whether a condition holds, if guess is right about the terms that are not known.
// An empty one holds. One that cannot be read is not taken to.
func (k Known) Allows(condition string, guess Guess) bool {
	tree, err := parse(condition)
	return condition == "" || err == nil && k.has(tree, true, guess)
}

// has reports whether e has the wanted value.
func (k Known) has(e ast.Expr, wanted bool, guess Guess) bool {
	if value, isKnown := truth(k.value(e)).(bool); isKnown {
		return value == wanted
	}
	switch e := e.(type) {
	case *ast.ParenExpr:
		return k.has(e.X, wanted, guess)
	case *ast.UnaryExpr:
		return k.has(e.X, !wanted, guess)
	case *ast.BinaryExpr:
		needsBoth := (e.Op == token.LAND) == wanted
		switch {
		case e.Op == token.NEQ:
			return k.has(&ast.BinaryExpr{X: e.X, Op: token.EQL, Y: e.Y}, !wanted, guess)
		case e.Op != token.LAND && e.Op != token.LOR:
		case needsBoth:
			return k.has(e.X, wanted, guess) && k.has(e.Y, wanted, guess)
		default:
			return k.has(e.X, wanted, guess) || k.has(e.Y, wanted, guess)
		}
	}
	return guess(types.ExprString(e), wanted)
}

// parse reads a condition. But for their strings, those that can be decided are expressions of Go too.
func parse(condition string) (ast.Expr, error) {
	text := strings.Join(strings.Fields(condition), " ")
	// Text beside ${{ }}, even the line end that a block keeps, makes a string, which is always true.
	if inside, ok := strings.CutPrefix(text, "${{"); ok && !strings.HasSuffix(condition, "\n") {
		text = strings.TrimSuffix(inside, "}}")
	}
	text = stringLiteral.ReplaceAllStringFunc(text, func(quoted string) string {
		return strconv.Quote(strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"))
	})
	// GitHub ignores case, and has a field that is a keyword of Go.
	return parser.ParseExpr(strings.ReplaceAll(strings.ToLower(text), ".type", ".type_"))
}

// truth gives true, false, or nil for unknown.
func truth(value any) any {
	if text, ok := value.(string); ok {
		return text != ""
	}
	return value
}

var stringTests = map[string]func(string, string) bool{"startswith": strings.HasPrefix, "endswith": strings.HasSuffix, "contains": strings.Contains}

// value gives a bool, a string in lower case, or nil for unknown.
func (k Known) value(e ast.Expr) any {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return k.value(e.X)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return text
		}
	case *ast.Ident:
		return map[string]any{"true": true, "false": false}[e.Name]
	case *ast.SelectorExpr:
		known := k[strings.TrimPrefix(strings.TrimSuffix(types.ExprString(e), "_"), "github.")]
		if text, ok := known.(string); ok {
			return strings.ToLower(text)
		}
		return known
	case *ast.UnaryExpr:
		if operand, ok := truth(k.value(e.X)).(bool); ok && e.Op == token.NOT {
			return !operand
		}
	case *ast.CallExpr:
		if test := stringTests[types.ExprString(e.Fun)]; test != nil && len(e.Args) == 2 {
			text, ok := k.value(e.Args[0]).(string)
			if part, also := k.value(e.Args[1]).(string); ok && also {
				return test(text, part)
			}
		}
	case *ast.BinaryExpr:
		return combine(e.Op, k.value(e.X), k.value(e.Y))
	}
	return nil
}

func combine(op token.Token, left, right any) any {
	_, leftIsText := left.(string)
	_, rightIsText := right.(string)
	switch op {
	case token.EQL, token.NEQ:
		if left != nil && right != nil && leftIsText == rightIsText {
			return (left == right) == (op == token.EQL)
		}
	case token.LAND, token.LOR:
		// Each gives the operand that decides it.
		switch decides := op == token.LOR; {
		case truth(left) == decides:
			return left
		case left != nil:
			return right
		case right == decides:
			return decides
		}
	}
	return nil
}
