package golang

import (
	"bytes"
	"context"
	"fmt"
	"go/parser"
	"go/token"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"autonom/evidence/bump/goreach"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/workspace"
)

// plan finds the packages that a manifest governs on the base, and all that their files import
// on any platform. The same are listed on the head, whose own source may import others.
func (m *manifest) plan(base *git.Tree) {
	mods, scope := modules(base), governed(base, m.file)
	if !slices.ContainsFunc(mods, func(mod module) bool { return scope[mod.dir] }) {
		if len(m.bump.Moved) > 0 {
			m.why = "the go command would not build " + m.file + " on the base"
		}
		return
	}
	patterns := map[string]bool{}
	for _, mod := range mods {
		if scope[mod.dir] {
			for _, tool := range readManifest(base, path.Join(mod.dir, "go.mod")).Tool {
				m.bump.Tools, patterns[tool.Path] = append(m.bump.Tools, tool.Path), true
			}
		}
	}
	for _, file := range base.Paths() {
		pkg := importPath(mods, path.Dir(file))
		if path.Ext(file) != ".go" || ignored(path.Dir(file)) || !scope[moduleOf(mods, pkg).dir] {
			continue
		}
		patterns[pkg] = true
		if !plainImportPath.MatchString(pkg) {
			m.why = "the name of the package " + strconv.Quote(pkg) + " is not one that can be listed"
		}
		src, _ := fs.ReadFile(base, file) // the analysis reports an unreadable one
		syntax, _ := parser.ParseFile(token.NewFileSet(), file, src, parser.ImportsOnly)
		for _, spec := range syntax.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			patterns[imported] = true
		}
	}
	for old, now := range m.bump.Moved {
		for _, p := range slices.Collect(maps.Keys(patterns)) {
			if strings.HasPrefix(p+"/", old+"/") {
				patterns[now+p[len(old):]] = true
			}
		}
	}
	m.patterns = slices.DeleteFunc(slices.Sorted(maps.Keys(patterns)), func(p string) bool {
		return !plainImportPath.MatchString(p) || strings.Contains(p, "...") || slices.Contains([]string{"C", "all", "std", "cmd", "tool", "work"}, p)
	})
}

// governed gives the directories of the modules whose builds a go.mod or go.work has a say in.
func governed(tree *git.Tree, file string) map[string]bool {
	own := map[string]bool{path.Dir(file): true}
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if data, err := fs.ReadFile(tree, path.Join(dir, "go.work")); err == nil {
			used := map[string]bool{}
			if work, err := modfile.ParseWork("go.work", data, nil); err == nil {
				for _, use := range work.Use {
					used[path.Join(dir, use.Path)] = true
				}
			}
			if used[path.Dir(file)] || path.Base(file) == "go.work" {
				return used
			}
			return own
		} else if dir == "." {
			return own
		}
	}
}

// readManifest gives an empty file for one that is missing or malformed.
func readManifest(files fs.FS, name string) *modfile.File {
	data, _ := fs.ReadFile(files, name)
	if f, err := modfile.Parse(name, data, nil); err == nil {
		return f
	} else if f, err = modfile.ParseLax(name, data, nil); err == nil {
		return f
	}
	return &modfile.File{}
}

var unavailable = lazy.Compile(`missing go\.sum entry|^module lookup disabled|checksum mismatch`)

// list fills in one build of m from tree, which is loaded, for a GOOS or else the host's. go list runs no code of the packages.
func (g *Go) list(ctx context.Context, tree *git.Tree, m *manifest, build *goreach.Build, which, system string) error {
	if m.why != "" || len(m.patterns) == 0 {
		return nil
	}
	if _, err := fs.Stat(tree, m.file); err != nil && len(m.bump.Moved) == 0 {
		return nil //nolint:nilerr // it went, with all that it required
	}
	env := []string{"GOPROXY=off", "CGO_ENABLED=1", "GOOS=" + system}
	if path.Base(m.file) == "go.mod" && len(governed(tree, m.file)) == 1 {
		env = append(env, "GOWORK=off")
	}
	var stdout, stderr bytes.Buffer
	res, err := g.ws.Exec(ctx, workspace.Command{
		Shell: `exec go list -e -deps -json=` + goreach.Fields + ` $(cat "$AUTONOM_GO_PATTERNS")`, Dir: path.Dir(m.file),
		Env:   append(env, "AUTONOM_GO_PATTERNS="+workspace.In+"/patterns"),
		Files: map[string]string{"patterns": strings.Join(m.patterns, "\n")}, Timeout: analysisTime, Stdout: &stdout, Stderr: &stderr,
	})
	if err != nil {
		return fmt.Errorf("listing the packages of %s: %w", m.file, err)
	}
	build.Read = g.reader(tree)
	if build.Packages, err = goreach.ReadList(&stdout); err != nil || res.Exit != 0 {
		m.why = "go list failed with the " + which + " versions"
		if strings.Contains(stderr.String(), "go mod vendor") {
			m.why = "the vendor directory does not match " + m.file
		} else if strings.Contains(stderr.String(), "go mod tidy") || strings.Contains(stderr.String(), "missing go.sum entry") {
			m.why += ", which need go mod tidy"
		}
	}
	for _, p := range build.Packages {
		// Otherwise it would seem to have been removed.
		if p.Error != nil && unavailable.MatchString(p.Error.Err) && slices.ContainsFunc(m.changes, func(c deps.Change) bool {
			return c.To != "" && (c.From != "" || which == "new") && strings.HasPrefix(p.ImportPath+"/", c.Name+"/")
		}) {
			m.why = "the " + which + " version of " + p.ImportPath + " is missing from go.sum or could not be downloaded"
		}
	}
	return nil
}

// reader reads files by the paths that commands see: from tree, the module cache and the standard library.
func (g *Go) reader(tree *git.Tree) func(string) ([]byte, error) {
	root, downloads := g.ws.Seen(workspace.Root)+"/", g.ws.Seen(workspace.Downloads)+"/"
	library := filepath.Join(g.host.GOROOT, "src")
	resolved, _ := filepath.EvalSymlinks(library)
	return func(file string) ([]byte, error) {
		if name, ok := strings.CutPrefix(file, root); ok {
			return fs.ReadFile(tree, name)
		} else if name, ok := strings.CutPrefix(file, downloads); ok {
			return fs.ReadFile(g.ws.Downloaded("."), name)
		}
		for _, dir := range []string{library, resolved} {
			if name, ok := strings.CutPrefix(file, dir+"/"); ok && dir != "" {
				f, err := os.OpenInRoot(dir, name)
				if err != nil {
					return nil, err
				}
				defer f.Close()
				return io.ReadAll(f)
			}
		}
		return nil, fmt.Errorf("%s is outside the repository, the module cache and the standard library", file)
	}
}
