package deps

import (
	"io/fs"

	"autonom/evidence"
)

// OnlyMoves reports whether a change does nothing but move dependency versions.
func OnlyMoves(_, _ fs.FS, _ []evidence.FileChange) bool { return false }

// Fingerprint is the same for the same dependency change.
func Fingerprint([]Change) string { return "" }

// Undone finds where a repair takes a bump back.
func Undone(_, _ []Change, _, _ fs.FS, _ []evidence.FileChange) []evidence.Finding { return nil }
