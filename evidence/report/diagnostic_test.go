package report

import "testing"

func TestDiagnosticNamesAPlaceFromTheRoot(t *testing.T) {
	place := Place{Root: "/work", Dir: "server"}
	for line, want := range map[string]Diagnostic{
		"./a.go:3:9: undefined: x":                  {"server/a.go", 3, "undefined: x"},
		"vet: db/a.go:3:9: undefined: x\r\n":        {"server/db/a.go", 3, "undefined: x"},
		"../lib/a.go:3: see b.go:4: there":          {"lib/a.go", 3, "see b.go:4: there"},
		"/work/a.go:3:9: unused (unused)":           {"a.go", 3, "unused (unused)"},
		"/workshop/a.go:3:9: elsewhere":             {"/workshop/a.go", 3, "elsewhere"},
		"my docs/größe.go:3:9: typo":                {"server/my docs/größe.go", 3, "typo"},
		"\x1b[1ma.go:3\x1b[0m:9: \x1b[31mbad\x1b[m": {"server/a.go", 3, "bad"},
		"app/(shop)/a.tsx(3,9): error TS2304: x":    {"server/app/(shop)/a.tsx", 3, "error TS2304: x"},
		"a.py:3:9:4:1: error: bad  [misc]":          {"server/a.py", 3, "error: bad [misc]"},
		"a.py: error: Duplicate module":             {"server/a.py", 0, "error: Duplicate module"},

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
