package goreach

import (
	"go/ast"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// cComment matches a comment of C or assembly, or a string that may seem to hold one.
var cComment = lazy.Compile(`"(?:[^"\\\n]|\\.)*"|//[^\n]*|/\*(?s:.*?)\*/`)

// declareNative makes one node of all of a package's assembly and C.
func (s *side) declareNative(u *unit) {
	n := &node{unit: u, name: "assembly or C"}
	s.nodes[u.types.Path()+nativeKey] = n
	add := func(file string, first int, text string) {
		text = cComment.ReplaceAllStringFunc(text, func(match string) string {
			if match[0] == '"' {
				return match
			}
			return " " + strings.Repeat("\n", strings.Count(match, "\n"))
		})
		part := &node{}
		for i, l := range strings.Split(text, "\n") {
			l = strings.Join(strings.Fields(l), " ")
			if l != "" {
				part.add(file, first+i, l, l)
			}
		}
		n.merge(part)
	}
	for _, name := range slices.Concat(u.SFiles, u.CFiles, u.CXXFiles, u.HFiles) {
		add(path.Join(u.Dir, name), 1, s.contents(n, name))
	}
	for _, name := range u.SysoFiles {
		text := s.contents(n, name)
		n.add(path.Join(u.Dir, name), 1, text, text)
	}
	for _, file := range u.files {
		for _, decl := range file.Decls {
			d, ok := decl.(*ast.GenDecl)
			if !ok {
				continue
			}
			for _, spec := range d.Specs {
				if imp, ok := spec.(*ast.ImportSpec); ok && imp.Path.Value == `"C"` {
					for _, c := range comments(d.Doc, imp.Doc) {
						at := s.fset.PositionFor(c.Pos(), false)
						add(at.Filename, at.Line, strings.TrimSuffix(c.Text[2:], "*/"))
					}
				}
			}
		}
	}
}

// embed adds to a variable the files that its go:embed directives name.
func (s *side) embed(n *node, docs ...*ast.CommentGroup) {
	var patterns []string
	for _, c := range comments(docs...) {
		if rest, ok := strings.CutPrefix(c.Text, "//go:embed"); ok && strings.ContainsAny(rest, "\"`") {
			patterns = append(patterns, "*")
		} else if ok {
			patterns = append(patterns, strings.Fields(strings.ReplaceAll(rest, "all:", ""))...)
		}
	}
	for _, name := range n.unit.EmbedFiles {
		if slices.ContainsFunc(patterns, func(pattern string) bool { return embeds(pattern, name) }) {
			file := path.Join(n.unit.Dir, name)
			n.add(file, 1, name, name)
			for i, l := range strings.Split(s.contents(n, name), "\n") {
				n.add(file, i+1, l, l)
			}
		}
	}
}

func embeds(pattern, name string) bool {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if ok, _ := path.Match(pattern, name); ok {
			return true
		}
	}
	return false
}

func comments(groups ...*ast.CommentGroup) (all []*ast.Comment) {
	for _, g := range groups {
		if g != nil {
			all = append(all, g.List...)
		}
	}
	return all
}

// contents reads a file that is part of n.
func (s *side) contents(n *node, name string) string {
	if s.stopped() {
		return ""
	}
	data, err := n.unit.read(path.Join(n.unit.Dir, name))
	s.size += len(data)
	n.broken = n.broken || err != nil
	if s.stopped() {
		return ""
	}
	return string(data)
}
