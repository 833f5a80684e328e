package node

import (
	"bytes"
	"io/fs"
	"path"
	"strings"

	"autonom/evidence/bump/jsreach"
	"autonom/evidence/lazy"
	"autonom/loop/git"
)

var (
	builtFile  = lazy.Compile(`(^|/)(dist|build|bundle)/.*\.[cm]?js$|\.bundle\.[cm]?js$`)
	scriptName = lazy.Compile(`\.[cm]?js$`)
)

const (
	// tellingLine is the length from which a line of code is unlikely to be written twice.
	tellingLine = 30
	maxBundles  = 20
)

// A bundle is a committed file that a build wrote, and that a bump leaves as it was.
type bundle struct {
	file, text string
	notices    string // the list of packages that ncc writes beside it
	lines      set
}

func bundlesOf(base, head *git.Tree, files []string) (all []bundle) {
	for _, file := range files {
		if len(all) == maxBundles || !builtFile.MatchString(file) || base.ObjectID(file) != head.ObjectID(file) {
			continue
		}
		text, _ := fs.ReadFile(head, file) // a link holds no code
		notices, _ := fs.ReadFile(head, path.Join(path.Dir(file), "licenses.txt"))
		all = append(all, bundle{file, string(text), "\n\n" + string(notices), tellingLines(text)})
	}
	return all
}

func tellingLines(text []byte) set {
	lines := set{}
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) >= tellingLine && !noCode.Match(line) {
			lines[string(line)] = true
		}
	}
	return lines
}

// staleBundle names a bundle that holds a file of a package which differs in the new version, or is empty.
func staleBundle(bundles []bundle, name string, old, now fs.FS) (stale string) {
	if len(bundles) == 0 {
		return ""
	}
	_ = fs.WalkDir(old, ".", func(file string, _ fs.DirEntry, _ error) error { // what cannot be read is in no bundle
		if file == "node_modules" {
			return fs.SkipDir
		}
		if info, err := fs.Stat(old, file); err != nil || !scriptName.MatchString(file) || info.Size() > jsreach.MaxFile {
			return nil //nolint:nilerr // as above
		}
		before, _ := fs.ReadFile(old, file)
		after, _ := fs.ReadFile(now, file)
		for _, b := range bundles {
			if !bytes.Equal(before, after) && b.holds(name, file, before) {
				stale = b.file
				return fs.SkipAll
			}
		}
		return nil
	})
	return stale
}

// holds knows a package's file by its path in a comment, by most of its lines, or by the notices if no line is left as it was.
func (b bundle) holds(name, file string, text []byte) bool {
	lines, kept := tellingLines(text), 0
	for line := range lines {
		if b.lines[line] {
			kept++
		}
	}
	minified := strings.Count(b.text, "\n") < len(b.text)/1000
	listed := minified && strings.Contains(b.notices, "\n\n"+name+"\n")
	return listed || kept >= 3 && 2*kept > len(lines) || strings.Contains(b.text, modules+name+"/"+file)
}
