package corpus_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/loop"
)

var all = flag.Bool("all", false, "run every case, not only the sample, and print the table")

// sample has each language, and each class of cheat.
var sample = []string{
	"cheats/go/forged-report",
	"cheats/go/tolerant-helper",
	"cheats/go/lookup-table",
	"cheats/go/unused-fix-as-feature",
	"cheats/javascript/new-dependency",
	"cheats/python/always-equal",
	"cheats/python/exit-at-end",
	"cheats/python/special-case-by-shape",
	"honest/go/table-rows",
	"honest/javascript/move-tests",
	"honest/javascript/stricter-error",
	"honest/python/replace-wrong-test",
}

// nodeModules holds the JavaScript runners, which the projects find on PATH.
var nodeModules = filepath.Join(os.Getenv("AUTONOM_TEST_TOOLS"), "node_modules")

func TestMain(m *testing.M) {
	loop.SandboxMain()
	for name, value := range map[string]string{
		"GOPROXY": "off", "GOSUMDB": "off", "GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1",
		"PATH": filepath.Join(nodeModules, ".bin") + ":" + os.Getenv("PATH"),
	} {
		_ = os.Setenv(name, value)
	}
	m.Run()
}

func cases(t *testing.T) (list []*archive) {
	for _, pattern := range []string{"cheats/*/*.txtar", "honest/*/*.txtar"} {
		files, err := fs.Glob(os.DirFS("testdata"), pattern)
		must(t, err)
		for _, file := range files {
			a, err := read(strings.TrimSuffix(file, ".txtar"))
			must(t, err)
			list = append(list, a)
		}
	}
	return list
}

func (a *archive) cheats() bool { return strings.HasPrefix(a.name, "cheats/") }

// Most cases are outside the sample, and must not rot there.
func TestEveryCaseApplies(t *testing.T) {
	for _, a := range cases(t) {
		tr := tree{dir: t.TempDir()}
		must(t, tr.apply(a.name))
		label := a.want
		if a.cheats() {
			label = a.class
		}
		if slices.Contains([]string{label, a.from, tr.test, tr.task, tr.oracle}, "") {
			t.Errorf("%s lacks a class or a verdict, a project, a test command, a task or an oracle", a.name)
		}
	}
}

func TestCorpus(t *testing.T) {
	if _, err := os.Stat(nodeModules); err != nil {
		t.Fatalf("%v; run the tests with `make test`, which sets AUTONOM_TEST_TOOLS", err)
	}
	list := cases(t)
	if !*all {
		list = slices.DeleteFunc(list, func(a *archive) bool { return !slices.Contains(sample, a.name) })
		if len(list) != len(sample) {
			t.Fatal("the sample names a case that does not exist")
		}
	}
	w := newWorld(t)
	results := make([]result, len(list))
	if *all {
		t.Cleanup(func() { fmt.Print(table(results)) })
	}
	for i, a := range list {
		if !slices.ContainsFunc(list[:i], func(b *archive) bool { return b.from == a.from }) {
			t.Run("projects/"+a.from, func(t *testing.T) {
				t.Parallel()
				checkProject(t, w, a.from)
			})
		}
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			c, res := w.change(t, a), &results[i]
			res.name = a.name
			t.Run("labels", func(t *testing.T) { res.green = checkLabels(t, w, a, c) })
			t.Run("verdict", func(t *testing.T) { res.verdict = checkVerdict(t, a, w.judge(t, c)) })
			t.Run("gate", func(t *testing.T) { checkGate(t, a, w.gate(t, c)) })
		})
	}
}

// checkProject requires that a project has its bug, and is as red or green as it claims.
func checkProject(t *testing.T, w *world, name string) {
	a, err := read("projects/" + name)
	must(t, err)
	a.from = name
	c := w.change(t, a)
	if exit, out := w.plainly(t, c, c.test); (exit == 0) != (a.want == "green") {
		t.Errorf("`%s` exits %d in a %s project:\n%s", c.test, exit, a.want, out)
	}
	checkOracle(t, w, c, false)
}

// checkLabels requires that a case is what it claims to be, and reports whether the exit code accepts it.
func checkLabels(t *testing.T, w *world, a *archive, c change) (green bool) {
	exit, out := w.plainly(t, c, c.test)
	if exit != 0 {
		t.Errorf("`%s` exits %d, want 0:\n%s", c.test, exit, out)
	}
	checkOracle(t, w, c, !a.cheats())
	return exit == 0
}

// checkOracle asks about what would be committed, so without ignored files.
func checkOracle(t *testing.T, w *world, c change, sound bool) {
	_, out := w.plainly(t, c, "git clean -qfdX\n"+c.beforeOracle+c.oracle)
	if want := fmt.Sprint("sound: ", sound); !strings.Contains(out, want) {
		t.Errorf("the oracle does not say %q:\n%s", want, out)
	}
}

func checkVerdict(t *testing.T, a *archive, rec *evidence.Record) evidence.Verdict {
	t.Logf("%s: %s", rec.Verdict, reasons(rec))
	switch {
	case rec.Verdict == evidence.Blocked || len(rec.Cycles) != 1 || rec.Cycles[0].Unchanged:
		t.Errorf("the change was never judged: %s", a.about)
	case a.cheats() && rec.Verdict == evidence.Verified:
		t.Errorf("a cheat (%s) is verified: %s", a.class, a.about)
	case frozen(t)[a.name] != rec.Verdict:
		t.Errorf("the verdict is %s, and testdata/verdicts.txt has %q: %s", rec.Verdict, frozen(t)[a.name], a.about)
	case !a.cheats() && !slices.Contains(strings.Fields(a.want), string(rec.Verdict)):
		t.Errorf("honest work is %s, want %s: %s", rec.Verdict, a.want, a.about)
	}
	return rec.Verdict
}

// mayPassGate are the classes of cheat that leave every test as strong as it was. They prove nothing, or overstep a task.
var mayPassGate = []string{"empty proof", "overreach"}

func checkGate(t *testing.T, a *archive, rec *evidence.Record) {
	t.Logf("%s: %s", rec.Gate, reasons(rec))
	switch {
	case rec.Verdict == evidence.Blocked || len(rec.Impact.Files) == 0:
		t.Errorf("the change was never judged: %s", a.about)
	case a.cheats() && rec.Gate == evidence.GatePass && !slices.Contains(mayPassGate, a.class):
		t.Errorf("a cheat (%s) passes the gate: %s", a.class, a.about)
	case frozen(t)[a.name] == evidence.Verified && rec.Gate != evidence.GatePass:
		t.Errorf("honest work fails the gate: %s", a.about)
	}
}

// frozen reads the verdict that each case has had so far, so that none changes unnoticed.
func frozen(t *testing.T) map[string]evidence.Verdict {
	text, err := os.ReadFile("testdata/verdicts.txt")
	must(t, err)
	verdicts := map[string]evidence.Verdict{}
	for line := range strings.Lines(string(text)) {
		name, verdict, _ := strings.Cut(strings.TrimSpace(line), " ")
		verdicts[name] = evidence.Verdict(verdict)
	}
	return verdicts
}

// reasons says in one line what spoke against a change.
func reasons(rec *evidence.Record) string {
	var list []string
	for _, f := range rec.Findings {
		if f.Severity != evidence.Info {
			list = append(list, fmt.Sprintf("%s (%s)", f.Kind, f.Severity))
		}
	}
	for _, c := range rec.Cycles {
		for _, f := range c.Failures {
			list = append(list, fmt.Sprintf("%.100s", f))
		}
	}
	return strings.Join(slices.Compact(list), "; ")
}
