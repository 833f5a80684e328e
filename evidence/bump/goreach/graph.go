package goreach

// A graph joins what is reached on both sides, by key.
type graph struct {
	vertices map[string]*vertex
	order    []*vertex
	edges    map[[2]*vertex]bool // whether there is one that is not through an interface
}

type vertex struct {
	key      string
	old, new *node
	out, in  []*vertex
	changed  bool
	dynamic  bool // it is used through an interface, and so by its name
}

// node gives the new declaration, or else the old one, or nil.
func (v *vertex) node() *node {
	if v.new != nil {
		return v.new
	}
	return v.old
}

func (g *graph) vertex(key string) *vertex {
	v := g.vertices[key]
	if v == nil {
		v = &vertex{key: key}
		g.vertices[key], g.order = v, append(g.order, v)
	}
	return v
}

func (g *graph) link(from, to string, dynamic bool) {
	a, b := g.vertex(from), g.vertex(to)
	b.dynamic = b.dynamic || dynamic
	direct, known := g.edges[[2]*vertex{a, b}]
	g.edges[[2]*vertex{a, b}] = direct || !dynamic
	if !known {
		a.out, b.in = append(a.out, b), append(b.in, a)
	}
}

func outward(v *vertex) []*vertex { return v.out }

// search visits start and what next leads to, the nearest first, until visit returns false.
func search(start []*vertex, next func(*vertex) []*vertex, visit func(*vertex) bool) map[*vertex]int {
	distance := map[*vertex]int{}
	var queue []*vertex
	add := func(all []*vertex, d int) {
		for _, v := range all {
			if !isKey(distance, v) {
				distance[v], queue = d, append(queue, v)
			}
		}
	}
	for add(start, 0); len(queue) > 0; queue = queue[1:] {
		v := queue[0]
		if visit != nil && !visit(v) {
			break
		}
		add(next(v), distance[v]+1)
	}
	return distance
}

// leadingTo gives the vertices from which one that is wanted can be reached.
func (g *graph) leadingTo(wanted func(*vertex) bool) map[*vertex]int {
	var start []*vertex
	for _, v := range g.order {
		if wanted(v) {
			start = append(start, v)
		}
	}
	return search(start, func(v *vertex) []*vertex { return v.in }, nil)
}
