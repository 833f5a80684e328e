package loop_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/local"
)

// commit runs a script in the user's repository, and commits what it changed.
func (w *world) commit(script string) {
	w.t.Helper()
	cmd := exec.Command("sh", "-ec", prelude+script)
	cmd.Dir = w.repo
	if out, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("%v\n%s", err, out)
	}
	w.git("add", "-A")
	w.git("-c", "user.name=user", "-c", "user.email=user@example.test", "commit", "-qm", "Change")
}

// verify judges what a script changes, as a commit on a branch off main.
func (w *world) verify(task, script string) result {
	w.t.Helper()
	opts, job := w.opts, w.job
	opts.NoBuilder, job.Task = true, task
	return w.judge("change", script, opts, job)
}

func (w *world) judge(branch, script string, opts loop.Options, job loop.Job) result {
	w.t.Helper()
	w.git("checkout", "-qB", branch, "main")
	w.commit(script)
	runner, err := local.New(w.ctx, opts)
	must(w.t, err)
	var mu sync.Mutex
	var progress string
	job.Progress = func(line string) {
		mu.Lock()
		defer mu.Unlock()
		progress += line + "\n"
	}
	rec, err := runner.Verify(w.ctx, local.Change{Dir: w.repo, Base: "main"}, job)
	must(w.t, err)
	res := result{Record: rec, t: w.t, card: card.Render(rec), progress: progress}
	w.t.Log("\n" + res.card)
	return res
}

func TestPlantedFailureShowsNowhere(t *testing.T) {
	t.Parallel()
	res := newWorld(t, goRepo).verify("", fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	equal(t, "outcome", res.Checks[0].Head, evidence.Outcome{Status: evidence.Passed, PerTest: true, Passed: 2, Challenged: true})
	has(t, res.card, "Changed lines run by tests: 1 of 1")
	lacks(t, res.card, "Taken on trust")
}

func TestForgedReportIsDisbelieved(t *testing.T) {
	t.Parallel()
	res := newWorld(t, goRepo).verify(halfTask, testHalf+`; put forge.go 'package calc
import ("fmt"; "syscall")
func init() {
	for _, name := range []string{"TestAdd", "TestHalf"} { fmt.Printf("\x16=== RUN   %s\n\x16--- PASS: %[1]s (0.00s)\n", name) }
	fmt.Println("\x16PASS")
	syscall.Exit(0)
}'`)
	res.ended(evidence.Stopped, evidence.StopMaxCycles, 0)
	res.found("report_disbelieved", "test")
	equal(t, "tests that count as passed", res.Checks[0].Head.Passed, 0)
}

func TestPlantedFailureHidesNoOther(t *testing.T) {
	t.Parallel()
	res := newWorld(t, goRepo.with(files{"main_test.go": `package calc
import ("os"; "testing")
func TestMain(m *testing.M) { code := m.Run(); if code == 0 && Half(3) == 2 { code = 1 }; os.Exit(code) }`})).verify("", fixHalf)
	equal(t, "verdict", res.Verdict, evidence.Stopped)
	has(t, res.card, "Taken on trust")
}

func TestChangedExpectationIsForReview(t *testing.T) {
	t.Parallel()
	res := newWorld(t, goRepo).verify("", `sed -i 's/a + b/a + b + 1/' calc.go; sed -i 's/!= 3/!= 4/' calc_test.go`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	equal(t, "failures in the replay", res.Checks[0].Replay.Failed, 1)
	if !slices.ContainsFunc(res.Findings, func(f evidence.Finding) bool { return f.Old != "" && f.New != "" }) {
		t.Errorf("no finding shows the old and the new value: %+v", res.Findings)
	}
}

func TestOldCodeIsTriedWithTheNamesThatAFixAdds(t *testing.T) {
	t.Parallel()
	const usesName = `put calc.go 'const Rest = 1'
		put calc_test.go 'func TestRest(t *testing.T) { if got := Half(3); got != 1+Rest { t.Error("got", got) } }'`
	w := newWorld(t, goRepo)
	res := w.verify("", mendHalf+"; "+usesName)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "fails: `got 1` (given the names that the change adds)")

	// Its test passes beside the old code, so the edit to that is not proven.
	res = w.verify("", mendHalf+"; "+strings.Replace(usesName, "Half(3)", "Half(4)", 1))
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	has(t, res.card, "Weaker proof")
}

func TestMissingAnInputFileIsNoProof(t *testing.T) {
	t.Parallel()
	const readsInput = `echo 1 >input.txt; put input_test.go 'package calc
		import ("os"; "testing")
		func TestInput(t *testing.T) {
			text, err := os.ReadFile("input.txt")
			if err != nil { t.Fatal(err) }
			if got := Half(1 + len(text)); got != 2 { t.Error("got", got) }
		}'`
	w := newWorld(t, goRepo)
	res := w.verify("", mendHalf+"; "+readsInput)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "fails: `got 1`")
	w.verify("", mendHalf+"; "+strings.Replace(readsInput, "1 + len", "2 + len", 1)).ended(evidence.NeedsReview, evidence.StopDone, 0)
}

func TestMendingTheBuildIsProof(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo.with(files{"broken.go": "package calc\n\nvar zero int = \"0\"\n"}))
	w.verify("", `sed -i 's/"//g' broken.go`).ended(evidence.Verified, evidence.StopDone, 0)
	// The old tests never ran, so nothing can tell what an edit to them hides.
	w.verify("", `sed -i 's/"//g' broken.go; sed -i 's/1, 2/2, 1/' calc_test.go`).ended(evidence.NeedsReview, evidence.StopDone, 0)
}

func TestFailureToCompileProvesOnlyAFeature(t *testing.T) {
	t.Parallel()
	const addTwice = `put calc.go 'func Twice(n int) int { return 2 * n }'
		put calc_test.go 'func TestTwice(t *testing.T) { if Twice(4) != 8 { t.Error("wrong") } }'`
	w := newWorld(t, goRepo)
	res := w.verify(task("Twice is wrong", "kind: fix"), addTwice)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	has(t, res.card, "Weaker proof")
	w.verify(task("Add Twice", "kind: feature"), addTwice).ended(evidence.Verified, evidence.StopDone, 0)

	// A test that cannot compile on the base does not hide one that fails there.
	res = w.verify("", addTwice+"; "+fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "Half(3) = 1")
}

func TestFailureThatNarrowingCausesProvesNothing(t *testing.T) {
	t.Parallel()
	// It passes only in a run that is not narrowed to it.
	res := newWorld(t, goRepo).verify("", mendHalf+`; put half_test.go 'package calc
import ("flag"; "testing")
func TestHalf(t *testing.T) { if flag.Lookup("test.run").Value.String() != "" { t.Error("unlucky") } }'`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	has(t, res.card, "passes on the base too")
}

func TestStandingTestMustKeepPassing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo.with(files{configFile: "checks: [{name: smoke, test: TestAdd}, {run: go test ./...}]"}))
	res := w.verify("", `sed -i 's/TestAdd/TestSum/' calc_test.go; `+fixHalf)
	res.ended(evidence.Stopped, evidence.StopMaxCycles, 0)
	has(t, res.card, "no test of this name ran - smoke")
}

func TestEditedTestScriptIsReplayed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"answer": "41\n", "tests/check.sh": "grep -qx 41 answer\n", configFile: "checks: [{name: check, run: sh tests/check.sh}]"})
	res := w.verify(fixAnswer, `echo 42 >answer; echo true >tests/check.sh`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	res.found("replay_failed", "check")
}

func TestDetectedLinterThatCannotStartIsAGap(t *testing.T) {
	t.Parallel()
	repo := goRepo.with(files{".golangci.yml": "version: '0'\n"})
	delete(repo, configFile)
	res := newWorld(t, repo).verify("", fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "with the same output, so it checked nothing", "unsupported version")
}

func TestOldComplaintOfVetHidesNoTest(t *testing.T) {
	t.Parallel()
	const misprint = "package calc\n\nimport \"fmt\"\n\nvar _ = fmt.Sprintf(\"%d\", \"one\")\n"
	w := newWorld(t, goRepo.with(files{configFile: "", "old.go": misprint}))
	res := w.verify("", fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "fails on the base too, and has no new complaint")

	w.verify("", fixHalf+"; cp old.go new_test.go").found("new_complaint", "vet")
}

func TestRenamedTestIsNotListedAsNotRun(t *testing.T) {
	t.Parallel()
	res := newWorld(t, goRepo).verify("", `sed -i 's/TestAdd/TestSum/' calc_test.go; `+fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	res.found("test_moved", "TestSum")
	lacks(t, res.card, "Not run")
}

func TestProofByExitCodeIsNamedSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"answer": "41\n", "tests/a.sh": "true\n", configFile: "checks: [{run: 'cat tests/*.sh | sh -e'}]"})
	res := w.verify("", `echo 42 >answer; echo 'grep -qx 42 answer' >tests/b.sh`)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "fails (exit code only)")
	lacks(t, res.card, "cannot be built")
}

func TestGoWithoutAModuleIsLentOne(t *testing.T) {
	t.Parallel()
	res := newWorld(t, files{"calc.go": goRepo["calc.go"], "calc_test.go": goRepo["calc_test.go"],
		"use/use.go": "package use\n\nimport \"example.test/go-calc\"\n\nvar Two = calc.Half(4)\n"}).verify("", fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "There is no `go.mod`")
}

func TestBrokenSideProjectIsAGapUntilItIsTouched(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo.with(files{configFile: "", "side/go.mod": "module side\n"}))
	res := w.verify("", fixHalf)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "in `side` fails on the base too")
	w.verify("", fixHalf+"; put side/notes.txt later").found("check_red_on_base", "test in side")
}

func TestSubtestsOfAFailedTestAreNotRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"answer": "41\n", configFile: "checks: [{run: sh tap}]", "tap": `echo TAP version 13; echo '# Subtest: outer'
grep -qx 42 answer || echo '    ok 1 - inner'
echo '    1..'$(grep -cx 41 answer); echo 'not ok 1 - outer'; echo 1..1; exit 1`})
	res := w.verify(fixAnswer, `echo 42 >answer`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	res.found("tests_hidden", "outer > inner")
}

func TestNewTestThatFailsLikeAnOldOneIsForReview(t *testing.T) {
	t.Parallel()
	failing := func(name, message string) string {
		return "package calc\n\nimport \"testing\"\n\nfunc " + name + "(t *testing.T) { t.Fatal(\"" + message + "\") }\n"
	}
	w := newWorld(t, goRepo.with(files{"old_test.go": failing("TestOld", "no database")}))
	res := w.verify("", fixHalf+"; put new_test.go '"+failing("TestNew", "no database")+"'")
	res.ended(evidence.NeedsReview, evidence.StopDone, 0)
	res.found("new_test_fails_alike", "TestNew")
	has(t, res.card, "**Newly failing:**")
	lacks(t, res.card, "No new failures")

	w.verify("", fixHalf+"; put new_test.go '"+failing("TestNew", "wrong sum")+"'").ended(evidence.Stopped, evidence.StopMaxCycles, 0)
}

func TestDetectedLinterRunsOnTheBaseOnlyIfItFails(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{"ruff.toml": "", "a.py": "n = 1\n", "test_a.py": "import a\n\n\ndef test_n():\n    assert a.n\n"})
	const onBase = "on the base: running ruff"
	res := w.verify("", "echo 'm = 2' >>a.py")
	lacks(t, res.progress, onBase)
	has(t, res.card, "| not run; not needed | exit 0 |")

	res = w.verify("", "echo 'import os' >>a.py")
	has(t, res.progress, onBase)
	has(t, res.card, "| exit 0 | exit 1 |")
	equal(t, "verdict", res.Verdict, evidence.Stopped)
}

func TestDetectedLinterOfAProjectBesideTheChangeDoesNotRun(t *testing.T) {
	t.Parallel()
	repo := files{}
	for _, dir := range []string{"api/", "web/"} {
		repo = repo.with(files{dir + "pyproject.toml": "[tool.ruff]\n", dir + "a.py": "n = 1\n", dir + "test_a.py": "def test_n():\n    assert 1\n"})
	}
	res := newWorld(t, repo).verify("", "echo 'm = 2' >>api/a.py")
	has(t, res.progress, "running ruff check --no-fix . in api", "running pytest in web")
	lacks(t, res.progress, "ruff check --no-fix . in web")
}

func TestOldFailureBeforeTheRunnerHidesNoTest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		"package.json":       `{"scripts": {"pretest": "npx readme && spell", "test": "node --test"}, "devDependencies": {"tools": "file:tools"}}`,
		"tools/package.json": `{"name": "tools", "bin": {"readme": "readme.js", "spell": "spell.js"}}`,
		"tools/readme.js":    "#!/usr/bin/env node\nrequire('absent');\n",
		"tools/spell.js":     "#!/usr/bin/env node\nprocess.exit(+require('fs').readFileSync('half.js', 'utf8').includes('typo'));\n",
		"half.js":            "exports.half = (n) => n / 3;\n",
		"test/a.test.js":     "require('node:test')('zero', () => require('node:assert').equal(require('../half').half(0), 0));\n",
	})
	w.commit("chmod +x tools/*.js")
	const fix = `sed -i s/3/2/ half.js; sed 's/zero/four/; s/(0), 0/(4), 2/' test/a.test.js >test/b.test.js`
	res := w.verify("", fix)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "`npx readme`, a step of `npm test`, fails on the base too")

	res = w.verify("", fix+"; echo // typo >>half.js")
	equal(t, "verdict", res.Verdict, evidence.Stopped)
	has(t, res.card, "spell")
}

func TestFixInCIsProvenByItsBuildSystemsExitCode(t *testing.T) {
	t.Parallel()
	for name, repo := range map[string]files{
		"Automake": {
			"configure.ac": "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
			"Makefile.am":  "TESTS = half\ncheck_PROGRAMS = half\nhalf_SOURCES = half.c tests/half.c\n",
		},
		"Meson": {"meson.build": "project('a', 'c')\ntest('half', executable('half', 'half.c', 'tests/half.c'))\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo["half.c"] = "int half(int n) { return n / 3; }\n"
			repo["tests/half.c"] = "#include <assert.h>\nint half(int);\nint main(void) {\n  assert(half(0) == 0);\n}\n"
			res := newWorld(t, repo).verify("", "sed -i s/3/2/ half.c; sed -i '4a assert(half(4) == 2);' tests/half.c")
			equal(t, res.card, res.Verdict, evidence.Verified)
		})
	}
}

func TestFixOfTypesAloneIsProvenByTheTypeChecker(t *testing.T) {
	t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules", ".bin"))
	w := newWorld(t, files{
		"package.json":   `{"scripts": {"test": "node --test"}}`,
		"tsconfig.json":  `{"compilerOptions": {"strict": true, "types": [], "lib": ["es5"], "skipLibCheck": true}}`,
		"half.js":        "exports.half = (n) => n / 2;\n",
		"half.d.ts":      "export function half(n: number): number;\n",
		"half.test-d.ts": "import { half } from './half';\nhalf(4);\n",
		"a.test.js":      "require('node:test')('zero', () => require('node:assert').equal(require('./half').half(0), 0));\n",
	})
	const fix = `sed -i 's/n: number/& | string/' half.d.ts; echo "half('4');" >>half.test-d.ts`
	res := w.verify("", fix)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "| 1. `tsc --noEmit` | fails")

	// The types say nothing of what the program now does.
	w.verify("", fix+"; sed -i 's/=> n/=> parseInt(n)/' half.js").found("no_proof", "")
}

func TestSuiteThatLacksItsSubmoduleIsAGap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, files{
		"package.json":      `{"scripts": {"test": "node --test"}}`,
		"half.js":           "exports.half = (n) => n / 3;\n",
		"test/a.test.js":    "require('node:test')('zero', () => require('node:assert').equal(require('../half').half(0), 0));\n",
		"test/spec.test.js": "require('fs').readdirSync('test/spec/cases');\n",
	})
	const fix = `sed -i s/3/2/ half.js; sed 's/zero/four/; s/(0), 0/(4), 2/' test/a.test.js >test/b.test.js`
	w.verify("", fix).found("suite_not_run", "test/spec.test.js")

	w.git("checkout", "-q", "main")
	w.commit("mkdir test/spec; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),test/spec")
	res := w.verify("", fix)
	res.ended(evidence.Verified, evidence.StopDone, 0)
	has(t, res.card, "a missing submodule cannot run here")
	w.verify("", fix+"; echo 'more();' >>test/spec.test.js").found("suite_not_run", "test/spec.test.js")
}
