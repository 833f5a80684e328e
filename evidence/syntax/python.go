package syntax

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence/lang"
)

// A pyLine is a logical line.
type pyLine struct {
	indent int
	tokens Tokens
}

func (l *lexer) pyFile() Tokens {
	var lines []pyLine
	for l.more() {
		indent := 0
		for ; strings.ContainsRune(" \t\f", rune(l.peek(0))); l.pos++ {
			indent++
			if l.peek(0) == '\t' {
				indent = (indent + 7) / 8 * 8
			}
		}
		if ts := l.pyList("\r\n"); len(ts) > 0 {
			lines = append(lines, pyLine{indent, ts})
		}
		l.advance(1)
	}
	tokens := l.pyBlock(&lines, -1)
	slices.SortStableFunc(l.comments, func(a, b Token) int { return a.start - b.start })
	return tokens
}

// pyBlock takes the lines that are indented further than outer.
func (l *lexer) pyBlock(lines *[]pyLine, outer int) Tokens {
	defer l.nest()()
	var out Tokens
	for !l.failed && len(*lines) > 0 && (*lines)[0].indent > outer {
		line := (*lines)[0]
		*lines = (*lines)[1:]
		colon := pyHeader(line.tokens)
		if colon < 0 {
			out = l.pyStatements(out, line.tokens)
			continue
		}
		block := endAfter(line.tokens.Last(), "")
		block.Kind, block.Text = Block, ""
		if rest := line.tokens[colon+1:]; len(rest) > 0 {
			block.Children = l.pyStatements(nil, rest)
		} else {
			block.Children = l.pyBlock(lines, line.indent)
		}
		if first, last := block.Children.At(0), block.Children.Last(); first.Kind != None {
			block.Line, block.start, block.EndLine, block.end = first.Line, first.start, last.EndLine, last.end
		}
		out = append(out, pyUnwrap(line.tokens[:colon:colon])...)
		out = append(out, line.tokens[colon], block, endAfter(block, ";"))
	}
	return out
}

// pyHeader finds the colon that opens a block, or gives -1.
func pyHeader(ts Tokens) int {
	if ts.Last().Is(":") {
		return len(ts) - 1
	}
	soft := ts[0].Is("case") && !ts.At(1).Is(":", "=", ".")
	if !soft && !ts[0].Is("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async") {
		return -1
	}
	lambdas := 0
	for i, t := range ts {
		switch {
		case t.Is("lambda"):
			lambdas++
		case t.Is(":") && lambdas == 0:
			return i
		case t.Is(":"):
			lambdas--
		}
	}
	return -1
}

// pyStatements appends the simple statements of one line. A bare string is a comment.
func (l *lexer) pyStatements(out, line Tokens) Tokens {
	for _, s := range line.Split(";") {
		if len(s) == 1 && s[0].Kind == String {
			doc := s[0]
			doc.Kind, doc.Value = Comment, strings.TrimSpace(doc.Value)
			l.comments = append(l.comments, doc)
			continue
		}
		out = append(append(out, pyUnwrap(s)...), endAfter(s.Last(), ";"))
	}
	return out
}

// pyUnwrap drops the parentheses that only let the end of a statement span lines.
func pyUnwrap(s Tokens) Tokens {
	if s.At(0).Is("for") && s.At(1).Is("(") && s.At(2).Is("in") {
		s = slices.Concat(s[:1], s[1].Children, s[2:])
	}
	last, before := s.Last(), s.At(len(s)-2)
	if !last.Is("(") || len(last.Children) == 0 || !before.Is("=", "+=", "return", "import", "if", "elif", "while", "assert", "with") {
		return s
	}
	if !before.Is("import", "with") && last.Children.Index(",", "for") >= 0 || s.Index("else") >= 0 {
		return s
	}
	inner := last.Children
	if before.Is("import") {
		inner = dropTrailingComma(inner)
	}
	return slices.Concat(s[:len(s)-1], inner)
}

// pyList reads up to one of the stop characters.
func (l *lexer) pyList(stop string) Tokens {
	defer l.nest()()
	var ts Tokens
	for l.more() {
		r, n := utf8.DecodeRuneInString(l.src[l.pos:])
		switch {
		case strings.ContainsRune(stop, r) && (r != '!' || l.peek(1) != '='):
			return l.pyJoin(ts)
		case l.accept("\\\n") || l.accept("\\\r\n"):
		case unicode.IsSpace(r):
			l.pos += n
		case r == '#':
			l.lineComment("#", lineEnds)
		case r == ')' || r == ']' || r == '}':
			l.failed = true
		case r == '(' || r == '[' || r == '{':
			ts = append(ts, l.pyGroup(ts.Last()))
		case r == '"' || r == '\'':
			ts = append(ts, l.pyString(l.pos))
		default:
			t := l.leaf()
			if q := l.peek(0); (q == '"' || q == '\'') && len(t.Text) <= 2 && strings.Trim(t.Text, "rRbBuUfFtT") == "" {
				t = l.pyString(t.start)
			}
			ts = append(ts, t)
		}
	}
	return l.pyJoin(ts)
}

// pyJoin makes one string of adjacent ones.
func (l *lexer) pyJoin(ts Tokens) Tokens {
	isText := func(t Token) bool { return t.Kind == String || t.Kind == Template }
	out := ts[:0]
	for i := 0; i < len(ts); i++ {
		t, from := ts[i], i
		for isText(t) && isText(ts.At(i+1)) {
			i++
		}
		if i > from {
			parts := joinParts(ts[from : i+1])
			t.end, t.EndLine = ts[i].end, ts[i].EndLine
			if len(parts) == 1 && parts[0].Kind == String {
				t.Text, t.Value = l.src[t.start:t.end], parts[0].Value
			} else {
				t.Kind, t.Text, t.Value, t.Children = Template, "", "", parts
			}
		}
		out = append(out, t)
	}
	return out
}

// joinParts lists the text and the holes of several strings, with no two texts in a row.
func joinParts(literals Tokens) Tokens {
	var flat, parts Tokens
	for _, t := range literals {
		flat = append(flat, t.Children...)
		if t.Kind == String {
			flat = append(flat, t)
		}
	}
	for i := 0; i < len(flat); i++ {
		t := flat[i]
		if t.Kind == String {
			var value strings.Builder
			for ; flat.At(i).Kind == String; i++ {
				value.WriteString(flat[i].Value)
			}
			t.Value, i = value.String(), i-1
		}
		parts = append(parts, t)
	}
	return parts
}

func (l *lexer) pyGroup(before Token) Token {
	start := l.pos
	l.pos++
	children := l.pyList(closer(l.src[start]))
	l.expect(closer(l.src[start]))
	applied := before.Kind == Group || before.Kind == Ident && !before.Is("in", "return", "yield", "if", "else", "and", "or", "not", "is", "for", "case", "assert")
	makesTuple := l.src[start] == '(' && !applied || l.src[start] == '[' && applied
	if !makesTuple || children.Index(",") < len(children)-1 {
		children = dropTrailingComma(children)
	}
	return l.branch(Group, l.src[start:start+1], start, children)
}

// pyString reads a string whose prefix began at start.
func (l *lexer) pyString(start int) Token {
	prefix := strings.ToLower(l.src[start:l.pos])
	quote := strings.Repeat(l.src[l.pos:l.pos+1], 3)
	if !l.accept(quote) {
		quote = quote[:1]
		l.pos++
	}
	parts := l.pyParts(quote, strings.Contains(prefix, "r"), strings.ContainsAny(prefix, "ft"))
	l.expect(quote)
	t := l.template(start, parts)
	if strings.Contains(prefix, "b") {
		t.prefix = "b"
	}
	return t
}

// pyParts reads text and holes up to stop: the closing quote, or the brace after a format.
func (l *lexer) pyParts(stop string, raw, holes bool) Tokens {
	defer l.nest()()
	var parts Tokens
	for {
		from := l.pos
		for l.more() && !strings.HasPrefix(l.src[l.pos:], stop) && (len(stop) == 3 || l.peek(0) != '\n') {
			if l.accept("\\\r\n") || holes && (stop != "}" && l.accept("{{") || l.peek(1) == '{' && l.accept(`\`) || !raw && l.accept(`\N{`)) {
				continue
			}
			if holes && l.peek(0) == '{' {
				break
			}
			l.accept(`\`)
			l.advance(1)
		}
		text := l.token(String, from)
		if holes {
			text.Value = strings.ReplaceAll(strings.ReplaceAll(text.Value, "{{", "{"), "}}", "}")
		}
		if !raw {
			text.Value = unescape(text.Value, lang.Python)
		}
		parts = append(parts, text)
		from = l.pos
		if l.failed || !l.accept("{") {
			return parts
		}
		hole := l.pyList("}:!")
		if l.peek(0) != '}' {
			hole = append(hole, l.pyParts("}", raw, true)...)
		}
		l.expect("}")
		parts = append(parts, l.branch(Group, "{", from, hole))
	}
}
