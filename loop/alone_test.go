package loop_test

import (
	"testing"

	"autonom/evidence"
)

func TestNewNodeTestIsProvenAloneUnlessItNeedsItsFile(t *testing.T) {
	t.Parallel()
	repo := files{
		configFile:     "checks: [{name: test, run: npm test}]\n",
		"package.json": `{"version": "1.0.0", "scripts": {"test": "node --test"}}`,
		"calc.js":      "exports.half = (n) => Math.floor(n / 2);\n",
		"calc.test.js": `const { test, describe } = require('node:test'), assert = require('node:assert'), fs = require('node:fs');
const { half } = require('./calc.js');
let company = false;
test('halves', () => { company = true; assert.equal(half(2), 1); });
`}
	for name, c := range map[string]struct {
		body, card string
		verdict    evidence.Verdict
	}{
		"alone":                  {"assert.ok(half(3) === 2, `company is ${company}`)", "company is false", evidence.Verified},
		"fails alone":            {"assert.ok(company && half(3) === 2, `company is ${company}`)", "company is true", evidence.Verified},
		"passes alone":           {"assert.ok(!company || half(3) === 2, `company is ${company}`)", "company is true", evidence.Verified},
		"fails only alone":       {"assert.ok(company)", "passes on the base too", evidence.NeedsReview},
		"needs npm":              {"assert.ok(process.env.npm_package_version && half(3) === 2, `npm says ${process.env.npm_package_version}`)", "npm says 1.0.0", evidence.Verified},
		"fails only without npm": {"assert.ok(process.env.npm_package_version || half(3) === 2)", "passes on the base too", evidence.NeedsReview},
		"fails only with npm":    {"assert.ok(!process.env.npm_package_version || half(3) === 2, `with npm`)", "with npm", evidence.Verified},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			res := newWorld(t, repo).verify("", `sed -i s/floor/ceil/ calc.js; put calc.test.js 'describe("odd", () => { test("rounds up", () => { `+c.body+` }); });'`)
			res.ended(c.verdict, evidence.StopDone, 0)
			has(t, res.card, c.card)
		})
	}
}

func TestFileThatLoadsOnlyUnderNpmProvesNoFeature(t *testing.T) {
	t.Parallel()
	res := newWorld(t, files{"package.json": `{"version": "1.0.0", "scripts": {"test": "node --test"}}`, "calc.js": "exports.one = 1;\n"}).
		verify(task("Add two", "kind: feature"), `put calc.js 'exports.two = 2;'
put calc.test.js 'process.env.npm_package_version.trim(); require("node:test")("one", () => require("node:assert").equal(require("./calc.js").one, 1));'`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	has(t, res.card, "passes on the base too")
}
