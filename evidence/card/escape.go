package card

import (
	"strings"

	"autonom/evidence/lazy"
)

// Text makes s one line of Markdown that is only text. Its `backtick spans` stay
// code, and any word that Markdown, GitHub or a bot would act on becomes code,
// so the result also reads well raw. The caller redacts and cuts. It is not for
// table cells.
func Text(s string) string {
	var w spanWriter
	s = strings.Join(strings.Fields(oneLine(s)), " ")
	for i, token := range tokens(s) {
		switch {
		case len(token) > 2 && backtickSpan.FindString(token) == token:
			w.code(token[1 : len(token)-1])
		case i == 0 && blockStart.MatchString(token):
			w.code(token)
		case activeWord.MatchString(token):
			word := strings.TrimLeft(token, `("'`)
			core := strings.TrimRight(word, `)"'.,;:!?`)
			if strings.HasSuffix(core, "(") && strings.HasPrefix(word[len(core):], ")") {
				core += ")"
			}
			w.plain(token[:len(token)-len(word)])
			w.code(core)
			w.plain(word[len(core):])
		default:
			w.plain(token)
		}
	}
	return w.flush()
}

// Code makes s one code span, or nothing if s is blank. The caller redacts and
// cuts. It is not for table cells.
func Code(s string) string {
	// Two backticks then always suffice as a delimiter, and no line can look like a fence.
	s = backtickRun.ReplaceAllStringFunc(oneLine(s), func(run string) string { return strings.Repeat("'", len(run)) })
	s = apply(lookalikes, s)
	switch {
	case s == "":
		return ""
	case strings.Contains(s, "`"):
		return "`` " + s + " ``"
	}
	return "`" + s + "`"
}

var (
	backtickSpan = lazy.Compile("`[^`]+`")
	backtickRun  = lazy.Compile("``+")
	wordOrSpace  = lazy.Compile(`[^ ]+| `)

	// blockStart matches a first word that could open a list or a rule, or underline a heading or a table's header.
	blockStart = lazy.Compile(`^([-+=:]+|\d+[.)])$`)
	activeWord = lazy.Compile(strings.Join([]string{
		"[`*~<\\[\\]|\\\\]|^>|&[#\\w]",          // Markdown, HTML and entities
		`(^|[^\pL\pN_])_|_($|[^\pL\pN_])`,       // emphasis, but not snake_case
		`.\$|\$(\D|$)|:[\w+-]+:`,                // mathematics, but not a price; emoji
		`[@#]|(?i:gh-\d)|\b[0-9a-f]{7,40}\b`,    // mentions, issues and commits
		`://|(?i:www\.)|^/|autonom:(begin|end)`, // links, bot commands and markers
	}, "|"))
)

// tokens splits s into backtick spans, words and spaces.
func tokens(s string) []string {
	var out []string
	at := 0
	for _, span := range backtickSpan.FindAllStringIndex(s, -1) {
		out = append(out, wordOrSpace.FindAllString(s[at:span[0]], -1)...)
		out = append(out, s[span[0]:span[1]])
		at = span[1]
	}
	return append(out, wordOrSpace.FindAllString(s[at:], -1)...)
}

// A spanWriter joins neighbouring pieces of code, whose delimiters would otherwise run together.
type spanWriter struct {
	out     strings.Builder
	pending string
}

func (w *spanWriter) code(s string) { w.pending += s }

func (w *spanWriter) plain(s string) {
	if s != "" {
		w.flush()
		w.out.WriteString(s)
	}
}

func (w *spanWriter) flush() string {
	// A blank span still has to keep the words on either side apart.
	if span := Code(w.pending); span != "" {
		w.out.WriteString(span)
	} else if w.pending != "" {
		w.out.WriteString("` `")
	}
	w.pending = ""
	return w.out.String()
}

// cell keeps escaped text inside one table cell.
func cell(markdown string) string { return strings.ReplaceAll(markdown, "|", `\|`) }

const fence = "```"

// activeLine matches the lines of a log that would end its fence, or that a
// line-based reader would take for a heading, a verdict, a fold or a command.
var activeLine = lazy.Compile("(?m)^[ \t]*(```|~~~|##|\\*\\*|> \\*\\*|</?details|@\\w|/[\\w-]+([ \t]|$))")

// block fences the two ends of a log, about n bytes in all.
func block(log string, n int) string {
	log = apply(lookalikes, cutMiddle(strings.Trim(Visible(log), "\n"), n))
	return fence + "\n" + activeLine.ReplaceAllString(log, "· $0") + "\n" + fence
}
