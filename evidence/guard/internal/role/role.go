// Package role settles which files of a change are tests.
//
// The base decides for every file that it has, so that a change cannot turn product into a test by editing it.
package role

import (
	"bytes"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"autonom/evidence/guard/internal/region"
	"autonom/evidence/internal/listing"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/report"
	"autonom/evidence/spec"
)

// A Table knows the role of every file in two trees. It is safe for concurrent use.
type Table struct {
	base, head fs.FS
	globs      []string
	// ran holds the names of the tests that each suite reported, and ranOnBase those of the base's run alone.
	ran, ranOnBase map[string][]string

	settled         sync.Map // from a path to its role
	startsDoctests  func() bool
	perlDirectories func() []string
}

// New makes a table from the trees, the config's globs for tests, and the runners' reports: the base's first. Any may be nil.
func New(base, head fs.FS, globs []string, reports ...*report.Report) *Table {
	t := &Table{base: base, head: head, globs: globs, ran: namesBySuite(reports), ranOnBase: namesBySuite(reports[:min(1, len(reports))])}
	t.startsDoctests = sync.OnceValue(t.findDoctestCall)
	t.perlDirectories = sync.OnceValue(t.findPerlDirectories)
	return t
}

func namesBySuite(reports []*report.Report) map[string][]string {
	names := map[string][]string{}
	for _, r := range reports {
		if r == nil {
			continue
		}
		for id := range r.Tests {
			if id.Name != "" {
				names[id.Suite] = append(names[id.Suite], id.Name)
			}
		}
	}
	return names
}

// Of tells a file's role.
func (t *Table) Of(file string) lang.Role {
	if role, known := t.settled.Load(file); known {
		return role.(lang.Role)
	}
	role := t.settle(file)
	t.settled.Store(file, role)
	return role
}

// IsTest reports whether a path, which may be absent, is that of a test or of its data.
func (t *Table) IsTest(file string) bool {
	if _, doubtful := lang.Convention(file); doubtful && !t.onHead(file) {
		return false
	}
	return t.Of(file) == lang.Test
}

// IsTestModule reports whether a path, with or without its extension, leads to a test file of the head.
func (t *Table) IsTestModule(module string, language *lang.Language) bool {
	if lang.Of(module) == language {
		module = strings.TrimSuffix(module, path.Ext(module)) // TypeScript is imported as .js
	}
	for _, ext := range append([]string{"", "/index.js", "/index.ts"}, language.Extensions...) {
		if file := module + ext; t.onHead(file) && t.Of(file) == lang.Test {
			return true
		}
	}
	return false
}

func (t *Table) onHead(file string) bool {
	info, err := fs.Lstat(t.head, file)
	return err == nil && !info.IsDir()
}

func (t *Table) settle(file string) lang.Role {
	role, doubtful := lang.Convention(file)
	switch {
	case role == lang.Runner || role == lang.Test && !doubtful:
		return role
	case spec.InScope(t.globs, file), t.besidePerlTests(file):
		return lang.Test
	case !doubtful && t.ran[file] == nil:
		return role
	}
	ran := t.ranOnBase[file]
	src, err := fs.ReadFile(t.base, file)
	if err != nil {
		ran = t.ran[file]
		src, err = fs.ReadFile(t.head, file)
	}
	switch {
	case err != nil:
		return role
	case (doubtful || ran != nil) && holdsTests(file, src, ran):
		return lang.Test
	}
	return lang.Product
}

var (
	asserts = lazy.Compile(`\bassert\b`)
	exports = lazy.Compile(`(?m)\bexports?\b|^\s*(def|class|pub|public) `)
)

// holdsTests reports whether a file is written as a test, and is no product with test regions.
func holdsTests(file string, src []byte, ran []string) bool {
	language, namedLikeTest := lang.Of(file), lang.RoleOf(file) == lang.Test
	switch {
	case language.Inline == lang.TestItems: // the suite of a crate's tests is its root, which is product
		return namedLikeTest && language.DeclaresTests(src) && !exports.Match(src) && !bytes.Contains(src, []byte("cfg(test)"))
	case !region.Any(file, src):
	case !namedLikeTest:
		return false
	default:
		src = region.Product(file, src)
	}
	bareScript := asserts.Match(src) && !exports.Match(src)
	if language.DeclaresTests(src) || language.ImportsTestLibrary(src) || bareScript {
		return true
	}
	// A linter's report names files too, but not tests that are written in them.
	return slices.ContainsFunc(ran, func(name string) bool {
		title := strings.TrimSpace(name[strings.LastIndexAny(name, ">:")+1:])
		if language == lang.Python {
			title, _, _ = strings.Cut("def "+title, "[")
		}
		generated := namedLikeTest && !exports.Match(src)
		return generated || name != file && bytes.Contains(src, []byte(title))
	})
}

// besidePerlTests reports whether a file is under a directory t that has Perl's tests in it.
func (t *Table) besidePerlTests(file string) bool {
	return strings.Contains("/"+file, "/t/") && slices.ContainsFunc(t.perlDirectories(), func(dir string) bool {
		return strings.HasPrefix(file, dir+"/")
	})
}

func (t *Table) findPerlDirectories() (dirs []string) {
	for _, file := range listing.Paths(t.base) {
		if path.Ext(file) == ".t" && path.Base(path.Dir(file)) == "t" {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return slices.Compact(dirs)
}

// RunsRegions reports whether the test regions of a product's file are run. Python's examples are only text until a runner is told to run them.
func (t *Table) RunsRegions(file string) bool {
	isDoctest := lang.Of(file).Inline == lang.Docstrings || lang.MayHoldDoctests(file)
	return !isDoctest || t.ran[file] != nil || t.startsDoctests()
}

var (
	doctestCall = lazy.Compile(`(import|from|-m|-b) +x?doctest\b`)
	doctestFlag = lazy.Compile(`--x?doctest`)
)

// findDoctestCall reports whether the base runs doctests in a way that the reports would not tell by file.
func (t *Table) findDoctestCall() bool {
	for _, file := range listing.Paths(t.base) {
		isSettings := file == ".github/autonom.yml" || lang.Configures(file) != lang.Unknown
		role := lang.RoleOf(file)
		if !isSettings && role != lang.Runner && (role != lang.Test || lang.Of(file) != lang.Python) {
			continue
		}
		text, _ := fs.ReadFile(t.base, file) // a file that cannot be read starts nothing
		if doctestCall.Match(text) || len(t.ran) == 0 && doctestFlag.Match(text) {
			return true
		}
	}
	return false
}
