package generic

import (
	"cmp"
	"io/fs"
	"slices"
	"strings"
	"unicode"

	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// The path of a report may hold a date, a process number or random letters, and
// a test's name must hold none of them. These functions find what stays the same.

var (
	// modulePath matches where Maven and Gradle put the reports of a module.
	modulePath = lazy.Compile(`^([^/].*)/(target/(surefire|failsafe)-reports|build/test-results)/`)
	// counted matches a word with a digit, or a UUID.
	counted = lazy.Compile(`[0-9a-f]{8}(-[0-9a-f]{4,12})+|[A-Za-z]*\d[A-Za-z\d]*`)
)

// A written file is a report that the command may have left.
type written struct {
	name string // from the repository's root, or absolute
	info fs.FileInfo
}

// compareWritten orders files in the same way on every run.
func compareWritten(a, b written) int {
	return cmp.Or(
		strings.Compare(counted.ReplaceAllString(a.name, ""), counted.ReplaceAllString(b.name, "")),
		a.info.ModTime().Compare(b.info.ModTime()),
		strings.Compare(a.name, b.name))
}

// A vocabulary is the words of a check's command and of the repository's paths.
type vocabulary map[string]bool

func newVocabulary(command string, paths []string) vocabulary {
	known := vocabulary{}
	for _, text := range append([]string{command}, paths...) {
		for _, word := range wordsOf(text) {
			known[word] = true
		}
	}
	return known
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// source labels a report by those words of its path that cannot be random, since the repository has them too.
func (known vocabulary) source(name string) report.Source {
	words := wordsOf(counted.ReplaceAllString(strings.TrimSuffix(name, ".xml"), ""))
	words = slices.DeleteFunc(words, func(word string) bool { return !known[word] || len(word) < 2 })
	source := report.Source{Label: strings.Join(words, " ")}
	if m := modulePath.FindStringSubmatch(name); m != nil {
		source.Module = m[1]
	}
	return source
}
