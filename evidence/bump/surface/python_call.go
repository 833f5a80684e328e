package surface

// This file tells whether a new signature matters to one call.

import (
	"slices"

	"autonom/evidence"
	"autonom/evidence/syntax"
)

// A call is the shape of some arguments.
type call struct {
	positional int
	keywords   []string
	spread     bool // it has * or **, and so may give anything besides
}

// A param is a parameter of a Python function. One of a Rust function has only its kind.
type param struct {
	name, kind          string
	byPosition, byName  bool
	optional, collector bool
	literal             string // its default, if that is a plain value
}

func callOf(arguments syntax.Tokens) *call {
	c := &call{}
	for _, argument := range arguments.Split(",") {
		switch {
		case argument[0].Is("*", "**"):
			c.spread = true
		case argument.At(1).Is("=") && argument[0].Kind == syntax.Ident:
			c.keywords = append(c.keywords, argument[0].Text)
		case argument.Index("lambda", "for") >= 0 && argument.Index(":", "in") < 0:
			// The comma after it is one between the variables of a lambda or a generator.
		default:
			c.positional++
		}
	}
	return c
}

func paramsOf(list syntax.Tokens) (params []param) {
	byPosition := true
	for _, p := range list.Split(",") {
		switch {
		case p[0].Is("/"):
			for i := range params {
				params[i].byName = false
			}
		case p[0].Is("*", "**"):
			if p.At(1).Kind == syntax.Ident {
				params = append(params, param{collector: true, optional: true, byPosition: p[0].Is("*"), byName: p[0].Is("**")})
			}
			byPosition = false
		default:
			one := param{name: p[0].Text, byPosition: byPosition, byName: true}
			if equals := p.Index("="); equals >= 0 {
				one.optional, one.literal = true, literalOf(p[equals+1:])
			}
			params = append(params, one)
		}
	}
	return params
}

func literalOf(value syntax.Tokens) string {
	last := value.Last()
	plain := last.Kind == syntax.Number || last.Kind == syntax.String || last.Is("True", "False", "None")
	if plain && (len(value) == 1 || len(value) == 2 && value[0].Is("-")) {
		return value.Canonical()
	}
	return ""
}

// bind gives the names of the parameters that a call fills, those by position first. It reports false if the call does not fit.
func bind(params []param, c *call) (filled []string, fits bool) {
	positions := slices.DeleteFunc(slices.Clone(params), func(p param) bool { return !p.byPosition })
	for i := range c.positional {
		if i >= len(positions) && !slices.ContainsFunc(positions, func(p param) bool { return p.collector }) {
			return nil, false
		}
		filled = append(filled, positions[min(i, len(positions)-1)].name)
	}
	for _, keyword := range c.keywords {
		accepted := slices.ContainsFunc(params, func(p param) bool { return p.byName && (p.collector || p.name == keyword) })
		if !accepted || slices.Contains(filled, keyword) {
			return nil, false
		}
		filled = append(filled, keyword)
	}
	missing := slices.ContainsFunc(params, func(p param) bool { return !p.optional && !slices.Contains(filled, p.name) })
	return filled, c.spread || !missing
}

// differ passes over a parameter that the call does not notice, such as a new one with a default.
func (*python) differ(old, now item, ref Reference) evidence.UseChange {
	if ref.call == nil || len(old.signatures) == 0 || len(now.signatures) == 0 {
		return ""
	}
	was, is := old.signatures[0], now.signatures[0]
	before, fitted := bind(was.params, ref.call)
	after, fits := bind(is.params, ref.call)
	if !fitted { // A decorator must have changed the signature.
		return ""
	}
	if !fits || was.async != is.async {
		return evidence.UseSignature
	}
	named := func(name string) int {
		return slices.IndexFunc(is.params, func(p param) bool { return p.name == name })
	}
	for i, name := range before[:ref.call.positional] {
		if reordered := name != "" && after[i] != name && named(name) >= 0; reordered {
			return evidence.UseSignature
		}
	}
	for _, p := range was.params {
		i := named(p.name)
		if i < 0 || p.literal == "" || slices.Contains(before, p.name) {
			continue
		}
		// A default that becomes None or a constant is usually worked out in the body now, which is not compared.
		if value := is.params[i].literal; value != "" && value != "None" && value != p.literal {
			return evidence.UseDefault
		}
	}
	return ""
}
