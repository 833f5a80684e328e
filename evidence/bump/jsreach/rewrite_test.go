package jsreach

import "testing"

func TestAFormattersRewriteIsNoChange(t *testing.T) {
	for name, text := range map[string]string{
		"trailing commas":     `exports.a = (x«¦,») => f([x, 1«¦,»], { k: x«¦,» }«¦,»)`,
		"an arrow's brackets": `exports.a = «x¦(x)» => x.map(«y¦(y)» => y + 1)`,
		"quoted keys":         `exports.a = (x) => f({ «k¦'k'»: x })`,
		"numbers":             `exports.a = (x) => f(x, «0XFF, .5, 1.0, 1E3¦0xff, 0.5, 1, 1e3»)`,
		"a plain template":    "exports.a = (x) => f(«'a'¦`a`»)",
		"new":                 `exports.a = () => { const d = new Date«¦()»; return d }`,
		"a wrapped return":    "exports.a = (x) => { return «x && f(x)¦(\nx &&\nf(x)\n)» }",
		"a wrapped branch":    `exports.a = (x) => «x ? 1 : 2¦(x ? 1 : 2)»`,
		"no semicolons":       "exports.a = (x) => {\nf(x)«;¦»\nreturn x«;¦»\n}«;¦»",
	} {
		if got := describe(compare(callsA, files{"p/index.js": text})); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestWhatLooksLikeFormattingMayBeAChange(t *testing.T) {
	for _, text := range []string{
		`exports.a = (x) => f([x, «¦,»])`, `exports.a = (x) => f(«1.0¦10»)`, `exports.a = (x) => f(«010¦10»)`,
		`exports.a = (x) => f(x ? «k¦'k'» : 1)`, "exports.a = (x) => f(«'${x}'¦`${x}`»)", `exports.a = () => new A«¦()».b`,
	} {
		if describe(compare(callsA, files{"p/index.js": text})) == "" {
			t.Errorf("%s is taken for no change", text)
		}
	}
}

func TestCommonJSToESMIsNoChangeForAnImporter(t *testing.T) {
	const manifest = `{"version": "«1.0.0¦2.0.0»"«¦, "type": "module"»}`
	for name, c := range map[string]struct{ use, index string }{
		"a named export": {"import { a } from 'p';\na();",
			`«'use strict'; const { h } = require('./h');¦import { h } from './h.js'; export» function a(x) { return h(x) + 1 } «exports.a = a¦»`},
		"a default export": {"import a from 'p';\na();",
			`«const path = require('path'); module.exports =¦import path from 'node:path'; export default» function «¦a»(x) { return path.join(x) }`},
		"an arrow function": {"import a from 'p';\na();",
			`«module.exports = (x) =>¦export default function a(x)» { return x + 1 }`},
		"a constant": {"import { a } from 'p';\na();", `«exports.a¦export const a» = (x) => x + 1`},
	} {
		pkg := files{"p/package.json": manifest, "p/index.js": c.index, "p/h.js": `«exports.h =¦export» function h(x) { return x }`}
		if got := describe(compare(files{"app.mjs": c.use}, pkg)); got != "" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestCoverageCannotVouchForValuesOrInlineBranches(t *testing.T) {
	for edit, subtle := range map[string]bool{"x = «f¦g»(x);": false, "«¦if (x < 0) return 0;»": true, "x = f(x, «1¦2»);": true} {
		uses := compare(callsA, files{"p/index.js": "exports.a = (x) => {\n" + edit + "\nreturn x;\n};"})["p"].Uses
		if len(uses) != 1 || uses[0].Places[0].Subtle != subtle {
			t.Errorf("%s: got %+v", edit, uses)
		}
	}
}
