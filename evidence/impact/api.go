package impact

import (
	"cmp"
	"io/fs"
	"maps"
	"slices"

	"autonom/evidence"
)

// An export is a name that other code can import.
type export struct {
	in   *version
	name string
	// shape is what its users depend on, and is empty for a name that is declared elsewhere.
	shape string
	// signature is how a reader knows it.
	signature string
	means     meanings
}

// differs reports whether other has another shape. Where the two read the same, only a name that
// is known on both sides can make them differ: an alias that has moved out of sight is no change.
func (e *export) differs(other *export) bool {
	if e.shape == "" || other.shape == "" || e.shape == other.shape {
		return false
	}
	return e.signature != other.signature || e.means.differing(other.means) != ""
}

func (e *export) key() [2]string { return [2]string{e.in.module(), e.name} }

// A surface is the exports of the changed files on one side.
type surface struct {
	list   []*export
	at     map[[2]string]*export // by module and name
	byName map[string][]*export  // only those with a shape
	tree   *reader
	scopes map[string]*goScope // by module
}

func newSurface(tree fs.FS) *surface {
	return &surface{
		at: map[[2]string]*export{}, byName: map[string][]*export{}, scopes: map[string]*goScope{},
		tree: &reader{tree, maxGoFiles, maxScopeBytes},
	}
}

// include adds what a version exports.
func (s *surface) include(v *version) {
	if v.isPublicGo() && s.scopes[v.module()] == nil {
		s.scopes[v.module()] = readScope(s.tree, v)
	}
	exports(v, s.scopes[v.module()], s.add)
}

// surfaces gives the exports that the change can have touched, before and after it.
func surfaces(before, after fs.FS, sources []*source) (base, head *surface) {
	base, head = newSurface(before), newSurface(after)
	included := map[string]bool{}
	for _, s := range sources {
		if !s.cosmetic || s.OldPath != "" {
			base.include(s.base)
			head.include(s.head)
			included[s.Path] = true
		}
	}
	// A new target of an alias changes signatures in its package's other files too.
	for _, module := range slices.Sorted(maps.Keys(head.scopes)) {
		was, now := base.scopes[module], head.scopes[module]
		if was == nil || !now.retargets(was) {
			continue
		}
		for _, name := range now.files() {
			if included[name] {
				continue
			}
			if v, ok := readVersion(head.tree, name, "100644"); ok {
				base.include(v)
				head.include(v)
			}
		}
	}
	return base, head
}

// find returns the export that has e's module and name, or nil.
func (s *surface) find(e *export) *export { return s.at[e.key()] }

func (s *surface) add(e export) {
	switch first := s.find(&e); {
	case first == nil:
		s.at[e.key()], s.list = &e, append(s.list, &e)
		if e.shape != "" {
			s.byName[e.name] = append(s.byName[e.name], &e)
		}
	case e.shape != first.shape && e.shape != "": // an overload
		first.shape, first.signature = first.shape+"; "+e.shape, first.signature+"; "+e.signature
		if first.means != nil {
			maps.Copy(first.means, e.means)
		}
	}
}

// origin follows a re-export to a declaration among the changed files, if there is one.
func (s *surface) origin(e *export) *export {
	if same := s.byName[e.name]; e.shape == "" && len(same) == 1 {
		return same[0]
	}
	return e
}

func compareAPI(base, head *surface) (out []evidence.APIChange) {
	type change struct {
		*export
		edit evidence.Edit
		was  *export // for a changed one
	}
	var changes []change
	arrived := map[*export]bool{}
	for _, was := range base.list {
		if now := head.find(was); now != nil {
			// Where both sides only pass a name on, its own module reports it.
			if a, b := base.origin(was), head.origin(now); was.shape+now.shape != "" && a.differs(b) {
				changes = append(changes, change{b, evidence.Changed, a})
			}
			continue
		}
		if i := slices.IndexFunc(head.byName[was.name], func(now *export) bool {
			return now.shape == was.shape && !arrived[now] && base.find(now) == nil
		}); i >= 0 {
			now := head.byName[was.name][i]
			arrived[now], changes = true, append(changes, change{now, evidence.Moved, nil})
		} else {
			changes = append(changes, change{was, evidence.Removed, nil})
		}
	}
	for _, now := range head.list {
		if !arrived[now] && base.find(now) == nil {
			changes = append(changes, change{now, evidence.Added, nil})
		}
	}

	fates := fates{}
	for _, c := range changes {
		fates.note(c.in, c.name, c.edit)
	}
	order := []evidence.Edit{evidence.Removed, evidence.Changed, evidence.Moved, evidence.Added}
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(slices.Index(order, a.edit)-slices.Index(order, b.edit), btoi(a.in.generated)-btoi(b.in.generated), btoi(a.shape == "")-btoi(b.shape == ""))
	})
	said := map[[2]string]bool{}
	for _, c := range changes {
		key := [2]string{c.name, string(c.edit)}
		if fates.follows(c.in, c.name, c.edit) || c.shape == "" && said[key] {
			continue
		}
		a := evidence.APIChange{Name: c.in.qualify(c.name), Edit: c.edit, File: c.in.path}
		if c.edit == evidence.Changed {
			a.Old, a.New = c.was.signature, c.signature
			if a.Old == a.New {
				a.Old += c.was.means.differing(c.means)
				a.New += c.means.differing(c.was.means)
			}
		}
		said[key], out = true, append(out, a)
	}
	return out
}
