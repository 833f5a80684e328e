package strictyaml

// This file finds what YAML takes out of an unquoted value without a word.

import (
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// A source is a document's lines, and the values that its aliases use.
type source struct {
	lines   [][]rune
	aliased map[*yaml.Node]bool
}

// checkUnquoted refuses a value whose first word YAML drops. For the Readers, it puts back a
// value's first line break, and keeps its LineComment as typed, with the blanks before the #.
func checkUnquoted(root *yaml.Node, text []byte) error {
	s := source{aliased: map[*yaml.Node]bool{}}
	for line := range strings.Lines(string(text)) {
		s.lines = append(s.lines, []rune(strings.TrimRight(line, " \t\r\n")))
	}
	nodes := flatten(root)
	for _, n := range nodes {
		s.aliased[n.Alias] = true
	}
	for _, n := range nodes {
		unquoted := n.Kind == yaml.ScalarNode && n.Style == 0 && n.Value != ""
		if !unquoted || n.Line > len(s.lines) || n.Column > len(s.lines[n.Line-1]) {
			continue
		}
		if err := s.check(n); err != nil {
			return err
		}
	}
	return nil
}

func flatten(n *yaml.Node) []*yaml.Node {
	nodes := []*yaml.Node{n}
	for _, child := range n.Content {
		nodes = append(nodes, flatten(child)...)
	}
	return nodes
}

func (s source) check(n *yaml.Node) error {
	typed := s.lines[n.Line-1][n.Column-1:]
	length := utf8.RuneCountInString(n.Value)
	switch {
	case typed[0] == '!':
		// `run: ! grep x` would read as `grep x`, which is the opposite check.
		return Errorf(n, "YAML drops this !; quote a value that starts with !")
	case n.Anchor != "" && !s.aliased[n]:
		return Errorf(n, "YAML drops this &%.40s; quote a value that starts with &", n.Anchor)
	case n.Anchor != "":
	case len(typed) < length:
		if rest, wrapped := strings.CutPrefix(n.Value, string(typed)+" "); wrapped {
			n.Value = string(typed) + "\n" + rest
		}
		if n.LineComment != "" {
			n.LineComment = " " + n.LineComment
		}
	default:
		n.LineComment = commentIn(typed[length:])
	}
	return nil
}

// commentIn returns the rest of a line if it is blanks and a comment.
func commentIn(rest []rune) string {
	at := slices.IndexFunc(rest, func(r rune) bool { return r != ' ' && r != '\t' })
	if at < 0 || rest[at] != '#' {
		return ""
	}
	return string(rest)
}

// tightComment returns a comment such as " #12" after an unquoted value, which is more likely the value's end.
func tightComment(n *yaml.Node) string {
	after, found := strings.CutPrefix(n.LineComment, " #")
	if n.Style != 0 || !found || after == "" || after[0] == ' ' {
		return ""
	}
	return n.LineComment
}

// Uncut refuses an unquoted value that a comment such as " #12" follows, and otherwise calls read.
func Uncut(read Reader) Reader {
	return func(key string, n *yaml.Node) error {
		if tightComment(n) != "" {
			return Cut(key, n)
		}
		return read(key, n)
	}
}

// Cut returns the error for an unquoted value whose comment may be a part of it.
func Cut(key string, n *yaml.Node) error {
	return Errorf(n, "YAML takes %.40q for a comment, so %s is only %.60q; put quotes around the whole value, and leave any comment outside them",
		strings.TrimSpace(n.LineComment), key, n.Value)
}
