package syntax

import (
	"iter"
	"slices"
	"strconv"
	"strings"
)

// Kind is the sort of a token.
type Kind uint8

// The kinds of token. Group, Block, Template and Element have Children.
const (
	None     Kind = iota // what At returns out of range
	Ident                // a name or a keyword
	Number               // Value is in decimal, whatever the spelling
	String               // Value is the content, unescaped; also a rune, JSX text, or a template without holes
	Regexp               // a JavaScript literal
	Punct                // an operator, comma, dot or colon
	End                  // the end of a statement, written or implied; Text is ";"
	Group                // Text is the opening bracket: "(", "[" or "{"
	Block                // the statements after a Python header's ":", on its line or indented
	Template             // a template string or f-string: Strings, and a "{" Group for each hole
	Element              // JSX: the tag's name and attributes, ">", then the content
	Comment              // only in File.Comments; Value lacks the markers
)

// A Token is a leaf or a branch of the tree.
type Token struct {
	Kind     Kind
	Text     string // as written; empty for a Block, Template or Element
	Value    string // Text without its accidents of spelling
	Children Tokens

	Line, EndLine int

	start, end int
	prefix     string // of a String whose content does not tell its type: bytes, a rune
}

// Is reports whether t is one of these names, keywords or operators, or a group
// that opens with one of these brackets. A string never is.
func (t Token) Is(texts ...string) bool {
	return (t.Kind == Ident || t.Kind == Punct || t.Kind == Group || t.Kind == End) && slices.Contains(texts, t.Text)
}

// Tokens are siblings in the tree.
type Tokens []Token

// At returns ts[i], or the zero Token if there is none.
func (ts Tokens) At(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Last returns the last token, or the zero Token.
func (ts Tokens) Last() Token { return ts.At(len(ts) - 1) }

// Index returns the position of the first sibling that Is one of texts, or -1.
func (ts Tokens) Index(texts ...string) int {
	for i := range ts {
		if slices.Contains(texts, ts[i].Text) && ts[i].Is(texts...) {
			return i
		}
	}
	return -1
}

// Split cuts the siblings at each separator, such as ",", and drops empty parts.
func (ts Tokens) Split(separators ...string) []Tokens {
	var parts []Tokens
	from := 0
	for i := 0; i <= len(ts); i++ {
		if i == len(ts) || ts[i].Is(separators...) {
			if i > from {
				parts = append(parts, ts[from:i:i])
			}
			from = i + 1
		}
	}
	return parts
}

// Statements splits a file's tokens, or the Children of a "{" Group or a Block.
//
// A decorator on its own line is a statement, as is each of Python's elif, else
// and except clauses. Go's `if a; b {}` is two. JavaScript's implied semicolons
// are found by rule of thumb.
func (ts Tokens) Statements() []Tokens { return ts.Split(";") }

// All yields every token at every depth, in order.
func (ts Tokens) All() iter.Seq[Token] {
	return func(yield func(Token) bool) { ts.each(yield) }
}

func (ts Tokens) each(yield func(Token) bool) bool {
	for _, t := range ts {
		if !yield(t) || !t.Children.each(yield) {
			return false
		}
	}
	return true
}

// Lists yields ts and then the Children of every branch at every depth, so that
// a pattern of neighbours can be sought everywhere.
func (ts Tokens) Lists() iter.Seq[Tokens] {
	return func(yield func(Tokens) bool) {
		if yield(ts) {
			ts.each(func(t Token) bool { return len(t.Children) == 0 || yield(t.Children) })
		}
	}
}

// Canonical prints the tokens on one line, such as `f ( "a" , 16 )`, in a form
// that ignores comments, layout, optional semicolons, quote style, the spelling
// of numbers and trailing commas.
func (ts Tokens) Canonical() string {
	var b strings.Builder
	ts.print(&b)
	return strings.TrimSuffix(b.String(), " ")
}

func (ts Tokens) print(b *strings.Builder) {
	for i, t := range ts {
		switch t.Kind {
		case String:
			b.WriteString(t.prefix + strconv.Quote(t.Value))
		case Group, Block, Template, Element:
			pair := brackets(t)
			b.WriteString(pair[0] + " ")
			t.Children.print(b)
			b.WriteString(pair[1])
		case End:
			if t.Value == "" || i == len(ts)-1 {
				continue
			}
			b.WriteString(t.Value)
		default:
			b.WriteString(t.Value)
		}
		b.WriteByte(' ')
	}
}

func brackets(t Token) [2]string {
	switch {
	case t.Kind == Template:
		return [2]string{"`", "`"}
	case t.Kind == Element:
		return [2]string{"<", "/>"}
	case t.Text == "(":
		return [2]string{"(", ")"}
	case t.Text == "[":
		return [2]string{"[", "]"}
	}
	return [2]string{"{", "}"}
}

// Bare takes off the parentheses around an expression.
func Bare(ts Tokens) Tokens {
	for len(ts) == 1 && ts[0].Is("(") {
		ts = ts[0].Children
	}
	return ts
}
