package goreach

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/lazy"
)

// A symbol is something of a dependency that the repository uses.
type symbol struct {
	name   string
	node   *node
	starts []*vertex
	// behind are methods of its results that the repository reaches only through an interface.
	behind []*vertex
	sites  []evidence.Site
	broken []evidence.Site    // the sites that no longer compile
	change evidence.UseChange // if it is removed, or has another signature
	named  bool
	silent bool // an ordinary import, which is worth naming only for a change that no other use leads to
}

type comparison struct {
	*graph
	before, after *side
	symbols       map[string]*symbol
	places        map[*vertex]evidence.Place
}

func compare(before, after *side) {
	c := &comparison{
		graph:  &graph{vertices: map[string]*vertex{}, edges: map[[2]*vertex]bool{}},
		before: before, after: after, symbols: map[string]*symbol{}, places: map[*vertex]evidence.Place{},
	}
	// What follows a name that is gone has no types, so the new side starts from the old one's references too.
	var used []string
	for _, root := range before.roots {
		for _, r := range root.refs {
			if r.how == named {
				used = append(used, r.key)
			}
		}
	}
	slices.Sort(used)
	used = slices.Compact(used)
	sides := []*reach{before.solve(nil), after.solve(used)}
	for _, r := range sides {
		r.link(c.graph)
	}
	c.collect(sides)
	c.collectBoxed(sides)
	c.markChanged(used)
	c.findBehind()
	for module, result := range before.report.Modules {
		if !before.stopped() {
			c.judge(module, result)
		}
	}
}

// collect gathers the repository's uses.
func (c *comparison) collect(sides []*reach) {
	now := map[token.Pos]ref{}
	for _, root := range c.after.roots {
		for _, r := range root.refs {
			if r.how == named && (!isKey(now, r.pos) || !isField(r.obj)) {
				now[r.pos] = r
			}
		}
	}
	failing := map[evidence.Site]token.Pos{}
	for _, e := range slices.Backward(c.after.errors) {
		if !slices.ContainsFunc(c.before.errors, func(old types.Error) bool { return old.Pos == e.Pos }) {
			failing[c.site(e.Pos, "")] = e.Pos
		}
	}
	for _, side := range sides {
		for _, root := range side.roots {
			for _, r := range root.refs {
				if side.isNew && r.how != dispatched && r.how != imported {
					continue
				}
				s := c.note(side.side, root, r)
				if s == nil || side.isNew {
					continue
				}
				at, fails := failing[c.site(r.pos, "")]
				if change := c.breaks(s, r, now[r.pos], fails && at == r.pos); change != "" {
					s.change, s.broken = change, append(s.broken, c.site(r.pos, root.name))
				}
			}
		}
	}
}

// shipped gives the starts of the wanted symbols that are used outside tests.
func (c *comparison) shipped(wanted func(*symbol) bool) (start []*vertex) {
	for _, s := range c.symbols {
		if wanted(s) && slices.ContainsFunc(s.sites, func(at evidence.Site) bool { return !at.Test }) {
			start = append(start, s.starts...)
		}
	}
	return start
}

// collectBoxed adds the methods that are called on what the repository boxes, and that no other use leads to.
func (c *comparison) collectBoxed(sides []*reach) {
	reached := search(c.shipped(func(s *symbol) bool { return !s.silent }), outward, nil)
	for _, side := range sides {
		for _, root := range side.roots {
			for _, b := range root.boxes {
				for _, boxed := range side.box(b) {
					for _, key := range boxed.live {
						if !isKey(reached, c.vertex(key)) {
							c.note(side.side, root, ref{key: key, pos: b.pos, how: dispatched})
						}
					}
				}
			}
		}
	}
}

func isField(obj types.Object) bool {
	v, ok := obj.(*types.Var)
	return ok && v.IsField()
}

// breaks tells whether the reference was, which now resolves to is, has lost its symbol or its signature.
func (c *comparison) breaks(s *symbol, was, is ref, fails bool) evidence.UseChange {
	if was.how == implemented && fails {
		if old, now := c.before.nodes[was.key+shapeKey], c.after.nodes[was.key+shapeKey]; now != nil && old.sum != now.sum {
			s.starts = append(s.starts, c.vertex(was.key+shapeKey))
			return evidence.UseSignature
		}
	}
	if was.how != named {
		return ""
	}
	var now string
	if is.obj != nil && is.obj.Name() == was.obj.Name() && isField(is.obj) == isField(was.obj) {
		now = c.after.signature(origin(is.obj))
		if is.key != "" {
			s.starts = append(s.starts, c.vertex(is.key))
		}
	} else if n := c.after.nodes[was.key]; n != nil && (!fails || is.obj != nil || !strings.Contains(n.name, ".")) {
		now = n.signature
	} else {
		return evidence.UseRemoved
	}
	if now != s.node.signature {
		return evidence.UseSignature
	}
	return ""
}

func (c *comparison) note(side *side, root *node, r ref) *symbol {
	n := side.nodes[r.key]
	if n == nil {
		return nil
	}
	if old := c.before.nodes[r.key]; old != nil {
		n = old // it has the name by which the repository knows it
	}
	name := n.unit.Name + "." + n.name
	id := n.unit.types.Path() + "." + n.name
	s := c.symbols[id]
	if s == nil {
		s = &symbol{name: name, node: n, silent: true}
		c.symbols[id] = s
	}
	if r.how == named && !s.named {
		s.node = n
	}
	s.named, s.silent = s.named || r.how == named, s.silent && r.how == imported
	if v := c.vertex(r.key); !slices.Contains(s.starts, v) {
		s.starts = append(s.starts, v)
	}
	s.sites = append(s.sites, c.site(r.pos, root.name))
	return s
}

func (c *comparison) site(pos token.Pos, in string) evidence.Site {
	at := c.before.fset.PositionFor(pos, false)
	file, source := c.before.relative(at.Filename), c.before.parsed[at.Filename]
	forTests := isUnshipped(file) || source != nil && source.forFuzzer
	return evidence.Site{File: file, Line: at.Line, In: in, Test: forTests}
}

// private matches the folders from which no other module takes a package.
var private = lazy.Compile(`(^|/)(internal|testdata)/|^(tests?|e2e)/`)

// isUnshipped reports whether only the repository's own tests use a file. A public package of mocks or helpers has other users.
func isUnshipped(file string) bool {
	return lang.CaseFile(file) || lang.RoleOf(file) == lang.Test && private.MatchString(file)
}

// findBehind puts a changed method that no named use leads straight to down to the calls that return its type.
// Those are where the repository says what the method is to do.
func (c *comparison) findBehind() {
	reached := search(c.shipped(func(*symbol) bool { return true }), outward, nil)
	direct := search(c.shipped(func(s *symbol) bool { return s.named }), func(v *vertex) []*vertex {
		return slices.DeleteFunc(slices.Clone(v.out), func(to *vertex) bool { return !c.edges[[2]*vertex{v, to}] })
	}, nil)
	hidden := map[string][]*vertex{} // by the key of their type
	for _, v := range c.order {
		if n := v.node(); v.changed && isKey(reached, v) && !isKey(direct, v) && strings.Contains(n.name, ".") {
			owner := v.key[:strings.LastIndex(v.key, ".")]
			hidden[owner] = append(hidden[owner], v)
		}
	}
	for _, s := range c.symbols {
		if fn, ok := s.node.obj.(*types.Func); ok && s.named {
			for result := range fn.Signature().Results().Variables() {
				s.behind = append(s.behind, hidden[c.before.keys[declared(result.Type())]]...)
			}
		}
	}
}
