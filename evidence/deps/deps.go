// Package deps tells which dependencies a change adds, removes or moves, from manifests alone.
package deps

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"sync"

	"autonom/evidence"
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
}

// A format is one kind of manifest.
type format struct {
	ecosystem string
	files     *regexp.Regexp
	ignored   *regexp.Regexp // paths under which such a file is only data
	read      func(file string, data []byte) (map[string]requirement, error)
}

var (
	// Go looks into any other directory.
	notGo = regexp.MustCompile(`(^|/)(testdata|vendor|node_modules)/`)
	aside = regexp.MustCompile(`(^|/)(testdata|vendor|node_modules|site-packages|_*fixtures?_*)/`)

	npmLock = format{"npm", regexp.MustCompile(`(^|/)(package-lock|npm-shrinkwrap)\.json$`), aside, readNpmLock}
	formats = []format{
		{"go", regexp.MustCompile(`(^|/)go\.(mod|work)$`), notGo, readGoMod},
		{"npm", regexp.MustCompile(`(^|/)package\.json$`), aside, readPackageJSON},
		npmLock,
		{"pypi", regexp.MustCompile(`(^|[/_-])requirements([^/]*|/[^/]+)\.(txt|in)$`), aside, readRequirements},
		{"pypi", regexp.MustCompile(`(^|/)pyproject\.toml$`), aside, readPyproject},
	}
)

// requirements reads a manifest. Any other file, and a missing one, requires nothing.
func requirements(tree fs.FS, file string) (format, map[string]requirement, error) {
	i := slices.IndexFunc(formats, func(f format) bool { return f.files.MatchString(file) && !f.ignored.MatchString(file) })
	if i < 0 {
		return format{}, nil, nil
	}
	text, err := readThroughLinks(tree, file)
	if errors.Is(err, fs.ErrNotExist) {
		return formats[i], nil, nil
	} else if err != nil {
		return formats[i], nil, err
	}
	found, err := formats[i].read(file, text)
	return formats[i], found, err
}

// Diff compares the manifests among changes. It passes over one that is
// malformed on the head: the package manager will say what is wrong with it.
func Diff(base, head fs.FS, changes []evidence.FileChange) []Change {
	known := sync.OnceValue(func() map[string]bool { return sources(base) })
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
		for _, name := range slices.Sorted(maps.Keys(all)) {
			from, to := before[name], after[name]
			foreign := to.source != "" && to.source != from.source && !trusted(known(), f.ecosystem, to.source)
			if from.version != to.version || foreign {
				out = append(out, Change{
					Dependency: evidence.Dependency{Ecosystem: f.ecosystem, Name: name, From: from.version, To: to.version, Direct: all[name].direct},
					File:       file, Line: to.line, Foreign: foreign,
				})
			}
		}
	}
	return joinLocked(out)
}

// trusted reports whether the base takes code from source. A base that names no registry takes it from any.
func trusted(known map[string]bool, ecosystem, source string) bool {
	return known[ecosystem+" "+source] || isRegistry(source) && !known[anyRegistry]
}

// sources is where the manifests of a tree take code from, each after its ecosystem's name.
func sources(tree fs.FS) map[string]bool {
	found := map[string]bool{}
	// What cannot be read makes no source known.
	_ = fs.WalkDir(tree, ".", func(file string, _ fs.DirEntry, _ error) error {
		f, required, _ := requirements(tree, file)
		for _, r := range required {
			found[f.ecosystem+" "+r.source] = true
			found[anyRegistry] = found[anyRegistry] || isRegistry(r.source)
		}
		if f.ecosystem == "npm" && path.Base(file) == "package.json" {
			found["npm "+packageName(tree, file)] = true // one workspace may use another
		}
		return nil
	})
	return found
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
