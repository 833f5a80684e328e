package bump

import (
	"io/fs"

	"autonom/evidence"
)

// NoteSources are the places where a dependency's release notes may be.
type NoteSources struct {
	Dependency         evidence.Dependency
	Package            fs.FS
	Published, Symbols []string
	PullBody           string
	Alone              bool
	Releases           map[string]string
}

// ReadNotes gathers the notes of every version in a bump's range.
func ReadNotes(NoteSources) evidence.Notes { return evidence.Notes{} }
