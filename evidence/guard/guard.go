// Package guard looks for the ways in which a change can pass its checks
// without doing its job, or go further than it may.
//
// A guard reads two trees and raises findings. Silence proves nothing.
package guard

import (
	"io/fs"

	"autonom/evidence"
	"autonom/evidence/guard/internal/role"
)

// A Change is the difference between two trees.
type Change struct {
	Base, Head fs.FS
	Files      []evidence.FileChange

	roles *role.Table
}
