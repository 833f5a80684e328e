package jsreach

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// implicit are the methods that the language and Node call, and the computed ones.
var implicit = append(strings.Fields("toString valueOf toJSON then next return throw inspect handleEvent emit on once addListener pipe write end destroy "+
	"_read _write _writev _transform _flush _final _destroy _construct createConnection addRequest"), "")

// A reach is all the code that one use may run.
//
// A method is reached when its class is, and reached code names a property like it.
type reach struct {
	tree  *tree
	units []*unit // the nearest first
	// heads define the used symbol itself.
	heads []*unit
	// open is set when a module on the way to it may export more than is known.
	open bool

	next    int
	has     map[*unit]bool
	modules map[*module]bool
	loading []*module
	asked   map[question]bool
	live    map[*variable]bool
	waiting map[string][]*unit // methods of live variables, by name
	named   map[string]bool
	every   bool    // any method may be called
	loose   []*pack // that open files by computed names
	opened  int
}

type question struct {
	variable *variable
	path     string
}

func newReach(t *tree) *reach {
	return &reach{
		tree: t, has: map[*unit]bool{}, modules: map[*module]bool{}, asked: map[question]bool{},
		live: map[*variable]bool{}, waiting: map[string][]*unit{}, named: map[string]bool{},
	}
}

// reachOf follows what a file of the repository does with r.
func reachOf(t *tree, from string, r ref) *reach {
	w := newReach(t)
	w.every = r.isWhole()
	w.name(implicit...)
	w.follow(&module{file: from}, r)
	w.name(r.path...)
	w.heads = slices.DeleteFunc(slices.Clone(w.units), func(u *unit) bool {
		return u.alias != nil || u.isMethod() && !slices.Contains(r.path, u.key)
	})
	open := w.open
	w.drain()
	w.open = open
	return w
}

// from follows the methods by one name, among the classes that w has reached.
func (w *reach) from(name string) *reach {
	part := newReach(w.tree)
	for _, u := range w.units {
		if u.key == name && u.isMethod() {
			part.add(u)
		}
	}
	part.heads = slices.Clone(part.units)
	if len(part.heads) == 0 {
		return part
	}
	for _, u := range w.units {
		if u.owner != nil {
			part.enliven(u.owner)
		}
	}
	part.modules = w.modules // their top-level code counts for the symbol that led here
	part.drain()
	return part
}

func (w *reach) add(u *unit) {
	if !w.has[u] {
		w.has[u], w.units = true, append(w.units, u)
	}
}

func (w *reach) name(names ...string) {
	for _, name := range names {
		if !w.named[name] {
			w.named[name] = true
			for _, u := range w.waiting[name] {
				w.add(u)
			}
		}
	}
}

func (w *reach) enliven(v *variable) {
	if w.live[v] {
		return
	}
	w.live[v] = true
	for _, u := range v.methods {
		w.waiting[u.key] = append(w.waiting[u.key], u)
		if w.every || w.named[u.key] {
			w.add(u)
		}
	}
}

func (w *reach) drain() {
	for !w.tree.exhausted() {
		switch {
		case w.next < len(w.units):
			w.next++
			w.visit(w.units[w.next-1])
		case len(w.loading) > 0:
			m := w.loading[0]
			w.loading = w.loading[1:]
			for _, u := range m.effects {
				w.add(u)
			}
			w.enliven(&m.patches)
			for _, r := range m.loads {
				w.follow(m, r)
			}
		case w.opened < len(w.loose):
			w.opened++
			w.addAssets(w.loose[w.opened-1])
		default:
			return
		}
	}
}

func (w *reach) visit(u *unit) {
	for _, r := range u.refs {
		w.follow(u.module, r)
	}
	w.name(u.names...)
	if u.anyName && u.owner != nil {
		for _, method := range u.owner.methods {
			w.add(method)
		}
	}
	if u.loose {
		w.loosen(u.module.pkg)
	}
}

func (w *reach) loosen(p *pack) {
	if p.name != "" && !slices.Contains(w.loose, p) {
		w.loose = append(w.loose, p)
	}
}

// addAssets adds the files that may be opened by computed names, but for those that were followed as code.
func (w *reach) addAssets(p *pack) {
	for _, file := range w.tree.assetsOf(p) {
		if !w.tree.exhausted() && !w.modules[w.tree.modules[file]] {
			w.follow(&module{file: file}, ref{spec: "./" + path.Base(file)})
		}
	}
}

func (w *reach) follow(from *module, r ref) {
	w.tree.steps++
	if r.variable != nil {
		w.need(r.variable, r.path)
		return
	}
	m := w.tree.load(from.file, r)
	if m == nil {
		w.open = true
		return
	}
	if !w.modules[m] {
		w.modules[m], w.loading = true, append(w.loading, m)
		if _, err := fs.Stat(w.tree.files, path.Join(m.pkg.dir, "binding.gyp")); err == nil {
			w.loosen(m.pkg)
		}
	}
	at := r.path
	first := firstOf(at)
	// A package reads its own manifest for its name and version.
	if first == loaded || m.inPackage() == "package.json" && (first == "" || first == "version" || first == "default") {
		return
	}
	w.open = w.open || m.open
	if first == "default" && !m.esm { // Node gives module.exports, and compilers its default if it has one
		if slices.ContainsFunc(m.exports.members, func(u *unit) bool { return u.key == first }) {
			w.need(m.exports, at)
			if len(at) == 1 || at[1] == called {
				return
			}
		}
		at = at[1:]
	}
	w.need(m.exports, at)
}

func firstOf(at []string) string {
	if len(at) == 0 {
		return ""
	}
	return at[0]
}

// need adds the units that give a variable's value at a path.
func (w *reach) need(v *variable, at []string) {
	at = at[:min(len(at), maxPath)]
	q := question{v, strings.Join(at, "\x00")}
	if w.asked[q] || w.tree.exhausted() {
		return
	}
	w.asked[q] = true
	first := firstOf(at)
	runs := slices.Contains([]string{"", called, "call", "apply", "bind", "prototype", "length", "name"}, first)
	take := func(u *unit, rest []string) {
		w.add(u)
		if u.alias != nil {
			w.follow(u.module, u.alias.with(rest...))
		}
	}
	found := false
	for _, u := range v.members {
		if first == "" || u.key == first {
			found = true
			take(u, at[min(1, len(at)):])
		}
	}
	w.tree.steps += len(v.members) / 16
	for _, u := range v.values {
		// A function need not run for a property of it to be read, unless it sets that property itself.
		if a := u.alias; a != nil && a.variable == v && firstOf(a.path) == first {
			continue // module.exports = exports.default
		}
		if !u.function || runs || !found && slices.Contains(u.names, first) {
			take(u, at)
		}
	}
	w.enliven(v)
}
