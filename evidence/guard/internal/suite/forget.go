package suite

import (
	"maps"
	"slices"
)

// Same reports whether two versions of a unit are written alike, layout aside.
func Same(a, b *Unit) bool {
	sameKey := func(x, y *Step) bool { return x.Key == y.Key }
	return slices.EqualFunc(a.Steps, b.Steps, sameKey) && a.Tokens.Canonical() == b.Tokens.Canonical()
}

// Forget frees the code of the tests that need no comparing, which is most of a file's memory.
// Each keeps its name, its place, what turns it off, and the names that it takes from outside.
func (f *File) Forget(needless func(*Unit) bool) {
	for _, u := range f.Units {
		if u.Kind != Case || !needless(u) {
			// A part of the file's list of tokens would keep all of it alive.
			u.Tokens = slices.Clone(u.Tokens)
			for _, s := range u.Steps {
				if s.Parent == nil && u.Kind != Case {
					s.Tokens, s.written = slices.Clone(s.Tokens), slices.Clone(s.written)
				}
			}
			continue
		}
		names := maps.Clone(u.Names())
		maps.DeleteFunc(names, func(name string, _ bool) bool { return u.Locals()[name] && !f.Language.Indented })
		u.outside = slices.Sorted(maps.Keys(names))
		u.Tokens, u.Steps, u.names, u.locals = nil, nil, nil, nil
	}
	f.Tokens = nil
}
