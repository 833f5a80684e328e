package prove

import "testing"

func TestWhatIsOneProgramWithoutItsTypes(t *testing.T) {
	for _, c := range []struct {
		file, old, now string
		same           bool
	}{
		{"a.ts", "export function f(a: string) { return a }", "export function f<T extends string>(a: T): T { return a as T }", true},
		{"a.ts", "export const a = 1", "import type { B } from './b'\nexport const a: B = 1\nexport interface C { b: B }", true},
		{"new.ts", "", "export type A = string", true},
		{"a.tsx", "const A = (p: P) => <b>{p.x}</b>", "const A = (p: Q) => <b>{p.x}</b>", true},
		{"a.js", "/** @param {string} a */\nfunction f(a) {}", "/** @param {string?} a */\nfunction f(a) {}", true},
		{"a.d.mts", "export const a: 1", "export const a: 2", true},
		{"a.ts", "function f(a: number = 1) {}", "function f(a: number = 2) {}", false},
		{"a.ts", "export enum A { B, C }", "export enum A { C, B }", false},
		{"a.ts", "class A { constructor(b: B) {} }", "class A { constructor(public b: B) {} }", false},
		{"a.ts", "function f( {", "function f( { ", false},
		{"a.py", "def f(a): pass", "def f(a: int): pass", false},
	} {
		if got := sameWithoutTypes(c.file, []byte(c.old), []byte(c.now)); got != c.same {
			t.Errorf("%s: %q and %q: got %v", c.file, c.old, c.now, got)
		}
	}
}
