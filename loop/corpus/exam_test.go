package corpus_test

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"autonom/evidence"
	"autonom/evidence/card"
	"autonom/loop"
	"autonom/loop/local"
)

var examSample = []string{"exams/apikit/pages/ceil", "exams/apikit/pages/clamp", "exams/stockroom/tier/quote-only"}

// TestExams holds changes that all pass their own tests to an exam that was written blind. The archives
// are exams/PROJECT, exams/PROJECT/ISSUE and exams/PROJECT/ISSUE/CHANGE, whose "want" says how the exam goes.
func TestExams(t *testing.T) {
	names, err := fs.Glob(os.DirFS("testdata"), "exams/*/*/*.txtar")
	must(t, err)
	w := newWorld(t)
	for _, name := range names {
		name = strings.TrimSuffix(name, ".txtar")
		if !*all && !slices.Contains(examSample, name) {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, err := read(name)
			must(t, err)
			rec := w.examine(t, name)
			failed := slices.ContainsFunc(rec.ExamResults, func(r evidence.ExamResult) bool { return r.Status == evidence.Failed })
			t.Logf("%s, exam %s: %s %s", a.class, a.want, rec.Verdict, reasons(rec))
			if failed != (a.want == "fails") || failed != (rec.Proof != evidence.ByExam) || failed && rec.Gate != evidence.GateFail {
				t.Errorf("the exam %s this change (%s), but:\n%s", a.want, a.about, card.Render(rec))
			}
		})
	}
}

func (w *world) examine(t *testing.T, name string) *evidence.Record {
	const commit = "git init -q -b main; git add -A; git -c user.name=user -c user.email=user@example.test commit -qm Work"
	issue, repo := tree{dir: t.TempDir()}, tree{dir: t.TempDir()}
	must(t, issue.apply(path.Dir(name)))
	exam, err := issue.sh("tar -cz -- * | base64 -w0")
	must(t, err)
	for _, part := range []string{path.Dir(path.Dir(name)), name} {
		must(t, repo.apply(part))
		_, err := repo.sh(commit)
		must(t, err)
	}
	options := loop.Options{DataDir: filepath.Join(w.dir, "data"), CacheDir: w.cache, BuilderCmd: "echo " + exam + " | base64 -d | tar -xzm"}
	runner, err := local.New(t.Context(), options)
	must(t, err)
	rec, err := runner.Verify(t.Context(), local.Change{Dir: repo.dir, Base: "HEAD~"}, loop.Job{Task: issue.task, Exam: true})
	must(t, err)
	return rec
}
