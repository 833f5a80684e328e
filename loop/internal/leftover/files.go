package leftover

import (
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// headSize is how much of a file is read to tell what it is.
const headSize = 1 << 10

// head reads the start of a regular file. Anything else is empty.
func head(files fs.FS, name string, size int64) []byte {
	if info, err := fs.Lstat(files, name); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := files.Open(name)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(file, size)) // what could be read has to do
	return text
}

// ancestors lists the directories above a file, outermost first, without the top.
func ancestors(file string) (dirs []string) {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		dirs = append(dirs, dir)
	}
	slices.Reverse(dirs)
	return dirs
}

// holds reports whether the name of an entry of dir matches.
func holds(files fs.FS, dir string, matches func(name string) bool) bool {
	entries, _ := fs.ReadDir(files, dir) // a missing one holds nothing
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return matches(e.Name()) })
}

// tracked reports whether the repository keeps more in dir than a placeholder such as .gitkeep.
func (s sorter) tracked(dir string) bool {
	return holds(s.Before, dir, func(name string) bool { return !strings.HasPrefix(name, ".") })
}

// exists reports whether the builder left a file that is stem with one of the extensions.
func (s sorter) exists(stem string, extensions ...string) bool {
	return slices.ContainsFunc(extensions, func(ext string) bool {
		_, err := fs.Lstat(s.After, stem+ext)
		return err == nil
	})
}
