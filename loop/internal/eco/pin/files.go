package pin

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"github.com/BurntSushi/toml"
)

// Read finds the pin that is nearest above dir. A tool's own files, such as .nvmrc, hold just the version.
// asdf's and mise's know it by one of names. The version is as it was written.
func Read(tree fs.FS, dir string, own []string, names ...string) Need {
	for ; ; dir = path.Dir(dir) {
		for _, name := range slices.Concat(own, []string{".tool-versions", "mise.toml", ".mise.toml"}) {
			file := path.Join(dir, name)
			text, err := fs.ReadFile(tree, file)
			if err != nil {
				continue
			}
			if version := pinned(name, strings.TrimPrefix(string(text), "\ufeff"), names); version != "" {
				return Need{Versions: version, From: file}
			}
		}
		if dir == "." {
			return Need{}
		}
	}
}

func pinned(file, text string, names []string) string {
	if path.Ext(file) == ".toml" || strings.Contains(text, "[toolchain]") {
		var settings struct {
			Tools     map[string]any
			Toolchain struct{ Channel string }
		}
		_, _ = toml.Decode(text, &settings) // its own tool says what is wrong with it
		for _, name := range names {
			if version, ok := settings.Tools[name].(string); ok {
				return version
			}
		}
		return settings.Toolchain.Channel
	}
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		words := strings.Fields(line)
		switch {
		case len(words) == 0:
		case file != ".tool-versions":
			return words[0]
		case len(words) > 1 && slices.Contains(names, words[0]):
			return words[1]
		}
	}
	return ""
}

var numbered = lazy.Compile(`^(?:v|[a-z]+-)?(\d+(?:\.\d+){0,2})`)

// Numbered keeps only a pin's number. A word such as "system" or "latest" pins nothing.
func (n Need) Numbered() Need {
	m := numbered.FindStringSubmatch(n.Versions)
	if m == nil {
		return Need{Hints: n.Hints}
	}
	n.Versions = m[1]
	return n
}
