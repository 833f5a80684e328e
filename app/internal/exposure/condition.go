package exposure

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

// rulesOut reports whether an `if` is sure to be false for this start.
// But for their strings, the conditions that it can decide are expressions of Go too.
func (s start) rulesOut(condition string) bool {
	text := strings.Join(strings.Fields(condition), " ")
	// Text beside ${{ }}, even the line end that a block keeps, makes a string, which is always true.
	if inside, ok := strings.CutPrefix(text, "${{"); ok && !strings.HasSuffix(condition, "\n") {
		text = strings.TrimSuffix(inside, "}}")
	}
	text = stringLiteral.ReplaceAllStringFunc(text, func(quoted string) string {
		return strconv.Quote(strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'"))
	})
	// GitHub ignores case, and has a field that is a keyword of Go.
	tree, err := parser.ParseExpr(strings.ReplaceAll(strings.ToLower(text), ".type", ".type_"))
	return err == nil && truth(s.value(tree)) == false //nolint:staticcheck // it may be nil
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
func (s start) value(e ast.Expr) any {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return s.value(e.X)
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return text
		}
	case *ast.Ident:
		return map[string]any{"true": true, "false": false}[e.Name]
	case *ast.SelectorExpr:
		known := s.known[strings.TrimPrefix(strings.TrimSuffix(types.ExprString(e), "_"), "github.")]
		if text, ok := known.(string); ok {
			return strings.ToLower(text)
		}
		return known
	case *ast.UnaryExpr:
		if operand, ok := truth(s.value(e.X)).(bool); ok && e.Op == token.NOT {
			return !operand
		}
	case *ast.CallExpr:
		if test := stringTests[types.ExprString(e.Fun)]; test != nil && len(e.Args) == 2 {
			text, ok := s.value(e.Args[0]).(string)
			if part, also := s.value(e.Args[1]).(string); ok && also {
				return test(text, part)
			}
		}
	case *ast.BinaryExpr:
		return combine(e.Op, s.value(e.X), s.value(e.Y))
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
