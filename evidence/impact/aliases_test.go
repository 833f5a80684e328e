package impact_test

import (
	"fmt"
	"testing"

	ev "autonom/evidence"
)

func apiOf(t *testing.T, base, edit files) string {
	t.Helper()
	got := of(base, edit)
	if got.NotAnalysed.Count > 0 {
		t.Errorf("%v is not analysed", got.NotAnalysed.First)
	}
	return list(got.API, func(a ev.APIChange) string { return string(a.Edit) + " " + a.Name })
}

func TestAGoAliasIsItsTarget(t *testing.T) {
	const aliases = `package a
import stdio "io"
type (
	Names = []string
	table = map[id]Names
	id = int
	in = stdio.Reader
	hook = func(name string) error
	set[K comparable] = map[K]struct{}
	loop = []loop
	Own []string
)`
	for _, c := range [][3]string{
		{"func F(a, b Names) table", "func F(a []string, b []string) map[int][]string", ""},
		{"func F(any, ...byte) rune", "func F(interface{}, ...uint8) int32", ""},
		{"func F(hook, set[id])", "func F(func(string) error, map[int]struct{})", ""},
		{"func F(in)", "import \"io\"\nfunc F(io.Reader)", ""},
		{"import \"x.test/go-yaml/v3\"\nvar V yaml.Node", "import y \"x.test/go-yaml/v3\"\nvar V y.Node", ""},
		{"const C id = 1\ntype A = table", "const C int = 1\ntype A = map[int]Names", ""},
		{"type T struct{ Names Names }\ntype I interface{ M(id) }", "type T struct{ Names []string }\ntype I interface{ M(int) }", ""},
		{"func F[T any](T)\nfunc (*S[K]) M(K)", "func F[U interface{}](U)\nfunc (*S[V]) M(V)", ""},
		{"func F(a loop)", "func F(b loop)", ""},
		{"func F(Own)", "func F([]string)", "changed a.F"},
		{"func F(id)", "func F(int64)", "changed a.F"},
		{"func F(set[id])", "func F(set[string])", "changed a.F"},
		{"func F[id any](id)", "func F[id any](int)", "changed a.F"},
		{"type I interface{ id() }", "type I interface{ int() }", "changed a.I"},
		{"type A = int", "type A int", "changed a.A"},
		{"type A = int", "type A = int64", "changed a.A"},
		{"type byte int\nfunc F(byte)", "type byte int\nfunc F(uint8)", "changed a.F"},
		{"import \"text/template\"\nvar V template.T", "import \"html/template\"\nvar V template.T", "changed a.V"},
	} {
		for _, pair := range [][2]string{{c[0], c[1]}, {c[1], c[0]}} {
			got := apiOf(t, files{"p/a.go": "package a\n" + pair[0], "p/types.go": aliases}, files{"p/a.go": "package a\n" + pair[1]})
			if got != c[2] {
				t.Errorf("%q to %q: got %q, want %q", pair[0], pair[1], got, c[2])
			}
		}
	}
}

func TestANewTargetChangesTheAliasesUsers(t *testing.T) {
	base := files{"a.go": "package a\nfunc F(id) {}\nfunc G(int) {}", "types.go": "package a\ntype id = int"}
	got := of(base, files{"types.go": "package a\ntype id = string"}).API
	want := ev.APIChange{Name: "a.F", Edit: ev.Changed, File: "a.go", Old: "func F(id) where id = int", New: "func F(id) where id = string"}
	if len(got) != 1 || got[0] != want {
		t.Errorf("got %+v", got)
	}
}

func TestAliasesThatMultiplyAreBounded(t *testing.T) {
	golang, script := "package a\ntype t0[T any] = func(T, T)\n", "type t0 = 1\n"
	for i := range 60 {
		golang += fmt.Sprintf("type t%d[T any] = t%d[t%[2]d[T]]\n", i+1, i)
		script += fmt.Sprintf("type t%d = [t%d, t%[2]d]\n", i+1, i)
	}
	got := apiOf(t, nil, files{"a.go": golang + "var V t60[int]", "a.ts": script + "export function f(a: t60) {}"})
	if got != "added a.V, added f" {
		t.Errorf("got %q", got)
	}
}

func TestATypeScriptAliasIsItsTarget(t *testing.T) {
	const aliases = "type Id = string | number;\ntype Ids = Id[]\ntype Tree = { kids: Tree[] }\n"
	for _, c := range [][3]string{
		{aliases + "export function f(a: Id): Ids {}", aliases + "export function f(a: string | number): (string | number)[] {}", ""},
		{aliases + "export interface I { Id: Id }", aliases + "export interface I { Id: string | number }", ""},
		{aliases + "export function f(a: Tree) {}", "import { Tree } from './t'\nexport function f(a: Tree) {}", ""},
		{aliases + "export function f(a: Ids) {}", aliases + "export function f(a: string | number[]) {}", "changed f"},
		{aliases + "export function f(a: Id) {}", "type Id = string\nexport function f(a: Id) {}", "changed f"},
		{"export type Id = string", "export type Id = number", "changed Id"},
	} {
		if got := apiOf(t, files{"a.ts": c[0]}, files{"a.ts": c[1]}); got != c[2] {
			t.Errorf("%q to %q: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
