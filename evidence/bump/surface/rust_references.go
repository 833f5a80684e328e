package surface

// This file finds what a Rust file uses of other crates.

import (
	"maps"
	"slices"
	"unicode"

	"autonom/evidence"
)

// RustReferences lists the paths in a file, each from its first part, which may be a crate.
// The type of a value is not known, so a method counts as one of each type that the file imports.
func RustReferences(file string, text []byte, test bool) (refs []Reference) {
	ts := lexRust(string(text))
	imported := map[string][]string{}
	var globs [][]string
	testsEnd := 0 // of the item under #[cfg(test)] or #[test]
	note := func(i, line int, ref Reference) {
		ref.Site = evidence.Site{File: file, Line: line, Test: test || i < testsEnd}
		refs = append(refs, ref)
	}
	expand := func(path []string) []string {
		if full, ok := imported[path[0]]; ok {
			return slices.Concat(full, path[1:])
		}
		return path
	}
	for i := 0; i < len(ts); i++ {
		switch {
		case ts.at(i) == "test" && ts.at(i-1) == "[" || ts.at(i) == "test" && ts.at(i-2) == "cfg":
			testsEnd = max(testsEnd, ts.endOfItem(i))
		case ts.at(i) == "use" && ts.at(i+1) != "<":
			leaves, end := ts.imports(i + 1)
			for _, leaf := range leaves {
				path := expand(leaf.path)
				note(i, leaf.line, Reference{Path: path})
				if leaf.name == "*" {
					globs = append(globs, path)
				} else {
					imported[leaf.name] = path
				}
			}
			i = end - 1
		case ts.at(i-1) == "." && ts.isWord(i) && (ts.at(i+1) == "(" || ts.at(i+1) == "::"):
			for _, name := range slices.Sorted(maps.Keys(imported)) {
				if unicode.IsUpper(rune(name[0])) {
					note(i, ts[i].line, Reference{Path: slices.Concat(imported[name], []string{ts[i].text}), guessed: true})
				}
			}
		case ts.isWord(i) && (ts.at(i-1) != "." || ts.at(i-2) == "."):
			path := []string{ts[i].text}
			for ts.at(i+1) == "::" && ts.isWord(i+2) {
				path, i = append(path, ts[i+2].text), i+2
			}
			_, isImported := imported[path[0]]
			if isImported || len(path) > 1 {
				note(i, ts[i].line, Reference{Path: expand(path)})
			}
			for _, glob := range globs {
				if !isImported && unicode.IsUpper(rune(path[0][0])) {
					note(i, ts[i].line, Reference{Path: slices.Concat(glob, path), guessed: true})
				}
			}
		}
	}
	return refs
}

// endOfItem gives the position of the brace or the semicolon that ends the item which goes on at i.
func (ts rustTokens) endOfItem(i int) int {
	for depth := 0; i < len(ts); i++ {
		switch ts[i].text {
		case "{":
			depth++
		case "}":
			depth--
			if depth <= 0 {
				return i
			}
		case ";":
			if depth == 0 {
				return i
			}
		}
	}
	return i
}
