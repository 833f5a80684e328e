package command

// This file tells when a command's words only point at what others have written.

import (
	"slices"
	"strings"

	"autonom/evidence/lazy"
)

// A Pointer is what the words of a command point at.
type Pointer int

// The things pointed at.
const (
	AtNothing Pointer = iota
	AtReviews         // as in "address the review comments"
	AtLast            // as in "fix this"
)

const (
	pointingVerb = `(?is)^(?:(?:please|can you|could you|would you|now|also),? )*` +
		`(?:address|fix|handle|resolve|apply|implement|do|act on|deal with|respond to|(?:work|go) through|take care of|see to)`
	// describing are the words that may stand between the verb and the comments.
	describing = `(?: (?:all|of|the|these|those|my|our|any|open|new|latest|remaining|outstanding|unresolved|pending|inline|code|pr|` +
		`review|reviewers?['’]?|bot|copilot|coderabbit\w*|@?[\w-]+(?:\[bot\])?['’]s))*`
	// ending may name who wrote them and where. Whatever else follows is more to do.
	ending = `(?: (?:above|below|here|too|please|(?:from|by|of) (?:the )?\S+|[io]n (?:this|the) (?:pr|pull request|draft)))*` +
		`(?:,? (?:please|thanks))?(?:[.!?\s]*$|(?:[.,;:!?\n]| and | but | except )(?P<more>.+))`
)

var pointers = map[Pointer]*lazy.Regexp{
	AtReviews: lazy.Compile(pointingVerb + describing + ` (?:reviews?|review comment|comments|feedback|suggestions|nits|nitpicks|threads)` + ending),
	AtLast:    lazy.Compile(pointingVerb + ` (?:it|the above|(?:this|that|these|those)(?: ones?| comment| suggestion| issues?)?)` + ending),
}

// Points says what a command points at, and whether it asks for more than that.
func (c Command) Points() (at Pointer, more bool) {
	asksForWork := c.Verb == Answer || c.Verb == Ask && !c.Overheard // as in "can you fix this?"
	if !asksForWork || len(c.Choices) > 0 {
		return AtNothing, false
	}
	for _, at := range []Pointer{AtReviews, AtLast} {
		m := pointers[at].FindStringSubmatch(c.Words)
		if m != nil {
			return at, m[pointers[at].SubexpIndex("more")] != ""
		}
	}
	return AtNothing, false
}

// IsOrder reports whether a comment is a command, and so reaches a run in another way than as a part of the discussion.
func IsOrder(body string) bool {
	return slices.ContainsFunc(Parse(body), func(c Command) bool { return !c.Plain && c.Verb != Mention })
}

// FirstQuoted gives the first line that a comment quotes, or "".
func FirstQuoted(body string) string {
	for l := range strings.Lines(body) {
		quoted, isQuote := strings.CutPrefix(strings.TrimSpace(l), ">")
		if isQuote && strings.TrimSpace(quoted) != "" {
			return strings.TrimSpace(quoted)
		}
	}
	return ""
}

// OutsideBlocks is Words without the lines of code blocks.
func OutsideBlocks(body string) string {
	return join(slices.DeleteFunc(ownLines(body), func(l line) bool { return l.code }))
}
