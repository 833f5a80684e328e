package region

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	// rustText matches the comments, strings and characters, in which a brace means nothing.
	rustText      = lazy.Compile(`(?s)//[^\n]*|/\*.*?\*/|r##".*?"##|r#".*?"#|\br"[^"]*"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)'`)
	testAttribute = lazy.Compile(`^\s*#\[(cfg\((all\()?test\b|(\w+::)*(test|rstest|test_case)\b)`)
	rustItem      = lazy.Compile(`\b(?:fn|mod|struct|enum|trait|type|const|static|impl|use|macro_rules!) +(?:fn +)?(\w+)`)
)

// findRustTests notes the items that exist only in tests, and the doc comment of each other item.
func (f *file) findRustTests(text string) {
	code := codeOf(text)
	inner := f.after(0, "//!")
	f.add(region{name: "crate", to: inner, statements: f.docTests(0, inner)})
	for i := inner; i < len(f.lines); {
		attributes := f.after(i, "///")
		item := f.after(attributes, "#[")
		end := min(item+1, len(f.lines))
		isTest := slices.ContainsFunc(code[attributes:end], testAttribute.MatchString)
		r := region{from: i, indent: indentOf(f.lines[i])}
		name := rustItem.FindStringSubmatch(strings.Join(code[attributes:end], " "))
		if name != nil {
			r.name = name[1]
		}
		switch {
		case isTest && name != nil:
			end = itemEnd(code, attributes)
			r.name, r.to = "test "+r.name, end
			r.statements = f.codeLines(i, end)
			if r.indent == "" {
				r.orphan = asItIs
			}
			f.add(r)
		case name != nil && (attributes > i || strings.Contains(code[end-1], "pub ")):
			r.to, r.statements = attributes, f.docTests(i, attributes)
			f.add(r)
		}
		i = min(end, len(f.lines))
	}
}

// codeOf gives the lines of Rust or Java without their comments, strings and characters.
func codeOf(text string) []string {
	blank := func(s string) string { return " " + strings.Repeat("\n", strings.Count(s, "\n")) }
	return strings.Split(rustText.ReplaceAllStringFunc(text, blank), "\n")
}

// after returns the index of the first line from one on that lacks a prefix.
func (f *file) after(line int, prefix string) int {
	for line < len(f.lines) && strings.HasPrefix(strings.TrimSpace(f.lines[line]), prefix) {
		line++
	}
	return line
}

// itemEnd returns the index after the line on which an item's braces close, or on which a semicolon ends it.
func itemEnd(code []string, from int) int {
	depth := 0
	for i := from; i < len(code); i++ {
		depth += strings.Count(code[i], "{") - strings.Count(code[i], "}")
		line := strings.TrimSpace(code[i])
		if depth <= 0 && (strings.HasSuffix(line, "}") || strings.HasSuffix(line, ";")) {
			return i + 1
		}
	}
	return len(code) - 1
}

// docTests lists the lines of the code blocks in a doc comment. An opening fence is among them, because it can turn the block off.
func (f *file) docTests(from, to int) (statements []Statement) {
	inBlock, isRust := false, false
	for _, s := range f.codeLines(from, to) {
		s.Text = strings.TrimSpace(s.Text[len("///"):])
		if kind, isFence := strings.CutPrefix(s.Text, "```"); isFence {
			inBlock = !inBlock
			isRust = inBlock && !slices.Contains([]string{"text", "sh", "console", "toml", "json"}, kind)
		}
		if isRust && s.Text != "" {
			statements = append(statements, s)
		}
	}
	return statements
}
