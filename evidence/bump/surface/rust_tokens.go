package surface

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence/lazy"
)

// A rustToken is a word, "::", "->", one other character, or "" for a literal. Comments and lifetimes are left out.
type rustToken struct {
	text string
	line int
}

type rustTokens []rustToken

var (
	rawStringStart = lazy.Compile(`^[bc]?r(#*)"`)
	quotedLiteral  = lazy.Compile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)')`)
)

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func wordLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, isWordRune)) }

func lexRust(text string) (tokens rustTokens) {
	for line := 1; text != ""; {
		size, token, kept := nextRustToken(text)
		if kept {
			tokens = append(tokens, rustToken{token, line})
		}
		line += strings.Count(text[:size], "\n")
		text = text[size:]
	}
	return tokens
}

func nextRustToken(text string) (size int, token string, kept bool) {
	// What is not closed reaches to the end.
	through := func(from int, end string) int {
		_, after, _ := strings.Cut(text[from:], end)
		return len(text) - len(after)
	}
	first, size := utf8.DecodeRuneInString(text)
	if strings.ContainsRune("bcr", first) {
		if m := rawStringStart.FindStringSubmatch(text[:min(len(text), 260)]); m != nil {
			return through(len(m[0]), `"`+m[1]), "", true
		}
	}
	switch {
	case unicode.IsSpace(first):
		return size, "", false
	case strings.HasPrefix(text, "//"):
		return through(0, "\n"), "", false
	case strings.HasPrefix(text, "/*"):
		return through(2, "*/"), "", false
	case first == '"' || first == '\'':
		if literal := quotedLiteral.FindString(text); literal != "" {
			return len(literal), "", true
		}
		return 1 + wordLength(text[1:]), "", false
	case isWordRune(first):
		size = wordLength(text)
	case strings.HasPrefix(text, "::") || strings.HasPrefix(text, "->"):
		size = 2
	}
	return size, text[:size], true
}

// at gives "" out of range.
func (ts rustTokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].text
}

func (ts rustTokens) isWord(i int) bool { return wordLength(ts.at(i)) > 0 }

// until gives the position of the first of some tokens from i on that is inside no bracket, or else the end.
func (ts rustTokens) until(i int, stops ...string) int {
	for depth := 0; i < len(ts); i++ {
		switch text := ts[i].text; {
		case depth == 0 && slices.Contains(stops, text):
			return i
		case text == "(" || text == "[" || text == "{" || text == "<":
			depth++
		case text == ")" || text == "]" || text == "}" || text == ">":
			depth--
			if depth < 0 {
				return i
			}
		}
	}
	return len(ts)
}

// A rustImport is one leaf of a use declaration.
type rustImport struct {
	path []string
	name string // that it binds, or "*"
	line int
}

// imports reads the use declaration whose tree starts at i, and gives the position after it.
func (ts rustTokens) imports(i int) (all []rustImport, end int) {
	var prefixes [][]string
	var leaf rustImport
	for ; i < len(ts); i++ {
		switch text := ts[i].text; {
		case text == "{":
			prefixes = append(prefixes, leaf.path)
			leaf.name = ""
		case text == "," || text == "}" || text == ";":
			if leaf.name != "" && len(leaf.path) > 0 {
				all = append(all, leaf)
			}
			if text == "}" && len(prefixes) > 0 {
				prefixes = prefixes[:len(prefixes)-1]
			}
			if len(prefixes) == 0 {
				return all, i + 1
			}
			leaf = rustImport{path: prefixes[len(prefixes)-1]}
		case text == "*" || ts.at(i-1) == "as":
			leaf.name, leaf.line = text, ts[i].line
		case text == "self" && len(leaf.path) > 0:
			leaf.name, leaf.line = leaf.path[len(leaf.path)-1], ts[i].line
		case ts.isWord(i) && text != "as":
			leaf = rustImport{slices.Concat(leaf.path, []string{text}), text, ts[i].line}
		}
	}
	return all, i
}
