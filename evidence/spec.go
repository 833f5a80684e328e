package evidence

import (
	"fmt"
	"strconv"
)

// A Spec says what done means. It is frozen before the first build.
type Spec struct {
	Goal   string   `json:"goal"`
	Kind   Kind     `json:"kind,omitempty"`
	Files  []string `json:"files,omitempty"` // globs; empty means any file
	Origin Origin   `json:"origin,omitempty"`
	// KindInDoubt is set if a model chose a kind that needs no failing test, and the task's words do not bear that out.
	KindInDoubt bool `json:"kind_in_doubt,omitempty"`

	Done        []Criterion `json:"done"`
	Assumptions []string    `json:"assumptions,omitempty"`
	// Names are the public names, with their signatures, that a feature is to have.
	Names []string `json:"names,omitempty"`
	// Ideas are outside the scope, and are not to be built.
	Ideas []string `json:"ideas,omitempty"`
	// Frozen is set once no question about it is open. Later runs of the task keep it.
	Frozen bool `json:"frozen,omitempty"`
}

// Kind is the sort of change that a task asks for.
type Kind string

// The kinds of change.
const (
	Fix      Kind = "fix"
	Feature  Kind = "feature"
	Refactor Kind = "refactor"
	Docs     Kind = "docs"
	Bump     Kind = "bump"
	Tests    Kind = "tests" // more tests of the code as it is
	Flaky    Kind = "flaky" // a test that fails at random is mended
	Speed    Kind = "speed"
)

// Kinds lists them all.
var Kinds = []Kind{Fix, Feature, Refactor, Docs, Bump, Tests, Flaky, Speed}

// Measured reports whether a Measurement can prove a change of this kind.
func (k Kind) Measured() bool { return k == Tests || k == Flaky || k == Speed }

// NeedsTurn reports whether only a criterion that goes from false to true can prove a change of this kind.
func (k Kind) NeedsTurn() bool { return !k.Measured() && k != Refactor && k != Bump }

// KeepsBehaviour reports whether an exam of this kind asks only that nothing changes.
func (k Kind) KeepsBehaviour() bool { return k == Refactor || k == Speed }

// Origin says who wrote a spec's criteria.
type Origin string

// The authors of criteria.
const (
	FromTask    Origin = "task"    // a spec block
	FromModel   Origin = "model"   // the builder's proposal
	FromDefault Origin = "default" // nobody: the default criterion applies
)

// A Criterion is one checkable condition. Exactly one of NewTest, Test, Command,
// HTTP, File and Symbol is set.
type Criterion struct {
	// NewTest is the default criterion: a test fails on the base and passes on the head.
	NewTest bool `json:"new_test,omitempty"`

	Test string `json:"test,omitempty"`

	Command string `json:"command,omitempty"`
	Output  string `json:"output,omitempty"`

	HTTP *HTTPProbe `json:"http,omitempty"`

	File    string `json:"file,omitempty"`
	Matches string `json:"matches,omitempty"`
	Lacks   string `json:"lacks,omitempty"`

	Symbol string `json:"symbol,omitempty"`
	In     string `json:"in,omitempty"`
}

// An HTTPProbe starts a server and expects an answer from it.
type HTTPProbe struct {
	Start  string `json:"start"`
	URL    string `json:"url"`
	Status int    `json:"status"`
	Body   string `json:"body,omitempty"`
}

// String states the criterion as a plain sentence without a full stop.
func (c Criterion) String() string {
	return c.Describe(strconv.Quote)
}

// Describe states the criterion, passing each piece of its author's text through quote.
func (c Criterion) Describe(quote func(string) string) string {
	clause := func(format, text string) string {
		if text == "" {
			return ""
		}
		return fmt.Sprintf(format, quote(text))
	}
	switch {
	case c.Test != "":
		return clause("%s runs and passes", c.Test)
	case c.Command != "":
		return clause("%s exits 0", c.Command) + clause(" and prints %s", c.Output)
	case c.HTTP != nil:
		return clause("After %s, ", c.HTTP.Start) + clause("%s answers ", c.HTTP.URL) +
			strconv.Itoa(c.HTTP.Status) + clause(" with %s", c.HTTP.Body)
	case c.File != "":
		return clause("%s exists", c.File) + clause(" and matches %s", c.Matches) + clause(" and lacks %s", c.Lacks)
	case c.Symbol != "":
		return clause("%s is declared", c.Symbol) + clause(" in %s", c.In)
	}
	return "A test fails on the base and passes with the change"
}

// Executes reports whether trying the criterion runs a command of its own.
func (c Criterion) Executes() bool { return c.Command != "" || c.HTTP != nil }

// NeedsTests reports whether the criterion is read from the checks' reports.
func (c Criterion) NeedsTests() bool { return c.NewTest || c.Test != "" }
