package impact_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	ev "autonom/evidence"
	"autonom/evidence/impact"
	"autonom/evidence/report"
)

// files maps paths to content. In an edit, an empty content deletes the file.
type files map[string]string

// A tree lists its paths at once, as git's does.
type tree struct {
	fstest.MapFS
	paths []string
}

func (t tree) Paths() []string { return t.paths }

func treeOf(all ...files) tree {
	fsys := fstest.MapFS{}
	for _, some := range all {
		for name, text := range some {
			if fsys[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
				delete(fsys, name)
			}
		}
	}
	return tree{fsys, slices.Sorted(maps.Keys(fsys))}
}

// diff gives each edited file one hunk, between the lines that both ends share.
func diff(base, edit files) (changes []ev.FileChange) {
	mode := func(text string) string { return "100644"[:6*min(len(text), 1)] }
	for _, name := range slices.Sorted(maps.Keys(edit)) {
		a, b, start := slices.Collect(strings.Lines(base[name])), slices.Collect(strings.Lines(edit[name])), 1
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b, start = a[1:], b[1:], start+1
		}
		for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
			a, b = a[:len(a)-1], b[:len(b)-1]
		}
		changes = append(changes, ev.FileChange{Path: name, OldMode: mode(base[name]), NewMode: mode(edit[name]),
			Hunks: []ev.Hunk{{OldStart: start, OldLines: len(a), NewStart: start - 1 + min(len(b), 1), NewLines: len(b)}}})
	}
	return changes
}

func of(base, edit files) ev.Impact {
	return impact.Of(treeOf(base), treeOf(base, edit), diff(base, edit), nil, nil)
}

func list[T any](items []T, show func(T) string) string {
	var out []string
	for _, item := range items {
		out = append(out, show(item))
	}
	slices.Sort(out)
	return strings.Join(out, ", ")
}

func TestDeclarationsAndAPI(t *testing.T) {
	for _, c := range []struct {
		name       string
		base, edit files
		decls, api string
	}{
		{"comments and formatting",
			files{"a.go": "package a\nfunc F(x int) int { return x }", "a.ts": "export const f = (a) => 'x';", "a.py": "def f(a):\n  return 'x'"},
			files{"a.go": "package a\n// F.\nfunc F(\nx int,\n) int {\nreturn x\n}", "a.ts": "// f\nexport const f = (a) =>\n \"x\"", "a.py": "def f(a):\n    '''Doc.'''\n    return \"x\""}, "", ""},
		{"a body, a signature, one more and one less",
			files{"a.go": "package a\nfunc Body() { x() }\nfunc Sig(int) {}\nfunc Gone() {}\nfunc hidden() {}"},
			files{"a.go": "package a\nfunc Body() { y() }\nfunc Sig(int64) {}\nfunc New() {}\nfunc hidden(int) {}"},
			"added a.New, changed a.Body, changed a.Sig, changed a.hidden, removed a.Gone", "added a.New, changed a.Sig, removed a.Gone"},
		{"what Go's callers cannot see",
			files{"a.go": "package a\ntype T struct{ A int }\nfunc (t *T) M(a, b int, c ...[]*T) (err error)\ntype I interface{ A(x int); B() }"},
			files{"a.go": "package a\ntype T struct{ b <-chan int; A int }\nfunc (u *T) M(x int, y int, z ...[]*T) error\ntype I interface{ B(); A(y int) }"},
			"changed a.I, changed a.T, changed a.T.M", ""},
		{"fields, receivers and interfaces",
			files{"a.go": "package a\ntype T struct{ A, B int }\nfunc (T) M() {}\ntype I interface{ A() }"},
			files{"a.go": "package a\ntype T struct{ A string; C int }\nfunc (*T) M() {}\ntype I interface{ A(); B() }"},
			"changed a.I, changed a.T, changed a.T.M", "added a.T.C, changed a.I, changed a.T.A, changed a.T.M, removed a.T.B"},
		{"internal, main, tests and vendor", nil,
			files{"x/internal/a/a.go": "package a\nfunc F() {}", "m.go": "package main\nfunc F() {}", "a/a_test.go": "package a\nfunc F() {}", "vendor/v/v.go": "package v\nfunc F() {}"},
			"added a.F, added main.F", ""},
		{"moves in a package",
			files{"a.go": "package a\nfunc F() {}\nfunc G() { x() }"}, files{"a.go": "package a", "b.go": "package a\nfunc F() {}\nfunc G() { y() }"},
			"changed a.G, moved a.F", ""},
		{"a move between packages",
			files{"a/a.go": "package a\nfunc F() {}"}, files{"a/a.go": "", "b/b.go": "package b\nfunc F() {}"}, "moved b.F", "moved b.F"},
		{"a move that leaves a re-export",
			files{"a.ts": "export function f(a: A) { g() }\nfunction h() { g() }"},
			files{"a.ts": "export { f } from './b'", "b.ts": "export function f(a: A) { g() }\nexport function h() { g() }"}, "moved f, moved h", "added f, added h"},
		{"classes", files{"a.ts": "export class A { m(a) {} private p() {} }"},
			files{"a.ts": "export class A { m(a, b) {} private p(c) {} }\nexport class B { m() {} }"},
			"added B, changed A.m, changed A.p", "added B, changed A.m"},
		{"re-exports alone",
			files{"index.js": "export { a, b } from './x'", "p/__init__.py": "from .x import c, d", "q.py": "from x import e\n__all__ = ['e']"},
			files{"index.js": "export { a } from './x'", "p/__init__.py": "from .x import (c, y as z)", "q.py": "from x import e\n__all__ = []"},
			"", "added z, removed b, removed d, removed e"},
		{"Python", files{"a.py": "def f(a):\n  pass\ndef _g():\n  pass"}, files{"a.py": "def f(a, b=1):\n  pass\ndef _g(c):\n  pass"},
			"changed _g, changed f", "changed f"},
	} {
		got := of(c.base, c.edit)
		decls := list(got.Declarations, func(d ev.DeclarationChange) string { return string(d.Edit) + " " + d.Name })
		api := list(got.API, func(a ev.APIChange) string { return string(a.Edit) + " " + a.Name })
		if decls != c.decls || api != c.api || got.NotAnalysed.Count > 0 {
			t.Errorf("%s: declarations %q, API %q, not analysed %v", c.name, decls, api, got.NotAnalysed.First)
		}
	}
}

func TestTheMostChangedDeclarationComesFirstAtItsChangedLine(t *testing.T) {
	got := of(files{"a.go": "package a\nvar small = 1", "b.go": "package a\nfunc big() {\nx()\n}"},
		files{"a.go": "package a\nvar small = 2", "b.go": "package a\nfunc big() {\nx()\ny()\ny()\ny()\n}",
			"0.go": "// Code generated by x. DO NOT EDIT.\npackage a\nfunc gen() {\n\n\n\n\n}"}).Declarations
	if len(got) != 3 || got[0].Name != "a.big" || got[0].Line != 4 || !got[2].Generated {
		t.Errorf("got %+v", got)
	}
}

func TestWhatCannotBeReadIsNotAnalysed(t *testing.T) {
	got := of(files{"broken.go": "package a\nfunc F() {}"},
		files{"broken.go": "package a\nfunc F() {", "a.rs": "fn f() {}", "big.py": strings.Repeat("x = 1\n", 100_000), "README.md": "text"})
	if !slices.Equal(got.NotAnalysed.First, []string{"a.rs", "big.py", "broken.go"}) || got.Analysed > 0 || got.API != nil {
		t.Errorf("got %+v", got)
	}
}

func TestGoCallersAndBinaries(t *testing.T) {
	const store = "package store\ntype DB struct{}\nfunc List() { %s }\nfunc (*DB) Close() { List(); %[1]s }"
	const imports = "package main\nimport \"m/api\"\n"
	base := files{
		"go.mod":              "module m",
		"store/store.go":      fmt.Sprintf(store, "a()"),
		"store/own.go":        "package store\nfunc own() { List() }\nfunc shadow(List func()) { List() }\nfunc field(t T) { _ = T{List: t.List} }",
		"store/store_test.go": "package store\nfunc test() { List() }",
		"api/api.go": "package api\nimport (s \"m/store\"; \"x/store\"; \"syscall\")\nvar hook = s.List\nfunc other() { store.List(); syscall.Close() }\n" +
			"func typed(db *s.DB) { db.Close() }\nfunc (a A) untyped() { a.db.Close() }",
		"far/far.go":       "package far\nfunc f(c C) { c.Close(); List() }",
		"cmd/api/main.go":  imports,
		"cmd/idle/main.go": "package main",
		"far/gen.go":       "//go:build ignore\n\n" + imports,
		"local/go.mod":     "module l\nrequire m v1.0.0\nreplace m => ../",
		"local/main.go":    imports,
		"pinned/go.mod":    "module p\nrequire m v1.0.0",
		"pinned/main.go":   imports,
	}
	edit := files{"store/store.go": fmt.Sprintf(store, "b()")}
	got := of(base, edit).Reach
	callers := list(got.Callers, func(c ev.Caller) string { return fmt.Sprint(c.Name, ":", c.Line, " ", c.Of, " ", c.ByName) })
	if want := "api.A.untyped:6 store.DB.Close true, api.hook:3 store.List false, api.typed:5 store.DB.Close false, store.own:2 store.List false"; callers != want {
		t.Errorf("the callers are %s", callers)
	}
	if !slices.Equal(got.Binaries, []string{"cmd/api", "local"}) || got.Unread > 0 {
		t.Errorf("got %+v", got)
	}
	base["go.work"] = "use (\n.\n./pinned\n)"
	if got := of(base, edit).Reach; !slices.Contains(got.Binaries, "pinned") {
		t.Errorf("in a workspace the binaries are %v", got.Binaries)
	}
	if got := of(base, files{"store/store.go": "// Doc.\n" + base["store/store.go"]}).Reach; got != nil {
		t.Errorf("a comment reaches %+v", got)
	}
}

func TestUnrunLinesDifferFromUnmeasuredOnes(t *testing.T) {
	base := files{"a.go": "package a\nfunc f() {\nold()\n}\n"}
	edit := files{"a.go": "package a\nfunc f() {\nold()\nif x {\na()\n// why\nb()\n}\nc()\n}\n", "b.py": "x = 1", "a_test.go": "package a\nvar x = 1"}
	covered := report.Coverage{"a.go": {3: false, 4: true, 5: false, 6: false, 7: false, 8: false, 9: true}}
	got := impact.Of(treeOf(base), treeOf(base, edit), diff(base, edit), nil, covered).Coverage
	if got.Lines != 4 || got.Run != 2 || !slices.Equal(got.Unrun, []ev.LineRange{{File: "a.go", From: 5, To: 7}}) || !slices.Equal(got.NotMeasured.First, []string{"b.py"}) {
		t.Errorf("got %+v", got)
	}
}

func TestOperationalFilesAndAreas(t *testing.T) {
	want := map[string]string{
		"migration":  "db/migrate/20240101_add.rb app/migrations/0002_x.py alembic/versions/ab12_x.py prisma/migrations/2024_x/migration.sql sql/V1_2__x.sql 3.up.sql",
		"deployment": "Dockerfile api.Dockerfile compose.prod.yml infra/main.tf deploy/app.yaml charts/x/values.yaml .github/workflows/ci.yml",
		"config":     ".env.example config/prod.yaml app/settings.py next.config.js pyproject.toml src/main/resources/application-prod.yml",
		"":           "migrations/README.md migrate/migrate.go testdata/migrations/1.sql deploy/deploy.go dockerfile.go config/config.go src/charts/bar.ts data.json",
	}
	edit := files{}
	for _, paths := range want {
		for _, p := range strings.Fields(paths) {
			edit[p] = "x"
		}
	}
	changes := append(diff(nil, edit), ev.FileChange{Path: "moved.txt", OldPath: "auth/keys.txt"})
	areas := []ev.Area{{Name: "auth", Globs: []string{"auth/**"}}, {Name: "billing", Globs: []string{"billing"}}, {Name: "ops", Globs: []string{"*.tf"}}}
	got := impact.Of(treeOf(), treeOf(edit), changes, areas, nil)
	for kind, paths := range map[string][]string{"migration": got.Migrations, "deployment": got.Deployment, "config": got.Config} {
		if !slices.Equal(paths, slices.Sorted(strings.FieldsSeq(want[kind]))) {
			t.Errorf("%s: %v", kind, paths)
		}
	}
	if !slices.Equal(got.Areas, []string{"auth", "ops"}) {
		t.Errorf("areas: %v", got.Areas)
	}
}

// large has n Go files, which all call the function that the edit changes.
func large(n, functions int) (base, edit files) {
	body := "package p\nimport \"m/core\"\nfunc use() { core.F() }\n" + strings.Repeat("func _(a, b int) int {\n\tif a > b {\n\t\treturn a - b\n\t}\n\treturn b\n}\n", functions)
	base = files{"go.mod": "module m", "core/core.go": "package core\nfunc F() { a() }"}
	for i := range n - 1 {
		base[fmt.Sprintf("p/%d/%d.go", i/10, i)] = body
	}
	return base, files{"core/core.go": "package core\nfunc F() { b() }"}
}

func TestFilesPastTheBoundsAreCountedAsNotAnalysed(t *testing.T) {
	base, edit := large(2500, 0)
	if got := of(base, edit).Reach; got.Unread == 0 || len(got.Callers)+got.Unread != 2499 {
		t.Errorf("%d callers and %d files unread", len(got.Callers), got.Unread)
	}
	base, _ = large(400, 0)
	if got := of(nil, base); got.Analysed != 300 || got.NotAnalysed.Count != 100 {
		t.Errorf("%d analysed and %d not", got.Analysed, got.NotAnalysed.Count)
	}
}

func BenchmarkOf50000Files(b *testing.B) {
	base, one := large(50_000, 120)
	many := maps.Clone(one)
	for i := range 400 {
		name := fmt.Sprintf("p/%d/%d.go", i/10, i)
		many[name] = strings.Replace(base[name], "core.F()", "core.F(1)", 1)
	}
	for name, edit := range map[string]files{"one changed": one, "past every bound": many} {
		before, after, changes := treeOf(base), treeOf(base, edit), diff(base, edit)
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				impact.Of(before, after, changes, nil, nil)
			}
		})
	}
}
