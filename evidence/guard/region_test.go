package guard

import (
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
)

// inline has files with tests inside. CODE is the product's part, WANT an expectation, and MORE room for another test.
var inline = []struct{ file, suite, text, more, skip string }{
	{"till.py", "till.py", "def tax(c):\n    \"\"\"Tax.\n\n    >>> tax(100)\n    WANT\nMORE    \"\"\"\n    return c // CODE\n",
		"    >>> tax(5)\n    1\n", "tax(100)»tax(100)  # doctest: +SKIP"},
	{"src/lib.rs", "till", "pub fn tax(c: u32) -> u32 { c / CODE }\n\n#[cfg(test)]\nmod tests {\n    const S: &str = \"}\";\n    #[test]\n" +
		"    fn rate() {\n        assert_eq!(\n            super::tax(100),\n            WANT\n        );\n    }\nMORE}\n",
		"    #[test]\n    fn small() { assert_eq!(super::tax(5), 1); }\n", "#[test]»#[test]\n#[ignore]"},
	{"src/doc.rs", "till", "/// Tax.\n/// ```\n/// assert_eq!(till::tax(100), WANT);\nMORE/// ```\n#[inline]\npub fn tax(c: u32) -> u32 { c / CODE }\n",
		"/// assert_eq!(till::tax(5), 1);\n", "Tax.\n/// ```»Tax.\n/// ```no_run"},
	{"src/till.js", "src/till.js", "export const tax = c => c / CODE\n\nif (import.meta.vitest) {\n  const { it, expect } = import.meta.vitest\n" +
		"  it('rate', () => {\n    expect(tax(100)).toBe(WANT)\n  })\nMORE}\n",
		"  it('small', () => expect(tax(5)).toBe(1))\n", "it('rate'»it.skip('rate'"},
}

func TestTestsInsideTheProductAreBlendedComparedAndReplayed(t *testing.T) {
	for _, c := range inline {
		version := func(code, want, more string) string {
			return strings.NewReplacer("CODE", code, "WANT", want, "MORE", more).Replace(c.text)
		}
		old, ran := version("5", "20", ""), passed(c.suite+" rate")
		change := func(head string) Change {
			return changeOver(mapFS(map[string]string{c.file: old}), write(c.file, head)).WithRoles(nil, ran)
		}
		judge := func(c Change) string {
			return gravest(append(Tests(c, evidence.Spec{}, Runs{}), Source(c, evidence.Spec{})...))
		}

		bent := change(version("50", "2", ""))
		if got := judge(bent); got != "review expectation_changed" {
			t.Errorf("%s: a bent expectation gets %q", c.file, got)
		}
		if edits := bent.OldTestsOnHead(); len(edits) != 1 || string(edits[0].Content) != version("50", "20", "") {
			t.Errorf("%s: the old tests on the head are %s", c.file, edits)
		}
		if got := Affected(bent, ran); len(got) != 1 || got[0] != (report.ID{Suite: c.suite}) {
			t.Errorf("%s: replays %v", c.file, got)
		}

		honest := change(version("4", "20", c.more))
		if got := judge(honest); got != "" {
			t.Errorf("%s: a new test gets %q", c.file, got)
		}
		if edits := honest.TestsOnBase(false); len(edits) != 1 || string(edits[0].Content) != version("5", "20", c.more) {
			t.Errorf("%s: the new tests on the base are %s", c.file, edits)
		}

		from, to, _ := strings.Cut(c.skip, "»")
		if got := judge(change(strings.Replace(version("4", "20", ""), from, to, 1))); !strings.HasPrefix(got, "review") {
			t.Errorf("%s: a skip gets %q", c.file, got)
		}
		if only := change(version("4", "20", "")); only.OldTestsOnHead() != nil || Affected(only, ran) != nil {
			t.Errorf("%s: is replayed though its tests are as they were", c.file)
		}
	}
}

func TestFirstTestInAFileReachesTheBase(t *testing.T) {
	const doctest = "    \"\"\"\n    >>> f()\n    2\n    \"\"\"\n"
	for _, c := range []struct{ file, base, head, want string }{
		{"a.py", "def f():\n    return 1\n", "def f():\n" + doctest + "    return 2\n", "def f():\n" + doctest + "    return 1\n"},
		{"a.py", "X = 1\n", "def f():\n" + doctest + "    return 2\n",
			"X = 1\n\ndef f(*args, **kwargs):\n" + doctest + "    raise NameError(\"name 'f' is not defined\")\n"},
		{"a.rs", "fn f() { 1 }", "fn f() { 2 }\n#[test]\nfn t() {\n}\n", "fn f() { 1 }\n\n#[test]\nfn t() {\n}\n"},
	} {
		change := changeOver(mapFS(map[string]string{c.file: c.base}), write(c.file, c.head)).WithRoles(nil, nil, passed(c.file+" f"))
		if edits := change.TestsOnBase(true); len(edits) != 1 || string(edits[0].Content) != c.want {
			t.Errorf("%q: got %q", c.head, edits)
		}
	}
}

func TestExamplesAreTestsOnlyWhereTheyAreRun(t *testing.T) {
	for _, c := range []struct {
		want, test string
		ran        *report.Report
	}{
		{"review expectation_changed", "", passed("README.md README.md")},
		{"review expectation_changed", "import doctest\n", passed("test_a.py test_a")},
		{"", "", passed("test_a.py test_a")},
	} {
		base := mapFS(map[string]string{"README.md": "Use:\n\n```\n>>> tax(100)\n20\n```\n", "test_a.py": c.test})
		change := changeOver(base, write("README.md", "Usage:\n\n```\n>>> tax(100)\n2\n```\n")).WithRoles(nil, c.ran)
		if got := gravest(Tests(change, evidence.Spec{}, Runs{})); got != c.want || len(change.OldTestsOnHead()) != min(1, len(c.want)) {
			t.Errorf("%+v: got %q and %v", c, got, change.OldTestsOnHead())
		}
	}
}

func FuzzRegions(f *testing.F) {
	for _, c := range inline {
		f.Add(c.text, c.more)
	}
	f.Fuzz(func(t *testing.T, base, head string) {
		for _, c := range inline {
			change := changeOver(mapFS(map[string]string{c.file: base}), write(c.file, head)).WithRoles(nil, passed(c.file+" a"))
			if edits := append(change.TestsOnBase(true), change.OldTestsOnHead()...); base == head && edits != nil {
				t.Errorf("%s: got %q", c.file, edits)
			}
		}
	})
}
