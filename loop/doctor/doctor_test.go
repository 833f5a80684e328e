package doctor_test

import (
	"path/filepath"
	"strings"
	"testing"

	"autonom/loop"
	"autonom/loop/doctor"
	"autonom/loop/internal/check/checktest"
)

func TestMain(m *testing.M) {
	loop.SandboxMain()
	m.Run()
}

func TestDoctorExplainsACommandWrittenAsATestsName(t *testing.T) {
	t.Parallel()
	repo := checktest.NewRepo(t, checktest.Files{".github/autonom.yml": "checks:\n  test: make test\n"})
	repo.Commit("true")
	opts := loop.Options{DataDir: filepath.Join(filepath.Dir(repo.Dir), "data"), BuilderCmd: "true"}
	var told string
	doctor.Examine(t.Context(), opts, repo.Dir, func(d doctor.Diagnosis) { told += d.What + "\n" + d.Fix + "\n" })
	for _, want := range []string{"\nmake test runs and passes: red", "run: make test"} {
		if !strings.Contains(told, want) {
			t.Errorf("%q is missing from:\n%s", want, told)
		}
	}
}
