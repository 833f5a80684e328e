package settings

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"gopkg.in/yaml.v3"

	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
	"autonom/evidence/syntax"
)

// An Entry is one setting, or one element of a list, under its dotted key.
// What is no setting, such as a statement in a config script, has no key.
type Entry struct{ Key, Value string }

func (e Entry) String() string {
	if e.Key == "" {
		return e.Value
	}
	return e.Key + " = " + e.Value
}

// Entries lists the runner settings in a file, whatever its format. A package's scripts are left out.
func Entries(file string, data []byte) []Entry {
	name := path.Base(file)
	var tree map[string]any
	switch ext := path.Ext(name); {
	case name == "package.json":
		return only(scriptEntries("config.js", data), "", packageKeys)
	case name == "setup.cfg":
		_, runner := splitCfg(data)
		return iniEntries(runner)
	case ext == ".toml" && toml.Unmarshal(data, &tree) == nil:
		entries := flatten("", tree)
		if name == "pyproject.toml" {
			return append(only(entries, "tool.", pythonTools), only(entries, "project.entry-points.", []string{"pytest11"})...)
		}
		return entries
	case name == "pyproject.toml":
		return nil
	case (ext == ".yml" || ext == ".yaml") && yaml.Unmarshal(data, &strictyaml.Bounded{To: &tree}) == nil:
		return flatten("", tree)
	case lang.Of(name) == lang.JavaScript:
		return scriptEntries(name, data)
	case strings.HasPrefix(ext, ".json") || strings.HasPrefix(strings.TrimSpace(string(data)), "{"):
		return scriptEntries("config.js", data)
	}
	return iniEntries(string(data))
}

func only(entries []Entry, prefix string, keys []string) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		rest, ok := strings.CutPrefix(e.Key, prefix)
		first, _, _ := strings.Cut(rest, ".")
		return !ok || !slices.Contains(keys, first)
	})
}

func join(prefix, key string) string { return strings.TrimPrefix(prefix+"."+key, ".") }

func flatten(key string, value any) (entries []Entry) {
	switch v := value.(type) {
	case map[string]any:
		for _, k := range slices.Sorted(maps.Keys(v)) {
			entries = append(entries, flatten(join(key, k), v[k])...)
		}
	case []map[string]any:
		for _, element := range v {
			entries = append(entries, flatten(key, element)...)
		}
	case []any:
		for _, element := range v {
			entries = append(entries, flatten(key, element)...)
		}
	default:
		return []Entry{{key, fmt.Sprint(v)}}
	}
	return entries
}

var iniSetting = lazy.Compile(`^([\w.@/-]+)\s*[=:]\s*(.*)$`)

func iniEntries(text string) (entries []Entry) {
	section, key := "", ""
	for line := range strings.Lines(text) {
		value := strings.TrimSpace(line)
		switch m := iniSetting.FindStringSubmatch(strings.TrimRight(line, "\r\n")); {
		case value == "" || value[0] == '#' || value[0] == ';':
			continue
		case line[0] == '[':
			section, key = strings.Trim(value, "[]"), ""
			continue
		case m != nil:
			key, value = join(section, m[1]), m[2]
		}
		for part := range strings.SplitSeq(value, ",") {
			part = strings.TrimSpace(part)
			if part != "" {
				entries = append(entries, Entry{key, part})
			}
		}
	}
	return entries
}

// scriptEntries reads the object literals of a script, or JSON with comments.
func scriptEntries(name string, data []byte) (entries []Entry) {
	f, ok := syntax.Parse(name, data)
	if !ok {
		return iniEntries(string(data))
	}
	var walk func(key string, value syntax.Tokens)
	walk = func(key string, value syntax.Tokens) {
		holds := func(t syntax.Token) bool {
			return t.Is("{", "[") || t.Is("(") && t.Children.Index("{", "[") >= 0
		}
		if !slices.ContainsFunc(value, holds) || value.Index("if", "?", "function") >= 0 {
			if len(value) == 1 {
				entries = append(entries, Entry{key, value[0].Value})
			} else {
				entries = append(entries, Entry{key, value.Compact()})
			}
			return
		}
		for _, t := range slices.DeleteFunc(slices.Clone(value), func(t syntax.Token) bool { return !holds(t) }) {
			for _, part := range t.Children.Split(",", ";") {
				if t.Is("{") && part.At(1).Is(":") {
					walk(join(key, part[0].Value), part[2:])
				} else {
					walk(key, part)
				}
			}
		}
	}
	for _, s := range f.Tokens.Statements() {
		if imports := s[0].Is("import") && s.Index("from") > 0 || s[0].Is("const") && s.Index("require") > 0; !imports && s[0].Kind != syntax.String {
			walk("", s)
		}
	}
	return entries
}
