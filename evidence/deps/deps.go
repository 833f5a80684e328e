// Package deps tells which dependencies a change adds, removes or moves, from manifests and lockfiles alone.
//
// It runs no package manager and asks no registry, so it believes a lockfile's versions.
// What it cannot read never lets a change pass as one that only moves versions.
package deps

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// A Change is one dependency that differs between two versions of a manifest.
type Change struct {
	evidence.Dependency
	File string
	Line int
	// Foreign is set when the change brings in code from a source that the base did not use.
	Foreign bool
}

type requirement struct {
	version string
	source  string // where the code comes from; empty if that needs no permission
	direct  bool
	line    int
	own     string // the installed version that the repository itself gets, if a lockfile says
	hearsay bool   // only a comment says that another package needs it
}

// A format is one kind of manifest or lockfile.
type format struct {
	ecosystem string
	files     *lazy.Regexp
	ignored   *lazy.Regexp // paths under which such a file is only data

	// A manifest has read and rest. rest gives all that it says apart from its dependencies' versions.
	read func(file string, data []byte) (map[string]requirement, error)
	rest func(file string, data []byte) (any, error)
	// A lockfile has pins.
	pins func(file string, data []byte) ([]pin, error)
}

var (
	// Go looks into any other directory.
	notGo = lazy.Compile(`(^|/)(testdata|vendor|node_modules)/`)
	aside = lazy.Compile(`(^|/)(testdata|vendor|node_modules|site-packages|_*fixtures?_*)/`)

	dockerfile = named(`([^/]+\.)?(?i:docker|container)file([.-][^/]+)?`)
	hooksFile  = named(`\.pre-commit-config\.ya?ml`)

	formats = []format{
		{"go", named(`go\.(mod|work)`), notGo, readGoMod, restOfGoMod, nil},
		{"npm", named(`package\.json`), aside, readPackageJSON, restOfPackageJSON, nil},
		{"npm", named(`(package-lock|npm-shrinkwrap)\.json`), aside, nil, nil, npmPins},
		{"npm", named(`yarn\.lock`), aside, nil, nil, yarnPins},
		{"npm", named(`pnpm-lock\.yaml`), aside, nil, nil, pnpmPins},
		{"npm", named(`pnpm-workspace\.yaml`), aside, readCatalogs, restOfWorkspace, nil},
		{"npm", named(`bun\.lock`), aside, nil, nil, bunPins},
		{"python", named(`([^/]*[_-])?requirements([^/]*|/[^/]+)\.(txt|in)`), aside, readRequirements, restOfRequirements, nil},
		{"python", named(`pyproject\.toml`), aside, readPyproject, restOfTOML, nil},
		{"python", named(`Pipfile`), aside, readPipfile, restOfTOML, nil},
		{"python", named(`(poetry|uv|pdm)\.lock`), aside, nil, nil, tomlPins},
		{"python", named(`Pipfile\.lock`), aside, nil, nil, pipfilePins},
		{"python", named(`(setup\.(py|cfg)|tox\.ini|constraints[^/]*\.txt)`), aside, readPythonSetup, inPythonSetup.rest, nil},
		{"cargo", named(`Cargo\.toml`), aside, readCargo, restOfTOML, nil},
		{"cargo", named(`Cargo\.lock`), aside, nil, nil, tomlPins},
		{"actions", named(`(\.github/workflows/[^/]+|action)\.ya?ml`), aside, readWorkflow, restOfWorkflow, nil},
		{"docker", dockerfile, aside, baseImages.read, baseImages.rest, nil},
		{"docker", named(`(docker-)?compose([.-][^/]+)?\.ya?ml`), aside, serviceImages.read, serviceImages.rest, nil},
		{"maven", named(`pom\.xml`), aside, inMaven.read, inMaven.rest, nil},
		{"maven", named(`build\.gradle(\.kts)?`), aside, inGradle.read, inGradle.rest, nil},
		{"maven", named(`[^/]+\.versions\.toml`), aside, inVersionCatalog.read, inVersionCatalog.rest, nil},
		{evidence.Tools, hooksFile, aside, inHooks.read, inHooks.rest, nil},
		{evidence.Tools, named(`\.tool-versions`), aside, inToolList.read, inToolList.rest, nil},
		{evidence.Tools, named(`\.?mise\.toml`), aside, inMise.read, inMise.rest, nil},
		{evidence.Tools, named(`(\.nvmrc|\.(node|python|go)-version|rust-toolchain(\.toml)?)`), aside, inVersionFile.read, inVersionFile.rest, nil},
	}
)

func named(pattern string) *lazy.Regexp { return lazy.Compile(`(^|/)` + pattern + `$`) }

// formatOf gives the zero format for a file that is neither manifest nor lockfile.
func formatOf(file string) format {
	for _, f := range formats {
		if f.files.MatchString(file) && !f.ignored.MatchString(file) {
			return f
		}
	}
	return format{}
}

// requirements reads a manifest or a lockfile. Any other file, and a missing one, requires nothing.
func requirements(tree fs.FS, file string) (format, map[string]requirement, error) {
	f := formatOf(file)
	if f.ecosystem == "" {
		return f, nil, nil
	}
	text, err := readThroughLinks(tree, file)
	if errors.Is(err, fs.ErrNotExist) {
		return f, nil, nil
	} else if err != nil {
		return f, nil, err
	}
	if f.pins != nil {
		pins, err := f.pins(file, text)
		return f, byName(pins), err
	}
	found, err := f.read(file, text)
	return f, found, err
}

// Diff compares the manifests and lockfiles among changes. It passes over one that
// is malformed on the head: the package manager will say what is wrong with it.
//
// From and To are locked versions, or ranges where no locked version moved. Of a
// package that is installed in several versions they list those that differ.
func Diff(base, head fs.FS, changes []evidence.FileChange) []Change {
	known := sync.OnceValue(func() survey { return surveyOf(base) })
	var out []Change
	for _, c := range changes {
		was, before, _ := requirements(base, c.BasePath())
		f, after, err := requirements(head, c.Path)
		if err != nil {
			continue
		}
		file := c.Path
		if f.ecosystem == "" {
			f, file = was, c.BasePath()
		}
		all := map[string]requirement{}
		maps.Copy(all, before)
		maps.Copy(all, after)
		isForeign := func(source, was string) bool {
			return source != "" && source != was && !known().trusts(f.ecosystem, source)
		}
		names := slices.Sorted(maps.Keys(all))
		// A package gets a new dependency of its own only by moving, or by being new.
		explained := sync.OnceValue(func() bool {
			return slices.ContainsFunc(names, func(name string) bool {
				from, to := before[name], after[name]
				return from.version != "" && to.version != "" && from.version != to.version || isForeign(to.source, from.source)
			})
		})
		for _, name := range names {
			from, to := before[name], after[name]
			foreign := isForeign(to.source, from.source) || to.hearsay && from.version == "" && !explained() && isForeign(name, "")
			if from.version == to.version && (from.own == to.own || from.own == "" || to.own == "") && !foreign {
				continue
			}
			// Not every lockfile says what the repository asks for itself.
			direct := all[name].direct || f.pins != nil && known().asks(f.ecosystem, name, file)
			for _, d := range moves(from, to, direct) {
				d.Ecosystem, d.Name = f.ecosystem, name
				if tool, ok := strings.CutPrefix(name, toolMark); ok && f.ecosystem == "actions" {
					d.Ecosystem, d.Name = evidence.Tools, tool
				}
				out = append(out, Change{Dependency: d, File: file, Line: to.line, Foreign: foreign})
			}
		}
	}
	return append(joinLocked(out), hermitMoves(base, head, changes)...)
}

// A survey is what the manifests and lockfiles of a tree say.
type survey struct {
	sources map[[2]string]bool     // by ecosystem and source
	askers  map[[2]string][]string // the manifests that name a package, by ecosystem and name
}

// trusts reports whether the tree takes code from source. A tree that names no registry takes it from any.
func (s survey) trusts(ecosystem, source string) bool {
	return s.sources[[2]string{ecosystem, source}] || isRegistry(source) && !s.sources[[2]string{ecosystem, anyRegistry}]
}

// asks reports whether a manifest that belongs to lockfile names a package.
func (s survey) asks(ecosystem, name, lockfile string) bool {
	return slices.ContainsFunc(s.askers[[2]string{ecosystem, name}], func(manifest string) bool { return governs(lockfile, manifest) })
}

func surveyOf(tree fs.FS) survey {
	s := survey{map[[2]string]bool{}, map[[2]string][]string{}}
	// What cannot be read makes no source known.
	_ = fs.WalkDir(tree, ".", func(file string, _ fs.DirEntry, _ error) error {
		f, required, _ := requirements(tree, file)
		for name, r := range required {
			s.sources[[2]string{f.ecosystem, r.source}] = true
			if isRegistry(r.source) {
				s.sources[[2]string{f.ecosystem, anyRegistry}] = true
			}
			if key := [2]string{f.ecosystem, name}; r.direct && f.pins == nil {
				s.askers[key] = append(s.askers[key], file)
			}
		}
		if f.ecosystem == "npm" && path.Base(file) == "package.json" {
			s.sources[[2]string{"npm", packageName(tree, file)}] = true // one workspace may use another
		}
		return nil
	})
	return s
}

// maxLinks is how many symbolic links are followed to a manifest, as on Linux.
const maxLinks = 40

func readThroughLinks(tree fs.FS, file string) ([]byte, error) {
	for range maxLinks {
		target, err := fs.ReadLink(tree, file)
		if err != nil {
			break
		}
		file = path.Join(path.Dir(file), target)
	}
	return fs.ReadFile(tree, file)
}
