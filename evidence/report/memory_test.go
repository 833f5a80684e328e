package report

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"autonom/evidence"
)

const (
	mib     = 1 << 20
	hugeLog = 100 * mib
)

// A shape is a way for a log to be huge: its start, a piece that repeats, and its end.
// Any "@" in the piece is replaced by a count.
type shape struct {
	name               string
	start, repeat, end string
	limit              uint64 // of memory
}

func liveHeap() uint64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// pour writes a log of this shape, and checks the memory that is held on the way.
func (s shape) pour(t *testing.T, w io.Writer) {
	before := liveHeap()
	_, _ = io.WriteString(w, s.start)
	piece := []byte(strings.Repeat(s.repeat, max(1, 32<<10/len(s.repeat))))
	for n, written, measured := 0, 0, 0; written < hugeLog; n++ {
		if strings.Contains(s.repeat, "@") {
			piece = []byte(strings.ReplaceAll(s.repeat, "@", fmt.Sprint(n+1)))
		}
		_, _ = w.Write(piece)
		if written += len(piece); written-measured >= hugeLog/3 || written >= hugeLog {
			if measured = written; liveHeap() > before+s.limit {
				t.Fatalf("%d MiB are held after %d MiB", (liveHeap()-before)/mib, written/mib)
			}
		}
	}
	_, _ = io.WriteString(w, s.end)
}

// Each log ends in a failure, which must be found unless the report says that it is full.
func TestParsersHoldAHugeLogInBoundedMemory(t *testing.T) {
	long := strings.Repeat("n", 900)
	const goEnd, tapEnd = "\n" + `{"Action":"fail","Package":"p","Test":"last"}`, "\nTAP version 14\n1..1\nnot ok 1 last"
	const xmlStart, xmlEnd = "<testsuite>", "<testcase name='last'><failure/></testcase></testsuite>"
	for _, parser := range []struct {
		open   func() reader
		shapes []shape
	}{
		{goTest, []shape{
			{"Go, many tests", "", `{"Action":"run","Package":"p","Test":"@` + long + `"}` + "\n" + `{"Action":"pass","Package":"q","Test":"@` + long + `"}` + "\n", goEnd, 64 * mib},
			{"Go, one line", `{"Action":"output","Output":"`, "x", goEnd, 2 * mib},
			{"Go, nesting", `{"Action":`, "[", goEnd, 2 * mib},
		}},
		{tap, []shape{
			{"TAP, many tests", "TAP version 14\n", "ok @ - @" + long + "\n", tapEnd, 64 * mib},
			{"TAP, one line", "1..1\nok 1 ", "x", tapEnd, 2 * mib},
			{"TAP, one block", "1..1\nnot ok 1\n  ---\n", "  " + long + "\n", tapEnd, 2 * mib},
			{"TAP, nesting", "1..1\n", strings.Repeat(" ", 4000) + "ok 1\n" + strings.Repeat(" ", 4*(maxDepth-1)) + "ok 1\n", tapEnd, 8 * mib},
		}},
		{jUnit, []shape{
			{"JUnit, many tests", xmlStart, "<testcase name='@" + long + "'/>", xmlEnd, 64 * mib},
			{"JUnit, one line", "", "x", "\n" + xmlStart + xmlEnd, 2 * mib},
			{"JUnit, one text", xmlStart + "<testcase><failure>", "x", "</failure></testcase>" + xmlEnd, 2 * mib},
			{"JUnit, one CDATA", xmlStart + "<testcase><failure><![CDATA[", "x", "]]></failure></testcase>" + xmlEnd, 2 * mib},
			{"JUnit, one attribute", xmlStart + "<testcase name='", "x", "'/>" + xmlEnd, 2 * mib},
			{"JUnit, nesting", xmlStart + xmlEnd, "<testsuite id='" + long + "'><a>", "", 2 * mib},
		}},
	} {
		for _, s := range parser.shapes {
			t.Run(s.name, func(t *testing.T) {
				r := parser.open()
				s.pour(t, r)
				got := r.Report()
				if last := got.Named("last"); !got.Overflow && (len(last) != 1 || got.Get(last[0]).Status != evidence.Failed) {
					t.Errorf("the last test is lost: %.200s", summary(got))
				}
			})
		}
	}

	for _, s := range []shape{{"Log, many lines", "", long + "\n", "", 4 * mib}, {"Log, one line", "a.go:1: ", "x", "\n", 4 * mib}} {
		t.Run(s.name, func(t *testing.T) {
			var last Diagnostic
			log, lines := &Log{Limit: mib}, &Lines{Each: func(line []byte) { last, _ = here.Diagnostic(string(line)) }}
			s.end += "z.go:9: last\n"
			if s.pour(t, io.MultiWriter(log, lines)); last.File != "z.go" || !strings.HasSuffix(log.String(), "z.go:9: last\n") {
				t.Errorf("the last line is lost: %+v", last)
			}
		})
	}
}
