package spec

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"golang.org/x/net/html"

	"autonom/evidence/lazy"
)

// hiddenHTML finds the comments and attributes in an HTML block or an inline tag.
func (d *document) hiddenHTML(n ast.Node) []cut {
	markup, offsets := d.markup(n)
	var cuts []cut
	z := html.NewTokenizer(bytes.NewReader(markup))
	for at := 0; at < len(markup); {
		kind := z.Next()
		raw := string(z.Raw())
		if kind == html.ErrorToken { // a tag that is never closed
			return append(cuts, cut{offsets[at], d.past(offsets[len(markup)-1], ">"), "", hiddenAttribute})
		}
		c := cut{start: offsets[at], end: offsets[at+len(raw)-1] + 1}
		at += len(raw)
		switch kind {
		case html.TextToken:
			continue
		case html.CommentToken, html.DoctypeToken:
			c.kind = hiddenComment
			// An open comment goes on hiding the page after its block has ended.
			if strings.HasPrefix(raw, "<!--") && !strings.HasSuffix(raw, "-->") && !strings.HasSuffix(raw, "--!>") {
				c.end = d.past(c.end, "-->")
			}
		default:
			z.NextIsNotRawText() // GitHub shows <script> and its like as text, so comments in them are comments
			c.with, c.kind = bareTag(raw, z.Token())
		}
		if c.kind != "" {
			cuts = append(cuts, c)
		}
	}
	return cuts
}

// markup joins a node's lines without the marks of quotes and lists, and gives each byte's offset in the source.
func (d *document) markup(n ast.Node) (markup []byte, offsets []int) {
	var segments []text.Segment
	switch n := n.(type) {
	case *ast.RawHTML:
		segments = n.Segments.Sliced(0, n.Segments.Len())
	case *ast.HTMLBlock:
		segments = append(segments, n.Lines().Sliced(0, n.Lines().Len())...)
		if n.HasClosure() {
			segments = append(segments, n.ClosureLine)
		}
	}
	for _, s := range segments {
		for i := s.Start; i < s.Stop; i++ {
			markup, offsets = append(markup, d.source[i]), append(offsets, i)
		}
	}
	return markup, offsets
}

// past returns the offset after the next closer, or the end of the source.
func (d *document) past(from int, closer string) int {
	if i := bytes.Index(d.source[from:], []byte(closer)); i >= 0 {
		return from + i + len(closer)
	}
	return len(d.source)
}

// shownAttribute is an attribute whose effect a reader sees, and which has no room for sentences.
var shownAttribute = lazy.Compile(`^(?:a href=\S*|(?:img|video|source) src=\S*|details open=(?:open)?|img alt=|` +
	`\w+ (?:width|height|colspan|rowspan|start)=\d+(?:%|px)?|\w+ align=(?:left|right|center))$`)

// bareTag writes a tag again without its hidden attributes. The kind is empty if it has none.
func bareTag(raw string, tag html.Token) (bare, kind string) {
	if tag.Type == html.EndTagToken && len(strings.Fields(raw[:len(raw)-1])) > 1 {
		kind = hiddenAttribute // the tokenizer drops those of an end tag
	}
	var shown []html.Attribute
	for _, a := range tag.Attr {
		switch {
		case shownAttribute.MatchString(tag.Data + " " + a.Key + "=" + a.Val):
			shown = append(shown, a)
		case a.Key == "alt" && kind == "":
			kind = hiddenAlt
		default:
			kind = hiddenAttribute
		}
	}
	tag.Attr = shown
	return tag.String(), kind
}
