package testside

// This file lets an old test be rewritten, if its old form passes on the head and its new one says no less.

import (
	"maps"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/guard/internal/suite"
	"autonom/evidence/lazy"
	"autonom/evidence/syntax"
)

// passedReplay reports whether a unit, as the base has it, was seen to work with the change.
func (a *audit) passedReplay(old *suite.Unit) bool {
	passed := false
	for _, id := range a.runs.Replayed.IDs() {
		u, _ := a.base.find(id)
		if old.Kind == suite.Case && u != old {
			continue
		}
		status := a.runs.Replayed.Get(id).Status
		if status == evidence.Failed && (old.Kind == suite.Case || a.runs.Broken.Get(id).Status == evidence.Failed) {
			return false
		}
		passed = passed || status == evidence.Passed
	}
	return passed
}

// reworked reports whether a unit only says in another way what its lost steps said.
func (a *audit) reworked(d *suite.Diff, lost []*suite.Step) bool {
	if !a.passedReplay(d.Old) || d.Old.Kind == suite.Case && !a.runsOnHead(d.New) {
		return false
	}
	r := a.rewriteAs(d.New)
	if blurs(r.added) > blurs(d.Lost) || slices.ContainsFunc(r.added, callsRecover) {
		return false
	}
	for _, old := range d.Old.Assertions() {
		now := d.Kept[old]
		stillFed := now != nil && r.feeds(now, a.matter(sources(old, d.Old.Steps)))
		if !stillFed && slices.Contains(lost, old) == (now == nil) && !r.inherits(old) {
			return false
		}
	}
	return !slices.ContainsFunc(lost, func(s *suite.Step) bool { return !isAssertion(s) && !r.restates(s) })
}

// mergedInto returns a test that says all that a removed one did, as when that has become a row of its table.
func (a *audit) mergedInto(old *suite.Unit) *suite.Unit {
	const maxTried = 200
	if len(old.Assertions()) == 0 || !a.passedReplay(old) {
		return nil
	}
	var candidates []*suite.Unit
	for _, f := range a.files {
		for _, u := range f.now.Cases() {
			if len(u.Steps) > 0 && u.Off == "" && len(u.Unless) <= len(old.Unless) && len(candidates) < maxTried {
				candidates = append(candidates, u)
			}
		}
	}
	for _, u := range candidates {
		r := a.rewriteAs(u)
		unsaid := func(s *suite.Step) bool {
			if isAssertion(s) {
				return !r.inherits(s)
			}
			return (s.Kind == suite.Plain || s.Kind == suite.Row) && !covers(a.matter(r.steps), a.matter([]*suite.Step{s}))
		}
		if !slices.ContainsFunc(old.Steps, unsaid) && blurs(r.steps) <= blurs(old.Steps) && a.runsOnHead(u) {
			return u
		}
	}
	return nil
}

// A rewrite is the new version of a unit, with the helpers, values and tables that it uses.
type rewrite struct {
	*audit
	unit         *suite.Unit
	steps, added []*suite.Step
	// taken counts the old claims that each assertion stands in for.
	taken map[*suite.Step]int
}

func (a *audit) rewriteAs(unit *suite.Unit) *rewrite {
	r := &rewrite{audit: a, unit: unit, taken: map[*suite.Step]int{}}
	units := a.head.reach(unit)
	for _, u := range unit.File.Units {
		if u.Kind == suite.Table && u != unit && unit.Generated && strings.HasPrefix(unit.Scope, u.Scope) {
			units = append(units, a.head.reach(u)...)
		}
	}
	for _, u := range units {
		r.steps = append(r.steps, u.Steps...)
		if d := a.origins[u]; d != nil {
			r.added = append(r.added, d.Added...)
		} else if a.changed(u) != nil {
			r.added = append(r.added, u.Steps...)
		}
	}
	return r
}

// inherits reports whether each claim of an old assertion has a successor that is as strict, and has the same values.
func (r *rewrite) inherits(old *suite.Step) bool {
	others := sources(old, old.Unit.Steps)[1:]
	for _, claim := range old.Claims() {
		names, needed := suite.Set{}, suite.Set{}
		for _, operand := range claim.Operands {
			addMissing(names, suite.Names(operand), nil)
			r.addMatter(needed, operand, old.Unit.File)
		}
		addMissing(needed, r.matter(feeding(names, others)), nil)
		i := slices.IndexFunc(r.steps, func(s *suite.Step) bool {
			implies := func(c suite.Claim) bool { return c.Implies(claim) || c.Extends(claim) && r.callsResigned(s) }
			return isAssertion(s) && r.mayStandIn(s, old) && slices.ContainsFunc(s.Claims(), implies) && r.feeds(s, needed)
		})
		if i < 0 {
			return false
		}
		r.taken[r.steps[i]]++
	}
	return true
}

// callsResigned reports whether a step calls a helper whose parameters changed. That change is judged by itself.
func (r *rewrite) callsResigned(s *suite.Step) bool {
	call := s.BareCall()
	return len(call) > 0 && slices.ContainsFunc(r.head.reach(r.unit), func(u *suite.Unit) bool {
		d := r.origins[u]
		return u.Title == call[len(call)-1] && d != nil && u.Arity() > d.Old.Arity()
	})
}

// mayStandIn reports whether an assertion runs whenever an old one did, and is not there for something else.
func (r *rewrite) mayStandIn(now, old *suite.Step) bool {
	calls := r.callsOf(now.Unit)
	reached := func(s *suite.Step) bool { return s.Guards() <= old.Guards() && (!cutOff(s) || cutOff(old)) }
	if !reached(now) || now.Unit != r.unit && !slices.ContainsFunc(calls, reached) {
		return false
	}
	gainsRows := slices.ContainsFunc(r.added, func(s *suite.Step) bool { return s.Kind == suite.Row })
	switch {
	case now.Unit != r.unit:
		return r.taken[now] < len(calls)*len(now.Claims()) || slices.ContainsFunc(calls, (*suite.Step).Repeats)
	case now.Repeats() && gainsRows && (!old.Repeats() || now.Key == old.Key):
		return true
	}
	return slices.Contains(r.added, now) && r.taken[now] < len(now.Claims())
}

// callsOf lists the unit's new steps that use a helper.
func (r *rewrite) callsOf(helper *suite.Unit) []*suite.Step {
	return slices.DeleteFunc(slices.Clone(r.added), func(s *suite.Step) bool {
		return helper == r.unit || s.Unit != r.unit || !suite.Names(s.Tokens)[helper.Title]
	})
}

// cutOff reports whether a skip or an exit comes before a step.
func cutOff(s *suite.Step) bool {
	before := s.Unit.Steps[:slices.Index(s.Unit.Steps, s)]
	return slices.ContainsFunc(before, func(other *suite.Step) bool {
		ends := other.Kind == suite.Skip || other.Kind == suite.Exit && !besideAssertion(other)
		return ends && s.Within(other.Leaves())
	})
}

// feeds reports whether all that is needed flows into an assertion. One row of a table may bring a part of it.
func (r *rewrite) feeds(assertion *suite.Step, needed suite.Set) bool {
	flow := sources(assertion, r.steps)
	repeats := assertion.Repeats()
	for _, call := range r.callsOf(assertion.Unit) {
		flow, repeats = append(flow, sources(call, r.steps)...), repeats || call.Repeats()
	}
	rest := suite.Set{}
	addMissing(rest, needed, r.matter(flow))
	return len(rest) == 0 || repeats && slices.ContainsFunc(r.steps, func(row *suite.Step) bool {
		brought := r.matter(sources(row, r.steps))
		for name := range suite.Names(row.Tokens) {
			brought[name] = true // a function or a type may be a row's value
		}
		return row.Kind == suite.Row && covers(brought, rest) && !isExcused(row)
	})
}

func isExcused(row *suite.Step) bool {
	for name := range suite.Names(row.Tokens) {
		if excusing.MatchString(name) && !offByDefault(row, name) {
			return true
		}
	}
	return false
}

// sources lists a step, and those among the others from which a value flows into it.
func sources(s *suite.Step, among []*suite.Step) []*suite.Step {
	others := slices.DeleteFunc(slices.Clone(among), func(other *suite.Step) bool { return other == s })
	return append([]*suite.Step{s}, feeding(suite.Names(s.Tokens), others)...)
}

// feeding lists the steps that give a value to one of the names, directly or not. It adds to names.
func feeding(names suite.Set, among []*suite.Step) (found []*suite.Step) {
	taken := map[*suite.Step]bool{}
	gives := func(s *suite.Step) bool {
		if s.Kind == suite.Row {
			return taken[s.Parent] && (expects(s.Parent) || !tableName.MatchString(s.Parent.Tokens[0].Text))
		}
		isWholeHelper := s.Unit.Kind != suite.Case && names[s.Unit.Title] && !isAssertion(s)
		return isWholeHelper || slices.ContainsFunc(s.Targets(), func(target syntax.Tokens) bool {
			return slices.ContainsFunc(slices.Collect(maps.Keys(suite.Names(target))), func(name string) bool { return names[name] && name != "err" })
		})
	}
	for known := -1; known < len(found); {
		known = len(found)
		for _, s := range among {
			if !taken[s] && gives(s) {
				taken[s], found = true, append(found, s)
				addMissing(names, suite.Names(s.Tokens), nil)
			}
		}
	}
	return found
}

// restates reports whether the new version still says what a lost step, other than an assertion, did.
func (r *rewrite) restates(old *suite.Step) bool {
	needed, unit := r.matter([]*suite.Step{old}), old.Unit
	switch {
	case old.Kind == suite.Row:
		return slices.ContainsFunc(r.added, func(s *suite.Step) bool {
			sameValues := slices.EqualFunc(literals(s), literals(old), sameWords) && covers(r.matter([]*suite.Step{s}), needed)
			return s.Kind == suite.Row && sameValues && (!isExcused(s) || isExcused(old))
		})
	case old.Kind == suite.Control:
		return slices.ContainsFunc(r.added, func(s *suite.Step) bool { return s.Kind == suite.Control && s.SameHead(old) })
	case old.Kind != suite.Plain && old.Kind != suite.Exit, unit.Kind != suite.Case && judges(unit), compares(old):
		return false
	case old.Kind == suite.Exit && !slices.ContainsFunc(r.added, func(s *suite.Step) bool { return s.Kind == suite.Exit && readsLocal(s) == readsLocal(old) }):
		return false
	}
	// Text may change in a helper that only prepares, and in the title of a group of tests.
	prepares := unit.Kind != suite.Case && unit.Kind != suite.Value && old.BareCall() == nil
	isGroup := slices.ContainsFunc(unit.Steps, func(s *suite.Step) bool { return s.Parent == old && s.Function() == old })
	if (prepares || isGroup) && !expects(old) && !suite.Expected.MatchString(unit.Title) {
		maps.DeleteFunc(needed, func(item string, _ bool) bool { return strings.HasPrefix(item, `"`) })
	}
	return covers(r.matter(r.added), needed) && !r.computesConstant(old)
}

// computesConstant reports whether what was a plain value, such as a limit, now depends on anything else.
func (r *rewrite) computesConstant(old *suite.Step) bool {
	names, was := assigned(old), r.matter([]*suite.Step{old})
	return len(names) > 0 && len(suite.Calls(old.Tokens)) == 0 && slices.ContainsFunc(r.added, func(s *suite.Step) bool {
		return slices.Equal(assigned(s), names) && !covers(was, r.matter([]*suite.Step{s}))
	})
}

func sameWords(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

func readsLocal(s *suite.Step) bool { return share(s.Unit.Locals(), withoutTitle(s)) > 0 }

func withoutTitle(s *suite.Step) suite.Set {
	names := suite.Names(s.Tokens)
	delete(names, s.Unit.Title)
	return names
}

func compares(s *suite.Step) bool {
	for t := range s.Tokens.All() {
		if t.Is("==", "!=", "===", "!==", "<", ">", "<=", ">=") {
			return true
		}
	}
	return false
}

// blurring matches the calls that can make different values look alike.
var blurring = lazy.Compile(`(?i)^(round|abs|min|max|len|length|floor|ceil|trunc|int|bool(ean)?|sort(ed)?|set|type|any\w*|approx|toFixed|` +
	`(to)?(lower|upper)\w*|casefold|(trim|[lr]?strip|replace|slice|substr)\w*|sub|\w+(Containing|Matching))$`)

// blurs counts those calls in steps, and the arithmetic that prepares a value.
func blurs(steps []*suite.Step) (n int) {
	for _, s := range steps {
		for list := range s.Tokens.Lists() {
			for i, t := range list {
				isUsed := list.At(i+1).Is("(") || t.Is("ANY", "length")
				isBlurring := s.Kind != suite.Control && t.Kind == syntax.Ident && isUsed && blurring.MatchString(t.Text)
				isBinary := i > 0 && list[i-1].Kind != syntax.Punct && t.Is("+", "-", "*", "/", "%", "**", "//", "<<", "||", "??", "or", "if", "?")
				if isBlurring || isBinary && len(s.Targets()) > 0 {
					n++
				}
			}
		}
	}
	return n
}

// matter is what steps are about: their literals, the members that they read, and the project's code that they call.
func (a *audit) matter(steps []*suite.Step) suite.Set {
	all := suite.Set{}
	for _, s := range steps {
		a.addMatter(all, s.Tokens, s.Unit.File)
	}
	return all
}

var builtIn = lazy.Compile(`^(len|int|str|float|list|dict|tuple|range|open|make|new|append|string|repr|enumerate|func|function|String)$`)

func (a *audit) addMatter(into suite.Set, ts syntax.Tokens, f *suite.File) {
	for list := range ts.Lists() {
		foreign := false // the dotted name so far is a library's
		for i, t := range list {
			isMember := list.At(i-1).Is(".", "?.")
			switch {
			case t.Kind == syntax.String:
				into[`"`+strings.Join(strings.Fields(t.Value), " ")] = true
			case t.Kind == syntax.Number, t.Kind == syntax.Regexp, t.Is("true", "false", "True", "False"):
				into["="+t.Value] = true
			case t.Kind != syntax.Ident:
				foreign = foreign && t.Is(".")
			case !isMember && f.Imports[t.Text] != "" && !a.inProduct(f, t.Text) && !strings.HasPrefix(f.Imports[t.Text], "."):
				foreign = true
			case foreign, a.api.Gone[t.Text] && a.api.Retired[t.Text]:
			case isMember, list.At(i+1).Is("(") && !builtIn.MatchString(t.Text):
				into[t.Text] = true
			}
		}
	}
}

func covers(have, needed suite.Set) bool { return len(needed) == 0 || share(needed, have) == 1 }

// gainsKeys reports whether an expectation is a map that only gained entries, while its old form still holds.
func (a *audit) gainsKeys(old, now *suite.Step) bool {
	isEntry := func(element syntax.Tokens) bool { return element.At(0).Kind == syntax.String && element.At(1).Is(":") }
	entries := now.Tokens.Last().Children.Split(",")
	isMap := len(entries) > 0 && !slices.ContainsFunc(entries, func(element syntax.Tokens) bool { return !isEntry(element) || len(element) != 3 })
	return isMap && a.passedReplay(old.Unit)
}
