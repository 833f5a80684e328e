package node

import (
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
	"autonom/loop/internal/workspace"
)

// A plan is all that the package manager gets to see of a repository: manifests, lockfile, settings, patches and
// plugins. So commits that agree in these can share an installation. It holds none of the repository's scripts.
type plan struct {
	kit
	tree  *git.Tree
	owner *project
	files map[string]string // by their path in the repository
	dirs  []string          // of the packages in it
	needs []string          // the dependencies that they name
	// gaps name the dependencies that were left out.
	gaps []string
	// flat asks for a plain tree of node_modules, to be read and not run.
	flat bool
	// trimmed leaves out what its dependencies would take from outside the registries.
	trimmed bool
}

var (
	// managerFile matches, below a project, what managers read beside manifests and lockfiles.
	managerFile = lazy.Compile(`^(\.npmrc|\.yarnrc(\.yml)?|pnpm-workspace\.yaml|\.pnpmfile\.[cm]js|bunfig\.toml|\.yarn/(releases|plugins)/.*)$|\.patch$`)
	// hostSetting matches a line of settings that is the host's to choose.
	hostSetting     = lazy.Compile(`(?mi)^\s*"?(//|(@[\w.-]+:)?registry\b|_auth|(https?-)?proxy|cache\b|store-dir|use-node-version).*$`)
	berryServer     = lazy.Compile(`(?m)^(\s*npmRegistryServer:).*$`)
	pnpmHostSetting = lazy.Compile(`(?m)^(registry|useNodeVersion):.*$`)
	localSpec       = lazy.Compile(`^(?:(?:file|link|portal):(.*)|(\.\.?(?:/.*)?))$`)
)

func newPlan(tree *git.Tree, owner *project, k kit) *plan {
	pl := &plan{kit: k, tree: tree, owner: owner, files: map[string]string{}}
	for _, p := range append([]*project{owner}, owner.members...) {
		pl.add(p)
	}
	for _, file := range tree.Paths() {
		name := strings.TrimPrefix(file, owner.dir+"/")
		mayMatch := !strings.Contains(name, "/") || name[0] == '.' || strings.HasSuffix(name, ".patch")
		if mayMatch && check.Within(file, owner.dir) && managerFile.MatchString(name) {
			pl.take(file)
		}
	}
	pl.take(k.manager.lockfile)
	pl.rewrite(".npmrc", hostSetting, "")
	pl.rewrite(".yarnrc", hostSetting, "")
	pl.rewrite("pnpm-workspace.yaml", pnpmHostSetting, "")
	pl.rewrite(".yarnrc.yml", berryServer, `$1 "$${YARN_NPM_REGISTRY_SERVER}"`)
	return pl
}

func (pl *plan) take(file string) {
	if data, err := fs.ReadFile(pl.tree, file); err == nil {
		pl.files[file] = string(data)
	}
}

func (pl *plan) rewrite(name string, pattern *lazy.Regexp, with string) {
	if file := path.Join(pl.owner.dir, name); pl.files[file] != "" {
		pl.files[file] = pattern.ReplaceAllString(pl.files[file], with)
	}
}

// lockfile is the path of the manager's lockfile, whether or not the repository has one.
func (pl *plan) lockfile() string {
	if pl.locked() {
		return pl.manager.lockfile
	}
	if pl.manager.manager == npm {
		return path.Join(pl.owner.dir, "package-lock.json")
	}
	return path.Join(pl.owner.dir, pl.manager.lockfiles[0])
}

func (pl *plan) locked() bool { return pl.manager.lockfile != "" }

// add takes in a package's manifest, and the local packages that it names.
func (pl *plan) add(p *project) {
	if slices.Contains(pl.dirs, p.dir) {
		return
	}
	pl.dirs = append(pl.dirs, p.dir)
	manifest := map[string]json.RawMessage{}
	maps.Copy(manifest, p.fields)
	delete(manifest, "scripts")
	if named, _, _ := strings.Cut(p.text("packageManager"), "@"); named != pl.manager.program {
		delete(manifest, "packageManager")
	}
	pl.addPrograms(p)
	for _, field := range dependencyFields {
		table := p.table(field)
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if pl.provide(p, table[name]) {
				pl.needs = append(pl.needs, name)
				continue
			}
			delete(table, name)
			manifest[field], _ = json.Marshal(table) // strings cannot fail
			pl.gaps = append(pl.gaps, unfetched(name))
		}
	}
	// pnpm copies such a member of the workspace, where it would otherwise link to it.
	if strings.Contains(string(p.fields["dependenciesMeta"]), `"injected"`) {
		for _, m := range pl.owner.members {
			if p.spec(m.text("name")) != "" {
				pl.takeAll(m.dir)
			}
		}
	}
	encoded, _ := json.Marshal(manifest) // it was decoded from JSON
	pl.files[path.Join(p.dir, "package.json")] = string(encoded)
}

// addPrograms takes the #! line of each of a package's programs, since managers link only those that exist.
func (pl *plan) addPrograms(p *project) {
	for _, file := range append(slices.Collect(maps.Values(p.table("bin"))), p.text("bin")) {
		file = path.Join(p.dir, file)
		if file == p.dir || !fs.ValidPath(file) || pl.files[file] != "" {
			continue
		}
		text, _ := fs.ReadFile(pl.tree, file) // a build may have to make it
		pl.files[file], _, _ = strings.Cut(string(text), "\n")
		if !strings.HasPrefix(pl.files[file], "#!") {
			pl.files[file] = "#!/usr/bin/env node"
		}
	}
}

// provide takes in what a dependency needs of the repository. It reports false for one that cannot be had.
func (pl *plan) provide(p *project, spec string) bool {
	m := localSpec.FindStringSubmatch(spec)
	if m == nil {
		return !proxy.OutsideRegistry(spec)
	}
	file := path.Join(p.dir, m[1]+m[2])
	info, err := fs.Stat(pl.tree, file)
	switch {
	case err != nil || path.IsAbs(m[1]):
		return false
	case !info.IsDir():
		pl.take(file)
		return true
	case pl.manager.manager != npm && strings.HasPrefix(spec, "file:"): // the others copy it
		pl.takeAll(file)
	}
	pl.add(readProject(pl.tree, file))
	return true
}

func (pl *plan) takeAll(dir string) {
	for _, file := range pl.tree.Paths() {
		isManifest := slices.Contains(pl.dirs, path.Dir(file)) && path.Base(file) == "package.json"
		if check.Within(file, dir) && !isManifest {
			pl.take(file)
		}
	}
}

// command gives the manager's command that installs the plan.
func (pl *plan) command() string {
	command := pl.manager.loose
	if pl.locked() && !pl.manager.lenient && len(pl.gaps) == 0 {
		command = pl.manager.frozen
	}
	switch {
	case !pl.flat:
		return command
	case pl.manager.manager == berry:
		return "YARN_NODE_LINKER=node-modules " + command
	}
	return command + " " + pl.manager.flat
}

// key changes whenever the plan would be installed differently.
func (pl *plan) key() string {
	parts := append([]string{installFormat, pl.owner.dir, pl.command() + pl.before}, pl.names...)
	for _, file := range slices.Sorted(maps.Keys(pl.files)) {
		parts = append(parts, file, workspace.Key(pl.files[file]))
	}
	return "npm-" + workspace.Key(parts...)
}

// committed reports whether there is nothing to install beyond what the tree holds.
func (pl *plan) committed() bool {
	return len(pl.owner.members) == 0 && pl.manager.manager != berry && !slices.ContainsFunc(pl.needs, func(name string) bool {
		return !exists(pl.tree, pl.owner.dir, "node_modules", name)
	})
}

var tokenVariable = lazy.Compile(`\$\{(\w*(?:TOKEN|AUTH)\w*)\}`)

// unsetTokens gives an empty value to the credentials that the project's settings refer to, or managers would refuse them.
func unsetTokens(tree *git.Tree, dir string) (env []string) {
	for _, name := range []string{".npmrc", ".yarnrc.yml"} {
		text, _ := fs.ReadFile(tree, path.Join(dir, name)) // each is optional
		for _, m := range tokenVariable.FindAllStringSubmatch(string(text), -1) {
			env = append(env, m[1]+"=")
		}
	}
	return env
}
