// Package command reads what a comment asks of autonom. It has no effects, and does not know who may ask.
package command

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

const (
	// maxCommands is how many commands of one comment are read.
	maxCommands = 10
	// MaxCycles is the most that continue takes.
	MaxCycles = 100
)

// A Verb is what a Command asks for.
type Verb string

// The verbs. Those after Help are not typed as such.
const (
	Continue Verb = "continue"
	Stop     Verb = "stop"
	Retry    Verb = "retry"
	Update   Verb = "update"
	Allow    Verb = "allow"
	Accept   Verb = "accept"
	Verify   Verb = "verify"
	CI       Verb = "ci"
	AddExam  Verb = "add exam"
	Status   Verb = "status"
	Help     Verb = "help"

	Answer   Verb = "answer"  // options, words of one's own, or both
	Ask      Verb = "ask"     // a question, which wants words and no work
	Mention  Verb = "mention" // other words to @autonom
	Merge    Verb = "merge"
	Mistyped Verb = "mistyped"
)

var typed = []Verb{Continue, Stop, Retry, Update, Allow, Accept, Verify, CI, Status, Help}

// A Command is one instruction in a comment.
type Command struct {
	Verb    Verb
	Cycles  int      // for Continue; 0 leaves it to the config
	Choices []Choice // for Answer
	Words   string   // for Answer, Ask and Mention
	// Overheard is set for a question that does not name autonom.
	Overheard bool
	// Plain is set for an answer that is only options, with no /autonom before them.
	Plain bool
	// Grants are for Allow. Their Kind is empty unless it was spelled out.
	Grants []evidence.Grant
	// Names are for Accept.
	Names []string
	// Exam is for Verify.
	Exam bool
	// Meant is the verb that a Mistyped command comes closest to, if any.
	Meant Verb
}

// A Choice is an option of a question, both counted from 1. Question is 0 if it was left out.
type Choice struct{ Question, Option int }

var (
	prefix = lazy.Compile(`(?i)^/(auto[a-z]{2,5}|[a-z]{3,5}nom)[:,]?(?:\s+|$)`)
	choice = `(?:q?([1-9])\s?[:.)=-]?\s?)?\(?([a-h])\)?`
	// choices are options, then either the end or a mark and more words.
	verifying  = lazy.Compile(`(?i)^((it|this( pr)?|again) ?)?((--|—|with (an |the )?)?exam)?$`)
	choices    = lazy.Compile(`(?is)^(?:option\s)?((?:` + choice + `(?:\s*(?:[,;&]|and)?\s+|[,;]))*` + choice + `)(?:[.!]?\s*$|\s*(?:[:,;\n]|\.\s|\s[-–—]\s)\s*(?P<words>.+))`)
	oneChoice  = lazy.Compile(`(?i)(?:^|[\s,;&])` + choice + `(?:\b|$)`)
	courtesy   = lazy.Compile(`(?i)^please,?\s+|(,?\s+(please|now|thanks))*[.!]*$`)
	addingExam = lazy.Compile(`(?i)^add[ -](the )?(exam|independent tests)$`)
	stopping   = lazy.Compile(`(?i)^(please,? )?stop( it| this| that| now| the run| this run)?\s*([,.:;!]|[-–—])\s`)
	merging    = lazy.Compile(`(?i)^((can|could) you |go ahead and |lgtm,? |(squash|rebase|approve)( and |[ -]))*((auto-?)?merge|approve|accept (it|this|the)|ship|land|lgtm)` +
		`( (it|this|the|pr|pull|request|draft|in|into|to|main|master|when|if|once|ci|is|green|ready|passes))*\??$|^mark (it |this )?(as )?ready`)
)

// Parse returns the commands in a comment: none for ordinary chat.
func Parse(body string) (commands []Command) {
	lines := ownLines(body)
	starts := func(l line) bool {
		m := prefix.FindStringSubmatch(strings.TrimSpace(l.text))
		return !l.code && m != nil && levenshtein.ComputeDistance(strings.ToLower(m[1]), "autonom") <= 2 && !strings.EqualFold(m[1], "automod")
	}
	if !slices.ContainsFunc(lines, starts) {
		if c, named := mention(body); named {
			return []Command{c}
		}
		if c := answer(join(lines)); len(c.Choices) > 0 && c.Words == "" && !slices.ContainsFunc(lines, func(l line) bool { return l.code }) {
			c.Plain = true
			return []Command{c}
		}
		return nil
	}
	for i, l := range lines {
		if !starts(l) || len(commands) >= maxCommands {
			continue
		}
		rest := lines[i+1:]
		if end := slices.IndexFunc(rest, starts); end >= 0 {
			rest = rest[:end]
		}
		first := strings.TrimSpace(l.text)
		if m := prefix.FindStringSubmatch(first); strings.EqualFold(m[1], "autonom") {
			c := read(first[len(m[0]):], join(rest))
			commands = append(commands, c)
			// A sentence under one of these says how to go about it. A word or two is a greeting.
			if (c.Verb == Retry || c.Verb == Continue) && len(strings.Fields(join(rest))) > 2 {
				commands = append(commands, Command{Verb: Answer, Words: join(rest)})
			}
		} else {
			commands = append(commands, Command{Verb: Mistyped})
		}
	}
	return commands
}

func join(lines []line) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.text + "\n")
	}
	return strings.TrimSpace(b.String())
}

// read takes what follows /autonom on its line, and the lines below that.
func read(first, below string) Command {
	bare := courtesy.ReplaceAllString(first, "")
	word, rest, _ := strings.Cut(strings.Join(strings.Fields(bare), " "), " ")
	verb, args := Verb(strings.ToLower(strings.TrimRight(word, ":,?"))), strings.Fields(rest)
	whole := answer(strings.TrimSpace(first + "\n" + below))
	switch {
	case len(whole.Choices) > 0:
		return whole
	case first == "" && below == "":
		return Command{Verb: Help}
	case below == "" && updating.MatchString(bare):
		return Command{Verb: Update}
	case merging.MatchString(bare):
		return Command{Verb: Merge}
	case addingExam.MatchString(bare):
		return Command{Verb: AddExam}
	case verb == Allow:
		return allow(rest, whole)
	case verb == Verify && verifying.MatchString(rest):
		return Command{Verb: Verify, Exam: strings.HasSuffix(strings.ToLower(rest), "exam")}
	case verb == Accept:
		return accept(rest, whole)
	case verb == Continue && len(args) > 0 && isCount(args):
		if n, err := strconv.Atoi(args[0]); err == nil && n >= 1 && n <= MaxCycles {
			return Command{Verb: Continue, Cycles: n}
		}
		return Command{Verb: Mistyped, Meant: Continue}
	case slices.Contains(typed, verb) && len(args) == 0:
		return Command{Verb: verb}
	case stopping.MatchString(first), verb == Stop && slices.Contains([]string{"it", "this", "that", "working", "running", "the run", "this run"}, strings.ToLower(rest)):
		return Command{Verb: Stop}
	}
	if meant := nearest(verb); meant != "" && (len(args) == 0 || len(args) == 1 && (meant != Update || verb != Update)) {
		return Command{Verb: Mistyped, Meant: meant}
	}
	if isQuestion(whole.Words) {
		whole.Verb = Ask
	}
	return whole
}

// isCount reports whether the words after continue are meant as a number of cycles.
func isCount(args []string) bool {
	return len(args) == 1 || !slices.ContainsFunc(args[1:], func(word string) bool {
		return !slices.Contains([]string{"more", "cycle", "cycles"}, strings.ToLower(word))
	})
}

var synonyms = map[Verb]Verb{"cancel": Stop, "abort": Stop, "halt": Stop, "rerun": Retry, "restart": Retry, "rebase": Update, "resume": Continue}

func nearest(word Verb) Verb {
	for _, verb := range typed {
		if len(word) > 1 && levenshtein.ComputeDistance(string(word), string(verb)) <= min(len(verb)/2, 2) && (word[0] == verb[0] || len(verb) > 5) {
			return verb
		}
	}
	return synonyms[word]
}

func answer(text string) Command {
	m := choices.FindStringSubmatch(strings.Trim(text, "*"))
	if m == nil {
		return Command{Verb: Answer, Words: text}
	}
	c := Command{Verb: Answer, Words: strings.TrimSpace(m[choices.SubexpIndex("words")])}
	for _, one := range oneChoice.FindAllStringSubmatch(m[1], -1) {
		question, _ := strconv.Atoi(one[1]) // 0 if it is left out
		c.Choices = append(c.Choices, Choice{question, int(strings.ToLower(one[2])[0]-'a') + 1})
	}
	return c
}

var (
	grantKinds = map[string]evidence.GrantKind{
		"path": evidence.GrantPath, "file": evidence.GrantPath, "dependency": evidence.GrantDependency, "test": evidence.GrantTest,
	}
	grantName = lazy.Compile("`([^`]+)`|\"([^\"]+)\"|([^\\s,]+)")
	// technical is a word that no sentence would hold.
	technical = lazy.Compile(`[/.*_@:-]|[a-z][A-Z]`)
)

// allow reads the names after allow. A sentence such as "allow empty names" is someone's own words instead.
func allow(text string, otherwise Command) Command {
	first, rest, _ := strings.Cut(text, " ")
	kind := grantKinds[strings.ToLower(first)]
	if kind != "" && rest != "" {
		text = rest
	} else {
		kind = ""
	}
	c, names := Command{Verb: Allow}, grantName.FindAllStringSubmatch(text, -1)
	for _, m := range names {
		if kind == "" && len(names) > 1 && m[3] != "" && !technical.MatchString(m[3]) {
			return otherwise
		}
		c.Grants = append(c.Grants, evidence.Grant{Kind: kind, Name: m[1] + m[2] + m[3]})
	}
	if len(c.Grants) == 0 {
		return Command{Verb: Mistyped, Meant: Allow}
	}
	return c
}

// accept reads the names after accept. A sentence such as "accept empty names" is someone's own words instead.
func accept(text string, otherwise Command) Command {
	c := Command{Verb: Accept}
	for _, m := range grantName.FindAllStringSubmatch(text, -1) {
		isName := m[3] == "" || technical.MatchString(m[3]) || strings.EqualFold(m[3], "all") || m[3] == text
		if !isName {
			return otherwise
		}
		c.Names = append(c.Names, m[1]+m[2]+m[3])
	}
	return c
}
