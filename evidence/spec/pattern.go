package spec

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"autonom/evidence/lazy"
	"autonom/evidence/spec/strictyaml"
)

// A pattern is plain text, unless it starts with one of these.
const (
	regexMark   = "regex:"
	literalMark = "literal:"
)

// Matches reports whether text holds pattern. CRLF in the text also reads as LF.
func Matches(pattern, text string) bool {
	unix := strings.ReplaceAll(text, "\r\n", "\n")
	if expression, marked := strings.CutPrefix(pattern, regexMark); marked {
		re, err := regexp.Compile("(?m)" + expression)
		return err == nil && (re.MatchString(text) || re.MatchString(unix))
	}
	literal := strings.TrimPrefix(pattern, literalMark)
	return strings.Contains(text, literal) || strings.Contains(unix, literal)
}

// Lacks reports whether text is free of pattern. A stored spec can hold a pattern that
// would be a question today, and the text must then be free of both of its readings.
func Lacks(pattern, text string) bool {
	if !isMarked(pattern) && mayBeRegex(pattern) && Matches(regexMark+pattern, text) {
		return false
	}
	return !Matches(pattern, text)
}

func isMarked(pattern string) bool {
	return strings.HasPrefix(pattern, regexMark) || strings.HasPrefix(pattern, literalMark)
}

var (
	// regexIdiom is what plain text seldom has: an anchor, \d or \., .*, a range, a repeated group, (?i), or a|b.
	regexIdiom = lazy.Compile(`^\^|[^\s\\]\$$|\\[dswbDSWAz.()\[\]|$*+?]|\.[*+]|\[\^|\[[^\]]*(?:0-9|a-z|A-Z)|[\])][*+]|\{\d+,\d*\}|\(\?|\w\|\w`)
	slashed    = lazy.Compile(`^/[^/]+/[gim]*$`)
	// retypedWord is what a word processor makes of a space or of --.
	retypedWord = lazy.Compile(`[\x{a0}\x{202f}]|(?:^|\s)[–—−]-?\pL`)
	// retyped adds what it makes of quotes and of three dots.
	retyped = lazy.Compile(`[\x{a0}\x{202f}“”„‘’…]|(?:^|\s)[–—−]-?\pL`)
)

// readsAsRegex is the doubt for text that must be found. To take such text literally by mistake fails openly.
func readsAsRegex(pattern string) bool {
	_, err := regexp.Compile(pattern)
	return err == nil && regexIdiom.MatchString(pattern)
}

// mayBeRegex is the wider doubt for text that must be absent, where that mistake would pass unseen.
// Dots and parentheses alone raise no doubt, and nor does an expression that every text matches.
func mayBeRegex(pattern string) bool {
	if readsAsRegex(pattern) || slashed.MatchString(pattern) {
		return true
	}
	re, err := regexp.Compile(pattern)
	if err != nil || re.MatchString("") {
		return false
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && (hasOperator(parsed) || strings.Contains(pattern, `\`))
}

func hasOperator(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return re.Flags&syntax.FoldCase != 0 // as of [Tt]
	case syntax.OpAnyCharNotNL, syntax.OpEmptyMatch:
		return false
	case syntax.OpBeginText, syntax.OpEndText:
		return false // In the middle, as in $HOME, an anchor could never match.
	case syntax.OpConcat, syntax.OpCapture:
		return slices.ContainsFunc(re.Sub, hasOperator)
	}
	return true
}

// readPattern reads text to look for, and refuses any that could mean two things.
func readPattern(to *string) strictyaml.Reader {
	return func(key string, n *yaml.Node) error {
		if n.Kind != yaml.ScalarNode {
			return strictyaml.Expected(key, n, "text in quotes, like '[ok]' or 'regex:^ok$'")
		}
		if err := strictyaml.Text(to)(key, n); err != nil {
			return err
		}
		setApart := strings.HasPrefix(n.LineComment, "  ") && strings.HasPrefix(strings.TrimSpace(n.LineComment), "# ")
		if n.Style == 0 && n.LineComment != "" && !setApart {
			return strictyaml.Cut(key, n)
		}
		if isMarked(*to) {
			return checkMarked(key, n, *to)
		}
		doubtful, altered := readsAsRegex, retypedWord
		if key == "lacks" {
			doubtful, altered = mayBeRegex, retyped
		}
		switch pattern := *to; {
		case doubtful(pattern):
			return strictyaml.Errorf(n, "%s could be plain text or a regular expression; write 'literal:%.60s' or 'regex:%.60s'", key, pattern, pattern)
		case altered.MatchString(pattern):
			return strictyaml.Errorf(n, "%s has %+q, as a word processor writes it; type the plain character, or write 'literal:%.60s'",
				key, altered.FindString(pattern), pattern)
		}
		return nil
	}
}

func checkMarked(key string, n *yaml.Node, pattern string) error {
	mark, rest, _ := strings.Cut(pattern, ":")
	if rest == "" || mark+":" == regexMark && rest[0] == ' ' {
		return strictyaml.Errorf(n, "%s needs its pattern right after %s:, with no space; for these very words, put literal: before them", key, mark)
	}
	if _, err := regexp.Compile(rest); err != nil && mark+":" == regexMark {
		return strictyaml.Errorf(n, "%s is no RE2 expression (%.100v); correct it, or write literal: for plain text", key, err)
	}
	return nil
}
