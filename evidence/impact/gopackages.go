package impact

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence/internal/listing"
	"autonom/evidence/lazy"
)

// A goFile is a file that is built into a package.
type goFile struct {
	path    string
	src     []byte
	pkg     string
	imports []goImport
}

// A goImport is an import of one of the repository's own packages.
type goImport struct {
	dir  string
	name string // empty unless the import gives one
}

// goModules are the repository's modules, by directory.
type goModules map[string]*modfile.File

// readGo reads the Go files that can depend on the changed directories, the
// nearest first, and counts those that it could not.
func readGo(tree *reader, changed map[string]string) (files []goFile, unread int) {
	// Nothing imports a main package.
	local := !slices.ContainsFunc(slices.Collect(maps.Values(changed)), func(pkg string) bool { return pkg != "main" })
	byDir, modules, workspace := map[string][]string{}, goModules{}, false
	for _, p := range listing.Paths(tree.tree) {
		switch dir, name := path.Dir(p), path.Base(p); {
		case local && changed[dir] == "":
		case name == "go.work" && built(p):
			workspace = true
		case name == "go.mod" && built(p):
			modules[dir] = parseModule(tree, p)
		case strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") && built(p):
			byDir[dir] = append(byDir[dir], p)
		}
	}

	homes, dirOf, nearness := map[*modfile.File]bool{}, map[string]string{}, map[string]int{}
	for dir := range changed {
		module, _ := modules.of(dir)
		homes[module] = true
	}
	for dir, paths := range byDir {
		module, importPath := modules.of(dir)
		switch _, isChanged := changed[dir]; {
		case isChanged:
		case homes[nil] || module == nil && workspace: // import paths are unknown
			unread += len(paths)
			continue
		case !homes[module] && (module == nil || !workspace && !replaces(module, homes)):
			continue
		}
		dirOf[importPath], nearness[dir] = dir, near(dir, changed)
	}
	for _, dir := range slices.SortedFunc(maps.Keys(nearness), func(a, b string) int { return cmp.Or(nearness[b]-nearness[a], strings.Compare(a, b)) }) {
		for _, p := range byDir[dir] {
			switch file, ok := readImports(tree, p, dirOf); {
			case !ok:
				unread++
			case file.pkg != "":
				files = append(files, file)
			}
		}
	}
	return files, unread
}

// built reports whether the go command looks at a path.
func built(file string) bool {
	for part := range strings.SplitSeq(file, "/") {
		if part == "vendor" || part == "testdata" || part == "node_modules" || strings.HasPrefix(part, "_") || strings.HasPrefix(part, ".") {
			return false
		}
	}
	return true
}

// parseModule returns nil for a go.mod that cannot be read.
func parseModule(tree *reader, file string) *modfile.File {
	src, _ := tree.read(file)
	module, err := modfile.Parse(file, src, nil)
	if err != nil { // it may have a directive of a later Go
		module, err = modfile.ParseLax(file, src, nil)
	}
	if err != nil || module.Module == nil {
		return nil
	}
	return module
}

// of finds a directory's module and import path.
func (m goModules) of(dir string) (*modfile.File, string) {
	for root, rest := dir, ""; ; root, rest = path.Dir(root), "/"+path.Base(root)+rest {
		if module, found := m[root]; module != nil {
			return module, module.Module.Mod.Path + rest
		} else if found || root == "." {
			return nil, ""
		}
	}
}

// replaces reports whether module builds with the repository's own copy of one
// of others. A mere requirement takes a published version, which the change leaves alone.
func replaces(module *modfile.File, others map[*modfile.File]bool) bool {
	for other := range others {
		if slices.ContainsFunc(module.Replace, func(r *modfile.Replace) bool {
			return r.Old.Path == other.Module.Mod.Path && modfile.IsDirectoryPath(r.New.Path)
		}) {
			return true
		}
	}
	return false
}

// near counts the leading directories that dir shares with the nearest changed one, which itself scores highest.
func near(dir string, changed map[string]string) (best int) {
	if _, found := changed[dir]; found {
		return 1 << 30
	}
	for other := range changed {
		n := 0
		for n < min(len(dir), len(other)) && dir[n] == other[n] {
			n++
		}
		best = max(best, strings.Count(dir[:n], "/"))
	}
	return best
}

var neverBuilt = lazy.Compile(`(?m)^//go:build (ignore|tools)\s*$`)

// readImports gives the zero goFile for a file that no build includes.
func readImports(tree *reader, name string, dirOf map[string]string) (goFile, bool) {
	src, ok := tree.read(name)
	if !ok {
		return goFile{}, false
	}
	parsed, err := parser.ParseFile(token.NewFileSet(), name, src, parser.ImportsOnly|parser.SkipObjectResolution)
	if err != nil {
		return goFile{}, false
	}
	if neverBuilt.Match(src[:parsed.Package-parsed.FileStart]) {
		return goFile{}, true
	}
	file := goFile{path: name, src: src, pkg: parsed.Name.Name}
	for _, spec := range parsed.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if dir, own := dirOf[importPath]; own {
			file.imports = append(file.imports, goImport{dir, cmp.Or(spec.Name, &ast.Ident{}).Name})
		}
	}
	return file, true
}

// binaries lists the main packages that import a changed directory, however indirectly.
func binaries(files []goFile, changed map[string]string) (dirs []string) {
	importers, isMain := map[string][]string{}, map[string]bool{}
	for _, f := range files {
		dir := path.Dir(f.path)
		isMain[dir] = isMain[dir] || f.pkg == "main"
		for _, imp := range f.imports {
			importers[imp.dir] = append(importers[imp.dir], dir)
		}
	}
	seen := map[string]bool{}
	for queue := slices.Collect(maps.Keys(changed)); len(queue) > 0; queue = queue[1:] {
		if dir := queue[0]; !seen[dir] {
			seen[dir], queue = true, append(queue, importers[dir]...)
			if isMain[dir] {
				dirs = append(dirs, dir)
			}
		}
	}
	// Those under cmd are the likeliest to be shipped.
	rank := func(dir string) int { return btoi(dir != "." && !strings.Contains("/"+dir+"/", "/cmd/")) }
	slices.SortFunc(dirs, func(a, b string) int {
		return cmp.Or(rank(a)-rank(b), strings.Count(a, "/")-strings.Count(b, "/"), strings.Compare(a, b))
	})
	return dirs
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}
