package spec

// This file finds a task's spec blocks, and what was meant as one but is not.

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// mark is the ways in which people write a spec block's language, such as "yaml autonom" and "{.autonom}".
const mark = `[{.]{0,2}(?:ya?ml[ \t:,+-]{1,3})?autonom(?:[ \t:,+-]{1,3}ya?ml)?[}:]?`

var (
	specMark = lazy.Compile(`(?i)^` + mark + `$`)
	// fenceOpening is a line's end that opens a spec block, wherever Markdown puts it.
	fenceOpening = lazy.Compile("(?im)(?:``+|~~+|'''|´´´)[ \t\u00a0]*" + mark + "[ \t\u00a0]*$")
	fenceClosing = lazy.Compile("(?m)^[ \t>]*(?:```|~~~)")
	// criteria is the start of a done list, whatever it stands in.
	criteria = lazy.Compile(`(?i)\bdone"?:(?:[\s\x{a0}>\[{"*-]|#.*)*(?:test|command|http|file|symbol|new_test)"?:[\s\x{a0}]`)
	// specStart is the start of a code block that holds a spec.
	specStart = lazy.Compile(`^(?:[\s{"-]|#.*)*(?:autonom|goal|kind|files|done)\b`)
)

func (d *document) isSpec(n ast.Node) bool {
	fence, ok := n.(*ast.FencedCodeBlock)
	if !ok || fence.Info == nil {
		return false
	}
	language, info := visible(string(fence.Language(d.source))), visible(string(fence.Info.Value(d.source)))
	return specMark.MatchString(language) || specMark.MatchString(info)
}

// specBlocks lists the spec blocks that are neither quoted nor hidden. It asks
// about visible text that looks like one, so that no criterion is dropped unseen.
func (d *document) specBlocks() ([]block, []evidence.Question) {
	// What follows a fence's language is hidden too, but a spec that was typed there is worth a question.
	settled := slices.DeleteFunc(d.hidden(), func(c cut) bool { return c.kind == hiddenInfo })
	var blocks []block
	var quoted []cut
	walk(d.root, func(n ast.Node) bool {
		fence, isFence := n.(*ast.FencedCodeBlock)
		switch {
		case !isFence || within(settled, n.Pos()):
		case d.isSpec(n) && !inQuote(n):
			blocks = append(blocks, block{string(n.Lines().Value(d.source)), d.lineAt(n.Pos())})
			language := cut{start: n.Pos(), end: fence.Info.Segment.Start}
			settled = append(settled, language, content(n))
		case d.isExample(fence):
			settled = append(settled, content(n))
		case inQuote(n):
			quoted = append(quoted, cut{start: n.Pos(), end: content(n).end})
		}
		return true
	})
	signs := fenceOpening.FindAllIndex(d.source, -1)
	if len(blocks) == 0 || strings.TrimSpace(blocks[0].text) == "" {
		signs = append(signs, criteria.FindAllIndex(d.source, -1)...)
	} else {
		settled = append(settled, quoted...) // Beside a real block, a quoted one is only history.
	}
	for _, sign := range signs {
		if !within(settled, sign[0]) {
			return blocks, askLost(d.lineAt(sign[0]))
		}
	}
	return blocks, nil
}

// isExample reports whether a code block only shows something, even if that is a spec block.
func (d *document) isExample(fence *ast.FencedCodeBlock) bool {
	text := fence.Lines().Value(d.source)
	if inner := fenceOpening.FindAllIndex(text, 1); inner != nil {
		// A fence that was left open takes the closing line of the spec block after it.
		return fenceClosing.Match(text[inner[0][1]:])
	}
	shown := slices.Contains([]string{"text", "markdown", "md"}, string(fence.Language(d.source)))
	return shown || !specStart.Match(text)
}

func askLost(line int) []evidence.Question {
	return ask(fmt.Sprintf("Line %d of the task looks like a spec block, but is not read as one. Is it meant to say what done means?", line),
		"Yes: open it with ```autonom on a line of its own, after an empty line, and outside any quote or other code block",
		"No: remove it, or show it inside a ````text block")
}

// content is the part of the source that a code block's lines take.
func content(n ast.Node) cut {
	lines := n.Lines()
	if lines.Len() == 0 {
		return cut{}
	}
	return cut{start: lines.At(0).Start, end: lines.At(lines.Len() - 1).Stop}
}

func within(parts []cut, at int) bool {
	return slices.ContainsFunc(parts, func(c cut) bool { return c.start <= at && at < c.end })
}

func inQuote(n ast.Node) bool {
	return n != nil && (n.Kind() == ast.KindBlockquote || inQuote(n.Parent()))
}

func (d *document) lineAt(offset int) int { return 1 + bytes.Count(d.source[:offset], []byte("\n")) }
