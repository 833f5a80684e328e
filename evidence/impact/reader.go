package impact

import "io/fs"

// The bounds, which keep Of well under a second on a repository of any size.
const (
	maxFileBytes = 512 << 10

	// Changed source files, on each side.
	maxChangedFiles = 300
	maxChangedBytes = 1 << 20

	// Go files whose imports are read, and the part of them that is searched for callers.
	maxGoFiles     = 2000
	maxGoBytes     = 16 << 20
	maxCallerBytes = 1 << 20

	// The files of changed Go packages that are searched for type aliases, on each side.
	maxScopeBytes = 4 << 20
)

// A reader reads a tree's regular files until its allowance is spent.
type reader struct {
	tree         fs.FS
	files, bytes int
}

func (r *reader) read(name string) ([]byte, bool) {
	if r.files <= 0 {
		return nil, false
	}
	info, err := fs.Lstat(r.tree, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > int64(min(maxFileBytes, r.bytes)) {
		return nil, false
	}
	src, err := fs.ReadFile(r.tree, name)
	r.files, r.bytes = r.files-1, r.bytes-len(src)
	return src, err == nil
}
