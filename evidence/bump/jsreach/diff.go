package jsreach

import (
	"cmp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/bump/internal/literal"
	"autonom/evidence/internal/brief"
	"autonom/evidence/lazy"
)

// A change is a unit that differs. One side is nil if it was added or removed.
type change struct{ old, now *unit }

func (c change) unit() *unit { return cmp.Or(c.now, c.old) }

// changes compares two reaches. Code that only moved or was renamed is no change.
func changes(old, now *reach) []change {
	before, after := slices.Clone(old.units), slices.Clone(now.units)
	paired := map[*unit]*unit{}
	type identity struct {
		pkg, file, name string
		digest          digest
	}
	// match pairs off the units that id takes for the same, and leaves the rest.
	match := func(same bool, id func(*unit) identity) {
		index, taken := map[identity][]*unit{}, map[*unit]bool{}
		for _, u := range before {
			key := id(u)
			index[key] = append(index[key], u)
		}
		after = slices.DeleteFunc(after, func(u *unit) bool {
			key := id(u)
			if len(index[key]) == 0 {
				return false
			}
			other := index[key][0]
			index[key], taken[other] = index[key][1:], true
			if !same {
				paired[u] = other
			}
			return true
		})
		before = slices.DeleteFunc(before, func(u *unit) bool { return taken[u] })
	}
	match(true, func(u *unit) identity {
		return identity{u.module.pkg.name, u.module.inPackage(), u.name, u.digest(byName)}
	})
	match(true, func(u *unit) identity {
		return identity{u.module.pkg.name, u.module.inPackage(), u.name, u.digest(byContent)}
	})
	match(false, func(u *unit) identity {
		return identity{pkg: u.module.pkg.name, file: u.module.inPackage(), name: u.kind()}
	})
	match(true, func(u *unit) identity { return identity{u.module.pkg.name, "", u.name, u.digest(byName)} })
	match(true, func(u *unit) identity { return identity{pkg: u.module.pkg.name, digest: u.digest(byContent)} })
	match(false, func(u *unit) identity { return identity{pkg: u.module.pkg.name, name: u.kind()} })

	added := map[*unit]bool{}
	for _, u := range after {
		added[u] = u.alias == nil
	}
	var found []change
	for _, u := range now.units {
		if other := paired[u]; added[u] || other != nil && !sameAlias(other, u) {
			found = append(found, change{other, u})
		}
	}
	for _, u := range before {
		if u.alias == nil {
			found = append(found, change{old: u})
		}
	}
	// Code that both versions have tells the most.
	slices.SortStableFunc(found, func(a, b change) int { return cmp.Compare(a.rank(), b.rank()) })
	return found
}

func (c change) rank() int {
	switch {
	case c.unit().alias != nil || c.unit().module.text == "":
		return 2
	case c.old == nil || c.now == nil:
		return 1
	}
	return 0
}

// kind is what a unit has in common with its other version.
func (u *unit) kind() string {
	if u.alias != nil {
		return "alias " + u.name
	}
	return u.name
}

func sameAlias(old, now *unit) bool {
	return old.alias != nil && now.alias != nil && old.words[0].text == now.words[0].text
}

// classify tells how a symbol changed, given that something which it reaches did.
func classify(old, now *reach, found []change) evidence.UseChange {
	if len(old.heads) > 0 && len(now.heads) == 0 && !now.open || now.stub() && !old.stub() {
		return evidence.UseRemoved
	}
	for _, c := range found {
		switch {
		case c.old == nil || c.now == nil || c.old.shape == "" && !c.old.function || !slices.Contains(now.heads, c.now):
		case c.old.shape != c.now.shape && (c.now.function || c.now.shape != ""):
			return evidence.UseSignature
		case c.old.defaults != c.now.defaults && (c.now.function || c.now.shape != ""):
			return evidence.UseDefault
		}
	}
	if !slices.ContainsFunc(found, func(c change) bool { return !c.unit().literal }) {
		return evidence.UseDefault
	}
	return evidence.UseCode
}

// stub reports whether the symbol is a function that only throws, or is made by one that returns such.
func (w *reach) stub() bool {
	if len(w.heads) != 1 {
		return false
	}
	head := w.heads[0]
	if head.function || len(head.refs) == 0 {
		return head.throws
	}
	maker := head.refs[0].variable
	return maker != nil && len(maker.values) == 1 && maker.values[0].throws
}

// maxExcerpt bounds an excerpt, in characters.
const maxExcerpt = 120

func (c change) place() evidence.Place {
	u := c.unit()
	p := evidence.Place{Symbol: u.name, File: u.module.inPackage(), Line: u.line}
	gone, come := c.old.phrases(), c.now.phrases()
	gone, come = without(gone, come), without(come, gone)
	if len(gone)+len(come) == 0 { // the same phrases in another order, or with other variables
		gone, come = firstDifference(c.old, c.now)
	}
	if len(gone) > 0 {
		p.Old = c.old.excerpt(gone[0])
	}
	if len(come) > 0 {
		p.New, p.Line = c.now.excerpt(come[0]), come[0][0].line
	}
	if c.now != nil && u.module.text != "" {
		p.CoverKey = u.module.file
		for _, phrase := range come {
			p.Lines = append(p.Lines, phrase[0].line)
		}
		p.Lines = slices.Compact(p.Lines)
	}
	went, came := c.old.linesOf(gone), c.now.linesOf(come)
	p.Inert = c.now == nil && u.name != topLevel && !u.isMethod() && u.module.text != ""
	p.Subtle = !u.function || literal.Changed(went, came) || slices.ContainsFunc(came, hidesBranch)
	return p
}

// inlineBranch matches a line of which only a part may run.
var inlineBranch = lazy.Compile(`\bif *\(.*\) *(\{.*\w|[\w$])|\belse +[^{i]| \? |&&|\|\||\?\?|=> *[^{ ]`)

// hidesBranch reports whether the coverage of a line's start may not hold for its end.
func hidesBranch(line string) bool { return len(line) > 2*maxExcerpt || inlineBranch.MatchString(line) }

// linesOf gives the lines that some phrases of u stand on.
func (u *unit) linesOf(phrases []phrase) (found []string) {
	if len(phrases) == 0 {
		return nil
	}
	lines, last := strings.Split(u.module.text, "\n"), 0
	for _, p := range phrases {
		for n := max(p[0].line, last+1); n <= min(p[len(p)-1].line, len(lines)); n++ {
			found, last = append(found, lines[n-1]), n
		}
	}
	return found
}

// A phrase is about a statement, or a head that opens a block.
type phrase []word

func (u *unit) phrases() (all []phrase) {
	if u == nil {
		return nil
	}
	start := 0
	for i, w := range u.words {
		if w.text == "" || w.text == "{‹" || i == len(u.words)-1 || w.text == "," && u.words[i+1].line > w.line && u.words[i+1].variable == nil && i-start > 2 {
			for start < i && u.words[start].text == "›" {
				start++
			}
			if p := phrase(u.words[start : i+1]); p.key() != "" {
				all = append(all, p)
			}
			start = i + 1
		}
	}
	return all
}

func (p phrase) key() string {
	var key strings.Builder
	for _, w := range p {
		if w.variable != nil && !w.variable.top {
			key.WriteByte('$')
		} else if !slices.Contains([]string{"›", "{‹", "function", "=>"}, w.text) {
			key.WriteString(w.text)
		}
	}
	return key.String()
}

func without(all, others []phrase) (rest []phrase) {
	counts := map[string]int{}
	for _, p := range others {
		counts[p.key()]++
	}
	for _, p := range all {
		key := p.key()
		counts[key]--
		if counts[key] < 0 {
			rest = append(rest, p)
		}
	}
	return rest
}

func firstDifference(old, now *unit) (gone, come []phrase) {
	before, after := old.phrases(), now.phrases()
	for i := range min(len(before), len(after)) {
		if !slices.EqualFunc(before[i], after[i], func(a, b word) bool { return a.text == b.text }) {
			return before[i : i+1], after[i : i+1]
		}
	}
	return nil, nil
}

// excerpt gives the lines of a phrase as they are written, or its words if those lines are very long.
func (u *unit) excerpt(p phrase) string {
	if u.module.text == "" {
		return ""
	}
	for len(p) > 1 && (p[len(p)-1].text == "›" || p[len(p)-1].text == "") {
		p = p[:len(p)-1]
	}
	text, number := "", 0
	for line := range strings.Lines(u.module.text) {
		number++
		if number > p[len(p)-1].line || len(text) > 4*maxExcerpt || number > p[0].line && strings.HasPrefix(strings.TrimSpace(line), "/") {
			break
		} else if number >= p[0].line {
			text += line
		}
	}
	if len(text) > 8*maxExcerpt {
		text = ""
		for _, w := range p[:min(len(p), maxExcerpt)] {
			text += strings.NewReplacer("‹", "", "›", ")").Replace(w.text) + " "
		}
	}
	return brief.Line(text, maxExcerpt)
}
