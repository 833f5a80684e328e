package python

// This file compares the packages that are installed on the two sides of a bump.

import (
	"bufio"
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io/fs"
	"maps"
	"net/textproto"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump"
	"autonom/evidence/bump/surface"
	"autonom/evidence/deps"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/workflow"
	"autonom/loop/internal/proxy"
)

var _ check.Inspector = (*Python)(nil)

// A site is the packages of one virtual environment.
type site struct {
	files    fs.FS
	library  surface.Library
	packages map[string]distribution
}

// A distribution is one installed package.
type distribution struct {
	info     fs.FS // its .dist-info directory
	metadata textproto.MIMEHeader
}

var nameSeparators = lazy.Compile(`[-_.]+`)

func normalName(name string) string {
	return strings.ToLower(nameSeparators.ReplaceAllString(name, "-"))
}

func readSite(env *check.Env, pr project) (s site, ok bool) {
	in, ok := env.Attached(venvPath(pr.dir))
	if !ok {
		return s, false
	}
	dirs, _ := fs.Glob(in.FS(), "lib/*/site-packages") // the pattern is valid
	if len(dirs) == 0 {
		return s, false
	}
	s.files, _ = fs.Sub(in.FS(), dirs[0])
	s.library, s.packages = surface.Python(s.files), map[string]distribution{}
	infos, _ := fs.Glob(s.files, "*.dist-info")
	for _, dir := range infos {
		info, _ := fs.Sub(s.files, dir)
		metadata, _ := textproto.NewReader(bufio.NewReader(strings.NewReader(readText(info, "METADATA")))).ReadMIMEHeader() // the fields before a bad one will do
		name, _, _ := strings.Cut(dir, "-")
		s.packages[normalName(cmp.Or(metadata.Get("Name"), name))] = distribution{info, metadata}
	}
	return s, true
}

func (d distribution) version() string { return d.metadata.Get("Version") }

// contents gives the modules that it installs, such as "google/protobuf", and its programs.
func (d distribution) contents() (modules map[string]bool, programs []string) {
	modules = map[string]bool{}
	rows := csv.NewReader(strings.NewReader(readText(d.info, "RECORD")))
	rows.FieldsPerRecord = -1
	all, _ := rows.ReadAll() // an installer wrote it
	for _, row := range all {
		dir, name := path.Split(row[0])
		if stem, _, _ := strings.Cut(name, "."); strings.HasSuffix(dir, "../bin/") {
			programs = append(programs, name)
		} else if ext := path.Ext(name); ext == ".py" || ext == ".so" {
			modules[strings.TrimSuffix(dir+stem, "/__init__")] = true
		}
	}
	return modules, programs
}

var codeHost = lazy.Compile(`https?://(www\.)?(github|gitlab)\.\S+`)

// source prefers the address that is labelled as that of the code.
func (d distribution) source() (address string) {
	for _, link := range slices.Concat(d.metadata.Values("Project-URL"), d.metadata.Values("Home-page")) {
		label, _, _ := strings.Cut(strings.ToLower(link), ",")
		isCode := strings.Contains(label, "source") || strings.Contains(label, "repository") || label == "code"
		if found := codeHost.FindString(link); found != "" && !strings.Contains(found, "/sponsors/") && (isCode || address == "") {
			address = found
		}
	}
	return address
}

var leadingName = lazy.Compile(`^[\w.-]+`)

// needs reports whether another installed package always requires one.
func (s site) needs(name string) bool {
	for _, d := range s.packages {
		for _, line := range d.metadata.Values("Requires-Dist") {
			if normalName(leadingName.FindString(line)) == name && !strings.Contains(line, "extra") {
				return true
			}
		}
	}
	return false
}

// Inspect compares what is installed on both sides, which counts for more than what the manifests say.
func (p *Python) Inspect(ctx context.Context, in check.Inspection) (all []check.Inspected, err error) {
	changes := deps.Merged(in.Changes, "python")
	if len(changes) == 0 {
		return nil, nil
	}
	base, head, err := in.Envs(ctx)
	if err != nil {
		return nil, err
	}
	ci := workflowWords(in.Head)
	var upgrades []*upgrade
	for _, pr := range findProjects(in.Base) {
		old, wasInstalled := readSite(base, pr)
		now, isInstalled := readSite(head, pr)
		if wasInstalled && isInstalled {
			u := &upgrade{tree: in.Head, project: pr, changes: changes, each: in.Changes, ci: ci, old: old, now: now}
			all, upgrades = append(all, u.members()...), append(upgrades, u)
		}
	}
	// One project need not install what moves in another.
	installed := slices.DeleteFunc(slices.Clone(all), func(m check.Inspected) bool { return m.New == nil })
	all = slices.DeleteFunc(all, func(m check.Inspected) bool {
		unseen := m.Old == nil && m.New == nil
		return unseen && slices.ContainsFunc(installed, func(other check.Inspected) bool { return other.Name == m.Name && other.To == m.To })
	})
	if len(all) > 0 {
		p.serveIndex(ctx)
		check.AskRegistry(ctx, p.ws, proxy.Python, all)
	}
	for _, c := range changes {
		if slices.ContainsFunc(all, func(m check.Inspected) bool { return m.Name == c.Name }) {
			continue
		}
		m := check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: "the checks do not install it"}}
		// The shallowest project has the references of all those inside it.
		i := slices.IndexFunc(upgrades, func(u *upgrade) bool { return check.Within(path.Dir(c.File), u.project.dir) })
		if i >= 0 {
			m = upgrades[i].notInstalled(m, distribution{})
		}
		all = append(all, m)
	}
	return all, nil
}

// An upgrade is what moves in one project.
type upgrade struct {
	tree     *git.Tree // the head
	project  project
	changes  []deps.Change // one for each package
	each     []deps.Change // one for each file that moves it
	ci       workflow.Words
	old, now site
	refs     []surface.Reference
	hasRead  bool
	unread   string // a file that cannot be parsed
}

func (u *upgrade) members() (all []check.Inspected) {
	names := slices.Concat(slices.Collect(maps.Keys(u.old.packages)), slices.Collect(maps.Keys(u.now.packages)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		c := deps.Change{Dependency: evidence.Dependency{Ecosystem: "python", Name: name}, File: u.changes[0].File}
		i := slices.IndexFunc(u.changes, func(c deps.Change) bool { return c.Name == name })
		if i >= 0 {
			c = u.changes[i]
		}
		named := i >= 0 && check.Within(path.Dir(c.File), u.project.dir)
		if named || u.old.packages[name].version() != u.now.packages[name].version() {
			u.readReferences()
			all = append(all, u.member(c))
		}
	}
	return all
}

func (u *upgrade) readReferences() {
	if u.hasRead {
		return
	}
	u.hasRead = true
	for _, file := range u.tree.Paths() {
		if path.Ext(file) != ".py" || !check.Within(path.Dir(file), u.project.dir) || lang.Vendored(file) {
			continue
		}
		test := lang.RoleOf(file) != lang.Product
		refs, ok := surface.PythonReferences(file, []byte(readText(u.tree, file)), test)
		if !ok && !test {
			u.unread = file
		}
		u.refs = append(u.refs, refs...)
	}
}

func (u *upgrade) member(c deps.Change) check.Inspected {
	old, now := u.old.packages[c.Name], u.now.packages[c.Name]
	m := check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line}, Old: old.info, New: now.info}
	if old.version() == now.version() {
		return u.notInstalled(m, now)
	}
	m.From, m.To, m.Source = old.version(), now.version(), now.source()
	m.Require(old.metadata.Get("Requires-Python"), now.metadata.Get("Requires-Python"), u.promised())
	if old.info == nil {
		m.Analysed, m.OnlyNames = true, true // The base could use nothing of it.
		return m
	}
	if u.unread != "" {
		m.Why = bump.Code(u.unread) + " cannot be parsed"
	}
	modules, programs := old.contents()
	refs := slices.DeleteFunc(slices.Clone(u.refs), func(ref surface.Reference) bool { return !isIn(ref.Path, modules) })
	m.CompareNames(refs, u.old.library, u.now.library)
	if !slices.ContainsFunc(refs, func(ref surface.Reference) bool { return !ref.Site.Test }) && m.Direct {
		u.noteTool(&m, old, programs, len(refs) > 0)
	}
	return m
}

var exactVersion = lazy.Compile(`^\d[\w.!+]*$`)

// notInstalled describes a package whose move the checks do not see. d is the version that they install on both sides, if any.
// It is a tool for the workflows that install it, if no shipped code may import it.
func (u *upgrade) notInstalled(m check.Inspected, d distribution) check.Inspected {
	u.readReferences()
	m.Old, m.New = nil, nil
	var modules map[string]bool
	if d.info != nil {
		modules, _ = d.contents()
		m.Why = fmt.Sprintf("both sides install %s, so what runs today is not known", bump.Code(d.version()))
	}
	imported := u.unread != "" || slices.ContainsFunc(u.refs, func(ref surface.Reference) bool {
		module := normalName(ref.Path[0])
		// Without its files, its modules can only be told from its name.
		isItsOwn := isIn(ref.Path, modules) || slices.Contains([]string{module, "py" + module, "python-" + module}, m.Name)
		return isItsOwn && !ref.Site.Test && !aside(path.Dir(ref.Site.File))
	})
	if imported || !exactVersion.MatchString(m.To) {
		return m
	}
	m.Workflows = workflowsOf(u.ci, u.each, m.Name, nil)
	if !isList(m.File) {
		m.Workflows = append(m.Workflows, docsWorkflows(u.ci, u.project.manifest, m.Name)...)
	}
	if len(m.Workflows) > 0 {
		m.Tool, m.Why = true, ""
		return m
	}
	// It comes with a direct package, on another system or where that is installed, and is judged with that.
	m.OtherPlatform = !m.Direct && d.info == nil && slices.ContainsFunc(u.changes, func(c deps.Change) bool { return c.Direct && c.To != "" })
	return m
}

func (u *upgrade) promised() string {
	versions, _ := u.project.manifest.requiresPython()
	return versions
}

func isIn(parts []string, modules map[string]bool) bool {
	for i := range parts {
		if modules[strings.Join(parts[:i+1], "/")] {
			return true
		}
	}
	return false
}

// noteTool tells which checks use a package that no shipped code imports, if it is a program, a plugin of pytest or types.
func (u *upgrade) noteTool(m *check.Inspected, d distribution, programs []string, inTests bool) {
	switch {
	case inTests || strings.Contains(readText(d.info, "entry_points.txt"), "[pytest11]"):
		programs = append(programs, "pytest", "py.test", "unittest", "test")
	case strings.HasPrefix(m.Name, "types-") || strings.HasSuffix(m.Name, "-stubs"):
		programs = []string{"mypy", "pyright"}
	case u.now.needs(m.Name):
		return
	}
	m.Tool = len(programs) > 0
	if m.Tool {
		m.Workflows = workflowsOf(u.ci, u.each, m.Name, programs)
	}
	m.Serves = func(c config.Check) bool { return check.Calls(u.tree, c, programs...) }
}
