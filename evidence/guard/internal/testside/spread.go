package testside

import (
	"bytes"
	"go/types"
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/region"
	"autonom/evidence/guard/internal/settings"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// A spread is how far the change to one file can reach beyond the tests that it edits.
type spread int

const (
	nowhere spread = iota
	itsUsers
	wholeProject
)

func (c *Change) spread(f *file) spread {
	isNew := f.OldMode == ""
	switch {
	case f.onlyAddsTests:
		return nowhere
	case f.role == lang.Product:
		return c.spreadOfProduct(f)
	case f.role == lang.Runner && settings.Lints(f.Path):
		return nowhere
	case f.role == lang.Runner, f.unparsed, strings.Contains(f.Path, "__mocks__/"):
		return wholeProject
	case f.now != nil && (f.old != nil || isNew):
		return max(c.spreadOfNew(f), c.spreadOfOld(f))
	case f.old != nil || f.now != nil:
		return itsUsers
	case strings.HasPrefix(strings.ToLower(path.Base(f.Path)), "readme"):
		return nowhere
	case isNew && f.isForeignTest() && (lang.CaseFile(f.Path) || lang.Of(f.Path).DeclaresTests(c.now(f))):
		return nowhere
	case isNew && c.onlyForNewTests(f):
		return nowhere
	}
	return itsUsers
}

// patchesModule matches test code that assigns to a member or an element of something, or replaces it.
var patchesModule = lazy.Compile(`(\.\w+|\])\s*[-+|]?=[^=>]|\b(setattr|patch|mock|spyOn)\b`)

// spreadOfProduct judges the runner settings and the test regions in a product's file.
func (c *Change) spreadOfProduct(f *file) spread {
	if settings.Shared(f.Path) {
		now := c.now(f)
		if blend, ok := settings.Blend(f.Path, now, c.old(f)); ok && !bytes.Equal(blend, now) {
			return wholeProject
		}
	}
	switch {
	case slices.ContainsFunc(f.gained, func(s region.Statement) bool { return patchesModule.MatchString(s.Text) }):
		return wholeProject
	case f.hadStatements && !region.Same(f.Path, c.old(f), c.now(f)):
		return itsUsers
	}
	return nowhere
}

// onlyForNewTests reports whether a new data file is named by new test code, and by nothing else.
func (c *Change) onlyForNewTests(data *file) bool {
	name := path.Base(data.Path)
	if c.namedByTests == nil {
		c.namedByTests, c.namedOtherwise = suite.Set{}, suite.Set{}
		for _, f := range c.files {
			addFileNames(c.namedOtherwise, c.old(f))
			if f.role == lang.Product {
				addFileNames(c.namedOtherwise, c.now(f))
			} else if f.now != nil || f.isForeignTest() {
				addFileNames(c.namedByTests, c.now(f))
			}
		}
	}
	return c.namedByTests[name] && !c.namedOtherwise[name]
}

var fileName = lazy.Compile(`[\w-]+(\.[\w-]+)+["'\x60]`)

func addFileNames(names suite.Set, text []byte) {
	for _, at := range fileName.FindAllIndex(text, -1) {
		names[string(text[at[0]:at[1]-1])] = true
	}
}

// spreadOfOld judges the edits to what a file had, and whether a new file takes the place of a module.
func (c *Change) spreadOfOld(f *file) spread {
	if f.old == nil {
		isPackageFile := path.Base(f.Path) == "__init__.py"
		switch {
		case isPackageFile && c.governsOldTests(f.Path):
			return wholeProject
		case isPackageFile, lang.CaseFile(f.Path):
			return nowhere
		case f.now.Language == lang.Python && c.shadows(f.Path):
			return wholeProject
		case len(f.now.Cases()) == 0:
			return itsUsers
		}
		return nowhere
	}
	was, _ := f.old.Constraint()
	now, _ := f.now.Constraint()
	isShared := func(u *suite.Unit) bool { return u.Kind != suite.Case }
	editsShared := slices.ContainsFunc(c.each(f), func(d *suite.Diff) bool { return isShared(d.Old) && edited(d) })
	if was != now || f.OldPath != "" || editsShared || slices.ContainsFunc(f.gone, isShared) {
		return itsUsers
	}
	for name, module := range f.now.Imports {
		if f.old.Imports[name] == module {
			continue
		}
		isUsed := slices.ContainsFunc(f.now.Units, func(u *suite.Unit) bool { return u.Names()[name] })
		forEffect := name == module && f.now.Language != lang.Python && !isUsed || strings.HasSuffix(name, "*")
		if f.old.Imports[name] != "" || forEffect || usedBefore(f, name) {
			return itsUsers
		}
	}
	return nowhere
}

// shadows reports whether a new Python module has the name of one that something may import.
func (c *Change) shadows(name string) bool {
	return slices.ContainsFunc(c.base.paths(), func(other string) bool {
		if lang.Of(other) != lang.Python {
			return false
		}
		text := string(c.base.read(other))
		return stem(other) == stem(name) || mentions(text, "import "+stem(name)) || mentions(text, "from "+stem(name))
	})
}

// usedBefore reports whether a file's old code used a name that it did not bind itself.
func usedBefore(f *file, name string) bool {
	return f.old != nil && slices.ContainsFunc(f.old.Units, func(u *suite.Unit) bool { return u.Uses(name) })
}

// spreadOfNew judges the code that a file gains. Any of it may run, and it reaches
// old tests only by leaving a file behind, by changing shared state, or by running around them.
func (c *Change) spreadOfNew(f *file) spread {
	far := wholeProject
	if isPackageTest(f.Path) || c.runsAlone(f) {
		far = itsUsers
	}
	result := nowhere
	for _, s := range f.steps {
		switch u := s.Unit; {
		case s.Writes():
			return wholeProject
		case c.mutates(f, s), u.Kind == suite.Hook && u.Scope == "" && f.now.Language == lang.JavaScript: // Mocha runs such a hook around every test
			result = max(result, far)
		case u.Kind >= suite.Hook && c.reachesOldTests(f, u):
			result = max(result, itsUsers)
		}
	}
	for _, u := range f.added {
		if (u.Kind == suite.Helper || u.Kind == suite.Value) && redefines(f, u) {
			result = max(result, itsUsers)
		}
	}
	return result
}

// mutates reports whether a step may change state that other tests see.
// A call of the project's own code whose result is dropped is taken to be made for that.
func (c *Change) mutates(f *file, s *suite.Step) bool {
	if s.Mutates(c.setters()) {
		return true
	}
	call := s.DroppedCall()
	if call == nil || slices.ContainsFunc(f.added, func(u *suite.Unit) bool { return u.Kind == suite.Helper && u.Title == call[0] }) {
		return false
	}
	module := f.now.Imports[call[0]]
	return module == "" || strings.HasPrefix(module, ".") || c.inProduct(f.now, call[0])
}

var (
	isolating = lazy.Compile(`\b(jest|vitest|ava|tap|node:test)\b|--test\b`)
	sharing   = lazy.Compile(`mocha|jasmine|qunit|\b(tape|uvu)\b|isolat`)
)

// runsAlone reports whether the base's runner gives each JavaScript test file a process or a module registry of its own.
func (c *Change) runsAlone(f *file) bool {
	if f.now.Language != lang.JavaScript {
		return false
	}
	project := c.base.project(f.Path, lang.JavaScript.Manifests...)
	alone, known := c.isolated[project]
	if known {
		return alone
	}
	text := c.base.read("package.json")
	oldTests := 0
	for _, name := range c.base.paths() {
		switch {
		case !under(name, project) || lang.Vendored(name):
		case path.Dir(name) == project && lang.Configures(name) == lang.JavaScript:
			text = append(append(text, " "+name+" "...), c.base.read(name)...)
		case oldTests < 3 && lang.Of(name) == lang.JavaScript && c.roles.Of(name) == lang.Test:
			oldTests++
			for _, module := range c.base.suite(name).ImportedModules() {
				text = append(text, " "+module+" "...)
			}
		}
	}
	c.isolated[project] = isolating.Match(text) && !sharing.Match(text)
	return c.isolated[project]
}

// redefines reports whether a new helper or value can take the place of something that old tests use.
func redefines(f *file, u *suite.Unit) bool {
	if !f.now.Language.Packaged {
		isMagic := strings.HasPrefix(u.Title, "__") && u.Scope == "" || u.Title == "pytestmark"
		return usedBefore(f, u.Title) || f.old != nil && isMagic
	}
	// A new method can make an old type satisfy an interface.
	receiver := strings.TrimSuffix(u.Scope, ".")
	isNewType := slices.ContainsFunc(f.added, func(t *suite.Unit) bool { return t.Title == receiver })
	return types.Universe.Lookup(u.Title) != nil || receiver != "" && !isNewType
}

// setters names the functions of the changed product files that assign to something outside themselves.
func (c *Change) setters() suite.Set {
	if c.assigning != nil {
		return c.assigning
	}
	c.assigning = suite.Set{}
	for _, f := range c.files {
		if f.role != lang.Product || !lang.Of(f.Path).Parsed {
			continue
		}
		if parsed := suite.Parse(f.Path, c.now(f)); parsed != nil {
			for _, u := range parsed.Units {
				c.assigning[u.Title] = c.assigning[u.Title] || u.Kind == suite.Helper && slices.ContainsFunc(u.Steps, (*suite.Step).AssignsOutside)
			}
		}
	}
	return c.assigning
}
