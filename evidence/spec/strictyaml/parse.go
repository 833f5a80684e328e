// Package strictyaml reads YAML that people write by hand. Nothing is ignored or
// guessed, and each error gives its line and says what was expected.
package strictyaml

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sort"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
)

const (
	// maxDepth bounds nesting, and so stops an alias that contains itself.
	maxDepth = 20
	// maxValues and maxText bound a document with its aliases expanded, in values and in bytes.
	maxValues = 20_000
	maxText   = 1 << 20
)

// An Error is a fault at one line. Line is 0 when it is not known.
type Error struct {
	Line    int
	Message string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Message
	}
	return fmt.Sprintf("line %d: %s", e.Line, e.Message)
}

// Errorf returns an *Error at the line of n.
func Errorf(n *yaml.Node, format string, args ...any) error {
	return &Error{Line: n.Line, Message: fmt.Sprintf(format, args...)}
}

// Parse reads one document of bounded size. An empty text gives a null node.
func Parse(text []byte) (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: 1}
	for dec := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF):
			if err := new(budget).spend(root, 0); err != nil {
				return nil, err
			}
			return root, checkUnquoted(root, text)
		case err != nil:
			return nil, syntaxError(err, text)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case !isNull(root):
			return nil, Errorf(&doc, "a second YAML document starts here; remove the --- line")
		default:
			root = doc.Content[0]
		}
	}
}

var syntaxMessage = lazy.Compile(`(?s)^(?:yaml: )?(?:line \d+: )?(.*)`)

func syntaxError(err error, text []byte) error {
	problem := syntaxMessage.FindStringSubmatch(err.Error())[1]
	hint := "indent with spaces, and quote values that contain : or # or start with a symbol"
	switch {
	case strings.Contains(problem, "UTF") || strings.Contains(problem, "control char"):
		hint = "save the text as UTF-8"
	case bytes.HasPrefix(text, []byte("```")) || bytes.Contains(text, []byte("\n```")):
		hint = "remove the Markdown fence"
	case bytes.HasPrefix(text, []byte("<<<<<<< ")) || bytes.Contains(text, []byte("\n<<<<<<< ")):
		hint = "resolve the merge conflict"
	case strings.Contains(problem, "unknown anchor"):
		hint = "define it above with &, or quote a value that starts with *"
	case strings.Contains(problem, "escape") || strings.Contains(problem, "hexdecimal"):
		hint = "put text that has backslashes in single quotes"
	case strings.Contains(problem, "',' or") || strings.Contains(problem, "end of stream"):
		hint = "close the bracket or the quote, and put commas between entries"
	case bytes.ContainsRune(text, '\u00a0'):
		hint = "replace the no-break spaces by plain ones"
	}
	return &Error{Line: faultyLine(err, text), Message: fmt.Sprintf("invalid YAML (%.100s); %s", problem, hint)}
}

// faultyLine finds the shortest start of text that fails as the whole does.
// The parser's own line is that of the enclosing block, or off by one, or missing.
func faultyLine(whole error, text []byte) int {
	lines := bytes.SplitAfter(bytes.TrimSuffix(text, []byte("\n")), []byte("\n"))
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		for dec := yaml.NewDecoder(bytes.NewReader(bytes.Join(lines[:last+1], nil))); ; {
			if err := dec.Decode(new(yaml.Node)); err != nil {
				// A bad byte at the very end gets other words.
				return err.Error() == whole.Error() || strings.Contains(err.Error(), "UTF-8") && strings.Contains(whole.Error(), "UTF-8")
			}
		}
	})
}

type budget struct{ values, text int }

func (b *budget) spend(n *yaml.Node, depth int) error {
	b.values++
	b.text += len(n.Value)
	switch {
	case depth > maxDepth:
		return Errorf(n, "values nest more than %d deep, or an alias contains itself; flatten them", maxDepth)
	case b.values > maxValues || b.text > maxText:
		return Errorf(n, "with its aliases expanded the YAML passes %d values or %d bytes; shorten it", maxValues, maxText)
	case strings.HasPrefix(n.Tag, "!") && !strings.HasPrefix(n.Tag, "!!"):
		return Errorf(n, "%.40q reads as a YAML tag; quote a value that starts with !", n.Tag)
	}
	for _, child := range Resolve(n).Content {
		if err := b.spend(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// Resolve gives the node that an alias stands for, or else the node itself.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return Resolve(n).ShortTag() == "!!null" }
