// Package lang holds what is known of each language: its files, its tests and the traits of its syntax.
//
// It goes by names and patterns, and parses nothing. A new language is one entry in table.go.
package lang

import (
	"path"
	"slices"

	"autonom/evidence/internal/lazy"
)

// A Language is a family of source files.
type Language struct {
	Name       string
	Extensions []string
	// Parsed is set if package syntax reads it, so that the source guards can.
	Parsed bool
	// Packaged is set if the files of a directory are one unit, which is imported and tested as a whole.
	Packaged bool

	// caseFile matches the names of the files that a runner picks up.
	caseFile *lazy.Regexp
	// testCase matches the declaration of a test.
	testCase *lazy.Regexp
}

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

// CaseFile reports whether a runner picks up a file for its name alone.
func CaseFile(file string) bool { return matches(Of(file).caseFile, path.Base(file)) }

// DeclaresTests reports whether source code has a test in it.
func (l *Language) DeclaresTests(src []byte) bool { return l.testCase != nil && l.testCase.Match(src) }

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

var vendored = lazy.Compile(`(^|/)(node_modules|vendor|third[_-]party|site-packages|\.venv|venv)/`)

// Vendored reports whether a file is a copy of somebody else's code.
func Vendored(file string) bool { return vendored.MatchString(file) }

func matches(pattern *lazy.Regexp, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}
