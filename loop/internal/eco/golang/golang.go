// Package golang is the Go ecosystem: modules, go test, go build and go vet.
package golang

import (
	"cmp"
	"io/fs"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/modfile"

	"autonom/evidence/lang"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/workspace"
)

// Go is the Go ecosystem of one run.
type Go struct {
	ws       *workspace.Workspace
	host     *hostSettings // nil until a tree with a module was fetched
	local    bool
	fetched  map[string]error // how each module's download ended
	fetchEnv []string
	tests    sync.Map          // the testPackage that each test file tells of, by its name and content
	sources  map[string][]byte // of the files of dependencies that can be covered, by CoverKey
}

// New returns the ecosystem. With local set, the host's own module cache is
// tried before the registries, which suits a person's own repository.
func New(ws *workspace.Workspace, local bool) *Go {
	return &Go{ws: ws, local: local, fetched: map[string]error{}, sources: map[string][]byte{}}
}

type module struct {
	dir  string // "." for the root
	path string
	lent string // if it has no go.mod, the key of the one that we lend it
}

// modules lists the modules that the go command would not ignore, shallowest first.
func modules(tree *git.Tree) []module {
	var found []module
	for _, file := range tree.Named("go.mod") {
		if !ignored(path.Dir(file)) {
			data, _ := fs.ReadFile(tree, file) // the go command reports an unreadable one
			found = append(found, module{dir: path.Dir(file), path: modfile.ModulePath(data)})
		}
	}
	if len(found) == 0 {
		return legacyModule(tree)
	}
	depth := func(m module) int { return strings.Count(path.Join(m.dir, "go.mod"), "/") }
	slices.SortStableFunc(found, func(a, b module) int { return cmp.Compare(depth(a), depth(b)) })
	return found
}

func ignored(dir string) bool {
	return dir != "." && slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool {
		return name == "testdata" || name == "vendor" || name == "node_modules" || name[0] == '.' || name[0] == '_'
	})
}

// moduleOf gives the module that holds a package, or the zero module.
func moduleOf(mods []module, importPath string) (found module) {
	for _, m := range mods {
		if strings.HasPrefix(importPath+"/", m.path+"/") && len(m.path) > len(found.path) {
			found = m
		}
	}
	return found
}

// packageDir gives the directory of a package of one of the modules, or "".
func packageDir(mods []module, importPath string) string {
	m := moduleOf(mods, importPath)
	if m.dir == "" {
		return ""
	}
	return path.Join(m.dir, strings.TrimPrefix(importPath, m.path))
}

// importPath is the inverse of packageDir. mods are sorted shallowest first.
func importPath(mods []module, dir string) string {
	for _, m := range slices.Backward(mods) {
		if m.dir == "." {
			return path.Join(m.path, dir)
		} else if rest, ok := strings.CutPrefix(dir+"/", m.dir+"/"); ok {
			return path.Join(m.path, rest)
		}
	}
	return ""
}

const (
	testAll         = "go test ./..."
	testAllUnvetted = "go test -vet=off ./..."
	vetAll          = "go vet ./..."
)

// Detect gives each module its tests, a build and go vet, and golangci-lint where that is configured.
func (g *Go) Detect(tree *git.Tree) (checks []config.Check, gaps []string) {
	for _, m := range modules(tree) {
		if lang.TestData(path.Join(m.dir, "go.mod")) || check.IsCopied(tree, m.dir) {
			continue
		}
		add := func(name, run string) { checks = append(checks, check.Guess(name, run, m.dir)) }
		if m.lent == "" {
			add("test", testAll)
		} else {
			// Such code is older than the rules by which vet would keep all its tests from running.
			add("test", testAllUnvetted)
		}
		add("build", "go build -o /dev/null ./...")
		add("vet", vetAll)
		if !slices.ContainsFunc(tree.Paths(), func(file string) bool {
			return strings.HasPrefix(path.Base(file), ".golangci.") && path.Dir(file) == m.dir
		}) {
			continue
		}
		if _, err := exec.LookPath("golangci-lint"); err == nil {
			// Its default caps would hide a new complaint behind old ones.
			add("lint", "golangci-lint run --max-issues-per-linter 0 --max-same-issues 0")
		} else {
			gaps = append(gaps, "`golangci-lint` is configured here, but it is not installed, so it did not run.")
		}
	}
	return checks, slices.Compact(gaps)
}
