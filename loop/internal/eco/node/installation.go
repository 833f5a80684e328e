package node

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

const (
	modules = "node_modules/"
	// maxManifest bounds an installed package.json, and maxPlace the path of an installed package.
	maxManifest, maxPlace = 4 << 20, 1 << 10
)

// An installation is the packages of one project on one side of a bump.
type installation struct {
	files    fs.FS
	packages map[string][]*installed // by name, the least nested first
}

// installed is one copy of a package.
type installed struct {
	dir   string
	files fs.FS

	Name, Version                                        string
	Scripts                                              map[string]string
	Engines                                              struct{ Node string }
	Bin, Repository                                      json.RawMessage
	Dependencies, OptionalDependencies, PeerDependencies map[string]string
	PeerDependenciesMeta                                 map[string]struct{ Optional bool }
}

// list reads the packages that are installed for dirs. Links lead to the repository's own, and are passed over.
func list(files fs.FS, dirs []string) *installation {
	in := &installation{files: files, packages: map[string][]*installed{}}
	for queue := slices.Clone(dirs); len(queue) > 0; queue = queue[1:] {
		top := path.Join(queue[0], modules)
		for scopes := []string{""}; len(scopes) > 0 && len(top) < maxPlace; scopes = scopes[1:] {
			entries, _ := fs.ReadDir(files, path.Join(top, scopes[0])) // most packages hold no others
			for _, entry := range entries {
				name := path.Join(scopes[0], entry.Name())
				if !entry.IsDir() {
					continue
				}
				if name[0] == '@' && scopes[0] == "" {
					scopes = append(scopes, name)
				} else if p := readInstalled(files, path.Join(top, name)); p != nil {
					in.packages[name], queue = append(in.packages[name], p), append(queue, p.dir)
				}
			}
		}
	}
	return in
}

func readInstalled(files fs.FS, dir string) *installed {
	f, err := files.Open(path.Join(dir, "package.json"))
	if err != nil {
		return nil
	}
	defer f.Close()
	p := &installed{dir: dir}
	p.files, _ = fs.Sub(files, dir) // it has just been opened
	data, _ := io.ReadAll(io.LimitReader(f, maxManifest))
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), p) // a field of another type is as good as missing
	return p
}

// at gives the copy of a package in a directory, or nil.
func (in *installation) at(name, dir string) *installed {
	if i := slices.IndexFunc(in.packages[name], func(p *installed) bool { return p.dir == dir }); i >= 0 {
		return in.packages[name][i]
	}
	return nil
}

// seenFrom gives the copy that code in dir gets, or nil.
func (in *installation) seenFrom(name, dir string) *installed {
	for ; ; dir = path.Dir(dir) {
		if p := in.at(name, path.Join(dir, modules, name)); p != nil || dir == "." {
			return p
		}
	}
}

// only gives the first copy of a package whose version other lacks, or nil.
func (in *installation) only(name string, other *installation) *installed {
	for _, p := range in.packages[name] {
		if !other.has(name, p.Version) {
			return p
		}
	}
	return nil
}

func (in *installation) has(name, version string) bool {
	return slices.ContainsFunc(in.packages[name], func(p *installed) bool { return p.Version == version })
}

// moved gives the two copies that best show how a package differs, as seen from dirs. Either may be nil.
func moved(name string, dirs []string, old, now *installation) (from, to *installed, differs bool) {
	for _, dir := range dirs {
		from, to = old.seenFrom(name, dir), now.seenFrom(name, dir)
		if from != nil && to != nil && from.Version != to.Version {
			return from, to, true
		}
	}
	from, to = old.only(name, now), now.only(name, old)
	differs = from != nil || to != nil
	if copies := old.packages[name]; from == nil && len(copies) > 0 {
		from = copies[0]
	}
	if copies := now.packages[name]; to == nil && len(copies) > 0 {
		to = copies[0]
	}
	return from, to, differs
}

// closure adds to names a package and those that it depends on, with the peers that it requires if peers is set.
func (in *installation) closure(names set, name string, peers bool) {
	if names[name] {
		return
	}
	names[name] = true
	for _, p := range in.packages[name] {
		for _, table := range []map[string]string{p.Dependencies, p.OptionalDependencies} {
			for dependency := range table {
				in.closure(names, dependency, peers)
			}
		}
		for peer := range p.PeerDependencies {
			if peers && !p.PeerDependenciesMeta[peer].Optional {
				in.closure(names, peer, peers)
			}
		}
	}
}

// programs lists the commands that a package installs.
func (p *installed) programs() []string {
	var byName map[string]string
	if len(p.Bin) > 0 && json.Unmarshal(p.Bin, &byName) != nil {
		return []string{path.Base(p.Name)}
	}
	return slices.Collect(maps.Keys(byName))
}

// installScript is what npm runs when it installs the package, or "".
func (p *installed) installScript() string {
	var steps []string
	for _, name := range []string{"preinstall", "install", "postinstall"} {
		if script := p.Scripts[name]; script != "" {
			steps = append(steps, name+": "+script)
		}
	}
	if _, err := fs.Stat(p.files, "binding.gyp"); err == nil && p.Scripts["install"]+p.Scripts["preinstall"] == "" {
		steps = append(steps, "install: node-gyp rebuild")
	}
	return strings.Join(steps, "; ")
}

var scriptFile = lazy.Compile(`[\w@./-]+`)

// installCode is the text of the package's files that its install script names.
func (p *installed) installCode() (code string) {
	for _, word := range scriptFile.FindAllString(p.installScript()+" binding.gyp", -1) {
		for _, file := range []string{path.Clean(word), path.Clean(word) + ".js"} {
			if f, err := p.files.Open(file); err == nil {
				data, _ := io.ReadAll(io.LimitReader(f, maxManifest)) // a directory holds none
				code, _ = code+strings.ReplaceAll(string(data), p.Version, ""), f.Close()
			}
		}
	}
	return code
}

var hosted = lazy.Compile(`^(?:[a-z+]+://)?(?:[^@/]+@)?(?:([\w-]+(?:\.[\w-]+)+)[:/]|(github|gitlab):)?([\w.-]+/[\w.-]+?)(?:\.git)?(?:[/#].*)?$`)

// source is the address of the package's repository, or "".
func (p *installed) source() string {
	var repository struct{ URL string }
	if json.Unmarshal(p.Repository, &repository.URL) != nil {
		_ = json.Unmarshal(p.Repository, &repository)
	}
	m := hosted.FindStringSubmatch(repository.URL)
	if m == nil {
		return ""
	}
	return "https://" + cmp.Or(m[1], cmp.Or(m[2], "github")+".com") + "/" + m[3]
}
