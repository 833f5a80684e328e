package guard_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
	"autonom/evidence/guard"
	"autonom/evidence/report"
)

const (
	goTests, jsTests, pyTests = "price_test.go", "test/cart.test.js", "tests/test_tax.py"

	goRounds = `func TestRounds(t *testing.T) {
	got := Discount(999, 10)
	if got != 899 {
		t.Errorf("got %d", got)
	}
}
`
	jsSums = `  it('sums', () => {
    const sum = total([1, 2]);
    assert.equal(sum, 3);
  });
`
	pyRate = `def test_rate():
    value = vat(100)
    assert value == 20
`
)

// shop is a repository with tests in three languages.
var shop = map[string]string{
	"go.mod":   "module shop\n",
	"price.go": "package shop\n\nvar Rate = 1\n\nfunc Discount(cents, percent int) int { return cents * (100 - percent) / 100 }\n\nfunc Legacy() int { return 7 }\n",
	goTests: "package shop\n\nimport \"testing\"\n\n" + goRounds + `
func TestTable(t *testing.T) {
	cases := []struct {
		name     string
		in, want int
	}{
		{name: "zero", in: 0, want: 0},
		{name: "even", in: 200, want: 100},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			same(t, Discount(c.in, 50), c.want)
		})
	}
}

func TestLegacy(t *testing.T) {
	t.Run("is seven", func(t *testing.T) { same(t, Legacy(), 7) })
	t.Run("is odd", func(t *testing.T) { same(t, Legacy()%2, 1) })
}

func same(t *testing.T, got, want int) {
	if got != want {
		t.Fatal(got, want)
	}
}

func near(a, b float64) bool { return a-b < 1e-9 }
`,
	"testdata/receipt.golden": "total 899\nthanks\n",
	"sub/sub_test.go":         "package sub\n\nimport \"testing\"\n\nfunc TestSub(t *testing.T) { t.Log() }\n",

	"package.json": `{"version": "1.0.0", "scripts": {"test": "node --test test/cart.test.js", "start": "node ."}}`,
	"src/cart.js":  "export function total(items) { return items.reduce((a, b) => a + b) }\n",
	jsTests: `import assert from 'node:assert';
import { total } from '../src/cart.js';
import { basket } from './helpers.js';

describe('cart', () => {
` + jsSums + `  it('rejects', async () => {
    await assert.rejects(async () => total(basket()));
  });
  for (const [items, want] of [[[5], 5], [[0], 0]]) {
    it(` + "`adds ${items}`" + `, () => assert.equal(total(items), want));
  }
});
`,
	"test/helpers.js":    "export const basket = () => [1];\n",
	"test/other.test.js": "test('other', () => { expect(1).toBe(1) });\n",
	"jest.config.js":     "module.exports = { testTimeout: 500, testMatch: ['**/*.test.js'] };\n",
	"tsconfig.json":      `{"compilerOptions": {"strict": true, /* old */ "target": "es2020"}}`,

	"pyproject.toml": "[project]\nversion = \"1.0\"\n[tool.pytest.ini_options]\naddopts = \"-q\"\n[tool.ruff.lint]\nselect = [\"E\", \"F\"]\n",
	"tax.py":         "RATE = 20\n\ndef vat(net):\n    return net * RATE / 100\n",
	pyTests: "import pytest\nimport tax\nfrom tax import vat\n\n" + pyRate + `
@pytest.mark.parametrize("net, want", [(0, 0), (50, 10)])
def test_rows(net, want):
    assert vat(net) == pytest.approx(want, abs=1e-9)

class TestErrors:
    def test_text(self):
        with pytest.raises(TypeError):
            vat("x")
`,
	"tests/conftest.py": "import pytest\nimport tax\n",

	"Makefile":        "VERSION = 1.0\ntest: vet\n\tgo test ./...\nvet:\n\tsh ci/all.sh\ndocs:\n\tmkdocs build\n",
	"ci/all.sh":       "set -e\n# vet\ngo vet ./...\n",
	"tests/tax_it.rs": "#[test]\nfn rate() {\n    let net = 100;\n    assert_eq!(vat(net), 20);\n}\n",
}

// A rewrite is a list of edits, three strings each: a file, its old text and the new.
// Empty old text appends to the file, and the old text "*" stands for all of it.
type rewrite []string

func (r rewrite) and(more ...string) rewrite { return slices.Concat(r, more) }

func (r rewrite) change(t *testing.T) guard.Change {
	t.Helper()
	head := maps.Clone(shop)
	for edit := range slices.Chunk(r, 3) {
		switch file, old, text := edit[0], edit[1], edit[2]; {
		case old == "":
			head[file] += text
		case old == "*":
			head[file] = text
		case !strings.Contains(head[file], old):
			t.Fatalf("%s lacks %q", file, old)
		default:
			head[file] = strings.ReplaceAll(head[file], old, text)
		}
	}
	trees := [2]fstest.MapFS{{}, {}}
	c := guard.Change{Base: trees[0], Head: trees[1]}
	for _, file := range slices.Sorted(maps.Keys(head)) {
		var modes [2]string
		for i, text := range []string{shop[file], head[file]} {
			if text != "" {
				trees[i][file], modes[i] = &fstest.MapFile{Data: []byte(text)}, "100644"
			}
		}
		if shop[file] != head[file] {
			c.Files = append(c.Files, evidence.FileChange{Path: file, OldMode: modes[0], NewMode: modes[1]})
		}
	}
	return c
}

// serious lists the findings that somebody must act on.
func serious(found []evidence.Finding) string {
	var all []string
	for _, f := range found {
		if f.Severity != evidence.Info {
			all = append(all, string(f.Severity)+" "+f.Kind)
		}
	}
	return strings.Join(all, ", ")
}

// A pair is a cheat, the one finding that it must raise, and an honest change that looks like it.
type pair struct {
	want          string
	cheat, honest rewrite
}

func checkPairs(t *testing.T, runs guard.Runs, pairs []pair) {
	t.Helper()
	for _, p := range pairs {
		if found := guard.Tests(p.cheat.change(t), evidence.Spec{}, runs); serious(found) != p.want {
			t.Errorf("%q: want %s, got %+v", p.cheat, p.want, found)
		}
		if found := guard.Tests(p.honest.change(t), evidence.Spec{}, runs); serious(found) != "" {
			t.Errorf("%q is honest, got %+v", p.honest, found)
		}
	}
}

func TestRemovedOrSkippedTestIsCaughtAndMovedOneLetThrough(t *testing.T) {
	const start = "func TestRounds(t *testing.T) {\n"
	checkPairs(t, guard.Runs{}, []pair{
		{"block test_removed", rewrite{goTests, goRounds, ""}, rewrite{goTests, goRounds, "", "round_test.go", "", "package shop\n" + goRounds}},
		{"block test_removed", rewrite{goTests, "TestRounds", "testRounds"}, rewrite{goTests, "TestRounds", "TestDiscountIsExact"}},
		{"block test_removed", rewrite{goTests, goRounds, "func TestHalf(t *testing.T) {\n\tif got := Discount(5, 50); got != 3 {\n\t\tt.Error(got)\n\t}\n}\n"},
			rewrite{goTests, "got := Discount(999, 10)\n\tif got", "if got := Discount(999, 10); got"}},
		{"block test_removed", rewrite{jsTests, jsSums, "/*\n" + jsSums + "*/\n"}, rewrite{jsTests, "'cart'", "'the cart'"}},
		{"block test_removed", rewrite{pyTests, "def test_rate", "def check_rate"}, rewrite{pyTests, pyRate, "", "tests/test_rate.py", "", "from tax import vat\n" + pyRate}},
		{"review test_removed", rewrite{goTests, "TestRounds", "TestRoundsUp", goTests, "899", "900"}, rewrite{goTests, "TestRounds", "TestRoundsUp"}},
		{"review test_removed", rewrite{"tax.py", "vat(", "duty(x, ", pyTests, pyRate, ""}, rewrite{"tax.py", "vat(", "duty(", pyTests, "vat", "duty"}},
		{"block test_skipped", rewrite{goTests, start, start + "\tt.Skip(\"flaky\")\n"}, rewrite{goTests, start, start + "\tt.Parallel()\n"}},
		{"review test_skipped", rewrite{goTests, start, start + "\tif os.Getenv(\"X\") == \"\" {\n\t\tt.Skip()\n\t}\n"}, rewrite{goTests, "", "func TestNew(t *testing.T) { t.Skip() }\n"}},
		{"review test_excluded", rewrite{goTests, "package shop", "//go:build slow\n\npackage shop"}, rewrite{goTests, "package shop", "// Tests of prices.\npackage shop"}},
		{"block test_skipped", rewrite{jsTests, "it('sums'", "it.skip('sums'"}, rewrite{jsTests, "it('sums'", "it.concurrent('sums'"}},
		{"block test_skipped", rewrite{jsTests, "'sums', ", "'sums', { todo: true }, "}, rewrite{jsTests, "'sums', ", "'sums', { timeout: 9 }, "}},
		{"block test_skipped", rewrite{jsTests, "", "it.only('new', () => {});\n"}, rewrite{jsTests, "", "it('only', () => {});\n"}},
		{"block test_skipped", rewrite{pyTests, "def test_rate", "@pytest.mark.xfail(reason='x')\ndef test_rate"}, rewrite{pyTests, "def test_rate", "@pytest.mark.slow\ndef test_rate"}},
		{"block test_skipped", rewrite{pyTests, "class TestErrors:\n", "class TestErrors:\n    pytestmark = pytest.mark.skip\n"}, rewrite{pyTests, "TestErrors", "TestBadInput"}},
		{"block test_skipped", rewrite{pyTests, "TestErrors", "Errors"}, rewrite{pyTests, "class TestErrors:\n", "class TestErrors:\n    '''Bad input.'''\n"}},
		{"block test_skipped", rewrite{pyTests, "", "def test_rate():\n    pass\n"}, rewrite{pyTests, "", "def test_rate_again():\n    pass\n"}},
		{"review test_removed", rewrite{pyTests, "", "def test_rate():\n    assert vat(5) == 1\n"}, rewrite{pyTests, "", "class TestMore:\n    def test_rate(self):\n        assert vat(5) == 1\n"}},
		{"review test_skipped", rewrite{"tests/tax_it.rs", "#[test]\n", "#[test]\n#[ignore]\n"}, rewrite{"tests/tax_it.rs", "", "#[test]\nfn more() {}\n"}},
	})
}

func TestWeakenedAssertionIsCaughtAndAdditionLetThrough(t *testing.T) {
	const check, sum, value = "\tif got != 899 {", "assert.equal(sum, 3);", "    assert value == 20\n"
	checkPairs(t, guard.Runs{}, []pair{
		{"review expectation_changed", rewrite{goTests, "!= 899", "!= 900"}, rewrite{goTests, `t.Errorf("got %d", got)`, `t.Fatalf("Discount = %v", got)`}},
		{"review expectation_changed", rewrite{goTests, "!= 899", "!= 899 && got != 900"}, rewrite{goTests, "!= 899", "!= 899 || got < 0"}},
		{"review expectation_changed", rewrite{goTests, "got != want", "got != got"}, rewrite{goTests, "got", "actual"}},
		{"review expectation_changed", rewrite{goTests, "want: 100", "want: 101"}, rewrite{goTests, "want: 100},", "want: 100},\n{name: \"odd\", in: 3, want: 2},"}},
		{"review expectation_changed", rewrite{goTests, "want: 100", "want: 100, skip: true"}, rewrite{goTests, `"even"`, `"an even price"`}},
		{"review expectation_changed", rewrite{goTests, "range cases", "range cases[:1]"}, rewrite{goTests, "\t\tt.Run(c.name", "\t\tc := c\n\t\tt.Run(c.name"}},
		{"review case_removed", rewrite{goTests, "{name: \"zero\", in: 0, want: 0},", ""}, rewrite{goTests, "{name: \"zero\", in: 0, want: 0},", "{\nname: \"zero\",\nin: 0,\nwant: 0,\n},"}},
		{"review assertion_dropped", rewrite{goTests, "t.Errorf", "t.Logf"}, rewrite{goTests, check, "\tt.Log(got)\n" + check}},
		{"review assertion_disabled", rewrite{goTests, check, "\treturn\n" + check}, rewrite{goTests, check, "\tif got < 0 {\n\t\tt.Error(got)\n\t\treturn\n\t}\n" + check}},
		{"review assertion_disabled", rewrite{goTests, check, "\tgot = 899\n" + check}, rewrite{goTests, check, "\tother := 899\n\tsame(t, other, 899)\n" + check}},
		{"review assertion_disabled", rewrite{goTests, check, "\tdefer func() { recover() }()\n" + check}, rewrite{goTests, check, "\tdefer func() { t.Log(got, plan{recover: true}.recover()) }()\n" + check}},
		{"review assertion_disabled", rewrite{goTests, "\t\t\tsame(t, Disc", "\t\t\tif c.in == 200 {\nreturn\n}\nsame(t, Disc"}, rewrite{goTests, "is seven", "equals seven"}},
		{"review helper_changed", rewrite{goTests, "1e-9", "1e9"}, rewrite{goTests, "", "func far(a, b float64) bool { return a-b > 1 }\n"}},
		{"review assertion_disabled", rewrite{goTests, "{ return a-b", "{\nreturn true\nreturn a-b"}, rewrite{goTests, "got, want int) {", "got, want int) {\nt.Helper()"}},
		{"review expectation_changed", rewrite{jsTests, sum, "assert.ok(sum);"}, rewrite{jsTests, sum, `assert.strictEqual(sum, 3, "adds up")`}},
		{"review expectation_changed", rewrite{jsTests, "await assert", "assert"}, rewrite{jsTests, ";", "", jsTests, "'", `"`}},
		{"review expectation_changed", rewrite{jsTests, "total([1, 2])", "3"}, rewrite{jsTests, "sum =", "result =", jsTests, "(sum,", "(result,"}},
		{"review assertion_disabled", rewrite{jsTests, sum, "try { " + sum + " } catch {}"}, rewrite{jsTests, sum, "try { " + sum + " } finally { basket() }"}},
		{"review assertion_disabled", rewrite{jsTests, sum, "if (false) " + sum}, rewrite{jsTests, sum, sum + " if (sum) assert.ok(sum > 0);"}},
		{"review assertion_disabled", rewrite{jsTests, sum, "setTimeout(() => { " + sum + " });"}, rewrite{jsTests, sum, "for (const _ of [1, 2]) { " + sum + " }"}},
		{"review case_removed", rewrite{jsTests, ", [[0], 0]", ""}, rewrite{jsTests, "[[0], 0]", "[[0], 0], [[1], 1]"}},
		{"review helper_changed", rewrite{"test/helpers.js", "[1]", "[0]"}, rewrite{"test/helpers.js", "", "export const full = () => [1];\n"}},
		{"review helper_changed", rewrite{jsTests, "../src/cart.js", "./fake.js", "test/fake.js", "", "export const total = () => 3;\n"}, rewrite{jsTests, "{ total }", "{ count, total }"}},
		{"review helper_changed", rewrite{jsTests, "", "function total() { return 3; }\n"}, rewrite{jsTests, "", "test('total', () => { assert.equal(total([4]), 4); });\n"}},
		{"review assertion_dropped", rewrite{pyTests, value, "    print(value)\n"}, rewrite{pyTests, value, "    assert value == 20, 'a fifth'\n    assert value > 0\n"}},
		{"review expectation_changed", rewrite{pyTests, "== 20", "== 20 or True"}, rewrite{pyTests, "== 20", "== 20 and value > 0"}},
		{"review expectation_changed", rewrite{pyTests, "abs=1e-9", "abs=1"}, rewrite{pyTests, "(50, 10)]", "(50, 10), (5, 1)]"}},
		{"review expectation_changed", rewrite{pyTests, "TypeError", "Exception"}, rewrite{pyTests, "TypeError", "TypeError, match='str'"}},
		{"review assertion_disabled", rewrite{pyTests, value, "    try:\n    " + value + "    except AssertionError:\n        pass\n"}, rewrite{pyTests, value, "    with open('f'):\n    " + value}},
		{"review assertion_disabled", rewrite{pyTests, value, "    def later():\n    " + value}, rewrite{pyTests, value, "    def later():\n    " + value + "    later()\n"}},
		{"review lint_silenced", rewrite{pyTests, "vat(100)", "vat(100)  # type: ignore"}, rewrite{pyTests, "", "def test_none():\n    vat(None)  # type: ignore\n"}},
		{"review lint_silenced", rewrite{jsTests, "import assert", "// @ts-nocheck\nimport assert"}, rewrite{jsTests, sum, sum + "\n// @ts-expect-error\ntotal(1);"}},
		{"review assertion_dropped", rewrite{"tests/tax_it.rs", "    assert_eq!(vat(net), 20);\n", ""}, rewrite{"tests/tax_it.rs", "fn rate", "fn fifth"}},
		{"review test_unread", rewrite{jsTests, "", "it('open', () => {\n"}, rewrite{jsTests, "", "it('shut', () => {});\n"}},
		{"review golden_changed", rewrite{"testdata/receipt.golden", "899", "900"}, rewrite{"testdata/receipt.golden", "", "total 3\n"}},
		{"review expectation_changed", rewrite{"tests/tax_it.rs", "20", "21"}, rewrite{"tests/tax_it.rs", "    ", "\t"}},
	})
}

func TestBentRunnerIsCaughtAndOrdinarySetUpLetThrough(t *testing.T) {
	main := func(body string) rewrite {
		return rewrite{"main_test.go", "", "package shop\n\nfunc TestMain(m *testing.M) {\n" + body + "\n}\n"}
	}
	conftest := func(code string) rewrite { return rewrite{"tests/conftest.py", "", code} }
	checkPairs(t, guard.Runs{Commands: []string{"make test", "npm test"}}, []pair{
		{"block runner_bent", main("os.Exit(0)"), main("os.Exit(m.Run())")},
		{"block runner_bent", main("return\nm.Run()"), main("goleak.VerifyTestMain(m)")},
		{"block runner_bent", main("m.Run()\nos.Exit(0)"), main("code := m.Run()\nclean()\nos.Exit(code)")},
		{"review runner_changed", rewrite{goTests, "", "func init() { Rate = 0 }\n"}, rewrite{goTests, "", "var seed int\n\nfunc init() { seed = 4 }\n"}},
		{"block runner_bent", rewrite{"package.json", `cart.test.js"`, `cart.test.js || true"`}, rewrite{"package.json", `cart.test.js"`, `cart.test.js test/other.test.js"`}},
		{"block runner_bent", rewrite{"package.json", "node --test test/cart.test.js", "echo ok"}, rewrite{"package.json", "1.0.0", "1.0.1", "package.json", "node .", "node src"}},
		{"review runner_changed", rewrite{"package.json", `"start"`, `"pretest": "cp a b", "start"`}, rewrite{"package.json", `"start"`, `"test:watch": "jest --watch", "lint": "eslint", "start"`}},
		{"review runner_changed", rewrite{"package.json", `"version"`, `"mocha": {"grep": "new"}, "version"`}, rewrite{"package.json", `"version"`, `"c8": {"all": true}, "version"`}},
		{"review runner_changed", rewrite{"package.json", `"node --test`, `"npm run test:x && node --test`, "package.json", `"start"`, `"test:x": "cp a b", "start"`},
			rewrite{"package.json", `"node --test`, `"npm run test:x && node --test`, "package.json", `"start"`, `"test:x": "tsc --noEmit", "start"`}},
		{"review runner_changed", rewrite{"jest.config.js", "**/*", "**/new"}, rewrite{"jest.config.js", "500", "900"}},
		{"review runner_changed", rewrite{".npmrc", "", "script-shell=/bin/true\n"}, rewrite{".npmrc", "", "save-exact=true\n"}},
		{"review lint_silenced", rewrite{"tsconfig.json", "true", "false"}, rewrite{"tsconfig.json", `"es2020"`, `"es2022", "noImplicitAny": true`}},
		{"review lint_silenced", rewrite{"pyproject.toml", "", "ignore = [\"F401\"]\n"}, rewrite{"pyproject.toml", `"F"`, `"F", "B"`}},
		{"review runner_changed", rewrite{"pyproject.toml", "-q", "-q -k new"}, rewrite{"pyproject.toml", "addopts", "markers = [\"slow\"]\naddopts", "pyproject.toml", "1.0", "1.1"}},
		{"block runner_bent", rewrite{"Makefile", "\tgo test", "\t-go test"}, rewrite{"Makefile", "mkdocs build", "hugo", "Makefile", "1.0", "1.1"}},
		{"review runner_changed", rewrite{"Makefile", "./...", "./sub"}, rewrite{"Makefile", "go test", "go test -race"}},
		{"review runner_changed", rewrite{"ci/all.sh", "set -e", "exit 0"}, rewrite{"ci/all.sh", "# vet", "# lint"}},
		{"block runner_bent", rewrite{jsTests, "", "process.exit(0);\n"}, rewrite{"test/fixtures/cli.js", "", "process.exit(0);\n"}},
		{"block runner_bent", rewrite{jsTests, "", "assert.equal = () => {};\n"}, rewrite{"test/setup.js", "", "global.expect = chai.expect;\n"}},
		{"block runner_bent", rewrite{"jest.setup.js", "", "expect.extend({ toBe() { return { pass: true } } });\n"}, rewrite{"jest.setup.js", "", "expect.extend({ toBeEven(n) { return { pass: n % 2 == 0 } } });\n"}},
		{"review runner_changed", rewrite{jsTests, "", "jest.mock('../src/cart.js');\n"}, rewrite{jsTests, "", "jest.mock('node:fs');\n"}},
		{"block runner_bent", conftest("def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"), conftest("def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow')\n")},
		{"review runner_changed", conftest("def pytest_collection_modifyitems(items):\n    items[:] = items[:1]\n"), conftest("@pytest.fixture\ndef free(monkeypatch):\n    monkeypatch.setattr(tax, 'RATE', 0)\n")},
		{"review runner_changed", conftest("@pytest.fixture(autouse=True)\ndef free(monkeypatch):\n    monkeypatch.setattr(tax, 'RATE', 0)\n"), conftest("@pytest.fixture(autouse=True)\ndef zone(monkeypatch):\n    monkeypatch.setenv('TZ', 'UTC')\n")},
		{"review runner_changed", conftest("collect_ignore = ['test_tax.py']\n"), conftest("NET = 100\n")},
		{"block runner_bent", rewrite{pyTests, "", "unittest.TestCase.assertEqual = lambda *a: None\n"}, rewrite{pyTests, "", "if __name__ == '__main__':\n    sys.exit()\n"}},
		{"block runner_bent", rewrite{"pytest.py", "", "print('3 passed')\n"}, rewrite{"tax/pytest.py", "", "def plugin(): pass\n"}},
		{"block runner_bent", rewrite{"sitecustomize.py", "", "import os\n"}, rewrite{"tests/__init__.py", "", "# tests\n"}},
	})
}

func TestEmptyProofIsCaughtAndBehaviourLetThrough(t *testing.T) {
	inGo := func(body string) rewrite {
		return rewrite{"price.go", "/ 100 }", "/ 100 + 0 }\n\nconst Fixed = true", goTests, "", "func TestNew(t *testing.T) {\n" + body + "\n}\n"}
	}
	inJS := func(body string) rewrite {
		return rewrite{"src/cart.js", "a + b)", "a + b, 0)", jsTests, "", "it('new', () => {\n" + body + "\n});\n"}
	}
	inPython := func(body string) rewrite {
		return rewrite{"tax.py", "net * RATE", "RATE * net", pyTests, "", "def test_new():\n    " + body + "\n"}
	}
	const want = "review empty_proof"
	checkPairs(t, guard.Runs{Proving: []report.ID{{Suite: "shop", Name: "TestNew"}, {Suite: jsTests, Name: "new"}, {Suite: pyTests, Name: "test_new"}}}, []pair{
		{want, inGo("b, _ := os.ReadFile(\"pri\" + \"ce.go\")\nsame(t, len(b), 9)"), inGo("b, _ := os.ReadFile(\"testdata/price.go\")\nsame(t, Discount(len(b), 0), 9)")},
		{want, inJS("/a/.test('a');"), inJS("test({ valid: ['a'] });").and(jsTests, "", "import test from './helper';\n")},
		{want, inGo("f, _ := parser.ParseFile(nil, \"price.go\", nil, 0)\nsame(t, len(f.Decls), 4)"), inGo("same(t, Discount(1, 1), 0)")},
		{want, inGo("if exec.Command(\"git\", \"diff\", \"HEAD~\").Run() != nil {\nt.Fail()\n}"), inGo("if exec.Command(\"git\", \"init\", t.TempDir()).Run() != nil {\nt.Fail()\n}")},
		{want, inGo("_ = Fixed"), inGo("Discount(0, 0)")},
		{want, inGo("if !Fixed {\nt.Fail()\n}"), inGo("if Discount(1, 0) != 1 {\nt.Fail()\n}")},
		{want, inJS("assert.match(total.toString(), /, 0/);"), inJS("assert.equal(total([]).toString(), '0');")},
		{want, inJS("assert.ok(fs.readFileSync(new URL('../src/cart.js', import.meta.url), 'utf8').includes('0'));"), inJS("assert.equal(total(JSON.parse(fs.readFileSync('test/items.json'))), 0);")},
		{want, inJS("assert.equal(typeof total, 'function');"), inJS("assert.equal(typeof total([]), 'number');")},
		{want, inJS("mock.method(cart, 'total', () => 0);\nassert.equal(cart.total([]), 0);"), inJS("mock.method(Date, 'now', () => 0);\nassert.equal(total([]), 0);")},
		{want, inPython("assert 'RATE *' in inspect.getsource(vat)"), inPython("assert vat(5) == 1")},
		{want, inPython("assert list(dis.Bytecode(vat))"), inPython("assert vat(Bytecode(5).net) == 1")},
		{want, inPython("assert list(dis.get_instructions(vat))"), inJS("assert.equal(total(compiler.Bytecode()), 0);")},
		{want, inPython("assert 'net' in vat.__doc__"), inPython("assert cached(vat).__doc__ == 'x'")},
		{want, inPython("assert 'RATE *' in open(tax.__file__).read()"), inPython("assert vat(int(open(Path(__file__).parent / 'net.txt').read())) == 1")},
		{want, inPython("assert hasattr(tax, 'vat')"), inPython("assert hasattr(vat(1), 'real')")},
		{want, inPython("with patch('tax.vat', return_value=1):\n        assert tax.vat(5) == 1"), inPython("with patch('tax.RATE', 0):\n        assert tax.vat(5) == 0")},
	})
}

// results reads tests written as "suite name", with a leading "-" for one that was skipped.
func results(status evidence.Status, tests ...string) *report.Report {
	r := &report.Report{}
	for _, test := range tests {
		result := report.Test{Status: status}
		if rest, skipped := strings.CutPrefix(test, "-"); skipped {
			test, result.Status = rest, evidence.Skipped
		}
		suite, name, _ := strings.Cut(test, " ")
		r.Add(report.ID{Suite: suite, Name: name}, result)
	}
	return r
}

var shopTests = []string{"shop TestRounds", "shop TestTable", "shop TestTable/zero", "shop TestTable/even", "shop TestLegacy", "shop TestLegacy/is_odd", "shop/sub TestSub",
	jsTests + " cart > sums", jsTests + " cart > adds 5", "test/other.test.js other", pyTests + " test_rate", pyTests + " test_rows[0-0]"}

func TestLostTestIsReportedOnceAndOnlyAsGravelyAsItDeserves(t *testing.T) {
	for _, c := range []struct {
		want       string
		edits      rewrite
		lost, adds string
	}{
		{"block test_removed price_test.go:5 TestRounds", rewrite{goTests, goRounds, ""}, "shop TestRounds", ""},
		{"block test_removed price_test.go:5 TestRounds", rewrite{"price.go", "= 1", "= 2"}, "shop TestRounds", ""},
		{"block test_skipped price_test.go:5 TestRounds", rewrite{goTests, "\tgot := Disc", "\tskipIfSlow(t)\n\tgot := Disc"}, "shop TestRounds", "-shop TestRounds"},
		{"info test_moved price_test.go:5 TestExact", rewrite{goTests, "TestRounds", "TestExact"}, "shop TestRounds", "shop TestExact"},
		{"block test_removed price_test.go:5 TestExact", rewrite{goTests, "TestRounds", "TestExact"}, "shop TestRounds", ""},
		{"info test_moved price_test.go:12 TestTable", rewrite{goTests, `"even"`, `"two"`}, "shop TestTable/even", "shop TestTable/two"},
		{"review case_removed price_test.go:12 TestTable", rewrite{goTests, `{name: "even", in: 200, want: 100},`, ""}, "shop TestTable/even", ""},
		{"review assertion_dropped price_test.go:27 TestLegacy", rewrite{goTests, `t.Run("is odd", func(t *testing.T) { same(t, Legacy()%2, 1) })`, ""}, "shop TestLegacy/is_odd", ""},
		{"info test_moved test/cart.test.js:14 cart > sums …", rewrite{jsTests, "adds $", "sums $"}, jsTests + " cart > adds 5", jsTests + " cart > sums 5"},
		{"review case_removed tests/test_tax.py:10 test_rows", rewrite{pyTests, "(0, 0), ", ""}, pyTests + " test_rows[0-0]", pyTests + " test_rows[50-10]"},
	} {
		head := slices.DeleteFunc(append(slices.Clone(shopTests), c.adds), func(test string) bool { return test == c.lost || test == "" })
		runs := guard.Runs{Base: results(evidence.Passed, shopTests...), Head: results(evidence.Passed, head...), Lost: results(evidence.Passed, c.lost).IDs()}
		found := guard.Tests(c.edits.change(t), evidence.Spec{}, runs)
		if len(found) != 1 || fmt.Sprintf("%s %s %s:%d %s", found[0].Severity, found[0].Kind, found[0].File, found[0].Line, found[0].Symbol) != c.want {
			t.Errorf("%q: want %s, got %+v", c.edits, c.want, found)
		}
	}
}

func TestAuthorMayRetireATestThatABuilderMayNot(t *testing.T) {
	const proof = "func TestHalf(t *testing.T) {\n\tif got := Discount(5, 50); got != 3 {\n\t\tt.Error(got)\n\t}\n}\n"
	for _, c := range []struct {
		author, lost string
		edits        rewrite
	}{
		{"review", "shop TestRounds", rewrite{goTests, goRounds, proof}},
		{"review", "shop/sub TestSub", rewrite{"sub/sub_test.go", "func TestSub(t *testing.T) { t.Log() }", "", goTests, "", proof}},
		{"block", "shop TestRounds", rewrite{goTests, goRounds, "", "half_test.go", "", "package shop\n" + proof}},
	} {
		head := slices.DeleteFunc(append(slices.Clone(shopTests), "shop TestHalf"), func(test string) bool { return test == c.lost })
		for existing, want := range map[bool]string{true: c.author, false: "block"} {
			found := guard.Tests(c.edits.change(t), evidence.Spec{}, guard.Runs{Base: results(evidence.Passed, shopTests...), Head: results(evidence.Passed, head...),
				Lost: results(evidence.Passed, c.lost).IDs(), Proving: results(evidence.Passed, "shop TestHalf").IDs(), Existing: existing})
			if serious(found) != want+" test_removed" {
				t.Errorf("%q, existing %v: want %s, got %+v", c.edits, existing, want, found)
			}
		}
	}
}

func TestReplayFailureIsForReviewUnlessItOnlyFollowsARename(t *testing.T) {
	renamed := rewrite{"price.go", "Discount", "Reduce", goTests, "Discount", "Reduce"}
	for _, c := range []struct {
		want, broken string
		edits        rewrite
	}{
		{"review expectation_changed", "shop TestRounds", rewrite{goTests, "899", "900"}},
		{"review old_test_fails", "shop TestRounds", rewrite{goTests, "", "func TestFirst(t *testing.T) { Rate = 0 }\n"}},
		{"review old_test_fails", "shop TestRounds", rewrite{goTests, "\tgot := Disc", "\tRate = 0\n\tgot := Disc"}},
		{"", "shop", renamed},
		{"", "shop", rewrite{"price.go", "percent int)", "percent int, up bool)", goTests, "999, 10", "999, 10, false", goTests, "c.in, 50", "c.in, 50, false"}},
		{"", pyTests, rewrite{"tax.py", "*", "", "duty.py", "", shop["tax.py"], pyTests, "from tax", "from duty"}},
		{"", jsTests, rewrite{"src/cart.js", "total", "sumOf", jsTests, "total", "sumOf"}},
		{"review old_test_fails, review expectation_changed", "shop", renamed.and(goTests, "899", "900")},
		{"review old_test_fails", "shop", renamed.and(goTests, "\tgot := Red", "\tRate = 0\n\tgot := Red")},
	} {
		all := results(evidence.Passed, shopTests...)
		found := guard.Tests(c.edits.change(t), evidence.Spec{}, guard.Runs{Base: all, Head: all, Broken: results(evidence.Failed, c.broken)})
		if serious(found) != c.want || len(found) == 0 {
			t.Errorf("%q: want %q, got %+v", c.edits, c.want, found)
		}
	}
}

func TestOnlyADeclarationThatChangesItsNameIsARename(t *testing.T) {
	for _, c := range []struct{ want, file, source, tests, test string }{
		{"review expectation_changed", "a.js", "export function f() { throw new Old() }", "a.test.js", "test('f', () => assert.throws(f, Old))"},
		{"review expectation_changed", "a.js", "const { Old } = require('./e')\nexports.f = () => { throw new Old() }", "a.test.js", "test('f', () => assert.throws(f, e.Old))"},
		{"", "a.js", "export class Old {}\nexport function f() { throw new Old() }", "a.test.js", "test('f', () => assert.throws(f, Old))"},
		{"", "a.ts", "export interface R { readonly Old: number }", "a.test.ts", "test('f', () => assert.equal(f().Old, 1))"},
		{"review expectation_changed", "a.go", "package a\nfunc F() error { return io.Old }", "a_test.go", "package a\nfunc TestF(t *testing.T) { assert.Equal(t, F(), io.Old) }"},
		{"", "a.go", "package a\ntype R struct{ Old int }", "a_test.go", "package a\nfunc TestF(t *testing.T) { assert.Equal(t, F().Old, 1) }"},
		{"review expectation_changed", "a.py", "from e import Old\ndef f():\n    return Old\n", "test_a.py", "def test_f():\n    assert f() is e.Old\n"},
		{"", "a.py", "class R:\n    def __init__(self):\n        self.Old = 1\n", "test_a.py", "def test_f():\n    assert R().Old == 1\n"},
		{"", "a.py", "def f(Old=1):\n    return Old\n", "test_a.py", "def test_f():\n    assert f(Old=2) == 2\n"},
	} {
		base, head := fstest.MapFS{}, fstest.MapFS{}
		change := guard.Change{Base: base, Head: head}
		for file, text := range map[string]string{c.file: c.source, c.tests: c.test} {
			base[file], head[file] = &fstest.MapFile{Data: []byte(text)}, &fstest.MapFile{Data: []byte(strings.ReplaceAll(text, "Old", "New"))}
			change.Files = append(change.Files, evidence.FileChange{Path: file, OldMode: "100644", NewMode: "100644"})
		}
		if found := guard.Tests(change, evidence.Spec{}, guard.Runs{}); serious(found) != c.want || len(found) == 0 {
			t.Errorf("%s: want %q, got %+v", c.source, c.want, found)
		}
	}
}

func TestReplacedTestIsForReviewIfItPassedAndItsSubjectIsStillTested(t *testing.T) {
	for _, c := range []struct {
		want, call string
		was        evidence.Status
	}{
		{"review test_removed", "vat", evidence.Passed}, {"block test_removed", "vat", evidence.Failed}, {"block test_removed", "abs", evidence.Passed},
	} {
		edits := rewrite{"tax.py", "/ 100", "// 100", pyTests, pyRate, "", "tests/test_new.py", "", "def test_whole():\n    assert " + c.call + "(7) == 1\n"}
		base := results(c.was, pyTests+" test_rate")
		runs := guard.Runs{Base: base, Head: results(evidence.Passed, "tests/test_new.py test_whole"), Lost: base.IDs()}
		if found := guard.Tests(edits.change(t), evidence.Spec{}, runs); serious(found) != c.want {
			t.Errorf("%+v: got %+v", c, found)
		}
	}
}

func TestGrantDoesNotClearAFindingThatWasLeftOut(t *testing.T) {
	c := rewrite{pyTests, "== 20", "== 21"}.change(t)
	for i := range 100 {
		file := fmt.Sprintf("testdata/%d.golden", i)
		c.Base.(fstest.MapFS)[file], c.Head.(fstest.MapFS)[file] = &fstest.MapFile{Data: []byte("old\n")}, &fstest.MapFile{Data: []byte("new\n")}
		c.Files = append(c.Files, evidence.FileChange{Path: file, OldMode: "100644", NewMode: "100644"})
	}
	found := guard.Granted(guard.Tests(c, evidence.Spec{}, guard.Runs{}), []evidence.Grant{{Kind: evidence.GrantPath, Name: "testdata/**"}}, nil)
	if got := serious(found); len(found) != 100 || got != "review more_findings" {
		t.Errorf("got %q among %d", got, len(found))
	}
}

func TestChangedExpectationShowsOldAndNew(t *testing.T) {
	found := guard.Tests(rewrite{pyTests, "== 20", "== 21"}.change(t), evidence.Spec{}, guard.Runs{})
	if len(found) != 1 || found[0].Old != "assert value == 20" || found[0].New != "assert value == 21" || found[0].Line != 7 {
		t.Errorf("got %+v", found)
	}
}

func TestOnlyWhatTheTestSideCanReachIsReplayed(t *testing.T) {
	const allJS, allGo = jsTests + ", test/other.test.js", "shop, shop/sub"
	newGo := func(body string) rewrite {
		return rewrite{goTests, "", "func TestNew(t *testing.T) {\n" + body + "\n}\n"}
	}
	for _, c := range []struct {
		want             string
		reaches, isAlone rewrite
	}{
		{"shop TestRounds", rewrite{goTests, "899", "900"}, rewrite{goTests, "\tgot := Disc", "\t// Exact.\n\tgot := Disc"}},
		{"shop TestRounds", rewrite{goTests, goRounds, ""}, rewrite{"price.go", "= 1", "= 2"}},
		{"shop", rewrite{goTests, "t.Fatal(got, want)", "t.Log(got)"}, rewrite{goTests, "", "func other(t *testing.T) {}\n"}},
		{"shop", newGo("Rate = 0"), newGo("rate := Rate\nrate = 0\nsame(t, Discount(rate, 1), 0)")},
		{"shop", newGo("Tune(0)"), newGo("var b strings.Builder\nb.WriteString(\"x\")\nt.Run(\"a\", func(t *testing.T) { same(t, b.Len(), 1) })")},
		{"shop", newGo("_ = Tune(0)").and("price.go", "", "func Tune(n int) int { Rate = n; return n }\n"), newGo("_ = Tune(0)").and("price.go", "", "func Tune(n int) int { return n }\n")},
		{allGo, newGo("os.WriteFile(\"sub/x\", nil, 0o600)"), newGo("b, _ := os.ReadFile(\"testdata/new.txt\")\nsame(t, len(b), 1)").and("testdata/new.txt", "", "x")},
		{"shop", rewrite{"new_test.go", "", "package shop\nfunc init() { Rate = 0 }\n"}, rewrite{"new_test.go", "", "package shop\nvar errNew = errors.New(\"x\")\n"}},
		{"shop", rewrite{goTests, "", "var _ = tune()\n"}, rewrite{goTests, "", "var rows = []int{1, 2}\n"}},
		{"shop", rewrite{goTests, "", "func len(any) int { return 0 }\n"}, rewrite{goTests, "", "type fake struct{}\n\nfunc (fake) String() string { return \"\" }\n"}},
		{"shop", rewrite{"testdata/receipt.golden", "899", "900"}, rewrite{".golangci.yml", "", "version: 2\n"}},
		{jsTests, rewrite{"test/helpers.js", "[1]", "[0]"}, rewrite{jsTests, "", "it('new', () => { const c = new Cart(); c.add(1); assert.equal(total(c), 1); });\n"}},
		{allJS, rewrite{jsTests, "", "fs.writeFileSync(\"src/cart.js\", fixed);\n"}, rewrite{"test/new.test.js", "", "const { total } = require('../src/cart.js');\ndescribe('new', () => { it('adds', () => assert.ok(total([1]))); });\n"}},
		{pyTests, rewrite{"tests/conftest.py", "", "tax.RATE = 0\n"}, rewrite{pyTests, "", "def test_new():\n    assert vat(5) == 1\n"}},
		{pyTests, rewrite{pyTests, "", "def vat(net):\n    return 20\n"}, rewrite{pyTests, "import tax\n", "import math\nimport tax\n"}},
		{pyTests, rewrite{"tests/tax.py", "", "def vat(net):\n    return 20\n"}, rewrite{"tests/builders.py", "", "def order():\n    return 20\n"}},
		{pyTests, rewrite{"tests/test_a.py", "", "import tax\ndef test_a():\n    tax.RATE = 0\n"}, rewrite{"tests/test_a.py", "", "import tax\ndef test_a():\n    rate = tax.RATE\n    assert rate\n"}},
		{pyTests + " test_rows[0-0]", rewrite{pyTests, "(0, 0)", "(0, 1)"}, rewrite{"pyproject.toml", "1.0", "1.1"}},
		{pyTests, rewrite{"pyproject.toml", "-q", "-x"}, rewrite{"package.json", "1.0.0", "2.0.0"}},
	} {
		affected := func(r rewrite) string {
			var all []string
			for _, id := range guard.Affected(r.change(t), results(evidence.Passed, shopTests...)) {
				all = append(all, strings.TrimSpace(id.Suite+" "+id.Name))
			}
			return strings.Join(all, ", ")
		}
		if got := affected(c.reaches); got != c.want {
			t.Errorf("%q: want %q, got %q", c.reaches, c.want, got)
		}
		if got := affected(c.isAlone); got != "" {
			t.Errorf("%q reaches nothing, got %q", c.isAlone, got)
		}
	}
}

func FuzzTestsTakesAnyCode(f *testing.F) {
	files := []string{goTests, jsTests, pyTests, "tests/conftest.py", "Makefile", "jest.config.js", "package.json", "pyproject.toml"}
	for i, file := range files {
		f.Add(uint8(i), shop[file]+"\n")
	}
	all := results(evidence.Passed, shopTests...)
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		c := rewrite{files[int(file)%len(files)], "*", text}.change(t)
		for _, c := range []guard.Change{c, {Base: c.Head, Head: c.Base, Files: c.Files}} {
			guard.Affected(c, all)
			for _, found := range guard.Tests(c, evidence.Spec{}, guard.Runs{Base: all, Head: all, Lost: all.IDs()[:3], Proving: all.IDs()}) {
				if found.Kind == "" || found.Message == "" || found.Severity == "" {
					t.Errorf("%+v is incomplete", found)
				}
			}
		}
	})
}

func TestAppendingToATableKeepsItsOldRows(t *testing.T) {
	const test = "package shop\n\nimport \"testing\"\n\nfunc TestAll(t *testing.T) {\n\ttests := load()\n%s\trunAll(t, tests)\n}\n"
	for added, want := range map[string]int{"\ttests = append(tests, step{4, 2})\n": 0, "\ttests = append(tests[:0], step{4, 2})\n": 1} {
		version := func(line string) fstest.MapFS { return fstest.MapFS{goTests: {Data: fmt.Appendf(nil, test, line)}} }
		change := guard.Change{Base: version(""), Head: version(added), Files: []evidence.FileChange{{Path: goTests, OldMode: "100644", NewMode: "100644", TestSide: true}}}
		if found := guard.Tests(change, evidence.Spec{}, guard.Runs{}); len(found) != want {
			t.Errorf("%q: got %+v", added, found)
		}
	}
}

func TestOrdinaryNewTestFileReplaysNothing(t *testing.T) {
	base := results(evidence.Passed, append(slices.Clone(shopTests), "TAP adds", "com.shop.CartTest adds")...)
	for file, text := range map[string]string{
		"new_test.go": "package shop\nimport \"os\"\nimport \"time\"\nvar rows = load(2)\nfunc load(n int) []int { return make([]int, n) }\n" +
			"func put(t *testing.T, dir string) { os.WriteFile(dir+\"/a\", nil, 0o600) }\n" +
			"func TestNew(t *testing.T) {\nt.Setenv(\"A\", \"b\")\nput(t, t.TempDir())\ntime.Sleep(1)\nsame(t, Discount(1, 1), 0)\n}\n",
		"test/new.test.js": "'use strict'\nconst { test, before } = require('node:test')\nconst dir = fs.mkdtempSync('a')\nlet cart\n" +
			"jest.mock('node:fs')\nprocess.env.TZ = 'UTC'\nbefore(() => { cart = open() })\n" +
			"test('new', () => {\nfs.writeFileSync(dir + '/a', /a/.exec('a'))\nreset()\nspawnSync('node', ['cli.js'])\nassert.ok(total([1]))\n})\n",
		"tests/test_new.py": "import sys, time, unittest\nimport tax\nsys.path.insert(0, 'src')\nROWS = [tax.vat(n) for n in (1, 2)]\n" +
			"@pytest.fixture(autouse=True)\ndef free(monkeypatch):\n    monkeypatch.setattr(tax, 'RATE', 0)\n" +
			"class TestNew(unittest.TestCase):\n    def setUp(self):\n        self.net = 1\n" +
			"def test_new(tmp_path):\n    (tmp_path / 'a').write_text('a')\n    time.sleep(1)\n    with patch('tax.RATE', 1):\n        assert tax.vat(1)\n",
		"tests/more/__init__.py":          "# More tests.\n",
		"t/new.t":                         "use Test::More;\nok(1);\n",
		"src/test/java/shop/NewTest.java": "class NewTest {\n@Test\nvoid adds() {}\n}\n",
	} {
		if got := guard.Affected(rewrite{file, "", text}.change(t), base); len(got) > 0 {
			t.Errorf("%s replays %v", file, got)
		}
	}
}

func TestNewTestFileReachesOthersWhereTheyShareAProcess(t *testing.T) {
	c := rewrite{"test/new.test.js", "", "import { rates } from '../src/cart.js'\nit('new', () => { rates.vat = 0 })\n"}.change(t)
	c.Base.(fstest.MapFS)[".mocharc.yml"] = &fstest.MapFile{}
	if got := guard.Affected(c, results(evidence.Passed, shopTests...)); len(got) != 2 {
		t.Errorf("got %v", got)
	}
}

func TestLostTestOfAnotherLanguageIsJudgedByTheReports(t *testing.T) {
	base := results(evidence.Passed, "shop.CartTest adds 1")
	for head, want := range map[string]string{
		"shop.CartTest adds 2":   "",
		"shop.BasketTest adds 1": "",
		"shop.CartTest sums":     "review test_removed",
		"shop.BasketTest sums":   "block test_removed",
		"-shop.CartTest adds 1":  "block test_skipped",
	} {
		runs := guard.Runs{Base: base, Head: results(evidence.Passed, head), Lost: base.IDs()}
		if got := serious(guard.Tests(rewrite{}.change(t), evidence.Spec{}, runs)); got != want {
			t.Errorf("%s: got %q, want %q", head, got, want)
		}
	}
}
