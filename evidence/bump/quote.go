package bump

import (
	"cmp"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"autonom/evidence"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lazy"
)

// breakWords mark a change that its authors call breaking.
const breakWords = `\bbreaking\b|^\w+(\([^)]*\))?!:`

// maxQuote is the length, in characters, of any text of a dependency's that is repeated.
const maxQuote = 240

var (
	link       = lazy.Compile(`!?\[([^\]]*)\]\([^)]*\)`)
	linkTarget = lazy.Compile(`^\[[^\]]+\]:\s*(https?:|#)`)
	htmlTag    = lazy.Compile(`<!--.*?-->|</?[a-z][a-z0-9]*(\s[^<>]*)?/?>`)
	address    = lazy.Compile(`\(?<?https?://\S+`)
	bullet     = lazy.Compile(`^\s*([-*+•]|\d+[.)])\s+`)
	subheading = lazy.Compile(`^(#+\s.*|\*\*[^*]+\*\*:?|[\w ]{3,30}:)$`)
	filler     = lazy.Compile(`(?i)^\W*(compare source|full changelog|sourced from|\(?truncated|$)`)

	grave = lazy.Compile(`(?i)` + breakWords + `|\bbreaks\b|\bincompatib|\bnot backwards?.compatible|\bsecurity\b|\bvulnerab|\b(CVE-\d|GHSA-\w)|\bReDoS\b|prototype pollution|` +
		`\b(chang|switch|flipp|rais|lower|increas|decreas|reduc)\w*\b.{0,40}\bdefaults?\b|\b(now|new)\b.{0,40}\bdefault|\bdefaults?\b.{0,60}\b(now|chang\w+|instead|from .+ to)\b|\b(en|dis)abled? .{0,40}by default`)
	notable = lazy.Compile(`(?i)\bno longer\b|\bdeprecat|\bdrop\w*\b.{0,30}\bsupport|\b(is|are|was|were|been) (removed|renamed)\b|^(removed|renamed)\b|\bbehaviou?r\w* change|\bretract`)
	denied  = lazy.Compile(`(?i)\b(no|non|not|without)[- ](an? |any )?(breaking|security)|security(\.md| policy)`)

	breaking = lazy.Compile(`(?i)` + breakWords)
	// judgedElsewhere matches a note on a later version, or on the Node.js and the release of the runner that an action needs, which its definition says.
	judgedElsewhere = lazy.Compile(`(?i)(upcoming|future) breaking|\bnode(\.?js)?[ -]?v?\d\d|\brunners?\b.{0,40}\bv?2\.\d{3}\b`)
)

// markup takes links and HTML out of a line, and leaves code between backticks.
func markup(text string) string {
	text = strings.NewReplacer("<code>", "`", "</code>", "`").Replace(text)
	return html.UnescapeString(htmlTag.ReplaceAllString(link.ReplaceAllString(text, "$1"), ""))
}

// plain makes untrusted text one short line with nothing hidden in it, and no backticks.
func plain(text string) string {
	text = strings.Map(func(r rune) rune {
		if r == '`' || !unicode.IsGraphic(r) && !unicode.IsSpace(r) {
			return -1
		}
		return r
	}, text)
	return brief.Line(text, maxQuote)
}

// A noteLine is one item or paragraph of release notes, and the heading above it.
type noteLine struct{ text, under string }

func noteLines(text string) []noteLine {
	var items [][]string
	var under []string
	heading, open, fenced := "", false, false
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(strings.TrimSpace(markup(line)), "> ")
		switch {
		case strings.HasPrefix(line, "```"):
			fenced, open = !fenced, false
		case fenced || filler.MatchString(line) || linkTarget.MatchString(line):
			open = false
		case subheading.MatchString(line):
			heading, open = strings.Trim(line, "#*: "), false
		case open && !bullet.MatchString(line):
			items[len(items)-1] = append(items[len(items)-1], line)
		default:
			items, under, open = append(items, []string{bullet.ReplaceAllString(line, "")}), append(under, heading), true
		}
	}
	var lines []noteLine
	for i, item := range items {
		text := address.ReplaceAllString(strings.Join(item, " "), "")
		text = strings.ReplaceAll(text, "**", "")
		if word.MatchString(text) {
			lines = append(lines, noteLine{text, under[i]})
		}
	}
	return lines
}

// A symbolName is the way in which notes would name a used symbol.
type symbolName struct {
	symbol, last string
	pattern      *regexp.Regexp
}

// symbolNames matches a name that is also a word, such as "parse" or "New", only where it is written as code.
func symbolNames(symbols []string) []symbolName {
	var names []symbolName
	for _, symbol := range symbols {
		last := symbol[strings.LastIndex(symbol, ".")+1:]
		if !word.MatchString(last) || last == "default" {
			continue
		}
		q := regexp.QuoteMeta(last)
		pattern := `\b` + q + `\b`
		if tail := last[1:]; !strings.Contains(tail, "_") && (tail == strings.ToLower(tail) || last == strings.ToUpper(last)) {
			pattern = "`" + q + "[`(]|[\\w)`][.#]" + q + `\b|\b` + q + `\(|^` + q + `:|^\w+\(` + q + `\)`
		}
		if compiled, err := regexp.Compile(pattern); err == nil {
			names = append(names, symbolName{symbol, last, compiled})
		}
	}
	return names
}

// quote reports whether a line names a used symbol or warns of something.
func quote(line noteLine, names []symbolName) (evidence.Quote, bool) {
	q := evidence.Quote{Text: plain(line.text), Warns: warns(line.text)}
	if !q.Warns && warns(line.under) {
		q.Text, q.Warns = plain(line.under+": "+line.text), true
	}
	if i := slices.IndexFunc(names, func(n symbolName) bool {
		return strings.Contains(line.text, n.last) && n.pattern.MatchString(line.text)
	}); i >= 0 {
		q.Symbol = names[i].symbol
	}
	return q, q.Warns || q.Symbol != ""
}

func warns(text string) bool {
	text = denied.ReplaceAllString(text, "")
	return grave.MatchString(text) || notable.MatchString(text)
}

// announcesBreak reports whether a quote tells of a breaking change that nothing else judges.
func announcesBreak(q evidence.Quote) bool {
	return q.Warns && breaking.MatchString(q.Text) && !judgedElsewhere.MatchString(q.Text)
}

// mostTelling keeps the weightiest quotes. One that announces a break is always among them, since a verdict may rest on it.
func mostTelling(quotes []evidence.Quote) []evidence.Quote {
	slices.SortStableFunc(quotes, func(a, b evidence.Quote) int { return cmp.Compare(weight(b), weight(a)) })
	if i := slices.IndexFunc(quotes, announcesBreak); i >= maxQuotes {
		quotes[maxQuotes-1] = quotes[i]
	}
	return quotes[:min(len(quotes), maxQuotes)]
}

// weight is higher for the more telling quote.
func weight(q evidence.Quote) int {
	n := 0
	if q.Symbol != "" {
		n += 4
	}
	if q.Warns {
		n++
	}
	if grave.MatchString(q.Text) {
		n++
	}
	return n
}
