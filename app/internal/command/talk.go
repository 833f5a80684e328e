package command

// This file reads ordinary sentences: a question, a mention of autonom, and a wish to have the base merged.

import (
	"regexp"
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

const (
	// opening is what may come before the first word that matters.
	opening = `(?i)^((please|also|and|but|so|then|just|now|ok|okay|hi|hey|hm+|sorry|thanks)[,!]?\s+)*`
	// politely turns an instruction into what looks like a question.
	politely = `((can|could|would|will) (you|we)( please| also| just| maybe)*|why (don['’]t (you|we)|not)|would you mind|mind)\s+`
	editing  = `(add|address|adjust|avoid|call|change|clean|convert|cover|delete|document|(don['’]t|do not) (add|change|remove|touch|use|call)|drop|extract|fix|handle|implement|inline|keep|leave|` +
		`make|merge|move|put|rebase|refactor|remove|rename|replace|resolve|restore|return|revert|rewrite|set|simplify|split|switch|try|undo|update|use|write)\b`
	explaining = `(explain|tell (me|us)|clarify|elaborate|walk (me|us)|remind (me|us)|show (me|us)|say|describe|point (me|us)|summari[sz]e|confirm (that|whether)|be sure)\b`
)

var (
	sentence   = lazy.Compile(`(?s)\S.*?([.!?？]+["')*_]*(\s+|$)|\n|$)`)
	endsAsking = lazy.Compile(`[?？][!"')*_]*$`)
	// inquiring asks for words, whatever mark it ends with.
	inquiring = lazy.Compile(opening + `((` + politely + `)?` + explaining + `|(why|how) (did|does|do|is|are|was|were|come)\b|what (does|did|is|are|was|happens)\b)`)
	// instructing asks for a change, whatever mark it ends with.
	instructing = lazy.Compile(opening + `((can|could) you\b|(can|could) we\b.*\binstead\b|` + politely + editing + `|` + editing + `|let['’]s\b)`)
	// askingOfWork begins a question about the change. askingPeople is one that a team asks itself.
	askingOfWork = lazy.Compile(opening + `(why|what|how|where|which|is|are|does|did|was|were|has|have|will|would|could|can|should|do|` +
		`(is|are|does|did|wo|would|should)n['’]t|` + explaining + `)\b`)
	askingPeople = lazy.Compile(`(?i)\b(any|some|every)(one|body)\b|\b(shall|should|can|could|are|do) we (merge|ship|release|land|wait|close|ready|good)\b|\byou (all )?think\b`)

	ownMention     = lazy.Compile(`(?i)(^|[\s(])@autonom(\[bot\])?[:,]?([.!?)]*(\s|$))`)
	leadingMention = lazy.Compile(`(?i)^@autonom(\[bot\])?[:,]?(\s+|$)`)
	anyMention     = lazy.Compile(`(^|[\s(])@\w`)

	baseName = "`?(the )?(latest )?(main|master|develop|trunk|base)( branch)?`?"
	merge    = `((resolve|fix|sort out|solve|handle) (the |these |this |all )?(merge )?conflicts?( with ` + baseName + `)?|(merge|pull)( in)? ` + baseName +
		`( in| into (this|it|the branch|this branch|this pr))?|rebase( this| it)? (on|onto) ` + baseName + `|(update|sync)( this| the)? branch( with ` + baseName + `)?)`
	updating = lazy.Compile(opening + `(` + politely + `)?` + merge + `(,? (and|then|and then) ` + merge + `)?(,? please)?\??$`)
)

func sentencesOf(text string) (all []string) {
	for _, s := range sentence.FindAllString(text, -1) {
		all = append(all, strings.TrimSpace(s))
	}
	return all
}

// isQuestion reports whether words want an answer and no change. "Can you rename it?" wants a change.
func isQuestion(words string) bool {
	asks := false
	for _, s := range sentencesOf(Prose(words)) {
		switch {
		case inquiring.MatchString(s):
			asks = true
		case instructing.MatchString(s):
			return false
		case endsAsking.MatchString(s):
			asks = true
		}
	}
	return asks
}

// mention reads a comment that has no /autonom. It reports whether the comment names @autonom.
// A question, an option or a verb right after the name is taken as meant. Other words may be mere thanks, and start nothing.
func mention(body string) (Command, bool) {
	if !ownMention.MatchString(Prose(body)) {
		return Command{}, false
	}
	words := Words(body)
	if name := leadingMention.FindString(words); name != "" {
		first, below, _ := strings.Cut(words[len(name):], "\n")
		c := read(strings.TrimSpace(first), strings.TrimSpace(below))
		if c.Verb != Answer || len(c.Choices) > 0 {
			return c, true
		}
	}
	if isQuestion(strings.TrimSpace(ownMention.ReplaceAllString(words, "$1$3"))) {
		return Command{Verb: Ask, Words: words}, true
	}
	return Command{Verb: Mention, Words: words}, true
}

// AsksAuthor reports whether a comment with no command asks a pull request's author about the change.
func AsksAuthor(body string) bool {
	prose := Prose(body)
	aboutWork := slices.ContainsFunc(sentencesOf(prose), func(s string) bool {
		return endsAsking.MatchString(s) && askingOfWork.MatchString(s)
	})
	return aboutWork && isQuestion(prose) && !askingPeople.MatchString(prose) && !NamesSomeone(body)
}

// NamesSomeone reports whether a comment mentions any account.
func NamesSomeone(body string) bool { return anyMention.MatchString(Prose(body)) }

// WithUsualName writes a mention of the App with this login as one of @autonom.
func WithUsualName(body, login string) string {
	slug, isApp := strings.CutSuffix(login, "[bot]")
	if !isApp {
		return body
	}
	return regexp.MustCompile(`(?i)@`+regexp.QuoteMeta(slug)+`([^\w/-]|$)`).ReplaceAllString(body, "@autonom$1")
}
