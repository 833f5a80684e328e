// Package guard looks for the ways in which a change can pass its checks
// without doing its job, or go further than it may.
//
// A guard reads two trees and raises findings. Silence proves nothing.
package guard

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
)

// A Change is the difference between two trees.
type Change struct {
	Base, Head fs.FS
	Files      []evidence.FileChange
}

// TestSide reports whether a file belongs to the tests and not to what they test.
func TestSide(file string) bool {
	return strings.HasSuffix(file, "_test.go") || slices.Contains(strings.Split(path.Dir(file), "/"), "testdata")
}
