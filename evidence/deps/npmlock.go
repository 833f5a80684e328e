package deps

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
)

const modules = "node_modules/"

// A locked is one package of a package-lock.json.
type locked struct {
	Name, Version, Resolved, Integrity string
	Link                               bool

	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]json.RawMessage
	Requires                                                              map[string]json.RawMessage
}

func (p locked) needs() []string {
	var names []string
	for _, table := range []map[string]json.RawMessage{p.Dependencies, p.DevDependencies, p.OptionalDependencies, p.PeerDependencies, p.Requires} {
		names = slices.AppendSeq(names, maps.Keys(table))
	}
	return names
}

func npmPins(file string, data []byte) ([]pin, error) {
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
	own := map[string]bool{} // the places that the repository's packages load from
	for dir, p := range lock.Packages {
		if strings.Contains(dir, modules) {
			continue
		}
		for _, name := range p.needs() {
			place := path.Join(dir, modules, name)
			if _, nested := lock.Packages[place]; !nested {
				place = modules + name
			}
			own[place] = true
		}
	}
	var pins []pin
	for _, place := range slices.Sorted(maps.Keys(lock.Packages)) {
		p, i := lock.Packages[place], strings.LastIndex(place, modules)
		if i < 0 {
			continue
		}
		name := place[i+len(modules):]
		if p.Link { // has no version, and so is never seen to move
			pins = append(pins, pin{name: name, local: p.Resolved})
			continue
		}
		pins = append(pins, npmPin(file, pin{name: name, alias: p.Name, version: p.Version, content: p.Integrity, needs: p.needs(), direct: own[place]}, p.Resolved))
	}
	return pins, nil
}

// maxNesting bounds the path of a package in a lockfile of the first version.
const maxNesting = 2 << 10

// flatten turns the nested packages of such a lockfile into places.
func flatten(into map[string]locked, parent string, nested map[string]json.RawMessage) {
	for name, raw := range nested {
		var p locked
		if place := parent + modules + name; len(place) < maxNesting && json.Unmarshal(raw, &p) == nil {
			if m := npmAlias.FindStringSubmatch(p.Version); m != nil {
				p.Name = m[1]
			}
			into[place] = p
			flatten(into, place+"/", p.Dependencies)
		}
	}
}

// npmPin gives p its source, which is a registry if resolved is the usual address of that name and version there.
func npmPin(file string, p pin, resolved string) pin {
	if p.alias == p.name {
		p.alias = ""
	}
	if resolved == "" {
		return p
	}
	if address, err := url.Parse(resolved); err == nil && strings.HasPrefix(address.Scheme, "http") {
		name, version, at := cmp.Or(p.alias, p.name), p.version[strings.LastIndex(p.version, "@")+1:], path.Clean(address.Path)
		before, tarball, _ := strings.Cut(at, "/"+name+"/-/")
		if strings.HasSuffix(tarball, path.Base(name)+"-"+version+".tgz") && !strings.HasPrefix(path.Base(before), "@") ||
			strings.Contains(at, "/download/"+name+"/"+version+"/") {
			p.source = anyRegistry + address.Host
			return p
		}
	}
	p.source, p.content = npmSource(file, p.name, resolved), p.content+resolved
	if p.source == "" {
		p.local = resolved
	}
	return p
}
