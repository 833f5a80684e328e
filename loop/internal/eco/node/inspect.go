package node

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	bumps "autonom/evidence/bump"
	"autonom/evidence/bump/jsreach"
	"autonom/evidence/deps"
	"autonom/evidence/lazy"
	"autonom/evidence/shellword"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/eco/pin"
)

var _ check.Inspector = (*Node)(nil)

// A bump is what moves in one project and its workspaces.
type bump struct {
	base     *git.Tree
	tree     *git.Tree // the head
	detected map[[2]string]testScript
	plan     *plan
	changes  []deps.Change
	files    []string // of the repository, that use the project's packages
	old, now *installation
}

// Inspect compares what is installed on both sides, which counts for more than what the manifests say.
func (n *Node) Inspect(ctx context.Context, in check.Inspection) ([]check.Inspected, error) {
	changes := slices.DeleteFunc(slices.Clone(in.Changes), func(c deps.Change) bool { return c.Ecosystem != "npm" })
	if len(changes) == 0 {
		return nil, nil
	}
	var all []check.Inspected
	bases, heads := projects(in.Base), projects(in.Head)
	for _, head := range heads {
		b := &bump{base: in.Base, tree: in.Head, detected: n.detected}
		for _, c := range changes {
			if ownerOf(heads, c.File) == head {
				b.changes = append(b.changes, c)
			}
		}
		i := slices.IndexFunc(bases, func(p *project) bool { return p.dir == head.dir })
		if len(b.changes) == 0 || i < 0 || !onHost("node") || !n.ws.Use(ctx, "node") {
			continue
		}
		for _, file := range in.Head.Paths() {
			if !strings.Contains("/"+file, "/"+modules) && ownerOf(heads, file) == head {
				b.files = append(b.files, file)
			}
		}
		if err := n.installBoth(ctx, b, bases[i], head); err != nil {
			return nil, err
		}
		all = append(all, b.members()...)
		changes = slices.DeleteFunc(changes, func(c deps.Change) bool {
			return slices.ContainsFunc(b.changes, func(done deps.Change) bool { return done.File == c.File })
		})
	}
	if len(all) > 0 {
		if err := n.addReleases(ctx, all); err != nil {
			return nil, err
		}
		n.addTimes(ctx, all)
	}
	for _, c := range changes {
		all = append(all, check.Inspected{Member: evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: "its project was not installed on both sides"}})
	}
	return all, nil
}

// ownerOf gives the project that installs packages for a file, or nil.
func ownerOf(all []*project, file string) (owner *project) {
	for _, p := range all { // the deepest comes last
		if p.dir == "." || strings.HasPrefix(file, p.dir+"/") {
			owner = p.owner
		}
	}
	return owner
}

// installBoth reads the packages of both sides. Code can be followed only where they lie as Node.js would look for them
// without a manager's links. That takes a second installation, which a bump of pnpm's tools alone does without.
func (n *Node) installBoth(ctx context.Context, b *bump, base, head *project) error {
	before, err := n.equip(ctx, b.base, base)
	if err != nil {
		return err
	}
	after, err := n.equip(ctx, b.tree, head)
	if err != nil {
		return err
	}
	read := func(flat bool) (err error) {
		old := newPlan(b.base, base, before)
		b.plan = newPlan(b.tree, head, after)
		for _, pl := range []*plan{old, b.plan} {
			pl.flat = flat && pl.manager.manager != npm && pl.manager.manager != yarn
		}
		b.old, err = n.installation(ctx, old, true)
		if err == nil {
			b.now, err = n.installation(ctx, b.plan, false)
		}
		return err
	}
	if before.manager.manager == pnpm && after.manager.manager == pnpm {
		if err := read(false); err != nil || b.shipsNone() {
			return err
		}
	}
	return read(true)
}

// shipsNone reports whether the packages that move were all found as the lockfiles name them, and the repository's code loads none.
func (b *bump) shipsNone() bool {
	r := b.roles()
	return !r.unreadable && !slices.ContainsFunc(b.moving(), func(m check.Inspected) bool {
		otherCopy := slices.ContainsFunc(b.changes, func(c deps.Change) bool {
			return c.Name == m.Name && c.Direct && (c.From != m.From || c.To != m.To)
		})
		unclear := m.Why != "" && !m.OtherPlatform && !m.Tool
		return r.shipped[m.Name] || otherCopy || unclear
	})
}

// installation installs one side. The base gets what its own manifest resolves to, whichever side was loaded first.
func (n *Node) installation(ctx context.Context, pl *plan, base bool) (*installation, error) {
	if pl.committed() {
		return list(pl.tree, pl.dirs), nil
	}
	install := n.install
	if _, begun := n.first[pl.owner.dir]; base && begun {
		install = n.installAlone
	}
	in, err := install(ctx, pl)
	if err != nil {
		return nil, err
	}
	return list(in.FS(), withStores(in.FS(), pl)), nil
}

// moving lists the packages that the manifests move, and those that move with them.
func (b *bump) moving() (all []check.Inspected) {
	candidates := slices.Concat(slices.Collect(maps.Keys(b.old.packages)), slices.Collect(maps.Keys(b.now.packages)))
	for _, c := range b.changes {
		candidates = append(candidates, c.Name)
	}
	slices.Sort(candidates)
	for _, name := range slices.Compact(candidates) {
		if m, ok := b.member(name); ok {
			all = append(all, m)
		}
	}
	return all
}

// members describes the packages that move, the direct ones first.
func (b *bump) members() []check.Inspected {
	all := b.moving()
	b.analyse(all)
	direct := slices.DeleteFunc(slices.Clone(all), func(m check.Inspected) bool { return !m.Direct })
	return append(direct, slices.DeleteFunc(all, func(m check.Inspected) bool { return m.Direct })...)
}

// analyse compares the code of the members that the repository ships, and tells which checks use the others.
func (b *bump) analyse(all []check.Inspected) {
	r := b.roles()
	types, shipped := set{}, []string{}
	for _, m := range all {
		types[m.Name] = b.ranAsInCI(m) && m.New != nil && onlyTypes(m.New) && (m.Old == nil || onlyTypes(m.Old))
		if !types[m.Name] && !m.Tool && (r.shipped[m.Name] || r.unreadable) {
			shipped = append(shipped, m.Name)
		}
	}
	var results map[string]*jsreach.Result
	var bundles []bundle
	if len(shipped) > 0 {
		results = jsreach.Compare(jsreach.Input{Repository: b.tree, Files: r.code, Old: b.old.files, New: b.now.files, Moved: shipped})
		bundles = bundlesOf(b.base, b.tree, b.files)
	}
	tools, inCI := r.tools(), r.inCI()
	compiled := slices.ContainsFunc(typeCheckers, func(name string) bool { return slices.Contains(b.plan.needs, name) })
	for i := range all {
		m := &all[i]
		if found := results[m.Name]; found != nil {
			m.Why = cmp.Or(m.Why, found.Why)
			m.Symbols, m.Used, m.Uses, m.MoreUses = found.Symbols, len(found.Symbols), found.Uses, found.MoreUses
			if m.Old != nil && m.New != nil {
				m.StaleBundle = staleBundle(bundles, m.Name, m.Old, m.New)
			}
		}
		if results[m.Name] == nil || !r.forUsers[m.Name] && !r.unreadable {
			m.Promised = "" // nobody who installs the repository gets it
		}
		switch {
		case m.Tool: // the package manager
			m.Serves = r.within
		case types[m.Name]:
			m.Tool, m.Serves = compiled, r.checksTypes
		case onlyBuildScripts(m.Member) && !r.installed[m.Name]:
			uses := m.Uses
			m.Tool, m.Uses = true, nil
			m.Serves = func(c config.Check) bool { return r.runsAll(c, uses) }
		default:
			m.Tool = b.ranAsInCI(*m) && m.Used == 0 && tools[m.Name]
			name := m.Name
			m.Serves = func(c config.Check) bool { return r.loadedBy(c)[name] }
		}
		m.Analysed = m.Why == "" && !m.Tool
		if m.Tool {
			m.Checks = slices.DeleteFunc(slices.Clone(inCI), func(c config.Check) bool { return !m.Serves(c) })
		}
	}
}

// ranAsInCI reports whether the head's checks get the version of a package that the repository's CI would.
// Without a lockfile that is the newest in the range, even if the base gets it too.
func (b *bump) ranAsInCI(m check.Inspected) bool {
	newestOnBothSides := !b.plan.locked() && m.New != nil && m.Old != nil && !exactVersion.MatchString(m.To)
	return m.Why == "" || newestOnBothSides
}

// promised gives the versions of Node.js that the package with a manifest, or else its workspace, says it works on.
func (b *bump) promised(manifest string) string {
	own, workspace := readProject(b.base, path.Dir(manifest)), readProject(b.base, b.plan.owner.dir)
	pinned := pin.Read(b.base, workspace.dir, []string{".nvmrc", ".node-version"}, "nodejs", "node").Numbered()
	return cmp.Or(own.table("engines")["node"], workspace.table("engines")["node"], pinned.Versions)
}

var exactVersion = lazy.Compile(`^\d+\.\d+\.\d+([-+][\w.+-]+)?$`)

// member gives what the manifests of a package tell. It reports false for one that does not move.
func (b *bump) member(name string) (m check.Inspected, ok bool) {
	c := deps.Change{Dependency: evidence.Dependency{Ecosystem: "npm", Name: name}, File: b.changes[0].File}
	i := slices.IndexFunc(b.changes, func(c deps.Change) bool { return c.Name == name })
	if i >= 0 {
		c = b.changes[i]
	}
	from, to, differs := moved(name, append([]string{path.Dir(c.File)}, b.plan.dirs...), b.old, b.now)
	if i < 0 && !differs {
		return m, false
	}
	m.Member = evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line}
	m.Direct = c.Direct || slices.Contains(b.plan.needs, name)
	switch {
	case strings.HasPrefix(b.plan.owner.text("packageManager"), name+"@") && !slices.Contains(b.plan.needs, name) && i >= 0:
		m.Tool = name == b.plan.manager.program
		m.Why = "`packageManager` names it, and its code is not compared"
		return m, true
	case from == nil && to == nil:
		m.OtherPlatform = !m.Direct && b.plan.locked()
		m.Why = "it is not installed on this platform, or not from a registry"
		return m, true
	case !differs:
		m.Why = fmt.Sprintf("both sides install %s, so what runs today is not known", to.Version)
		m.Old, m.New = from.files, to.files
		return m, true
	case exactVersion.MatchString(c.From) && !b.old.has(name, c.From), exactVersion.MatchString(c.To) && !b.now.has(name, c.To):
		m.Why = "another version was installed than the repository names"
	}
	m.From, m.To = "", ""
	m.Runtime.Known, m.InstallScript.Known = true, true
	code := ""
	if from != nil {
		m.From, m.Old, m.Source, code = from.Version, from.files, from.source(), from.installCode()
		m.Runtime.Old, m.InstallScript.Old = from.Engines.Node, from.installScript()
	}
	if to != nil {
		m.To, m.New, m.Source = to.Version, to.files, to.source()
		m.Runtime.New, m.InstallScript.New = to.Engines.Node, to.installScript()
		m.Promised = b.promised(c.File)
		if from != nil {
			m.Runtime.Changed = bumps.Raised(m.Runtime.Old, m.Runtime.New)
		} else {
			m.Runtime.Changed = m.Promised != "" && bumps.Raised(m.Promised, m.Runtime.New)
		}
		differs := m.InstallScript.New != m.InstallScript.Old || to.installCode() != code
		// The base may have run it already, for another copy.
		m.InstallScript.Changed = m.InstallScript.New != "" && differs && !b.old.has(name, to.Version)
	}
	// A further copy may bring a script of its own.
	for _, p := range b.now.packages[name] {
		if script := p.installScript(); p != to && script != "" && script != m.InstallScript.Old && !b.old.has(name, p.Version) {
			m.InstallScript.Changed, m.InstallScript.New = true, script
		}
	}
	m.Rollback = b.rollback(m.Member)
	return m, true
}

func (b *bump) rollback(m evidence.Member) string {
	packages := b.projects()
	i := slices.IndexFunc(packages, func(p *project) bool { return p.spec(m.Name) != "" })
	if m.From == "" || i < 0 {
		return ""
	}
	words := []string{"npm", "install"}
	if b.plan.manager.manager != npm {
		words = []string{b.plan.manager.program, "add"}
	}
	spec := packages[i].spec(m.Name)
	if exactVersion.MatchString(spec) {
		words = append(words, "-E")
	}
	version := m.From
	if alias := aliasPrefix.FindString(spec); alias != "" {
		version = alias + version
	}
	command := strings.Join(words, " ") + " " + shellword.Readable(m.Name+"@"+version)
	if dir := packages[i].dir; dir != "." {
		command = "cd " + shellword.Readable(dir) + " && " + command
	}
	return command
}

// spec gives the version that a project's own manifest asks for, or "".
func (p *project) spec(name string) (spec string) {
	for _, field := range dependencyFields {
		spec = cmp.Or(spec, p.table(field)[name])
	}
	return spec
}
