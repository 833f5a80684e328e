package report

import (
	"bufio"
	"bytes"
	"fmt"
	"html"
	"io"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"autonom/evidence/lazy"
)

// maxTag is how many bytes of one tag are kept. A value of an attribute counts for maxTestOutput at most.
const maxTag = 64 << 10

// declaredEncoding does not match UTF-16, which a declaration that reads as ASCII cannot be written in.
var declaredEncoding = lazy.Compile(`(?i)^<\?xml[^>]*\sencoding\s*=\s*["'](?:utf-16|([\w.:-]+))`)

// decodeXML turns an XML file into UTF-8, by its byte order mark or else its declaration.
func decodeXML(file io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(file)
	start, _ := buffered.Peek(256) // a fault shows again on reading
	name := "utf-8"
	switch m := declaredEncoding.FindSubmatch(start); {
	case bytes.HasPrefix(start, []byte("<\x00")):
		name = "utf-16le"
	case bytes.HasPrefix(start, []byte("\x00<")):
		name = "utf-16be"
	case m != nil && len(m[1]) > 0:
		name = string(m[1])
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, fmt.Errorf("its encoding %s is not known; write it as UTF-8", name)
	}
	return transform.NewReader(buffered, unicode.BOMOverride(encoding.NewDecoder())), nil
}

// An xmlScanner splits a stream into tags and text. Unlike encoding/xml it keeps
// a bounded part of each, and puts up with the control characters that runners write.
type xmlScanner struct {
	// tag gets what stands between "<" and ">" of an element, and text gets the text in pieces.
	tag  func(content string)
	text func(piece []byte, raw bool)

	until   string // what ends the construct that is being read; empty in text
	content []byte
	value   int    // bytes of the current value
	tail    []byte // the last bytes of a section, which may start its end
}

// sections maps the start of each construct that may hold a ">" to its end.
var sections = map[string]string{"!--": "-->", "![CDATA[": "]]>", "?": "?>"}

// step reads a part of p, and at most one tag.
func (x *xmlScanner) step(p []byte) (rest []byte) {
	switch x.until {
	case "":
		piece, rest, found := bytes.Cut(p, []byte("<"))
		x.text(piece, false)
		if found {
			x.until, x.content = ">", x.content[:0]
		}
		return rest
	case ">":
		return x.inTag(p)
	case `"`, "'":
		return x.inValue(p)
	}
	return x.inSection(p)
}

func (x *xmlScanner) inTag(p []byte) (rest []byte) {
	declaration := bytes.HasPrefix(x.content, []byte("!"))
	mayStartSection := len(x.content) == 0 || declaration && len(x.content) < len("![CDATA[")
	if mayStartSection && p[0] != '>' {
		x.keep(p[:1])
		if end, starts := sections[string(x.content)]; starts {
			x.until = end
		}
		return p[1:]
	}
	stops := `>"'`
	if declaration {
		stops += "[" // the declarations inside a DOCTYPE are read one by one
	}
	n := bytes.IndexAny(p, stops)
	switch {
	case n < 0:
		x.keep(p)
		return nil
	case p[n] == '"' || p[n] == '\'':
		x.keep(p[:n+1])
		x.until, x.value = string(p[n]), 0
	case declaration:
		x.until = ""
	default:
		x.keep(p[:n])
		x.until = ""
		x.tag(string(x.content))
	}
	return p[n+1:]
}

func (x *xmlScanner) inValue(p []byte) (rest []byte) {
	piece, rest, found := bytes.Cut(p, []byte(x.until))
	x.keep(piece[:min(len(piece), max(maxTestOutput-x.value, 0))])
	x.value += len(piece)
	if found {
		if x.value > maxTestOutput {
			x.content = bytes.TrimRightFunc(x.content, isWord)
		}
		x.keep([]byte(x.until))
		x.until = ">"
	}
	return rest
}

// inSection reads a comment, a CDATA section or a processing instruction, whose end may be split between writes.
func (x *xmlScanner) inSection(p []byte) (rest []byte) {
	n := min(len(p), maxTag)
	if i := bytes.IndexByte(p[:n], '>'); i >= 0 {
		n = i + 1
	}
	x.tail = append(x.tail, p[:n]...)
	piece, ended := bytes.CutSuffix(x.tail, []byte(x.until))
	if !ended {
		piece = x.tail[:max(len(x.tail)-2, 0)]
	}
	if x.until == "]]>" {
		x.text(piece, true)
	}
	x.tail = append(x.tail[:0], x.tail[len(piece):]...)
	if ended {
		x.until, x.tail = "", x.tail[:0]
	}
	return p[n:]
}

func (x *xmlScanner) keep(p []byte) {
	x.content = append(x.content, p[:min(len(p), maxTag-len(x.content))]...)
}

// splitTag gives an element's name, without the prefix of its namespace, and the rest of its tag.
func splitTag(content string) (name, attributes string) {
	end := strings.IndexAny(content+" ", " \t\r\n")
	start := strings.IndexByte(content[:end], ':') + 1
	return content[start:end], content[end:]
}

// attributesOf reads name="value" pairs. It reports whether the text is nothing else.
func attributesOf(text string) (all map[string]string, wellFormed bool) {
	all = map[string]string{}
	for strings.TrimSpace(text) != "" {
		name, rest, _ := strings.Cut(text, "=")
		name, rest = strings.TrimSpace(name), strings.TrimSpace(rest)
		quoted := strings.IndexAny(rest, `"'`) == 0
		if !quoted || strings.ContainsAny(name, `"'<`) {
			return all, false
		}
		var value string
		value, text, _ = strings.Cut(rest[1:], rest[:1])
		all[name] = html.UnescapeString(value)
	}
	return all, true
}
