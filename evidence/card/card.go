// Package card turns a Record into the text that people read: the card, the pull
// request's title, the commit message and the notice.
//
// Every string in a Record is untrusted. It is redacted, then cut, then escaped,
// so it can add no heading, verdict, marker, table cell, HTML, link, mention,
// issue reference or bot command. The wording is in templates/card.
package card

import (
	"strings"
	"sync"
	"text/template"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/templates"
)

// maxBytes bounds a card. GitHub takes 65,536 characters in a body, which leaves room for a person's text.
const maxBytes = 60_000

// maxBumpLines is more lines than the card of a bump has.
const maxBumpLines = 500

// parsed waits for its first use, since each sandbox starts this program again.
var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(budgets[0].funcs()).ParseFS(templates.FS, "card/*.tmpl"))
})

// Render gives the card of any record, between its markers, in at most 60,000 bytes.
// A run that has only replied to a question has that reply in place of a card.
func Render(r *evidence.Record) string {
	v := newView(r)
	if v.Verdict == evidence.Replied {
		return execute("answer.tmpl", v, budgets[0])
	}
	name := "card.tmpl"
	if v.Harmless() {
		name = "harmless.tmpl"
	}
	var card string
	for _, b := range budgets {
		card = beginMarker + "\n" + execute(name, v, b) + "\n" + endMarker + "\n"
		tooLong := v.Bump != nil && strings.Count(card, "\n") >= maxBumpLines
		if len(card) <= maxBytes && !tooLong {
			break
		}
	}
	return card
}

// Notice gives the short comment that tells the requester that they are needed,
// and why. It is empty when nobody is needed beyond the card's own mention.
func Notice(r *evidence.Record) string {
	v := newView(r)
	if v.Verdict == "" || v.Shadow() || v.StopReason == evidence.StopCancelled || v.Done() && v.Publication.Problem == nil {
		return ""
	}
	return execute("notice.tmpl", v, budgets[0])
}

// execute panics on an error, which only a mistake in an embedded template can cause.
func execute(name string, v view, b budget) string {
	var out strings.Builder
	if err := template.Must(parsed().Clone()).Funcs(b.funcs()).ExecuteTemplate(&out, name, v); err != nil {
		panic(err)
	}
	return tidy(out.String())
}

var blankLines = lazy.Compile(`\n{3,}`)

// tidy drops indentation and repeated blank lines outside logs, so that templates can be laid out for reading.
func tidy(text string) string {
	parts := strings.Split(text, "\n"+fence)
	for i := 0; i < len(parts); i += 2 {
		lines := strings.Split(parts[i], "\n")
		for j := range lines {
			lines[j] = strings.TrimSpace(lines[j])
		}
		parts[i] = blankLines.ReplaceAllString(strings.Join(lines, "\n"), "\n\n")
	}
	return strings.TrimSpace(strings.Join(parts, "\n"+fence))
}
