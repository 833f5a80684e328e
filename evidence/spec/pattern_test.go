package spec

import (
	"cmp"
	"strings"
	"testing"
)

func TestAPatternIsPlainTextUnlessItIsMarked(t *testing.T) {
	for pattern, want := range map[string]bool{
		"f(x": true, "a+b": true, "b\nn": true, `regex:^n=\d$`: true, "literal:a+b": true, "literal:regex:": false,
		"n.1": false, "[fx]": false, "x || y": false, "regex:^b": false, "regex:f(x": false,
	} {
		if Matches(pattern, "f(x) a+b\r\nn=1\r\n") != want {
			t.Errorf("%q: want %v", pattern, want)
		}
	}
}

func TestAStoredExpressionIsNotWeakened(t *testing.T) {
	for pattern, want := range map[string]bool{"TODO|FIXME": false, "literal:TODO|FIXME": true, "T.DO": true, "regex:T.DO": false, "TODO": false} {
		if Lacks(pattern, "a TODO") != want {
			t.Errorf("%q: want %v", pattern, want)
		}
	}
}

func TestAValueIsReadAsItWasTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"matches: 1.10": "1.10", "matches: no": "no", "matches: '[deprecated]'": "[deprecated]", "matches: '| --addr |'": "| --addr |",
		"matches: a#b": "a#b", "matches: 'color #fff' #why": "color #fff", "matches: --addr   # or lacks": "--addr", "matches: don’t": "don’t",
		"matches: costs $5?": "costs $5?", "matches: regex:^a$": "regex:^a$", "matches: 'literal:^1.2'": "literal:^1.2", "matches: a – b": "a – b",
		"lacks: console.log(": "console.log(", "lacks: os.Exit(1)": "os.Exit(1)", "lacks: f()": "f()", "lacks: a || b": "a || b",
		"lacks: $HOME": "$HOME", "lacks: C++": "C++", "lacks: /usr/local/": "/usr/local/", "lacks: literal:’": "literal:’",
	} {
		got := Read(fenced("done:\n- file: f\n  " + typed))
		if got.Spec == nil || cmp.Or(got.Spec.Done[0].Matches, got.Spec.Done[0].Lacks) != want {
			t.Errorf("%s: got %+v, %+v", typed, got.Spec, got.Questions)
		}
	}
	got := Read(fenced("goal: “Add” fails in\n  issue #12\ndone:\n- command: grep '“a”' f # why\n- test: T # why"))
	if s := got.Spec; s == nil || s.Goal != "“Add” fails in issue #12" || s.Done[0].Command != "grep '“a”' f" || s.Done[1].Test != "T" {
		t.Errorf("got %+v, %+v", s, got.Questions)
	}
}

func TestAValueThatCouldMeanTwoThingsIsAQuestion(t *testing.T) {
	for cause, values := range map[string][]string{
		"or a regular expression": {
			"matches: ^a", `matches: n=\d`, "matches: a.*b", "matches: v[0-9]", "matches: (?i)a", "matches: a|b", "lacks: TODO|FIXME",
			"lacks: colou?r", "lacks: '[Tt]odo'", "lacks: a +b", `lacks: a\tb`, "lacks: /todo/i", "lacks: end$", "lacks: (a b|c d) e",
		},
		"curly quotes":     {"lacks: “TODO”", "matches: ‘a'", "lacks: „a“"},
		"word processor":   {"matches: –addr", "matches: a\u00a0b", "lacks: don’t", `lacks: "“a”"`, "lacks: x —force"},
		"for a comment":    {"matches: color #fff", "matches: x = 1 # noqa", "lacks: a   #b"},
		"single quotes":    {`lacks: "\bTODO\b"`, `lacks: "\d"`},
		"YAML drops":       {"matches: &mut self", "matches: ! a"},
		"joins the lines":  {"matches: a\n    b"},
		"text in quotes":   {"matches: [deprecated]", "matches: {regex: a}"},
		"no RE2":           {"lacks: regex:(?<!a)b"},
		"right after":      {"lacks: 'regex: a'", "lacks: 'literal:'"},
		"invalid YAML":     {"matches: a: b", "\tmatches: a"},
		"duplicate key":    {"lacks: a\n  lacks: b"},
		"lacks has no val": {"lacks: null"},
	} {
		for _, typed := range values {
			wantQuestion(t, "- file: f\n  "+typed, cause)
		}
	}
	for typed, cause := range map[string]string{
		`- command: grep "a # b" f`:                                       "for a comment",
		"- test: handles issue #12":                                       "for a comment",
		"- command: '! grep “TODO” f'":                                    "word processor",
		"- command: go test ./…":                                          "word processor",
		"- command: make\u00a0test":                                       "word processor",
		"- command:\n    false\n    true":                                 "joins the lines",
		"- http:\n    start: s\n    url: http://localhost/\n    body: #1": "body has no value",
	} {
		wantQuestion(t, typed, cause)
	}
}

func wantQuestion(t *testing.T, done, cause string) {
	t.Helper()
	got := Read(fenced("done:\n" + done))
	if got.Spec != nil || len(got.Questions) == 0 || !strings.Contains(got.Questions[0].Text, cause) {
		t.Errorf("%q: got %+v, %+v; want %q", done, got.Spec, got.Questions, cause)
	}
}
