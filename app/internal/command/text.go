package command

// This file finds the lines of a comment that its author meant as their own words.

import (
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"autonom/evidence/lazy"
	"autonom/evidence/spec"
)

// A line is one line of a comment, outside any quotation.
type line struct {
	text string
	code bool
}

var (
	// attribution is how a mail program introduces its quotation, on one line or two.
	attribution = lazy.Compile(`(?m)^(On|Am|Le|El|Il|Op|Em|Den) [^\n]*\d[^\n]*(\n[^\n>]*)?:[ \t]*\n+>`)
	// trailer starts what a mail program appends without quoting it.
	trailer = lazy.Compile(`(?mi)^(-- ?$|-{2,} ?(original|forwarded) message|_{10,}$|from: .*\n(sent|date): |sent from my |get outlook for |reply to this email directly)`)
)

// ownLines drops hidden text, quotations and whatever a mail program added.
func ownLines(body string) (lines []line) {
	body = attribution.ReplaceAllString(strings.ReplaceAll(spec.Read(body).Text, "\u00a0", " "), ">")
	if at := trailer.FindStringIndex(body); at != nil {
		body = body[:at[0]]
	}
	source, at := []byte(body), 0
	inCode := codeIn(source)
	for l := range strings.Lines(body) {
		trimmed := strings.TrimSpace(l)
		if code := inCode[at+strings.Index(l, trimmed)]; code || !strings.HasPrefix(trimmed, ">") {
			lines = append(lines, line{strings.TrimRight(l, "\n"), code})
		}
		at += len(l)
	}
	return lines
}

// codeIn marks the bytes that Markdown shows as code or as a quotation in HTML.
func codeIn(source []byte) []bool {
	marked := make([]bool, len(source)+1)
	mark := func(s text.Segment) {
		for i := s.Start; i < s.Stop; i++ {
			marked[i] = true
		}
	}
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		switch n := n.(type) {
		case *ast.Blockquote:
			return ast.WalkSkipChildren, nil
		case *ast.CodeBlock, *ast.FencedCodeBlock, *ast.HTMLBlock:
			for i := range n.Lines().Len() {
				mark(n.Lines().At(i))
			}
		case *ast.Text:
			if n.IsRaw() {
				mark(n.Segment)
			}
		}
		return ast.WalkContinue, nil
	})
	return marked
}

// Words gives the visible words of a comment that its author wrote, without what they quoted.
func Words(body string) string { return join(ownLines(body)) }

// Prose is Words without what is set as code.
func Prose(body string) string {
	return codeSpan.ReplaceAllString(OutsideBlocks(body), " ")
}

var codeSpan = lazy.Compile("`+[^`]*`+")
