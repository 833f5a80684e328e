package report

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/lazy"
)

// TAP reads the Test Anything Protocol up to version 14, mixed with other text. Streams
// may follow each other. Text counts as TAP only with a version line, or with a plan and a test.
type TAP struct {
	Lines
	// Errors takes the standard error, where Perl explains a failure.
	Errors Lines

	place     Place
	suite     string
	proving   bool // prove has named the suite, and adds an "ok" of its own after each
	report    Report
	namesakes namesakes
	sure      bool // some stream was TAP
	explain   perlErrors

	// The current stream:
	versioned bool
	bailed    string
	levels    []tapLevel
	points    []tapPoint
	held      int // bytes in points
	last      int // the index of the point that further lines explain, or -1
	detail    Log
	block     int  // the indentation of the open YAML block, or 0
	fresh     bool // the last line was a point
	tape      tapeTests
}

// A tapLevel is the stream itself, or a subtest.
type tapLevel struct {
	planned, ended bool // ended: the plan came after the tests
	plan, count    int
	numbers        map[int]bool
	lowest         int
	highest        int
	repeated       int // a number that came twice, or 0
	// loose is how many of the last points are an "ok" without a number, which may be other text.
	loose   int
	braced  bool // the last point's subtests follow it, in braces
	members []int
}

type tapPoint struct {
	Test
	name   string
	parent int // the index of the point that sums this one up, or -1
	depth  int
}

// NewTAP returns a reader of a command that ran at place.
func NewTAP(place Place) *TAP {
	t := &TAP{place: place, suite: path.Join(place.Dir, "TAP"), last: -1, levels: make([]tapLevel, maxDepth), namesakes: namesakes{}}
	t.Each, t.Errors.Each = t.line, t.explain.line
	return t
}

var (
	tapPlan      = lazy.Compile(`^1\.\.(\d{1,9})\s*(#.*)?$`)
	tapFile      = lazy.Compile(`^(?:\[[\d:]+\] )?(\S+\.\w+) \.\.+ *$`) // as prove -v announces one
	tapDirective = lazy.Compile(`^\s*(?i:(skip|todo)\S*\s*(.*)|time=\S+( \{)?)$`)
	tapMessage   = lazy.Compile(`(?m)^( *)(?:message|error|diff): *([|>][-+]?$)?(.*)`)
	tapLocation  = lazy.Compile(`(?m)^ *(?:location|at): .*?([^\s'"(]+):(\d+):\d+|file: (\S+)\n *line: (\d+)|\(in test file (\S+), line (\d+)\)`)
	tapEscapes   = strings.NewReplacer(`\#`, "#", `\\`, `\`)
)

func (t *TAP) line(line []byte) {
	text := bytes.TrimLeft(line, " ")
	indent := len(line) - len(text)
	text = bytes.TrimSpace(text[:min(len(text), maxTestOutput)])
	fresh := t.fresh
	t.fresh = false
	if t.block > 0 && (indent >= t.block || len(text) == 0) {
		if indent == t.block && string(text) == "..." {
			t.block = 0
		} else {
			t.note(line)
		}
		return
	}
	t.block = 0
	depth, aligned := indent/4, indent%4 == 0 && indent/4 < maxDepth
	rest, failed := bytes.CutPrefix(text, []byte("not "))
	rest, isPoint := bytes.CutPrefix(rest, []byte("ok"))
	switch {
	case fresh && indent > 0 && string(text) == "---":
		t.block = indent
	case aligned && isPoint && (len(rest) == 0 || rest[0] == ' '):
		t.point(depth, failed, string(rest))
	case aligned && bytes.HasPrefix(text, []byte("1..")):
		t.plan(depth, string(text))
	case aligned && string(text) == "{" && t.last >= 0 && t.points[t.last].depth == depth:
		t.levels[depth].braced = true
	case aligned && string(text) == "}" && t.levels[depth].braced:
		t.closeBrace(depth)
	case bytes.HasPrefix(line, []byte("TAP version 1")):
		t.end()
		t.versioned = true
	case bytes.HasPrefix(text, []byte("Bail out!")):
		t.bailed = cmp.Or(t.bailed, oneLine(string(text)))
	case indent == 0 && bytes.HasSuffix(text, []byte("..")) && tapFile.Match(text):
		t.end()
		t.suite, t.proving = t.place.Rel(string(tapFile.FindSubmatch(text)[1])), true
	case bytes.HasPrefix(text, []byte("# Subtest")):
		t.settle()
	case bytes.HasPrefix(line, []byte("# ")) && t.mayBeTape():
		t.settle()
		t.tapeHeading(string(text[1:]))
	case bytes.HasPrefix(text, []byte("# tests ")):
		t.settle()
	case indent > 0 || bytes.HasPrefix(text, []byte("#")):
		t.note(line)
	}
}

func (t *TAP) note(line []byte) {
	if t.last < 0 {
		return
	}
	if p := &t.points[t.last]; p.Status == evidence.Failed {
		_, _ = t.detail.Write(append(line, '\n'))
	} else if t.block > 0 && string(bytes.TrimSpace(line)) == "type: 'suite'" {
		p.Group = true // Node's, which passes even when it is empty
	}
}

// settle gives the last point the lines that followed it.
func (t *TAP) settle() {
	if t.last >= 0 && t.detail.total > 0 && t.held < maxAllOutput {
		p := &t.points[t.last]
		p.Output = t.detail.String()
		t.held += len(p.Output)
		p.Message = oneLine(cmp.Or(p.Message, yamlMessage(p.Output), strings.ReplaceAll(p.Output, "# ", "")))
		if m := tapLocation.FindStringSubmatch(p.Output); m != nil {
			p.File = t.place.Rel(m[1] + m[3] + m[5])
			p.Line, _ = strconv.Atoi(m[2] + m[4] + m[6])
		}
	}
	t.last, t.detail = -1, Log{Limit: maxTestOutput}
}

// yamlMessage finds the reason in a YAML block, which may have been cut and so is not parsed.
func yamlMessage(block string) string {
	m := tapMessage.FindStringSubmatch(block)
	if m == nil {
		return ""
	} else if m[2] == "" {
		return strings.Trim(m[3], `'"`)
	}
	_, rest, _ := strings.Cut(block, m[0]+"\n")
	n := 0
	for line := range strings.Lines(rest) {
		if !strings.HasPrefix(line, m[1]+" ") && strings.TrimSpace(line) != "" {
			break
		}
		n += len(line)
	}
	return rest[:n]
}

func (t *TAP) plan(depth int, text string) {
	m := tapPlan.FindStringSubmatch(text)
	if m == nil {
		return
	}
	t.settle()
	if depth == 0 && t.levels[0].planned {
		t.end()
	}
	l := &t.levels[depth]
	l.plan, _ = strconv.Atoi(m[1])
	onlyOtherText := l.loose == l.count && l.count != l.plan
	if onlyOtherText || l.plan == l.count-l.loose {
		l.dropLoose()
	}
	l.planned, l.ended = true, l.count > 0
}

func (t *TAP) point(depth int, failed bool, rest string) {
	timed := t.proving && strings.HasPrefix(rest, "  ") // prove --timer ends a file with "ok    28 ms"
	rest = strings.TrimSpace(rest)
	digits, after, _ := strings.Cut(rest, " ")
	parsed, err := strconv.ParseUint(digits, 10, 31)
	number, numbered := int(parsed), err == nil && !timed
	if numbered {
		rest = strings.TrimSpace(after)
	}
	loose := !numbered && !failed
	l := &t.levels[depth]
	if loose && l.complete() && (l.numbered() || t.proving) {
		return // other text, such as the "ok" that prove adds
	}
	t.settle()
	if numbered && number == l.count-l.loose+1 {
		l.dropLoose()
	}
	if depth == 0 && (l.ended || number == 1 && l.count > 0 && l.complete()) {
		t.end()
	}
	if t.full() {
		return
	}

	p := readPoint(rest, failed)
	p.depth = depth
	if depth == 0 {
		t.joinTapeTest(&p, numbered && !strings.HasPrefix(rest, "- "))
	}
	t.last, t.fresh = t.keep(p), true
	t.adopt(t.last)
	l.count++
	l.members = append(l.members, t.last)
	l.braced = strings.HasSuffix(rest, "{") || strings.HasSuffix(p.name, "{")
	if numbered {
		l.number(number)
	}
	if loose {
		l.loose++
	} else {
		l.loose = 0
	}
}

// full reports whether the stream has more than can be kept.
func (t *TAP) full() bool {
	full := len(t.points) >= MaxTests || t.held > maxAllText
	t.report.Overflow = t.report.Overflow || full
	return full
}

// keep adds a point to the stream, and returns its index.
func (t *TAP) keep(p tapPoint) int {
	p.name, p.Message = strings.Clone(Clip(p.name, maxName)), strings.Clone(p.Message)
	t.held += len(p.name) + len(p.Message)
	t.points = append(t.points, p)
	return len(t.points) - 1
}

// readPoint reads what follows a point's number: its name and its directive.
func readPoint(text string, failed bool) tapPoint {
	p := tapPoint{Test: Test{Status: evidence.Passed}, parent: -1}
	if failed {
		p.Status = evidence.Failed
	}
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' {
			i++
		} else if text[i] == '#' && (i == 0 || text[i-1] == ' ') {
			m := tapDirective.FindStringSubmatch(text[i+1:])
			if m != nil && m[1] != "" {
				p.Status, p.Message = evidence.Skipped, oneLine(m[2])
			}
			if m != nil {
				text = text[:i]
			}
		}
	}
	p.name = tapEscapes.Replace(strings.TrimSpace(strings.TrimPrefix(text+" ", "- ")))
	return p
}

// closeBrace ends subtests that came after their point, as Test2 and node-tap write them.
func (t *TAP) closeBrace(depth int) {
	t.settle()
	l := &t.levels[depth]
	l.braced = false
	parent := l.members[len(l.members)-1]
	t.points[parent].name = strings.TrimSpace(strings.TrimSuffix(t.points[parent].name, "{"))
	t.adopt(parent)
}

// adopt makes the subtest that has just ended part of the point at the given index.
func (t *TAP) adopt(parent int) {
	p := &t.points[parent]
	if p.depth+1 == maxDepth {
		return
	}
	sub := t.levels[p.depth+1]
	clear(t.levels[p.depth+1:])
	if !sub.planned && !sub.numbered() {
		return
	}
	worst := Test{Status: evidence.Skipped}
	t.nameUnnamed(sub)
	for _, i := range sub.members {
		t.points[i].parent = parent
		if t.points[i].gravity() > worst.gravity() {
			worst = t.points[i].Test
		}
	}
	switch fault := sub.fault(); {
	case p.Status == evidence.Skipped:
	case fault != "":
		p.Status, p.Message = evidence.Failed, fault
	case p.Status == evidence.Failed:
		p.Group = worst.Status == evidence.Failed
	default:
		p.Status, p.Group = worst.Status, len(sub.members) > 0
	}
}

// nameUnnamed counts the points without a name apart, so that a new test with a name does not rename them.
func (t *TAP) nameUnnamed(l tapLevel) {
	n := 0
	for _, i := range l.members {
		if t.points[i].name == "" {
			n++
			t.points[i].name = "test " + strconv.Itoa(n)
		}
	}
}

func (l *tapLevel) numbered() bool { return len(l.numbers) > 0 }
func (l *tapLevel) complete() bool { return l.ended || l.planned && l.count >= l.plan }

func (l *tapLevel) number(n int) {
	if l.numbers == nil {
		l.numbers, l.lowest = map[int]bool{}, n
	}
	if l.numbers[n] {
		l.repeated = cmp.Or(l.repeated, n)
	}
	l.numbers[n] = true
	l.lowest, l.highest = min(l.lowest, n), max(l.highest, n)
}

// dropLoose forgets the loose points, once a number or a plan has shown that the runner did not count them.
func (l *tapLevel) dropLoose() {
	if l.loose > 0 {
		l.count -= l.loose
		l.members = l.members[:len(l.members)-l.loose]
		l.loose, l.braced = 0, false
		l.ended = l.ended && l.count > 0
	}
}

// fault says what prove and tap-parser both reject. Version 14 allows numbers in any order.
func (l *tapLevel) fault() string {
	switch {
	case !l.planned:
		return "the tests ended without a plan"
	case l.plan != l.count:
		return fmt.Sprintf("%d tests were planned, and %d ran", l.plan, l.count)
	case l.repeated > 0:
		return fmt.Sprintf("two tests have the number %d", l.repeated)
	case l.numbered() && (l.lowest < 1 || l.highest > l.plan):
		return fmt.Sprintf("a test's number is outside the plan 1..%d", l.plan)
	}
	return ""
}

// end closes the current stream, and keeps its results if it may be TAP.
func (t *TAP) end() {
	t.settle()
	top := t.levels[0]
	planned := top.planned && (top.count > 0 || top.plan == 0)
	bailed := t.bailed != "" && (top.planned || top.numbered())
	sure := t.versioned || planned || bailed
	t.sure = t.sure || sure
	if sure || top.numbered() || top.planned && t.sure {
		t.nameUnnamed(top)
		t.addPoints(slices.Sorted(slices.Values(slices.Concat(top.members, t.tape.headings))))
		if fault := cmp.Or(t.bailed, top.fault()); fault != "" {
			t.report.Add(ID{Suite: t.suite}, Test{Status: evidence.Failed, Message: fault})
		}
	}
	clear(t.levels)
	t.versioned, t.bailed, t.points, t.held, t.tape = false, "", nil, 0, tapeTests{}
}

// addPoints reports the points at the top level, whose indices are sorted, and all that they sum up.
// Any other point was other text, or its subtest never ended.
func (t *TAP) addPoints(top []int) {
	for i, p := range t.points {
		name, outermost := p.name, i
		_, counted := slices.BinarySearch(top, i)
		if p.depth == 0 && !counted {
			continue
		}
		for t.points[outermost].parent >= 0 {
			outermost = t.points[outermost].parent
			outer := t.points[outermost]
			if outer.Status == evidence.Skipped && p.Status != evidence.Skipped {
				p.Test = outer.Test
			}
			if len(name) < 2*maxName {
				name = outer.name + " > " + name
			}
		}
		if _, rooted := slices.BinarySearch(top, outermost); rooted {
			t.namesakes.add(&t.report, ID{t.suite, name}, p.Test)
		}
	}
}

// Report ends the stream. It returns nil if the stream held no TAP.
func (t *TAP) Report() *Report {
	t.Flush()
	t.Errors.Flush()
	t.end()
	if !t.sure {
		return nil
	}
	t.explain.apply(&t.report, t.place)
	return &t.report
}
