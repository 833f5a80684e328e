package deps

// This file tells the prose that comes with a bump from a change of its own.

import (
	"io/fs"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

var (
	changelog  = lazy.Compile(`(?i)(^|/)((change(log|s)|history|news|release[_-]?notes)(\.\w+)?|(\.changeset|changelog\.d|newsfragments)/[^/]+)$`)
	anyVersion = lazy.Compile(`\b([0-9a-f]{40}|v?\d[\w.+-]*)\b`)
)

// IsProse reports whether a file is a document that neither the product nor a test takes for its data.
func IsProse(file string) bool {
	return lang.Prose(file) && lang.RoleOf(file) == lang.Product && EcosystemOf(file) == ""
}

// proseFollows reports whether a document is a changelog, or only names other versions than it did.
func proseFollows(base, head fs.FS, c evidence.FileChange) bool {
	if !IsProse(c.Path) || c.NewMode == "" {
		return false
	}
	if changelog.MatchString(c.Path) {
		return true
	}
	before, after, ok := both(base, head, c.Path, func(_ string, text []byte) (string, error) {
		return anyVersion.ReplaceAllString(string(text), ""), nil
	})
	return ok && before == after
}
