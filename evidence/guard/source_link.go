package guard

import (
	"strings"

	"autonom/evidence/syntax"
)

// A linkage is what the changed source files of one language can see of each other.
type linkage struct {
	// constants are by name. A name that several files assign has none.
	constants map[string]syntax.Tokens
	// consulted are the names in which something is looked up.
	consulted map[string]bool
	routines  []*routine
}

// linkPrograms lets a constant or a table in one file be recognised where another uses it.
func linkPrograms(programs []*program) {
	byLanguage := map[syntax.Language]*linkage{}
	for _, p := range programs {
		if byLanguage[p.lang] == nil {
			byLanguage[p.lang] = &linkage{constants: map[string]syntax.Tokens{}, consulted: map[string]bool{}}
		}
		l := byLanguage[p.lang]
		l.routines = append(l.routines, p.routines...)
		for _, s := range p.spots {
			if name := s.at(0).Text; s.at(0).Kind == syntax.Ident && isConsulted(s) {
				l.consulted[p.original(name)] = true
			} else if s.in == nil && s.at(0).Is("=") {
				name = declaredName(s)
				if _, taken := l.constants[name]; taken {
					l.constants[name] = nil
				} else if value := p.constants[name]; value != nil {
					l.constants[name] = value
				}
			}
		}
	}
	for _, p := range programs {
		p.linked = *byLanguage[p.lang]
	}
}

// original is the name that an imported name has in its own file.
func (p *program) original(name string) string {
	if target := p.aliases[name]; strings.Contains(target, ".") {
		return target[strings.LastIndexByte(target, '.')+1:]
	}
	return name
}

// constantNamed gives the literal that a name, or a module's member, stands for.
func (p *program) constantNamed(ts syntax.Tokens) syntax.Tokens {
	switch name := ts.At(0).Text; {
	case ts.At(0).Kind != syntax.Ident:
	case len(ts) == 1 && p.constants[name] != nil:
		return p.constants[name]
	case len(ts) == 1 && (p.aliases[name] != "" || p.lang == syntax.Go && !p.assigns(name)):
		return p.linked.constants[p.original(name)]
	case len(ts) == 3 && ts[1].Is("."):
		return p.linked.constants[ts[2].Text]
	}
	return nil
}
