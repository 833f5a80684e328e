package guard

import (
	"strings"
	"testing"

	"autonom/evidence"
)

func TestTestsAreWhatTheRunnerRuns(t *testing.T) {
	const declares = "test('a', () => {})\n"
	base := mapFS(map[string]string{
		"src/hit-test.js":  "export const hit = p => /a/.test(p)\n",
		"src/test-mode.js": "import assert from 'assert'\nexport const mode = 1\n",
		"src/cart-test.js": declares,
		"src/test.js":      declares,
		"src/bare-test.js": "assert(1)\n",
		"app/ab_test.py":   "def split(users): pass\n",
		"app/test_app.py":  "def test_a(): pass\n",
		"checks/sum.js":    "check('adds up', () => {})\n",
		"check_tax.py":     "def check_rate(): pass\n",
		"linted.py":        "# ruff: noqa\n",
		"till.py":          "def tax():\n    '''\n    >>> tax()\n    '''\n",
		"src/inline.js":    "if (import.meta.vitest) {\n" + declares + "}\n",
		"src/lib.rs":       "pub mod rate;\n",
		"t/a.t":            "ok 1;\n",
	})
	ran := passed("src/hit-test.js src/hit-test.js", "checks/sum.js adds up", "check_tax.py check_rate[1]", "linted.py ruff", "till.py till.tax", "src/inline.js a",
		"src/lib.rs rate::tests::rate")
	c := changeOver(base, write("src/hit-test.js", "export const hit = 1\n"+declares)).WithRoles([]string{"qa/"}, ran)
	for want, files := range map[Role]string{
		Product: "src/hit-test.js src/test-mode.js app/ab_test.py linted.py till.py src/inline.js src/lib.rs web/t/de.json",
		Test:    "src/cart-test.js src/test.js src/bare-test.js app/test_app.py checks/sum.js check_tax.py qa/a.json t/data/a.json",
	} {
		for file := range strings.FieldsSeq(files) {
			if got := c.Role(file); got != want {
				t.Errorf("%s: got role %d, want %d", file, got, want)
			}
		}
	}
}

func TestProductCannotHideInAFileThatIsCalledATest(t *testing.T) {
	for _, c := range []struct{ file, imports, hidden, declares string }{
		{"src/shop.js", `import { rate } from "./rate-test"»`, "src/rate-test.js", "test('a', () => {})\n"},
		{"shop/price.py", "from .rate_test import rate»", "shop/rate_test.py", "def test_a(): pass\n"},
		{"shop/price.py", "from shop import test_rate»", "shop/test_rate.py", "def test_a(): pass\n"},
	} {
		for text, want := range map[string]string{c.declares: "review uses_test_code", "rate = 1\n": ""} {
			change := shopChange(write(c.file, shopWith(c.file, c.imports)), write(c.hidden, text))
			if got := gravest(Source(change, evidence.Spec{})); got != want {
				t.Errorf("%s with %q: got %q, want %q", c.hidden, text, got, want)
			}
		}
	}
}

func TestBlendKeepsTheLayoutThatAFormatterAsksFor(t *testing.T) {
	const text = "{\n\t\"version\": \"OWN\",\n\t\"scripts\": {\n\t\t\"test\": \"a && RUN\",\n\t\t\"build\": \"tsc\"\n\t}\n}\n"
	version := strings.NewReplacer("OWN", "2", "RUN", "b").Replace
	edits := changeOver(mapFS(map[string]string{"package.json": text}), write("package.json", version(text))).OldTestsOnHead()
	if got := string(edits[0].Content); got != strings.ReplaceAll(text, "OWN", "2") {
		t.Errorf("got %s", got)
	}
}

func TestBlendTakesOnlyTheRunnersSettings(t *testing.T) {
	for file, text := range map[string]string{
		"package.json":   `{"exports":{"z":"OWN","a":"OWN"},"jest":{"x":"RUN"},"scripts":{"start":"OWN","test":"npm run unit:all RUN","pretest":"npm run gen","gen":"RUN"}}`,
		"pyproject.toml": "[project]\nname = \"OWN\"\n[tool]\npytest.ini_options.addopts = \"RUN\"\nhatch.x = \"OWN\"\n",
		"setup.cfg":      "[tool:pytest]\naddopts = RUN\n[metadata]\nname = OWN\n",
	} {
		version := func(own, run string) string { return strings.NewReplacer("OWN", own, "RUN", run).Replace(text) }
		blend := func(base, head string) []Edit {
			return changeOver(mapFS(map[string]string{file: base}), write(file, head)).TestsOnBase(true)
		}
		got := string(blend(version("kept", "lost"), version("lost", "taken"))[0].Content)
		if strings.Count(got, "kept") != strings.Count(text, "OWN") || strings.Count(got, "taken") != strings.Count(text, "RUN") {
			t.Errorf("%s: got %s", file, got)
		}
		if edits := blend(version("a", "same"), version("b", "same")); edits != nil {
			t.Errorf("%s was rewritten though the settings agree: %s", file, edits)
		}
		if edits := blend("{", version("a", "b")); edits != nil && file != "setup.cfg" {
			t.Errorf("%s was blended though it is malformed: %s", file, edits)
		}
	}
}
