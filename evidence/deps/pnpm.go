package deps

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

// pnpmKey is "name@1.0.0(peer@1)", which starts with a slash before pnpm 9, and was "/name/1.0.0_peer@1" before pnpm 8.
var pnpmKey = lazy.Compile(`^/?((?:@[^/]+/)?[^/@]+)[@/](\d[^(_]*|[^(]+)`)

// A pnpmPackage is one of the repository's packages, or one that is installed.
type pnpmPackage struct {
	Version    string
	Resolution struct{ Integrity, Tarball, Repo, Commit, Directory string }

	Dependencies map[string]any
	Dev          map[string]any `yaml:"devDependencies"`
	Optional     map[string]any `yaml:"optionalDependencies"`
}

// gets gives the version of each of its dependencies.
func (p pnpmPackage) gets() map[string]string {
	versions := map[string]string{}
	for _, table := range []map[string]any{p.Dependencies, p.Dev, p.Optional} {
		for name, value := range table {
			if detail, ok := value.(map[string]any); ok {
				value = detail["version"]
			}
			version, _ := value.(string)
			versions[name] = version[:strings.IndexAny(version+"(", "(_")]
		}
	}
	return versions
}

func pnpmPins(file string, data []byte) ([]pin, error) {
	var pins []pin
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var lock struct {
			Root                           pnpmPackage `yaml:",inline"`
			Importers, Packages, Snapshots map[string]pnpmPackage
		}
		if err := documents.Decode(&strictyaml.Bounded{To: &lock}); errors.Is(err, io.EOF) {
			return pins, nil
		} else if err != nil {
			return nil, err
		}
		own := map[[2]string]bool{}
		for _, importer := range append(slices.Collect(maps.Values(lock.Importers)), lock.Root) {
			for name, version := range importer.gets() {
				own[[2]string{name, version}] = true
			}
		}
		needs := map[[2]string][]string{}
		for _, table := range []map[string]pnpmPackage{lock.Packages, lock.Snapshots} {
			for key, p := range table {
				id := pnpmID(key)
				for name, version := range p.gets() {
					needs[id] = append(needs[id], name, pnpmID(version)[0]) // an alias has the real name in its version
				}
			}
		}
		for _, key := range slices.Sorted(maps.Keys(lock.Packages)) {
			id, p := pnpmID(key), lock.Packages[key]
			r := p.Resolution
			pins = append(pins, npmPin(file, pin{name: id[0], version: cmp.Or(p.Version, id[1]), content: r.Integrity + r.Commit, local: r.Directory,
				needs: needs[id], direct: own[id]}, cmp.Or(r.Tarball, r.Repo)))
		}
	}
}

// pnpmID gives the name and the version in a key.
func pnpmID(key string) [2]string {
	if m := pnpmKey.FindStringSubmatch(key); m != nil {
		return [2]string{m[1], m[2]}
	}
	return [2]string{key, ""}
}
