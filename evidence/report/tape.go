package report

import (
	"strings"

	"autonom/evidence"
)

// tapeTests follows the TAP that tape writes: a comment names each test, and each point is one of its assertions.
// It is known by a version line, then a comment, then a point with a number and no dash, all before the plan.
type tapeTests struct {
	next     string // the last comment, until a point follows it
	headings []int  // the indices of the points that stand for the tests
}

func (t *TAP) mayBeTape() bool {
	top := t.levels[0]
	return t.versioned && !top.planned && (!top.numbered() || len(t.tape.headings) > 0)
}

func (t *TAP) tapeHeading(comment string) {
	t.tape.next = strings.TrimPrefix(strings.TrimSpace(comment), "TODO ")
}

// joinTapeTest makes p an assertion of the current test, if it is written as tape writes one.
func (t *TAP) joinTapeTest(p *tapPoint, likeTape bool) {
	if !t.mayBeTape() || !likeTape {
		return
	}
	if t.tape.next != "" {
		heading := tapPoint{Test: Test{Status: evidence.Skipped, Group: true}, name: t.tape.next, parent: -1}
		t.tape.next, t.tape.headings = "", append(t.tape.headings, t.keep(heading))
	}
	if len(t.tape.headings) == 0 {
		return
	}
	p.parent = t.tape.headings[len(t.tape.headings)-1]
	if test := &t.points[p.parent]; p.gravity() > test.gravity() {
		test.Status = p.Status
	}
}
