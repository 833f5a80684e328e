package deps

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"gopkg.in/yaml.v3"

	"autonom/evidence/spec/strictyaml"
)

func decodeWorkspace(data []byte) (map[string]any, error) {
	var settings map[string]any
	err := yaml.Unmarshal(data, &strictyaml.Bounded{To: &settings})
	return settings, err
}

// catalogs lists the tables of versions that the packages of a workspace share.
func catalogs(settings map[string]any) (tables []map[string]any) {
	values := []any{settings["catalog"]}
	named, _ := settings["catalogs"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		values = append(values, named[name])
	}
	for _, value := range values {
		if table, ok := value.(map[string]any); ok {
			tables = append(tables, table)
		}
	}
	return tables
}

// readCatalogs reads a pnpm-workspace.yaml.
func readCatalogs(file string, data []byte) (map[string]requirement, error) {
	settings, err := decodeWorkspace(data)
	found := map[string]requirement{}
	for _, table := range catalogs(settings) {
		for name, value := range table {
			spec := fmt.Sprint(value)
			line := 1 + bytes.Count(data[:max(bytes.Index(data, []byte(name)), 0)], []byte("\n"))
			r := requirement{version: with(found[name].version, spec), source: npmSource(file, name, spec), direct: true, line: line}
			if old := found[name].source; old == "" || old == name { // an odd source is never lost
				found[name] = r
			}
		}
	}
	return found, err
}

func restOfWorkspace(_ string, data []byte) (any, error) {
	settings, err := decodeWorkspace(data)
	for _, table := range catalogs(settings) {
		blankSpecs(table)
	}
	blankSpecs(settings["overrides"])
	return settings, err
}
