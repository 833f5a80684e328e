package jsreach

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/syntax"
)

// spell adds the words of ts.
func (b *builder) spell(u *unit, ts syntax.Tokens) {
	declaring := false
	for i := range ts {
		t, before := &ts[i], ts.At(i-1)
		add := func(text string) { u.words = append(u.words, word{text: text, line: t.Line}) }
		switch role := b.roles[t]; {
		case t.Kind == syntax.End:
			declaring = false
			if i < len(ts)-1 {
				add(t.Value) // an empty word only parts statements
			}
		case t.Kind == syntax.String && t.Value == "use strict", role == label:
		case t.Kind == syntax.String:
			add(strconv.Quote(b.module.pkg.withoutVersion(t.Value)))
		case t.Kind == syntax.Number:
			add(plainNumber(t.Value))
		case t.Is("(") && len(t.Children) == 0 && ts.At(i-2).Is("new") && !ts.At(i+1).Is(".", "?.", "(", "["):
		case t.Is("(") && before.Is("require", "import") && len(t.Children) == 1 && t.Children[0].Kind == syntax.String:
			add("(" + shortSpec(t.Children[0].Value) + ")")
		case t.Is("{") && (before.Is("else") || before.Is("(") && ts.At(i-2).Is("if", "for", "while")) &&
			len(t.Children.Statements()) == 1 && (t.Children.Index("if") < 0 || !ts.At(i+1).Is("else")):
			b.spell(u, t.Children)
		case t.Is("[") && len(t.Children) == 1 && t.Children[0].Kind == syntax.String && (before.Kind == syntax.Group || i > 0 && (b.variables[&ts[i-1]] != nil || b.roles[&ts[i-1]] == property)):
			add(".")
			add(t.Children[0].Value)
		case t.Is("(") && needless(ts, i):
			b.spell(u, t.Children)
		case t.Is(",") && declaring:
			add("")
			add("var")
		case t.Kind == syntax.Group || t.Kind == syntax.Template || t.Kind == syntax.Element:
			add(t.Text + "‹")
			b.spell(u, t.Children)
			u.words = append(u.words, word{text: "›", line: t.EndLine})
			if t.Is("(") && before.Is("if", "for", "while") {
				add("")
			}
		case role == plain && t.Is("var", "let", "const"):
			add("var")
			declaring = true
		case role == plain && t.Is("function") && arrowLike(ts[i:]), t.Is("=>") && ts.At(i+1).Is("{") && !usesThis(ts[i+1].Children):
		case b.variables[t] != nil:
			if role == shorthand {
				add(t.Text)
				add(":")
			}
			u.words = append(u.words, word{text: t.Text, variable: b.variables[t], line: t.Line})
		default:
			add(t.Value)
		}
	}
}

// plainNumber spells 1.0, .5 and 1e3 in one way. A whole number has one already.
func plainNumber(text string) string {
	if n, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return text
}

// operators are the binary ones, from the loosest to the tightest.
var operators = [][]string{
	{"=", "+=", "-=", "=>", "?", ":", "return", "throw"}, {"||", "??"}, {"&&"}, {"|"}, {"^"}, {"&"}, {"==", "!=", "===", "!=="},
	{"<", ">", "<=", ">=", "in", "instanceof"}, {"<<", ">>", ">>>"}, {"+", "-"}, {"*", "/", "%"},
}

func tightness(t syntax.Token) int {
	return slices.IndexFunc(operators, func(level []string) bool { return t.Is(level...) })
}

// needless reports whether the parentheses at i only repeat what precedence says.
func needless(ts syntax.Tokens, i int) bool {
	inside := len(operators)
	for j, t := range ts[i].Children {
		if n := tightness(t); n >= 0 {
			inside = min(inside, n)
		} else if t.Is(",", "yield") || t.Kind == syntax.Punct && !t.Is(".", "?.", "!", "~") || j == 0 && t.Is("{", "function") {
			return false
		}
	}
	before, after := ts.At(i-1), ts.At(i+1)
	left, right := tightness(before), tightness(after)
	open := func(t syntax.Token) bool { return t.Kind == syntax.None || t.Is(",", ";") }
	if children := ts[i].Children; len(children) == 1 && children[0].Kind == syntax.Regexp && after.Is(".") && (left >= 0 || open(before) || before.Is("!")) {
		return true
	}
	if left < 0 && !open(before) || right < 0 && !open(after) || after.Is("=>") || ts.At(i-2).Is(".") && before.Kind == syntax.Ident {
		return false
	}
	if before.Is("+", "-") { // it may be a sign
		left = len(operators) - 1
	}
	return left <= 0 && right < 0 || inside > left && inside > right
}

// arrowLike reports whether the function that ts starts with would do the same as an arrow function.
func arrowLike(ts syntax.Tokens) bool {
	i := until(ts, 0, "{")
	return i < len(ts) && !usesThis(ts[i].Children)
}

func usesThis(ts syntax.Tokens) bool { return mentions(ts, "this", "arguments") }

// shortSpec leaves out of a specifier what changes when files move.
func shortSpec(spec string) string {
	if !strings.HasPrefix(spec, ".") {
		return strings.TrimPrefix(spec, "node:")
	}
	spec = strings.TrimSuffix(strings.TrimSuffix(spec, path.Ext(path.Base(spec))), "/index")
	return path.Base(spec)
}
