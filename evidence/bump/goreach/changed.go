package goreach

import "slices"

// markChanged decides which of the reached declarations differ. used, which is sorted, has those that the repository names.
func (c *comparison) markChanged(used []string) {
	for _, v := range c.order {
		v.old, v.new = c.before.nodes[v.key], c.after.nodes[v.key]
	}
	for _, s := range c.symbols {
		for _, v := range s.starts {
			v.dynamic = v.dynamic || !s.named
		}
	}
	r := &renames{graph: c.graph, partner: map[*vertex]*vertex{}}
	for _, v := range c.order {
		if v.old != nil && v.new != nil {
			v.changed = !r.same(v.old, v.new)
		}
	}
	for ; len(r.pending) > 0; r.pending = r.pending[1:] {
		was, is := r.pending[0], r.partner[r.pending[0]]
		was.changed = !r.same(was.old, is.new)
		is.changed = was.changed
	}
	for _, v := range c.order {
		n := v.node()
		if n == nil {
			continue
		}
		if _, named := slices.BinarySearch(used, v.key); v.old == nil || v.new == nil {
			// A constant that comes or goes matters only by what it does to the code that names it.
			v.changed = v.changed || named || r.partner[v] == nil && n.value == ""
		}
		// A module that is no longer built was dropped by code that changed, and is not to blame.
		result := c.before.report.Modules[n.unit.module]
		v.changed = v.changed && n.kind != hub && result != nil && result.To != ""
	}
}

// renames pairs a declaration that went with one that came, where code that is otherwise the same names one for the other.
type renames struct {
	*graph
	partner map[*vertex]*vertex
	pending []*vertex // those that went, until they are compared with their partners
}

func (r *renames) same(a, b *node) bool {
	return a.sum == b.sum || a.folded == b.folded && slices.EqualFunc(a.names, b.names, r.pair)
}

func (r *renames) pair(oldKey, newKey string) bool {
	was, is := r.vertices[oldKey], r.vertices[newKey]
	switch {
	case oldKey == newKey:
		return true
	case was == nil || is == nil || was.old == nil || was.new != nil || is.new == nil || is.old != nil || was.dynamic || is.dynamic:
		return false
	case r.partner[was] == nil && r.partner[is] == nil:
		r.partner[was], r.partner[is], r.pending = is, was, append(r.pending, was)
	}
	return r.partner[was] == is
}
