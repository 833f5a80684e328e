package report

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// Cargo reads the text of "cargo test", with its standard error merged into its output.
// A test's suite is the root file of its target. A doctest's suite is the file that it stands in.
type Cargo struct {
	Lines

	place     Place
	source    func(file, crate string) string
	report    *Report
	namesakes namesakes
	suite     string
	stopped   bool // a target failed, and cargo has not said that it went on

	// The test program that is running:
	running bool
	listing bool // its failures, by name
	tests   map[string]*cargoTest
	budget  budget
	output  *Log // of the failure that is being explained
}

type cargoTest struct {
	Test
	id     ID
	line   int // of a doctest
	output Log
}

var (
	cargoTarget  = lazy.Compile(`^ +(?:Running (?:unittests )?(.+\.rs) \(.*?([\w-]+)-[0-9a-f]{16}\)|Doc-tests \S+)$`)
	cargoStart   = lazy.Compile(`^running \d+ tests?$`)
	cargoResult  = lazy.Compile(`^test (.+?)(?: - (?:should panic|compile|compile fail))? \.\.\. ?(.*)`)
	cargoDoctest = lazy.Compile(`^(.+?) - (.*?) ?\(line (\d+)\)$`)
	cargoPanic   = lazy.Compile(`(?s)panicked at (\S+):(\d+):\d+:\n(.*?)(?:\nnote: |\nstack backtrace:|$)`)
	// cargoOverflow has the name of a test that ends its program before any result of its own is printed.
	cargoOverflow = lazy.Compile(`^thread '([\w:]+)'(?: \(\d+\))? has overflowed its stack`)
	// cargoNoise is a thread's number, and the advice that only the first panic gets.
	cargoNoise = lazy.Compile(`(?m)^(thread '.*') \(\d+\)|^note: run with .RUST_BACKTRACE.*`)
	cargoStop  = lazy.Compile(`^error: (?:(?:doc)?test failed, to rerun|(\d+) targets? failed:)`)
)

// NewCargo returns a reader of a command that ran at place. Cargo names a target's
// file from its package's directory; source gives it from the repository's root.
func NewCargo(place Place, source func(file, crate string) string) *Cargo {
	c := &Cargo{place: place, source: source, namesakes: namesakes{}}
	c.Each = c.line
	return c
}

func (c *Cargo) line(raw []byte) {
	line := colour.ReplaceAllString(string(raw[:min(len(raw), maxTestOutput)]), "")
	target, stop := cargoTarget.FindStringSubmatch(line), cargoStop.FindStringSubmatch(line)
	switch {
	case c.running && strings.HasPrefix(line, "test result: "):
		c.end()
	case target != nil && c.output == nil:
		c.crash()
		c.suite = path.Join(c.place.Dir, "doctests")
		if target[1] != "" {
			c.suite = c.source(target[1], target[2])
		}
	case stop != nil && c.output == nil:
		c.crash()
		c.stopped = stop[1] == ""
	case c.running:
		c.inProgram(line)
	case c.suite != "" && cargoStart.MatchString(line):
		c.report = cmp.Or(c.report, &Report{})
		c.running, c.tests = true, map[string]*cargoTest{}
	}
}

func (c *Cargo) inProgram(line string) {
	explained := c.tests[strings.TrimSuffix(strings.TrimPrefix(line, "---- "), " stdout ----")]
	listed := c.tests[strings.TrimPrefix(line, "    ")]
	overflow := cargoOverflow.FindStringSubmatch(line)
	switch result := cargoResult.FindStringSubmatch(line); {
	case explained != nil && strings.HasPrefix(line, "---- "):
		c.output, c.listing = &explained.output, false
	case line == "failures:":
		c.output, c.listing = &Log{}, true
	case listed != nil && c.listing:
		listed.Status = evidence.Failed
	case c.output != nil && c.budget.output < maxAllOutput:
		c.budget.output += len(line)
		_, _ = c.output.Write([]byte(line + "\n"))
	case result != nil && c.output == nil:
		c.result(result[1], result[2])
	case overflow != nil && overflow[1] != "main":
		c.result(overflow[1], "FAILED")
		if t := c.tests[overflow[1]]; t != nil {
			_, _ = t.output.Write([]byte("it has overflowed its stack"))
		}
	}
}

// result notes a test. Under --nocapture its own output may stand in place of its
// outcome, which then stays unknown until the program lists its failures.
func (c *Cargo) result(name, outcome string) {
	if c.budget.full(len(c.tests)) {
		c.report.Overflow = true
		return
	}
	t := &cargoTest{id: ID{c.suite, name}, output: Log{Limit: maxTestOutput}}
	if m := cargoDoctest.FindStringSubmatch(name); m != nil { // its line moves with any edit above it
		t.id = ID{c.place.Rel(m[1]), strings.TrimSpace("doctest " + m[2])}
		t.line, _ = strconv.Atoi(m[3])
	}
	switch word, reason, _ := strings.Cut(outcome, ", "); word {
	case "ok":
		t.Status = evidence.Passed
	case "FAILED":
		t.Status = evidence.Failed
	case "ignored":
		t.Status, t.Message = evidence.Skipped, reason
	}
	c.budget.text += len(name) + len(outcome)
	c.tests[name] = t
}

// crash fails the target, and any test without an outcome, if its program ended before its summary.
func (c *Cargo) crash() {
	if !c.running {
		return
	}
	for _, t := range c.tests {
		t.Status = cmp.Or(t.Status, evidence.Failed)
	}
	c.end()
	c.report.Add(ID{Suite: c.suite}, Test{Status: evidence.Failed, Crashed: true, Message: "the test program ended before its tests had all run"})
}

func (c *Cargo) end() {
	byLine := func(a, b *cargoTest) int { return cmp.Or(a.line-b.line, a.id.Compare(b.id)) }
	for _, t := range slices.SortedFunc(maps.Values(c.tests), byLine) {
		t.Status = cmp.Or(t.Status, evidence.Passed)
		if t.Status == evidence.Failed {
			t.Output = strings.TrimSpace(cargoNoise.ReplaceAllString(t.output.String(), "$1"))
			t.Message = t.Output
		}
		if m := cargoPanic.FindStringSubmatch(t.Output); m != nil {
			t.File, t.Message = c.place.Rel(m[1]), m[3]
			t.Line, _ = strconv.Atoi(m[2])
		}
		if t.line > 0 {
			t.File, t.Line = t.id.Suite, t.line
		}
		c.namesakes.add(c.report, t.id, t.Test)
	}
	c.running, c.listing, c.tests, c.output, c.budget = false, false, nil, nil, budget{}
}

// Report ends the stream. It returns nil if no test program ran.
func (c *Cargo) Report() *Report {
	c.Flush()
	c.crash()
	if c.stopped && c.report != nil {
		c.report.Add(ID{Suite: c.suite}, Test{Status: evidence.Failed, Message: "cargo stopped at this target, and ran no later one"})
	}
	return c.report
}
