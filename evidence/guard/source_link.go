package guard

import (
	"slices"
	"strings"

	"autonom/evidence/lang"
	"autonom/evidence/syntax"
)

// A linkage is what the changed source files of one language can see of each other,
// so that a constant or a table in one file is recognised where another uses it.
type linkage struct {
	// constants are by name. A name that several files assign has none.
	constants map[string]syntax.Tokens
	// consulted are the names in which something is looked up.
	consulted map[string]bool
	// shortcuts are the names that an old function uses which now returns ahead of its own work.
	shortcuts map[string]bool
}

type linkages map[*lang.Language]*linkage

func (all linkages) add(p *program, known *knownCode) {
	if all[p.language] == nil {
		all[p.language] = &linkage{constants: map[string]syntax.Tokens{}, consulted: map[string]bool{}, shortcuts: map[string]bool{}}
	}
	l := all[p.language]
	for _, r := range p.routines {
		if known.gainsShortcut(r) {
			for t := range r.body.All() {
				l.shortcuts[t.Text] = true
			}
		}
	}
	for _, s := range p.spots {
		if s.at(0).Kind == syntax.Ident && isConsulted(s) {
			l.consulted[p.original(s.at(0).Text)] = true
		} else if s.in == nil && s.at(0).Is("=") {
			name := declaredName(s)
			if _, taken := l.constants[name]; taken {
				l.constants[name] = nil
			} else if value := p.constants[name]; value != nil {
				l.constants[name] = slices.Clone(value) // a part would keep all of the file's tokens alive
			}
		}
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
	case len(ts) == 1 && (p.aliases[name] != "" || p.language == lang.Go && !p.assigns(name)):
		return p.linked.constants[p.original(name)]
	case len(ts) == 3 && ts[1].Is("."):
		return p.linked.constants[ts[2].Text]
	}
	return nil
}
