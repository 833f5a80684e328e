package jsreach

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const modules = "node_modules/"

// A pack is a directory with a package.json.
type pack struct {
	dir, name string // name is the one that it is installed under

	Version, Type, Main                string
	Exports, Imports                   json.RawMessage
	Dependencies, OptionalDependencies map[string]string
}

// withoutVersion takes the package's own version out of a string.
func (p *pack) withoutVersion(text string) string {
	if p.Version == "" {
		return text
	}
	return strings.ReplaceAll(text, p.Version, "\x00")
}

// manifest reads the package.json of dir. It is nil if there is none.
func (t *tree) manifest(dir string) *pack {
	p, known := t.packs[dir]
	if !known {
		if data, ok := t.read(path.Join(dir, "package.json")); ok {
			p = &pack{dir: dir}
			_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), p) // a field of another type is as good as missing
		}
		t.packs[dir] = p
	}
	return p
}

// nearest gives the package.json that governs a file.
func (t *tree) nearest(file string) *pack {
	for dir := path.Dir(file); ; dir = path.Dir(dir) {
		if p := t.manifest(dir); p != nil {
			return p
		} else if dir == "." {
			return &pack{dir: dir}
		}
	}
}

// owner gives the installed package that a file is part of.
func (t *tree) owner(file string) *pack {
	i := strings.LastIndex(file, modules)
	if i < 0 {
		return &pack{dir: "."}
	}
	name, _ := splitSpec(file[i+len(modules):])
	dir := file[:i] + modules + name
	if t.manifest(dir) == nil {
		t.packs[dir] = &pack{dir: dir}
	}
	t.packs[dir].name = name
	return t.packs[dir]
}

// splitSpec cuts "@a/b/c" into the package "@a/b" and the subpath "c".
func splitSpec(spec string) (name, subpath string) {
	name, subpath, _ = strings.Cut(spec, "/")
	if strings.HasPrefix(name, "@") {
		var second string
		second, subpath, _ = strings.Cut(subpath, "/")
		name += "/" + second
	}
	return name, subpath
}

// builtins are the modules of Node whose names packages have too. Node prefers its own.
var builtins = strings.Fields("assert buffer console constants crypto dns domain events fs http https net os path process punycode " +
	"querystring readline stream string_decoder sys timers tls tty url util vm zlib")

// installed gives the directory of the package that a file gets by name, or "".
func (t *tree) installed(from, name string) string {
	for dir := path.Dir(from); ; dir = path.Dir(dir) {
		if found := path.Join(dir, modules, name); t.manifest(found) != nil {
			return found
		} else if dir == "." {
			return ""
		}
	}
}

// resolve gives the file that Node would load, or "".
func (t *tree) resolve(from, spec string, imports bool) string {
	conditions := []string{"node", "node-addons", "default", "require"}
	if imports {
		conditions[3] = "import"
	}
	switch {
	case spec == "" || slices.Contains(builtins, spec) || strings.Contains(spec, ":") || path.IsAbs(spec):
		return ""
	case strings.HasPrefix(spec, "."):
		return t.fileOrDirectory(path.Join(path.Dir(from), spec))
	case strings.HasPrefix(spec, "#"):
		p := t.nearest(from)
		if target := mapped(p.Imports, spec, conditions); !strings.HasPrefix(target, "#") {
			return t.resolve(path.Join(p.dir, "package.json"), target, imports)
		}
		return ""
	}
	name, subpath := splitSpec(spec)
	dir := t.installed(from, name)
	if dir == "" {
		return ""
	}
	exports := t.manifest(dir).Exports
	if len(exports) == 0 || string(exports) == "null" {
		return t.fileOrDirectory(path.Join(dir, subpath))
	}
	if keys, _ := ordered(exports); len(keys) == 0 || !strings.HasPrefix(keys[0], ".") {
		exports = slices.Concat([]byte(`{".":`), exports, []byte("}"))
	}
	if target := mapped(exports, strings.TrimSuffix("./"+subpath, "/"), conditions); target != "" {
		return t.file(path.Join(dir, target))
	}
	return ""
}

func (t *tree) file(name string) string {
	for _, ext := range t.extensions {
		if info, err := fs.Stat(t.files, name+ext); err == nil && info.Mode().IsRegular() {
			return name + ext
		}
	}
	return ""
}

func (t *tree) fileOrDirectory(name string) string {
	candidates := []string{name}
	if p := t.manifest(name); p != nil && p.Main != "" {
		candidates = append(candidates, path.Join(name, p.Main), path.Join(name, p.Main, "index"))
	}
	for _, candidate := range append(candidates, path.Join(name, "index")) {
		if file := t.file(candidate); file != "" {
			return file
		}
	}
	return ""
}

// mapped looks a subpath up in a package's exports or imports.
func mapped(table json.RawMessage, subpath string, conditions []string) string {
	keys, values := ordered(table)
	if i := slices.Index(keys, subpath); i >= 0 {
		return choose(values[i], conditions, 0)
	}
	target, longest := "", -1
	for i, key := range keys {
		prefix, suffix, pattern := strings.Cut(key, "*")
		if pattern && len(prefix) > longest && len(subpath) >= len(key) && strings.HasPrefix(subpath, prefix) && strings.HasSuffix(subpath, suffix) {
			target, longest = strings.ReplaceAll(choose(values[i], conditions, 0), "*", subpath[len(prefix):len(subpath)-len(suffix)]), len(prefix)
		}
	}
	return target
}

// choose gives the first target whose conditions hold.
func choose(value json.RawMessage, conditions []string, depth int) (target string) {
	if depth > maxPath || json.Unmarshal(value, &target) == nil {
		return target
	}
	keys, options := ordered(value)
	if keys == nil {
		_ = json.Unmarshal(value, &options) // a list, or nothing to choose from
	}
	for i, option := range options {
		if target == "" && (keys == nil || slices.Contains(conditions, keys[i])) {
			target = choose(option, conditions, depth+1)
		}
	}
	return target
}

// ordered reads a JSON object in the order in which it is written.
func ordered(object json.RawMessage) (keys []string, values []json.RawMessage) {
	d := json.NewDecoder(bytes.NewReader(object))
	if open, _ := d.Token(); open != json.Delim('{') {
		return nil, nil
	}
	for d.More() {
		token, _ := d.Token()
		var value json.RawMessage
		key, ok := token.(string)
		if !ok || d.Decode(&value) != nil {
			break
		}
		keys, values = append(keys, key), append(values, value)
	}
	return keys, values
}
