package goreach

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// declareInit splits an init function into the parts that share no local
// variable, so that a use of one global does not depend on how all are set up.
func (s *side) declareInit(u *unit, body *ast.BlockStmt) {
	part := make([]int, len(body.List))
	first := map[types.Object]int{}
	join := func(a, b int) {
		from, to := max(part[a], part[b]), min(part[a], part[b])
		for i := range part[:a+1] {
			if part[i] == from {
				part[i] = to
			}
		}
	}
	guard := -1 // a statement that may return, on which all later ones depend
	for i, stmt := range body.List {
		part[i] = i
		if guard >= 0 {
			join(i, guard)
		}
		ast.Inspect(stmt, func(n ast.Node) bool {
			if id, ok := n.(*ast.Ident); ok {
				if obj := u.info.ObjectOf(id); obj != nil && obj.Pkg() == u.types && body.Pos() <= obj.Pos() && obj.Pos() < body.End() {
					if _, seen := first[obj]; !seen {
						first[obj] = i
					}
					join(i, first[obj])
				}
			}
			return true
		})
		ast.Inspect(stmt, func(n ast.Node) bool {
			if _, ok := n.(*ast.ReturnStmt); ok {
				guard = i
			}
			_, literal := n.(*ast.FuncLit)
			return !literal
		})
	}
	walkers := make([]*walker, len(part))
	for i, stmt := range body.List {
		if part[i] == i {
			walkers[i] = s.walker(u, &node{unit: u, pos: stmt.Pos()})
		}
		w := walkers[part[i]]
		w.walk(stmt)
		w.node.broken = w.node.broken || u.hasError(stmt)
	}
	for _, w := range walkers {
		if w != nil {
			s.addInit(w.node)
		}
	}
}

// addInit files a part of an init function under what it sets or else calls, which is all the name that it has.
func (s *side) addInit(n *node) {
	prefix := n.unit.types.Path()
	key := prefix + ".init#"
	if len(n.writes) > 0 {
		key, n.kind = ".init#"+n.writes[0], value // it may move to another package along with what it sets
	} else if len(n.calls) > 0 {
		key += n.calls[0]
	}
	if known := s.nodes[key]; known != nil {
		known.merge(n)
		return
	}
	n.name, s.nodes[key] = "init", n
	s.nodes[prefix+initsKey].refs = append(s.nodes[prefix+initsKey].refs, ref{key: key})
	s.starters = append(s.starters, n)
}

// linkStarters has each variable refer to the initialising code that writes to
// it, and each package's effects to the code that is run for some other end.
func (s *side) linkStarters() {
	keyOf := map[*node]string{}
	for key, n := range s.nodes {
		if n.obj == nil && strings.Contains(key, ".init#") {
			keyOf[n] = key
		}
	}
	effects, changed := map[*node][]string{}, map[string]bool{}
	for _, starter := range s.starters {
		effects[starter] = s.effectsOf(starter, keyOf[starter] != "")
		for _, variable := range effects[starter] {
			changed[variable] = true
		}
	}
	for _, starter := range s.starters {
		key, isInit := keyOf[starter]
		if !isInit {
			key = s.keys[starter.obj]
		}
		if starter.wraps && !changed[key] {
			continue
		}
		for _, variable := range effects[starter] {
			if n := s.nodes[variable]; n != nil {
				n.refs = append(n.refs, ref{key: key})
			}
		}
	}
}

// effectsOf lists the variables that running a starter may write to. Its package's effects stand for any other end.
func (s *side) effectsOf(starter *node, isInit bool) (written []string) {
	registers := false
	seen := map[*node]bool{starter: true}
	for queue := []*node{starter}; len(queue) > 0; queue = queue[1:] {
		written, registers = append(written, queue[0].writes...), registers || queue[0].registers
		for _, callee := range queue[0].calls {
			if n := s.nodes[callee]; n != nil && !seen[n] {
				seen[n], queue = true, append(queue, n)
			}
		}
	}
	if registers || isInit && len(written) == 0 {
		written = append(written, starter.unit.types.Path()+effectsKey)
	}
	slices.Sort(written)
	return slices.Compact(written)
}
