package report

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"autonom/evidence"
	"autonom/evidence/internal/lazy"
)

// TAP reads the Test Anything Protocol up to version 14, mixed with other text. Streams
// may follow each other. Text counts as TAP only with a version line, or with a plan and a test.
type TAP struct {
	Lines
	// Errors takes the standard error, where Perl explains a failure.
	Errors Lines

	place   Place
	suite   string
	report  Report
	repeats repeats
	sure    bool // some stream was TAP
	explain perlErrors

	// The current stream:
	versioned bool
	bailed    string
	levels    []tapLevel
	points    []tapPoint
	held      int // bytes in points
	last      int // the index of the point that further lines explain, or -1
	detail    Log
	block     int // the indentation of the open YAML block, or 0
	fresh     bool
}

// A tapLevel is the stream itself, or a subtest.
type tapLevel struct {
	unnamed                  int
	planned, ended, numbered bool // ended: the plan came after the tests
	plan, count              int
	members                  []int
}

type tapPoint struct {
	Test
	name   string
	parent int // the index of the point that sums this one up, or -1
	depth  int
}

// NewTAP returns a reader of a command that ran at place.
func NewTAP(place Place) *TAP {
	t := &TAP{place: place, suite: path.Join(place.Dir, "TAP"), last: -1, levels: make([]tapLevel, maxDepth)}
	t.Each, t.Errors.Each = t.line, t.explain.line
	return t
}

var (
	tapPlan      = lazy.Compile(`^1\.\.(\d{1,9})\s*(#.*)?$`)
	tapFile      = lazy.Compile(`^(\S+\.\w+) \.\.+ *$`) // as prove -v announces one
	tapDirective = lazy.Compile(`^\s*(?i:(skip|todo)\S*\s*(.*)|time=\S+)$`)
	tapMessage   = lazy.Compile(`(?m)^( *)(?:message|error): *([|>][-+]?$)?(.*)`)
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
	case bytes.HasPrefix(line, []byte("TAP version 1")):
		t.end()
		t.versioned = true
	case bytes.HasPrefix(text, []byte("Bail out!")):
		t.bailed = cmp.Or(t.bailed, oneLine(string(text)))
	case indent == 0 && bytes.HasSuffix(text, []byte("..")) && tapFile.Match(text):
		t.end()
		t.suite = t.place.Rel(string(tapFile.FindSubmatch(text)[1]))
	case bytes.HasPrefix(text, []byte("# Subtest")), bytes.HasPrefix(text, []byte("# tests ")):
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
	if t.settle(); depth == 0 && t.levels[0].planned {
		t.end()
	}
	l := &t.levels[depth]
	l.planned, l.ended = true, l.count > 0
	l.plan, _ = strconv.Atoi(m[1])
}

func (t *TAP) point(depth int, failed bool, rest string) {
	rest = strings.TrimSpace(rest)
	digits, after, _ := strings.Cut(rest, " ")
	number, err := strconv.ParseUint(digits, 10, 31)
	numbered, l := err == nil, &t.levels[depth]
	if numbered {
		rest = after
	} else if !failed && (l.numbered || l.ended) {
		return // other text, such as the "ok" that prove adds
	}
	if t.settle(); depth == 0 && (l.ended || number == 1 && l.count > 0 && (!l.planned || l.count >= l.plan)) {
		// Lines before the first numbered one were other text, and the version line is still this stream's.
		versioned := t.versioned && !l.numbered && !l.planned
		t.versioned = t.versioned && !versioned
		t.end()
		t.versioned = versioned
	}
	l.count, l.numbered = l.count+1, l.numbered || numbered
	if len(t.points) >= MaxTests || t.held > maxAllText {
		t.report.Overflow = true
		return
	}

	p := tapPoint{Test: Test{Status: evidence.Passed}, parent: -1, depth: depth}
	if failed {
		p.Status = evidence.Failed
	}
	for i := 0; i < len(rest); i++ {
		if rest[i] == '\\' {
			i++
		} else if rest[i] == '#' && (i == 0 || rest[i-1] == ' ') {
			m := tapDirective.FindStringSubmatch(rest[i+1:])
			if m != nil && m[1] != "" {
				p.Status, p.Message = evidence.Skipped, strings.Clone(oneLine(m[2]))
			}
			if m != nil {
				rest = rest[:i]
			}
		}
	}
	name := strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(rest)+" ", "- "))
	if name == "" { // counted apart, so that a new test with a name does not rename it
		l.unnamed++
		name = "test " + strconv.Itoa(l.unnamed)
	}
	p.name = strings.Clone(Clip(tapEscapes.Replace(name), maxName))
	t.adopt(&p)
	t.last, t.fresh, t.held = len(t.points), true, t.held+len(p.name)+len(p.Message)
	t.points, l.members = append(t.points, p), append(l.members, t.last)
}

// adopt makes the subtest that has just ended part of p, the point that comes next.
func (t *TAP) adopt(p *tapPoint) {
	if p.depth+1 == maxDepth {
		return
	}
	sub := t.levels[p.depth+1]
	clear(t.levels[p.depth+1:])
	if !sub.planned && !sub.numbered {
		return
	}
	worst := evidence.Skipped
	for _, i := range sub.members {
		if t.points[i].parent = len(t.points); t.points[i].gravity() > (Test{Status: worst}).gravity() {
			worst = t.points[i].Status
		}
	}
	switch fault := sub.fault(); {
	case p.Status == evidence.Skipped:
	case fault != "":
		p.Status, p.Message = evidence.Failed, fault
	case p.Status == evidence.Failed:
		p.Group = worst == evidence.Failed
	default:
		p.Status, p.Group = worst, len(sub.members) > 0
	}
}

func (l tapLevel) fault() string {
	if !l.planned {
		return "the tests ended without a plan"
	} else if l.plan != l.count {
		return fmt.Sprintf("%d tests were planned, and %d ran", l.plan, l.count)
	}
	return ""
}

// end closes the current stream, and keeps its results if it may be TAP.
func (t *TAP) end() {
	t.settle()
	top := t.levels[0]
	sure := t.versioned || top.planned && (top.count > 0 || top.plan == 0) || t.bailed != "" && (top.planned || top.numbered)
	if t.sure = t.sure || sure; sure || top.numbered || top.planned && t.sure {
		for _, p := range t.points {
			name, outer := p.name, p
			for outer.parent >= 0 {
				if outer = t.points[outer.parent]; outer.Status == evidence.Skipped && p.Status != evidence.Skipped {
					p.Test = outer.Test
				}
				if len(name) < 2*maxName {
					name = outer.name + " > " + name
				}
			}
			if outer.depth == 0 { // else it was other text, or its subtest never ended
				t.report.Add(t.repeats.apart(&t.report, ID{t.suite, name}), p.Test)
			}
		}
		if fault := cmp.Or(t.bailed, top.fault()); fault != "" {
			t.report.Add(ID{Suite: t.suite}, Test{Status: evidence.Failed, Message: fault})
		}
	}
	clear(t.levels)
	t.versioned, t.bailed, t.points, t.held = false, "", nil, 0
}

// Report ends the stream. It returns nil if the stream held no TAP.
func (t *TAP) Report() *Report {
	t.Flush()
	t.Errors.Flush()
	if t.end(); !t.sure {
		return nil
	}
	t.explain.apply(&t.report, t.place)
	return &t.report
}
