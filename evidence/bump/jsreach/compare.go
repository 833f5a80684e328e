package jsreach

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
)

type comparison struct {
	*consumer
	old, now *tree
	results  map[string]*Result
}

// embedding are the kinds of file that hold imports among other text.
var embedding = []string{".vue", ".svelte", ".astro", ".mdx", ".coffee", ".css", ".scss", ".less"}

// read scans a file. One that cannot be parsed leaves the packages that it names, and all that they load, unknown.
// One that cannot be read leaves all unknown, unless it is a link, whose target is read by its own name.
func (c *comparison) read(file string) {
	code := lang.Of(file) == lang.JavaScript && !strings.HasSuffix(file, ".d.ts")
	if !code && !slices.Contains(embedding, path.Ext(file)) {
		return
	}
	text, err := fs.ReadFile(c.repo.files, file)
	if err != nil {
		if info, _ := fs.Lstat(c.repo.files, file); info == nil || info.Mode().IsRegular() {
			for _, r := range c.results {
				r.Why = fmt.Sprintf("`%s` could not be read", file)
			}
		}
		return
	}
	if code && len(text) <= MaxFile && c.scan(file, text) {
		return
	}
	for _, found := range specifier.FindAllSubmatch(text, -1) {
		spec := strings.TrimPrefix(string(found[2]), "~")
		if strings.HasPrefix(spec, ".") {
			continue
		}
		name, _ := splitSpec(spec)
		for _, name := range append(reachOf(c.now, file, ref{spec: spec, imports: true}).packages(), name) {
			if r := c.results[name]; r != nil {
				r.Why = fmt.Sprintf("`%s` uses it and cannot be parsed", file)
			}
		}
	}
}

func (w *reach) packages() []string {
	names := map[string]bool{}
	for m := range w.modules {
		names[m.pkg.name] = true
	}
	for _, u := range w.units {
		names[u.module.pkg.name] = true
	}
	return slices.Collect(maps.Keys(names))
}

func (c *comparison) compare(u *usage) {
	entry, _ := splitSpec(u.ref.spec)
	symbol := u.symbol()
	before, after := c.old.load(u.from, u.ref), c.now.load(u.from, u.ref)
	if r := c.results[entry]; r != nil {
		r.Symbols = append(r.Symbols, symbol)
		if before == nil {
			r.Why = fmt.Sprintf("`%s` leads to no file of the old version", u.ref.spec)
			return
		}
		if why := c.unloadable(u, before, after); why != "" {
			place := evidence.Place{Symbol: symbol, File: "package.json", Line: 1, Old: before.inPackage(), New: why}
			r.add(evidence.Use{Symbol: symbol, Change: evidence.UseRemoved, Sites: u.sites, Places: []evidence.Place{place}})
			return
		}
	}
	old, now := reachOf(c.old, u.from, u.ref), reachOf(c.now, u.from, u.ref)
	// A name that neither version defines is a type, or is made in a way that is not understood.
	if len(old.heads)+len(now.heads) == 0 && firstOf(u.ref.path) != loaded && !strings.Contains(path.Ext(u.from), "ts") {
		whole := ref{spec: u.ref.spec, imports: u.ref.imports}
		old, now = reachOf(c.old, u.from, whole), reachOf(c.now, u.from, whole)
	}
	later := slices.Concat(slices.Collect(maps.Values(u.methods))...)
	slices.SortFunc(later, func(a, b evidence.Site) int { return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line) })
	changed := c.report(entry, symbol, slices.Concat(u.sites, later), old, now)

	// What it returns may have methods, and may travel to code where its origin is not known.
	methods := maps.Clone(u.methods)
	if !changed {
		methods = maps.Clone(c.stray)
		maps.Copy(methods, u.methods)
	}
	names := slices.Sorted(maps.Keys(methods))
	for _, w := range []*reach{old, now} {
		w.name(names...)
		w.drain()
	}
	root, _, _ := strings.Cut(symbol, ".")
	for _, name := range names {
		if len(old.waiting[name])+len(now.waiting[name]) > 0 {
			c.report(entry, root+"."+name, methods[name], old.from(name), now.from(name))
		}
	}
}

// unloadable says why a module that could be loaded, or used as a whole, no longer can, or is empty.
func (c *comparison) unloadable(u *usage, before, after *module) string {
	switch {
	case !u.ref.imports && !before.esm && (after != nil && after.esm || after == nil && c.now.resolve(u.from, u.ref.spec, true) != ""):
		return "only an ES module, which require() cannot be relied on to load"
	case after == nil:
		return "no such entry point"
	case u.ref.isWhole() && c.isNoLongerCallable(u): // It may be extended, or handed on to be called.
		return "no longer a function or a class"
	}
	return ""
}

func (c *comparison) isNoLongerCallable(u *usage) bool {
	call := u.ref.with(called)
	was := slices.ContainsFunc(reachOf(c.old, u.from, call).heads, func(head *unit) bool { return head.function || head.class })
	return was && len(reachOf(c.now, u.from, call).heads) == 0
}

// report gives each package the changes that are in it, and reports whether there were any.
func (c *comparison) report(entry, symbol string, sites []evidence.Site, old, now *reach) bool {
	before, after := old.packages(), now.packages()
	for _, name := range slices.Concat(before, after) {
		if r := c.results[name]; r != nil {
			r.Symbols = append(r.Symbols, symbol)
		}
	}
	found := map[string][]change{}
	for _, ch := range changes(old, now) {
		name := ch.unit().module.pkg.name
		if c.results[name] == nil || !slices.Contains(before, name) || !slices.Contains(after, name) {
			name = c.cause(entry, name, before, after)
		}
		found[name] = append(found[name], ch)
	}
	for name, list := range found {
		if c.results[name] == nil {
			continue
		}
		use := evidence.Use{Symbol: symbol, Change: classify(old, now, list), Sites: sites,
			MoreSites: len(sites) >= maxSites, MorePlaces: len(list) > MaxPlaces}
		if name != entry && use.Change == evidence.UseRemoved && found[entry] != nil {
			use.Change = evidence.UseCode
		}
		for _, ch := range list[:min(len(list), MaxPlaces)] {
			place := ch.place()
			if pkg := ch.unit().module.pkg.name; pkg != name {
				place.File = path.Join(modules, pkg, place.File)
			}
			use.Places = append(use.Places, place)
		}
		c.results[name].add(use)
	}
	return len(found) > 0
}

// cause names the moved package to answer for code of another, which only one side reaches.
func (c *comparison) cause(entry, name string, before, after []string) string {
	for _, candidate := range slices.Concat([]string{entry, name}, slices.Sorted(slices.Values(slices.Concat(before, after)))) {
		if c.results[candidate] != nil {
			return candidate
		}
	}
	return name
}
