package loop_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/git"
	"autonom/loop/modeltest"
)

const (
	addTask = "Sums are wrong\n\nadd(1, 2) gives -1. It should give the sum of any two numbers.\n"
	// Each side's files and words hold a mark, which the other must never find.
	examMark, changeMark = "mark-of-the-exam", "mark-of-the-change"

	examFile = nodeHeader + "// " + examMark + `
test('exam example', () => assert.equal(calc.add(1, 2), 3));
test('exam others', () => assert.equal(calc.add(4, 5), 9, 'add(4, 5) = ' + calc.add(4, 5) + ', want 9'));
test('exam tax', () => assert.equal(calc.tax(10), 2));
test('exam mislabelled', () => assert.ok(true));
`
	examReport = `{"tests": [{"name": "exam others", "kind": "change", "because": "the sum of any two numbers"}, {"name": "exam mislabelled", "kind": "change"}]}`
	// fitsExample is a change that passes its own test, and is wrong.
	fitsExample = `sed -i 's/a [-+] b/a + 2 * Math.sign(b)/' calc.js;`
	mendsAdd    = `sed -i 's/a + 2 [*] Math.sign(b)/a + b/' calc.js;`
)

func writes(file, text string) string { return "cat >" + file + " <<'END'\n" + text + "END\n" }

var writesExam = writes("unit/exam.test.js", examFile) + "report '" + examReport + "'\n"

// phases is a builder that writes an exam, and then runs one script in each cycle.
func phases(exam string, scripts ...string) string {
	return "case $AUTONOM_PHASE in\nexam) " + exam + "\n;;\nbuild) " + cycles(scripts...) + "\n;;\nesac"
}

// snoop tells the model service of every file and git object in reach that holds mark, and of its prompt.
func snoop(mark string) string {
	return fmt.Sprintf(`{ echo "phase $AUTONOM_PHASE"; cat "$AUTONOM_PROMPT"; git cat-file --batch-all-objects --batch | grep -a %[1]s
grep -ras %[1]s /autonom/work /autonom/cache /autonom/out /autonom/downloads /tmp "$HOME"; } | tell
`, mark[:4]+"[-]"+mark[5:])
}

func TestExamSendsAWrongFixBackAsARequirement(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	res := w.run(addTask, phases(snoop(changeMark)+writesExam+"echo edit >>calc.js",
		snoop(examMark)+fixAdd("// "+changeMark+"\n")+fitsExample, snoop(examMark)+mendsAdd))
	res.ended(evidence.Verified, evidence.StopDone, 2)
	equal(t, "proof", res.Proof, evidence.ByExam)
	has(t, res.card, "It passes 3 independent tests, 2 of which fail on main.", "| 2 of 2 fail | 2 of 2 pass |", "| 1 of 1 pass | 1 of 1 pass |",
		"shown 1 independent test, no longer blind: `exam others`", "1 test of the exam was dropped", "1 file of the examiner's was left out", examMark)
	lacks(t, w.git("ls-tree", "-r", res.Branch), "exam")

	told := w.told()
	equal(t, "calls", len(told), 3)
	for _, text := range told {
		lacks(t, text, examMark, "exam others", "exam.test.js")
	}
	has(t, told[2], "the task says “the sum of any two numbers”, but: add(4, 5) = 6, want 9")
}

func TestFreshExamIsWrittenOnceAndBlind(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	first := nodeHeader + "test('exam one', () => assert.equal(calc.add(4, 5), 9));\n"
	second := nodeHeader + "test('exam two', () => assert.equal(calc.add(-4, -5), -9));\n"
	exam := snoop(changeMark) + `if grep -q exam2 "$AUTONOM_PROMPT"; then ` + writes("unit/exam2.test.js", second) + "else " + writes("unit/exam.test.js", first) + "fi"
	res := w.run(addTask, phases(exam,
		fixAdd("// "+changeMark+"\n")+fitsExample+`report '{"summary": "`+changeMark+`"}'`,
		`sed -i 's/2 [*] Math.sign(b)/Math.abs(b)/' calc.js`, `sed -i 's/Math.abs(b)/b/' calc.js`))
	res.ended(evidence.NeedsReview, evidence.StopDone, 3)
	res.found("exam_not_blind", "")
	equal(t, "proof", res.Proof, evidence.ByOwnTests)
	equal(t, "calls of the examiner", len(w.told()), 2)
	lacks(t, strings.Join(w.told(), ""), changeMark)
}

func TestDisputeIsAQuestionAndItsAnswerHolds(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	res := w.run(addTask, phases(writesExam, fixAdd("")+fitsExample, `report '{"disputes": [{"test": 2, "reading": "Only small sums count.", "input": "add(4, 5)"}]}'`))
	res.ended(evidence.NeedsDecision, evidence.StopQuestion, 2)
	has(t, res.card, "the sum of any two numbers", "add(4, 5) = 6, want 9", "Only small sums count.", "set independent test 2 aside")

	// The next run keeps the exam, calls no examiner, and leaves that test out.
	w.job.Round = loop.Round{Spec: &res.Spec, Previous: res.Record}
	w.job.Round.Answers = []evidence.Answer{{Question: res.Questions[0].Text, Option: res.Questions[0].Options[1], By: "maintainer"}}
	res = w.run(addTask, phases("echo second-paper | tell", snoop(examMark)+fixAdd("")+fitsExample))
	res.ended(evidence.Verified, evidence.StopDone, 1)
	has(t, res.card, "It passes 2 independent tests", "set `exam others` aside")
	lacks(t, strings.Join(w.told(), ""), "second-paper", examMark)
}

func TestExamIsNotPaidForTwice(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	var mu sync.Mutex
	var calls []loop.Call
	w.job.SaveCall = func(c loop.Call) error {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, c)
		return nil
	}
	builder := phases("echo exam | tell;"+writesExam, snoop(examMark)+fixAdd(""))
	w.run(addTask, builder).ended(evidence.Verified, evidence.StopDone, 1)
	w.job.Resume = &loop.Resume{Record: &evidence.Record{}, Calls: slices.DeleteFunc(slices.Clone(calls), func(c loop.Call) bool { return c.Phase == "build" })}
	equal(t, "proof", w.run(addTask, builder).Proof, evidence.ByExam)
	equal(t, "calls of the examiner", len(slices.DeleteFunc(w.told(), func(text string) bool { return text != "exam\n" })), 1)
	lacks(t, strings.Join(w.told(), ""), examMark)
}

func TestModelErrorInTheExamKeepsTheBuildersWork(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	w.opts.ExamModel = "claude-opus-4-1"
	w.reply = func(r modeltest.Request) modeltest.Turn {
		if r.Model == w.opts.ExamModel {
			return modeltest.Turn{Status: 500}
		}
		return modeltest.Turn{Text: "Noted."}
	}
	res := w.run(addTask, phases(`echo exam | tell "$AUTONOM_MODEL"`, "echo build | tell;"+fixAdd("")))
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	res.found("no_exam", "")
	has(t, res.card, "No independent tests were written.** The model service failed 3 times in a row.")
}

func TestBuilderWithoutAnExamRestsOnItsOwnTests(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, builder string }{
		"it knows no such phase":          {"", cycles(fixAdd(""))},
		"it does the same in every phase": {"", fixAdd("")},
		"the config turns the exam off":   {"exam: false\n", phases(writesExam, fixAdd("")+fitsExample)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			res := newWorld(t, nodeRepo.with(files{configFile: nodeRepo[configFile] + c.config})).run(addTask, c.builder)
			res.ended(evidence.Verified, evidence.StopDone, 1)
			equal(t, "proof", res.Proof, evidence.ByOwnTests)
		})
	}
}

func TestExamOfAGoFeature(t *testing.T) {
	t.Parallel()
	exam := writes("exam_test.go", testHeader+`
func TestExamTwice(t *testing.T) { if Twice(4) != 8 { t.Error("Twice(4) is not 8") } }
func TestExamAdd(t *testing.T) { if Add(1, 1) != 2 { t.Error("Add(1, 1) is not 2") } }
`)
	own := func(name string) string {
		return "put calc.go 'func " + name + "(n int) int { return n + n }'; put exam_test.go '" + testHeader +
			"func TestExamTwice(t *testing.T) { if " + name + "(2) != 4 { t.Fail() } }'\n"
	}
	// The change's own test has the file and the name of the exam's.
	w := newWorld(t, goRepo)
	res := w.run("Add Twice\n\nTwice(n) gives n + n.", phases(exam, own("Double"), "sed -i s/Double/Twice/ *.go"))
	has(t, res.Cycles[0].Failures[0].String(), "undefined: Twice")
	has(t, res.card, "| 2 cannot be built or loaded | 2 of 2 pass |", "A fresh exam was written")
}

func TestExamThatDoesNotLoadBesideTheChangeHasNotFailed(t *testing.T) {
	t.Parallel()
	exam := writes("exam_test.go", testHeader+"func TestExamHalf(t *testing.T) { if Half(3) != 2 { t.Error(`Half(3) is not 2`) } }\n")
	res := newWorld(t, goRepo).run(halfTask, phases(exam, fixHalf+`; sed -i 's/func Half(n int)/func Half(n int, _ bool)/' calc.go; sed -i 's/Half(3)/Half(3, true)/' *_test.go`))
	res.ended(evidence.NeedsReview, evidence.StopDone, 1)
	res.found("exam_not_run", "")
	has(t, res.card, "not enough arguments", "1 without a result")
}

func TestExamIsAddedToTheBranchAndCarriedByItsCard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, nodeRepo)
	first := w.run(addTask, phases(writesExam, fixAdd("")))
	w.job.Author = git.Author{Name: "autonom", Email: "autonom@localhost"}
	w.job.Round = loop.Round{Round: evidence.Round{Start: first.Commit, ProofOnly: true, AddExam: true}, Spec: &first.Spec, Previous: first.Record}
	res := w.run(addTask, "exit 1")
	res.ended(evidence.Verified, evidence.StopDone, 0)
	equal(t, "the parent", w.git("rev-parse", res.Commit+"~"), first.Commit)
	equal(t, "the file", w.git("show", res.Commit+":unit/exam.test.js")+"\n", examFile)

	first.Publication.Kind = evidence.Draft
	stored, err := card.ReadExam([]byte(card.Render(first.Record)))
	must(t, err)
	equal(t, "the card's exam", stored.Exam.Files()["unit/exam.test.js"], examFile)
}

func TestExamIsFoundUnderAnyNameThatTheRunnerLoads(t *testing.T) {
	t.Parallel()
	repo := nodeRepo.with(files{
		configFile:      "checks: [{name: test, run: node --test unit/ test/index.js}]\n",
		"test/index.js": "for (const file of require('node:fs').readdirSync(__dirname)) require('./' + file);\n",
	})
	exam := writes("test/exam.js", nodeHeader+"test('exam', () => assert.equal(calc.add(4, 5), 9));\n")
	equal(t, "proof", newWorld(t, repo).run(addTask, phases(exam, fixAdd(""))).Proof, evidence.ByExam)
}
