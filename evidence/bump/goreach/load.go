package goreach

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence/lazy"
)

// A side is the repository's old source with one version of its dependencies.
type side struct {
	*world
	isNew  bool
	read   func(string) ([]byte, error)
	listed map[string]*Package
	units  map[string]*unit
	oldOf  map[string]string // import paths that a new major version changed
	// formerly gives the key that a declaration had before it moved behind an alias, and forwards has those aliases.
	formerly map[string]string
	forwards map[string]bool
	homes    []string // the packages that such declarations have left

	// followed has the dependencies' packages whose code is read, and keys their declarations.
	followed map[*types.Package]*unit
	keys     map[types.Object]string
	nodes    map[string]*node
	starters []*node // code that runs when a package is initialised
	roots    []*node // the repository's declarations
	errors   []types.Error
}

// A unit is a package on one side.
type unit struct {
	*Package
	types  *types.Package
	own    bool
	size   int
	module string          // by its old path
	moved  map[string]bool // the moved modules that it is in or imports, however indirectly
	read   func(string) ([]byte, error)

	// Only while it is being checked:
	checker  *types.Checker
	config   *types.Config
	info     *types.Info
	files    []*ast.File
	errors   []types.Error
	wrappers map[types.Object]bool // see onlyWraps
}

type sourceFile struct {
	forFuzzer bool
	syntax    *ast.File
	err       error
}

func (w *world) newSide(b Build, isNew bool) *side {
	s := &side{
		world: w, isNew: isNew, read: b.Read, listed: map[string]*Package{}, units: map[string]*unit{}, oldOf: map[string]string{},
		formerly: map[string]string{}, forwards: map[string]bool{},
		followed: map[*types.Package]*unit{}, keys: map[types.Object]string{}, nodes: map[string]*node{},
	}
	was := map[string]string{}
	for from, to := range w.Moved {
		if isNew && from != to {
			was[to] = from
		}
	}
	for i, p := range b.Packages {
		if p.Dir != "" && s.listed[p.ImportPath] == nil {
			s.listed[p.ImportPath] = &b.Packages[i]
		}
		if p.Module != nil && was[p.Module.Path] != "" {
			old := was[p.Module.Path] + strings.TrimPrefix(p.ImportPath, p.Module.Path)
			s.oldOf[p.ImportPath], s.listed[old] = old, &b.Packages[i]
		}
	}
	for i, p := range w.Old.Packages {
		if w.owns(&p) {
			s.listed[p.ImportPath] = &w.Old.Packages[i]
		}
	}
	return s
}

// load checks the repository's packages and what they import, and makes their nodes.
func (s *side) load() {
	var own []*unit
	for i, p := range s.Old.Packages {
		if !s.owns(&p) {
			continue
		}
		if len(s.report.Modules) == 0 {
			s.requireListed(&s.Old.Packages[i])
		} else if u := s.unit(p.ImportPath); u != nil && !slices.Contains(own, u) {
			own = append(own, u)
		}
	}
	// Tests come last, since those of two packages may import each other's package.
	for _, u := range own {
		s.check(u, u.TestGoFiles)
		s.checkApart(u, u.XTestGoFiles)
		s.checkExcluded(u)
	}
	for _, u := range own {
		s.addRoots(u)
	}
	s.linkStarters()
}

// requireListed notes an import that the go command did not find, which could be anything.
func (s *side) requireListed(p *Package) {
	for _, path := range p.Imports {
		if s.listed[path] == nil && path != "C" && !s.isNew {
			s.report.Why = cmp.Or(s.report.Why, fmt.Sprintf("the package %s was not found", path))
		}
	}
}

// unit gives a package, checked. It is nil for one that is missing, or that imports itself.
func (s *side) unit(path string) *unit {
	p := s.listed[path]
	if p == nil || s.stopped() {
		return nil
	}
	if u, started := s.units[p.ImportPath]; started {
		return u
	}
	s.units[p.ImportPath] = nil
	s.requireListed(p)
	u := &unit{Package: p, own: s.owns(p), moved: map[string]bool{}, read: s.read}
	if u.own {
		u.read = s.Old.Read
	} else if p.Module != nil {
		u.module = p.Module.Path
		if old := s.oldOf[p.ImportPath]; old != "" {
			u.module = strings.TrimSuffix(old, strings.TrimPrefix(p.ImportPath, p.Module.Path))
		}
		if s.report.Modules[u.module] != nil {
			u.moved[u.module] = true
		}
	}
	same := s.shared[p.Dir] != nil
	for _, path := range p.Imports {
		if dep := s.unit(path); dep != nil {
			maps.Copy(u.moved, dep.moved)
			same = same && dep == s.shared[dep.Dir] && (dep.types == types.Unsafe || slices.Contains(s.shared[p.Dir].types.Imports(), dep.types))
		}
	}
	follow := !u.own && len(u.moved) > 0
	switch {
	case same && !follow:
		u = s.shared[p.Dir]
	case path == "unsafe":
		u.types, s.shared[p.Dir] = types.Unsafe, u
	default:
		s.begin(u, u.own || follow)
		s.check(u, slices.Concat(p.GoFiles, p.CgoFiles))
		if follow {
			s.declare(u)
		}
		if !u.own {
			u.checker, u.config, u.info, u.files, u.errors, u.wrappers = nil, nil, nil, nil, nil, nil
		}
		if !u.own && !follow && !s.isNew {
			s.shared[p.Dir] = u
		}
	}
	s.units[p.ImportPath] = u
	return u
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

func (s *side) begin(u *unit, bodies bool) {
	u.types = types.NewPackage(cmp.Or(s.oldOf[u.ImportPath], u.ImportPath), "")
	u.config = &types.Config{
		IgnoreFuncBodies: !bodies, FakeImportC: true,
		Importer: importerFunc(func(path string) (*types.Package, error) {
			dep := s.unit(cmp.Or(u.ImportMap[path], path))
			if dep == nil || len(dep.GoFiles)+len(dep.CgoFiles)+len(dep.TestGoFiles) == 0 {
				return nil, errors.New("it is missing")
			}
			maps.Copy(u.moved, dep.moved)
			return dep.types, nil
		}),
		Error: func(err error) {
			if e, ok := errors.AsType[types.Error](err); ok && !e.Soft {
				u.errors = append(u.errors, e)
			}
		},
	}
	if bodies {
		u.info = &types.Info{
			Types: map[ast.Expr]types.TypeAndValue{}, Instances: map[*ast.Ident]types.Instance{},
			Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		}
	}
	u.checker = types.NewChecker(u.config, s.fset, u.types, u.info)
}

// check adds files to a package.
func (s *side) check(u *unit, names []string) {
	var files []*ast.File
	for _, name := range names {
		if s.stopped() {
			return
		}
		if f := s.parse(u, name); f.err == nil {
			files = append(files, f.syntax)
		} else if why := fmt.Sprintf("%s could not be read as Go", path.Join(u.ImportPath, name)); u.own || u.Standard {
			s.report.Why = cmp.Or(s.report.Why, why)
		} else {
			s.doubt(u, why)
		}
	}
	if len(files) > 0 && !s.stopped() {
		_ = u.checker.Files(files) // each error went to the Config
		u.files = append(u.files, files...)
	}
}

// checkApart checks files of u's directory that are a package of their own.
func (s *side) checkApart(u *unit, names []string) {
	apart := &unit{Package: u.Package, own: true, moved: u.moved, read: u.read}
	s.begin(apart, true)
	s.check(apart, names)
	s.addRoots(apart)
}

// checkExcluded looks for uses in the repository's files for other platforms and build tags.
// They may clash with the other files, so only an import that fails is held against them.
func (s *side) checkExcluded(u *unit) {
	for _, name := range u.IgnoredGoFiles {
		f := s.parse(u, name)
		if f.err != nil {
			continue
		}
		concerned := false
		for _, spec := range f.syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			p := s.listed[imported]
			if p != nil && p.Name == "main" {
				s.tools = append(s.tools, imported)
			} else if dep := s.unit(imported); dep != nil && len(dep.moved) > 0 {
				concerned = true
				if !dep.own && dep.empty() && !s.isNew && !s.readElsewhere(imported) {
					s.doubt(dep, fmt.Sprintf("%s imports %s, which is for another platform", s.relative(path.Join(u.Dir, name)), imported))
				}
			}
		}
		if !concerned {
			continue
		}
		target := u
		if f.syntax.Name.Name != u.types.Name() {
			target = &unit{Package: u.Package, own: true, moved: u.moved, read: u.read}
			s.begin(target, true)
		}
		known := len(target.errors)
		s.check(target, []string{name})
		target.errors = target.errors[:known]
		if target != u {
			s.addRoots(target)
		}
	}
}

var fuzzerTag = lazy.Compile(`(?m)^//(go:build| \+build) gofuzz\s*$`)

func (s *side) parse(u *unit, name string) *sourceFile {
	file := path.Join(u.Dir, name)
	if f := s.parsed[file]; f != nil && u.own {
		return f
	}
	f := &sourceFile{}
	var src []byte
	src, f.err = u.read(file)
	if f.err == nil {
		s.size, u.size = s.size+len(src), u.size+len(src)
		if u.size > MaxPackage {
			s.huge = u.ImportPath
			return &sourceFile{err: errors.New("it is too large")}
		}
		mode := parser.SkipObjectResolution
		if u.info != nil {
			mode |= parser.ParseComments
		}
		f.syntax, f.err = parser.ParseFile(s.fset, file, src, mode)
	}
	if u.own {
		f.forFuzzer = fuzzerTag.Match(src)
		s.parsed[file] = f
	}
	return f
}

func (w *world) relative(file string) string { return strings.TrimPrefix(file, w.Root+"/") }

// addRoots makes a node of each declaration in the repository's package u.
func (s *side) addRoots(u *unit) {
	for _, file := range u.files {
		for _, decl := range file.Decls {
			w := s.walker(u, &node{unit: u, name: declName(decl), pos: decl.Pos()})
			if fn, ok := decl.(*ast.FuncDecl); ok {
				w.function(fn)
				w.export(fn)
			} else {
				w.walk(decl)
			}
			w.node.lines = nil
			s.roots = append(s.roots, w.node)
		}
	}
	s.errors = append(s.errors, u.errors...)
	if len(u.errors) > 0 && !s.isNew && len(u.CgoFiles) == 0 {
		at := s.fset.PositionFor(u.errors[0].Pos, false)
		s.doubt(u, fmt.Sprintf("%s:%d does not compile with the old version", s.relative(at.Filename), at.Line))
	}
	u.checker, u.info, u.files, u.wrappers = nil, nil, nil, nil
}

func declName(decl ast.Decl) string {
	switch d := decl.(type) {
	case *ast.FuncDecl:
		if d.Recv != nil && len(d.Recv.List) > 0 {
			receiver, _, _ := strings.Cut(types.ExprString(d.Recv.List[0].Type), "[")
			return strings.TrimPrefix(receiver, "*") + "." + d.Name.Name
		}
		return d.Name.Name
	case *ast.GenDecl:
		if len(d.Specs) != 1 {
			return ""
		} else if t, ok := d.Specs[0].(*ast.TypeSpec); ok {
			return t.Name.Name
		} else if v, ok := d.Specs[0].(*ast.ValueSpec); ok {
			return v.Names[0].Name
		}
	}
	return ""
}
