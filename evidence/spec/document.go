package spec

import (
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"autonom/evidence/lazy"
)

// A document is parsed Markdown.
type document struct {
	source []byte
	root   ast.Node
	// tails holds, for each link and image, the source from its closing bracket to its end.
	tails map[ast.Node]text.Segment
}

func parse(source string) *document {
	d := &document{source: []byte(source), tails: map[ast.Node]text.Segment{}}
	inlines := parser.DefaultInlineParsers()
	for i, p := range inlines {
		if p.Value == parser.NewLinkParser() {
			inlines[i].Value = linkRecorder{parser.NewLinkParser(), d.tails}
		}
	}
	d.root = parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(inlines...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	).Parse(text.NewReader(d.source))
	return d
}

// A linkRecorder notes where links end, which the syntax tree does not keep.
type linkRecorder struct {
	parser.InlineParser
	tails map[ast.Node]text.Segment
}

func (r linkRecorder) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	_, before := block.Position()
	n := r.InlineParser.Parse(parent, block, pc)
	if _, after := block.Position(); n != nil {
		r.tails[n] = text.NewSegment(before.Start, after.Start)
	}
	return n
}

func (r linkRecorder) CloseBlock(parent ast.Node, block text.Reader, pc parser.Context) {
	r.InlineParser.(parser.CloseBlocker).CloseBlock(parent, block, pc)
}

// walk visits n, and the children of each node for which visit returns true.
func walk(n ast.Node, visit func(ast.Node) bool) {
	if visit(n) {
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			walk(child, visit)
		}
	}
}

// title is the first line of prose or, in a task that has only code, of that.
func (d *document) title() string {
	prose, code := d.lines()
	for _, line := range append(prose, code...) {
		line = oneLine(visible(line))
		if line != "" {
			return clip(line, maxTitle)
		}
	}
	return ""
}

var htmlTag = lazy.Compile(`<[^<>]*>`)

// lines gives the document as plain text, without its spec blocks.
func (d *document) lines() (prose, code []string) {
	var words, listing strings.Builder
	walk(d.root, func(n ast.Node) bool {
		if n.Type() == ast.TypeBlock {
			words.WriteByte('\n')
		}
		switch n := n.(type) {
		case *ast.Text:
			value := n.Value(d.source)
			if !n.IsRaw() {
				value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
			}
			words.Write(value)
			if n.SoftLineBreak() || n.HardLineBreak() {
				words.WriteByte('\n')
			}
		case *ast.AutoLink:
			words.Write(n.Label(d.source))
		case *ast.HTMLBlock:
			words.WriteString(html.UnescapeString(htmlTag.ReplaceAllString(string(n.Lines().Value(d.source)), "")))
		case *ast.FencedCodeBlock, *ast.CodeBlock:
			if !d.isSpec(n) {
				listing.Write(n.Lines().Value(d.source))
			}
		}
		return true
	})
	return strings.Split(words.String(), "\n"), strings.Split(listing.String(), "\n")
}
