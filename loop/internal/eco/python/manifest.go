package python

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"github.com/BurntSushi/toml"
)

// A manifest is what a project's files of settings say.
type manifest struct {
	files     map[string]string // the markers that exist, by name
	pyproject struct {
		Build   struct{ Requires []string } `toml:"build-system"`
		Project struct {
			Name, Version string
			Python        string `toml:"requires-python"`
			Dependencies  []string
			Extras        map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Tool   struct {
			Ruff, Mypy map[string]any
			Poetry     struct {
				Name, Version        string
				Packaged             *bool `toml:"package-mode"`
				Dependencies, Extras map[string]any
				Dev                  map[string]any `toml:"dev-dependencies"`
				Group                map[string]struct{ Dependencies map[string]any }
			}
			UV struct {
				Dev       []string `toml:"dev-dependencies"`
				Version   string   `toml:"required-version"`
				Package   *bool
				Workspace struct{ Members []string }
			}
		}
	}
}

func manifestIn(tree fs.FS, dir string) *manifest {
	m := &manifest{files: map[string]string{}}
	for _, name := range markers {
		if text, err := fs.ReadFile(tree, path.Join(dir, name)); err == nil {
			m.files[name] = string(text)
		}
	}
	_, _ = toml.Decode(m.files["pyproject.toml"], &m.pyproject) // its manager says what is wrong with it
	return m
}

func (m *manifest) mentions(text string) bool {
	return m != nil && slices.ContainsFunc(slices.Collect(maps.Values(m.files)), func(file string) bool { return strings.Contains(file, text) })
}

var (
	setupName    = lazy.Compile(`(?m)(?:^name *= *|\bname *= *["'])([\w.-]+)`)
	setupVersion = lazy.Compile(`(?m)(?:^version *= *|\bversion *= *["'])(\d[\w.+!-]*)`)
	plainName    = lazy.Compile(`^[\w.+!-]{1,100}$`)
	mypySection  = lazy.Compile(`(?ms)^\[mypy\](.*?)(?:^\[|\z)`)
	iniKey       = lazy.Compile(`(?m)^\w+`)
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

func (m *manifest) field(declared string, inSetup *lazy.Regexp) string {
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
