package spec

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
)

func fenced(yaml string) string { return "```autonom\n" + yaml + "\n```\n" }

func TestHiddenTextIsStrippedAndNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"a <!-- HIDE --> b", "a  b", hiddenComment},
		{"> <!--\n> HIDE\n> -->b", "> b", hiddenComment},
		{"a\n\n<div><!--\n\nHIDE\n\n--> b", "a\n\n<div> b", hiddenComment},
		{"a <?HIDE?>", "a ", hiddenComment},
		{"a <!<!-- x -->-- HIDE -->", "a ", hiddenComment},
		{"\u200b```\n<!-- HIDE -->", "```\n", hiddenComment},
		{"a [![HIDE *x*\ny](u)](v) b", "a [![](u)](v) b", hiddenAlt},
		{"> a ![HIDE][r]\n\n[r]: u", "> a ![][r]\n\n[r]: u", hiddenAlt},
		{"a ![HIDE]\n\n[HIDE]: u", "a ![](u)\n\n", hiddenAlt},
		{`a <img alt="HIDE" src="u">`, `a <img src="u">`, hiddenAlt},
		{"[a](u\n'HIDE') b", "[a](u) b", hiddenTitle},
		{"[a]\n\n[a]: u \"HIDE\"\nb", "[a]\n\n[a]: u\nb", hiddenTitle},
		{"a\n\n[//]: # (HIDE)\n[x]:\n  HIDE\nb", "a\n\n\n\nb", hiddenDefinition},
		{"a\n\n[^1]: HIDE this", "a\n\n", hiddenDefinition},
		{"<p title='>HIDE' HIDE>a</p HIDE>", "<p>a</p>", hiddenAttribute},
		{"```go HIDE\nx\n```", "```go\nx\n```", hiddenInfo},
		{"a\u200b\u200d\u202e\x1bb&#xE0041;`\U000E0041c`", "ab`c`", hiddenCharacters},
	} {
		if got := Read(c[0]); got.Text != c[1] || !slices.Contains(got.Stripped, c[2]) {
			t.Errorf("%q: got %q, %q", c[0], got.Text, got.Stripped)
		}
	}
}

func TestVisibleTextStaysIntact(t *testing.T) {
	for _, text := range []string{
		"`<!-- a -->` and \\<!-- b --> and List<String>, a < b\n\n```html\n<!-- c -->\n![d](e 'f')\n```\n\n    <!-- g -->",
		"👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cخواهم " + flags[1],
		"[a][b] [c](d) ![](e) x[^1] &amp;\n\n[b]: u\n\n[^1]: a note\n\n<details open><summary>s</summary>\n\nt\n</details>",
	} {
		if got := Read(text); got.Text != text || got.Stripped != nil {
			t.Errorf("%q: got %q, %q", text, got.Text, got.Stripped)
		}
	}
}

func TestTheBlockIsUsedAsWritten(t *testing.T) {
	text := "# Fix `a_b` *now*\n" + fenced("files: '*.go'\ndone:\n- test: T\n- {command: c, output: 42}\n"+
		"- http: {start: s, url: 'http://[::1]:80/'}\n- {file: ./f, lacks: <!-- x -->}\n- {symbol: S, in: p.go}")
	want := &evidence.Spec{Goal: "Fix a_b now", Kind: evidence.Fix, Origin: evidence.FromTask, Files: []string{"*.go"}, Done: []evidence.Criterion{
		{Test: "T"}, {Command: "c", Output: "42"}, {HTTP: &evidence.HTTPProbe{Start: "s", URL: "http://[::1]:80/", Status: 200}},
		{File: "f", Lacks: "<!-- x -->"}, {Symbol: "S", In: "p.go"},
	}}
	got := Read(text)
	if !reflect.DeepEqual(got.Spec, want) || !reflect.DeepEqual(got, Read("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))) {
		t.Errorf("got %+v, %+v", got.Spec, got.Questions)
	}
	for kind, criteria := range map[string]int{"fix": 1, "docs": 1, "refactor": 0, "bump": 0} {
		if s := Read(fenced("goal: g\nkind: " + kind)).Spec; len(s.Done) != criteria {
			t.Errorf("%s: got %+v", kind, s)
		}
	}
}

func TestAHiddenBlockOrAnExampleIsNoSpec(t *testing.T) {
	b := fenced("done: [{test: T}]")
	for _, text := range []string{
		"<!--\n\n" + b + "-->", "<div><!--\n\n" + b + "\n-->", "````\n" + b + "````", "~~~text\n" + b + "~~~", "```text\ndone: [{test: T}]\n```",
		"Put a ```autonom block here, or run `autonom`", "```yaml\njobs:\n  done:\n    command: x\n```", "```autonom.yml\nlabel: a\n```",
		"Done: test it by hand", "```sh\nautonom run x\n```",
	} {
		if got := Read("Title\n\n" + text); got.Spec != nil || got.Questions != nil || got.HasBlock {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(text, "\n", "\n"+prefix)
}

func TestABlockIsReadWhereverItIsShownAsOne(t *testing.T) {
	const done = "done: [{test: T}]"
	b := fenced(done)
	texts := []string{
		"<img src=x>\n\n" + b, "![](x)\n" + b, "<!-- a -->\n" + b, "<details>\n\n" + b + "</details>", "- a\n" + prefixed("  ", b),
		"1. a\n\n" + prefixed("   ", b), "~~~autonom\n" + done + "\n~~~", "```autonom\n" + done, prefixed("> ", fenced("done: [{test: Old}]")) + "\n\n" + b,
	}
	for _, language := range []string{"yaml autonom", "autonom yaml", "Autonom", " autonom ", "yml:autonom", "{.autonom}", "autonom title=x"} {
		texts = append(texts, "```"+language+"\n"+done+"\n```")
	}
	for _, text := range texts {
		if got := Read("Title\n\n" + text); got.Spec == nil || got.Spec.Done[0].Test != "T" {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestWhatLooksLikeABlockIsNeverDropped(t *testing.T) {
	const done = "done:\n  # why\n  - test: T"
	b := fenced(done)
	for _, text := range []string{
		"<img src=x />\n" + b, "<details><summary>s</summary>\n" + b + "</details>", "<!-- -->" + b, "<p>\n" + fenced("kind: docs"),
		prefixed("> ", b), prefixed("    ", b), "Done when: " + b, "```\nan open log\n" + b, b + "\n<img src=x>\n" + b, done,
		"```yaml\n" + done + "\n```", "```autonomy\ngoal: g\n" + done + "\n```", "```\nautonom\n" + done + "\n```",
		"```autonom done: [{test: T}]\n```", "```autonom done: [{test: T}]```", "'''autonom\nkind: docs\n'''", "```autonom\n```\n" + done,
	} {
		got := Read("Title\n\n" + text)
		if got.Spec != nil || !got.HasBlock || len(got.Questions) != 1 || !strings.Contains(got.Questions[0].Text, "looks like a spec block") {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestWhatCannotBeCheckedIsAQuestion(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                             "empty",
		"<!-- a -->":                                   "empty",
		fenced(""):                                     "empty",
		strings.Repeat("é", MaxTask+1):                 "limit",
		fenced("") + fenced(""):                        "2 spec blocks",
		fenced("done: [a, b, c, d]"):                   `not "a"`,
		"t\n" + fenced("paths: [a]"):                   `unknown key "paths"; the nearest known key is "files"`,
		"t\n" + fenced("done: [{paths: a}]"):           `unknown key "paths"; the nearest known key is "file"`,
		"t\n" + fenced("gaol: g"):                      `Line 3 of the task: unknown key "gaol"; the nearest known key is "goal"`,
		fenced("done: ["):                              "invalid YAML",
		fenced("kind: chore"):                          "one of fix",
		fenced("done: [{file: ../x}]"):                 "inside the repository",
		fenced("done: [{test: }]"):                     "needs a value",
		fenced("done: {test: a, in: b}"):               "goes with symbol",
		fenced("done: {test: a, file: b}"):             "both",
		fenced("done:\n- file: a\n  matches: # Usage"): "no value",
		fenced("done: {http: {start: s, url: 'http://localhost@host.invalid/'}}"): "loopback",
	} {
		got := Read(text)
		if q := got.Questions; got.Spec != nil || len(q) == 0 || len(q) > 3 || !strings.Contains(q[0].Text, cause) || len(q[0].Options) < 2 {
			t.Errorf("%.60q: got %+v", text, q)
		}
	}
}

func TestOnlyClearWordingMakesAFeature(t *testing.T) {
	for text, feature := range map[string]bool{
		"Add a --json flag": true, "feat(cli): colours": true, "cli: Support YAML": true,
		"Add returns the difference": false, "Add a guard\n\nIt panics.": false, "Address is lost": false,
	} {
		if got := Default(Read(text)); (got.Kind == evidence.Feature) != feature {
			t.Errorf("%q: got %s", text, got.Kind)
		}
	}
}

func FuzzReadLeavesNothingHidden(f *testing.F) {
	f.Add("> ![a](b 'c') <p q>\n\n- [r]: s 't'\n\t[r] <!-- u -->\n" + fenced("done: [{test: T}]"))
	f.Fuzz(func(t *testing.T, text string) {
		first := Read(text)
		if again := Read(first.Text); again.Text != first.Text {
			t.Errorf("%q, then %q", first.Text, again.Text)
		}
	})
}
