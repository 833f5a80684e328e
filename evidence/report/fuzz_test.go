package report

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
)

// clipNotice is what Clip may add to its limit.
const clipNotice = 40

// fuzzReader checks that a report stays within its limits, and does not depend on how its input was cut.
func fuzzReader(f *testing.F, open func() reader, seeds []string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(2))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, cut := readIn(open(), text, len(text)+1), readIn(open(), text, int(size)+1)
		if (whole == nil) != (cut == nil) || whole != nil && !maps.Equal(whole.Tests, cut.Tests) {
			t.Fatalf("whole: %+v\nin pieces: %+v", whole, cut)
		}
		for _, id := range whole.IDs() {
			test := whole.Get(id)
			if test.Status == evidence.NotRun || strings.Contains(test.Message, "\n") || len(test.Message) > maxMessage+len("…") ||
				max(len(id.Suite), len(id.Name), len(test.File)) > maxName+clipNotice || len(test.Output) > maxTestOutput+clipNotice {
				t.Fatalf("%+v: %+v", id, test)
			}
		}
	})
}

func FuzzTAP(f *testing.F)   { fuzzReader(f, tap, slices.Sorted(maps.Keys(tapCases))) }
func FuzzJUnit(f *testing.F) { fuzzReader(f, jUnit, slices.Sorted(maps.Keys(jUnitCases))) }

func FuzzCargo(f *testing.F) { fuzzReader(f, cargo, slices.Sorted(maps.Keys(cargoCases))) }

func FuzzGoTest(f *testing.F) {
	fuzzReader(f, goTest, []string{`{"Action":"run","Package":"p","Test":"TestA"}
{"Action":"run","Package":"p","Test":"TestA/b"}
{"Action":"pause","Package":"p","Test":"TestA/b"}
{"Action":"output","Package":"p","Test":"TestA/b","Output":"    a_test.go:3: got 1\n"}
{"Action":"fail","Package":"p","Test":"TestA/b"}
{"Action":"output","Package":"p","Output":"panic: no\n\ngoroutine 1 [running]:\n\t/work/a.go:3 +0x1\n"}
{"Action":"fail","Package":"p"}`, `other text
{"Action":"build-output","ImportPath":"q","Output":"./a.go:1:2: bad\n"}
{"Action":"fail","Package":"q","FailedBuild":"q"}
{"Action":"skip","Package":"r","Test":"TestB"}
{"Action":"pass","Package":"r","Test":"TestC"}`})
}

func FuzzDiagnostic(f *testing.F) {
	for _, seed := range []string{"./a.go:3:9: undefined: x", "a.ts(3,9): error TS1: x", "\x1b[1m/work/a.py:3:1:4:2\x1b[0m: error: x", "a.py: error: x"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		d, ok := here.Diagnostic(line)
		if ok != (d.File != "") || d.Line < 0 || len(d.File) > maxName || strings.Contains(d.Message, "\n") || len(d.Message) > maxMessage+len("…") {
			t.Fatalf("%+v, %t", d, ok)
		}
	})
}

func FuzzLog(f *testing.F) {
	f.Add(strings.Repeat("one two\n日本 ", 20), uint8(50), uint8(3))
	f.Fuzz(func(t *testing.T, text string, limit, size uint8) {
		whole, cut := Log{Limit: int(limit)}, Log{Limit: int(limit)}
		_, _ = whole.Write([]byte(text))
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			_, _ = cut.Write(piece)
		}
		got := whole.String()
		if got != cut.String() || len(got) > whole.Limit+clipNotice || len(text) <= whole.Limit && got != text {
			t.Fatalf("whole: %q\nin pieces: %q", got, cut.String())
		}
	})
}
