package guard

import (
	"autonom/evidence"
	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// callCounters finds state that outlives a call, only ever counts up or flips, and picks the answer.
func (p *program) callCounters() []site {
	lasting := map[string]bool{}
	indices := map[*syntax.Token]bool{} // the first tokens of what indexes a literal list
	for _, s := range p.spots {
		if t, list := s.at(0), s.at(-1); t.Is("[") && len(t.Children) > 0 && (p.constants[list.Text] != nil || list.Kind == syntax.Group && isLiteral(list.Children)) {
			indices[&t.Children[0]] = true
		}
		if s.in == nil && s.at(0).Is("=") {
			lasting[declaredName(s)] = true
		}
		if s.in == nil && s.at(-1).Is("var", "let") || s.at(-1).Is("global", "nonlocal") {
			lasting[s.at(0).Text] = true
		}
	}
	for _, r := range p.routines {
		lasting[r.name] = lasting[r.name] || r.outer == nil && p.language != lang.Go // it may carry a property
	}
	counted, undone, decides := map[string]reference{}, map[string]bool{}, map[string]bool{}
	var order []string
	for _, r := range p.refs {
		if name := r.at(0).Text; r.in == nil || !lasting[name] || r.in.takes(r.list[r.i:r.i+1]) {
			continue
		}
		name, next, operand := r.path, r.at(r.length), r.at(r.length+1)
		if last := r.at(r.length - 1); r.at(r.length-2).Is("Add") && last.Children.Canonical() == "1" { // an atomic counter
			counted[name], order = r, append(order, name)
		}
		flips := next.Is("=") && operand.Is("!", "not") && r.at(r.length+2).Text == r.at(0).Text
		switch {
		case next.Is("++") || r.at(-1).Is("++") || next.Is("+=") && operand.Value == "1" || flips ||
			next.Is("=") && r.until(r.length, ";").Last().Value == "1" && r.until(r.length, ";").Index("+") > 0:
			if _, seen := counted[name]; !seen {
				counted[name], order = r, append(order, name)
			}
			if next.Is("++") {
				next, operand = operand, r.at(r.length+2)
			}
		case next.Is("--", "-=", "=", ":=") || r.at(-1).Is("--"):
			undone[name] = true
		}
		indexes := r.i <= 1 && indices[&r.list[0]]
		decides[name] = decides[name] || flips || indexes || next.Is("==", "===", "!=", "!==", "<", "<=", ">", ">=", "%") && operand.Kind == syntax.Number && len(operand.Value) == 1 ||
			r.at(-1).Is("switch", "match")
	}
	var sites []site
	for _, name := range order {
		if r := counted[name]; decides[name] && !undone[name] {
			sites = append(sites, site{"counts_calls", evidence.Review, r.at(0).Line, r.in, name, "answers by how often it was called, with %s"})
		}
	}
	return sites
}
