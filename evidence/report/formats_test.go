package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

// A reader is one of the parsers of a test report.
type reader interface {
	io.Writer
	Report() *Report
}

var here = Place{Root: "/work"}

func goTest() reader { return NewGoTest(io.Discard, here, func(pkg string) string { return pkg }) }
func jUnit() reader  { return NewJUnit(here) }
func tap() reader    { return NewTAP(here) }

// readIn feeds text to r in pieces of the given size.
func readIn(r reader, text string, size int) *Report {
	for piece := range slices.Chunk([]byte(text), size) {
		_, _ = r.Write(piece)
	}
	return r.Report()
}

func summary(r *Report) string {
	if r == nil {
		return "none"
	}
	var lines []string
	for _, id := range r.IDs() {
		t := r.Get(id)
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(id.Suite, ": ", id.Name, " ", t.Status, " ", t.Message)), " "))
	}
	return strings.Join(lines, "; ")
}

// Real runners are tested in loop/internal/eco/generic. These are the corners of the formats.
var tapCases = map[string]string{
	"ok\nok then\nnot ok at all\nok  \tshop\t0.1s\n": "none",
	"ok 1 row\nok 2 rows\n":                          "none",
	"pages\n1..3\n":                                  "none",
	"okay 1\n1..1\n":                                 "none",
	"1..0 # SKIP no database\n":                      "",
	"1..2\r\nok\r\nnot ok\r\n":                       "TAP: test 1 passed; TAP: test 2 failed",
	"TAP version 14\nok, starting\nok go\nok 1 a\n":  "TAP: failed the tests ended without a plan; TAP: a passed",
	"1..1\nok 1 a\nok 2 b\n":                         "TAP: failed 1 tests were planned, and 2 ran; TAP: a passed; TAP: b passed",
	"1..1\nok 1 a\nok 1 b\n1..1\nok 1 c\n":           "TAP: failed the tests ended without a plan; TAP: a passed; TAP: b passed; TAP: c passed",
	"ok 1 a\n1..1\n1..4\n":                           "TAP: failed 4 tests were planned, and 0 ran; TAP: a passed",
	"1..2\nBail out! no disk\n":                      "TAP: failed Bail out! no disk",

	"1..3\nok 1 - a \\# SKIP\nok 2 - b # time=3ms\nok 3 - c # Skipped: slow\n":          "TAP: a # SKIP passed; TAP: b passed; TAP: c skipped slow",
	"1..1\nnot ok 1 a\n  ---\n  message: 'no'\n  log: |\n    ok 1 b\n    1..1\n  ...\n": "TAP: a failed no",
	"1..1\nnot ok 1 a\n# got 1\n#   not 2\n":                                            "TAP: a failed got 1 not 2",
	"1..1\n    not ok 1 b\n    1..1\nok 1 a\n":                                          "TAP: a failed; TAP: a > b failed",
	"1..1\n    1..2\n    ok 1 b\nok 1 a\n":                                              "TAP: a failed 2 tests were planned, and 1 ran; TAP: a > b passed",
	"1..1\n    ok 1 b # SKIP\n    1..1\nok 1 a\n":                                       "TAP: a skipped; TAP: a > b skipped",
	"1..1\n    ok 1 b\n    1..1\nnot ok 1 a # TODO soon\n":                              "TAP: a skipped soon; TAP: a > b skipped soon",
	"TAP version 14\n1..1\n# Subtest: a\n    ok 1 b\n":                                  "TAP: failed 1 tests were planned, and 0 ran",
}

var jUnitCases = map[string]string{
	"expected <testsuite><testcase name='a'/></testsuite>":           "none",
	"<testsuite> is missing":                                         "none",
	"<?xml version='1.0'?>\n<project><testcase name='a'/></project>": "none",
	"<testsuites/>": "",

	"\ufeff<?xml version='1.0'?><testsuite name='s'><testcase name='a &gt; \"b\"' status='notrun'/></testsuite>":    `s: a > "b" skipped`,
	"<testsuite name='s'><testcase name='a'/><testcase name='b'>":                                                   "s: failed the JUnit report is cut short; s: a passed",
	"<testsuite name='s'><error message='no class'/></testsuite>":                                                   "s: failed no class",
	"<testsuite file='/work/a.rb'><testcase classname='C' name='a'/><testcase classname='C' name='a'/></testsuite>": "a.rb: C > a passed; a.rb: C > a #2 passed",

	"<testsuite name='s'><!-- <testcase name='x'/> --><testcase name='a'><failure><![CDATA[1 &lt; ]] </testcase>\x1b]]>&amp;\nat a</failure><skipped/></testcase>" +
		"<testcase name='b'><flakyFailure/><system-out><![CDATA[<failure/>]]></system-out></testcase></testsuite>": "s: a failed 1 &lt; ]] </testcase>\x1b&; s: b passed",
}

func TestTAPAndJUnitAreReadHoweverAPipeCutsThem(t *testing.T) {
	try := func(open func() reader, cases map[string]string) {
		for text, want := range cases {
			for _, size := range []int{1, 2, 7, len(text)} {
				if got := summary(readIn(open(), text, size)); got != want {
					t.Errorf("%q in pieces of %d:\ngot  %s\nwant %s", text, size, got, want)
					break
				}
			}
		}
	}
	try(tap, tapCases)
	try(jUnit, jUnitCases)
}
