package suite

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strings"

	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// API is how a change alters the names in the code under test.
type API struct {
	// Gone and Fresh are the names, also of modules, that it takes from a file and brings to one.
	Gone, Fresh Set
	// Retired and Coined are those of them that the code itself declares, and does not merely use.
	Retired, Coined Set
	// Resigned are the functions whose signature it changes.
	Resigned Set
}

// renames reports whether one declaration gives way to another. One that only moves does not.
func (api API) renames(old, now string) bool {
	return api.Retired[old] && !api.Coined[old] && api.Coined[now] && !api.Retired[now]
}

// A Diff is the difference between two versions of a unit.
type Diff struct {
	Old, New *Unit
	// Kept maps each old step to the new step that says the same, or more.
	Kept        map[*Step]*Step
	Lost, Added []*Step
	// Extended are the kept steps, assertions aside, that gained arguments, fields or lines.
	Extended []*Step
	// Followed is set if a step was kept only by following a change of the API.
	Followed bool
	// Renamed maps old names to new ones.
	Renamed map[string]string

	api       API
	extending bool
}

// maxPairs bounds the pairs of changed steps that are tried for a rename.
const maxPairs = 100_000

// Compare matches the steps of two units. Layout, order, failure messages,
// the names of locals and what follows from the API's change make no difference.
func Compare(old, now *Unit, api API) *Diff {
	d := &Diff{Old: old, New: now, Kept: map[*Step]*Step{}, Lost: slices.Clone(old.Steps), Added: slices.Clone(now.Steps), Renamed: map[string]string{}, api: api}
	before := map[*Step]string{}
	for _, steps := range [][]*Step{old.Steps, now.Steps} {
		for i := 1; i < len(steps); i++ {
			before[steps[i]] = steps[i-1].Key
		}
	}
	d.pair(func(s *Step) string { return s.lineage() + before[s] })
	d.pair((*Step).lineage)
	d.pair((*Step).identity)
	if len(d.Lost)*len(d.Added) <= maxPairs {
		d.unify()
		d.extending = true
		d.unify()
	}
	return d
}

// identity tells a condition that fails the test from the same one that no longer does.
func (s *Step) identity() string {
	if s.frame == branch && s.Kind == Assertion {
		return "fail " + s.Key
	}
	return s.Key
}

// lineage is the same for equal steps inside equal steps.
func (s *Step) lineage() string {
	if s == nil {
		return ""
	}
	if s.path == "" {
		sum := sha256.Sum256([]byte(s.Parent.lineage() + s.Title() + "\n" + s.identity()))
		s.path = string(sum[:])
	}
	return s.path
}

func (d *Diff) pair(key func(*Step) string) {
	free := map[string][]*Step{}
	for _, s := range d.Added {
		free[key(s)] = append(free[key(s)], s)
	}
	taken := map[*Step]bool{}
	d.Lost = slices.DeleteFunc(d.Lost, func(s *Step) bool {
		k := key(s)
		if len(free[k]) == 0 {
			return false
		}
		d.Kept[s], free[k], taken[free[k][0]] = free[k][0], free[k][1:], true
		return true
	})
	d.Added = slices.DeleteFunc(d.Added, func(s *Step) bool { return taken[s] })
}

func (d *Diff) unify() {
	d.Lost = slices.DeleteFunc(d.Lost, func(old *Step) bool {
		i := slices.IndexFunc(d.Added, func(now *Step) bool {
			return (old.Kind != Assertion || now.Kind == Assertion) && d.try(func() bool { return d.covers(old, now) })
		})
		if i < 0 {
			return false
		}
		d.Kept[old] = d.Added[i]
		if d.extending {
			d.Extended = append(d.Extended, old)
		}
		d.Added = slices.Delete(d.Added, i, i+1)
		return true
	})
}

// try keeps what match concluded only if it succeeds.
func (d *Diff) try(match func() bool) bool {
	renamed, followed := maps.Clone(d.Renamed), d.Followed
	if match() {
		return true
	}
	d.Renamed, d.Followed = renamed, followed
	return false
}

// covers reports whether now says all that old did.
func (d *Diff) covers(old, now *Step) bool {
	a, b := old.Tokens, now.Tokens
	if old.Kind != Assertion {
		if i, j := a.Index("=", ":="), b.Index("=", ":="); i > 0 && j > 0 && old.Kind == Plain {
			resigned := slices.ContainsFunc(Calls(a[i:]), func(c Call) bool { return d.api.Resigned[c.Name()] })
			if resigned && j != i || a[0].Is("const", "let", "var") && b[0].Is("const", "let", "var") && d.same(a[1:2], b[1:2]) || i == j && d.same(a[:i], b[:j]) {
				d.Followed = d.Followed || resigned
				a, b = a[i+1:], b[j+1:]
			}
		}
		return d.same(a, b)
	}
	if d.extending {
		return false
	}
	// One more condition makes an assertion stricter.
	and, or := "and", "or"
	if old.frame == branch {
		and, or = "||", "&&"
	}
	if at := b.Index(and); at > 0 && a.Index(and) < 0 && (old.frame == branch || b.Index(or, "if") < 0) && a[0].Text == b[0].Text {
		return slices.ContainsFunc(b[1:].Split(and), func(part syntax.Tokens) bool { return d.same(a[1:], part) })
	}
	return d.same(a, b)
}

var stricter = map[string]string{"equal": "strictEqual", "deepEqual": "deepStrictEqual", "toEqual": "toStrictEqual", "==": "===", "!=": "!==", "assertEquals": "assertEqual"}

func (d *Diff) same(a, b syntax.Tokens) bool {
	a, b = d.unqualified(a, d.Old.File, d.New.File), d.unqualified(b, d.New.File, d.Old.File)
	j := 0
	for i, x := range a {
		if x.Is("toThrow", "toThrowError") && a[:i].Index("not") >= 0 && a[i:].Canonical() != b[min(j, len(b)):].Canonical() {
			return false // naming the error that must not be thrown allows all others
		}
		for b.At(j).Is("await", "async", "defer") && !x.Is("await", "async", "defer") {
			j++
		}
		y := b.At(j)
		j++
		switch {
		case x.Kind != y.Kind:
			return false
		case x.Kind == syntax.Ident:
			if stricter[x.Text] != y.Text && !d.rename(x.Text, y.Text) {
				return false
			}
		case x.Kind == syntax.String:
			label := d.extending && a.At(i-1).Is(":", "=") && a.At(i-2).Is("name", "desc", "description", "title", "label", "id")
			if x.Value != y.Value && !label && !d.sameString(x.Value, y.Value) {
				return false
			}
		case x.Value != y.Value && (x.Kind != syntax.Punct || stricter[x.Text] != y.Text):
			return false
		case len(x.Children)+len(y.Children) == 0 || d.try(func() bool { return d.same(x.Children, y.Children) }):
		case x.Is("(") && (d.api.Resigned[a.At(i-1).Text] || d.api.Gone[a.At(i-1).Text] && d.api.Fresh[b.At(j-2).Text]):
			d.Followed = true
			if !d.among(x.Children, y.Children) {
				return false
			}
		case !d.extending && !narrows(a.At(i-1), x, y) || !d.among(x.Children, y.Children):
			return false
		}
	}
	return j == len(b)
}

// narrows reports whether more arguments make an assertion of an error stricter.
func narrows(callee, old, now syntax.Token) bool {
	return callee.Is("raises", "warns") && now.Children.Index("match") > 0 || callee.Is("toThrow", "toThrowError") && len(old.Children) == 0
}

// unqualified drops semicolons, and the module in front of a name that moved or that the other file imports by itself or is a part of.
func (d *Diff) unqualified(ts syntax.Tokens, f, other *File) syntax.Tokens {
	var out syntax.Tokens
	for i := 0; i < len(ts); i++ {
		module, name := f.Imports[ts[i].Text], ts.At(i+2).Text
		switch qualifies := module != "" && ts.At(i+1).Is("."); {
		case qualifies && d.api.Gone[name] && d.api.Fresh[name]:
			d.Followed = true
			i++
		case qualifies && (other.Imports[name] == module || other.Imports[name] == module+"."+name):
			i++
		case qualifies && other.isPartOf(ts[i].Text, module):
			i++
		case ts[i].Kind != syntax.End:
			out = append(out, ts[i])
		}
	}
	return out
}

// among reports whether the elements of a are among those of b, in order.
func (d *Diff) among(a, b syntax.Tokens) bool {
	rest := b.Split(",")
	for _, x := range a.Split(",") {
		i := slices.IndexFunc(rest, func(y syntax.Tokens) bool { return d.try(func() bool { return d.same(x, y) }) })
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

func (d *Diff) rename(old, now string) bool {
	if known, ok := d.Renamed[old]; ok || old == now {
		return old == now || known == now
	}
	switch {
	case slices.Contains(slices.Collect(maps.Values(d.Renamed)), now):
		return false
	case d.api.renames(old, now):
		d.Followed = true
	case !d.Old.File.bound[old] || !d.New.File.bound[now] || d.Old.Names()[now] || d.New.Names()[old]:
		return false
	case !d.Old.Locals()[old] && (d.New.File.bound[old] || d.Old.File.bound[now] || d.Old.File.Imports[old] != d.New.File.Imports[now]):
		return false // another helper or import, not the same one by a new name
	}
	d.Renamed[old] = now
	return true
}

var (
	modulePath = lazy.Compile(`^[\w@.-]*[./][\w./-]+$`)
	pathWord   = lazy.Compile(`[\w-]+`)
)

// sameString accepts the path of something that moved, and while extending, text that only gained lines.
func (d *Diff) sameString(a, b string) bool {
	if !d.extending {
		return false
	}
	if modulePath.MatchString(a) && modulePath.MatchString(b) {
		return d.api.Moves(a, b)
	}
	return strings.Contains(a, "\n") && len(LostLines(a, b)) == 0
}

// Moves reports whether two paths of a module or a name differ only in parts that are gone or fresh.
func (api API) Moves(old, now string) bool {
	a, b := pathWord.FindAllString(old, -1), pathWord.FindAllString(now, -1)
	return slices.ContainsFunc(a, func(w string) bool { return api.Gone[w] }) || slices.ContainsFunc(b, func(w string) bool { return api.Fresh[w] && !slices.Contains(a, w) })
}

// LostLines gives the indexes of the lines of old that now lacks, in whatever
// order. Blank lines and a comma at a line's end make no difference.
func LostLines(old, now string) []int {
	key := func(line string) string { return strings.TrimSuffix(strings.TrimRight(line, "\r\n"), ",") }
	have := map[string]int{}
	for line := range strings.Lines(now) {
		have[key(line)]++
	}
	var lost []int
	for i, line := range strings.Split(old, "\n") {
		have[key(line)]--
		if have[key(line)] < 0 && strings.TrimSpace(line) != "" {
			lost = append(lost, i)
		}
	}
	return lost
}

// Locals are the names that the unit itself binds.
func (u *Unit) Locals() Set {
	if u.locals == nil {
		u.locals = bound(u.Tokens, u.File.Language)
	}
	return u.locals
}
