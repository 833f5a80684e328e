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
func jUnit() reader  { return jUnitStream{NewJUnit(here)} }
func cargo() reader {
	return NewCargo(here, func(file, crate string) string { return crate + "/" + file })
}
func tap() reader { return NewTAP(here) }

// A jUnitStream is the output of a command that exits 0.
type jUnitStream struct{ *JUnit }

func (s jUnitStream) Report() *Report { return s.JUnit.Report(0) }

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
		status := t.Status.String()
		if t.Flaky {
			status = "flaky"
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(id.Suite, ": ", id.Name, " ", status, " ", t.Message)), " "))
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

	"1..3\nok 1 a\nok - b\nok 3 c\n":                     "TAP: a passed; TAP: b passed; TAP: c passed",
	"ok - a\nok 2 b\nok\n1..3\n":                         "TAP: a passed; TAP: b passed; TAP: test 1 passed",
	"ok 1 a\nok logged\nok 2 b\nok logged\n1..2\n":       "TAP: a passed; TAP: b passed",
	"ok, go\nok go\n1..1\nok 1 a\nok done\n":             "TAP: a passed",
	"[06:23:22] t/a.t .. \n1..1\nok a\nok       28 ms\n": "t/a.t: a passed",
	"ok 2 b\nok 1 a\n1..2\n":                             "TAP: a passed; TAP: b passed",
	"ok 1 a\nok 1 b\n1..2\n":                             "TAP: failed two tests have the number 1; TAP: a passed; TAP: b passed",
	"1..2\nok 1 a\nok 3 b\n":                             "TAP: failed a test's number is outside the plan 1..2; TAP: a passed; TAP: b passed",

	"1..1\nnot ok 1 - a\n  ---\n  message: no\n  ...\n{\n    ok 1 - b\n    1..1\n}\n": "TAP: a failed no; TAP: a > b passed",
	"1..1\nok 1 - a # time=3ms {\n    1..2\n    ok 1 - b\n}\n":                        "TAP: a failed 2 tests were planned, and 1 ran; TAP: a > b passed",
	"1..2\nok 1 - reads {\n    ok 1 - b\n    1..1\nok 2 - a\n":                        "TAP: a passed; TAP: a > b passed; TAP: reads { passed",
	"1..2\nok 1 - a\n    ok 1 - c\n    1..1\n}\nok 2 - b\n":                           "TAP: a passed; TAP: b passed; TAP: b > c passed",

	"TAP version 13\n# seed 41\nok 1 - a\n# took 3ms\nok 2 - b\n1..2\n": "TAP: a passed; TAP: b passed",
	"TAP version 13\nok 1 a\n# took 3ms\nok 2 b\n1..2\n":                "TAP: a passed; TAP: b passed",
	"TAP version 13\n# adds\nok 1 is equal\n# crashes\n":                "TAP: failed the tests ended without a plan; TAP: adds passed; TAP: adds > is equal passed",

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
	"<testsuite> is </b>\n<testsuite name='s'><testcase name='a'/></testsuite>": "s: a passed",

	"<?xml version='1.0'?><!DOCTYPE testsuite [<!-- it's --><!ENTITY e '>'>]><!-- <a> --><?style a>b?><testsuite name='s'><testcase name='a'/></testsuite>": "s: a passed",
	"<j:testsuite xmlns:j='urn:j' name='s'><j:testcase name='a'><j:error message='no'/></j:testcase></j:testsuite>":                                         "s: a failed no",

	"\ufeff<?xml version='1.0'?><testsuite name='s'><testcase name='a &gt; \"b\"' status='notrun'/></testsuite>":    `s: a > "b" skipped`,
	"<testsuite name='s'><testcase name='a'/><testcase name='b'>":                                                   "s: a passed",
	"<testsuite name='s'><error message='no class'/></testsuite>":                                                   "s: failed no class",
	"<testsuite file='/work/a.rb'><testcase classname='C' name='a'/><testcase classname='C' name='a'/></testsuite>": "a.rb: C > a passed; a.rb: C > a #2 passed",

	"<testsuite name='s'><!-- <testcase name='x'/> --><testcase name='a'><failure><![CDATA[1 &lt; ]] </testcase>\x1b]]>&amp;\nat a</failure><skipped/></testcase>" +
		"<testcase name='b'><flakyFailure/><system-out><![CDATA[<failure/>]]></system-out></testcase></testsuite>": "s: a failed 1 &lt; ]] </testcase>\x1b&; s: b flaky",
}

const cargoHeader = "     Running tests/a.rs (target/debug/deps/a-9bcfde99a7c554b8)\nrunning 2 tests\n"

var cargoCases = map[string]string{
	"running 1 test\ntest a ... ok\ntest result: ok.\n": "none",

	cargoHeader + "test a ... printed\nok\ntest b ... printed\nFAILED\nfailures:\n\nfailures:\n    b\ntest result: FAILED.\n": "a/tests/a.rs: a passed; a/tests/a.rs: b failed",
	cargoHeader + "test a ... FAILED\ntest result: FAILED.\nerror: test failed, to rerun pass `--test a`\n":                   "a/tests/a.rs: failed cargo stopped at this target, and ran no later one; a/tests/a.rs: a failed",
}

func TestTextFormatsAreReadHoweverAPipeCutsThem(t *testing.T) {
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
	try(cargo, cargoCases)
}
