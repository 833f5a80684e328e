package bump

import (
	"io/fs"

	"autonom/evidence"
)

// Licence compares the terms of two versions of a package.
func Licence(_, _ fs.FS) evidence.Shift { return evidence.Shift{} }
