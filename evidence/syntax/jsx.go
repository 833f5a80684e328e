package syntax

import "strings"

// jsElement reads a JSX element or fragment.
func (l *lexer) jsElement() Token {
	defer l.nest()()
	start := l.pos
	l.pos++
	var ts Tokens
	for l.jsSpace(); l.more() && l.peek(0) != '>'; l.jsSpace() {
		from := l.pos
		switch c := l.peek(0); {
		case l.accept("/>"):
			return l.branch(Element, "", start, ts)
		case c == '{':
			ts = append(ts, l.jsGroup())
		case c == '<' && len(ts) == 1:
			l.jsxTypeArguments()
			ts = append(ts, l.token(Punct, from))
		case c == '"' || c == '\'':
			l.advance(strings.IndexByte(l.src[from+1:], c) + 1)
			l.failed = l.pos == from
			l.advance(1)
			t := l.token(String, from)
			t.Value = strings.TrimSuffix(t.Text[1:], string(c))
			ts = append(ts, t)
		case l.accept("="):
			ts = append(ts, l.token(Punct, from))
		default:
			l.jsxName()
			l.failed = l.pos == from
			ts = append(ts, l.token(Ident, from))
		}
	}
	from := l.pos
	l.expect(">")
	ts = append(ts, l.token(Punct, from))
	ts = append(ts, l.jsxContent()...)
	l.expect("</")
	l.jsSpace()
	l.jsxName()
	l.jsSpace()
	l.expect(">")
	return l.branch(Element, "", start, ts)
}

func (l *lexer) jsxName() {
	for l.word() != "" {
		if !l.accept(".") && !l.accept("-") && !l.accept(":") {
			return
		}
	}
}

func (l *lexer) jsxTypeArguments() {
	for depth := 0; l.more(); {
		switch {
		case l.accept("<"):
			depth++
		case l.accept("=>"):
		case l.accept(">"):
			depth--
			if depth == 0 {
				return
			}
		default:
			l.pos++
		}
	}
}

func (l *lexer) jsxContent() Tokens {
	var ts Tokens
	for l.more() && !strings.HasPrefix(l.src[l.pos:], "</") {
		switch from := l.pos; l.peek(0) {
		case '{':
			if hole := l.jsGroup(); len(hole.Children) > 0 {
				ts = append(ts, hole)
			}
		case '<':
			ts = append(ts, l.jsElement())
		case '>', '}':
			l.failed = true
		default:
			for l.more() && !strings.ContainsRune("{}<>", rune(l.peek(0))) {
				l.pos++
			}
			t := l.token(String, from)
			t.Value = jsxText(t.Text)
			if t.Value != "" {
				ts = append(ts, t)
			}
		}
	}
	return ts
}

// jsxText drops the space around line breaks, as JSX does.
func jsxText(text string) string {
	var kept []string
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if i > 0 {
			line = strings.TrimLeft(line, " \t\r")
		}
		if i < len(lines)-1 {
			line = strings.TrimRight(line, " \t\r")
		}
		if line != "" {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, " ")
}
