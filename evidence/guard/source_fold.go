package guard

import (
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

// fold puts together the strings that are spelled as sums or templates of constants.
func (p *program) fold(list syntax.Tokens) syntax.Tokens {
	out := make(syntax.Tokens, 0, len(list))
	for i, t := range list {
		if len(t.Children) > 0 {
			t.Children = p.fold(t.Children)
		}
		out = append(out, t)
		if list.At(i+1).Is(".", "(", "[") {
			continue
		}
		n, pieces := 1, t.Children
		if out.At(len(out)-2).Is("+") && !out.At(len(out)-4).Is(".", "%", "*") {
			n, pieces = 3, syntax.Tokens{out.At(len(out) - 3), t}
		} else if t.Kind != syntax.Template {
			continue
		}
		parts, constant := p.texts(pieces)
		if text := strings.Join(parts, ""); constant && len(parts) == len(pieces) && len(text) <= longestFold {
			first := out[len(out)-n]
			out = append(out[:len(out)-n], syntax.Token{Kind: syntax.String, Text: strconv.Quote(text), Value: text, Line: first.Line, EndLine: t.EndLine})
		}
	}
	return out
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

// spelling is the text of a string, or of a pattern without its escapes. It is empty for any other token.
func spelling(t syntax.Token) string {
	switch t.Kind {
	case syntax.Regexp:
		return strings.ReplaceAll(t.Text[1:strings.LastIndexByte(t.Text, '/')], `\`, "")
	case syntax.String:
		return t.Value
	}
	return ""
}
