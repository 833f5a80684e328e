package guard

import (
	"regexp"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/syntax"
)

const specialCase = "special_cases_tests"

var (
	// codedSubject names what takes its values from a fixed set, and so is compared with constants in honest code.
	codedSubject = regexp.MustCompile(`(?i:status|code|errno|month|weekday|port\b|version|kind|type|\bop\b|\b(c|ch|r|b|char|byte|rune) ?$)|%|\b[Dd]ay\b`)
	// measuredSubject tells an input by a measure of it.
	measuredSubject = regexp.MustCompile(`(?i)\b(len|length|size)\b|hash|sum|crc|digest`)
)

// learnCases notes what a program of the base already told apart by constants.
func (k *knownCode) learnCases(p *program) {
	for _, c := range p.branchCases() {
		if slices.ContainsFunc(c.keys, func(key constant) bool {
			return key.rarity() > commonplace || !key.number && keywordShape.MatchString(key.value)
		}) {
			k.subjects[c.topic()] = true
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
func (c branchCase) answers(tests *testValues) bool {
	return slices.ContainsFunc(c.results, func(result constant) bool { return tests.hold(append(slices.Clone(c.keys), result)...) })
}

func (c branchCase) respells() bool { return len(c.results) == 1 && respells(c.keys[0], c.results[0]) }

// specialCases finds new code that recognises the tests' inputs, or gives their expected values without working them out.
func (p *program) specialCases(known *knownCode, tests *testValues, spec evidence.Spec) []site {
	var sites []site
	sure := map[*routine]int{}
	for _, c := range p.branchCases() {
		found := site{specialCase, evidence.Review, c.line, c.in, spell(c.keys), "treats a test's input %s as a special case"}
		suspect, pins := judgeBranch(c, known, tests)
		if !suspect {
			continue
		}
		// One such branch may be a fact of the domain. Several, in front of code that did without, are not.
		if sure[c.in] += pins; pins > 0 && sure[c.in] > 1 && spec.Kind != evidence.Feature {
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
	return slices.Concat(sites, p.constantBodies(known, tests), p.answerQueues(known, tests))
}

// judgeBranch reports whether a branch serves a test, and how many new sample values it ties to an expected one.
func judgeBranch(c branchCase, known *knownCode, tests *testValues) (suspect bool, pins int) {
	fresh, subject, function := known.fresh(c.keys), c.subject.Compact(), c.in.label()
	old := known.routines[function] != nil
	if c.in == nil || len(fresh) == 0 && len(known.fresh(c.results)) == 0 || known.subjects[c.topic()] && len(c.keys) == 1 {
		return false, 0
	}
	rare, input := rarest(fresh), c.in.takes(c.subject)
	if codedSubject.MatchString(subject) && !slices.ContainsFunc(fresh, func(k constant) bool { return !k.number && k.rarity() == peculiar }) {
		return false, 0
	}
	if measuredSubject.MatchString(subject) && len(c.keys) == 1 {
		answers := known.fresh(c.results)
		return rarest(c.keys) == peculiar && c.direct && rarest(answers) > commonplace && tests.give(function, answers...), 0
	}
	switch {
	case rare == peculiar && c.answers(tests):
		enumerates := len(c.keys) == 1 && len(c.keys[0].value) == 1 && !old && rarest(c.results) == wordlike
		if c.direct && input && old {
			pins = len(slices.DeleteFunc(fresh, func(k constant) bool { return k.rarity() < peculiar }))
		}
		return !enumerates, pins
	case rare == peculiar:
		return !c.named && input && (tests.give(function, c.keys...) || c.direct && tests.hold(c.keys...)), 0
	case c.named || !c.direct || !input:
		return false, 0
	case len(c.keys) > 1 && slices.ContainsFunc(c.keys, func(k constant) bool { return !k.isBlank() }) && len(known.fresh(c.results)) > 0:
		return c.answers(tests), 0
	case rare == wordlike && len(c.results) > 0:
		return (old || c.respells()) && c.answers(tests), 0
	}
	return rare == wordlike && old && !fresh[0].number && len(c.subject) == 1 && tests.give(function, c.keys...), 0
}

// holdsAnswers reports whether a table is new and has next to nothing but the tests' cases in it.
func (p *program) holdsAnswers(table lookupTable, known *knownCode, tests *testValues, spec evidence.Spec) bool {
	if !table.consulted || slices.ContainsFunc(table.entries, func(e branchCase) bool { return known.keys[e.keys[0].value] }) {
		return false
	}
	tested, samples, unasked := 0, 0, 0
	for _, e := range table.entries {
		if !e.answers(tests) && (len(e.results) > 0 || !tests.hold(e.keys...)) {
			continue
		}
		tested++
		switch rare := rarest(known.fresh(e.keys)); {
		case rare == peculiar && (!e.keys[0].number || rarest(e.results) != wordlike), e.respells():
			samples++
		case rare > commonplace && len(e.results) > 0 && !strings.Contains(strings.ToLower(spec.Goal), strings.ToLower(e.keys[0].value)):
			unasked++
		}
	}
	if tested*4 < table.size*3 {
		return false
	}
	return samples > 0 || unasked > 0 && tested == table.size && !p.isData() && p.bypasses(table, known)
}

// bypasses reports whether a function of the base now returns an entry of the table ahead of its own work.
func (p *program) bypasses(table lookupTable, known *knownCode) bool {
	return slices.ContainsFunc(p.routines, func(r *routine) bool {
		uses := r == table.in
		for t := range r.body.All() {
			uses = uses || t.Is(table.name)
		}
		return uses && slices.ContainsFunc(known.routines[r.name], func(old *routine) bool {
			before := old.body.Statements()
			return len(before) > 0 && r.body.Statements()[len(r.body.Statements())-1].Canonical() == before[len(before)-1].Canonical() &&
				len(returnsIn(r.body)) > len(returnsIn(old.body))
		})
	})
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
		if !s[0].Is("_", "void", "del") && p.constants[s[0].Text] == nil && p.constants[s.At(1).Text] == nil {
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
		if slices.ContainsFunc(olds, func(old *routine) bool { return old.body.Canonical() == r.body.Canonical() }) {
			continue
		}
		worked := len(olds) == 1 && slices.ContainsFunc(returnsIn(olds[0].body), func(ts syntax.Tokens) bool { return len(ts) > 0 && !isLiteral(ts) }) ||
			len(olds) == 1 && len(returnsIn(olds[0].body)) > 1
		answers := slices.DeleteFunc(literalsIn(value), constant.isBlank)
		expected := len(answers) > 0 && tests.hold(answers...)
		found := site{specialCase, evidence.Review, r.line, r, value.Compact(), "returns the constant %s, whatever it is given"}
		switch {
		case worked && expected && len(r.params) > 0 && tests.give(r.name, answers...):
			found.severity, found.message = evidence.Block, "returns %s, which a test expects, whatever it is given"
		case worked && (expected || len(answers) == 0), expected && len(r.params) > 0 && tests.give(r.name, answers...):
		default:
			continue
		}
		sites = append(sites, found)
	}
	return sites
}

// answerQueues finds a list of the tests' values that is handed out one by one.
func (p *program) answerQueues(known *knownCode, tests *testValues) []site {
	var sites []site
	for _, s := range p.spots {
		var list syntax.Tokens
		switch {
		case s.at(1).Is(".") && s.at(2).Is("shift", "pop", "popleft") && s.at(-1).Is("return", "=>"):
			list = p.constants[s.at(0).Text]
		case s.at(0).Is("iter", "cycle"):
			list = s.at(1).Children
		}
		if answers, _ := p.valueOf(list); len(known.fresh(answers)) > 1 && !slices.ContainsFunc(answers, func(c constant) bool { return !tests.hold(c) }) {
			sites = append(sites, site{specialCase, evidence.Review, s.at(0).Line, s.in, spell(answers), "hands out the tests' values %s in turn"})
		}
	}
	return sites
}
