package node

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
	"autonom/loop/git"
	"autonom/loop/internal/check"
)

// A project is a directory with a package.json.
type project struct {
	dir     string                     // "." for the root
	fields  map[string]json.RawMessage // nil if the file is malformed
	scripts map[string]string
	// owner is the workspace that installs this project, or the project itself.
	owner   *project
	members []*project
	pnpm    struct{ Packages []string }
}

var dependencyFields = []string{"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"}

var (
	// foreignDir matches a path through a directory whose code is not the repository's product.
	foreignDir = lazy.Compile(`(^|/)(\.[^/]+|node_modules|bower_components|vendor|third[_-]party|testdata|dist|` +
		`_*(test-)?(fixture|example|sample|demo|template|mock|benchmark|playground)s?_*|bench)(/|$)`)
	// sideDir matches one where a package.json is no project either.
	sideDir = lazy.Compile(`(^|/)(_*(test|spec|doc)s?_*|website|build)(/|$)`)
)

func readProject(tree *git.Tree, dir string) *project {
	p := &project{dir: dir}
	p.owner = p
	// npm says what is wrong with a file that cannot be read.
	data, _ := fs.ReadFile(tree, path.Join(dir, "package.json"))
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &p.fields)
	p.scripts = p.table("scripts")
	data, _ = fs.ReadFile(tree, path.Join(dir, "pnpm-workspace.yaml"))
	_ = yaml.Unmarshal(data, &strictyaml.Bounded{To: &p.pnpm})
	return p
}

// table reads a field that maps names to strings, as far as it does.
func (p *project) table(field string) (table map[string]string) {
	_ = json.Unmarshal(p.fields[field], &table)
	return table
}

// text reads a field that is a string, or gives "".
func (p *project) text(field string) (text string) {
	_ = json.Unmarshal(p.fields[field], &text)
	return text
}

// declares reports whether the project or its workspace depends on a package.
func (p *project) declares(name string) bool {
	return slices.ContainsFunc(dependencyFields, func(field string) bool {
		_, own := p.table(field)[name]
		_, shared := p.owner.table(field)[name]
		return own || shared
	})
}

// holds reports whether dir is one of the project's workspaces.
func (p *project) holds(dir string) (held bool) {
	var nested struct{ Packages []string }
	if json.Unmarshal(p.fields["workspaces"], &nested.Packages) != nil {
		_ = json.Unmarshal(p.fields["workspaces"], &nested)
	}
	for _, pattern := range append(nested.Packages, p.pnpm.Packages...) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if ok, _ := doublestar.Match(path.Join(p.dir, pattern), dir); ok {
			held = !negated
		}
	}
	return held
}

// projects lists a tree's projects and their workspaces, shallowest first.
func projects(tree *git.Tree) []*project {
	files := slices.DeleteFunc(tree.Named("package.json"), func(file string) bool { return strings.Contains("/"+file, "/node_modules/") })
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(strings.Count(a, "/"), strings.Count(b, "/")) })
	var found, owners []*project
	for _, file := range files {
		dir := path.Dir(file)
		i := slices.IndexFunc(owners, func(p *project) bool { return p.holds(dir) })
		if i < 0 && (aside(dir) || check.IsCopied(tree, dir)) {
			continue
		}
		p := readProject(tree, dir)
		found = append(found, p)
		if i >= 0 {
			p.owner, owners[i].members = owners[i], append(owners[i].members, p)
		} else {
			owners = append(owners, p)
		}
	}
	return found
}

func aside(dir string) bool { return foreignDir.MatchString(dir) || sideDir.MatchString(dir) }

func exists(tree *git.Tree, elems ...string) bool {
	_, err := fs.Stat(tree, path.Join(elems...))
	return err == nil
}
