// Package lang holds what is known of each language: its files, its tests and the traits of its syntax.
//
// It goes by names and patterns, and parses nothing. A new language is one entry in table.go.
package lang

import (
	"path"
	"slices"

	"autonom/evidence/lazy"
)

// A Language is a family of source files.
type Language struct {
	Extensions []string
	// Manifests are the names of the files that mark the root of a project.
	Manifests []string
	// Parsed is set if package syntax reads it, so that the source guards can.
	Parsed bool
	// Packaged is set if the files of a directory are one unit, which is imported and tested as a whole.
	Packaged bool
	// Indented is set if its blocks are indented lines, and not in braces.
	Indented bool
	// Inline is the form of the tests that may stand inside the product's files.
	Inline Inline

	// These match a file's name.
	caseFile   *lazy.Regexp // a runner picks it up for its name alone
	helperFile *lazy.Regexp // it serves tests
	doubtful   *lazy.Regexp // it is named like a test, but products use such names too
	runnerFile *lazy.Regexp // it configures or sets up a runner, a linter or a type checker

	// These match source code.
	testCase    *lazy.Regexp // the declaration of a test, whose name is the first group if there is one
	testLibrary *lazy.Regexp // the import of a library that only tests use
	silencer    *lazy.Regexp // a comment that turns a linter or a type checker off
}

// Inline is a form of tests inside a product's file.
type Inline int

// The forms of inline tests.
const (
	NoInline     Inline = iota
	Docstrings          // Python's doctests
	TestItems           // Rust's items under #[cfg(test)] or #[test], and its doc tests
	VitestBlocks        // if (import.meta.vitest) { … }
)

// Of tells a file's language from its name. It is Unknown for all that is not source code.
func Of(file string) *Language {
	ext := path.Ext(file)
	for _, l := range all {
		if slices.Contains(l.Extensions, ext) {
			return l
		}
	}
	return Unknown
}

// Source reports whether a file is source code in any language.
func Source(file string) bool { return Of(file) != Unknown }

// DeclaresTests reports whether source code has a test in it.
func (l *Language) DeclaresTests(src []byte) bool { return l.testCase != nil && l.testCase.Match(src) }

// ImportsTestLibrary reports whether source code imports a library that only tests use.
func (l *Language) ImportsTestLibrary(src []byte) bool {
	return l.testLibrary != nil && l.testLibrary.Match(src)
}

// TestNames lists the tests that source code declares, where a runner reports them under those names.
func (l *Language) TestNames(src []byte) (names []string) {
	if l.testCase == nil {
		return nil
	}
	for _, match := range l.testCase.FindAllSubmatch(src, -1) {
		if len(match) > 1 {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// Silencer returns the part of a comment that turns a linter or a type checker off, if it has one.
func (l *Language) Silencer(comment string) string {
	if l.silencer == nil {
		return ""
	}
	return l.silencer.FindString(comment)
}

func matches(pattern *lazy.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}
