package goreach

import (
	"go/types"
	"slices"
)

// A reach is all that the repository can get to on one side.
type reach struct {
	*side
	seen  map[string]bool
	order []string // of seen
	queue []*node

	boxed   map[string]*boxedType
	types   []*boxedType
	boxers  map[*node][]*boxedType
	invoked map[string][]*types.Interface // by method
	callees map[invoke][]string
}

// A boxedType is a type whose values get into interfaces.
type boxedType struct {
	key     string
	t       types.Type
	open    bool
	methods []*types.Func
	tried   map[invoke]bool
	live    []string // the keys of its methods that are called that way, and of its shape
}

// solve follows references from the repository and from more, until no further method can be called.
func (s *side) solve(more []string) *reach {
	r := &reach{
		side: s, seen: map[string]bool{}, queue: slices.Clone(s.roots), boxed: map[string]*boxedType{},
		boxers: map[*node][]*boxedType{}, invoked: map[string][]*types.Interface{}, callees: map[invoke][]string{},
	}
	for _, key := range more {
		r.add(key)
	}
	for len(r.queue) > 0 && !s.stopped() {
		for ; len(r.queue) > 0; r.queue = r.queue[1:] {
			r.visit(r.queue[0])
		}
		for _, b := range r.types {
			r.dispatch(b)
		}
	}
	return r
}

func (r *reach) add(key string) {
	if n := r.nodes[key]; n != nil && !r.seen[key] {
		r.seen[key], r.order, r.queue = true, append(r.order, key), append(r.queue, n)
	}
}

func (r *reach) visit(n *node) {
	if n.broken {
		r.doubt(n.unit, n.unit.ImportPath+"."+n.name+" could not be read or does not compile")
	}
	for _, ref := range n.refs {
		r.add(ref.key)
	}
	for _, b := range n.boxes {
		r.boxers[n] = append(r.boxers[n], r.box(b)...)
	}
	for _, call := range n.invokes {
		if !slices.Contains(r.invoked[call.name], call.on) {
			r.invoked[call.name] = append(r.invoked[call.name], call.on)
		}
	}
}

// box gives the types that are boxed along with b.
func (r *reach) box(b box) (all []*boxedType) {
	inside(b.t, map[types.Type]bool{}, func(t types.Type) bool {
		name := declared(t)
		if types.IsInterface(t) || name == nil && as[*types.Struct](t) == nil {
			return b.open
		}
		key := r.typeString(t)
		if name != nil && name.Parent() != name.Pkg().Scope() {
			key += r.typeString(t.Underlying())
		}
		known := r.boxed[key]
		if known == nil {
			known = &boxedType{key: "#boxed " + key, t: t, tried: map[invoke]bool{}}
			known.methods = slices.DeleteFunc(methods(t), func(m *types.Func) bool { return r.keys[m.Origin()] == "" })
			r.boxed[key], r.types = known, append(r.types, known)
		}
		known.open = known.open || b.open
		if len(known.methods) > 0 || r.keys[name] != "" {
			all = append(all, known)
		}
		return b.open
	})
	return all
}

func (r *reach) dispatch(b *boxedType) {
	try := func(name, key string) {
		for _, on := range r.invoked[name] {
			call := invoke{name, on}
			attempt := invoke{name + key, on}
			if b.tried[attempt] {
				continue
			}
			b.tried[attempt] = true
			if satisfies(b.t, on) {
				r.callees[call] = append(r.callees[call], key)
				if !slices.Contains(b.live, key) {
					b.live = append(b.live, key)
				}
				r.add(key)
			}
		}
	}
	for _, m := range b.methods {
		try(m.Name(), r.keys[m.Origin()])
		if b.open && m.Exported() {
			try(anyMethod, r.keys[m.Origin()])
		}
	}
	if key := r.keys[declared(b.t)]; key != "" && b.open {
		try(shapeKey, key+shapeKey)
	}
}

// link adds this side's edges to g. A method that is called through an interface is put down to the
// code that boxed its type, and to the interface's method if that is a dependency's. It is not put down
// to every caller, or each that prints an error would depend on all errors.
func (r *reach) link(g *graph) {
	for _, key := range r.order {
		n := r.nodes[key]
		g.vertex(key)
		for _, ref := range n.refs {
			g.link(key, ref.key, ref.how == dispatched)
		}
		for _, b := range r.boxers[n] {
			g.link(key, b.key, true)
		}
		if fn, ok := n.obj.(*types.Func); ok && fn.Signature().Recv() != nil && types.IsInterface(fn.Signature().Recv().Type()) {
			for _, call := range n.invokes {
				for _, callee := range r.callees[call] {
					g.link(key, callee, false)
				}
			}
		}
	}
	for _, b := range r.types {
		for _, key := range b.live {
			g.link(b.key, key, true)
		}
	}
}
