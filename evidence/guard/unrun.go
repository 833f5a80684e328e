package guard

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/guard/internal/testside"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
)

// Unrun lists the head's files that hold tests of which the report has none.
// Where a suite has no known file, it leaves out the files that may be that suite's.
func (c Change) Unrun(head *report.Report) []string {
	if head == nil || head.Overflow {
		return nil
	}
	return testside.Unrun(c.Head, head, c.settled().roles)
}

// Unread lists the changed source files of the product that are in a language which the source guards cannot read.
func (c Change) Unread() (files []string) {
	for _, f := range c.Files {
		language := lang.Of(f.Path)
		if f.NewMode != "" && language != lang.Unknown && !language.Parsed && c.Role(f.Path) == Product {
			files = append(files, f.Path)
		}
	}
	slices.Sort(files)
	return files
}

// housekeeping is a file for git, an editor or a hosted service.
var housekeeping = lazy.Compile(`^\.github/(workflows/|\w+_TEMPLATE/)?[^/]+\.ya?ml$|(^|/)(CODEOWNERS|` +
	`\.(gitignore|mailmap|editorconfig|(travis|appveyor|codecov|readthedocs|pre-commit-config|goreleaser)\.ya?ml))$`)

// Code lists the changed files that a check could notice: all but documents, housekeeping, and those that differ only in comments or layout.
func (c Change) Code() (files []evidence.FileChange) {
	for _, f := range c.Files {
		isDocument := lang.Document(f.Path) && lang.Document(f.BasePath()) && c.Role(f.Path) == Product
		isHousekeeping := housekeeping.MatchString(f.Path) && housekeeping.MatchString(f.BasePath())
		if !isDocument && !isHousekeeping && differsInStructure(c, f) {
			files = append(files, f)
		}
	}
	return files
}
