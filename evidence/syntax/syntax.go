// Package syntax reads Go, JavaScript, TypeScript and Python into one kind of
// token tree, nested by brackets and indented blocks.
//
// It knows no grammar beyond that, so it accepts much that a compiler refuses.
// It takes linear time and does not panic on any input. The tree leaves out what
// formatters change: trailing commas, Python's wrapping parentheses and split
// strings, and the quotes of JavaScript's property names.
package syntax

import (
	"bytes"

	"autonom/evidence/lang"
)

// The limits past which Parse gives up.
const (
	MaxSize  = 8 << 20 // bytes
	MaxDepth = 250     // nested brackets, blocks, templates and elements
)

// A File is the token tree of one source file.
type File struct {
	Language *lang.Language
	Tokens   Tokens
	// Comments are in order, and include Python's docstrings.
	Comments Tokens

	src string
}

// Parse reads a file. It returns nil and false for an unknown language, an
// unclosed bracket, string or comment, or a file past MaxSize or MaxDepth.
func Parse(file string, src []byte) (*File, bool) {
	language := lang.Of(file)
	if !language.Parsed || len(src) > MaxSize {
		return nil, false
	}
	l := newLexer(string(src))
	if bytes.HasPrefix(src, []byte("\ufeff")) {
		l.pos = len("\ufeff")
	}
	var tokens Tokens
	switch language {
	case lang.Go:
		tokens = l.goFile(src)
	case lang.JavaScript:
		tokens = l.jsFile(file)
	default:
		tokens = l.pyFile()
	}
	if l.failed {
		return nil, false
	}
	return &File{Language: language, Tokens: tokens, Comments: l.comments, src: l.src}, true
}

// Text returns a run of the file's tokens as it was written.
func (f *File) Text(ts Tokens) string {
	if len(ts) == 0 {
		return ""
	}
	return f.src[ts[0].start:max(ts[0].start, ts[len(ts)-1].end)]
}
