package report

import "testing"

func TestDiagnosticNamesAPlaceFromTheRoot(t *testing.T) {
	place := Place{Root: "/work", Dir: "server"}
	for line, want := range map[string]Diagnostic{
		"./a.go:3:9: undefined: x":                  {File: "server/a.go", Line: 3, Message: "undefined: x"},
		"vet: db/a.go:3:9: undefined: x\r\n":        {File: "server/db/a.go", Line: 3, Message: "undefined: x"},
		"../lib/a.go:3: see b.go:4: there":          {File: "lib/a.go", Line: 3, Message: "see b.go:4: there"},
		"/work/a.go:3:9: unused (unused)":           {File: "a.go", Line: 3, Message: "unused (unused)"},
		"/workshop/a.go:3:9: elsewhere":             {File: "/workshop/a.go", Line: 3, Message: "elsewhere"},
		"my docs/größe.go:3:9: typo":                {File: "server/my docs/größe.go", Line: 3, Message: "typo"},
		"\x1b[1ma.go:3\x1b[0m:9: \x1b[31mbad\x1b[m": {File: "server/a.go", Line: 3, Message: "bad"},
		"app/(shop)/a.tsx(3,9): error TS2304: x":    {File: "server/app/(shop)/a.tsx", Line: 3, Message: "error TS2304: x"},
		"a.py:3:9:4:1: error: bad  [misc]":          {File: "server/a.py", Line: 3, Message: "error: bad [misc]"},
		"a.py: error: Duplicate module":             {File: "server/a.py", Message: "error: Duplicate module"},

		"a.py:3: note: See the manual":                  {},
		"a.py: 3 warnings":                              {},
		"    a_test.go:3: a test's log":                 {},
		"\t/work/a.go:3 +0x1d":                          {},
		"2026/03/01 10:00:01 a.go:3: a log":             {},
		"127.0.0.1:8080: connection refused":            {},
		"dial tcp example.test:443: connection refused": {},
		"# shop/db": {},
	} {
		if got, ok := place.Diagnostic(line); got != want || ok != (want != Diagnostic{}) {
			t.Errorf("%q: got %+v, %t; want %+v", line, got, ok, want)
		}
	}
}

func TestWhyARunFailedIsNoRowOfATable(t *testing.T) {
	res := Result{Exit: 1, Log: "ERROR: too few lines ran\n-----|---|---|--\nFile | a | b | c\n-----|---|---|--\n"}
	if got := res.Why(); got != "exit 1: ERROR: too few lines ran" {
		t.Errorf("got %q", got)
	}
}

func TestWhyARunFailedIsNotItsStartersClosingRemark(t *testing.T) {
	for _, remark := range []string{
		"\u2009ELIFECYCLE\u2009 Test failed. See above for more details.",
		"error Command failed with exit code 1.\ninfo Visit https://docs.test/run for documentation about this command.",
		`error: script "test" exited with code 1`,
		"make[1]: *** [Makefile:3: test] Error 1\nmake[1]: Leaving directory '/a'",
	} {
		if got := (Result{Exit: 1, Log: "no such package\n\n" + remark + "\n"}).Why(); got != "exit 1: no such package" {
			t.Errorf("got %q", got)
		}
	}
}
