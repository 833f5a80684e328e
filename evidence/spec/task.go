// Package spec reads what a task asks for, and what a builder reports.
//
// A task is read as a person sees it rendered: what is hidden from the person
// who approves it is removed before any model reads it. Visible text is still
// untrusted. A task that cannot be made checkable gives questions, never a guess.
package spec

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"autonom/evidence"
)

const (
	// MaxTask bounds a task in characters, as GitHub bounds an issue's body.
	MaxTask = 64 << 10
	// maxTitle bounds a title in characters.
	maxTitle = 120
	// maxQuestions is the most that a person is asked at once.
	maxQuestions = 3
)

// A Task is the text of an issue or a task file, ready for use.
type Task struct {
	Title    string   // the first visible line, plain and bounded
	Text     string   // the Markdown without its hidden parts
	Stripped []string // the kinds of hidden text that were removed
	// HasBlock says that the task has a spec block, or what looks like one, even if it cannot be used.
	HasBlock bool
	// Spec comes from the spec block. It is nil without one, or when there are Questions.
	Spec *evidence.Spec
	// Questions must be answered before any work starts.
	Questions []evidence.Question
}

// Read cleans a task and reads its spec block.
func Read(markdown string) Task {
	source := strings.ToValidUTF8(strings.TrimPrefix(markdown, "\ufeff"), "\ufffd")
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	if n := utf8.RuneCountInString(source); n > MaxTask {
		return Task{Questions: ask(fmt.Sprintf("The task has %d characters, and the limit is %d. How should it be shortened?", n, MaxTask),
			"Cut logs and listings to the lines that matter", "Split it into smaller tasks")}
	}
	// Blocks come from the text as written, so that cleaning cannot make one.
	written := parse(source)
	clean, stripped, settled := strip(written)
	if !settled {
		return Task{Stripped: stripped, Questions: ask("The task hides text in many nested layers. What should it say?",
			"Write it again without HTML comments and tags", dropTask)}
	}
	t := Task{Title: clean.title(), Text: string(clean.source), Stripped: stripped}
	blocks, lost := written.specBlocks()
	t.HasBlock = len(blocks) > 0 || lost != nil
	switch {
	case lost != nil:
		t.Questions = lost
	case len(blocks) > 1:
		t.Questions = ask(fmt.Sprintf("The task has %d spec blocks. Which one says what done means?", len(blocks)),
			fmt.Sprintf("Keep only the first, on line %d", blocks[0].line),
			fmt.Sprintf("Keep only the last, on line %d", blocks[len(blocks)-1].line), "Merge them into one block")
	case len(blocks) == 1:
		t.Spec, t.Questions = blocks[0].read(t)
	case t.Title == "":
		t.Questions = askWhat()
	}
	if t.Title == "" && t.Spec != nil {
		t.Title = clip(oneLine(t.Spec.Goal), maxTitle)
	}
	return t
}

const dropTask = "Drop the task"

func ask(text string, options ...string) []evidence.Question {
	return []evidence.Question{{Text: text, Options: options, Drop: slices.Index(options, dropTask) + 1}}
}

func askWhat() []evidence.Question {
	return ask("The task is empty. What should change, and what does done mean?",
		"Describe what happens now and what should happen", "Add an autonom block that names a test or a command that must pass")
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// clip cuts s to at most limit characters. It drops a word that it would split,
// since part of a secret would escape redaction; only unspaced text is cut anywhere.
func clip(s string, limit int) string {
	runes := []rune(s)
	if len(runes) <= limit {
		return s
	}
	s = string(runes[:limit-1])
	if i := strings.LastIndexAny(s, " \n"); i > 0 {
		s = s[:i]
	}
	return s + "…"
}
