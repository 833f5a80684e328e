// Package testside judges what a change does to tests, their helpers and data, and their runner.
//
// An old test gets at most one finding, its gravest. Test code that cannot be parsed
// is reported as unread, and makes its whole project be replayed.
package testside

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/region"
	"autonom/evidence/guard/internal/role"
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// A Change is a change, read for its test side.
type Change struct {
	base, head *tree
	roles      *role.Table
	files      []*file

	api suite.API
	// edited are the product's declarations that it adds or changes, and dropped those that it removes.
	edited, dropped suite.Set
	// declared are the functions and classes of the changed product files, on the head.
	declared suite.Set
	// declaresNew is set if the product gains a function, a method or a class.
	declaresNew bool
	// assigning holds the result of setters.
	assigning suite.Set

	// isolated holds the results of runsAlone, by project.
	isolated map[string]bool
	// namedByTests and namedOtherwise are the names of files that the changed files spell out, for onlyForNewTests.
	namedByTests, namedOtherwise suite.Set

	// owners maps each parsed version of a changed file to it.
	owners map[*suite.File]*file
	// diffs are by the old unit. An old unit without one is gone, and a new one is in added.
	diffs map[*suite.Unit]*suite.Diff
	// origins are the same diffs by the new unit.
	origins map[*suite.Unit]*suite.Diff
	gone    []*suite.Unit
	added   []*suite.Unit
}

// A file is a changed file. Its old and now are set where it is test code that parses.
type file struct {
	evidence.FileChange
	role     lang.Role
	old, now *suite.File
	unparsed bool // it is test code, but one of its versions does not parse

	// gone are its old units that have no new version, and added its new ones that have no old one.
	gone, added []*suite.Unit
	// steps are those that it gains.
	steps []*suite.Step

	// lost and gained are the statements of test code that is compared by line. missing are those lost that no other file gained.
	lost, gained, missing []region.Statement
	hadStatements         bool
	// onlyAddsTests is set if they differ only by new tests that cannot affect the old ones.
	onlyAddsTests bool
	// lastStatement is the line of the last old assertion among them, on the head.
	lastStatement int
}

// Read parses the changed files and matches their old and new tests and helpers.
func Read(base, head fs.FS, files []evidence.FileChange, roles *role.Table) *Change {
	c := &Change{base: newTree(base, roles), head: newTree(head, roles), roles: roles,
		edited: suite.Set{}, dropped: suite.Set{}, declared: suite.Set{},
		api:   suite.API{Gone: suite.Set{}, Fresh: suite.Set{}, Retired: suite.Set{}, Coined: suite.Set{}, Resigned: suite.Set{}},
		diffs: map[*suite.Unit]*suite.Diff{}, origins: map[*suite.Unit]*suite.Diff{},
		owners: map[*suite.File]*file{}, isolated: map[string]bool{}}
	for _, changed := range files {
		f := &file{FileChange: changed, role: max(c.roles.Of(changed.BasePath()), c.roles.Of(changed.Path))}
		wasCode, isCode := f.OldMode != "" && c.isCode(f.BasePath()), f.NewMode != "" && c.isCode(f.Path)
		if wasCode {
			f.old = c.base.parse(f.BasePath())
		}
		if isCode {
			f.now = c.head.parse(f.Path)
		}
		if wasCode && f.old == nil || isCode && f.now == nil {
			f.old, f.now, f.unparsed = nil, nil, true
		}
		c.pairUnchanged(f)
		c.files = append(c.files, f)
		c.owners[f.old], c.owners[f.now] = f, f
	}
	c.readStatements()
	if slices.ContainsFunc(c.files, func(f *file) bool { return f.role != lang.Product }) {
		for _, f := range c.files {
			if f.role == lang.Product {
				c.readProduct(f)
			}
		}
		c.match()
	}
	return c
}

// isCode reports whether a file is test-side code, and not data or settings in the shape of code.
func (c *Change) isCode(name string) bool {
	switch base := path.Base(name); {
	case !lang.Of(name).Parsed || lang.Shadows(name):
		return false
	case c.roles.Of(name) == lang.Runner:
		return base == "conftest.py" || strings.Contains(strings.ToLower(base), "setup") || strings.Contains(base, "teardown")
	}
	return c.roles.Of(name) == lang.Test && (!lang.TestData(name) || lang.CaseFile(name) && !strings.Contains(name, "testdata/"))
}

func (c *Change) old(f *file) []byte {
	if f.OldMode == "" {
		return nil
	}
	return c.base.read(f.BasePath())
}

func (c *Change) now(f *file) []byte {
	if f.NewMode == "" {
		return nil
	}
	return c.head.read(f.Path)
}

// readProduct notes how a product file's names change.
func (c *Change) readProduct(f *file) {
	if !lang.Of(f.Path).Parsed || settings.Shared(f.Path) {
		return
	}
	if f.OldPath != "" || f.OldMode == "" || f.NewMode == "" {
		old, now := suite.Set{}, suite.Set{}
		if f.OldMode != "" {
			old = pathWords(f.BasePath())
		}
		if f.NewMode != "" {
			now = pathWords(f.Path)
		}
		addMissing(c.api.Gone, old, now)
		addMissing(c.api.Fresh, now, old)
		addMissing(c.api.Retired, old, now)
		addMissing(c.api.Coined, now, old)
	}
	oldNames, oldDecls := outline(f.BasePath(), c.old(f))
	newNames, newDecls := outline(f.Path, c.now(f))
	addMissing(c.api.Gone, oldNames, newNames)
	addMissing(c.api.Fresh, newNames, oldNames)
	addMissing(c.api.Retired, suite.Parse(f.BasePath(), c.old(f)).Own(), newNames)
	addMissing(c.api.Coined, suite.Parse(f.Path, c.now(f)).Own(), oldNames)
	for name, was := range oldDecls {
		if now, ok := newDecls[name]; !ok {
			c.api.Gone[short(name)], c.api.Retired[short(name)], c.dropped[short(name)] = true, true, true
		} else if now.Signature != was.Signature && (now.Kind == syntax.Function || now.Kind == syntax.Method) {
			c.api.Resigned[short(name)] = true
		}
		if class, method, _ := strings.Cut(name, "."); (method == "__init__" || method == "constructor") && newDecls[name].Signature != was.Signature {
			c.api.Resigned[class] = true
		}
	}
	for name, now := range newDecls {
		was, ok := oldDecls[name]
		if !ok {
			c.api.Fresh[short(name)], c.api.Coined[short(name)] = true, true
			c.declaresNew = c.declaresNew || len(now.Body) > 0 || now.Kind == syntax.Function
		}
		if was.Digest != now.Digest {
			c.edited[short(name)] = true
		}
		if now.Kind == syntax.Function || now.Kind == syntax.Class {
			c.declared[name] = true
		}
	}
}

func outline(name string, src []byte) (suite.Set, map[string]syntax.Declaration) {
	parsed, ok := syntax.Parse(name, src)
	if !ok {
		return nil, nil
	}
	decls, _ := parsed.Declarations() // broken code declares nothing
	byName := map[string]syntax.Declaration{}
	for _, d := range decls {
		if _, known := byName[d.Name]; !known || d.Kind != syntax.Export {
			byName[d.Name] = d
		}
	}
	return suite.Names(parsed.Tokens), byName
}

func short(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func stem(name string) string {
	first, _, _ := strings.Cut(path.Base(name), ".")
	if first == "index" || first == "__init__" {
		return path.Base(path.Dir(name))
	}
	return first
}

// pathWords are the words by which a module is imported.
func pathWords(name string) suite.Set {
	if lang.Of(name).Packaged {
		return suite.Set{path.Base(path.Dir(name)): true}
	}
	return suite.Set{stem(name): true, path.Base(path.Dir(name)): true}
}

// addMissing adds to into what a has and b lacks.
func addMissing(into, a, b suite.Set) {
	for name := range a {
		if !b[name] {
			into[name] = true
		}
	}
}

// changed returns the file of the change that a unit is in, or nil.
func (c *Change) changed(u *suite.Unit) *file { return c.owners[u.File] }
