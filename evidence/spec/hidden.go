package spec

import (
	"bytes"
	"cmp"
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"

	"autonom/evidence/lazy"
)

// maxPasses bounds the rounds of cleaning. Removing one hidden part can form another.
const maxPasses = 8

// The kinds of hidden text, as a card names them.
const (
	hiddenComment    = "an HTML comment"
	hiddenAttribute  = "a hidden HTML attribute"
	hiddenAlt        = "image alt text"
	hiddenTitle      = "a link title"
	hiddenDefinition = "an unused link definition"
	hiddenInfo       = "text after a code fence"
	hiddenCharacters = "invisible characters"
)

// A cut replaces part of the source, to remove one kind of hidden text.
type cut struct {
	start, end int
	with, kind string
}

// strip removes what the rendered page does not show, and names each kind once.
func strip(d *document) (clean *document, kinds []string, settled bool) {
	note := func(kind string) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	for range maxPasses {
		// Markup goes first: without an invisible character, a comment might read as code.
		var b strings.Builder
		at := 0
		for _, c := range d.hidden() {
			if c.start >= at {
				b.WriteString(string(d.source[at:c.start]) + c.with)
				note(c.kind)
			}
			at = max(at, c.end)
		}
		b.Write(d.source[at:])
		next := visible(b.String())
		if len(next) != b.Len() {
			note(hiddenCharacters)
		}
		if next == string(d.source) {
			return d, kinds, true
		}
		d = parse(next)
	}
	return nil, kinds, false
}

// hidden lists the cuts that the document needs, in order.
func (d *document) hidden() []cut {
	var cuts []cut
	var definitions []*ast.LinkReferenceDefinition
	used := map[string]bool{}
	walk(d.root, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.HTMLBlock, *ast.RawHTML:
			cuts = append(cuts, d.hiddenHTML(n)...)
		case *ast.Link:
			if n.Reference != nil {
				used[util.ToLinkReference(n.Reference.Value)] = true
			} else if len(n.Title) > 0 {
				cuts = append(cuts, cut{d.tails[n].Start, d.tails[n].Stop, "]" + target(n.Destination), hiddenTitle})
			}
		case *ast.Image:
			if n.Reference != nil {
				used[util.ToLinkReference(n.Reference.Value)] = true
			}
			cuts = append(cuts, d.hiddenInImage(n)...)
			return false
		case *ast.LinkReferenceDefinition:
			definitions = append(definitions, n)
		case *ast.FencedCodeBlock:
			cuts = append(cuts, d.hiddenInfo(n)...)
		case *ast.Paragraph:
			cuts = append(cuts, d.hiddenFootnotes(n)...)
		case *ast.Text:
			cuts = append(cuts, d.hiddenEntities(n)...)
		}
		return true
	})
	for _, n := range definitions {
		label := util.ToLinkReference(n.Label)
		start, end := n.Lines().At(0).Start, n.Lines().At(n.Lines().Len()-1).Stop
		end = start + len(bytes.TrimRight(d.source[start:end], "\n"))
		if !used[label] {
			cuts = append(cuts, cut{start, end, "", hiddenDefinition})
		} else if len(n.Title) > 0 {
			cuts = append(cuts, cut{start, end, "[" + string(n.Label) + "]: " + destination(n.Destination), hiddenTitle})
		}
		delete(used, label) // only the first definition of a label counts
	}
	slices.SortStableFunc(cuts, func(a, b cut) int { return cmp.Compare(a.start, b.start) })
	return cuts
}

func target(url []byte) string { return "(" + destination(url) + ")" }

func destination(url []byte) string {
	if len(url) == 0 || bytes.ContainsAny(url, " \t()") {
		return "<" + string(url) + ">"
	}
	return string(url)
}

func (d *document) hiddenInImage(n *ast.Image) []cut {
	var cuts []cut
	tail := d.tails[n]
	if alt := n.Pos() + len("!["); alt < tail.Start {
		cuts = append(cuts, cut{alt, tail.Start, "", hiddenAlt})
		if n.Reference != nil && n.Reference.Type != ast.ReferenceLinkFull { // the alt text was also the label
			cuts = append(cuts, cut{tail.Start, tail.Stop, "]" + target(n.Destination), hiddenAlt})
		}
	}
	if n.Reference == nil && len(n.Title) > 0 {
		cuts = append(cuts, cut{tail.Start, tail.Stop, "]" + target(n.Destination), hiddenTitle})
	}
	return cuts
}

// hiddenInfo finds words after a fence's language, which are not shown.
func (d *document) hiddenInfo(n *ast.FencedCodeBlock) []cut {
	if n.Info == nil || specMark.Match(n.Info.Value(d.source)) {
		return nil
	}
	info := n.Info.Segment
	if end := info.Start + len(n.Language(d.source)); end < info.Stop {
		return []cut{{end, info.Stop, "", hiddenInfo}}
	}
	return nil
}

var footnote = lazy.Compile(`^\s*(\[\^[^\]\s]+\]):`)

// hiddenFootnotes finds footnotes to which nothing refers. GitHub leaves them out.
func (d *document) hiddenFootnotes(n *ast.Paragraph) []cut {
	var cuts []cut
	unused := false
	for _, line := range n.Lines().Sliced(0, n.Lines().Len()) {
		if m := footnote.FindSubmatch(line.Value(d.source)); m != nil {
			unused = bytes.Count(d.source, m[1]) == 1
		}
		if unused {
			cuts = append(cuts, cut{line.Start, line.Stop, "", hiddenDefinition})
		}
	}
	return cuts
}

var entity = lazy.Compile(`&#?\w+;`)

// hiddenEntities finds invisible characters that are spelled out, such as &#8203;.
func (d *document) hiddenEntities(n *ast.Text) []cut {
	if n.IsRaw() {
		return nil
	}
	var cuts []cut
	at := n.Segment.Start
	for _, m := range entity.FindAllIndex(d.source[at:n.Segment.Stop], -1) {
		if visible(html.UnescapeString(string(d.source[at+m[0]:at+m[1]]))) == "" {
			cuts = append(cuts, cut{at + m[0], at + m[1], "", hiddenCharacters})
		}
	}
	return cuts
}
