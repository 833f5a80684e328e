package stop

import (
	"testing"

	"autonom/evidence"
)

func signOutput(output string) string {
	return Signature("goal", []evidence.Failure{{Check: "test", Test: "TestA", Output: output}})
}

func TestSignatureDropsNoise(t *testing.T) {
	for _, pair := range [][2]string{
		{"--- FAIL: TestA (0.00s)", "--- FAIL: TestA (12.31s)"},
		{"2026/03/01 10:00:01 no row", "2026/03/02 11:30:59 no row"},
		{"time=2026-03-01T10:00:01.123Z no row", "time=2026-03-01T10:07:44.9+01:00 no row"},
		{"got 2026-03-01 10:00:01.5123 +0000 UTC m=+0.001, want zero", "got 2026-03-01 10:00:09.77145 +0000 UTC m=+0.02, want zero"},
		{"gave up after 1.5s", "gave up after 1m2s"},
		{"got 1.204311ms, want under 1ms", "got 3.90122ms, want under 1ms"},
		{"got 0xc000012345, want nil", "got 0x2f3a9b8c4010, want nil"},
		{"<Cart object at 0x00007f3a9b8c4010>", "<Cart object at 0x00007f11aa0c4f50>"},
		{"panic({0x5528c0?, 0x6d4c70?})", "panic({0x553900?, 0x6d5c90?})"},
		{"[signal SIGSEGV: code=0x1 addr=0x0 pc=0x52a1f3]", "[signal SIGSEGV: code=0x1 addr=0x0 pc=0x52a2b7]"},
		{"goroutine 7 [running]:\n\t/work/a.go:12 +0x1d", "goroutine 21 [running]:\n\t/work/a.go:40 +0x2f"},
		{"dial tcp 127.0.0.1:41233: refused", "dial tcp 127.0.0.1:39001: refused"},
		{"write unixgram @49a42->/run/log: no such file", "write unixgram @0c1f7->/run/log: no such file"},
		{"Get http://[::1]:41233/a", "Get http://[::1]:39001/a"},
		{"listen tcp :41233: in use", "listen tcp :39001: in use"},
		{"open /tmp/TestA123/001/a: denied", "open /tmp/TestA98765/001/a: denied"},
		{"a_test.go:12: got 1", "a_test.go:40: got 1"},
		{"a.go:12:3: undefined: x", "a.go:14:9: undefined: x"},
		{"a.ts(12,3): error TS2304", "a.ts(14,9): error TS2304"},
		{"\x1b[31mgot 1\x1b[0m\r\n", "got 1\n"},
		{"a\n[120 bytes left out]\nz", "a\n[124 bytes left out]\nz"},
		{"key a is missing\nkey b is missing", "key b is missing\nkey a is missing"},
	} {
		if signOutput(pair[0]) != signOutput(pair[1]) {
			t.Errorf("%q and %q have different signatures", pair[0], pair[1])
		}
	}
}

func TestSignatureKeepsAssertedValues(t *testing.T) {
	for _, pair := range [][2]string{
		{"a_test.go:12: got 1, want 3", "a_test.go:12: got 2, want 3"},
		{"got 10.25, want 10.3", "got 10.26, want 10.3"},
		{"got 5s, want 8s", "got 6s, want 8s"},
		{"Backoff(2) = 1.25s, want 2s", "Backoff(2) = 1.75s, want 2s"},
		{"got 2024-02-29 00:00:00 +0000 UTC, want March", "got 2024-02-28 00:00:00 +0000 UTC, want March"},
		{`actual  : "01:30:00"`, `actual  : "01:29:60"`},
		{"got 0xff, want 0x0f", "got 0xf0, want 0x0f"},
		{"hash 0xcbf29ce484222325 is wrong", "hash 0xaf63dc4c8601ec8c is wrong"},
		{"got image.Pt(1,2)", "got image.Pt(2,1)"},
		{"got map[a.b:1]", "got map[a.b:2]"},
		{"got {Row:10}", "got {Row:20}"},
		{"got line 3, want line 5", "got line 4, want line 5"},
		{"got /srv/tmp/a", "got /srv/tmp/b"},
		{"index out of range [3] with length 3", "index out of range [4] with length 3"},
	} {
		if signOutput(pair[0]) == signOutput(pair[1]) {
			t.Errorf("%q and %q have one signature", pair[0], pair[1])
		}
	}
}

func TestSignatureIsOfTheGoalAndTheSetOfFailures(t *testing.T) {
	a := evidence.Failure{Check: "test", Test: "TestA", File: "a_test.go", Line: 3, Message: "got 1"}
	b := evidence.Failure{Check: "vet", File: "b.go", Line: 9, Message: "unreachable code"}
	moved, renamed := a, a
	moved.Line, renamed.Test = 30, "TestB"
	sign := func(goal string, failures ...evidence.Failure) string { return Signature(goal, failures) }

	both := sign("goal", a, b)
	if both != sign("goal", b, moved) {
		t.Error("order or a line number changes the signature")
	}
	for name, other := range map[string]string{"goal": sign("other", a, b), "test": sign("goal", renamed, b), "set": sign("goal", a)} {
		if other == both {
			t.Errorf("another %s has the same signature", name)
		}
	}
	if got := sign("goal"); got != "" {
		t.Errorf("no failures have the signature %q", got)
	}
}
