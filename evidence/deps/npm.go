package deps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
)

// anyRegistry starts the source of a package that a lockfile takes from a registry. The host follows.
const anyRegistry = "registry "

func isRegistry(source string) bool { return strings.HasPrefix(source, anyRegistry) }

var (
	npmAlias  = regexp.MustCompile(`^npm:(@?[^@]+)`)
	npmLocal  = regexp.MustCompile(`^(?:(?:file|link|portal):(.*)|(\.\.?(?:/.*)?))$`)
	npmPacked = regexp.MustCompile(`\.(tgz|tar|tar\.gz)$`)
	npmRemote = regexp.MustCompile(`[:/]`)
)

func decode(data []byte, into any) error {
	return json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
}

func packageName(tree fs.FS, file string) string {
	var manifest struct{ Name string }
	data, _ := readThroughLinks(tree, file)
	_ = decode(data, &manifest) // then it has no name
	return manifest.Name
}

// npmSource says where a dependency's code comes from: a package's name, an address, or nothing for the repository.
func npmSource(file, name, spec string) string {
	if m := npmAlias.FindStringSubmatch(spec); m != nil {
		return m[1]
	}
	if m := npmLocal.FindStringSubmatch(spec); m != nil && within(file, m[1]+m[2]) && !npmPacked.MatchString(spec) || strings.HasPrefix(spec, "workspace:") {
		return ""
	}
	if npmRemote.MatchString(spec) && !strings.HasPrefix(spec, "catalog:") {
		address, _, _ := strings.Cut(spec, "#")
		return address
	}
	return name
}

// within reports whether a path in a manifest stays inside the repository.
func within(manifest, target string) bool {
	return !path.IsAbs(target) && fs.ValidPath(path.Join(path.Dir(manifest), target))
}

func readPackageJSON(file string, data []byte) (map[string]requirement, error) {
	var manifest map[string]any
	if err := decode(data, &manifest); err != nil {
		return nil, err
	}
	found := map[string]requirement{}
	lineOf := func(field, name string) int {
		start := max(bytes.Index(data, []byte(`"`+field+`"`)), 0)
		return 1 + bytes.Count(data[:start+max(bytes.Index(data[start:], []byte(`"`+name+`"`)), 0)], []byte("\n"))
	}
	// Of several entries for one name, npm obeys the last of these. An odd source is never lost.
	for _, field := range []string{"peerDependencies", "dependencies", "optionalDependencies", "devDependencies"} {
		table, _ := manifest[field].(map[string]any)
		for name, value := range table {
			spec, _ := value.(string)
			r := requirement{cmp.Or(spec, "*"), npmSource(file, name, spec), true, lineOf(field, name)}
			if old := found[name].source; old == "" || old == name {
				found[name] = r
			}
		}
	}
	var override func(field, name string, value any)
	override = func(field, name string, value any) {
		table, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(table)) {
			if key == "." {
				override(field, name, table[key])
			} else {
				override(field, key, table[key])
			}
		}
		if spec, ok := value.(string); ok && name != "" && !strings.HasPrefix(spec, "$") {
			r := requirement{spec, npmSource(file, name, spec), found[name].direct, lineOf(field, name)}
			if r.source == name {
				r.source = found[name].source // a pin brings in nothing
			}
			found[name] = r
		}
	}
	for _, field := range []string{"overrides", "resolutions"} {
		override(field, "", manifest[field])
	}
	return found, nil
}

// A locked is one package of a lockfile.
type locked struct {
	Name, Version, Resolved string
	Link                    bool

	Dependencies, DevDependencies, OptionalDependencies map[string]json.RawMessage
}

// readNpmLock gives each package all the versions that are installed of it.
func readNpmLock(file string, data []byte) (map[string]requirement, error) {
	var lock struct {
		Packages     map[string]locked
		Dependencies map[string]json.RawMessage
	}
	if err := decode(data, &lock); err != nil {
		return nil, err
	}
	if lock.Packages == nil {
		lock.Packages = map[string]locked{}
		flatten(lock.Packages, "", lock.Dependencies)
	}
	found := map[string]requirement{}
	versions := map[string][]string{}
	places := slices.Sorted(maps.Keys(lock.Packages))
	for _, place := range places {
		const folder = "node_modules/"
		p, i := lock.Packages[place], strings.LastIndex(place, folder)
		if i < 0 || p.Link {
			continue
		}
		name := place[i+len(folder):]
		versions[name] = append(versions[name], p.Version)
		r := found[name]
		if source := lockedSource(file, name, p); r.source == "" || isRegistry(r.source) && source != "" {
			r.source = source
		}
		found[name] = r
	}
	for name, r := range found {
		slices.Sort(versions[name])
		r.version = strings.Join(slices.Compact(versions[name]), ", ")
		found[name] = r
	}
	for place, p := range lock.Packages {
		for _, table := range []map[string]json.RawMessage{p.Dependencies, p.DevDependencies, p.OptionalDependencies} {
			for name := range table {
				if r, ok := found[name]; ok && !strings.Contains(place, "node_modules/") {
					r.direct = true
					found[name] = r
				}
			}
		}
	}
	return found, nil
}

// maxNesting bounds the path of a package in a lockfile of the first version.
const maxNesting = 2 << 10

// flatten turns the nested packages of such a lockfile into places.
func flatten(into map[string]locked, parent string, nested map[string]json.RawMessage) {
	for name, raw := range nested {
		var p locked
		if place := parent + "node_modules/" + name; len(place) < maxNesting && json.Unmarshal(raw, &p) == nil {
			if m := npmAlias.FindStringSubmatch(p.Version); m != nil {
				p.Name = m[1]
			}
			into[place] = p
			flatten(into, place+"/", p.Dependencies)
		}
	}
}

// lockedSource is a registry if the package's address is the usual one for its name there.
func lockedSource(file, name string, p locked) string {
	if p.Resolved == "" {
		return ""
	}
	address, err := url.Parse(p.Resolved)
	if err == nil && strings.HasPrefix(address.Scheme, "http") {
		name = cmp.Or(p.Name, name)
		if strings.Contains(address.Path, "/"+name+"/-/") || strings.Contains(address.Path, "/download/"+name+"/") {
			return anyRegistry + address.Host
		}
	}
	return npmSource(file, name, p.Resolved)
}

// joinLocked makes one change of a package.json's and its lockfile's, with the lockfile's exact versions.
func joinLocked(changes []Change) []Change {
	isLock := func(c Change) bool { return c.Ecosystem == "npm" && npmLock.files.MatchString(c.File) }
	locks := map[string][]int{} // by name
	for i, c := range changes {
		if isLock(c) {
			locks[c.Name] = append(locks[c.Name], i)
		}
	}
	joined := map[int]bool{}
	for i := range changes {
		c := &changes[i]
		for _, j := range locks[c.Name] {
			lock := changes[j]
			if dir := path.Dir(lock.File); c.Ecosystem != "npm" || isLock(*c) || dir != "." && !strings.HasPrefix(c.File, dir+"/") {
				continue
			}
			if c.From != "" {
				c.From = cmp.Or(lock.From, c.From)
			}
			if c.To != "" {
				c.To = cmp.Or(lock.To, c.To)
			}
			c.Foreign, joined[j] = c.Foreign || lock.Foreign, true
		}
	}
	var out []Change
	for i, c := range changes {
		if !joined[i] {
			out = append(out, c)
		}
	}
	return out
}
