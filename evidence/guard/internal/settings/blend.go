// Package settings reads the config of test runners, linters and type checkers,
// also where it shares a file with a project's other settings.
//
// It runs nothing: a config script is read for its literals. A runner's setting that is not known to be harmless counts as a change.
package settings

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tidwall/gjson"

	"autonom/evidence/lazy"
)

var (
	packageKeys = []string{"jest", "mocha", "vitest", "ava", "tap", "c8", "nyc", "babel", "eslintConfig", "eslintIgnore", "xo", "standard"}
	pythonTools = []string{"pytest", "ruff", "mypy", "pyright", "coverage", "tox", "pylint", "flake8"}

	checkScript = lazy.Compile(`^(pre|post)?(tests?|unit|lint|eslint|types?|type-?check|tsc|check)([:_-].*)?$`)
	lifecycle   = lazy.Compile(`^(pre|post)?(install|prepare)$|^prepublish$`)
	indentation = lazy.Compile(`(?m)^[ \t]+`)
	scriptWord  = lazy.Compile(`[\w:.*-]+`)
	cfgSection  = lazy.Compile(`^\[(tool:pytest|pytest|mypy|flake8|coverage:|tox:|testenv|pylint)`)
)

// Shared reports whether a file holds runner settings among others.
func Shared(file string) bool {
	return slices.Contains([]string{"package.json", "pyproject.toml", "setup.cfg"}, path.Base(file))
}

// Blend gives source with the runner settings of runner, and source itself if they agree.
func Blend(file string, source, runner []byte) ([]byte, bool) {
	switch path.Base(file) {
	case "package.json":
		return blendPackage(source, runner)
	case "pyproject.toml":
		return blendProject(source, runner)
	case "setup.cfg":
		rest, own := splitCfg(source)
		if _, other := splitCfg(runner); strings.TrimSpace(other) != strings.TrimSpace(own) {
			return []byte(rest + other), true
		}
		return source, true
	}
	return nil, false
}

// blendPackage keeps the order of the keys and the indentation, since a check may hold the file to a formatter.
func blendPackage(source, runner []byte) ([]byte, bool) {
	var into, from map[string]json.RawMessage // raw, because the order within "exports" matters
	if json.Unmarshal(source, &into) != nil || into == nil || runner != nil && json.Unmarshal(runner, &from) != nil {
		return nil, false
	}
	own, other := Scripts(source), Scripts(runner)
	scripts := map[string]string{}
	maps.Copy(scripts, own)
	for _, name := range slices.Concat(Reached(own, checkScript.MatchString, nil), Reached(other, checkScript.MatchString, nil)) {
		take(scripts, other, name)
	}
	changed := !maps.Equal(scripts, own)
	if changed {
		into["scripts"] = inOrderOf(into["scripts"], scripts)
	}
	for _, key := range packageKeys {
		var a, b any
		_, _ = json.Unmarshal(into[key], &a), json.Unmarshal(from[key], &b) // absent is nil
		if !reflect.DeepEqual(a, b) {
			take(into, from, key)
			changed = true
		}
	}
	if !changed {
		return source, true
	}
	var out bytes.Buffer
	err := json.Indent(&out, inOrderOf(source, into), "", indentation.FindString(string(source)))
	return append(out.Bytes(), '\n'), err == nil
}

// inOrderOf writes an object with its keys in the order that model has them. New keys come last.
func inOrderOf[V any](model []byte, values map[string]V) []byte {
	var keys []string
	for _, key := range gjson.GetBytes(model, "@keys").Array() {
		keys = append(keys, key.String())
	}
	var members []string
	left := maps.Clone(values)
	for _, key := range slices.Concat(keys, slices.Sorted(maps.Keys(values))) {
		if value, ok := left[key]; ok {
			members = append(members, plainJSON(key)+":"+plainJSON(value))
			delete(left, key)
		}
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

func plainJSON(value any) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(value) // it was read from JSON
	return out.String()
}

// Scripts returns the scripts of a package.json, or none if it is malformed.
func Scripts(manifest []byte) map[string]string {
	var keys map[string]json.RawMessage // a struct would also match "Scripts", which npm ignores
	var all map[string]any
	if json.Unmarshal(manifest, &keys) != nil || json.Unmarshal(keys["scripts"], &all) != nil {
		return nil
	}
	scripts := map[string]string{}
	for name, value := range all {
		if text, ok := value.(string); ok {
			scripts[name] = text
		}
	}
	return scripts
}

// Reached names the scripts that an install, a root or one of commands runs, directly or not.
func Reached(scripts map[string]string, root func(name string) bool, commands []string) []string {
	reached := map[string]bool{}
	var follow func(command string)
	reach := func(name string) {
		for _, name := range []string{"pre" + name, name, "post" + name} {
			if text, ok := scripts[name]; ok && !reached[name] {
				reached[name] = true
				follow(text)
			}
		}
	}
	follow = func(command string) {
		words := scriptWord.FindAllString(command, -1)
		start := slices.IndexFunc(words, func(w string) bool {
			return strings.HasPrefix(w, "npm") || slices.Contains([]string{"yarn", "pnpm", "bun", "run-s", "run-p", "--run"}, w)
		})
		if start < 0 {
			return
		}
		for _, word := range words[start:] {
			for name := range scripts {
				if ok, _ := path.Match(strings.TrimPrefix(word, "npm:"), name); ok {
					reach(name)
				}
			}
		}
	}
	for name := range scripts {
		if root(name) || lifecycle.MatchString(name) {
			reach(name)
		}
	}
	for _, command := range commands {
		follow(command)
	}
	return slices.Sorted(maps.Keys(reached))
}

func blendProject(source, runner []byte) ([]byte, bool) {
	into, from := map[string]any{}, map[string]any{}
	if toml.Unmarshal(source, &into) != nil || toml.Unmarshal(runner, &from) != nil {
		return nil, false
	}
	own, other := table(into, "tool"), table(from, "tool")
	changed := false
	for _, key := range pythonTools {
		changed = changed || !reflect.DeepEqual(own[key], other[key])
		take(own, other, key)
	}
	if !changed {
		return source, true
	}
	into["tool"] = own
	out, err := toml.Marshal(into)
	return out, err == nil
}

func table(parent map[string]any, key string) map[string]any {
	if t, ok := parent[key].(map[string]any); ok {
		return t
	}
	return map[string]any{}
}

// take makes into agree with from on key.
func take[V any](into, from map[string]V, key string) {
	if value, ok := from[key]; ok {
		into[key] = value
	} else {
		delete(into, key)
	}
}

// splitCfg parts a setup.cfg into the runners' sections and the rest.
func splitCfg(data []byte) (rest, runner string) {
	var parts [2]strings.Builder
	part := 0
	for line := range strings.Lines(string(data)) {
		if cfgSection.MatchString(line) {
			part = 1
		} else if strings.HasPrefix(line, "[") {
			part = 0
		}
		parts[part].WriteString(strings.TrimSuffix(line, "\n") + "\n")
	}
	return parts[0].String(), parts[1].String()
}
