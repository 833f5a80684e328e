package report

import (
	"bytes"
	"html"
	"strings"
)

// maxTag is how many bytes of one tag are kept. A value of an attribute counts for maxTestOutput at most.
const maxTag = 64 << 10

// An xmlScanner splits a stream into tags and text. Unlike encoding/xml it keeps
// a bounded part of each, and puts up with the control characters that runners write.
type xmlScanner struct {
	// tag gets what stands between "<" and ">", and text gets the rest in pieces.
	tag  func(content string)
	text func(piece []byte, raw bool)

	until   string // what ends the construct that is being read; empty in text
	content []byte
	value   int    // bytes of the current value
	tail    []byte // the last bytes of a comment or a CDATA section, which may start its end
}

func (x *xmlScanner) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		rest = x.step(rest)
	}
	return len(p), nil
}

func (x *xmlScanner) step(p []byte) (rest []byte) {
	switch x.until {
	case "":
		piece, rest, found := bytes.Cut(p, []byte("<"))
		if x.text(piece, false); found {
			x.until, x.content = ">", x.content[:0]
		}
		return rest
	case ">":
		return x.inTag(p)
	case `"`, "'":
		piece, rest, found := bytes.Cut(p, []byte(x.until))
		x.keep(piece[:min(len(piece), max(maxTestOutput-x.value, 0))])
		if x.value += len(piece); found {
			if x.value > maxTestOutput {
				x.content = bytes.TrimRightFunc(x.content, isWord)
			}
			x.keep([]byte(x.until))
			x.until = ">"
		}
		return rest
	}
	// A comment or a CDATA section, whose end may be split between writes.
	n := len(p)
	if i := bytes.IndexByte(p, '>'); i >= 0 {
		n = i + 1
	}
	x.tail = append(x.tail, p[:min(n, maxTag)]...)
	piece, ended := bytes.CutSuffix(x.tail, []byte(x.until))
	if !ended {
		piece = x.tail[:max(len(x.tail)-2, 0)]
	}
	if x.until == "]]>" {
		x.text(piece, true)
	}
	if x.tail = append(x.tail[:0], x.tail[len(piece):]...); ended {
		x.until, x.tail = "", x.tail[:0]
	}
	return p[min(n, maxTag):]
}

func (x *xmlScanner) inTag(p []byte) (rest []byte) {
	const longestOpener = len("![CDATA[")
	n := bytes.IndexAny(p, `>"'`)
	if opening := len(x.content) < longestOpener && (len(x.content) == 0 || x.content[0] == '!'); opening && n != 0 {
		x.keep(p[:1])
		switch string(x.content) {
		case "!--":
			x.until = "-->"
		case "![CDATA[":
			x.until = "]]>"
		}
		return p[1:]
	}
	if n < 0 {
		x.keep(p)
		return nil
	}
	if x.keep(p[:n]); p[n] == '>' {
		x.until = ""
		x.tag(string(x.content))
	} else {
		x.keep(p[n : n+1])
		x.until, x.value = string(p[n]), 0
	}
	return p[n+1:]
}

func (x *xmlScanner) keep(p []byte) {
	x.content = append(x.content, p[:min(len(p), maxTag-len(x.content))]...)
}

// splitTag gives a tag's name and the rest of it.
func splitTag(content string) (name, attributes string) {
	i := strings.IndexAny(content+" ", " \t\r\n")
	return content[:i], content[i:]
}

// attributesOf reads name="value" pairs.
func attributesOf(text string) map[string]string {
	all := map[string]string{}
	for {
		name, rest, _ := strings.Cut(text, "=")
		if rest = strings.TrimSpace(rest); rest == "" {
			return all
		}
		var value string
		value, text, _ = strings.Cut(rest[1:], rest[:1])
		all[strings.TrimSpace(name)] = html.UnescapeString(value)
	}
}
