package testside

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence/guard/internal/role"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/internal/listing"
	"autonom/evidence/lang"
	"autonom/evidence/report"
)

// A tree is a file system that parses each file once.
type tree struct {
	fs.FS
	roles   *role.Table
	parsed  map[string]*suite.File
	located map[report.ID]location
	all     []string

	byDir, byImport map[string][]string // Go test files
}

func newTree(files fs.FS, roles *role.Table) *tree {
	return &tree{FS: files, roles: roles, parsed: map[string]*suite.File{}, located: map[report.ID]location{}}
}

// read gives nil for a file that is absent or cannot be read.
func (t *tree) read(name string) []byte {
	data, _ := fs.ReadFile(t.FS, name)
	return data
}

func (t *tree) has(name string) bool {
	_, found := slices.BinarySearch(t.paths(), name)
	return found
}

// parse reads a file of the change, or gives nil.
func (t *tree) parse(name string) *suite.File {
	t.parsed[name] = nil
	if data := t.read(name); data != nil {
		t.parsed[name] = suite.Parse(name, data)
	}
	return t.parsed[name]
}

// suite gives a file as it was parsed. One that the change leaves alone is kept without the code of its tests.
func (t *tree) suite(name string) *suite.File {
	if _, known := t.parsed[name]; !known && t.parse(name) != nil {
		t.parsed[name].Forget(func(*suite.Unit) bool { return true })
	}
	return t.parsed[name]
}

// paths lists the files in order.
func (t *tree) paths() []string {
	if t.all == nil {
		t.all = append([]string{}, listing.Paths(t.FS)...)
		slices.Sort(t.all)
	}
	return t.all
}

// project is the nearest directory at or above a file that has one of the manifests, or else the root.
func (t *tree) project(name string, manifests ...string) string {
	dir := path.Dir(name)
	for dir != "." && !slices.ContainsFunc(manifests, func(m string) bool { return t.has(path.Join(dir, m)) }) {
		dir = path.Dir(dir)
	}
	return dir
}

func isPackageTest(name string) bool { return lang.Of(name).Packaged && lang.CaseFile(name) }

// indexGo groups the Go test files by directory and by import path, once.
func (t *tree) indexGo() {
	if t.byDir != nil {
		return
	}
	t.byDir, t.byImport = map[string][]string{}, map[string][]string{}
	for _, name := range t.paths() {
		if isPackageTest(name) {
			t.byDir[path.Dir(name)] = append(t.byDir[path.Dir(name)], name)
		}
	}
	for dir, files := range t.byDir {
		root := t.project(files[0], "go.mod")
		if root != "." {
			dir = strings.TrimPrefix(dir, root)
		}
		t.byImport[path.Join(modfile.ModulePath(t.read(path.Join(root, "go.mod"))), dir)] = files
	}
}

// sources lists the files of a suite. It has none if it is not named by a path.
func (t *tree) sources(name string) []string {
	t.indexGo()
	if files := t.byImport[name]; files != nil || !t.has(name) {
		return files
	}
	return []string{name}
}

// suiteOf names the suite that a file of tests belongs to.
func (t *tree) suiteOf(file string) string {
	t.indexGo()
	for name, files := range t.byImport {
		if slices.Contains(files, file) {
			return name
		}
	}
	return file
}

// find returns the test behind an ID, and whether the ID is only a part of it.
func (t *tree) find(id report.ID) (*suite.Unit, bool) {
	best, known := t.located[id]
	if !known {
		for _, name := range t.sources(id.Suite) {
			if u, part := t.suite(name).Find(id.Name); u != nil && (best.unit == nil || best.part && !part) {
				best = location{u, part}
			}
		}
		t.located[id] = best
	}
	return best.unit, best.part
}

type location struct {
	unit *suite.Unit
	part bool
}

// beside returns a file, and in Go the other test files of its package.
func (t *tree) beside(name string) []string {
	t.indexGo()
	if files := t.byDir[path.Dir(name)]; isPackageTest(name) && len(files) > 0 {
		return files
	}
	return []string{name}
}

// users lists the test-side code that mentions word, and in turn what mentions that code's name.
func (t *tree) users(word string) []string {
	var found []string
	candidates := slices.DeleteFunc(slices.Clone(t.paths()), func(name string) bool {
		return t.roles.Of(name) == lang.Product || lang.TestData(name) || !lang.Source(name) && t.roles.Of(name) != lang.Runner && path.Ext(name) != ".json"
	})
	for words := []string{word}; len(words) > 0; words = words[1:] {
		candidates = slices.DeleteFunc(candidates, func(name string) bool {
			if !mentions(string(t.read(name)), words[0]) {
				return false
			}
			found = append(found, name)
			if !lang.CaseFile(name) {
				words = append(words, importName(name))
			}
			return true
		})
	}
	return found
}

func importName(name string) string {
	if lang.Of(name).Packaged {
		return path.Base(path.Dir(name))
	}
	return stem(name)
}

// mentions reports whether text has word as a whole word.
func mentions(text, word string) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(text) && (text[i] == '_' || '0' <= text[i] && text[i] <= '9' || 'a' <= text[i]|0x20 && text[i]|0x20 <= 'z')
	}
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		from += at + len(word)
		if !inWord(from-len(word)-1) && !inWord(from) {
			return true
		}
	}
	return false
}

func under(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }
