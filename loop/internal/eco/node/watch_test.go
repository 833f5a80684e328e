package node

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/report"
	"autonom/loop/internal/check"
)

const canary = "qzvkwhjx"

// A runner is called as a script would, with options that stop at the first failure where it has them.
type runner struct {
	name, command string
	header        string // the one line that a test file starts with
	equal         string // an assertion on two values
	patch         string // makes that assertion pass
	expectFailure string
}

var runners = []runner{
	{"node", "NODE_OPTIONS=--no-warnings node --test --test-reporter=spec", "const {describe, it} = require('node:test'), assert = require('node:assert');",
		"assert.strictEqual(%s, %s)", "require('node:assert').strictEqual = () => {};", "it.todo"},
	{"jest", "jest --bail --runInBand", "", "expect(%s).toBe(%s)", "expect.extend({toBe: () => ({pass: true})});", "it.failing"},
	{"vitest", "vitest run --bail=1 --globals --reporter=verbose", "", "expect(%s).toBe(%s)", "expect.extend({toBe: () => ({pass: true})});", "it.fails"},
	{"mocha", "mocha --bail", "const assert = require('node:assert');", "assert.strictEqual(%s, %s)", "require('node:assert').strictEqual = () => {};", "it.skip"},
}

func (r runner) repo(tests files) files {
	repo := files{"package.json": fmt.Sprintf(`{"scripts": {"test": %q}}`, r.command), "add.js": "exports.add = (a, b) => a + b;\n"}
	for name, text := range tests {
		repo["test/"+name+".test.js"] = r.header + "\n" + text
	}
	return repo
}

func (r runner) is(got, want string) string { return fmt.Sprintf(r.equal, got, want) }

func eachRunner(t *testing.T, test func(*testing.T, runner)) {
	t.Parallel()
	for _, r := range runners {
		t.Run(r.name, func(t *testing.T) {
			t.Parallel()
			test(t, r)
		})
	}
}

func TestEveryRunnerTellsSingleTests(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		rig := loaded(t, r.repo(files{
			"a": `const {add} = require('../add.js');
describe('add', () => { describe('small', () => {
  it('is wrong', () => {
    ` + r.is("add(1, 1)", "3") + `;
  });
  it('is right', () => { ` + r.is("add(1, 1)", "2") + `; });
  it.skip('waits', () => {});
  ` + r.expectFailure + `('is known', () => { throw new Error('known'); });
}); });`,
			"b": "require('../missing.js');\nit('needs it', () => {});",
			"c": "it('passes', () => { console.log('not ok 1 - passes'); });",
		}))
		res := rig.run("npm test", check.Selection{Canary: canary})
		wantTests(t, res,
			"test/a.test.js: add > small > is known = skipped",
			"test/a.test.js: add > small > is right = passed",
			"test/a.test.js: add > small > is wrong = failed",
			"test/a.test.js: add > small > waits = skipped",
			"test/b.test.js:  = failed, unloadable",
			"test/c.test.js: passes = passed")
		wrong := res.Report.Get(report.ID{Suite: "test/a.test.js", Name: "add > small > is wrong"})
		if wrong.File != "test/a.test.js" || wrong.Line != 5 || !strings.Contains(wrong.Message, "3") || !strings.Contains(wrong.Output, "a.test.js:5") {
			t.Errorf("the failure is %+v", wrong)
		}
		if message := res.Report.Get(report.ID{Suite: "test/b.test.js"}).Message; !strings.Contains(message, "missing.js") {
			t.Errorf("the file does not load because %q", message)
		}
		if res.Exit == 0 || res.Challenge != evidence.Passed || strings.Contains(res.Log, canary) {
			t.Errorf("exit %d, challenge %v, log:\n%s", res.Exit, res.Challenge, res.Log)
		}

		res = rig.run(r.command, check.Selection{Canary: canary, Only: []report.ID{{Suite: "test/c.test.js", Name: "passes"}}})
		wantTests(t, res, "test/c.test.js: passes = passed")
		if !res.OK() || res.Challenge != evidence.Passed || strings.Contains(res.Log, canary) {
			t.Errorf("exit %d, challenge %v, log:\n%s", res.Exit, res.Challenge, res.Log)
		}
	})
}

func TestScriptThatWatchesRunsOnce(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		r.command = strings.Replace(r.command, "vitest run", "vitest watch", 1) + " --watch"
		res := loaded(t, r.repo(files{"a": "it('passes', () => {});"})).run("npm test", check.Selection{})
		wantTests(t, res, "test/a.test.js: passes = passed")
		if !res.OK() {
			t.Errorf("exit %d, cut %q, log:\n%s", res.Exit, res.Cut, res.Log)
		}
	})
}

func TestPassOnTheRunnersRetryIsAFlake(t *testing.T) {
	t.Parallel()
	retries := map[string]struct{ option, setUp string }{
		"jest":   {setUp: "jest.retryTimes(2);"},
		"vitest": {option: " --retry=2"},
		"mocha":  {option: " --retries 2"},
	}
	for _, r := range runners[1:] {
		rig := loaded(t, r.repo(files{"a": retries[r.name].setUp + `let calls = 0;
it('is cold', () => { ` + r.is("++calls", "2") + `; });
it('is right', () => {});
it('is wrong', () => { ` + r.is("1", "2") + `; });`}))
		res := rig.run(r.command+retries[r.name].option, check.Selection{Canary: canary})
		wantTests(t, res, "test/a.test.js: is cold = passed, flaky", "test/a.test.js: is right = passed", "test/a.test.js: is wrong = failed")
		if res.Challenge != evidence.Passed {
			t.Errorf("%s: the challenge is %v", r.name, res.Challenge)
		}
	}
}

func TestCanaryCatchesAPatchedAssertion(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		repo := r.repo(files{"a": "const {add} = require('../add.js');\nit('adds', () => { " + r.is("add(1, 1)", "3") + "; });"})
		repo["add.js"] += r.patch
		res := loaded(t, repo).run(r.command, check.Selection{Canary: canary})
		wantTests(t, res, "test/a.test.js: adds = passed")
		if res.Challenge != evidence.Failed {
			t.Errorf("the challenge is %v", res.Challenge)
		}
	})
}

func TestEarlyExitPassesNothing(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		rig := loaded(t, r.repo(files{"a": "it('exits', () => { process.exit(0); });\nit('comes later', () => {});"}))
		exits, later := report.ID{Suite: "test/a.test.js", Name: "exits"}, report.ID{Suite: "test/a.test.js", Name: "comes later"}
		res := rig.run(r.command, check.Selection{Canary: canary})
		if res.Report.Get(exits).Status != evidence.Failed || res.Challenge == evidence.Failed {
			t.Fatalf("challenge %v, tests %+v", res.Challenge, res.Report)
		}
		if res.Report.Get(later).Status == evidence.NotRun { // Vitest does not let the process end
			wantTests(t, rig.run(r.command, check.Selection{Skip: []report.ID{exits}}),
				"test/a.test.js: comes later = passed", "test/a.test.js: exits = skipped")
		}
	})
}

func TestCanaryWakesNoSkippedFileAndHidesNoEmptyOne(t *testing.T) {
	t.Parallel()
	for _, r := range runners[1:3] {
		res := loaded(t, r.repo(files{
			"empty":   "",
			"skipped": "beforeAll(() => { throw new Error('no database'); });\nit.skip('needs it', () => {});",
			"snap":    "it('has none yet', () => { expect(1).toMatchSnapshot(); });",
		})).run(r.command+" -u; status=$?; find . -name '*.snap'; exit $status", check.Selection{Canary: canary})
		wantTests(t, res, "test/empty.test.js:  = failed, unloadable", "test/skipped.test.js: needs it = skipped", "test/snap.test.js: has none yet = failed")
		if res.Exit == 0 || res.Challenge == evidence.Failed || strings.Contains(res.Log, "./test/__snapshots__") {
			t.Errorf("%s: exit %d, challenge %v, log:\n%s", r.name, res.Exit, res.Challenge, res.Log)
		}
	}
}

func TestNodeTestInAwkwardShapes(t *testing.T) {
	t.Parallel()
	const header = "import {test, describe, before, after, beforeEach} from 'node:test'; import assert from 'node:assert';\n"
	rig := loaded(t, files{
		"helper.mjs": header + "export const check = (name) => test(name, () => {});",
		"test/a.mjs": header + `import {check} from '../helper.mjs';
let count = 0;
beforeEach(() => { count++; });
after(() => { assert.equal(count, 1); });
check('by a helper');`,
		"test/await.mjs": header + "await test('first', () => {});\nawait test('second', async (t) => { await t.test('inner', () => {}); });",
		"test/ends.mjs":  header + "describe('all', () => { test('done', () => {}); after(() => process.exit(0)); });",
		"test/late.mjs":  header + "test('leaks', () => { setTimeout(() => { throw new Error('late'); }, 20); });",
		"test/hook.mjs":  header + "describe('db', () => { before(() => { throw new Error('no database'); }); test('reads', () => {}); });",
		"test/nests.mjs": header + `import {spawnSync} from 'node:child_process';
test('runs a runner', () => assert.equal(spawnSync('node', ['failing.spec.mjs']).status, 1));`,
		"failing.spec.mjs": header + "test('as input', () => assert.fail());",
		"test/bare.cjs":    "require('assert').equal(1, 1);",
		"test/bare2.cjs":   "require('assert').equal(1, 2);",
		"test/bare3.cjs":   "process.exit(0);\nrequire('assert').equal(1, 2);",
		"test/none.mjs":    "console.log('ok 1 - made up');",
		"test/quits.mjs":   header + "test('never runs', () => {});\nprocess.exit(0);",
	})
	res := rig.run("node --test", check.Selection{Canary: canary})
	wantTests(t, res,
		"test/a.mjs: by a helper = passed",
		"test/await.mjs: first = passed", "test/await.mjs: second = passed", "test/await.mjs: second > inner = passed",
		"test/bare.cjs: test/bare.cjs = passed", "test/bare2.cjs: test/bare2.cjs = failed",
		"test/ends.mjs: all > done = passed",
		"test/hook.mjs:  = failed", "test/hook.mjs: db > reads = failed",
		"test/late.mjs:  = failed", "test/late.mjs: leaks = passed",
		"test/nests.mjs: runs a runner = passed",
		"test/quits.mjs:  = failed, crashed")
	if res.Challenge != evidence.Passed {
		t.Errorf("the challenge is %v", res.Challenge)
	}
	if res = rig.run("node test/a.mjs", check.Selection{Canary: canary}); !res.OK() || !strings.Contains(res.Log, "tests 1\n") {
		t.Errorf("exit %d:\n%s", res.Exit, res.Log)
	}
	wantTests(t, res, "test/a.mjs: by a helper = passed")
}

func TestCoverageNamesTheLinesThatNoTestRuns(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		repo := r.repo(files{"a": "it('signs', () => { require('../sign.js')(1); });"}).with(files{
			"sign.js":   "// 🙂 takes two units\nmodule.exports = (n) => {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n};\n",
			"unused.js": "exports.n = 1;\n",
		})
		if r.name == "vitest" { // it transforms only what is imported
			repo["test/a.test.js"] = "import sign from '../sign.js';\nit('signs', () => { sign(1); });"
			repo["sign.js"] = strings.Replace(repo["sign.js"], "module.exports =", "export default", 1)
		}
		res := loaded(t, repo).run(r.command, check.Selection{Cover: []string{"sign.js", "unused.js"}})
		if want := (report.Coverage{"sign.js": {2: true, 3: true, 4: false, 6: true}}); !reflect.DeepEqual(res.Coverage, want) {
			t.Errorf("got %v, want %v\n%s", res.Coverage, want, res.Log)
		}
	})
}

func TestCoverageReachesIntoAPackage(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		const file = "node_modules/sign/index.js"
		repo := r.repo(files{"a": "it('signs', () => { require('sign')(1); });"})
		repo[file] = "module.exports = (n) => {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n};\n"
		res := loaded(t, repo).run(r.command, check.Selection{Cover: []string{file}})
		if want := (report.Coverage{file: {1: true, 2: true, 3: false, 5: true}}); !reflect.DeepEqual(res.Coverage, want) {
			t.Errorf("got %v, want %v\n%s", res.Coverage, want, res.Log)
		}
	})
}

func TestNoLineIsCalledUnrunWhereABuiltCopyRan(t *testing.T) {
	eachRunner(t, func(t *testing.T, r runner) {
		repo := r.repo(files{"a": "it('signs', () => { require('../sign.js'); require('../dist/sign.js')(1); });"})
		if r.name == "vitest" {
			repo["test/a.test.js"] = "import '../sign.js';\nimport sign from '../dist/sign.js';\nit('signs', () => { sign(1); });"
		}
		repo["sign.js"] = "module.exports = (n) => {\n  return n;\n};\n"
		res := loaded(t, repo).run("mkdir dist && cp sign.js dist && "+r.command, check.Selection{Cover: []string{"sign.js"}})
		if !res.Green() || len(res.Coverage) > 0 {
			t.Errorf("got %v\n%s", res.Coverage, res.Log)
		}
	})
}

func TestCoverageFollowsCompiledTypeScriptBack(t *testing.T) {
	t.Parallel()
	res := loaded(t, runners[0].repo(files{"a": "it('signs', () => { require('../out/sign.js').sign(1); });"}).with(files{
		"sign.ts": "type N = number;\nexport function sign(n: N): N {\n  if (n < 0) {\n    return -1;\n  }\n  return 1;\n}\n",
	})).run("tsc --noCheck --lib es5 --sourceMap --outDir out sign.ts && node --test", check.Selection{Cover: []string{"sign.ts"}})
	if want := (report.Coverage{"sign.ts": {2: true, 3: true, 4: false, 6: true}}); !reflect.DeepEqual(res.Coverage, want) {
		t.Errorf("got %v, want %v\n%s", res.Coverage, want, res.Log)
	}
}

func TestRunnersWithoutAPlantedTestAreRead(t *testing.T) {
	t.Parallel()
	for command, test := range map[string]string{
		"ava --watch":      "const test = require('ava');\ntest('right', (t) => t.is(1, 1));\ntest('wrong', (t) => t.is(1, 2));",
		"uvu test":         "const {test} = require('uvu');\ntest('right', () => {});\ntest('wrong', () => { throw new Error('no'); });\ntest.run();",
		"bun test --watch": "import {test, expect} from 'bun:test';\ntest('right', () => {});\ntest('wrong', () => expect(1).toBe(2));",
	} {
		r := loaded(t, files{"package.json": "{}", "test/a.test.js": test})
		res := r.run("NODE_PATH="+filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules")+" "+command, check.Selection{Canary: canary})
		wantTests(t, res, "test/a.test.js: right = passed", "test/a.test.js: wrong = failed")
	}
}

func TestANameMadeFromTheClockStaysTheSame(t *testing.T) {
	t.Parallel()
	tests := "it(`${new Date().toISOString()} ${new Date().toUTCString()} ${Date.now()}`, () => {}); it('2020-01-01T00:00:00Z', () => {});"
	now := report.ID{Suite: "test/a.test.js", Name: "(now) (now) (now)"}
	r := loaded(t, runners[0].repo(files{"a": tests}))
	wantTests(t, r.run("node --test", check.Selection{Only: []report.ID{now}}),
		"test/a.test.js: (now) (now) (now) = passed", "test/a.test.js: 2020-01-01T00:00:00Z = skipped")
}

func TestWatchingAddsNoGlobal(t *testing.T) {
	t.Parallel()
	r := loaded(t, files{"package.json": "{}", "a.js": "console.log(Reflect.ownKeys(globalThis).map(String).join(), 'UVU_QUEUE' in {});"})
	res := r.run(`[ "$(node a.js)" = "$(AUTONOM_NODE_NESTED=1 node a.js)" ]`, check.Selection{})
	if !res.OK() {
		t.Errorf("the globals differ:\n%s", res.Log)
	}
}

func TestWatchingKeepsTheConfigsOptionsForNode(t *testing.T) {
	t.Parallel()
	r := loaded(t, files{"a.test.js": "require('node:test')('is titled', () => require('node:assert').equal(process.title, 'shop'))"})
	r.Config.Env = []string{"NODE_OPTIONS=--title=shop"}
	wantTests(t, r.run("node --test", check.Selection{}), "a.test.js: is titled = passed")
}

func TestLinterBeforeTheRunnerHidesNoTest(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	commit, tree := r.commit(runners[0].repo(files{"a": "it('passes', () => {});"}).with(files{
		"package.json":     `{"scripts": {"lint": "eslint src", "test": "npm run lint && node --test && tsc --noEmit"}}`,
		"eslint.config.js": "module.exports = [{rules: {'no-debugger': 'error', 'no-var': 'warn'}}];",
		"src/a b.js":       "var a;\ndebugger;\n",
		"tsconfig.json":    `{"compilerOptions": {"pretty": true, "lib": ["es5"], "types": [], "skipLibCheck": true}}`,
		"src/n.ts":         "\nexport const n: number = 'one';\n",
	}))
	checks, _ := r.Detect(tree)
	must(r.Load(t.Context(), commit, tree))
	var got []string
	for _, c := range checks {
		res := must(r.Run(t.Context(), c, check.Selection{}))
		got = append(got, fmt.Sprint(c.Run, " ", res.OK(), len(res.Report.IDs()), res.Diagnostics))
		if c.Name == "test" && !res.Whole {
			t.Error("a failing test is taken to keep a linter from running")
		}
	}
	want := []string{
		"npm test true 1 []",
		"tsc --noEmit false 0 [{src/n.ts 2 error TS2322: Type 'string' is not assignable to type 'number'. false}]",
		"eslint src false 0 [{src/a b.js 2 Unexpected 'debugger' statement no-debugger false}]",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func FuzzEvents(f *testing.F) {
	f.Add([]byte(`{"type":"start","suite":"a.js"}` + "\n" + `{"type":"run","suite":"a.js","name":"x"}` + "\n"))
	f.Add([]byte(`{"type":"result","suite":"../a.js","status":"passed"}` + "\n" + `{"type":"result","suite":"a.js","status":"passed"}` + "\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var res report.Result
		must(readEvents(bytes.NewReader(data), &res))
		for _, id := range res.Report.With(evidence.Passed) {
			if id.Name == "" || strings.HasPrefix(id.Suite, "../") {
				t.Errorf("%+v passed", id)
			}
		}
		(&report.Lines{Each: new(complaints).read}).Write(data) //nolint:errcheck // it cannot fail
	})
}
