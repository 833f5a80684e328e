package python

// This file reads what a manifest says of how its project is built and installed.

import (
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence/lazy"

	"github.com/bmatcuk/doublestar/v4"
)

// legacyBuilder builds a project that names no backend. Many such scripts need what later releases have dropped.
const legacyBuilder = "setuptools<80"

var (
	separators  = lazy.Compile(`[-_.]+`)
	setupPython = lazy.Compile(`python_requires *= *["']?([<>=!~][\d.*<>=!~, ]*[\d*])`)
	// The extras of setup.cfg, and the words of setup.py that may be extras. One that is not is passed over.
	configExtras = lazy.Compile(`(?ms)^\[options\.extras_require\](.*?)(?:^\[|\z)`)
	scriptExtra  = lazy.Compile(`["']([\w-]+)["']\]? *[:=]|\b(tests?|testing|dev) *= *\[`)
)

func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// declaresBuild reports whether the project says how it is built.
func (m *manifest) declaresBuild() bool {
	return len(m.pyproject.Build.Requires) > 0 || strings.Contains(m.files["setup.py"], "setup(")
}

// installable reports whether the project is a package.
func (m *manifest) installable() bool {
	if m == nil {
		return false
	}
	isOff := func(setting *bool) bool { return setting != nil && !*setting }
	if isOff(m.pyproject.Tool.UV.Package) || isOff(m.pyproject.Tool.Poetry.Packaged) {
		return false
	}
	return m.declaresBuild() || m.pyproject.Project.Name != "" && m.mentions("[tool.setuptools")
}

// buildRequirements lists what building the project in place needs.
func (m *manifest) buildRequirements() []string {
	needs := slices.Clone(m.pyproject.Build.Requires)
	if len(needs) == 0 {
		needs = []string{legacyBuilder}
	}
	// Backends ask for these only once they run.
	for sign, need := range map[string]string{"hatchling": "editables", "pdm": "editables", "use_scm_version": "setuptools-scm", "pbr=True": "pbr"} {
		if m.mentions(sign) {
			needs = append(needs, need)
		}
	}
	slices.Sort(needs)
	return slices.Compact(needs)
}

// requiresPython gives the versions that the project supports, and the file that says so.
func (m *manifest) requiresPython() (versions, file string) {
	if m == nil {
		return "", ""
	}
	if m.pyproject.Project.Python != "" {
		return m.pyproject.Project.Python, "pyproject.toml"
	}
	if versions, ok := m.pyproject.Tool.Poetry.Dependencies["python"].(string); ok {
		return versions, "pyproject.toml"
	}
	for _, file := range []string{"setup.cfg", "setup.py"} {
		if found := setupPython.FindStringSubmatch(m.files[file]); found != nil {
			return found[1], file
		}
	}
	return "", ""
}

func (m *manifest) extras() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(m.pyproject.Project.Extras)), maps.Keys(m.pyproject.Tool.Poetry.Extras))
	names = append(names, iniKey.FindAllString(configExtras.FindString(m.files["setup.cfg"]), -1)...)
	if script := m.files["setup.py"]; strings.Contains(script, "extras_require") {
		for _, found := range scriptExtra.FindAllStringSubmatch(script, -1) {
			names = append(names, found[1]+found[2])
		}
	}
	return names
}

// legacyGroup lists a group that only its own manager knows. Of Poetry's, which has no lockfile here, only the names are kept.
func (m *manifest) legacyGroup(name string) []string {
	tool := m.pyproject.Tool
	lines := slices.Sorted(maps.Keys(tool.Poetry.Group[name].Dependencies))
	if name == "dev" {
		lines = slices.Concat(lines, slices.Sorted(maps.Keys(tool.Poetry.Dev)), tool.UV.Dev)
	}
	return lines
}

// requires reports whether the project names a distribution among the dependencies that are installed for it.
func (m *manifest) requires(name string) bool {
	if m == nil || name == "" {
		return false
	}
	lines := slices.Concat(m.pyproject.Project.Dependencies, strings.Split(m.files["requirements.txt"], "\n"))
	lines = slices.AppendSeq(lines, maps.Keys(m.pyproject.Tool.Poetry.Dependencies))
	for extra, more := range m.pyproject.Project.Extras {
		if forTests.MatchString(extra) || forLinters.MatchString(extra) {
			lines = append(lines, more...)
		}
	}
	for group, entries := range m.pyproject.Groups {
		for _, entry := range entries {
			if line, ok := entry.(string); ok && (forTests.MatchString(group) || forLinters.MatchString(group) || group == "dev") {
				lines = append(lines, line)
			}
		}
	}
	return namesAmong(append(lines, m.legacyGroup("dev")...), name)
}

// namesAmong reports whether one of some requirements is for a distribution.
func namesAmong(lines []string, name string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		return canonical(line[:strings.IndexAny(line+" ", " [(<>=!~;\r")]) == canonical(name)
	})
}

// hasMember reports whether the uv workspace in dir includes the project in other.
func (m *manifest) hasMember(dir, other string) bool {
	return m != nil && slices.ContainsFunc(m.pyproject.Tool.UV.Workspace.Members, func(pattern string) bool {
		return doublestar.MatchUnvalidated(path.Join(dir, pattern), other)
	})
}
