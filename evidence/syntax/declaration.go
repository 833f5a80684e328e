package syntax

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"autonom/evidence/lang"
)

// The kinds of declaration.
const (
	Function = "function"
	Method   = "method"
	Class    = "class"
	Type     = "type"
	Variable = "variable"
	Constant = "constant"
	Field    = "field"  // of a JavaScript or Python class
	Export   = "export" // a name that is exported here and declared elsewhere, or under another name
)

// A Declaration is a name that a file declares at its top level or in a class.
// Names can repeat, as Go's init and TypeScript's overloads do.
type Declaration struct {
	// Name is "Type.Method" for a member. What a JavaScript module exports without
	// a name is "default", and `export * from "m"` is "* from m".
	Name          string
	Kind          string
	Line, EndLine int
	Exported      bool
	// Signature is the declaration without its body or value, on one line and free of layout.
	Signature string
	// Digest changes with the declaration, but not with its comments or layout.
	// That of a class leaves out its members, which have their own.
	Digest string
	// Tokens are the whole declaration, and Body the inside of a function or class.
	Tokens, Body Tokens
}

// Declarations lists what a file declares, in order. It reports false if the file cannot be parsed.
func Declarations(file string, src []byte) (decls []Declaration, ok bool) {
	f, ok := Parse(file, src)
	if !ok {
		return nil, false
	}
	return f.Declarations()
}

// Declarations lists what the file declares, in order. It reports false for Go that is not valid.
func (f *File) Declarations() (decls []Declaration, ok bool) {
	switch f.Language {
	case lang.Go:
		return goDeclarations(f)
	case lang.JavaScript:
		return jsDeclarations(f.Tokens), true
	}
	return pyDeclarations(f.Tokens), true
}

func declare(name, kind string, exported bool, whole, head, body Tokens) Declaration {
	d := Declaration{Name: name, Kind: kind, Line: whole.At(0).Line, EndLine: whole.Last().EndLine, Exported: exported,
		Signature: head.Compact(), Tokens: whole, Body: body}
	if kind == Class {
		whole = whole[:len(whole)-1]
	}
	d.Digest = digest(whole.Canonical())
	return d
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// decorated yields each statement, and the same with the decorators above it.
func decorated(ts Tokens, skip func(Tokens) Tokens, visit func(bare, whole Tokens)) {
	var above Tokens
	for _, s := range ts.Statements() {
		bare := skip(s)
		if len(bare) == 0 {
			above = append(above, s...)
			continue
		}
		if above != nil {
			s = slices.Concat(above, s)
		}
		visit(bare, s)
		above = nil
	}
}

// Compact is Canonical spaced for a reader, such as `f("a", 16)`.
func (ts Tokens) Compact() string {
	var b strings.Builder
	ts.compact(&b)
	return b.String()
}

func (ts Tokens) compact(b *strings.Builder) {
	for i, t := range ts {
		if t.Kind == End && i == len(ts)-1 {
			break
		}
		if i > 0 && spaced(ts, i) {
			b.WriteByte(' ')
		}
		switch t.Kind {
		case Group, Block:
			b.WriteString(brackets(t)[0])
			t.Children.compact(b)
			b.WriteString(brackets(t)[1])
		case End, Punct:
			b.WriteString(t.Text)
		default:
			b.WriteString(ts[i : i+1].Canonical())
		}
	}
}

// spaced reports whether a space reads well before ts[i].
func spaced(ts Tokens, i int) bool {
	before, t := ts[i-1], ts[i]
	switch {
	case t.Is(",", ";", ":", ".", "?.", "<", ">", ">>", "++", "--") || t.Is("?") && ts.At(i+1).Is(":"):
		return false
	case before.Is(".", "?.", "...", "!", "@", "<", "*", "**", "&", "~"):
		return false
	case before.Is("-"):
		return ts.At(i-2).Kind != Punct && i > 1
	case t.Is("("):
		return before.Kind == Punct && !before.Is(">") || before.Is("func", "async", "return", "if", "(")
	case t.Is("["):
		return before.Kind == Punct || before.Is("return", "in", "(") || len(t.Children) == 0 && ts.At(i+1).Kind == Ident
	}
	startsType := before.Is("[") && (len(before.Children) == 0 || ts.At(i-2).Is("map"))
	return !startsType || t.Kind != Ident && !t.Is("*")
}
