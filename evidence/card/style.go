package card

// This file gives titles and commits the form that the repository's own have.

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

var (
	conventionalPrefix = lazy.Compile(`(?i)^(feat|fix|docs|style|refactor|perf|test|build|ci|chore|revert)(\([\w./, -]+\))?!?: `)
	// formPrefix is what an issue form puts before a title, once headline has made its brackets round.
	formPrefix = lazy.Compile(`(?i)^(?:\((?:bug|feature|feature request|docs?)\):?|(?:bug|feature|feature request):) `)
	plainWord  = lazy.Compile(`^\p{Lu}[\p{Ll}'’-]*(?:[ :,]|$)`)
	plainArea  = lazy.Compile(`^\w[\w./-]{0,39}$`)
	signer     = lazy.Compile(`^[\w .\[\]-]+ <[\w.+\[\]-]+@[\w.-]+>$`)
)

// commitTypes are the conventional names for the kinds of task. Any other kind is a fix.
var commitTypes = map[evidence.Kind]string{
	evidence.Feature: "feat", evidence.Refactor: "refactor", evidence.Docs: "docs", evidence.Bump: "chore",
	evidence.Tests: "test", evidence.Flaky: "test", evidence.Speed: "perf",
}

// styled makes a headline of the work. lead, such as "After review: ", goes before its words.
func (v view) styled(lead, words string) string {
	kind, area := cmp.Or(commitTypes[v.Spec.Kind], "fix"), v.area()
	if v.Bump != nil && v.Style.Conventional {
		kind, area = "chore", "deps"
	}
	// A type that a person chose holds. The mark of a breaking change goes, since it could set off a release.
	chosen := conventionalPrefix.FindStringSubmatch(headline(v.Source.Title))
	if chosen != nil && v.Style.Conventional {
		kind, area = strings.ToLower(chosen[1]), cmp.Or(strings.Trim(chosen[2], "()"), area)
	}
	if v.Style.Conventional || area != "" {
		words = formPrefix.ReplaceAllString(conventionalPrefix.ReplaceAllString(words, ""), "")
		words = v.cased(strings.TrimPrefix(words, area+": "))
	}
	return v.prefixed(kind, area, lead+words)
}

// prefixed puts before words what the repository's titles begin with.
func (v view) prefixed(kind, area, words string) string {
	prefix := area
	switch {
	case v.Style.Conventional && area != "":
		prefix = kind + "(" + area + ")"
	case v.Style.Conventional:
		prefix = kind
	case area == "":
		return words
	}
	return headline(prefix + ": " + strings.TrimRight(v.cased(words), "."))
}

// cased leaves a first word alone that may be a name, such as API or ListOrders.
func (v view) cased(words string) string {
	if !v.Style.Lower || !plainWord.MatchString(words) {
		return words
	}
	first, size := utf8.DecodeRuneInString(words)
	return string(unicode.ToLower(first)) + words[size:]
}

func (v view) area() string {
	if plainArea.MatchString(v.Style.Area) {
		return v.Style.Area
	}
	return ""
}

// signOff is the last paragraph of a commit's message, if the repository wants one.
func (v view) signOff() string {
	if signer.MatchString(v.Style.SignOff) {
		return "\nSigned-off-by: " + v.Style.SignOff + "\n"
	}
	return ""
}

// ReleaseCommitMessage gives the message of the empty commit that lets CI run.
func ReleaseCommitMessage(r *evidence.Record) string {
	v := newView(r)
	return v.prefixed("chore", v.area(), "Let CI run") + "\n\nMade by autonom, on request. It changes no file.\n" + v.signOff()
}
