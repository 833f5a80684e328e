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
