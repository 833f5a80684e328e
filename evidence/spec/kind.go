package spec

// This file settles the kind of a task, from its own words and from a model's proposal.

import (
	"path"
	"slices"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// opening skips what may come before a title's verb: "[api] ", "cli: " or "Please".
const opening = `(?i)^(?:\[[^\]]*\]\s*|[\w./()-]+:\s+)?(?:please\s+)?`

// request finds a verb that asks for something, whether it opens the title or follows "should", "to" or the like.
const request = `(?i)(?:^\W*|[:\]]\s*|\b(?:please|should|could|can|must|to|let['’]s|we|you|and)\s+)`

// whichTests may stand between a verb and the word "tests".
const whichTests = `(?:(?:an?|the|more|some|missing|unit|integration|regression|table|end-to-end|[\w./]+'s) )*`

var (
	featureWords = lazy.Compile(opening + `(?:(?:add|implement|support|introduce)\s|(?:feat|feature|feature request)(?:\([^)]*\))?!?:|\[feat(?:ure(?: request)?)?\])`)
	offerWords   = lazy.Compile(request + `(?:add|implement|introduce|create|provide|expose|offer)\s+(?:an?|new)\s`)
	wish         = lazy.Compile(`(?i)\b(?:feature request|new (?:feature|option|flag|endpoint|command)|would be (?:nice|useful|great|helpful) (?:to|if)|` +
		`(?:needs?|wants?|like) an? (?:way|option|flag) to|there is no way to)\b`)

	fixWord  = lazy.Compile(`(?i)\bfix(?:es)?\b`)
	bugWords = lazy.Compile(`(?i)\b(?:bugs?|broken?|breaks|crash\w*|panic\w*|regress(?:ion|ed|es)|wrong\w*|incorrect\w*|fail(?:s|ed|ing)|hangs|does(?: not|n['’]t) work)\b`)
	// describes is a title whose first word is a name, as in "Add returns the difference".
	describes = lazy.Compile(opening + `\w+(?:\(\))?\s+(?:is|does|doesn['’]t|should|must|returns|gives|ignores|drops|skips|loses|subtracts|overflows|throws)\b`)
	// symptom is how a bug is told without a word for it.
	symptom = lazy.Compile(`(?i)\b(?:steps to reproduce|actual (?:behaviou?r|result|output)|but (?:it )?(?:got|gets|gives|returns))\b|` +
		`\)\W? (?:gives|returns|prints|shows) .*\b(?:should|instead of|expected|not)\b`)

	refactorWords = lazy.Compile(`(?i)\b(?:refactor\w*|dead code|duplicated? (?:code|logic)|(?:its|their) own (?:module|file|package|function|class|method)s?)\b|` +
		request + `(?:(?:rename|restructure|reorgani[sz]e|simplify|extract|inline|deduplicate|clean ?up|tidy|consolidate|factor out)\s|` +
		`(?:remove|delete|drop)\s.*\bunused\b|(?:move|split|merge|break up)\s.*(?:\w\(\)|\w\.\w{1,4}\b|\b(?:module|file|package|function|class|helper)s?\b))`)
	sameBehaviour = lazy.Compile(`(?i)\b(?:(?:pure|is a|only a|just a) refactor|no (?:behaviou?r(?:al)?|functional) change|no change (?:in|of|to) behaviou?r|` +
		`without changing (?:\w+ )?behaviou?r|behaviou?r (?:must |should )?(?:not change|stays? the same))`)
	bumpWords  = lazy.Compile(opening + `(?:(?:bump|upgrade|downgrade)\b|update\b.*(?:\bdependenc|\bdeps\b|\bto (?:version )?v?\d))`)
	proseWords = lazy.Compile(`(?i)\b(?:readme|doc(?:s|ument\w*|strings?)|changelog|comments?|typos?|spelling)\b|\.(?:md|rst)\b`)
	// docsWords are further words for documentation, which a task about code may have too.
	docsWords = lazy.Compile(`(?i)\b(?:doc|manual|guide|tutorial|release notes|licen[cs]e|` +
		`misspel\w+|grammar|wording|links?|examples?|explain\w*|unclear|clarif\w+|mention|describe)\b|\.(?:txt|adoc)\b`)

	testsWords = lazy.Compile(opening + `tests?(?:\([^)]*\))?:|^\W*(?:more |missing |unit |integration )?tests? for\b|` +
		request + `(?:(?:add|write|extend|improve|increase|raise|needs?) ` + whichTests + `(?:tests?|coverage)(?: cases?| coverage)?(?: for| of| to| that| in|\W*$)|cover\s.*\btests?\b)|` +
		`\b(?:has no|have no|lacks?|needs) (?:unit |more |a )?(?:tests?|coverage)\b|\b(?:untested|not (?:tested|covered))\b`)
	// testWork is any work on tests, also such as adds no coverage.
	testWork   = lazy.Compile(opening + `(?:add|write|port|migrate|convert|move|split|speed up|deflake|refactor) ` + whichTests + `(?:\S+ )?(?:tests?|benchmarks?)\b`)
	flakeWords = lazy.Compile(`(?i)\b(?:flak(?:y|ey|es?|iness)|deflake|intermittent\w*|sporadic\w*|(?:sometimes|occasionally|randomly) (?:fails|times out)|` +
		`fails (?:sometimes|occasionally|randomly|at random|now and then|(?:in )?(?:about )?\d+ ?(?:%|times? in|in \d)))`)
	testName   = lazy.Compile(`(?i)test|\bspec\b|\bCI\b`)
	speedWords = lazy.Compile(`(?i)\b(?:slow(?:ly|ness|er)?|faster|speed(?:s|ing)? ?up|quadratic|linear time|optimi[sz]e|performance|takes (?:too long|(?:over |about )?[\d.]+ ?(?:s|seconds|minutes)))\b|\bO\(n|^perf\b`)
)

// Default is the spec of an existing change for which nobody wrote criteria. It leans to
// Fix, the kind that needs the strongest proof.
func Default(t Task) evidence.Spec {
	kind := evidence.Fix
	if featureWords.MatchString(t.Title) && !t.describesBug() {
		kind = evidence.Feature
	}
	return evidence.Spec{Goal: t.Title, Kind: kind, Origin: evidence.FromDefault, Done: []evidence.Criterion{{NewTest: true}}}
}

// Unproposed is the spec of a task to be built, for which neither its author nor the builder wrote criteria.
func Unproposed(t Task) evidence.Spec {
	s := Default(t)
	if kind := t.measuredKind(); kind != "" {
		s.Kind, s.Done = kind, nil
	}
	return s
}

// CallsForTest reports whether the task reads like one for which a builder can write a test that fails beforehand.
func (t Task) CallsForTest() bool {
	return t.describesFault() || t.measuredKind() == "" && !t.asksFor(evidence.Spec{Kind: evidence.Refactor})
}

// settleKind holds a proposed kind to the task's words, so that it is no way round proof.
// A kind that needs no failing test is refused for a bug, and is in doubt where the task does not ask for it.
func settleKind(s *evidence.Spec, t Task) {
	measured, asked := t.measuredKind(), t.asksFor(*s)
	switch {
	case s.Kind == evidence.Docs && asked:
	case measured != "":
		s.Kind = measured
	case s.Kind == "" || s.Kind == evidence.Feature && !asked:
		s.Kind = Default(t).Kind
	case s.Kind == evidence.Fix || s.Kind == evidence.Feature:
	case !asked && (t.describesBug() || s.Kind == evidence.Bump):
		s.Kind = evidence.Fix
	default:
		s.KindInDoubt = !asked || t.describesFault() && !sameBehaviour.MatchString(t.prose())
	}
	if s.Kind.Measured() {
		s.Done = slices.DeleteFunc(s.Done, func(c evidence.Criterion) bool { return c.NewTest })
	}
}

// measuredKind is the kind that the task's words plainly ask for, among those that a measurement proves.
func (t Task) measuredKind() evidence.Kind {
	for _, kind := range []evidence.Kind{evidence.Flaky, evidence.Tests, evidence.Speed} {
		// That a flaky test fails is no sign of another fault.
		if t.titleAsksFor(kind) && (kind == evidence.Flaky || !t.describesFault()) {
			return kind
		}
	}
	return ""
}

func (t Task) titleAsksFor(kind evidence.Kind) bool { return speaksOf(kind, t.Title) }

// AsksForWorkOnTests reports whether a goal can be met without a change to the product.
func AsksForWorkOnTests(goal string) bool {
	kind := Task{Title: goal}.measuredKind()
	return kind == evidence.Tests || kind == evidence.Flaky || testWork.MatchString(goal)
}

// NamesProse reports whether a text plainly speaks of a document or a comment.
func NamesProse(text string) bool { return proseWords.MatchString(text) }

func speaksOf(kind evidence.Kind, text string) bool {
	switch kind {
	case evidence.Flaky:
		return flakeWords.MatchString(text) && testName.MatchString(text)
	case evidence.Tests:
		return testsWords.MatchString(text)
	case evidence.Speed:
		return speedWords.MatchString(text)
	case evidence.Docs:
		return NamesProse(text) || docsWords.MatchString(text)
	}
	return false
}

// asksFor reports whether the task's own words ask for a spec's kind.
func (t Task) asksFor(s evidence.Spec) bool {
	switch s.Kind {
	case evidence.Feature:
		return !t.describesBug() && (featureWords.MatchString(t.Title) || offerWords.MatchString(t.Title) || wish.MatchString(t.words()))
	case evidence.Refactor:
		title := t.Title
		if describes.MatchString(title) { // its first word is then a name, and no verb
			_, title, _ = strings.Cut(title, " ")
		}
		return refactorWords.MatchString(title) || t.asksInFull(sameBehaviour)
	case evidence.Bump:
		return bumpWords.MatchString(t.Title) && !bugWords.MatchString(t.Title) && !describes.MatchString(t.Title)
	case evidence.Docs:
		namesFile := slices.ContainsFunc(s.Done, func(c evidence.Criterion) bool {
			return c.File != "" && strings.Contains(t.words(), path.Base(c.File))
		})
		return t.titleAsksFor(s.Kind) || !t.describesBug() && (namesFile || speaksOf(s.Kind, t.words()))
	}
	return speaksOf(s.Kind, t.words())
}

// asksInFull reports whether the task holds a statement that settles its kind, under a title that tells of no bug.
func (t Task) asksInFull(statement *lazy.Regexp) bool {
	return statement.MatchString(t.words()) && !bugWords.MatchString(t.Title) && !fixWord.MatchString(t.Title)
}

// describesFault reports whether the task tells of behaviour that is wrong.
func (t Task) describesFault() bool {
	text := strings.ReplaceAll(t.words(), "regression test", "test")
	return bugWords.MatchString(text) || symptom.MatchString(text)
}

// describesBug is describesFault, or any weaker sign of a bug.
func (t Task) describesBug() bool {
	return t.describesFault() || describes.MatchString(t.Title) || fixWord.MatchString(t.words())
}

// words is the title and the prose.
func (t Task) words() string { return t.Title + "\n" + t.prose() }

// prose is the task's wording, without its code blocks.
func (t Task) prose() string {
	lines, _ := parse(t.Text).lines()
	return strings.Join(lines, "\n")
}
