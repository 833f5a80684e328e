package card

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence/lazy"
	"autonom/evidence/redact"
)

var terminalEscape = lazy.Compile("\x1b(\\[[0-?]*[ -/]*[@-~]|\\][^\x07\x1b\n]*(\x07|\x1b\\\\))")

// Visible drops what a reader would not see or a terminal would obey, and leaves
// only spaces, tabs and newlines as white space.
func Visible(s string) string {
	out := strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r == '\r':
			return '\n'
		case unicode.IsSpace(r):
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf):
			return -1
		}
		return r
	}, strings.ReplaceAll(terminalEscape.ReplaceAllString(s, ""), "\r\n", "\n"))
	if out == s {
		return s
	}
	// Dropping a colour code can join the halves of a secret.
	return (*redact.Redactor)(nil).String(out)
}

var lineBreaks = strings.NewReplacer("\n", " ", "\t", " ")

// oneLine keeps runs of spaces, which may be all that tells two values apart.
func oneLine(s string) string {
	return strings.TrimSpace(lineBreaks.Replace(Visible(s)))
}

// cut keeps at most n bytes of s, and marks the loss.
func cut(s string, n int) string {
	const mark = "…"
	if len(s) <= n {
		return s
	}
	return strings.TrimRight(s[:runeStart(s, n-len(mark))], " ") + mark
}

// cutMiddle keeps about n bytes of a log: the first error is near its start and the summary at its end.
func cutMiddle(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return s[:runeStart(s, n/2)] + "\n[… cut …]\n" + s[runeStart(s, len(s)-n/2):]
}

func runeStart(s string, i int) int {
	for i > 0 && !utf8.RuneStart(s[i]) {
		i--
	}
	return i
}

// A rewrite replaces every match of a pattern.
type rewrite struct {
	pattern *lazy.Regexp
	with    string
}

func apply(rewrites []rewrite, s string) string {
	for _, r := range rewrites {
		s = r.pattern.ReplaceAllString(s, r.with)
	}
	return s
}

// lookalikes break what stays active even inside code, because it is read from
// the raw text: markers, the card's own labels, and closing keywords, which a
// squash merge copies into a commit message.
var lookalikes = []rewrite{
	{lazy.Compile(`<!--`), "<! --"},
	{lazy.Compile(`autonom:(begin|end|exam)`), "autonom: $1"},
	{lazy.Compile(`\*\*(Verified|Needs|Stopped|Blocked|Model)`), "** $1"},
	{lazy.Compile(`#{2,} (SPEC|STATE|EVIDENCE|IMPACT|PERMISSION|HANDOFF)`), "# $1"},
	{lazy.Compile(`(?i)(close[sd]?|fix(?:e[sd])?|resolve[sd]?)([:\s]*)((?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://)`), "$1$2(ref) $3"},
}
