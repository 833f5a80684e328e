package deps

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/evidence/lazy"
)

var (
	pyRequirement = lazy.Compile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:@\s*(\S+)|([<>=!~(][^;]*))?\s*(?:;.*)?$`)
	pyIndex       = lazy.Compile(`^(-i|-f|--index-url|--extra-index-url|--find-links)[\s=]*(\S+)`)
	pyLocation    = lazy.Compile(`^(?:(?:-e|--editable)[\s=]*)?([^\s-]\S*)`)
	pySeparators  = lazy.Compile(`[-_.]+`)
	// pyRevision ends the address of a repository.
	pyRevision = lazy.Compile(`(@[^/@]*)?(#.*)?$`)
	pyTrailer  = lazy.Compile(`(^|\s)#.*|\s--hash.*|\\$`)
	// pyInput is how pip-compile says that a person asked for a package.
	pyInput = lazy.Compile(`-r |\(`)
)

// pyRequirements holds a manifest's requirements by their normalised names.
type pyRequirements map[string]requirement

func pyName(name string) string { return strings.ToLower(pySeparators.ReplaceAllString(name, "-")) }

// add takes in one requirement as pip reads it, and returns its name.
func (found pyRequirements) add(file, text string, line int) string {
	r := requirement{direct: true, line: line}
	var name, location string
	if m := pyIndex.FindStringSubmatch(text); m != nil {
		name, location = m[1], m[2]
	} else if m := pyRequirement.FindStringSubmatch(text); m != nil {
		name, location = pyName(m[1]), m[2]
		r.version, r.source = cmp.Or(strings.TrimPrefix(strings.Trim(strings.ReplaceAll(m[3], " ", ""), "()"), "=="), "*"), name
	} else if m := pyLocation.FindStringSubmatch(text); m != nil {
		location = m[1]
		name = pyRevision.ReplaceAllString(location, "")
	} else {
		return ""
	}
	if location != "" {
		r.version, r.source = location, pyRevision.ReplaceAllString(location, "")
		if !strings.Contains(location, ":") && within(file, location) {
			r.source = ""
		}
	}
	// A package may be named again, for another platform or group.
	if old, ok := found[name]; ok {
		if !slices.Contains(strings.Split(old.version, " or "), r.version) {
			old.version += " or " + r.version
		}
		r.version = old.version
		if location == "" {
			r.source, r.line = old.source, old.line
		}
	}
	found[name] = r
	return name
}

func readRequirements(file string, data []byte) (map[string]requirement, error) {
	found := pyRequirements{}
	via := map[string]string{}
	last := ""
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if text := strings.TrimSpace(pyTrailer.ReplaceAllString(strings.TrimRight(line, "\r"), "")); text != "" {
			last = found.add(file, text, i+1)
		}
		if _, comment, _ := strings.Cut(line, " # "); via[last] != "" || strings.HasPrefix(comment, "via") {
			via[last] += comment + " "
		}
	}
	for name, why := range via {
		if r, ok := found[name]; ok && r.source == name && !pyInput.MatchString(why) {
			found[name] = requirement{version: r.version, line: r.line, hearsay: true}
		}
	}
	return found, nil
}

func readPyproject(file string, data []byte) (map[string]requirement, error) {
	var manifest struct {
		Project struct {
			Name         string
			Dependencies []any
			Optional     map[string][]any `toml:"optional-dependencies"`
		}
		Groups map[string][]any         `toml:"dependency-groups"`
		Build  struct{ Requires []any } `toml:"build-system"`
		Tool   struct {
			Poetry struct {
				Dependencies map[string]any
				Dev          map[string]any `toml:"dev-dependencies"`
				Group        map[string]struct{ Dependencies map[string]any }
			}
		}
	}
	if err := toml.Unmarshal(data, &manifest); err != nil {
		return nil, err
	}
	found := pyRequirements{}
	lineOf := func(text string) int {
		return 1 + bytes.Count(data[:max(bytes.Index(data, []byte(text)), 0)], []byte("\n"))
	}
	entries := slices.Concat(manifest.Project.Dependencies, manifest.Build.Requires)
	for _, groups := range []map[string][]any{manifest.Project.Optional, manifest.Groups} {
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			entries = append(entries, groups[name]...)
		}
	}
	for _, entry := range entries {
		if text, ok := entry.(string); ok { // else it includes another group
			found.add(file, strings.TrimSpace(text), lineOf(text))
		}
	}

	poetry := manifest.Tool.Poetry
	tables := []map[string]any{poetry.Dependencies, poetry.Dev}
	for _, name := range slices.Sorted(maps.Keys(poetry.Group)) {
		tables = append(tables, poetry.Group[name].Dependencies)
	}
	for _, table := range tables {
		for name, value := range table {
			text := fmt.Sprint(name, "==", value)
			if detail, ok := value.(map[string]any); ok {
				get := func(key string) string { text, _ := detail[key].(string); return text }
				text = name + "==" + cmp.Or(get("version"), "*")
				if location := cmp.Or(get("git"), get("url"), get("path")); location != "" {
					text = name + " @ " + location
				}
			}
			if name != "python" {
				found.add(file, text, lineOf("\n"+name)+1)
			}
		}
	}
	delete(found, pyName(manifest.Project.Name)) // one extra may name another
	return found, nil
}

func readPipfile(file string, data []byte) (map[string]requirement, error) {
	var manifest map[string]any
	if err := toml.Unmarshal(data, &manifest); err != nil {
		return nil, err
	}
	found := pyRequirements{}
	for _, field := range []string{"packages", "dev-packages"} {
		table, _ := manifest[field].(map[string]any)
		for name, value := range table {
			version, location := tomlDependency(value)
			text := name + strings.TrimPrefix(version, "*")
			if location != "" {
				text = name + " @ " + location
			}
			found.add(file, text, keyLine(data, name))
		}
	}
	return found, nil
}

// restOfRequirements keeps the lines that are not a package's name and version.
func restOfRequirements(_ string, data []byte) (any, error) {
	var rest []string
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\ufeff")) {
		if text := strings.TrimSpace(pyTrailer.ReplaceAllString(strings.TrimRight(line, "\r\n"), "")); text != "" && !pyRequirement.MatchString(text) {
			rest = append(rest, text)
		}
	}
	return rest, nil
}

func pipfilePins(_ string, data []byte) ([]pin, error) {
	type group map[string]struct {
		Version, Index, Git, Ref, File, Path string
		Hashes                               []string
	}
	var lock struct {
		Meta             struct{ Sources []struct{ Name, URL string } } `json:"_meta"`
		Default, Develop group
	}
	if err := decode(data, &lock); err != nil {
		return nil, err
	}
	indexes := map[string]string{}
	for _, s := range slices.Backward(lock.Meta.Sources) {
		indexes[s.Name], indexes[""] = anyRegistry+s.URL, anyRegistry+s.URL
	}
	var pins []pin
	for _, g := range []group{lock.Default, lock.Develop} {
		for name, p := range g {
			pins = append(pins, pin{name: pyName(name), version: cmp.Or(strings.TrimPrefix(p.Version, "=="), p.Ref, "*"),
				source: cmp.Or(p.Git, p.File, indexes[p.Index]), local: p.Path, content: p.Ref + strings.Join(p.Hashes, " ")})
		}
	}
	return pins, nil
}
