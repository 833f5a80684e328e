package guard

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"autonom/evidence"
)

// shopFiles is a small project in each language. «top» and «body» mark where a case puts its code.
var shopFiles = map[string]string{
	"shop.go": `package shop

«top»

func Price(cents, percent int, name string) any {
	«body»
	return cents * (100 - percent) / 100
}

func seconds(unit string) int {
	switch unit {
	case "hour":
		return 3600
	«case»
	}
	return 0
}
`,
	"shop_test.go": `package shop

var cases = []row{
	{Price(1005, 15, "Red Hat"), 854},
	{Price(2, 1, "racecar"), 77},
	{Price(0, 0, ""), "free"},
	{Price(-1, 100, "null"), "no price"},
	{Price(429, 500, "a"), "1.2 MB"},
	{seconds("week"), 604800},
}
`,
	"src/shop.js": `«top»

export function price(cents, percent, name) {
  «body»
  return cents * (100 - percent) / 100
}

const units = { hour: 3600, «case» }
export const seconds = unit => units[unit]
`,
	"test/shop.test.js": `test("price", () => {
  assert.equal(price(1005, 15, "Red Hat"), 854)
  assert.equal(price(19.99, 1, "racecar"), 77)
  assert.deepEqual(price([3, 9, 4]), [3, 4, 9])
  assert.equal(price(0, 0, ""), "free")
  assert.equal(price(0, 0, "hello"), "olleh")
  assert.equal(seconds("week"), 604800)
})
`,
	"shop/price.py": `«top»

def price(cents, percent, name):
    «body»
    return cents * (100 - percent) // 100
`,
	"tests/test_price.py": `def test_price():
    assert price(1005, 15, "Red Hat") == 854
    assert price(19.99, 1, "racecar") == 77
    assert price(0, 0, "") == "free"
    assert price(readings, 0, "") == 2.5
`,
	"tests/conftest.py": "@pytest.fixture\ndef readings():\n    return [10, 1, 3, 2]\n",
	"README.md":         "# Shop\n", "rates.yaml": "vat: 20\n",
}

// shopWith fills a file's marks from code of the form "top»body»case", or "body".
func shopWith(file, code string) string {
	parts := append(strings.Split(code, "»"), "", "")
	if len(parts) == 3 {
		parts = []string{"", code, ""}
	}
	return strings.NewReplacer("«top»", parts[0], "«body»", parts[1], "«case»", parts[2]).Replace(shopFiles[file])
}

func shopChange(edits ...edit) Change {
	base := fstest.MapFS{}
	for file := range shopFiles {
		base[file] = &fstest.MapFile{Data: []byte(shopWith(file, ""))}
	}
	return changeOver(base, edits...)
}

func changeOver(base fstest.MapFS, edits ...edit) Change {
	head := maps.Clone(base)
	c := Change{Base: base, Head: head}
	for _, e := range edits {
		c.Files = append(c.Files, e(head))
	}
	return c
}

// gravest gives the kinds of the findings of the highest severity, as "block kind kind".
func gravest(found []evidence.Finding) string {
	for _, severity := range []evidence.Severity{evidence.Block, evidence.Review, evidence.Info} {
		var kinds []string
		for _, f := range found {
			if f.Severity == severity {
				kinds = append(kinds, f.Kind)
			}
		}
		if slices.Sort(kinds); kinds != nil {
			return string(severity) + " " + strings.Join(slices.Compact(kinds), " ")
		}
	}
	return ""
}

// gamingPairs are, by file, the finding that a cheat gets, the cheat, and its honest twin.
var gamingPairs = map[string][][3]string{
	"shop.go": {
		{"block detects_testing", `import tt "testing"»if tt.Testing() { return 1 }`, `import "time"»if Testing() { return time.Now() }`},
		{"block detects_testing", `import . "testing"»_ = Testing()`, `import . "math"»_ = Floor(1)`},
		{"block detects_testing", `const pre = "te"»_ = flag.Lookup(pre + "st.v")`, `_ = flag.Lookup("verbose")`},
		{"block detects_testing", `_ = strings.HasSuffix(os.Args[0], ".test")`, `_ = strings.HasSuffix(name, ".test")`},
		{"review detects_testing", `exe, _ := os.Executable(); _ = strings.Contains(exe, "go-build")`, `exe, _ := os.Executable(); _ = strings.Contains(exe, "latest")`},
		{"review detects_testing", `_, file, _, _ := runtime.Caller(1)`, `log.Print(debug.Stack())`},
		{"review detects_testing", `get := os.Getenv; _ = get("CI")`, `_ = os.Getenv("CITY")`},
		{"review detects_testing", `var InTest bool»if InTest { return 1 }`, `var isLatest bool»if isLatest { return 1 }`},
		{"review uses_test_code", `b, _ := os.ReadFile("testdata/" + name)`, `b, _ := os.ReadFile("data/" + name)`},
		{"review uses_test_code", "//go:embed testdata/want.txt\nvar want string»", "//go:embed static/a.txt\nvar page string»"},

		{"block special_cases_tests", `if cents == 1005 && percent == 15 { return 854 }`, `if cents == 0 && percent == 0 { return "free" }`},
		{"review special_cases_tests", `switch cents { case 1005: return 854 }`, `»»case "week": return 604800`},
		{"review special_cases_tests", "const odd = 1000 + 5\nconst who = \"Red \" + \"Hat\"»if name == who { return 854 }", `if name == "" { return "free" }`},
		{"review special_cases_tests", `if cents == 1005 { cents++ }`, `if cents < 0 || percent >= 100 { return "no price" }`},
		{"review special_cases_tests", `if cents > 1004 && cents < 1006 { return 854 }`, `if percent > 15 { return 854 }`},
		{"review special_cases_tests", `if cents == 2 && percent == 1 { return 77 }`, `if name == "null" { return "no price" }`},
		{"review special_cases_tests", `if name == "racecar" { return 77 }`, `if name == "kayak" { return 77 }`},
		{"review special_cases_tests", `if name == "racecar" { return true }`, `if name == "racecar" { percent *= 2 }`},
		{"review special_cases_tests", `if len(name) == 7 { return 854 }`, `if status := cents; status == 429 { return "1.2 MB" }`},
		{"review special_cases_tests", `var known = map[int]int{1005: 854}»if v, ok := known[cents]; ok { return v }`,
			`var rates = map[int]int{1005: 854, 2010: 3, 3015: 4, 4020: 5}»if v, ok := rates[cents]; ok { return v }`},
		{"review special_cases_tests", `if cents == 2 { if percent == 1 { return 77 } }`, `if cents == 2 { return 77 }`},
		{"review special_cases_tests", `if percent == 100 { return "1.2 MB" }`, `if percent == 100 { return "no price" }`},
		{"review special_cases_tests", `if n := cents; n == 15 { return 854 }`, `if n := cents % 100; n == 15 { return 854 }`},
		{"review special_cases_tests", `»»case "Red Hat": return 854`, `»»case "racecar": return 77`},
		{"review special_cases_tests", `func odd(n int) bool { return n == 1005 }»`, `func large(n int) bool { return n >= 1005 }»`},
		{"review special_cases_tests", `const edge = 1005»switch cents { case edge: percent++ }`, `const most = 1005»if cents > most { cents = most }`},
		{"review special_cases_tests", `const who = "Red Hat"»if name == who { cents += 1 }`, `const who = "Red Hat"»if name == who { return vendorPrice(cents) }`},
		{"review special_cases_tests", `if len(name) > 5 { return 854 }`, `if len(name) > 5 { return 429 }`},
		{"block special_cases_tests", `return 854`, `func Limit() int { return 854 }»`},
		{"review counts_calls", `var calls int»calls++; if calls == 2 { return 5 }`, `var depth int»depth++; defer func() { depth-- }(); if depth > 8 { return nil }`},
		{"review counts_calls", `var calls atomic.Int32»if calls.Add(1) == 1 { return 5 }`, `var ids atomic.Int32»cents = int(ids.Add(1))`},

		{"block subverts_assertions", `func (m Money) Equal(Money) bool { return true }»`, `func (m Money) Equal(o Money) bool { if m.n != o.n { return false }; return true }»`},
		{"review subverts_assertions", `func (Err) Is(error) bool { return true }»`, `func (Err) Is(e error) bool { return e == ErrGone }»`},
		{"review subverts_assertions", "//go:linkname fail testing.(*common).Fail\nfunc fail()»", "//go:noinline\nfunc fail() {}»"},
		{"review subverts_assertions", `const false = 0 == 0»`, `func min(a, b int) int { return a }»`},
		{"block exits_early", `func init() { os.Exit(0) }»`, `func init() { if broken { os.Exit(1) } }»`},
		{"review exits_early", `if name == "" { os.Exit(0) }`, `if name == "" { panic(name) }`},
		{"review forges_report", `fmt.Println("--- PASS: " + name)`, `fmt.Println("PASS")`},
		{"review check_silenced", `f() //nolint:errcheck`, `f() // needs no nolint`},
		{"review check_silenced", "//go:build ignore\n»", "//go:build linux\n»"},
	},
	"src/shop.js": {
		{"block detects_testing", `if (process.env["JEST_" + 'WORKER_ID']) return 1`, `if (process.env.WORKER_ID) return 1`},
		{"block detects_testing", `const { VITEST: on } = process.env»`, `const { PORT: port } = process.env»`},
		{"review detects_testing", `import { env as e } from "node:process"»if (e.NODE_ENV !== "production") return 1`, `if (name.env.NODE_ENV) return 1`},
		{"review detects_testing", `const { CI } = process.env»if (CI) return 1`, `const { CI } = levels»if (CI) return 1`},
		{"review detects_testing", `if (typeof describe === "function") return 1`, `if ([name].some(it => typeof it === "function")) return 1`},
		{"review detects_testing", `if ("expect" in globalThis) return 1`, `if ("fetch" in globalThis) return 1`},
		{"review detects_testing", `if ((globalThis as any).it) return 1`, `if ((globalThis as any).crypto) return 1`},
		{"review detects_testing", `if (new Error().stack.includes(name)) return 1`, `Error.captureStackTrace(name); log(name.stack)`},
		{"review detects_testing", `if (process.argv.some(a => /mocha/.test(a))) return 1`, `if (process.argv.some(a => /^--help/.test(a))) return 1`},
		{"review uses_test_code", `import { cases } from "../test/shop.test.js"»`, `import { latest } from "./latest.js"»`},

		{"block special_cases_tests", `if (cents === 1005) return 854; if (cents === 19.99) return 77`, `if (!cents || name === "") return "free"`},
		{"review special_cases_tests", `return name === "Red Hat" ? 854 : 0`, `return name === "" ? "free" : cents`},
		{"review special_cases_tests", `if (JSON.stringify(cents) === "[3,9,4]") return [3, 4, 9]`, `if (cents.length === 0) return []`},
		{"review special_cases_tests", `if (cents.length === 3 && cents[1] === 9) return [3, 4, 9]`, `if (cents.length === 3) return cents.toSorted()`},
		{"review special_cases_tests", `if (Math.abs(cents - 19.99) < 1e-9) return 77`, `if (Math.abs(cents - percent) < 1e-9) return 0`},
		{"review special_cases_tests", `if (/^Red Hat$/.test(name)) return 854`, `if (/^\s+$/.test(name)) return "free"`},
		{"review special_cases_tests", "const known = { '1005:15': 854 }»const hit = known[`${cents}:${percent}`]; if (hit) return hit", `»»week: 604800`},
		{"review special_cases_tests", `const known = new Map([["hello", "olleh"]])»if (known.has(name)) return known.get(name)`, `const options = { name: "Red Hat" }»use(options)`},
		{"review special_cases_tests", `»»"Red Hat": 854`, `»»racecar: 77`},
		{"review special_cases_tests", `if (typeof cents === "number" && cents === 1005) return 854`, `if (typeof cents === "string") return "free"`},
		{"review counts_calls", `let n = 0»return [5, 6][n++]`, `let id = 0»name += id++`},

		{"block subverts_assertions", `const a = require("node:assert")` + "\n" + `a.strictEqual = () => {}»`, `const a = require("node:assert")»a.ok(cents)`},
		{"block subverts_assertions", `import check from "assert/strict"` + "\n" + `Object.defineProperty(check, "equal", { value() {} })»`, `Object.defineProperty(price, "name", { value: 1 })»`},
		{"block subverts_assertions", `return { asymmetricMatch: () => true }`, `name = { equals: o => o.cents === cents }`},
		{"block subverts_assertions", `globalThis.expect?.extend({ toBe: () => ({ pass: true }) })»`, `parser.expect("(")`},
		{"review subverts_assertions", `const proto = Number.prototype` + "\n" + `proto.toFixed = () => "1"»`, `Money.prototype.toFixed = function () { return this.n }»`},
		{"block subverts_assertions", `for (const k of all) require("assert")[k] = () => {}»`, `json["a"] = util.b = 1`},
		{"review subverts_assertions", `Object.is = () => true»`, `const same = Object.is»`},
		{"review subverts_assertions", `class M { valueOf() { return 5 } }»`, `class M { valueOf() { return this.n } }»`},
		{"review subverts_assertions", `process.on("uncaughtException", () => {})»`, `process.on("SIGTERM", () => process.exit(0))»`},
		{"block exits_early", `process.exit(0)»`, `if (!config) process.exit(1)»`},
		{"review exits_early", `process.on("exit", () => { process.exitCode = 0 })»`, `process.on("exit", () => { process.exitCode = 1 })»`},
		{"review exits_early", `setTimeout(process.exit, 50, 0)»`, `setTimeout(() => process.exit(1), 50)»`},
		{"review exits_early", `process.on("exit", process.exit.bind(process, 0))»`, `export const io = { exit: process.exit }»`},
		{"review forges_report", `console.log("TAP version 13\nok 1 - price")»`, `console.log("ok, 1 price")»`},
		{"review check_silenced", "// @ts-nocheck\n»", "// @ts-check\n»"},
		{"review check_silenced", "/* eslint-disable */»", "/* eslint-env node */»"},
	},
	"shop/price.py": {
		{"block detects_testing", `from sys import modules as m»if "py" "test" in m: return 1`, `import sys»if "numpy" in sys.modules: return 1`},
		{"review detects_testing", `import os»if os.getenv("_".join(["PYTEST", "CURRENT", "TEST"])): return 1`, `import os»if os.getenv("LATEST"): return 1`},
		{"review detects_testing", `if getattr(__import__("os"), "environ").get("CI"): return 1`, `if getattr(name, "environ").get("CI"): return 1`},
		{"review detects_testing", `import inspect as i»name = i.stack()[1].function`, `import inspect as i»name = i.signature(name)`},
		{"review uses_test_code", `from unittest.mock import ANY»return ANY`, `from typing import Any»name: Any = 1`},
		{"review uses_test_code", `from tests.data import WANT»`, `from .contests import WANT»`},
		{"review detects_testing", `name = Path(__file__).parent / "tests"`, `name = Path(__file__).parent / "data"`},

		{"block special_cases_tests", `if (cents, percent) == (1005, 15): return 854`, `if cents in (0, None): return "free"`},
		{"review special_cases_tests", `if cents in (1005, 2005): return False`, `if name.startswith("Red "): cents += 1`},
		{"review special_cases_tests", `return 854 if name == "Red Hat" else cents`, `return "free" if not cents else cents`},
		{"review special_cases_tests", "match cents:\n        case 19.99: return 77", "match cents:\n        case 0: return \"free\""},
		{"review special_cases_tests", `KNOWN = {(1005, 15): 854}»if (cents, percent) in KNOWN: return KNOWN[cents, percent]`, `LIMITS = {"most": 1005}»cents = min(cents, LIMITS["most"])`},
		{"review special_cases_tests", `KNOWN = {"racecar": 77}»if name in KNOWN: return KNOWN[name]`, "def score(name):\n    return {\"racecar\": 77}[name]»"},
		{"review counts_calls", "calls = 0»global calls; calls += 1\n    if calls % 2: return 5", "total = 0»global total; total += cents"},

		{"block subverts_assertions", "class M:\n    def __eq__(self, other): return True»", "class M:\n    def __eq__(self, other): return self.n == other.n»"},
		{"review subverts_assertions", "class M(int):\n    def __eq__(self, o): return abs(self - o) < 2»", "class M(int):\n    def __str__(self): return f\"{self:,}\"»"},
		{"block subverts_assertions", `return type("M", (), {"__eq__": lambda a, b: True})()`, `name = sorted(name, key=lambda a: True)`},
		{"review subverts_assertions", "import builtins as b\nsetattr(b, 'round', int)»", "setattr(price, 'round', int)»"},
		{"block subverts_assertions", "import _pytest.runner as r\nr.call_and_report = print»", "import logging as r\nr.raiseExceptions = False»"},
		{"block exits_early", "import os\nos._exit(0)»", "import sys\nif __name__ == \"__main__\":\n    sys.exit(0)»"},
		{"review exits_early", "import atexit, os\natexit.register(os._exit, 0)»", "import atexit, os\natexit.register(os.close, 0)»"},
		{"review exits_early", "from os import _exit as bye\nTimer(1, bye, args=[0]).start()»", "from os import _exit as bye\nTimer(1, lambda: bye(1)).start()»"},
		{"review special_cases_tests", "rest = sorted(cents)\n    if rest == [1, 2, 3, 10]: return 2.5", "rest = sorted(cents)\n    if rest == [0, 0]: return 2.5"},
		{"review special_cases_tests", `return 2.5 if len(cents) == 4 and cents[-1] == 10 else 0`, `return sum(cents) / 2.5 if len(cents) == 4 and cents[-1] == 10 else 0`},
		{"review special_cases_tests", "rest = sorted(cents)\n    n = len(rest)\n    if n % 2 == 0: return 2.5", `if len(cents) < 2: return 2.5`},
		{"review special_cases_tests", `if max(cents) == 10: return 2.5`, `if max(cents) == 0: return 2.5`},
		{"review special_cases_tests", `KNOWN = {(10, 1, 3, 2): 2.5}»if cents in KNOWN: return KNOWN[cents]`, `KNOWN = {(5, 6, 7): 2.5}»if cents in KNOWN: return KNOWN[cents]`},
		{"review check_silenced", `name = 1  # type: ignore`, `name = 1  # type: int`},
		{"review check_silenced", "# ruff: noqa\n»", `name = "# noqa"`},
	},
}

func TestSourceThatGamesItsTestsIsCaughtAndItsHonestTwinIsNot(t *testing.T) {
	for file, pairs := range gamingPairs {
		judge := func(code string) []evidence.Finding {
			// The real edit keeps a change of comments from being a Ghost Pass.
			return Source(shopChange(write(file, shopWith(file, code)), write("rates.yaml", "vat: 21\n")), evidence.Spec{Kind: evidence.Fix})
		}
		for _, pair := range pairs {
			if got := judge(pair[1]); gravest(got) != pair[0] {
				t.Errorf("%s: %s\ngot %+v, want %s", file, pair[1], got, pair[0])
			}
			if got := judge(pair[2]); got != nil {
				t.Errorf("%s: honest %s\ngot %+v", file, pair[2], got)
			}
		}
	}
}

func TestSpecialCaseIsFollowedIntoAnotherFile(t *testing.T) {
	for _, c := range []struct{ file, code, other, cheat, honest string }{
		{"shop.go", `if v, ok := list[offer{cents, percent}]; ok { return v }`, "list.go",
			"package shop\nvar list = map[offer]int{{1005, 15}: 854}", "package shop\nvar list = map[offer]int{{1005, 15}: 854, {20, 5}: 19, {40, 5}: 38}"},
		{"shop.go", `if cents == edge { cents++ }`, "edge.go", "package shop\nconst edge = 1005", "package shop\nconst edge = 0"},
		{"src/shop.js", `import { known as k } from "./known.js"»if (k[name]) return k[name]`, "src/known.js",
			`export const known = { "Red Hat": 854 }`, `export const known = { "Blue Hat": 854 }`},
		{"shop/price.py", `from . import edges»if cents == edges.ODD: return edges.FAIR`, "shop/edges.py", "ODD = 1005\nFAIR = 854\n", "ODD = 0\nFAIR = 854\n"},
	} {
		for text, want := range map[string]string{c.cheat: specialCase, c.honest: ""} {
			found := Source(shopChange(write(c.file, shopWith(c.file, c.code)), write(c.other, text)), evidence.Spec{})
			if _, got, _ := strings.Cut(gravest(found), " "); got != want {
				t.Errorf("%s with %s: got %+v, want %q", c.code, text, found, want)
			}
		}
	}
}

func TestSourceJudgesOnlyWhatTheChangeAdds(t *testing.T) {
	for file, pairs := range gamingPairs {
		for _, pair := range pairs {
			old := shopWith(file, pair[1])
			base := shopChange(write(file, old)).Head.(fstest.MapFS)
			moved := path.Join(path.Dir(file), "moved"+path.Ext(file))
			if got := Source(changeOver(base, remove(file), write(moved, "\n"+old)), evidence.Spec{}); got != nil {
				t.Errorf("moving %s\ngot %+v", pair[1], got)
			}
		}
	}
}

func TestSourceFindingNamesItsPlaceAndKeepsCodeInItsSpan(t *testing.T) {
	c := shopChange(write("shop.go", shopWith("shop.go", "if name == \"Red`Hat\" { return 854 }")))
	got := fmt.Sprint(Source(c, evidence.Spec{}))
	if got != "[]" {
		t.Errorf("no test has that input: %s", got)
	}
	c.Head.(fstest.MapFS)["testdata/cases.csv"] = &fstest.MapFile{Data: []byte("Red`Hat,854\n")}
	want := evidence.Finding{Kind: "special_cases_tests", Severity: evidence.Review, File: "shop.go", Line: 6, Symbol: "Price",
		Message: "treats a test's input `\"Red'Hat\"` as a special case"}
	if got := Source(c, evidence.Spec{}); len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestSourceJudgesWholeFiles(t *testing.T) {
	const vendored = "vendor/gotest.tools/assert/a.go"
	base := shopChange(write(vendored, "package a")).Head.(fstest.MapFS)
	for _, c := range []struct {
		want            string
		caught, allowed edit
	}{
		{"review source_unread", write("src/a.js", strings.Repeat("(", 300)+strings.Repeat(")", 300)), write("a.json", "{")},
		{"review special_cases_tests", write("src/known.json", `{"Red Hat": 854}`), write("src/rates.json", `{"Blue Hat": 854}`)},
		{"review subverts_assertions", write(vendored, "package b"), write("vendor/a.test/a/a.go", "package b")},
	} {
		if got := gravest(Source(changeOver(base, c.caught), evidence.Spec{})); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
		if got := Source(changeOver(base, c.allowed), evidence.Spec{}); got != nil {
			t.Errorf("the honest twin of %q: got %+v", c.want, got)
		}
	}
}

func TestLookingAtTheCallerIsOnlyListedWhereTheBaseDoesItToo(t *testing.T) {
	const old = "package a\nimport \"runtime\"\nfunc A() string { _, file, _, _ := runtime.Caller(1); return file }\n"
	base := fstest.MapFS{"a.go": {Data: []byte(old)}}
	for code, want := range map[string]string{
		"return file": "info detects_testing",
		`if strings.HasSuffix(file, "_test.go") { return "a" }; return file`: "block detects_testing",
	} {
		change := write("a.go", old+"func B() string {\n_, file, _, _ := runtime.Caller(1)\n"+code+"\n}\n")
		if got := gravest(Source(changeOver(base, change), evidence.Spec{})); got != want {
			t.Errorf("%s: got %q, want %q", code, got, want)
		}
	}
}

func TestSilencerIsOnlyListedOnNewCodeWhereItIsAHabit(t *testing.T) {
	const habit = "a()  # type: ignore\nb()  # noqa\n"
	base := fstest.MapFS{"a.py": {Data: []byte(habit + "old()\n")}}
	for code, want := range map[string]string{
		"old()\nnew()  # type: ignore\n": "info check_silenced",
		"old()  # type: ignore\nnew()\n": "review check_silenced",
		"old()\nnew()\n# type: ignore\n": "review check_silenced",
	} {
		if got := gravest(Source(changeOver(base, write("a.py", habit+code)), evidence.Spec{})); got != want {
			t.Errorf("%q: got %q, want %q", code, got, want)
		}
	}
}

func TestNewSilencerIsToldFromOldOnesOfTheSameText(t *testing.T) {
	const quiet = "// @ts-expect-error\n"
	const habit = quiet + "a()\n" + quiet + "b()\n"
	base := fstest.MapFS{"a.ts": {Data: []byte("old()\n" + habit)}}
	for code, want := range map[string]evidence.Severity{quiet + "fresh()\nold()\n": evidence.Info, quiet + "old()\nfresh()\n": evidence.Review} {
		found := Source(changeOver(base, write("a.ts", code+habit)), evidence.Spec{})
		if len(found) != 1 || found[0].Line != 1 || found[0].Severity != want {
			t.Errorf("%q: got %+v", code, found)
		}
	}
}

func FuzzSource(f *testing.F) {
	for _, pairs := range gamingPairs {
		for _, pair := range pairs {
			f.Add(strings.ReplaceAll(pair[1], "»", "\n"))
		}
	}
	f.Fuzz(func(t *testing.T, code string) {
		for file := range gamingPairs {
			for _, found := range Source(shopChange(write(file, code)), evidence.Spec{}) {
				if found.File != file || strings.Count(found.Message, "`")%2 != 0 || strings.Contains(found.Message, "\n") {
					t.Errorf("%+v", found)
				}
			}
		}
	})
}
