package syntax

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence/lang"
)

func (l *lexer) jsFile(file string) Tokens {
	l.jsx = !strings.HasSuffix(path.Ext(file), "ts")
	if l.peek(0) == '#' && l.peek(1) == '!' {
		l.lineComment("#", jsLineEnds)
	}
	tokens := l.jsList('{')
	l.failed = l.failed || l.more()
	return tokens
}

// jsList reads up to a closing bracket or the end of the file.
func (l *lexer) jsList(open byte) Tokens {
	defer l.nest()()
	var ts Tokens
	for l.jsSpace(); l.more() && !strings.ContainsRune(")]}", rune(l.peek(0))); l.jsSpace() {
		if l.accept(";") {
			end := endAfter(l.token(End, l.pos-1), "")
			if open != '{' || jsHeader(ts) && !jsDoWhile(ts) || jsJumps(ts) {
				end.Value = ";"
			}
			ts = append(ts, end)
			continue
		}
		t := l.jsToken(ts)
		switch {
		case open == '{' && jsEnds(ts, t):
			end := endAfter(ts.Last(), "")
			if jsJumps(ts) {
				end.Value = ";"
			}
			ts = append(ts, end)
		case t.Is("else") && ts.Last().Kind == End && ts.Last().Value == "":
			ts = ts[:len(ts)-1]
		case t.Is("|") && ts.Last().Is("=", ":"): // a union may start with its bar
			continue
		case t.Is(">", ">>", ">>>"): // type arguments may close on one line or several
			ts, t.Value = dropTrailingComma(ts), strings.Join(strings.Split(t.Text, ""), " ")
		case t.Is("=>") && ts.Last().Kind == Ident && !jsReturnType(ts):
			group := ts.Last()
			group.Kind, group.Text, group.Value, group.Children = Group, "(", "(", Tokens{ts.Last()}
			ts[len(ts)-1] = group
		case t.Is(":") && open == '{' && ts.Last().Kind == String && (len(ts) == 1 || ts[len(ts)-2].Is(",")):
			if key := &ts[len(ts)-1]; isName(key.Value) {
				key.Kind, key.Text = Ident, key.Value
			}
		}
		ts = append(ts, t)
	}
	return dropTrailingComma(ts)
}

// jsReturnType reports whether the name that ts ends in is the end of a function's return type.
func jsReturnType(ts Tokens) bool {
	before := ts.At(len(ts) - 2)
	return before.Is("|", "&", "is", ".") || before.Is(":") && ts.At(len(ts)-3).Is("(")
}

func isName(s string) bool {
	return s != "" && !isDigit(s[0]) && !strings.ContainsFunc(s, func(r rune) bool { return !isWord(r) })
}

func (l *lexer) jsSpace() {
	for l.more() {
		switch r, n := utf8.DecodeRuneInString(l.src[l.pos:]); {
		case unicode.IsSpace(r):
			l.pos += n
		case r == '/' && l.peek(1) == '/':
			l.lineComment("//", jsLineEnds)
		case r == '/' && l.peek(1) == '*':
			l.blockComment()
		default:
			return
		}
	}
}

func (l *lexer) blockComment() {
	start := l.pos
	l.advance(2)
	n := strings.Index(l.src[l.pos:], "*/")
	if n < 0 {
		l.pos, l.failed = len(l.src), true
		return
	}
	l.advance(n + 2)
	l.comment(start, "/*", "*/")
}

// jsToken reads the token that follows before.
func (l *lexer) jsToken(before Tokens) Token {
	start := l.pos
	switch c := l.peek(0); c {
	case '(', '[', '{':
		return l.jsGroup()
	case '"', '\'':
		for l.pos++; l.more() && l.peek(0) != c && l.peek(0) != '\n'; l.advance(1) {
			if !l.accept("\\\r") && l.peek(0) == '\\' {
				l.pos++
			}
		}
		value := unescape(l.src[start+1:l.pos], lang.JavaScript)
		l.expect(string(c))
		t := l.token(String, start)
		t.Value = value
		return t
	case '`':
		return l.jsTemplate()
	case '#':
		l.pos++
		l.word()
		return l.token(Ident, start)
	case '/', '<':
		if jsOperand(before) && !jsHeader(before) && (!before.Last().Is("{") || c == '<' || before.Last().EndLine == l.line(start)) {
			break
		}
		if t, ok := l.guess(l.jsRegexp, c == '/'); ok {
			return t
		}
		if t, ok := l.guess(l.jsElement, c == '<' && l.jsx); ok {
			return t
		}
	}
	return l.leaf()
}

// guess tries read, if it is possible here, and goes back when that fails.
func (l *lexer) guess(read func() Token, possible bool) (Token, bool) {
	if !possible {
		return Token{}, false
	}
	start, comments := l.pos, len(l.comments)
	t := read()
	if !l.failed {
		return t, true
	}
	l.fuel -= l.pos - start + 1
	if l.fuel > 0 {
		l.pos, l.comments, l.failed = start, l.comments[:comments], false
		return Token{}, false
	}
	return t, true
}

func (l *lexer) jsGroup() Token {
	start := l.pos
	l.pos++
	children := l.jsList(l.src[start])
	l.expect(closer(l.src[start]))
	return l.branch(Group, l.src[start:start+1], start, children)
}

func (l *lexer) jsTemplate() Token {
	start := l.pos
	l.pos++
	var parts Tokens
	for !l.failed {
		from := l.pos
		for ; l.more() && l.peek(0) != '`' && (l.peek(0) != '$' || l.peek(1) != '{'); l.advance(1) {
			l.accept(`\`)
		}
		text := l.token(String, from)
		text.Value = unescape(text.Text, lang.JavaScript)
		parts = append(parts, text)
		if !l.accept("$") {
			break
		}
		parts = append(parts, l.jsGroup())
	}
	l.expect("`")
	return l.template(start, parts)
}

func (l *lexer) jsRegexp() Token {
	start, class := l.pos, false
	for l.pos++; l.more() && l.peek(0) != '\n' && (class || l.peek(0) != '/'); l.advance(1) {
		if !l.accept(`\`) {
			class = l.peek(0) == '[' || class && l.peek(0) != ']'
		}
	}
	l.expect("/")
	l.word()
	return l.token(Regexp, start)
}

// jsOperand reports whether ts ends in a whole value, so that an operator may follow.
func jsOperand(ts Tokens) bool {
	last, before := ts.Last(), ts.At(len(ts)-2)
	switch last.Kind {
	case None, End:
		return false
	case Punct:
		return last.Is("++", "--") || last.Is("!") && before.end == last.start &&
			(before.Kind == Group || before.Kind == Ident && !slices.Contains(jsPrefixes, before.Text))
	case Ident:
		return before.Is(".", "?.") || !slices.Contains(jsPrefixes, last.Text)
	}
	return true
}

// jsPrefixes are the keywords that something follows.
var jsPrefixes = strings.Fields("return typeof instanceof in of new delete void throw case default do else yield await extends implements const let var export function class try finally")

// jsHeader reports whether ts ends in the likes of `if (…)`, which wants a statement.
func jsHeader(ts Tokens) bool {
	n := len(ts)
	return ts.Last().Is("(") && !ts.At(n-3).Is(".", "?.") &&
		(ts.At(n-2).Is("if", "while", "for", "with") || ts.At(n-2).Is("await") && ts.At(n-3).Is("for"))
}

func jsDoWhile(ts Tokens) bool { return ts.At(len(ts)-2).Is("while") && ts.At(len(ts)-4).Is("do") }

// jsJumps reports whether ts ends in a keyword that a line break parts from its operand.
func jsJumps(ts Tokens) bool {
	return ts.Last().Is("return", "break", "continue", "yield") && !ts.At(len(ts)-2).Is(".", "?.")
}

// jsEnds reports whether a semicolon is implied between ts and next.
func jsEnds(ts Tokens, next Token) bool {
	last, before := ts.Last(), ts.At(len(ts)-2)
	broken := next.Line > last.EndLine
	if jsJumps(ts) {
		return broken && !next.Is(":")
	}
	afterBlock := last.Is("{") && (before.Is("(", "else", "try", "finally", "catch") || before.Kind == Ident && !before.Is("import", "export", "type", "const", "let", "var"))
	if !broken && !afterBlock {
		return false
	}
	endsType := last.Is(">", ">>", ">>>") && (before.end == last.start || before.EndLine < last.Line) || last.Is("void", "const") && before.Is(":", "=>", "|", "as")
	if !jsOperand(ts) && !endsType || jsHeader(ts) && !jsDoWhile(ts) {
		return false
	}
	switch next.Kind {
	case Ident:
		return !next.Is("else", "catch", "finally", "in", "instanceof", "as", "satisfies", "extends", "implements") &&
			(!next.Is("while") || !before.Is("do")) && (!next.Is("from") || !last.Is("{") || afterBlock)
	case Punct:
		return next.Is("++", "--", "!", "~", "@") || next.Is("*") && afterBlock
	case Group:
		return broken && afterBlock && !next.Is("{")
	}
	return true
}
