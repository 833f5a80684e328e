package deps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	npmAlias  = lazy.Compile(`^npm:(@?[^@]+)`)
	npmLocal  = lazy.Compile(`^(?:(?:file|link|portal):(.*)|(\.\.?(?:/.*)?))$`)
	npmPacked = lazy.Compile(`\.(tgz|tar|tar\.gz)$`)
	npmRemote = lazy.Compile(`[:/]`)

	npmFields = []string{"peerDependencies", "dependencies", "optionalDependencies", "devDependencies"}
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
	for _, field := range npmFields {
		table, _ := manifest[field].(map[string]any)
		for name, value := range table {
			spec, _ := value.(string)
			r := requirement{version: cmp.Or(spec, "*"), source: npmSource(file, name, spec), direct: true, line: lineOf(field, name)}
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
			r := requirement{version: spec, source: npmSource(file, name, spec), direct: found[name].direct, line: lineOf(field, name)}
			if r.source == name {
				r.source = found[name].source // a pin brings in nothing
			}
			found[name] = r
		}
	}
	for _, field := range []string{"overrides", "resolutions"} {
		override(field, "", manifest[field])
	}
	if m := managerOf(manifest); m != nil && found[m[1]].version == "" {
		found[m[1]] = requirement{version: m[2], direct: true, line: lineOf("packageManager", "packageManager")}
	}
	return found, nil
}

func restOfPackageJSON(_ string, data []byte) (any, error) {
	var manifest map[string]any
	if err := decode(data, &manifest); err != nil {
		return nil, err
	}
	for _, field := range append([]string{"overrides", "resolutions"}, npmFields...) {
		blankSpecs(manifest[field])
	}
	if pnpm, ok := manifest["pnpm"].(map[string]any); ok {
		blankSpecs(pnpm["overrides"])
	}
	workspaces, _ := manifest["workspaces"].(map[string]any)
	for _, table := range slices.Concat(catalogs(manifest), catalogs(workspaces)) {
		blankSpecs(table)
	}
	if m := managerOf(manifest); m != nil {
		manifest["packageManager"] = m[1]
	}
	return manifest, nil
}

// blankSpecs leaves of each entry in a table only where its code comes from.
func blankSpecs(value any) {
	table, _ := value.(map[string]any)
	for name, value := range table {
		blankSpecs(value)
		spec, ok := value.(string)
		switch {
		case !ok || npmLocal.MatchString(spec) || strings.HasPrefix(spec, "patch:"):
		case npmAlias.MatchString(spec):
			table[name] = npmAlias.FindString(spec)
		case npmRemote.MatchString(spec):
			table[name], _, _ = strings.Cut(spec, "#")
		default:
			table[name] = ""
		}
	}
}

var pinnedManager = lazy.Compile(`^(npm|pnpm|yarn|bun)@(\d[\w.-]*)(\+[\w.]+)?$`)

// managerOf matches the name and the version in the packageManager field.
func managerOf(manifest map[string]any) []string {
	field, _ := manifest["packageManager"].(string)
	return pinnedManager.FindStringSubmatch(field)
}
