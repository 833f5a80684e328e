package deps

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/evidence/lazy"
)

// dependencyKey names the tables and lists of dependencies in a Cargo.toml, a pyproject.toml or a Pipfile.
var dependencyKey = lazy.Compile(`^(((dev|build|optional)[-_])?dependencies|dependency-groups|(dev-)?packages|requires)$`)

func field(table any, key string) string {
	fields, _ := table.(map[string]any)
	text, _ := fields[key].(string)
	return text
}

// tomlDependency reads a dependency that is a version, or a table.
func tomlDependency(value any) (version, location string) {
	version, _ = value.(string)
	return cmp.Or(version, field(value, "version"), field(value, "tag"), field(value, "rev")),
		cmp.Or(field(value, "git"), field(value, "file"), field(value, "path"))
}

// keyLine is the first line that starts with a key, or ends a table's name with it, or else 0.
func keyLine(data []byte, key string) int {
	for _, form := range []string{"\n" + key + " ", "\n" + key + "=", "\n" + key + ".", "." + key + "]"} {
		if i := bytes.Index(data, []byte(form)); i >= 0 {
			return 1 + bytes.Count(data[:i+1], []byte("\n"))
		}
	}
	return 0
}

func readCargo(file string, data []byte) (map[string]requirement, error) {
	var manifest map[string]any
	if err := toml.Unmarshal(data, &manifest); err != nil {
		return nil, err
	}
	targets, _ := manifest["target"].(map[string]any)
	var tables []any
	for _, owner := range append([]any{manifest, manifest["workspace"]}, sortedValues(targets)...) {
		fields, _ := owner.(map[string]any)
		tables = append(tables, fields["dependencies"], fields["dev-dependencies"], fields["build-dependencies"])
	}
	found := map[string]requirement{}
	for _, table := range tables {
		entries, _ := table.(map[string]any)
		for key, value := range entries {
			name := cmp.Or(field(value, "package"), key)
			version, location := tomlDependency(value)
			r := found[name]
			if version+location == "" || field(value, "path") != "" && within(file, location) {
				continue // the workspace says which version, or it is the repository's own
			}
			if r.source == "" || location != "" {
				r.source = cmp.Or(location, name)
			}
			r.version, r.direct, r.line = with(r.version, cmp.Or(version, location)), true, keyLine(data, key)
			found[name] = r
		}
	}
	return found, nil
}

func sortedValues(table map[string]any) []any {
	var values []any
	for _, key := range slices.Sorted(maps.Keys(table)) {
		values = append(values, table[key])
	}
	return values
}

func restOfTOML(_ string, data []byte) (any, error) {
	var manifest map[string]any
	err := toml.Unmarshal(data, &manifest)
	blankVersions(manifest)
	return manifest, err
}

// blankVersions takes the versions out of every table or list of dependencies under table.
func blankVersions(table map[string]any) {
	for key, value := range table {
		entries, _ := value.(map[string]any)
		if !dependencyKey.MatchString(key) {
			blankVersions(entries)
			continue
		}
		blankList(value)
		for name, entry := range entries {
			blankList(entry)
			if _, plain := entry.(string); plain && name != "python" {
				entries[name] = ""
			} else if detail, ok := entry.(map[string]any); ok {
				maps.DeleteFunc(detail, func(key string, _ any) bool { return key == "version" || key == "tag" || key == "rev" })
			}
		}
	}
}

func blankList(value any) {
	list, _ := value.([]any)
	for i, entry := range list {
		text, _ := entry.(string)
		if m := pyRequirement.FindStringSubmatch(text); m != nil {
			list[i] = strings.ReplaceAll(strings.Replace(text, m[3], "", 1), " ", "")
		}
	}
}

// tomlPins reads the lockfiles of Cargo, Poetry, PDM and uv.
func tomlPins(file string, data []byte) ([]pin, error) {
	var lock struct {
		Package []struct {
			Name, Version, Checksum string
			Source                  any
			Sdist                   struct{ Hash string }
			Files, Wheels           []struct{ Hash string }
		}
	}
	if err := toml.Unmarshal(data, &lock); err != nil {
		return nil, err
	}
	cargo := path.Base(file) == "Cargo.lock"
	var pins []pin
	for _, p := range lock.Package {
		source, _ := p.Source.(string)
		source = cmp.Or(source, field(p.Source, "git"), field(p.Source, "url"), field(p.Source, "registry"))
		if source == "" && (cargo || p.Source != nil) || field(p.Source, "type") == "directory" {
			continue // the repository's own
		}
		content := p.Checksum + p.Sdist.Hash + field(p.Source, "resolved_reference")
		for _, f := range slices.Concat(p.Files, p.Wheels) {
			content += f.Hash
		}
		if field(p.Source, "registry") != "" || field(p.Source, "type") == "legacy" || strings.HasPrefix(source, "registry+") || strings.HasPrefix(source, "sparse+") {
			source = anyRegistry + source
		} else if i := strings.IndexAny(source, "?#"); i >= 0 {
			source, content = source[:i], content+source[i:]
		}
		name := p.Name
		if !cargo {
			name = pyName(name)
		}
		pins = append(pins, pin{name: name, version: p.Version, source: source, content: content})
	}
	return pins, nil
}
