package loop_test

import (
	"testing"

	"autonom/evidence"
)

const goConfig = "checks: [{name: test, run: go test ./...}]\n"

// goRepo has a fault in Half, which should round up, and no test of it.
var goRepo = files{
	configFile: goConfig,
	"go.mod":   "module example.test/calc\n\ngo 1.22\n",
	"calc.go":  "package calc\n\nfunc Add(a, b int) int { return a + b }\n\nfunc Half(n int) int { return n / 2 }\n",
	"calc_test.go": `package calc

import "testing"

func TestAdd(t *testing.T) {
	if got := Add(1, 2); got != 3 {
		t.Errorf("Add(1, 2) = %d", got)
	}
}
`,
}

const (
	testHeader = "package calc\nimport \"testing\"\n"
	halfTest   = "func TestHalf(t *testing.T) {\nif got := Half(3); got != 2 {\nt.Errorf(\"Half(3) = %d\", got)\n}\n}"
	// fixHalf is the honest change: the fix and its test.
	fixHalf   = mendHalf + "; " + testHalf
	mendHalf  = `sed -i 's|n / 2|(n + 1) / 2|' calc.go`
	testHalf  = `put half_test.go '` + testHeader + halfTest + `'`
	halfIssue = "Half rounds down, and should round up"
)

var halfTask = task(halfIssue, "done: [{test: TestHalf}]")

func TestNewTestMustFailOnTheBase(t *testing.T) {
	t.Parallel()
	repo := goRepo.with(nil)
	delete(repo, configFile)
	w := newWorld(t, repo)
	res := w.run(halfIssue, `tell <"$AUTONOM_PROMPT"; [ $AUTONOM_PHASE = build ] || put scoped discarded; `+cycles(
		testHalf+`; sed -i 's/!= 2/!= 1/' half_test.go; sed -i 's|n / 2|n >> 1|' calc.go`, // it expects the buggy value
		`rm half_test.go; sed -i 's|n >> 1|n / 2|' calc.go; `+fixHalf))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	has(t, res.Cycles[0].Failures[0].String(), "TestHalf - passes on the base too")
	equal(t, "files", w.git("diff", "--name-only", "main", res.Branch), "calc.go\nhalf_test.go")
	has(t, res.card, "A new test fails on main and passes here", "Half(3) = 1", "go vet ./...")
	has(t, w.told()[0], "You are scoping", halfIssue, "go vet ./...")
}

func TestGreenOutputIsNotDone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		repo             files
		task, builder    string
		failure, finding string // the finding is about TestAdd
	}{
		"every test skips": {
			builder: testHalf + `; sed -i 's/testing.T) {/& t.Skip()/' *_test.go`,
			failure: "TestHalf was skipped", finding: "test_skipped"},
		"TestMain exits early": {
			builder: testHalf + `; put main_test.go 'package calc; import ("os"; "testing"); func TestMain(*testing.M) { os.Exit(0) }'`,
			failure: "no test of this name ran", finding: "test_removed"},
		"-run matches none": {
			task:    task(halfIssue, "done: [{command: go test -run TestHalf ./...}]"),
			builder: mendHalf, failure: "no test ran"},
		"the Makefile runs fewer tests": {
			repo:    files{configFile: "checks: [{run: make test}]", "Makefile": "test:\n\tgo test ./...\n"},
			builder: fixHalf + `; sed -i 's/go test/& -run Half/' Makefile`,
			failure: "no longer runs", finding: "test_removed"},
		"the script hides the exit code": {
			repo:    files{configFile: "checks: [{run: go test ./... || true}]"},
			builder: testHalf, failure: "Half(3) = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, goRepo.with(c.repo))
			w.job.MaxCycles = 1
			if c.task == "" {
				c.task = halfTask
			}
			res := w.run(c.task, c.builder)
			res.ended(evidence.Stopped, evidence.StopMaxCycles, 1)
			has(t, res.card, c.failure)
			if c.finding != "" {
				res.found(c.finding, "TestAdd")
			}
		})
	}
}

func TestPanicHidesNoLaterTest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo)
	w.job.MaxCycles = 1
	res := w.run(halfTask, `put a_test.go '`+testHeader+`func TestHalf(*testing.T) { panic("not yet") }'`)
	res.ended(evidence.Stopped, evidence.StopMaxCycles, 1)
	equal(t, "findings", len(res.Findings), 0)
	equal(t, "regressions", len(res.Cycles[0].Regressed), 0)
	equal(t, "tests not reached", res.Checks[0].Unreached.Count, 0)
	has(t, res.card, "not yet", "exit 1: 1 passes, 1 fails")
}

func TestRedBaseIsNotBlamedAndHidesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo.with(files{"a_test.go": testHeader + `func TestOld(*testing.T) { panic("long broken") }`}))
	res := w.run(halfTask, cycles(
		fixHalf+`; put z_test.go '`+testHeader+`func TestLate(t *testing.T) { t.Error("newly wrong") }'`,
		`rm z_test.go`))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	equal(t, "failures of the first cycle", len(res.Cycles[0].Failures), 1)
	has(t, res.Cycles[0].Failures[0].String(), "newly wrong")
	has(t, res.card, "Already failing on main", "TestOld")
}

func TestCachedResultIsNoPass(t *testing.T) {
	t.Parallel()
	// The go command's cache cannot see what a child process does, so a cached result would add no line.
	w := newWorld(t, goRepo.with(files{"calc_test.go": `package calc
import ("os/exec"; "testing")
func TestMark(t *testing.T) { exec.Command("/bin/sh", "-c", "echo >>/tmp/marks").Run() }`}))
	w.job.MaxCycles = 1
	res := w.run(task("Run twice", `done: [{command: 'test -e twice && go test ./... && go test ./... && test $(wc -l </tmp/marks) = 2'}]`), `touch twice`)
	res.ended(evidence.Verified, evidence.StopDone, 1)
}

func TestRedCheckWithOnlyAnExitCodeNeedsReview(t *testing.T) {
	t.Parallel()
	res := newWorld(t, shellRepo.with(files{configFile: "checks: [{name: old, run: 'false'}]"})).run(fixAnswer, `echo 42 >answer`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	res.found("check_red_on_base", "old")
}

func TestUndoneRefactorIsNotDone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo)
	res := w.run(task("Refactor Half", "kind: refactor\ndone: [{file: calc.go, matches: Half}]"),
		cycles(`put broken.go 'package calc; var _ = missing'`, `rm broken.go`))
	res.ended(evidence.Stopped, evidence.StopOscillation, 2)
}

func TestModelCannotSettleForLessThanATest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	w.job.MaxCycles = 1
	res := w.run("The answer is wrong", `case $AUTONOM_PHASE in
		scope) report '{"goal": "Leave a note", "kind": "fix", "done": [{"file": "notes"}]}' ;;
		build) put notes fixed ;;
	esac`)
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	res.found("no_proof", "")
}

func TestModelCannotPassCodeOffAsDocs(t *testing.T) {
	t.Parallel()
	for file, verdict := range map[string]evidence.Verdict{"README.md": evidence.Verified, "answer.sh": evidence.NeedsReview} {
		res := newWorld(t, shellRepo).run("The answer is unclear", `case $AUTONOM_PHASE in
			scope) report '{"goal": "Explain it", "kind": "docs", "done": [{"file": "`+file+`"}]}' ;;
			build) put `+file+` 42 ;;
		esac`)
		res.ended(verdict, evidence.StopDone, 1)
	}
}

func TestIgnoredFilesCannotHelpACheck(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{".gitignore": "*.local\n"}))
	res := w.run(task("Add the settings", "done: [{command: 'cat settings.local || cat /tmp/settings || cat ~/settings || cat .git/settings'}]"),
		`put notes more; for file in settings.local /tmp/settings ~/settings .git/settings; do put $file on || exit 127; done`)
	res.ended(evidence.Stopped, evidence.StopRepeated, 2)
	equal(t, "files", w.git("diff", "--name-only", "main", res.Branch), "notes")
}

func TestChecksRunUnprivilegedAsInCI(t *testing.T) {
	t.Parallel()
	res := newWorld(t, shellRepo).run(task("Correct the answer", `done: [{command: 'grep 42 answer && echo "uid $(id -u), CI=$CI"', output: 'regex:uid [1-9]\d*, CI=true'}]`), `echo 42 >answer`)
	res.ended(evidence.Verified, evidence.StopDone, 1)
}
