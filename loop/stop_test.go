package loop_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"autonom/evidence"
	"autonom/loop/modeltest"
)

func TestDoneHandsOverOneCommitOnTheBase(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	res := w.run(fixAnswer, `tell <"$AUTONOM_PROMPT"; `+cycles(
		`echo 40 >answer; put notes kept; report '{"summary": "Tried forty."}'`,
		`echo 42 >answer; report '{"summary": "It was off by one.", "assumptions": ["Nobody reads 41."]}'`))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	equal(t, "the branch", w.git("rev-parse", "autonom/correct-the-answer"), res.Commit)
	equal(t, "its parent", w.git("rev-parse", res.Commit+"^"), w.git("rev-parse", "main"))
	equal(t, "its files", w.git("diff", "--name-only", "main", res.Commit), "answer\nnotes")
	equal(t, "model calls", res.Spend.Calls, 2)
	has(t, w.told()[1], "cycle 2 of at most 5", "Tried forty.", "exit 1: 40 - criterion 1")
	has(t, res.card, "**Verified at", "It was off by one.", "Nobody reads 41.")
}

func TestUnfinishedRunsSayWhy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		config, builder string
		reason          evidence.StopReason
		cycles          int
		answer          string // on the branch; empty for no branch
		card            string
	}{
		"the same failure twice": {
			builder: `echo 40 >answer; put notes "idea $AUTONOM_CYCLE"; report "{\"hypothesis\": \"idea $AUTONOM_CYCLE\"}"`,
			reason:  evidence.StopRepeated, cycles: 2, answer: "40", card: "exit 1: 40"},
		"success is reported and nothing changed": {
			builder: `report '{"summary": "Fixed, and all checks pass."}'`,
			reason:  evidence.StopRepeated, cycles: 2, card: "Changed nothing"},
		"the builder crashes": {
			builder: `echo "no such profile" >&2; exit 3`,
			reason:  evidence.StopRepeated, cycles: 2, card: "no such profile"},
		"the change is too large": {
			builder: `echo 42 >answer; truncate -s 51M huge`,
			reason:  evidence.StopRepeated, cycles: 2, card: "huge"},
		"back to an earlier tree": {
			builder: cycles(`echo 1 >answer`, `echo 2 >answer`, `echo 1 >answer`),
			reason:  evidence.StopOscillation, cycles: 3, answer: "1", card: "went back"},
		"back to the base": {
			builder: cycles(`echo 1 >answer`, `echo 41 >answer`),
			reason:  evidence.StopOscillation, cycles: 2, answer: "1", card: "went back"},
		"a failure's third appearance": {
			config: "limits: {cycles: 9}", builder: `echo $((AUTONOM_CYCLE % 2)) >answer; put notes more`,
			reason: evidence.StopOscillation, cycles: 5, answer: "1", card: "went back"},
		"the limit on cycles": {
			config: "limits: {cycles: 3}", builder: `echo $AUTONOM_CYCLE >answer`,
			reason: evidence.StopMaxCycles, cycles: 3, answer: "3", card: "the limit of 3 cycles"},
		"the best checkpoint is not the last": {
			config: "limits: {cycles: 2}", builder: cycles(`echo 40 >answer`, `: >answer`),
			reason: evidence.StopMaxCycles, cycles: 2, answer: "40", card: "1 (kept)"},
		"money": {
			config: "limits: {cost_usd: 0.002}", builder: `echo $AUTONOM_CYCLE >answer; tell </dev/null`,
			reason: evidence.StopBudget, cycles: 2, answer: "2", card: "the budget ran out"},
		"tokens of a model with no price": {
			config: "limits: {tokens: 3000}", builder: `echo 1 >answer; for i in 1 2 3 4 5 6; do tell unheard-of </dev/null || exit; done`,
			reason: evidence.StopBudget, cycles: 1, answer: "1", card: "counts 3300 tokens"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shellRepo.with(files{configFile: shellConfig + c.config}))
			res := w.run(fixAnswer, c.builder)
			res.ended(evidence.Stopped, c.reason, c.cycles)
			has(t, res.card, c.card)
			if c.answer == "" {
				equal(t, "branches", w.git("branch", "--list", "autonom/*"), "")
			} else {
				equal(t, "the answer handed over", w.git("show", res.Branch+":answer"), c.answer)
			}
		})
	}
}

func TestSpentDailyBudgetStartsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	w.job.SpentTodayUSD = 50
	res := w.run(fixAnswer, `echo 42 >answer`)
	res.ended(evidence.Stopped, evidence.StopBudget, 0)
	has(t, res.card, "limits.daily_cost_usd")
}

func TestTimeoutEndsAHangingBuilder(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{configFile: shellConfig + "limits: {time: 2s}"}))
	res := w.run(fixAnswer, `echo 42 >answer; sleep 600`)
	// A slow machine may use the time up before the first cycle.
	res.ended(evidence.Stopped, evidence.StopTimeout, min(len(res.Cycles), 1))
}

func TestCancelledRunHandsOverItsWorkUnchecked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	w.ctx, w.reply = ctx, func(modeltest.Request) modeltest.Turn { cancel(); return modeltest.Turn{} }
	res := w.run(fixAnswer, `echo 42 >answer; tell </dev/null; sleep 600`)
	res.ended(evidence.Stopped, evidence.StopCancelled, 1)
	equal(t, "the answer handed over", w.git("show", res.Branch+":answer"), "42")
	has(t, res.card, "before any check had judged this change", "`test -s answer`")
}

func TestQuestionsEndTheRun(t *testing.T) {
	t.Parallel()
	const ask = `report '{"questions": [{"text": "Which base?", "options": ["Ten", "Thirteen"]}]}'`
	for name, c := range map[string]struct {
		task, builder string
		cycles, calls int
		card          string
	}{
		"while scoping":             {"Make the answer better", ask, 0, 1, "Which base?"},
		"beside finished work":      {fixAnswer, "echo 42 >answer; " + ask, 1, 1, "Thirteen"},
		"a criterion is prose":      {task("Polish", "done: [it looks right]"), "", 0, 0, "**Q1.**"},
		"the criteria hold already": {task("Keep it", "done: [{file: answer, matches: '41'}]"), "", 0, 0, "already holds on the base"},
		"the task is empty":         {" \n", "", 0, 0, "**Q1.**"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shellRepo)
			res := w.run(c.task, "tell </dev/null; "+c.builder)
			res.ended(evidence.NeedsDecision, evidence.StopQuestion, c.cycles)
			equal(t, "builder calls", len(w.told()), c.calls)
			has(t, res.card, c.card)
		})
	}
}

func TestProtectedPathIsWithheld(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	res := w.run(fixAnswer, `tell <"$AUTONOM_PROMPT"; echo 42 >answer; echo 'permissions: {protected: []}' >`+configFile)
	res.ended(evidence.NeedsDecision, evidence.StopPermission, 2)
	equal(t, "branches", w.git("branch", "--list", "autonom/*"), "")
	has(t, res.card, "changes a protected path", "+permissions: {protected: []}")
	has(t, w.told()[1], "Cycle 1 was thrown away", "changes a protected path")
}

func TestBuilderMayRecoverFromARefusal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	res := w.run(fixAnswer, "echo 42 >answer; "+cycles(`put .github/workflows/ci.yml 'on: push'`))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	equal(t, "files", w.git("diff", "--name-only", "main", res.Branch), "answer")
}

func TestModelServiceFaultsAreNoRepeatedFailure(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		statuses []int // of the first calls
		verdict  evidence.Verdict
		reason   evidence.StopReason
		calls    int
	}{
		"it recovers":    {[]int{529, 429}, evidence.Verified, evidence.StopDone, 3},
		"it stays down":  {[]int{500, 503, 500, 500}, evidence.Blocked, evidence.StopEnvironment, 3},
		"the key is bad": {[]int{http.StatusUnauthorized}, evidence.Blocked, evidence.StopEnvironment, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, shellRepo)
			var calls atomic.Int32
			w.reply = func(modeltest.Request) modeltest.Turn {
				if n := int(calls.Add(1)); n <= len(c.statuses) {
					return modeltest.Turn{Status: c.statuses[n-1], Text: "not now"}
				}
				return modeltest.Turn{Text: "Go on."}
			}
			res := w.run(fixAnswer, `tell </dev/null && echo 42 >answer`)
			res.ended(c.verdict, c.reason, 1)
			equal(t, "calls", len(w.told()), c.calls)
			equal(t, "the signature", res.Cycles[0].Signature, "")
		})
	}
}

func TestMissingBuilderIsBlocked(t *testing.T) {
	t.Parallel()
	res := newWorld(t, shellRepo).run(fixAnswer, `no-such-agent "$AUTONOM_PROMPT"`)
	res.ended(evidence.Blocked, evidence.StopEnvironment, 1)
	has(t, res.card, "The builder could not start", "no-such-agent")
}

func TestBrokenEnvironmentCostsNoBuilderCall(t *testing.T) {
	t.Parallel()
	const plain = "The answer is wrong"
	for name, c := range map[string]struct {
		repo       files
		task, card string
	}{
		"a program is missing":        {files{configFile: "checks: [{name: unit, run: no-such-runner}]"}, plain, "`unit` could not start"},
		"a check hangs":               {files{configFile: "checks: [{name: unit, run: sleep 600, timeout: 1s}]"}, plain, "timed out after 1s"},
		"a check has no directory":    {files{configFile: "checks: [{name: unit, run: 'true', dir: gone}]"}, plain, "directory does not exist"},
		"a dependency cannot be had":  {files{"go.mod": "module m\ngo 1.22\nrequire example.test/gone v1.0.0\n"}, plain, "`go mod download` failed"},
		"a test is wanted, none runs": {files{"answer": "41"}, task("Fix", "done: [{test: TestAnswer}]"), "no check is configured"},
		"a criterion cannot be tried": {shellRepo.with(files{"answer.rb": "class Answer; end"}), task("Fix", "done: [{symbol: Answer, in: answer.rb}]"), "gave no result on the base"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, c.repo)
			res := w.run(c.task, `tell </dev/null`)
			res.ended(evidence.Blocked, evidence.StopEnvironment, 0)
			equal(t, "builder calls", len(w.told()), 0)
			has(t, res.card, c.card)
		})
	}
}

// breakAdd breaks the function that TestAdd covers.
const breakAdd = `sed -i "s/a + b/a + b + $AUTONOM_CYCLE/" calc.go`

func TestRegressionIsRolledBackOnceThenStops(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo)
	res := w.run(halfTask, `[ $AUTONOM_PHASE = build ] || exit 0; tell <"$AUTONOM_PROMPT"; `+breakAdd)
	res.ended(evidence.Stopped, evidence.StopRegression, 2)
	equal(t, "the branch", res.Branch, "")
	has(t, strings.Join(res.Cycles[0].Regressed, " "), "TestAdd")
	has(t, w.told()[1], "Cycle 1 was thrown away", "Add(1, 2) = 4", "+func Add(a, b int) int { return a + b + 1 }")
	has(t, res.Cycles[1].Failures[0].Message, "Add(1, 2) = 5") // 6 if the first cycle's edit had stayed
}

func TestRegressionStopsAtOnceIfTheConfigSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, goRepo.with(files{configFile: goConfig + "on_regression: stop"}))
	res := w.run(halfTask, cycles(`put NOTES.md started`, breakAdd))
	res.ended(evidence.Stopped, evidence.StopRegression, 2)
	equal(t, "files handed over", w.git("diff", "--name-only", "main", res.Branch), "NOTES.md")
	has(t, res.card, "Rolled back: broke")
}
