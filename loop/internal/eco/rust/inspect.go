package rust

// This file compares the crates that are fetched on the two sides of a bump.

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"autonom/evidence"
	"autonom/evidence/bump/surface"
	"autonom/evidence/deps"
	"autonom/evidence/lang"
	"autonom/loop/config"
	"autonom/loop/git"
	"autonom/loop/internal/check"
	"autonom/loop/internal/proxy"
)

var _ check.Inspector = (*Rust)(nil)

// A fetched is one side's CARGO_HOME, and what its lockfile says.
type fetched struct {
	home fs.FS
	// versions holds those of each crate, and own the ones that the workspace itself depends on. Both rise.
	versions, own map[string][]string
}

func compareVersions(a, b string) int {
	v, _ := deps.ParseVersion(a) // Cargo has accepted both
	w, _ := deps.ParseVersion(b)
	return v.Compare(w)
}

func readFetched(env *check.Env, root manifest) (f fetched, ok bool) {
	in, ok := env.Attached(homePath(root.dir))
	if !ok || isVendored(env.Tree, root.dir) {
		return f, false
	}
	text, err := fs.ReadFile(in.FS(), lockfile)
	f = readLock(string(text))
	f.home = in.FS()
	return f, err == nil
}

func readLock(text string) fetched {
	var lock struct {
		Package []struct {
			Name, Version, Source string
			Dependencies          []string
		}
	}
	_, _ = toml.Decode(text, &lock) // Cargo says what is wrong with it
	f := fetched{versions: map[string][]string{}, own: map[string][]string{}}
	var asked []string // each is "name", or "name version" if there are several
	for _, p := range lock.Package {
		if p.Source == "" {
			asked = append(asked, p.Dependencies...)
		} else {
			f.versions[p.Name] = append(f.versions[p.Name], p.Version)
		}
	}
	for name, versions := range f.versions {
		slices.SortFunc(versions, compareVersions)
		f.own[name] = slices.DeleteFunc(slices.Clone(versions), func(v string) bool {
			return !slices.ContainsFunc(asked, func(a string) bool { return a == name || strings.HasPrefix(a+" ", name+" "+v+" ") })
		})
	}
	return f
}

// A crate is one version's files, and what its manifest says.
type crate struct {
	files   fs.FS // nil if they were not fetched
	Package struct {
		Repository string
		Least      string `toml:"rust-version"`
	}
	Lib struct{ Name string }
}

func (f fetched) crate(name, version string) (c crate) {
	dirs, _ := fs.Glob(f.home, "registry/src/*/"+name+"-"+version) // a bad pattern finds none
	if len(dirs) > 0 && version != "" {
		c.files, _ = fs.Sub(f.home, dirs[0])
		_, _ = toml.DecodeFS(c.files, "Cargo.toml", &c) // then it declares nothing
	}
	return c
}

// Inspect compares what both sides' lockfiles hold. Where none is committed, those are the ones that Cargo wrote for the checks.
func (r *Rust) Inspect(ctx context.Context, in check.Inspection) (all []check.Inspected, err error) {
	changes := deps.Merged(in.Changes, "cargo")
	if len(changes) == 0 {
		return nil, nil
	}
	base, head, err := in.Envs(ctx)
	if err != nil {
		return nil, err
	}
	_, roots := manifests(in.Base)
	why := map[string]string{}
	for _, root := range roots {
		old, wasFetched := readFetched(base, root)
		now, isFetched := readFetched(head, root)
		if !wasFetched || !isFetched {
			continue
		}
		all = append(all, (&upgrade{tree: in.Head, root: root, changes: changes, old: old, now: now}).members()...)
		for name, versions := range now.versions {
			why[name] = fmt.Sprintf("both sides build with %s, so what runs today is not known", strings.Join(versions, ", "))
		}
	}
	check.AskRegistry(ctx, r.ws, proxy.Crates, all)
	for _, c := range changes {
		if !slices.ContainsFunc(all, func(m check.Inspected) bool { return m.Name == c.Name }) {
			m := evidence.Member{Dependency: c.Dependency, File: c.File, Line: c.Line, Why: cmp.Or(why[c.Name], "the checks do not fetch it from a registry")}
			all = append(all, check.Inspected{Member: m})
		}
	}
	return all, nil
}

// An upgrade is what moves in one workspace.
type upgrade struct {
	tree     *git.Tree // the head
	root     manifest
	changes  []deps.Change
	old, now fetched
	refs     map[string][]surface.Reference // by the first part of their paths
	renames  map[string][]string            // the other names under which manifests ask for a crate
	shipped  map[string]bool                // the crates that are more than development dependencies
}

func (u *upgrade) members() (all []check.Inspected) {
	names := slices.Concat(slices.Collect(maps.Keys(u.old.versions)), slices.Collect(maps.Keys(u.now.versions)))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		direct := pair(u.old.own[name], u.now.own[name])
		for _, move := range direct {
			all = append(all, u.member(name, move, true))
		}
		for _, move := range pair(u.old.versions[name], u.now.versions[name]) {
			if !slices.ContainsFunc(direct, func(d [2]string) bool { return d[1] == move[1] || d[0] == move[0] && move[1] == "" }) {
				all = append(all, u.member(name, move, false))
			}
		}
	}
	return all
}

// pair gives each new version with the one that it replaces, which is the nearest below it if there is one.
// If none is new, it gives each that is gone. What is missing from a pair is "".
func pair(before, after []string) (moves [][2]string) {
	gone := slices.DeleteFunc(slices.Clone(before), func(v string) bool { return slices.Contains(after, v) })
	replaced := gone
	if len(gone) == 0 {
		replaced = before
	}
	for _, to := range after {
		if slices.Contains(before, to) {
			continue
		}
		from := ""
		for _, v := range replaced {
			if from == "" || compareVersions(v, to) < 0 {
				from = v
			}
		}
		moves = append(moves, [2]string{from, to})
	}
	if moves == nil {
		for _, from := range gone {
			moves = append(moves, [2]string{from, ""})
		}
	}
	return moves
}

func (u *upgrade) member(name string, move [2]string, direct bool) check.Inspected {
	place := deps.Change{File: u.changes[0].File}
	if i := slices.IndexFunc(u.changes, func(c deps.Change) bool { return c.Name == name }); i >= 0 {
		place = u.changes[i]
	}
	old, now := u.old.crate(name, move[0]), u.now.crate(name, move[1])
	m := check.Inspected{Old: old.files, New: now.files, Member: evidence.Member{
		Dependency: evidence.Dependency{Ecosystem: "cargo", Name: name, From: move[0], To: move[1], Direct: direct},
		File:       place.File, Line: place.Line, Source: now.Package.Repository,
	}}
	m.Require(old.Package.Least, now.Package.Least, u.promised())
	switch {
	case m.From != "" && old.files == nil, m.To != "" && now.files == nil:
		m.Why = "its source was not fetched from a registry"
	case direct && m.From != "" && m.To != "":
		refs := u.references(name, old)
		m.CompareNames(refs, surface.Rust(old.files), surface.Rust(now.files))
		u.noteTool(&m, refs)
	default: // The base could name nothing of it, or the head nothing more.
		m.Analysed, m.OnlyNames = true, true
	}
	if m.From != "" && m.To != "" && m.File == path.Join(u.root.dir, lockfile) && u.root.dir == "." {
		m.Rollback = "cargo update -p " + check.Quote(name+"@"+m.To) + " --precise " + check.Quote(m.From)
	}
	return m
}

// noteTool makes a tool of a development dependency that the tests are built with. They do not build benchmarks.
func (u *upgrade) noteTool(m *check.Inspected, refs []surface.Reference) {
	inBenchmark := slices.ContainsFunc(refs, func(ref surface.Reference) bool { return strings.Contains("/"+ref.Site.File, "/benches/") })
	m.Tool = m.Analysed && len(refs) > 0 && !inBenchmark && !u.shipped[m.Name]
	m.Serves = func(c config.Check) bool {
		return check.Within(path.Clean(c.Dir), u.root.dir) && check.Calls(u.tree, c, "cargo") && check.Calls(u.tree, c, "test", "nextest")
	}
}

func (u *upgrade) promised() string {
	least, _ := u.root.Package.Least.(string) // or it is the workspace's
	if u.root.Workspace != nil {
		least = cmp.Or(least, u.root.Workspace.Package.Least)
	}
	return least
}

// references gives those to a crate, under each name that the workspace has for it.
func (u *upgrade) references(name string, c crate) (refs []surface.Reference) {
	if u.refs == nil {
		u.readWorkspace()
	}
	for _, known := range append(u.renames[name], cmp.Or(c.Lib.Name, name)) {
		refs = append(refs, u.refs[strings.ReplaceAll(known, "-", "_")]...)
	}
	return refs
}

func (u *upgrade) readWorkspace() {
	u.refs, u.renames = map[string][]surface.Reference{}, map[string][]string{}
	u.shipped = map[string]bool{}
	for _, file := range u.tree.Paths() {
		switch {
		case !check.Within(path.Dir(file), u.root.dir) || lang.Vendored(file):
		case path.Base(file) == "Cargo.toml":
			var table map[string]any
			_, _ = toml.DecodeFS(u.tree, file, &table) // Cargo says what is wrong with it
			u.noteRenames(table)
			u.noteShipped(table)
		case path.Ext(file) == ".rs":
			text, _ := fs.ReadFile(u.tree, file) // a link has none
			for _, ref := range surface.RustReferences(file, text, lang.RoleOf(file) != lang.Product) {
				u.refs[ref.Path[0]] = append(u.refs[ref.Path[0]], ref)
			}
		}
	}
}

func (u *upgrade) noteRenames(table map[string]any) {
	for key, value := range table {
		inner, _ := value.(map[string]any)
		if name, renamed := inner["package"].(string); renamed {
			u.renames[name] = append(u.renames[name], key)
		}
		u.noteRenames(inner)
	}
}

// noteShipped also counts those that a workspace offers to its members, however these take them.
func (u *upgrade) noteShipped(table map[string]any) {
	for key, value := range table {
		inner, _ := value.(map[string]any)
		if key != "dependencies" && key != "build-dependencies" {
			u.noteShipped(inner)
			continue
		}
		for name, entry := range inner {
			detail, _ := entry.(map[string]any)
			renamed, _ := detail["package"].(string)
			u.shipped[cmp.Or(renamed, name)] = true
		}
	}
}
