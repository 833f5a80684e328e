package config

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence"
	"autonom/evidence/spec"
	"autonom/evidence/spec/strictyaml"
)

// readAreas reads entries of the forms `glob: name` and `name: [globs]`.
func readAreas(to *[]evidence.Area) strictyaml.Reader {
	return anyKeys(func(key string, value *yaml.Node) error {
		name, globs := &yaml.Node{Kind: yaml.ScalarNode, Value: key, Line: value.Line}, value
		if value.Kind == yaml.ScalarNode && pathness(key) >= pathness(value.Value) {
			name, globs = globs, name
		}
		var area evidence.Area
		if pathness(name.Value) == isGlob {
			return strictyaml.Errorf(value, "%.60q is a glob where an area's name belongs; write glob: name, or name: [globs]", name.Value)
		}
		if err := strictyaml.Parsed(&area.Name, parseName)("an area's name", name); err != nil {
			return err
		}
		if err := strictyaml.List(&area.Globs, maxGlobs, spec.WideGlob)("an area's path", globs); err != nil {
			return err
		}
		switch i := slices.IndexFunc(*to, func(a evidence.Area) bool { return a.Name == area.Name }); {
		case i >= 0:
			(*to)[i].Globs = append((*to)[i].Globs, area.Globs...)
		case len(*to) == maxAreas:
			return strictyaml.Errorf(value, "impact names more than %d areas; join some", maxAreas)
		default:
			*to = append(*to, area)
		}
		return nil
	})
}

// How much a text looks like a path.
const (
	isProse = iota
	isWord
	isPath
	isGlob
)

func pathness(text string) int {
	switch {
	case strings.Contains(text, "*"):
		return isGlob
	case strings.Contains(text, " "):
		return isProse
	case strings.ContainsAny(text, "/.?[{"):
		return isPath
	}
	return isWord
}
