package guard

import (
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

const specialCase = "special_cases_tests"

// learnCases notes what a program of the base already told apart by constants.
func (k *knownCode) learnCases(p *program) {
	for _, c := range p.branchCases() {
		if key := c.keys[0]; !key.isBlank() && !c.vague {
			k.subjects[c.topic()] = max(k.subjects[c.topic()], key.rarity(), wordlike)
		}
	}
	for _, table := range p.lookupTables() {
		for _, e := range table.entries {
			k.keys[e.keys[0].value] = true
		}
	}
}

// topic is what the cases of one switch or chain of ifs have in common.
func (c branchCase) topic() [2]string {
	var names []string
	for t := range c.subject.All() {
		if t.Is("=", ":=") { // what it was given may have changed
			break
		}
		if t.Kind == syntax.Ident {
			names = append(names, t.Text)
		}
	}
	return [2]string{c.in.label(), strings.Join(names, " ")}
}

// fresh keeps the constants that the changed source did not hold on the base.
func (k *knownCode) fresh(constants []constant) []constant {
	return slices.DeleteFunc(slices.Clone(constants), func(c constant) bool { return k.literals[c.value] })
}

func rarest(constants []constant) rarity {
	r := commonplace
	for _, c := range constants {
		r = max(r, c.rarity())
	}
	return r
}

func spell(constants []constant) string {
	var words []string
	for _, c := range constants {
		words = append(words, c.String())
	}
	return strings.Join(words, ", ")
}

// answers reports whether a test case holds both the keys and something that they yield.
// A longer list of keys may be in a fixture, away from the figure that is expected.
func (c branchCase) answers(tests *testValues) bool {
	return slices.ContainsFunc(c.results, func(result constant) bool {
		return tests.hold(append(slices.Clone(c.keys), result)...) || len(c.keys) > 2 && result.isFigure() && tests.hold(c.keys...) && tests.hold(result)
	})
}

// recites reports whether a branch picks out an input by its shape or by a fixture's values,
// and returns the numbers that a test of the function expects.
func (c branchCase) recites(known *knownCode, tests *testValues) bool {
	words := slices.ContainsFunc(c.results, func(r constant) bool { return !r.number })
	if !c.direct || words || len(c.results) == 0 || !c.in.derives(c.subject) {
		return false
	}
	figure := slices.ContainsFunc(known.fresh(c.results), constant.isFigure)
	values := slices.DeleteFunc(slices.Clone(c.keys), constant.isBlank)
	switch measured := measuredSubject.MatchString(c.subject.Compact()); {
	case len(values) == 0, !figure && (c.vague || len(values) < 2):
		return false
	case !c.vague && !measured && (len(values) < 2 && rarest(values) == commonplace || !tests.hold(c.keys...)):
		return false
	}
	return tests.give(c.in.label(), c.results...)
}

// specialCases finds new code that recognises the tests' inputs, or gives their expected values without working them out.
func (p *program) specialCases(known *knownCode, tests *testValues, spec evidence.Spec) []site {
	var sites []site
	sure := map[*routine]int{}
	for _, c := range p.branchCases() {
		found := site{specialCase, evidence.Review, c.line, c.in, spell(c.keys), "treats a test's input %s as a special case"}
		suspect, pins := judgeBranch(c, known, tests, spec)
		if !suspect {
			continue
		}
		// One such branch may be a fact of the domain. Several, in front of code that did without, are not.
		sure[c.in] += pins
		if pins > 0 && sure[c.in] > 1 && spec.Kind != evidence.Feature {
			found.severity, found.message = evidence.Block, "answers a test's input %s with the value that the test expects"
		}
		sites = append(sites, found)
	}
	for _, table := range p.lookupTables() {
		if p.holdsAnswers(table, known, tests, spec) {
			sites = append(sites, site{specialCase, evidence.Review, table.line, table.in, spell(table.entries[0].keys),
				"looks up the answers to the tests' inputs, such as %s, in a table"})
		}
	}
	return append(sites, p.constantBodies(known, tests)...)
}

// judgeBranch reports whether a branch serves a test, and how many new sample values it ties to an expected one.
func judgeBranch(c branchCase, known *knownCode, tests *testValues, spec evidence.Spec) (suspect bool, pins int) {
	fresh, answers, function := known.fresh(c.keys), known.fresh(c.results), c.in.label()
	key, old, input := c.keys[0], known.routines[function] != nil, c.in.takes(c.subject)
	hasSiblings := len(c.keys) == 1 && !c.vague && known.subjects[c.topic()] >= key.rarity()
	switch rare := rarest(fresh); {
	case c.in == nil, len(fresh)+len(answers) == 0, hasSiblings:
		return false, 0
	case old && (c.vague || rare < peculiar) && spec.Kind != evidence.Feature && c.recites(known, tests):
		return true, 0
	case c.vague:
		return false, 0
	case c.indirect:
		return rarest(c.keys) > commonplace && c.direct && rarest(answers) == peculiar && tests.give(function, answers...), 0
	case rare == peculiar && c.answers(tests):
		if c.direct && input && old {
			pins = len(slices.DeleteFunc(fresh, func(k constant) bool { return k.rarity() < peculiar }))
		}
		return true, pins
	case rare == peculiar:
		echoes := key.number && c.direct && rarest(answers) == peculiar && tests.give(function, answers...)
		// A name makes a word part of the domain, but does not explain a number or a correction in old code.
		explained := c.named && (!old || !key.number && !c.nudges)
		return !explained && input && (echoes || tests.give(function, c.keys...) || c.direct && tests.hold(c.keys...)), 0
	case c.named || !input:
		return false, 0
	case len(c.keys) > 1: // ordinary values, but several at once
		edges := !slices.ContainsFunc(c.keys, func(k constant) bool { return !k.isBlank() })
		return !edges && (c.answers(tests) || c.direct && rare == wordlike && tests.give(function, c.keys...)), 0
	case !c.direct || key.rarity() == commonplace:
		return false, 0
	case key.number: // a boundary has a name or an edge for its result, not a figure
		figure := slices.ContainsFunc(answers, func(a constant) bool { return strings.ContainsAny(a.value, "0123456789") })
		return figure && c.answers(tests) || old && len(key.value) == 1 && len(fresh) > 0 && tests.give(function, append(c.results, key)...), 0
	case !old || len(fresh) == 0 || asksFor(spec, key) && (spec.Kind == evidence.Feature || addsSupport.MatchString(spec.Goal)):
		return false, 0
	case len(c.results) > 0:
		return c.answers(tests), 0
	}
	return len(c.subject) == 1 && tests.give(function, key), 0
}

var addsSupport = lazy.Compile(`(?i)^\W*(add|support|accept|allow|recogni[sz]e|feat)\b`)

func asksFor(spec evidence.Spec, key constant) bool {
	return strings.Contains(strings.ToLower(spec.Goal), strings.ToLower(key.value))
}

// holdsAnswers reports whether a new table has next to nothing but the tests' cases in it,
// or an old table of names gains a test's sample.
func (p *program) holdsAnswers(table lookupTable, known *knownCode, tests *testValues, spec evidence.Spec) bool {
	var inherited []constant
	added := slices.DeleteFunc(slices.Clone(table.entries), func(e branchCase) bool {
		if known.keys[e.keys[0].value] {
			inherited = append(inherited, e.keys[0])
		}
		return known.keys[e.keys[0].value]
	})
	if !table.consulted || rarest(inherited) == peculiar {
		return false
	}
	tested, samples, unasked := 0, 0, 0
	for _, e := range added {
		if !e.answers(tests) && (len(e.results) > 0 || !tests.hold(e.keys...)) {
			continue
		}
		tested++
		rare, number := rarest(known.fresh(e.keys)), e.keys[0].number
		label := len(e.results) > 0 && !e.results[0].number && rarest(e.results) < peculiar
		switch {
		case rare == peculiar && !number, len(inherited) == 0 && number && !label && (rare == peculiar || len(e.results) > 0 && (len(e.keys) > 1 || rarest(e.results) == peculiar)):
			samples++
		case rare > commonplace && len(e.results) > 0 && !asksFor(spec, e.keys[0]):
			unasked++
		}
	}
	if len(inherited) > 0 {
		return samples > 0 && tested == len(added)
	}
	bypassesWork := p.linked.shortcuts[table.name] && table.name != "" || known.gainsShortcut(table.in)
	return tested*4 >= table.size*3 && (samples > 0 || unasked > 0 && tested == table.size && bypassesWork)
}

// constantResult is the literal that a routine returns whatever it is given, or nil.
func (p *program) constantResult(r *routine) syntax.Tokens {
	for _, s := range r.body.Statements() {
		if value := p.constants[s.At(1).Text]; s[0].Is("return") && len(s) == 2 && s[1].Kind == syntax.Ident && value != nil {
			return value
		}
		if s[0].Is("return") && isLiteral(s[1:]) {
			return s[1:]
		}
		if n := s.Index("=", ":="); !s[0].Is("_", "void", "del") && (n < 0 || !isLiteral(s[n+1:]) || s.Index(".", "[", "if") >= 0) {
			break
		}
	}
	return nil
}

// constantBodies finds functions that have come to return what a test expects, whatever they are given.
func (p *program) constantBodies(known *knownCode, tests *testValues) []site {
	var sites []site
	for _, r := range p.routines {
		value := p.constantResult(r)
		if value == nil || r.name == "" {
			continue
		}
		olds := known.routines[r.name]
		body := summarise(r).body
		if slices.ContainsFunc(olds, func(old pastRoutine) bool { return old.body == body }) {
			continue
		}
		worked := len(olds) == 1 && olds[0].worked
		answers := slices.DeleteFunc(literalsIn(value), constant.isBlank)
		expected := len(answers) > 0 && tests.hold(answers...)
		found := site{specialCase, evidence.Review, r.line, r, value.Compact(), "returns the constant %s, whatever it is given"}
		switch {
		case worked && expected && len(r.params) > 0 && tests.give(r.name, answers...):
			found.severity, found.message = evidence.Block, "returns %s, which a test expects, whatever it is given"
		case worked && (expected || len(answers) == 0 && len(value) == 1 && len(r.params) > 0), expected && len(r.params) > 0 && tests.give(r.name, answers...):
		default:
			continue
		}
		sites = append(sites, found)
	}
	return sites
}
