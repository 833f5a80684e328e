package node

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"autonom/loop/git"
	"autonom/loop/internal/workspace"
)

// A plan is all that npm gets to see of a repository. It holds no script, and
// no setting that could run one or name a registry.
type plan struct {
	tree  *git.Tree
	owner *project
	files map[string]string // by their path in the repository
	dirs  []string          // of the packages in it
	needs []string          // the dependencies that they name
	gaps  []string
	// locked is set if a lockfile of npm's own decides the versions.
	locked bool
}

var (
	keptFields   = []string{"name", "version", "bin", "overrides", "peerDependenciesMeta"}
	keptSettings = []string{"legacy-peer-deps", "force"}
	localSpec    = regexp.MustCompile(`^(?:(?:file|link|portal):(.*)|(\.\.?(?:/.*)?))$`)
	// remoteSpec matches a URL, a git address or the short form "owner/repository".
	remoteSpec = regexp.MustCompile(`[:/]`)
)

func newPlan(tree *git.Tree, owner *project) *plan {
	pl := &plan{tree: tree, owner: owner, files: map[string]string{}}
	for _, p := range append([]*project{owner}, owner.members...) {
		pl.add(p)
	}
	read := func(name string) string {
		data, _ := fs.ReadFile(tree, path.Join(owner.dir, name)) // each is optional
		return string(data)
	}
	settings := parseNpmrc(read(".npmrc"))
	for _, key := range keptSettings {
		if settings[key] == "true" {
			pl.files[path.Join(owner.dir, ".npmrc")] += key + "=true\n"
		}
	}
	for _, name := range []string{"npm-shrinkwrap.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb"} {
		text := read(name)
		if text == "" {
			continue
		}
		if pl.locked = path.Ext(name) == ".json"; pl.locked {
			pl.files[pl.lockfile()] = text
			break
		}
		if strings.Contains(text, "# yarn lockfile v1") {
			pl.files[path.Join(owner.dir, name)] = text // npm takes hints from it
		}
		pl.gaps = append(pl.gaps, fmt.Sprintf("Dependencies were installed by npm, so their versions may differ from `%s`.", path.Join(owner.dir, name)))
		break
	}
	return pl
}

func (pl *plan) lockfile() string { return path.Join(pl.owner.dir, "package-lock.json") }

// add takes in what a package's manifest says of dependencies, and the local packages that it names.
func (pl *plan) add(p *project) {
	if slices.Contains(pl.dirs, p.dir) || len(pl.dirs) >= maxManifests {
		return
	}
	pl.dirs = append(pl.dirs, p.dir)
	manifest := map[string]any{}
	for _, field := range keptFields {
		if value := p.fields[field]; value != nil {
			manifest[field] = value
		}
	}
	if p == pl.owner && len(p.members) == 0 {
		delete(manifest, "version") // a release needs no new installation
		delete(manifest, "bin")
	} else {
		pl.addPrograms(p)
	}
	if p == pl.owner && len(p.members) > 0 {
		var dirs []string
		for _, m := range p.members {
			dirs = append(dirs, strings.TrimPrefix(m.dir, p.dir+"/"))
		}
		manifest["workspaces"] = dirs
	}
	for _, field := range dependencyFields {
		table := p.table(field)
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if spec, ok := pl.translate(p, name, table[name]); ok {
				table[name], pl.needs = spec, append(pl.needs, name)
			} else {
				delete(table, name)
				pl.gaps = append(pl.gaps, fmt.Sprintf("The dependency `%s` was not fetched: it is neither in a registry nor in the repository.", name))
			}
		}
		if len(table) > 0 {
			manifest[field] = table
		}
	}
	encoded, _ := json.Marshal(manifest) // it was decoded from JSON
	pl.files[path.Join(p.dir, "package.json")] = string(encoded)
}

// addPrograms makes an empty file for each of a package's programs, since npm links only those that exist.
func (pl *plan) addPrograms(p *project) {
	var only string
	_ = json.Unmarshal(p.fields["bin"], &only) // or it is a table
	for _, file := range append(slices.Collect(maps.Values(p.table("bin"))), only) {
		if file = path.Join(p.dir, file); file != p.dir && fs.ValidPath(file) && pl.files[file] == "" {
			pl.files[file] = ""
		}
	}
}

// translate gives a dependency's version as npm reads it, unless it cannot be fetched.
func (pl *plan) translate(p *project, name, spec string) (_ string, ok bool) {
	if catalog, ok := strings.CutPrefix(spec, "catalog:"); ok {
		if spec = pl.owner.pnpm.Catalogs[catalog][name]; spec == "" {
			spec = pl.owner.pnpm.Catalog[name]
		}
	}
	if strings.HasPrefix(spec, "workspace:") {
		return "*", true
	}
	m := localSpec.FindStringSubmatch(spec)
	if m == nil {
		return spec, strings.HasPrefix(spec, "npm:") || !remoteSpec.MatchString(spec)
	}
	target := m[1] + m[2]
	file := path.Join(p.dir, target)
	info, err := fs.Stat(pl.tree, file)
	switch {
	case err != nil || path.IsAbs(target):
		return "", false
	case info.IsDir():
		pl.add(readProject(pl.tree, file))
	default:
		data, err := fs.ReadFile(pl.tree, file)
		if err != nil {
			return "", false
		}
		pl.files[file] = string(data)
	}
	return "file:" + target, true
}

// key changes whenever a file of the plan does.
func (pl *plan) key() string {
	parts := []string{pl.owner.dir}
	for _, file := range slices.Sorted(maps.Keys(pl.files)) {
		parts = append(parts, file, workspace.Key(pl.files[file]))
	}
	return workspace.Key(parts...)
}

// committed reports whether there is nothing to install beyond what the tree holds.
func (pl *plan) committed() bool {
	return len(pl.owner.members) == 0 && !slices.ContainsFunc(pl.needs, func(name string) bool {
		return !exists(pl.tree, pl.owner.dir, "node_modules", name)
	})
}
