package python

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// A manifest is what a project's files of settings say.
type manifest struct {
	files     map[string]string // the markers that exist, by name
	pyproject struct {
		Project struct {
			Name, Version string
			Dependencies  []string
			Extras        map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Tool   struct {
			Ruff, Mypy map[string]any
			Poetry     struct {
				Name, Version string
				Dependencies  map[string]any
				Dev           map[string]any `toml:"dev-dependencies"`
				Group         map[string]struct{ Dependencies map[string]any }
			}
			UV struct {
				Dev []string `toml:"dev-dependencies"`
			}
		}
	}
	malformed bool // pyproject.toml
}

func readManifest(tree fs.FS, dir string, has map[string]bool) *manifest {
	m := &manifest{files: map[string]string{}}
	for _, name := range markers {
		if file := path.Join(dir, name); has[file] {
			text, _ := fs.ReadFile(tree, file) // the tool that needs it reports an unreadable one
			m.files[name] = string(text)
		}
	}
	_, err := toml.Decode(m.files["pyproject.toml"], &m.pyproject)
	m.malformed = err != nil
	return m
}

func (m *manifest) mentions(text string) bool {
	return m != nil && slices.ContainsFunc(slices.Collect(maps.Values(m.files)), func(file string) bool { return strings.Contains(file, text) })
}

var (
	setupName    = regexp.MustCompile(`(?m)(?:^name *= *|\bname *= *["'])([\w.-]+)`)
	setupVersion = regexp.MustCompile(`(?m)(?:^version *= *|\bversion *= *["'])(\d[\w.+!-]*)`)
	plainName    = regexp.MustCompile(`^[\w.+!-]{1,100}$`)
	mypySection  = regexp.MustCompile(`(?ms)^\[mypy\](.*?)(?:^\[|\z)`)
	iniKey       = regexp.MustCompile(`(?m)^\w+`)
)

// name is that of the project's distribution, or "".
func (m *manifest) name() string {
	if m == nil {
		return ""
	}
	return m.field(cmp.Or(m.pyproject.Project.Name, m.pyproject.Tool.Poetry.Name), setupName)
}

func (m *manifest) version() string {
	return cmp.Or(m.field(cmp.Or(m.pyproject.Project.Version, m.pyproject.Tool.Poetry.Version), setupVersion), "0.0.0")
}

func (m *manifest) field(declared string, inSetup *regexp.Regexp) string {
	if match := inSetup.FindStringSubmatch(m.files["setup.cfg"] + "\n" + m.files["setup.py"]); declared == "" && match != nil {
		declared = match[1]
	}
	return plainName.FindString(declared)
}

// mypySettings lists the keys of mypy's config, if there is one.
func (m *manifest) mypySettings() (keys []string, ok bool) {
	if m == nil {
		return nil, false
	}
	for _, name := range []string{"mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"} {
		if name == "pyproject.toml" && m.pyproject.Tool.Mypy != nil {
			return slices.Collect(maps.Keys(m.pyproject.Tool.Mypy)), true
		} else if section := mypySection.FindStringSubmatch(m.files[name]); section != nil {
			return iniKey.FindAllString(section[1], -1), true
		}
	}
	return nil, false
}

func (pr project) usesRuff() bool {
	if pr.manifest == nil {
		return false
	}
	_, plain := pr.manifest.files["ruff.toml"]
	_, hidden := pr.manifest.files[".ruff.toml"]
	return plain || hidden || pr.manifest.pyproject.Tool.Ruff != nil
}
