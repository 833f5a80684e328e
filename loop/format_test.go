package loop_test

import (
	"testing"

	"autonom/evidence"
)

func TestOnlyTheBuildersFilesAreFormatted(t *testing.T) {
	t.Parallel()
	const untidy = "package p\nvar  Old=1\n"
	w := newWorld(t, shellRepo.with(files{
		"go.mod": "module p\n", "tidy.go": "package p\n", "untidy.go": untidy, "untouched.go": "package p\nvar  Other=1\n",
		"web/package.json": `{"prettier": {}}`,
	}))
	res := w.run(fixAnswer, cycles(`echo 42 >answer; put tidy.go 'var  A=1'; put untidy.go 'var  B=1'
		put "it's new.go" 'package  p'; put testdata/input.go 'package  p'; put web/a.js 'let  a'`))
	res.ended(evidence.Verified, evidence.StopDone, 1)
	for file, want := range (files{
		"tidy.go": "package p\n\nvar A = 1", "it's new.go": "package p", "untidy.go": untidy + "var  B=1",
		"untouched.go": "package p\nvar  Other=1", "testdata/input.go": "package  p", "web/a.js": "let  a",
	}) {
		equal(t, file, w.git("show", res.Branch+":"+file), want)
	}
	has(t, res.card, "Formatted with `gofmt`.", "**Not formatted:** `prettier`")
}

func TestAFormatterChangesNoOtherFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo.with(files{
		"other": "as it was\n", configFile: shellConfig + "conventions: {formatter: 'echo x >other; echo x >extra; sed -i s/040/42/'}\n",
	}))
	res := w.run(fixAnswer, cycles(`echo 040 >answer`))
	res.ended(evidence.Verified, evidence.StopDone, 1) // So the checks saw the formatted file.
	equal(t, "the commit's files", w.git("diff", "--name-only", "HEAD", res.Branch), "answer")
}

func TestACommitNamesTheAreaThatTheHistoryGivesItsFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, shellRepo)
	for _, c := range [][2]string{{"answer", "oracle: add the answer"}, {configFile, "config: add a check"}} {
		w.git("update-index", "--chmod=+x", c[0])
		w.git("-c", "user.name=user", "-c", "user.email=user@example.test", "commit", "-qsm", c[1])
	}
	res := w.run(fixAnswer, cycles(`echo 42 >answer`))
	equal(t, "the subject", w.git("log", "-1", "--format=%s", res.Branch), "oracle: correct the answer")
	equal(t, "the sign-off", w.git("log", "-1", "--format=%(trailers)", res.Branch), "Signed-off-by: autonom <autonom@localhost>")
}
