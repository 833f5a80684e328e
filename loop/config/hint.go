package config

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

var (
	unknownKey = lazy.Compile(`^unknown key "([\w.-]+)"`)
	// tightColon finds `key:value` or `key=value`, which YAML reads as one word.
	tightColon = lazy.Compile(`(?:unknown key|pairs, not) "(\w+)(?::[^\s"]| *=)`)
)

// hinted adds the likely fix to a fault whose cause is the file's layout, or a habit from another tool.
func hinted(message string) string {
	if m := tightColon.FindStringSubmatch(message); m != nil {
		return message + "; write " + m[1] + ": VALUE, with a colon and a space"
	}
	m := unknownKey.FindStringSubmatch(message)
	if m == nil {
		return message
	}
	if strings.HasPrefix(m[1], "x-") || strings.HasPrefix(m[1], ".") {
		return message + "; put an anchor on the value that first uses it"
	}
	switch m[1] {
	case "cmd", "script", "exec":
		return message + ", but a command goes under run, in a check or a service"
	case "builder":
		return message + ", but the builder is chosen where autonom runs, with --builder"
	}
	key := m[1][strings.LastIndexByte(m[1], '.')+1:] // the manual writes limits.cycles
	if homes := homesOf(key); len(homes) > 0 {
		return message + ", but " + key + " belongs " + strings.Join(homes, " or ") + ": check the indentation"
	}
	return message
}

// homesOf says where a key is known.
func homesOf(key string) (homes []string) {
	var visit func(s shape, place string)
	visit = func(s shape, place string) {
		keys, _ := s["properties"].(shape)
		if keys[key] != nil {
			homes = append(homes, place)
		}
		for _, name := range slices.Sorted(maps.Keys(keys)) {
			visit(keys[name].(shape), "under "+name)
		}
		forms, _ := s["anyOf"].([]shape)
		for _, form := range forms {
			visit(form, place)
		}
	}
	visit(schema(), "at the top level")
	for _, entry := range []string{"check", "service", "schedule"} {
		visit(definitions()[entry].(shape), "in a "+entry)
	}
	return homes
}
