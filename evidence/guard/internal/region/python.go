package region

import (
	"fmt"
	"slices"
	"strings"

	"autonom/evidence/syntax"
)

// findDocstrings notes the place of the docstring of the module, and of each function and class.
func (f *file) findDocstrings(name string, src []byte) {
	parsed, ok := syntax.Parse(name, src)
	if !ok {
		return
	}
	docstrings := map[int]int{} // from the index of the first line to that after the last
	for _, c := range parsed.Comments {
		if !strings.HasPrefix(c.Text, "#") {
			docstrings[c.Line-1] = c.EndLine
		}
	}
	f.addDocstring(region{}, 0, docstrings)
	f.addDefinitions(parsed.Tokens, "", docstrings)
}

func (f *file) addDefinitions(block syntax.Tokens, outer string, docstrings map[int]int) {
	for _, s := range block.Statements() {
		body, keyword := s.Last(), s.Index("def", "class")
		if body.Kind != syntax.Block {
			continue
		}
		if keyword < 0 {
			f.addDefinitions(body.Children, outer, docstrings)
			continue
		}
		r := region{name: outer + s.At(keyword+1).Text}
		if outer == "" {
			r.orphan = func(text string) string { return missingFunction(r.name, text) }
		}
		header := s.At(len(s) - 2).Line
		if len(body.Children) == 0 || body.Line > header {
			f.addDocstring(r, header, docstrings)
		}
		f.addDefinitions(body.Children, r.name+".", docstrings)
	}
}

// missingFunction keeps a doctest in a module that lacks its function, where it fails for want of the name.
func missingFunction(name, docstring string) string {
	return fmt.Sprintf("def %s(*args, **kwargs):\n%s%sraise NameError(\"name '%[1]s' is not defined\")\n", name, docstring, indentOf(docstring))
}

// addDocstring notes the place of the first statement from a line on, which is empty unless that is a docstring.
func (f *file) addDocstring(r region, from int, docstrings map[int]int) {
	skipped := slices.IndexFunc(f.lines[min(from, len(f.lines)):], func(line string) bool {
		text := strings.TrimSpace(line)
		return text != "" && text[0] != '#'
	})
	if skipped < 0 {
		return
	}
	r.from = from + skipped
	r.to = max(r.from, docstrings[r.from])
	r.indent = indentOf(f.lines[r.from])
	r.statements = f.examples(r.from, r.to)
	f.add(r)
}

// examples lists the doctests among lines: each prompt, with what follows up to a blank line or the next prompt.
func (f *file) examples(from, to int) (examples []Statement) {
	open := false
	for i := from; i < to; i++ {
		text := strings.TrimSpace(f.lines[i])
		for _, quotes := range []string{`"""`, `'''`, "```"} {
			if i == from {
				text = strings.TrimPrefix(strings.TrimPrefix(text, "r"+quotes), quotes)
			}
			if i == to-1 || text == quotes {
				text = strings.TrimSuffix(text, quotes)
			}
		}
		switch {
		case strings.HasPrefix(text, ">>> "):
			examples = append(examples, Statement{Line: i + 1, Text: text, Example: true})
			open = true
		case text == "":
			open = false
		case open:
			examples[len(examples)-1].Text += "\n" + text
		}
	}
	return examples
}
