package python

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/loop/git"
)

// maxRequirementFiles is how many files of one project are read, with those that they include.
const maxRequirementFiles = 50

// needs is what a project asks to have installed. pip never sees the repository's own
// files, whose options could name another index or have it run a setup.py.
type needs struct {
	packages, constraints []string // each a name with extras, versions and markers, and nothing else
	refused               []string // what comes from no index

	tree  *git.Tree
	local map[string]*manifest // the repository's own distributions, by name
	seen  map[[3]any]bool      // files, projects, extras and groups
	files int
}

var (
	requirement = regexp.MustCompile(`^([A-Za-z0-9][\w.-]*) *(?:\[([\w., -]*)\])? *(?:\(?[<>=!~][\w.*+!<>=~, -]*\)?)? *(?:;[\w.<>=!~ '"(),-]+)?$`)
	archive     = regexp.MustCompile(`(?i)\.(whl|zip|tgz|tar(\.\w+)?)$`)
	separators  = regexp.MustCompile(`[-_.]+`)
	// forTests matches the names of extras and groups, and what sets a requirements file's name apart.
	forTests    = regexp.MustCompile(`^(|base|common|main|prod|production|tests?|testing|dev|develop|development|lint|typing|types|mypy)$`)
	fileTrim    = regexp.MustCompile(`[-_/]?requirements|\.txt$|[-_./]`)
	include     = regexp.MustCompile(`^(?:-([rc])|--(r)equirement|--(c)onstraint)[ =]*(\S+)$`)
	lineTrim    = regexp.MustCompile(`(^|\s)(#|--hash).*`)
	localPath   = regexp.MustCompile(`^(?:-e *|--editable[ =]*)?(\.[^\[]*)(?:\[(.*)\])?$`)
	poetryRange = regexp.MustCompile(`^([~^]?)(\d+(?:\.\d+)*)$`)
)

func canonical(name string) string { return separators.ReplaceAllString(strings.ToLower(name), "-") }

// nameOf gives the canonical name in a requirement.
func nameOf(line string) string {
	return canonical(line[:strings.IndexAny(line+" ", " [(<>=!~;")])
}

func findNeeds(tree *git.Tree, pr project, all []project) *needs {
	n := &needs{tree: tree, local: map[string]*manifest{}, seen: map[[3]any]bool{}}
	for _, other := range all {
		if name := other.manifest.name(); name != "" {
			n.local[canonical(name)] = other.manifest
		}
	}
	for _, file := range tree.Paths() {
		if name := strings.TrimPrefix(file, pr.dir+"/"); within(file, pr.dir) && path.Ext(name) == ".txt" &&
			strings.Contains(name, "requirements") && forTests.MatchString(fileTrim.ReplaceAllString(name, "")) {
			n.readFile(file, false)
		}
	}
	if m := pr.manifest; m != nil {
		n.addProject(m, slices.DeleteFunc(slices.Collect(maps.Keys(m.pyproject.Project.Extras)), func(name string) bool { return !forTests.MatchString(name) }))
		n.addDevelopment(m)
		n.readLock(path.Join(pr.dir, "uv.lock"))
		n.readLock(path.Join(pr.dir, "poetry.lock"))
	}
	for _, list := range []*[]string{&n.packages, &n.constraints, &n.refused} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return n
}

// first reports whether this is the first call with that key.
func (n *needs) first(kind string, owner, name any) bool {
	key := [3]any{kind, owner, name}
	seen := n.seen[key]
	n.seen[key] = true
	return !seen
}

func (n *needs) add(line string) {
	line = strings.Join(strings.Fields(line), " ")
	switch m := requirement.FindStringSubmatch(line); {
	case m == nil || archive.MatchString(m[1]):
		n.refused = append(n.refused, line)
	case n.local[canonical(m[1])] != nil:
		n.addProject(n.local[canonical(m[1])], strings.Split(m[2], ","))
	default:
		n.packages = append(n.packages, line)
	}
}

// addProject adds what one of the repository's own distributions needs.
func (n *needs) addProject(m *manifest, extras []string) {
	if n.first("project", m, nil) {
		for _, line := range m.pyproject.Project.Dependencies {
			n.add(line)
		}
		n.addPoetry(m.pyproject.Tool.Poetry.Dependencies)
	}
	for _, extra := range extras {
		if extra = strings.TrimSpace(extra); n.first("extra", m, extra) {
			for _, line := range m.pyproject.Project.Extras[extra] {
				n.add(line)
			}
		}
	}
}

func (n *needs) addDevelopment(m *manifest) {
	var group func(name string)
	group = func(name string) {
		if !n.first("group", m, name) {
			return
		}
		for _, entry := range m.pyproject.Groups[name] {
			if table, ok := entry.(map[string]any); ok {
				group(fmt.Sprint(table["include-group"]))
			} else {
				n.add(fmt.Sprint(entry))
			}
		}
	}
	for name := range m.pyproject.Groups {
		if forTests.MatchString(name) {
			group(name)
		}
	}
	for _, line := range m.pyproject.Tool.UV.Dev {
		n.add(line)
	}
	n.addPoetry(m.pyproject.Tool.Poetry.Dev)
	for name, g := range m.pyproject.Tool.Poetry.Group {
		if forTests.MatchString(name) {
			n.addPoetry(g.Dependencies)
		}
	}
}

// addPoetry writes Poetry's notation as pip's. Of a range that is no simple one, only the name is kept.
func (n *needs) addPoetry(dependencies map[string]any) {
	for name, value := range dependencies {
		table, _ := value.(map[string]any)
		if table != nil {
			value = table["version"]
		}
		version, _ := value.(string)
		if name == "python" || table["optional"] == true {
			continue
		} else if table != nil && version == "" && n.local[canonical(name)] == nil {
			n.refused = append(n.refused, name)
			continue
		}
		if extras, ok := table["extras"].([]any); ok {
			name += strings.ReplaceAll(fmt.Sprint(extras), " ", ",")
		}
		if m := poetryRange.FindStringSubmatch(version); m != nil {
			name += pipRange(m[1], m[2])
		} else if requirement.MatchString(name + " " + version) {
			name += " " + version
		}
		n.add(name)
	}
}

func pipRange(operator, version string) string {
	if operator == "" {
		return "==" + version
	}
	parts := strings.Split(version, ".")
	fixed := min(1, len(parts)-1)
	if operator == "^" {
		for fixed = 0; fixed < len(parts)-1 && parts[fixed] == "0"; {
			fixed++
		}
	}
	last, _ := strconv.Atoi(parts[fixed]) // it is digits
	return ">=" + version + ",<" + strings.Join(append(parts[:fixed], strconv.Itoa(last+1)), ".")
}

func (n *needs) readFile(file string, constraints bool) {
	if !n.first("file", file, constraints) {
		return
	}
	text, err := fs.ReadFile(n.tree, file)
	if n.files++; err != nil || n.files > maxRequirementFiles {
		n.refused = append(n.refused, file)
		return
	}
	for line := range strings.Lines(strings.NewReplacer("\\\r\n", " ", "\\\n", " ", "\ufeff", "").Replace(string(text))) {
		line = strings.TrimSpace(lineTrim.ReplaceAllString(line, ""))
		included, own := include.FindStringSubmatch(line), localPath.FindStringSubmatch(line)
		switch {
		case included != nil:
			n.readFile(path.Join(path.Dir(file), included[4]), constraints || included[1]+included[3] == "c")
		case constraints:
			if m := requirement.FindStringSubmatch(line); m != nil && m[2] == "" && !archive.MatchString(m[1]) {
				n.constraints = append(n.constraints, line)
			}
		case own != nil && !archive.MatchString(own[1]):
			dir := path.Join(path.Dir(file), own[1])
			n.addProject(readManifest(n.tree, dir, map[string]bool{path.Join(dir, "pyproject.toml"): true}), strings.Split(own[2], ","))
		case line != "" && (line[0] != '-' || strings.HasPrefix(line, "-e") || strings.HasPrefix(line, "--editable")):
			n.add(line)
		}
	}
}

// readLock pins the packages that a lockfile has one version of.
func (n *needs) readLock(file string) {
	var lock struct {
		Package []struct{ Name, Version string }
	}
	if _, err := toml.DecodeFS(n.tree, file, &lock); err != nil {
		return
	}
	versions := map[string]int{}
	for _, p := range lock.Package {
		versions[p.Name]++
	}
	for _, p := range lock.Package {
		if versions[p.Name] == 1 && plainName.MatchString(p.Version) && requirement.MatchString(p.Name+"=="+p.Version) && !archive.MatchString(p.Name) {
			n.constraints = append(n.constraints, p.Name+"=="+p.Version)
		}
	}
}
