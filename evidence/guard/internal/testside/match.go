package testside

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// maxMatches bounds the pairs of removed and added units that are tried for a move.
const maxMatches = 20_000

// pairUnchanged pairs the tests that a file keeps as they were, and forgets their code.
func (c *Change) pairUnchanged(f *file) {
	if f.old == nil || f.now == nil {
		return
	}
	byName := map[string][]*suite.Unit{}
	for _, u := range slices.Concat(f.old.Cases(), f.now.Cases()) {
		byName[u.Name()] = append(byName[u.Name()], u)
	}
	for _, both := range byName {
		if len(both) == 2 && both[0].File != both[1].File && suite.Same(both[0], both[1]) {
			d := &suite.Diff{Old: both[0], New: both[1]}
			c.diffs[d.Old], c.origins[d.New] = d, d
		}
	}
	f.old.Forget(c.isPaired)
	f.now.Forget(c.isPaired)
}

func (c *Change) isPaired(u *suite.Unit) bool { return c.diffs[u] != nil || c.origins[u] != nil }

// match pairs each old unit with its new version: by name, or else by what it says.
func (c *Change) match() {
	home := map[*suite.File]string{} // where a name is unique: a Go package, or a file under its new path
	for _, f := range c.files {
		place := f.Path
		if lang.Of(place).Packaged {
			place = path.Dir(place)
		}
		if f.old != nil {
			home[f.old], c.gone = place, append(c.gone, f.old.Units...)
		}
		if f.now != nil {
			home[f.now], c.added = place, append(c.added, f.now.Units...)
		}
	}
	c.gone, c.added = slices.DeleteFunc(c.gone, c.isPaired), slices.DeleteFunc(c.added, c.isPaired)
	named := func(u *suite.Unit) string { return home[u.File] + "\n" + u.Name() }
	same := func(u *suite.Unit) string { return named(u) + "\n" + u.Tokens.Canonical() }
	c.pair(same, always)
	c.pair(named, func(d *suite.Diff) bool { return len(d.Lost) == 0 })
	c.pair(named, always)
	c.pair(func(u *suite.Unit) string { return u.Title }, func(d *suite.Diff) bool { return len(d.Lost) == 0 })
	if len(c.gone)*len(c.added) <= maxMatches {
		c.pair(func(*suite.Unit) string { return "" }, func(d *suite.Diff) bool { return len(d.Lost) == 0 && len(d.Kept) > 0 })
	}
	c.pair(func(u *suite.Unit) string { return u.Title }, func(d *suite.Diff) bool { return len(d.Kept) >= len(d.Lost) })

	for _, u := range c.gone {
		c.changed(u).gone = append(c.changed(u).gone, u)
	}
	for _, u := range c.added {
		f := c.changed(u)
		f.added, f.steps = append(f.added, u), append(f.steps, u.Steps...)
	}
	for _, from := range c.files {
		for _, d := range c.each(from) {
			f := c.changed(d.New)
			f.steps = append(f.steps, d.Added...)
		}
	}
}

func always(*suite.Diff) bool { return true }

// pair matches the units that are left and agree on kind and key, where accept allows.
func (c *Change) pair(key func(*suite.Unit) string, accept func(*suite.Diff) bool) {
	free := map[string][]*suite.Unit{}
	for _, u := range c.added {
		free[key(u)] = append(free[key(u)], u)
	}
	c.gone = slices.DeleteFunc(c.gone, func(old *suite.Unit) bool {
		for _, now := range free[key(old)] {
			// A helper may become a value or a hook. Tests, and the units that have no name, keep their kind.
			keepsKind := min(now.Kind, old.Kind) == suite.Case || old.Title == ""
			if c.isPaired(now) || keepsKind && now.Kind != old.Kind {
				continue
			}
			if d := suite.Compare(old, now, c.api); accept(d) {
				c.diffs[old], c.origins[now] = d, d
				return true
			}
		}
		return false
	})
	c.added = slices.DeleteFunc(c.added, c.isPaired)
}

// each lists the diffs of a file's old units, in order.
func (c *Change) each(f *file) []*suite.Diff {
	var diffs []*suite.Diff
	if f.old != nil {
		for _, u := range f.old.Units {
			if d := c.diffs[u]; d != nil {
				diffs = append(diffs, d)
			}
		}
	}
	return diffs
}

// reach returns a unit and the helpers and values beside it that it uses, directly or not.
func (t *tree) reach(u *suite.Unit) []*suite.Unit {
	var others []*suite.Unit
	for _, name := range t.beside(u.File.Path) {
		if f := t.suite(name); f != nil {
			others = append(others, f.Units...)
		}
	}
	reached := []*suite.Unit{u}
	for i := 0; i < len(reached); i++ {
		others = slices.DeleteFunc(others, func(o *suite.Unit) bool {
			used := o != u && (o.Kind == suite.Helper || o.Kind == suite.Value) && reached[i].Names()[o.Title]
			if used {
				reached = append(reached, o)
			}
			return used
		})
	}
	return reached
}

var word = lazy.Compile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)

func titleWords(title string) suite.Set {
	words := suite.Set{}
	for _, w := range word.FindAllString(title, -1) {
		w = strings.TrimSuffix(strings.ToLower(w), "s")
		if !slices.Contains([]string{"test", "should", "the", "a", "when", "it", "i"}, w) {
			words[w] = true
		}
	}
	return words
}

// share is the part of a that b has too.
func share(a, b suite.Set) float64 {
	common := 0
	for name := range a {
		if b[name] {
			common++
		}
	}
	return float64(common) / float64(max(len(a), 1))
}

func substance(steps []*suite.Step) suite.Set {
	all := suite.Set{}
	for _, s := range steps {
		addMissing(all, suite.Substance(s.Tokens), nil)
	}
	return all
}

// counterpart returns the added step that is most like a lost one, or nil.
func counterpart(lost *suite.Step, added []*suite.Step) *suite.Step {
	features := func(s *suite.Step) suite.Set {
		set := suite.Substance(s.Tokens)
		addMissing(set, suite.Names(s.Tokens), nil)
		return set
	}
	var best *suite.Step
	own, most := features(lost), 0.5
	for _, s := range added[:min(len(added), 500)] {
		other := features(s)
		if score := share(own, other) + share(other, own); s.Kind == lost.Kind && score > most {
			best, most = s, score
		}
	}
	return best
}
