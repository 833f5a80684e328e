package region

import (
	"strings"

	"autonom/evidence/syntax"
)

// findVitestBlocks notes each `if (import.meta.vitest) { … }` at the top of a module that has no else.
func (f *file) findVitestBlocks(name string, src []byte) {
	parsed, ok := syntax.Parse(name, src)
	if !ok {
		return
	}
	for i, t := range parsed.Tokens {
		condition, body := parsed.Tokens.At(i+1), parsed.Tokens.At(i+2)
		if !t.Is("if") || condition.Children.Canonical() != "import . meta . vitest" || !body.Is("{") {
			continue
		}
		next := parsed.Tokens.At(i + 3)
		if next.Is(";") {
			next = parsed.Tokens.At(i + 4)
		}
		from, to := t.Line-1, body.EndLine
		ownLines := strings.HasPrefix(f.lines[from], "if") && next.Line != to
		if ownLines && !next.Is("else") {
			f.add(region{from: from, to: to, statements: f.codeLines(from, to), orphan: asItIs})
		}
	}
}
