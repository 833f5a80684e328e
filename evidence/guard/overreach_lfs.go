package guard

import (
	"bytes"
	"io/fs"
	"path"
	"strings"

	"autonom/evidence"

	"github.com/bmatcuk/doublestar/v4"
)

// bypassesLFS finds a file that should have become a pointer. autonom cannot store one, since it uploads nothing to Git LFS.
func bypassesLFS(c Change, f evidence.FileChange) []evidence.Finding {
	if f.NewMode == "" || !rawAtLFSPath(c.Head, f.Path) || rawAtLFSPath(c.Base, f.BasePath()) {
		return nil
	}
	const message = "is committed whole, though `.gitattributes` keeps it in Git LFS; run `git add --renormalize` on it"
	return []evidence.Finding{evidence.Find("lfs_bypassed", message).At(f.Path, 0)}
}

// rawAtLFSPath reports whether a tree holds the content of a file itself, where its attributes call for a pointer into Git LFS.
func rawAtLFSPath(tree fs.FS, file string) bool {
	if !filteredByLFS(tree, file) {
		return false
	}
	info, err := fs.Lstat(tree, file)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	content, _ := fs.ReadFile(tree, file) // one that is too large to read is no pointer
	return !bytes.HasPrefix(content, []byte("version https://git-lfs.github.com/spec/"))
}

// filteredByLFS goes by the last line that sets the file's filter, in the nearest .gitattributes that has one.
func filteredByLFS(tree fs.FS, file string) bool {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		text, _ := fs.ReadFile(tree, path.Join(dir, ".gitattributes")) // most directories have none
		filter := ""
		for line := range strings.Lines(string(text)) {
			words := strings.Fields(line)
			if len(words) == 0 {
				continue
			}
			pattern := words[0]
			if !strings.Contains(pattern, "/") {
				pattern = "**/" + pattern
			}
			for _, attribute := range words[1:] {
				if strings.HasPrefix(strings.TrimLeft(attribute, "-!"), "filter") && doublestar.MatchUnvalidated(path.Join(dir, pattern), file) {
					filter = attribute
				}
			}
		}
		if filter != "" || dir == "." {
			return filter == "filter=lfs"
		}
	}
}
