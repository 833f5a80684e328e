package viewer

import (
	"html/template"
	"strings"

	"autonom/evidence/lazy"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var converter = goldmark.New(
	goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignNone))),
	goldmark.WithRendererOptions(html.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(folds{}, 0))),
)

// markdown renders a card. Of raw HTML it lets through only the card's folds.
func markdown(card string) (template.HTML, error) {
	var out strings.Builder
	err := converter.Convert([]byte(card), &out)
	return template.HTML(out.String()), err
}

var foldTag = lazy.Compile(`&lt;(/?(?:details|summary))&gt;`)

// folds renders a block of HTML as text, but for bare details and summary tags. It drops comments.
type folds struct{}

func (folds) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindHTMLBlock, func(w util.BufWriter, source []byte, node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if entering && node.(*ast.HTMLBlock).HTMLBlockType != ast.HTMLBlockType2 {
			_, err = w.Write(foldTag.ReplaceAll(util.EscapeHTML(node.Lines().Value(source)), []byte("<$1>")))
		}
		return ast.WalkContinue, err
	})
}
