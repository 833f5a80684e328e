package jsreach

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// A tree is one side's files, read as they are needed.
type tree struct {
	files      fs.FS
	extensions []string // that a specifier may leave out
	packs      map[string]*pack
	modules    map[string]*module
	resolved   map[lookup]*module
	assets     map[*pack][]string

	parsed, steps int // toward MaxCode and maxSteps
}

type lookup struct {
	dir, spec string
	imports   bool
}

func newTree(files fs.FS, extensions ...string) *tree {
	return &tree{
		files: files, extensions: append([]string{"", ".js", ".json", ".node"}, extensions...),
		packs: map[string]*pack{}, modules: map[string]*module{}, resolved: map[lookup]*module{}, assets: map[*pack][]string{},
	}
}

func (t *tree) exhausted() bool { return t.parsed > MaxCode || t.steps > maxSteps }

// read gives a regular file of at most MaxFile bytes.
func (t *tree) read(file string) ([]byte, bool) {
	if info, err := fs.Stat(t.files, file); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFile {
		return nil, false
	}
	data, err := fs.ReadFile(t.files, file)
	return data, err == nil
}

// load gives the module that a file gets for r, or nil.
func (t *tree) load(from string, r ref) *module {
	key := lookup{path.Dir(from), r.spec, r.imports}
	m, known := t.resolved[key]
	if !known {
		if file := t.resolve(from, r.spec, r.imports); file != "" {
			m = t.module(file)
		}
		t.resolved[key] = m
	}
	return m
}

var specifier = lazy.Compile(`\b(require|from|import)\s*\(?\s*["']([^"'\n]+)["']`)

func (t *tree) module(file string) *module {
	if m := t.modules[file]; m != nil {
		return m
	}
	ext := path.Ext(file)
	m := &module{file: file, pkg: t.owner(file), exports: &variable{name: "default", top: true}, contents: map[*variable]string{}}
	t.modules[file] = m
	code := lang.Of(file) == lang.JavaScript
	data, ok := []byte(nil), false
	if code || ext == ".json" || ext == "" {
		data, ok = t.read(file)
	}
	t.parsed += len(data)
	m.text = string(data)
	name := file
	if ext == ".json" {
		name, data = file+".js", append([]byte("module.exports="), data...)
	}
	if ok && !t.exhausted() {
		if s, ok := parse(name, data); ok {
			m.build(s)
			m.esm = m.esm || ext == ".mjs" || ext == ".js" && t.nearest(file).Type == "module"
			return m
		}
	}
	// What cannot be parsed is compared byte by byte, and may use any of what its package holds or names.
	u := t.opaque(m)
	u.loose = code
	for _, found := range specifier.FindAllStringSubmatch(m.text, -1) {
		u.refs = append(u.refs, ref{spec: found[2], imports: found[1] != "require"})
	}
	if !ok && code {
		for _, name := range slices.Sorted(maps.Keys(m.pkg.Dependencies)) {
			u.refs = append(u.refs, ref{spec: name})
		}
	}
	m.esm = ext == ".mjs" || ext == ".js" && t.nearest(file).Type == "module"
	m.effects, m.open, m.text = []*unit{u}, true, ""
	return m
}

// opaque makes one unit of a file's bytes.
func (t *tree) opaque(m *module) *unit {
	sum := sha256.New()
	f, err := t.files.Open(m.file)
	if err == nil {
		defer f.Close()
		_, err = io.Copy(sum, f)
	}
	if err != nil {
		t.steps = maxSteps + 1
	}
	return &unit{module: m, name: path.Base(m.file), line: 1, words: []word{{text: hex.EncodeToString(sum.Sum(nil)), line: 1}}}
}

// inert matches the files of a package that no program loads.
var inert = lazy.Compile(`(?i)(^|/)(\.[^/]+|node_modules|__tests__|tests?|docs?|examples?|benchmarks?|(licen[cs]e|readme|change(s|log)|history|authors|notice)[^/]*|` +
	`(package(-lock)?|bower|component|tsconfig[^/]*)\.json)$|\.(md|markdown|map|[cm]?ts|flow|o|d|mk)$`)

// assetsOf lists the files that a package may open by a computed name, in its optional dependencies too.
func (t *tree) assetsOf(p *pack) []string {
	if files, known := t.assets[p]; known {
		return files
	}
	dirs := []string{p.dir}
	for _, name := range slices.Sorted(maps.Keys(p.OptionalDependencies)) {
		if dir := t.installed(p.dir+"/package.json", name); dir != "" {
			dirs = append(dirs, dir)
		}
	}
	var files []string
	for _, dir := range dirs {
		_ = fs.WalkDir(t.files, dir, func(file string, entry fs.DirEntry, err error) error {
			t.steps++
			switch {
			case err != nil:
				t.steps = maxSteps + 1
			case file != dir && inert.MatchString(entry.Name()) && entry.IsDir():
				return fs.SkipDir
			case entry.Type().IsRegular() && !inert.MatchString(entry.Name()):
				files = append(files, file)
			}
			return nil
		})
	}
	t.assets[p] = files
	return files
}

// inPackage gives a file's path from its package's root.
func (m *module) inPackage() string { return strings.TrimPrefix(m.file, m.pkg.dir+"/") }
