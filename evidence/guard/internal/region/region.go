// Package region finds the tests that stand inside a product's files: Python's
// doctests, Rust's test items and doc tests, and Vitest's in-source tests.
//
// A region is a run of whole lines. One that shares a line with other code is not found.
package region

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"autonom/evidence/lang"
)

// A region is a place for tests. It may have none, as the docstring of a function may have no example.
type region struct {
	// name and nth, which counts the namesakes before it, are the same in each version of the file.
	name string
	nth  int
	// from and to are indexes of lines. They are equal where the place is empty.
	from, to int
	// indent is that of its first line.
	indent     string
	statements []Statement
	// orphan makes the region's text fit for the end of a file that has no place for it. It is nil if nothing can.
	orphan func(text string) string
}

// A Statement is an example with its expected output, or a line of test code.
type Statement struct {
	Line int
	Text string
	// In names the region that it is in.
	In string
	// Example is set for a doctest, every word of which is an input or an expectation.
	Example bool
}

// A file is source code in lines, each with its line break.
type file struct {
	lines   []string
	regions []region
	byName  map[string][]region
}

func read(name string, src []byte) file {
	text := string(src)
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	f := file{lines: slices.Collect(strings.Lines(text)), byName: map[string][]region{}}
	switch inline := lang.Of(name).Inline; {
	case inline == lang.Docstrings:
		f.findDocstrings(name, src)
	case inline == lang.TestItems:
		f.findRustTests(text)
	case inline == lang.VitestBlocks:
		f.findVitestBlocks(name, src)
	case lang.MayHoldDoctests(name):
		f.add(region{to: len(f.lines), statements: f.examples(0, len(f.lines))})
	}
	slices.SortStableFunc(f.regions, func(a, b region) int { return cmp.Or(a.from-b.from, a.to-b.to) })
	return f
}

// add notes a region after those of the same name.
func (f *file) add(r region) {
	r.nth = len(f.byName[r.name])
	f.byName[r.name] = append(f.byName[r.name], r)
	f.regions = append(f.regions, r)
}

// counterpart returns the file's version of another version's region, or nil.
func (f *file) counterpart(r region) *region {
	if namesakes := f.byName[r.name]; r.nth < len(namesakes) {
		return &namesakes[r.nth]
	}
	return nil
}

func (f *file) text(from, to int) string { return strings.Join(f.lines[from:to], "") }

// codeLines makes a statement of each line that is not blank.
func (f *file) codeLines(from, to int) (statements []Statement) {
	for i := from; i < to; i++ {
		if text := strings.TrimSpace(f.lines[i]); text != "" {
			statements = append(statements, Statement{Line: i + 1, Text: text})
		}
	}
	return statements
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// mayHave tells without parsing whether a file can have a test region.
func mayHave(name string, src []byte) bool {
	switch inline := lang.Of(name).Inline; {
	case inline == lang.Docstrings || lang.MayHoldDoctests(name):
		return bytes.Contains(src, []byte(">>>"))
	case inline == lang.VitestBlocks:
		return bytes.Contains(src, []byte("import.meta.vitest"))
	default:
		return inline == lang.TestItems
	}
}

// Statements lists what the test regions of a file say, in order.
func Statements(name string, src []byte) (all []Statement) {
	if !mayHave(name, src) {
		return nil
	}
	for _, r := range read(name, src).regions {
		for _, s := range r.statements {
			s.In = r.name
			all = append(all, s)
		}
	}
	return all
}

// Any reports whether a file has tests in a region.
func Any(name string, src []byte) bool { return len(Statements(name, src)) > 0 }

// Product returns a file with the lines of its test regions left empty.
func Product(name string, src []byte) []byte {
	if !mayHave(name, src) {
		return src
	}
	f := read(name, src)
	for _, r := range f.regions {
		for i := r.from; i < r.to && len(r.statements) > 0; i++ {
			f.lines[i] = "\n"
		}
	}
	return []byte(f.text(0, len(f.lines)))
}

// Same reports whether two versions of a file have the same tests in their regions.
func Same(name string, a, b []byte) bool {
	return slices.EqualFunc(Statements(name, a), Statements(name, b), func(x, y Statement) bool {
		return x.Text == y.Text && x.In == y.In
	})
}

// Blend returns product with the test regions of tests, which is another version of the same file.
func Blend(name string, product, tests []byte) []byte {
	own, other := read(name, product), read(name, tests)
	var out strings.Builder
	done := 0
	for _, place := range own.regions {
		theirs := other.counterpart(place)
		hasTests := theirs != nil && len(theirs.statements) > 0
		if place.from < done || len(place.statements) == 0 && !hasTests {
			continue
		}
		out.WriteString(own.text(done, place.from))
		done = place.to
		if hasTests {
			out.WriteString(place.indent + strings.TrimPrefix(other.text(theirs.from, theirs.to), theirs.indent))
		} else if lang.Of(name).Inline == lang.Docstrings {
			out.WriteString(place.indent + "\"\"\n") // a docstring may be all of a body
		}
	}
	out.WriteString(own.text(done, len(own.lines)))
	for _, r := range other.regions {
		if own.counterpart(r) == nil && r.orphan != nil && len(r.statements) > 0 {
			out.WriteString("\n" + r.orphan(other.text(r.from, r.to)))
		}
	}
	return []byte(out.String())
}

func asItIs(text string) string { return text }
