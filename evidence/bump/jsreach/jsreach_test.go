package jsreach

import (
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// files maps paths to their content.
type files map[string]string

func (f files) under(dir string) fstest.MapFS {
	tree := fstest.MapFS{}
	for name, text := range f {
		tree[dir+name] = &fstest.MapFile{Data: []byte(text)}
	}
	return tree
}

// side installs the package p. Text between « and » has an old and a new form, parted by ¦.
func side(pkg files, n int) fstest.MapFS {
	all := files{"p/package.json": `{"version": "«1.0.0¦1.0.1»"}`, "q/package.json": "{}"}
	maps.Copy(all, pkg)
	for name, text := range all {
		for strings.Contains(text, "»") {
			before, rest, _ := strings.Cut(text, "«")
			forms, after, _ := strings.Cut(rest, "»")
			text = before + strings.Split(forms, "¦")[n] + after
		}
		all[name] = text
	}
	return all.under("node_modules/")
}

func compare(repo, pkg files) map[string]*Result {
	return Compare(Input{Repository: repo.under(""), Files: slices.Sorted(maps.Keys(repo)), Old: side(pkg, 0), New: side(pkg, 1), Moved: []string{"p", "q"}})
}

func describe(results map[string]*Result) string {
	var lines []string
	for _, name := range []string{"p", "q"} {
		if why := results[name].Why; why != "" {
			lines = append(lines, name+": "+why)
		}
		for _, u := range results[name].Uses {
			lines = append(lines, fmt.Sprintf("%s %s %s %s:%d", name, u.Symbol, u.Change, u.Sites[0].File, u.Sites[0].Line))
		}
	}
	return strings.Join(lines, "; ")
}

var callsA = files{"app.js": "const p = require('p');\np.a();"}

func TestHarmlessEditsAreNoChange(t *testing.T) {
	for name, text := range map[string]string{
		"layout":          `«exports.a = function(x){ if (x) return 'a'; return x&&1||2 }¦/* new */ exports.a = function (x) { if (x) { return "a" } return (x && 1) || 2; };»`,
		"locals":          `exports.a = «function (x) { var y = x, z; for (var i of y) z = i; return { z: z } }¦(q) => { const w = q; let z; for (const k of w) z = k; return { z } }»`,
		"a private name":  `function «help¦aid»() { return 1 } exports.a = () => «help¦aid»()`,
		"the version":     `const v = 'p/«1.0.0¦1.0.1»', m = require('./package.json'); exports.a = () => v + m.version`,
		"an addition":     `exports.a = () => 1; «¦const table = make(); function make() {} exports.b = () => table»`,
		"another export":  `module.exports = { a() { return 1 }, b() { return «1¦2» } }`,
		"export style":    `function a() {} «exports.a = a¦'use strict'; module.exports = { a }»`,
		"another method":  `class C { one() {} two() { «¦x()» } } exports.a = () => new C().one()`,
		"a shadowed name": `function b() { «¦x()» } exports.a = (b) => b(); exports.b = b`,
		"another table":   `var t = exports.t = { x: 1 }; for (const k of ['y']) t[k] = «1¦2»; exports.a = () => 1`,
		"a UMD factory":   `(function (g, f) { define.amd ? define(f) : module.exports = f() })(this, function () { function a() {} function b() { «¦x()» } return { a, b } })`,
		"a main function": `module.exports = main; function main() { «¦x()» } main.a = () => 1`,
		"Babel's exports": `exports.default = void 0; var all = { a: () => 1, b: () => «1¦2» }; exports.default = all; module.exports = exports.default; module.exports.default = exports.default`,
	} {
		if r := compare(callsA, files{"p/index.js": text}); describe(r) != "" || !slices.Equal(r["p"].Symbols, []string{"a"}) {
			t.Errorf("%s: got %q, and the symbols %q", name, describe(r), r["p"].Symbols)
		}
	}
}

func TestChangesBehindAnExportAreFound(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"removed", `exports.«a¦b» = () => 1`, "removed"},
		{"a stub", `exports.a = function () { «return 1¦throw new Error('gone')» }`, "removed"},
		{"a parameter", `exports.a = (x«¦, y») => x`, "signature"},
		{"a default parameter", `exports.a = (x = «1¦2») => x`, "default"},
		{"a default value", `const defaults = { depth: «5¦6» }; exports.a = () => ({ ...defaults })`, "default"},
		{"swapped values", `const «x¦y» = 1, «y¦x» = 2; exports.a = () => x - y`, "default"},
		{"swapped locals", `exports.a = (x, y) => «x - y¦y - x»`, "code"},
		{"precedence", `exports.a = (x) => «(x + 1) * 2¦x + 1 * 2»`, "code"},
		{"a wider branch", `exports.a = (x) => { if (x) «f(); g()¦{ f(); g() }» }`, "code"},
		{"a helper", `exports.a = () => b(); function b() { return «1¦2» }`, "code"},
		{"a sibling", `module.exports = { a() { return this.b() }, b() { return «1¦2» } }`, "code"},
		{"a prototype", `function C() {} C.prototype.run = function () { «¦x()» }; exports.a = () => new C().run()`, "code"},
		{"an inherited method", `class B { run() { «¦x()» } } class C extends B {} exports.a = () => new C().run()`, "code"},
		{"a destructured getter", `class C { get n() { return «1¦2» } } exports.a = () => { const { n } = new C(); return n }`, "code"},
		{"a table", `const by = {}; by.x = () => «1¦2»; exports.a = (k) => by[k]()`, "code"},
		{"a filled table", `const t = []; t.push(«1¦2»); exports.a = () => t[0]`, "code"},
		{"an exported table", `const t = []; t.push(«1¦2»); exports.a = t`, "code"},
		{"a global by another name", `const g = globalThis; g.list.push(«1¦2»); exports.a = () => 1`, "code"},
		{"a side effect", `exports.a = () => 1; «¦process.env.TZ = 'UTC'»`, "code"},
		{"a kept side effect", `exports.a = () => 1; const done = patch(«1¦2»)`, "code"},
		{"a bundle", `(function (f) { f(exports) })(function (e) { e.a = () => 1; e.b = () => «1¦2» })`, "code"},
		{"a UMD factory", `!function (g, f) { define.amd ? define(f) : f(exports) }(this, function (exports) { exports.a = () => «1¦2» })`, "code"},
		{"Browserify", `(function (f) { define.amd ? define(f) : module.exports = f() })(function () { var module, exports; return run({ 1: () => «1¦2» }) })`, "code"},
		{"a minified factory", `!function (t, e) { define.amd ? define(e) : module.exports = e() }(this, function () { var o = {}; return o.b = 1, o.a = () => «1¦2», o })`, "code"},
		{"what cannot be parsed", `exports.a = ( «1¦2»`, "code"},
	} {
		if got, want := describe(compare(callsA, files{"p/index.js": c.text})), "p a "+c.want+" app.js:2"; got != want {
			t.Errorf("%s: got %q, want %q", c.name, got, want)
		}
	}
}

func TestFilesAreFoundAsNodeFindsThem(t *testing.T) {
	const changed, code = `exports.a = () => «1¦2»`, "p a code app.js:2"
	for _, c := range []struct {
		name string
		pkg  files
		want string
	}{
		{"main", files{"p/package.json": `{"main": "lib"}`, "p/lib/index.js": changed}, code},
		{"conditions", files{"p/package.json": `{"exports": {"import": "./m.mjs", "require": "./c.js"}}`, "p/m.mjs": "export const a = «1¦2»", "p/c.js": "exports.a = 1"}, ""},
		{"imports", files{"p/package.json": `{"imports": {"#x/*": "./*.js"}}`, "p/index.js": `module.exports = require('#x/y')`, "p/y.js": changed}, code},
		{"ESM only", files{"p/package.json": `{«¦"type": "module"»}`, "p/index.js": `«exports.a¦export const a» = () => 1`}, "p a removed app.js:2"},
		{"JSON", files{"p/index.js": `const d = require('./d'); exports.a = () => d.n`, "p/d.json": `{"n": «1¦2»}`}, "p a default app.js:2"},
		{"a move", files{"p/index.js": `«function a() { f() }¦const a = require('./a')»; exports.a = a`, "p/a.js": `module.exports = function () { f() }`}, ""},
		{"TypeScript's barrel", files{"p/index.js": `__exportStar(require('./x'), exports)`, "p/x.js": "exports.a = () => 1; exports.b = () => «1¦2»"}, ""},
		{"a dependency", files{"p/index.js": `const q = require('q'); exports.a = () => q.a()`, "q/index.js": changed}, "q a code app.js:2"},
		{"an unused part of it", files{"p/index.js": `const q = require('q'); exports.a = () => q.b()`, "q/index.js": changed + "; exports.b = f"}, ""},
		{"a patch", files{"p/index.js": `const x = require('./x'); x.a = wrap(«1¦2»); module.exports = x`, "p/x.js": ""}, code},
		{"a computed name", files{"p/index.js": `exports.a = (n) => require('./' + n)`, "p/x.js": changed}, code},
		{"native code", files{"p/index.js": `module.exports = require('./x.node')`, "p/x.node": "«1¦2»"}, code},
		{"no entry", files{}, "p: `p` leads to no file of the old version"},
	} {
		if got := describe(compare(callsA, c.pkg)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheSiteIsTheCallNotTheImport(t *testing.T) {
	pkg := files{
		"p/index.js": "exports.a = () => «1¦2»; exports.b = () => 1; exports.C = class { same() {} run() { «¦x()» } }",
		"p/sub.mjs":  "export default function () { «¦x()» }",
	}
	for _, c := range []struct{ file, text, want string }{
		{"a.js", "const { a: x, b } = require('p');\nb();\nx();", "p a code a.js:3"},
		{"a.js", "const { a, b } = require('p');\nb();\nfunction f(a) { a() }", ""},
		{"a.js", "\nrequire('p').a()", "p a code a.js:2"},
		{"a.js", "const p = require('p');\nuse(p)", "p default code a.js:2"},
		{"a.mjs", "import * as p from 'p';\np.a()", "p a code a.mjs:2"},
		{"a.mjs", "import p from 'p';\np['a']()", "p a code a.mjs:2"},
		{"a.mjs", "import f from 'p/sub.mjs';\nf()", "p sub.mjs code a.mjs:2"},
		{"a.mjs", "const { a } = await import('p');\na()", "p a code a.mjs:2"},
		{"a.mjs", "import('p').then((m) =>\nm.a())", "p a code a.mjs:2"},
		{"a.mjs", "export { a } from 'p'", "p a code a.mjs:1"},
		{"a.ts", "import { a, type T } from 'p';\nexport function f(x: T): number {\nreturn a<T>(x) }", "p a code a.ts:3"},
		{"a.ts", "import p = require('p');\np.a()", "p a code a.ts:2"},
		{"a.tsx", "import * as P from 'p';\nconst e = <P.a b='1' />", "p a code a.tsx:2"},
		{"a.js", "const { C } = require('p');\nconst c = new C();\nc.same();\nc.run()", "p C.run code a.js:4"},
		{"a.js", "const { C } = require('p');\nnew C().same()", ""},
		{"a.js", "const { C } = require('p');\nconst make = () => new C();\nmake().run()", "p C.run code a.js:3"},
		{"a.vue", "<script>import { b } from 'p'</script>", "p: `a.vue` uses it and cannot be parsed"},
	} {
		if got := describe(compare(files{c.file: c.text}, pkg)); got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", c.text, got, c.want)
		}
	}
	repo := files{"a.mjs": "export { a } from 'p'", "b.mjs": "import { a } from './a.mjs';\na()", "a.test.js": "require('p').a()"}
	if got, want := describe(compare(repo, pkg)), "p a code b.mjs:2"; got != want {
		t.Errorf("through a file of the repository: got %q, want %q", got, want)
	}
}

func TestPlaceShowsTheChangedLines(t *testing.T) {
	use := compare(callsA, files{"p/index.js": "exports.a = () => b();\nfunction b() {\n  f();\n  return «1¦2»;\n}"})["p"].Uses[0]
	if got, want := fmt.Sprint(use.Places), "[{b index.js 4 return 1; return 2; node_modules/p/index.js [4] false true}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTooMuchCodeIsNotAnalysed(t *testing.T) {
	pkg := files{"p/index.js": "exports.a = (n) => require(n)"}
	comment := "//" + strings.Repeat("x", MaxFile-2)
	for i := range MaxCode/MaxFile + 1 {
		pkg[fmt.Sprintf("p/%d.js", i)] = comment
	}
	if why := compare(callsA, pkg)["p"].Why; !strings.Contains(why, "40 MB") {
		t.Errorf("got %q", why)
	}
}

// refusing lists its files, and reads none.
type refusing struct{ fstest.MapFS }

func (refusing) ReadFile(string) ([]byte, error) { return nil, fs.ErrPermission }

func TestSourceThatCannotBeReadClearsNothing(t *testing.T) {
	pkg := files{"p/index.js": "exports.a = () => «1¦2»"}
	for mode, want := range map[fs.FileMode]string{0: "`app.js` could not be read", fs.ModeSymlink: ""} {
		repo := refusing{fstest.MapFS{"app.js": {Mode: mode, Data: []byte("elsewhere.js")}}}
		got := Compare(Input{Repository: repo, Files: []string{"app.js"}, Old: side(pkg, 0), New: side(pkg, 1), Moved: []string{"p"}})
		if got["p"].Why != want {
			t.Errorf("%v: got %+v", mode, got["p"])
		}
	}
}

func FuzzCodeEqualsItself(f *testing.F) {
	f.Add("import a, {b as c} from 'p'; export default class D extends a { static x = 1; get y() { return c`${this.z}` } }")
	f.Add("var {a = 1, b: [c]} = require('p'), d = exports.d = {e, ...a}; d.prototype.f = async (g) => { for (let h of g) c(h) }")
	f.Add("Object.defineProperty(exports, 'a', {get: function () { return p.a }}); (function (E) {})(E || (exports.E = {})); export * as n from 'p'")
	f.Fuzz(func(t *testing.T, text string) {
		tree := files{"p/package.json": "{}", "p/index.js": text}.under("node_modules/")
		repo := files{"a.js": "use(require('p'))", "b.ts": text}
		if r := Compare(Input{Repository: repo.under(""), Files: []string{"a.js", "b.ts"}, Old: tree, New: tree, Moved: []string{"p"}})["p"]; len(r.Uses) > 0 || r.Why == unreadable {
			t.Errorf("got %+v", r)
		}
	})
}

func TestModuleThatIsUsedWholeMustStayCallable(t *testing.T) {
	for _, use := range []string{"const P = require('p');\nclass A extends P {}", "import p from 'p';\napp.use(p)"} {
		for text, want := range map[string]string{
			`class C { run() {} } «module.exports¦exports.C» = C`:                  "p default removed app.js:2",
			`function f() {} «module.exports = f¦module.exports = { f }»`:          "p default removed app.js:2",
			`function f() {} «module.exports = { f }¦exports.f = f»`:               "",
			`function f() {} «module.exports = f¦const g = f; module.exports = g»`: "",
		} {
			if got := describe(compare(files{"app.js": use}, files{"p/index.js": text})); got != want {
				t.Errorf("%s with %q: got %q, want %q", text, use, got, want)
			}
		}
	}
}

func TestABenchmarkIsNotShipped(t *testing.T) {
	for file, shipped := range map[string]bool{"benchmark/run.js": false, "src/a.bench.js": false, "src/bench/run.js": true} {
		uses := compare(files{file: callsA["app.js"]}, files{"p/index.js": "exports.a = () => «1¦2»;"})["p"].Uses
		if len(uses) != 1 || uses[0].Shipped() != shipped {
			t.Errorf("%s: got %+v", file, uses)
		}
	}
}
