package syntax

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"autonom/evidence/lang"
)

// A lexer holds what the three languages' readers share.
type lexer struct {
	src      string
	pos      int
	newlines []int
	depth    int
	comments Tokens
	failed   bool

	jsx bool
	// fuel is how many bytes may still be read in vain, on a wrong guess at JSX or a regular expression.
	fuel int
}

func newLexer(src string) *lexer {
	l := &lexer{src: src, fuel: 4*len(src) + 1024}
	for i := range len(src) {
		if src[i] == '\n' {
			l.newlines = append(l.newlines, i)
		}
	}
	return l
}

func (l *lexer) more() bool { return !l.failed && l.pos < len(l.src) }

func (l *lexer) peek(ahead int) byte {
	if l.pos+ahead >= len(l.src) {
		return 0
	}
	return l.src[l.pos+ahead]
}

func (l *lexer) accept(text string) bool {
	ok := strings.HasPrefix(l.src[l.pos:], text)
	if ok {
		l.pos += len(text)
	}
	return ok
}

func (l *lexer) expect(text string) { l.failed = l.failed || !l.accept(text) }

func (l *lexer) advance(n int) { l.pos = min(l.pos+n, len(l.src)) }

// nest goes one level down, and returns the way back.
func (l *lexer) nest() func() {
	l.depth++
	l.failed = l.failed || l.depth > MaxDepth
	return func() { l.depth-- }
}

func (l *lexer) line(offset int) int {
	n, _ := slices.BinarySearch(l.newlines, offset)
	return n + 1
}

// token makes a leaf of what was read since start.
func (l *lexer) token(kind Kind, start int) Token {
	text := l.src[start:l.pos]
	return Token{Kind: kind, Text: text, Value: text, Line: l.line(start), EndLine: l.line(max(start, l.pos-1)), start: start, end: l.pos}
}

func (l *lexer) branch(kind Kind, text string, start int, children Tokens) Token {
	t := l.token(kind, start)
	t.Text, t.Value = text, text
	t.Children = slices.Clone(children) // without the spare room that append left
	return t
}

// endAfter is the End that follows t. Canonical prints it if value is not empty.
func endAfter(t Token, value string) Token {
	return Token{Kind: End, Text: ";", Value: value, Line: t.EndLine, EndLine: t.EndLine, start: t.end, end: t.end}
}

func (l *lexer) comment(start int, open, closing string) {
	t := l.token(Comment, start)
	t.Value = strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(t.Text, open), closing))
	l.comments = append(l.comments, t)
}

// The characters that end a comment's line. JavaScript runs what follows a line or paragraph separator.
const (
	lineEnds   = "\n\r"
	jsLineEnds = lineEnds + "\u2028\u2029"
)

func (l *lexer) lineComment(marker, ends string) {
	start := l.pos
	if n := strings.IndexAny(l.src[start:], ends); n >= 0 {
		l.pos += n
	} else {
		l.pos = len(l.src)
	}
	l.comment(start, marker, "")
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && !unicode.IsSpace(r)
}

func (l *lexer) word() string {
	start := l.pos
	for l.more() {
		r, n := utf8.DecodeRuneInString(l.src[l.pos:])
		if !isWord(r) {
			break
		}
		l.pos += n
	}
	return l.src[start:l.pos]
}

var operators = strings.Fields(">>>= === !== **= <<= >>= >>> ... &&= ||= ??= //= => == != <= >= && || ?? ?. ++ -- += -= *= /= %= &= |= ^= @= << >> ** // -> :=")

// leaf reads a number, a name or an operator of JavaScript or Python.
func (l *lexer) leaf() Token {
	start := l.pos
	if isDigit(l.peek(0)) || l.peek(0) == '.' && isDigit(l.peek(1)) {
		return l.number()
	}
	if l.word() != "" {
		return l.token(Ident, start)
	}
	for _, op := range operators {
		if op[0] == l.peek(0) && (op != "?." || !isDigit(l.peek(2))) && l.accept(op) {
			return l.token(Punct, start)
		}
	}
	l.advance(1)
	return l.token(Punct, start)
}

func (l *lexer) number() Token {
	start := l.pos
	text := strings.ToLower(l.word())
	if !strings.HasPrefix(text, "0x") {
		if l.accept(".") {
			text = strings.ToLower(l.word())
		}
		if strings.HasSuffix(text, "e") && (l.accept("+") || l.accept("-")) {
			l.word()
		}
	}
	t := l.token(Number, start)
	t.Value = decimal(t.Text)
	return t
}

// decimal respells a number. A float keeps its point, since 1 and 1.0 divide differently.
func decimal(text string) string {
	text = strings.ToLower(strings.ReplaceAll(text, "_", ""))
	if len(text) > 100 {
		return text
	}
	if n, ok := new(big.Int).SetString(text, 0); ok {
		return n.String()
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || len(strings.Split(text, "e")[0]) > 16 { // Go's constants are more exact than a float64
		return text
	}
	text = strconv.FormatFloat(f, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text
}

// unescape gives the content of a string of JavaScript or Python.
func unescape(s string, language *lang.Language) string {
	s = strings.ReplaceAll(s, "\r\n", "\n")
	if !strings.Contains(s, `\`) {
		return s
	}
	var b []byte
	for s != "" {
		if s[0] != '\\' || len(s) == 1 {
			b, s = append(b, s[0]), s[1:]
			continue
		}
		r, n := escape(s, language)
		if utf16.IsSurrogate(r) && len(s) > n+1 && s[n] == '\\' {
			if low, m := escape(s[n:], language); utf16.DecodeRune(r, low) != utf8.RuneError {
				r, n = utf16.DecodeRune(r, low), n+m
			}
		}
		switch {
		case r < 0:
		case utf8.ValidRune(r):
			b = utf8.AppendRune(b, r)
		default:
			b = append(b, s[:n]...)
		}
		s = s[n:]
	}
	return string(b)
}

// escape decodes the escape that s starts with, and gives its length. A continued line is -1.
func escape(s string, language *lang.Language) (rune, int) {
	digits := func(from, to, base, length int) (rune, int) {
		if from < to && to <= len(s) {
			if n, err := strconv.ParseUint(s[from:to], base, 31); err == nil {
				return rune(n), length
			}
		}
		return '\\', 1
	}
	switch c := s[1]; {
	case c == '\n':
		return -1, 2
	case c == 'x':
		return digits(2, 4, 16, 4)
	case strings.HasPrefix(s, `\u{`):
		n := strings.IndexByte(s[:min(len(s), 12)], '}')
		return digits(3, n, 16, n+1)
	case c == 'u':
		return digits(2, 6, 16, 6)
	case c == 'U' && language == lang.Python:
		return digits(2, 10, 16, 10)
	case '0' <= c && c <= '7':
		n := 2
		for n < min(len(s), 4) && '0' <= s[n] && s[n] <= '7' {
			n++
		}
		return digits(1, n, 8, n)
	case c == 'a' && language == lang.Python:
		return '\a', 2
	}
	if i := strings.IndexByte(`bfnrtv\'"`, s[1]); i >= 0 {
		return rune("\b\f\n\r\t\v\\'\""[i]), 2
	}
	if language == lang.Python {
		return '\\', 1
	}
	return -1, 1
}

// template joins the parts of an interpolated string. Without a hole it is a plain one.
func (l *lexer) template(start int, parts Tokens) Token {
	if len(parts) == 1 {
		t := l.token(String, start)
		t.Value = parts[0].Value
		return t
	}
	return l.branch(Template, "", start, slices.DeleteFunc(parts, func(t Token) bool { return t.Kind == String && t.Value == "" }))
}

func closer(open byte) string { return brackets(Token{Text: string(open)})[1] }

func dropTrailingComma(ts Tokens) Tokens {
	if ts.Last().Is(",") && len(ts) > 1 && !ts[len(ts)-2].Is(",") {
		return ts[:len(ts)-1]
	}
	return ts
}
