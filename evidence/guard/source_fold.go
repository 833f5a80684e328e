package guard

import (
	"encoding/base64"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/syntax"
)

// longestFold bounds a folded string, which could otherwise double at each step.
const longestFold = 1 << 10

// constantsIn finds the names that are assigned only once, and a literal at that,
// and counts the assignments to every name.
func constantsIn(tokens syntax.Tokens) (values map[string]syntax.Tokens, assigned map[string]int) {
	values, assigned = map[string]syntax.Tokens{}, map[string]int{}
	for list := range tokens.Lists() {
		for i, t := range list {
			if !t.Is("=", ":=", "+=", "-=", "++", "--") {
				continue
			}
			s := spot{list: list, i: i}
			name := declaredName(s)
			assigned[name]++
			if value := s.until(1, ";", ","); name != "" && t.Is("=", ":=") && len(value) < 8 && isLiteral(value) && !isParameterList(list) {
				values[name] = value
			}
		}
	}
	for name := range values {
		if assigned[name] > 1 {
			delete(values, name)
		}
	}
	return values, assigned
}

// isParameterList tells defaults and keyword arguments from statements.
func isParameterList(list syntax.Tokens) bool {
	return list[:min(len(list), reach)].Index(";") < 0 && !list[0].Is("const", "let", "var", "export")
}

// declaredName is the plain name that the operator at s assigns to, whatever its type, or "".
func declaredName(s spot) string {
	target := s.since(";", ",", "const", "let", "var", "=", "if", "switch", "for", "else")
	if target.At(0).Kind != syntax.Ident || target.At(1).Is(".", "[", "(") {
		return ""
	}
	return target[0].Text
}

// fold puts together the constants that are spelled in pieces: sums, joins, and templates of constants.
func (p *program) fold(list syntax.Tokens) syntax.Tokens {
	out := make(syntax.Tokens, 0, len(list))
	for i, t := range list {
		if len(t.Children) > 0 {
			t.Children = p.fold(t.Children)
		}
		out = append(out, t)
		if t.Kind != syntax.Group && list.At(i+1).Is(".", "(", "[") {
			continue
		}
		if sum, ok := foldSum(out); ok && !list.At(i+1).Is("*", "/", "%", "**", "//") {
			t.Text, t.Value = sum, sum
			out = append(out[:len(out)-3], t)
		}
		for {
			n, text := p.foldTail(out)
			if n == 0 || len(text) > longestFold {
				break
			}
			first := out[len(out)-n]
			out = append(out[:len(out)-n], syntax.Token{Kind: syntax.String, Text: strconv.Quote(text), Value: text, Line: first.Line, EndLine: t.EndLine})
		}
	}
	return out
}

// foldSum works out the sum, difference or product of two whole numbers that ts ends in.
func foldSum(ts syntax.Tokens) (string, bool) {
	left, op := ts.At(len(ts)-3), ts.At(len(ts)-2)
	if left.Kind != syntax.Number || ts.Last().Kind != syntax.Number || ts.At(len(ts)-4).Is("-", "*", "/", "%", "**", "//", "<<", ">>") {
		return "", false
	}
	a, errA := strconv.ParseInt(left.Value, 10, 32)
	b, errB := strconv.ParseInt(ts.Last().Value, 10, 32)
	n, ok := map[string]int64{"+": a + b, "-": max(a-b, b-a), "*": a * b}[op.Text]
	return strconv.FormatInt(n, 10), ok && errA == nil && errB == nil
}

// foldTail says how many of the last tokens make a constant string, and which.
func (p *program) foldTail(ts syntax.Tokens) (int, string) {
	back := func(n int) syntax.Token { return ts.At(len(ts) - n) }
	last := ts.Last()
	if last.Kind == syntax.Template {
		if parts, ok := p.texts(last.Children); ok {
			return 1, strings.Join(parts, "")
		}
	}
	if back(2).Is("+") && !back(4).Is(".", "%", "*") {
		if parts, ok := p.texts(syntax.Tokens{back(3), last}); ok && len(parts) == 2 {
			return 3, parts[0] + parts[1]
		}
	}
	if !last.Is("(") || !back(3).Is(".") {
		return 0, ""
	}
	var items, glue syntax.Tokens
	switch args := last.Children; {
	case back(2).Is("join") && back(4).Is("["):
		items, glue = back(4).Children, args
	case back(2).Is("join") && len(args) == 1:
		items, glue = args[0].Children, syntax.Tokens{back(4)}
	case back(2).Is("Join") && len(args) == 5:
		items, glue = args[2].Children, args[4:]
	case back(2).Is("concat"):
		items, glue = append(syntax.Tokens{back(4)}, args...), syntax.Tokens{{Kind: syntax.String}}
	}
	parts, ok := p.texts(items)
	if with, known := p.texts(glue); ok && known && len(with) == 1 && len(parts) > 1 {
		return 4, strings.Join(parts, with[0])
	}
	return 0, ""
}

// texts gives the values of a list of constant strings.
func (p *program) texts(ts syntax.Tokens) ([]string, bool) {
	var values []string
	for _, t := range ts {
		if t.Is(",") {
			continue
		}
		if t.Is("{") && len(t.Children) == 1 {
			t = t.Children[0]
		}
		if value := p.constants[t.Text]; t.Kind == syntax.Ident && len(value) == 1 {
			t = value[0]
		}
		if t.Kind != syntax.String {
			return nil, false
		}
		values = append(values, t.Value)
	}
	return values, true
}

// spellings are the texts that a token may stand for: a string as it is, reversed
// or decoded, a pattern without its escapes, or a list of character codes.
func spellings(t syntax.Token) []string {
	switch {
	case t.Kind == syntax.Regexp:
		return []string{strings.ReplaceAll(t.Text[1:strings.LastIndexByte(t.Text, '/')], `\`, "")}
	case t.Kind == syntax.Group && len(t.Children) > 6:
		var text []byte
		for _, code := range t.Children.Split(",") {
			n, err := strconv.ParseUint(code[0].Value, 10, 7)
			if code[0].Kind == syntax.String && len(code[0].Value) == 1 {
				n, err = uint64(code[0].Value[0]), nil
			}
			if err != nil {
				return nil
			}
			text = append(text, byte(n))
		}
		return []string{string(text)}
	case t.Kind != syntax.String:
		return nil
	case len(t.Value) < 4 || len(t.Value) > 64:
		return []string{t.Value}
	}
	reversed := []byte(t.Value)
	slices.Reverse(reversed)
	all := []string{t.Value, string(reversed)}
	for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, hex.DecodeString} {
		if text, err := decode(t.Value); err == nil && !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' }) {
			all = append(all, string(text))
		}
	}
	return all
}
