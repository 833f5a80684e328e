package loop_test

import (
	"fmt"
	"strings"
	"testing"

	"autonom/evidence"
)

const nodeHeader = "const test = require('node:test'), assert = require('node:assert'), fs = require('node:fs'), calc = require('../calc.js');\n"

var nodeRepo = files{
	"calc.js":          "exports.add = (a, b) => a - b;\nexports.tax = (n) => n * 0.2;\n",
	"unit/old.test.js": nodeHeader + "test('zero', () => assert.equal(calc.add(1, 0), 1));\n",
	configFile:         "checks: [{name: test, run: node --test}]\n",
}

// fixAdd mends add, and brings a test that has body before its assertion.
func fixAdd(body string) string {
	return "sed -i 's/a - b/a + b/' calc.js; cat >unit/new.test.js <<'END'\n" + nodeHeader +
		"test('adds', () => { " + body + "; assert.equal(calc.add(1, 2), 3); });\nEND\n"
}

func TestOldFailureHidesNoLaterStep(t *testing.T) {
	t.Parallel()
	repo := nodeRepo.with(files{
		configFile:           "checks: [{name: test, run: node --test unit/ && node --test later/ && node smoke.js}]\n",
		"unit/token.test.js": nodeHeader + "test('has a token', () => assert.ok(process.env.TOKEN));\n",
		"later/tax.test.js":  nodeHeader + "test('tax', () => assert.equal(calc.tax(10), 2));\n",
		"smoke.js":           "process.exitCode = require('./calc.js').tax(0) === 0 ? 0 : 1;\n",
	})
	w := newWorld(t, repo)
	w.verify("", fixAdd("")).ended(evidence.Verified, evidence.StopDone, 0)
	w.verify("", fixAdd("")+"sed -i s/0.2/0.5/ calc.js").ended(evidence.Stopped, evidence.StopRegression, 0)
	w.verify("", fixAdd("")+"sed -i 's/n [*] 0.2/(n || 1) * 0.2/' calc.js").ended(evidence.Stopped, evidence.StopMaxCycles, 0)
}

func TestFailureOnTheBaseIsNeverRecalled(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: green, run: test -s answer}, {name: red, run: test -s absent}]\n"}))
	has(t, w.run(fixAnswer, "echo 42 >answer").progress, "on the base: running test -s answer", "on the base: running test -s absent")
	again := w.run(fixAnswer, "echo 42 >answer").progress
	has(t, again, "on the base: running test -s absent")
	lacks(t, again, "on the base: running test -s answer")
}

func TestEachAttemptHasACleanCheckout(t *testing.T) {
	t.Parallel()
	const config = "setup: ['echo built >product']\nchecks: [{name: build, run: cp product bundle}, {name: test, run: node --test}]\n"
	for name, body := range map[string]string{
		"leaves a directory":            "fs.mkdirSync('out')",
		"removes what setup built":      "fs.unlinkSync('product')",
		"needs an earlier check's file": "fs.unlinkSync('bundle')",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			newWorld(t, nodeRepo.with(files{configFile: config})).verify("", fixAdd(body)).ended(evidence.Verified, evidence.StopDone, 0)
		})
	}
}

func TestCommandIsRepeatedOnBothSides(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	res := w.run(task("Correct the answer", `done: [{command: 'mkdir once && echo tried && grep -qx 42 answer'}]`), "echo 42 >answer")
	res.ended(evidence.Verified, evidence.StopDone, 1)
	_, all := w.outputs(res)
	equal(t, "attempts", strings.Count(all, "tried\n"), 6)
}

func TestPackageThatDoesNotCompileIsExcusedOnlyApartFromTheChange(t *testing.T) {
	t.Parallel()
	const broken = "package side\n\n%s\nvar x int = undefined\n"
	apart := newWorld(t, goRepo.with(files{"side/side.go": fmt.Sprintf(broken, "")})).verify("", fixHalf)
	apart.ended(evidence.Verified, evidence.StopDone, 0)
	reached := newWorld(t, goRepo.with(files{"side/side.go": fmt.Sprintf(broken, `import _ "example.test/calc"`)})).verify("", fixHalf)
	reached.found("suite_not_run", "example.test/calc/side")
}

func TestSiblingModulesTestsCountForCoverage(t *testing.T) {
	t.Parallel()
	res := newWorld(t, files{
		"go.work": "go 1.22\nuse ./lib\nuse ./app\n", "lib/go.mod": "module lib\ngo 1.22\n", "app/go.mod": "module app\ngo 1.22\n",
		"lib/lib.go": "package lib\n\nfunc Two() int {\n\treturn 1\n}\n", "app/app.go": "package app\n",
	}).verify("", `sed -i 's/return 1/return 2/' lib/lib.go
put app/app_test.go 'package app
import ("lib"; "testing")
func TestTwo(t *testing.T) { if lib.Two() != 2 { t.Error("not two") } }'`)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "Changed lines run by tests: 1 of 1")
}

func TestCheckRunsOnlyForItsPaths(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: web, run: test ! -e broken, paths: ['web/**']}]\n"}))
	w.verify(fixAnswer, "echo 42 >answer; touch broken").ended(evidence.Verified, evidence.StopDone, 0)
	w.verify(fixAnswer, "echo 42 >answer; touch broken; put web/page text").ended(evidence.Stopped, evidence.StopMaxCycles, 0)
}

func TestAHurriedProofRunsBesideTheSuite(t *testing.T) {
	t.Parallel()
	const afterTheSuite = "on the base: running the change's tests"
	w := newWorld(t, nodeRepo)
	w.job.Hurried = true
	w.verify("", "echo more >NOTES") // The base's results are known from here on.

	proven := w.verify("", fixAdd(""))
	proven.ended(evidence.Verified, evidence.StopDone, 0)
	lacks(t, proven.progress, afterTheSuite)

	idle := w.verify("", fixAdd("")+"sed -i 's/add(1, 2), 3/add(3, 0), 3/' unit/new.test.js")
	idle.ended(evidence.NeedsReview, evidence.StopDone, 0)
	lacks(t, idle.progress, afterTheSuite)

	// A name that is computed cannot be guessed, so that test is tried afterwards.
	computed := w.verify("", fixAdd("")+`sed -i "s/'adds'/['ad', 'ds'].join('')/" unit/new.test.js`)
	computed.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, computed.progress, afterTheSuite)
}
